package wolf3d

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
)

// encodeFloorFiles returns the maphead and gamemaps contents for one floor. See buildCustomData for the symbols in
// rows.
func encodeFloorFiles(rows string) (head, maps []byte) {
	var planes [2][floor.Size * floor.Size]uint16
	for i := range planes[0] {
		planes[0][i] = 1
	}
	for y, row := range strings.Fields(rows) {
		for x, symbol := range row {
			i := (y+1)*floor.Size + x + 1
			planes[0][i] = map[rune]uint16{'#': 1, 'P': 1, 'E': 21, '+': 90, 'G': 92}[symbol]
			if planes[0][i] == 0 {
				planes[0][i] = 108
			}
			planes[1][i] = map[rune]uint16{'@': 20, 'P': 98, 'K': 43, '3': 108}[symbol]
		}
	}
	const headerOffset, first = 8, 8 + 38
	walls, objects := compressPlane(planes[0][:]), compressPlane(planes[1][:])
	second, size := uint32(first+len(walls)), uint16(len(objects))
	return encodeValues(uint16(runTag), [100]int32{headerOffset}), encodeValues([headerOffset]byte{}, [3]uint32{first, second, second},
		[5]uint16{uint16(len(walls)), size, size, floor.Size, floor.Size}, [16]byte{}, walls, objects)
}

const runTag = 0xabcd

// compressPlane run-length encodes plane. No output word collides with a tag of the outer compression.
func compressPlane(plane []uint16) []byte {
	words := []uint16{2 * floor.Size * floor.Size}
	for len(plane) > 0 {
		run := slices.IndexFunc(plane, func(word uint16) bool { return word != plane[0] })
		if run < 0 {
			run = len(plane)
		}
		words, plane = append(words, runTag, uint16(run), plane[0]), plane[run:]
	}
	return encodeValues(uint16(2*len(words)), words)
}

func writeFloor(t *testing.T, directory string, head, maps []byte) *floor.Data {
	if err := errors.Join(os.WriteFile(filepath.Join(directory, "maphead.wl1"), head, 0o600),
		os.WriteFile(filepath.Join(directory, "gamemaps.wl1"), maps, 0o600)); err != nil {
		t.Fatal(err)
	}
	return runtime.Must(floor.Open(directory))
}

// FuzzFloor decodes a floor, finds the paths to its exits, and runs one arena tick on it.
func FuzzFloor(f *testing.F) {
	for _, rows := range []string{"@..+.3.G..E .########## P########## ..K######## .##########", "@.P..E ###P# ###.K ###.#"} {
		head, maps := encodeFloorFiles(rows)
		f.Add(head[:6], maps)
		f.Add(head[:6], append(maps[:len(maps)-4:len(maps)-4], 2, 0xa7, 3, 1, 0xa8, 2, 0))
	}
	directory := f.TempDir()
	f.Fuzz(func(t *testing.T, head, maps []byte) {
		data := writeFloor(t, directory, slices.Concat(head, make([]byte, 400)), maps)
		var layout *floor.Floor
		var err error
		allocated.AtMost(t, 8<<20+2*len(maps), func() { layout, err = data.ReadFloor(1) })
		if err != nil {
			return
		}
		allocated.AtMost(t, 512<<20, func() {
			nav := newNavigator(layout, layout.Tiles, 0, layout.PushWalls, layout.Start)
			for _, exit := range layout.Exits {
				nav.findPath(layout.Start, exit.Tile)
			}
		})
		if world, err := layout.BuildArena(1); err == nil {
			world.Sense(new(fighter.Senses))
			if _, err := world.Act(fighter.Intent{Move: fighter.Advance}); err != nil {
				t.Error(err)
			}
		}
	})
}

func FuzzMotion(f *testing.F) {
	golden := replays.Scene{World: WorldName, State: runtime.Must(os.ReadFile("testdata/scene.v1"))}
	var first Scene
	if err := first.Set(golden); err != nil {
		f.Fatal(err)
	}
	f.Add(stored.Marshal(first.diffFrom(&SceneState{Tiles: first.Tiles})))
	f.Fuzz(func(t *testing.T, motion []byte) {
		scene := first
		allocated.AtMost(t, 1<<20+200*len(motion), func() {
			if scene.Move(motion) == nil && len(scene.DoorStates) != len(scene.Doors) {
				t.Error("a door has no state")
			}
		})
	})
}
