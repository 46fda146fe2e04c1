package wad_test

import (
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/internal/doomtest"
	"github.com/bridle/bridle/runtime"
)

// replaceThings returns a copy of the WAD file in which the THINGS lump of the map id is things.
func replaceThings(t *testing.T, file []byte, id wad.MapID, things []byte) []byte {
	const entrySize = 16
	file = slices.Clone(file)
	for offset := int(binary.LittleEndian.Uint32(file[8:])); offset < len(file); offset += entrySize {
		if string(file[offset+8:offset+13]) == id.String()+"\x00" {
			binary.LittleEndian.PutUint32(file[offset+entrySize:], uint32(len(file)))
			binary.LittleEndian.PutUint32(file[offset+entrySize+4:], uint32(len(things)))
			return append(file, things...)
		}
	}
	t.Fatalf("the WAD has no map %s", id)
	return nil
}

// The engine spawns a thing at the floor height of the sector that its BSP lookup finds. Things at both ends and at the
// middle of every line cover ties on axis-aligned partitions, on diagonal ones, and at their origins.
func TestSectorAtMatchesEngineOnEveryLine(t *testing.T) {
	const playerStart, healthBonus, allSkills = 1, 2014, 7
	path := doomtest.RequireShareware(t)
	file, original := runtime.Must(os.ReadFile(path)), doomtest.OpenGame(t, path)
	for _, id := range original.Maps() {
		levelMap := runtime.Must(original.ReadMap(id))
		things := [][5]int16{{0, 0, 0, playerStart, allSkills}}
		for _, line := range levelMap.Lines {
			for _, fraction := range []float64{0, 0.5, 1} {
				position := line.PointAt(fraction)
				things = append(things, [5]int16{int16(position.X), int16(position.Y), 0, healthBonus, allSkills})
			}
		}
		modified := replaceThings(t, file, id, runtime.Must(binary.Append(nil, binary.LittleEndian, things)))
		gameEngine := runtime.Must(engine.Start(doomtest.OpenGame(t, doomtest.WriteTempWAD(t, modified)), id, 3))
		spawned := gameEngine.Frame.Things
		gameEngine.Close()
		if len(spawned) != len(things)-1 {
			t.Fatalf("%s: the engine spawned %d things, expected %d", id, len(spawned), len(things)-1)
		}
		mismatches := slices.DeleteFunc(spawned, func(thing engine.Thing) bool {
			return float64(levelMap.Sectors[levelMap.SectorAt(thing.Position)].Floor) == thing.Z
		})
		if len(mismatches) > 0 {
			t.Errorf("%s: SectorAt disagrees with the engine at %d of %d positions, such as %v",
				id, len(mismatches), len(things)-1, mismatches[0].Position)
		}
	}
}
