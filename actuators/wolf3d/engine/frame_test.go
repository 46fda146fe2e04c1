package engine

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/internal/allocated"
)

// FuzzFrame holds the tile array constant, because it is most of a reply and needs no parsing.
func FuzzFrame(f *testing.F) {
	encodeWords := func(words ...int32) []byte {
		bytes, _ := binary.Append(nil, binary.LittleEndian, words)
		return bytes
	}
	head := encodeWords(0, 0, 2, 4, 1<<16, 1<<16, 90, 100, 8, 0, 1, 1, 0, 0, 20, 0)
	tiles := make([]byte, len(floor.Tiles{}))
	lists := encodeWords(1, 5, 5, 1 /* items: */, 1, 7, 13, 6, 6 /* actors: */, 1, 0, 3, 2<<16, 2<<16, 1, 1, 0)
	if err := new(Frame).decode(slices.Concat(head, tiles, lists)); err != nil {
		f.Fatal(err)
	}
	f.Add(head, lists)
	f.Add(head, encodeWords(1<<31-1))
	f.Add(head, encodeWords(1, 64, 0, 0, 0, 0))
	f.Fuzz(func(t *testing.T, head, lists []byte) {
		var frame Frame
		var err error
		reply := slices.Concat(head, tiles, lists)
		allocated.AtMost(t, 1<<20+20*len(reply), func() { err = frame.decode(reply) })
		player, isOutOfBounds := frame.Player, func(door Door) bool { return !floor.Bounds.Contains(door.Tile) }
		if err == nil && (min(player.Weapon, player.BestWeapon) < Knife || max(player.Weapon, player.BestWeapon) > Chaingun ||
			!floor.Bounds.Contains(player.Position.Tile()) || slices.ContainsFunc(frame.Doors, isOutOfBounds)) {
			t.Errorf("accepted: %+v, %+v", player, frame.Doors)
		}
	})
}
