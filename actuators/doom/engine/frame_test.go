package engine

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/bridle/bridle/actuators/doom/level"
	"github.com/bridle/bridle/internal/allocated"
)

// buildReply returns a reply with one sector change, one consumed line and one thing.
func buildReply(weapon, sector, line int32) []byte {
	bytes, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(
		[]int32{0, 1, 1, 35}, make([]int32, 13+3), []int32{weapon, 10, 1}, make([]int32, 9+4+4+6+4),
		[]int32{sector}, make([]int32, 10), []int32{-1, line, -1}, make([]int32, 13)))
	return bytes
}

func decodeAndApply(frame *Frame, reply []byte) error {
	if err := frame.decode(reply); err != nil {
		return err
	}
	return frame.ApplyChanges(&level.State{Sectors: make([]level.Sector, 4), ConsumedLines: make([]bool, 4)})
}

func TestReplyWithInvalidIndexIsRejected(t *testing.T) {
	var frame Frame
	valid := buildReply(2, 3, 3)
	if err := decodeAndApply(&frame, valid); err != nil || frame.Player.PendingWeapon != Shotgun ||
		len(frame.SectorChanges)+len(frame.ConsumedLines)+len(frame.Things) != 3 {
		t.Errorf("%v: %+v", err, frame)
	}
	for i, invalid := range [][]byte{buildReply(9, 3, 3), buildReply(-1, 3, 3), buildReply(2, 4, 3),
		buildReply(2, 3, 4), valid[:len(valid)-1], nil} {
		if decodeAndApply(&frame, invalid) == nil {
			t.Errorf("reply %d is accepted", i)
		}
	}
}

func FuzzFrame(f *testing.F) {
	f.Add(buildReply(2, 3, 3))
	f.Add(append([]byte{byte(Intermission)}, make([]byte, 15)...))
	f.Fuzz(func(t *testing.T, reply []byte) {
		allocated.AtMost(t, 1<<20+20*len(reply), func() {
			var frame Frame
			if player := &frame.Player; decodeAndApply(&frame, reply) == nil &&
				(min(player.Weapon, player.PendingWeapon) < Fist || max(player.Weapon, player.PendingWeapon) >= weaponCount) {
				t.Errorf("accepted out-of-range weapons %d and %d", player.Weapon, player.PendingWeapon)
			}
		})
	})
}
