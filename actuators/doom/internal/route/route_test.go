package route_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/internal/route"
	"github.com/bridle/bridle/actuators/doom/level"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/internal/doomtest"
)

type (
	room = doomtest.Room
	line = doomtest.Line
)

var (
	plainRoom = room{Length: 128, Ceiling: 256}
	exitRoom  = room{Length: 64, Ceiling: 256, Wall: line{Special: 11}}
)

func readFirstMap(path string) (*wad.Map, error) {
	game, err := wad.Open(path)
	if err != nil {
		return nil, err
	}
	return game.ReadMap(game.Maps()[0])
}

// buildNavigator builds a navigator from the map's things, in place of the engine's first frame.
func buildNavigator(levelMap *wad.Map) (navigator *route.Navigator, start geometry.Vec, err error) {
	const player, pillar = 1, 30
	var keys []route.Key
	var obstacles []level.Obstacle
	for _, thing := range levelMap.Things {
		switch colour := level.LookupKey(thing.Type); {
		case colour != 0:
			keys = append(keys, route.Key{Position: thing.Position, Colour: colour})
		case thing.Type == pillar:
			obstacles = append(obstacles, level.Obstacle{Position: thing.Position, Radius: 16})
		case thing.Type == player:
			start = thing.Position
		}
	}
	navigator, err = route.NewNavigator(level.New(levelMap, obstacles), start, keys)
	return navigator, start, err
}

// followLegs requests legs for 300 tics, and moves the player to the end of each.
func followLegs(t *testing.T, navigator *route.Navigator, position geometry.Vec) {
	defer navigator.Close()
	for range 300 {
		navigator.Update(position)
		if leg := navigator.GetExitLeg(); leg != nil && len(leg.Waypoints) == 0 {
			t.Fatal("a leg has no waypoint")
		} else if leg != nil {
			position = leg.Waypoints[len(leg.Waypoints)-1].Position
			navigator.FinishLeg(leg)
			navigator.GetLegTo(route.Destination{Position: leg.Waypoints[0].Position})
		}
	}
}

func FuzzWAD(f *testing.F) {
	for _, special := range []int16{103, 63, 46, 18, 62, 127, 9, 49, 66} {
		f.Add(doomtest.BuildCorridorWAD("IWAD", room{Length: 128, Ceiling: 256, Wall: line{Special: special, Tag: 1}},
			room{Length: 32, Floor: -40, Tag: 1}, exitRoom))
	}
	f.Add(doomtest.BuildCorridorWAD("IWAD", room{Length: 128, Ceiling: 128, Things: []int16{38, 72}},
		room{Length: 16, Entry: line{Special: 28}}, exitRoom))
	f.Add(doomtest.BuildCorridorWAD("IWAD", plainRoom, room{Length: 64, Ceiling: 256, Entry: line{Special: 97, Tag: 1}}, room{Length: 16},
		room{Length: 64, Ceiling: 256, Tag: 1, Special: 11, Things: []int16{14}}))
	f.Add(doomtest.BuildCorridorWAD("IWAD", plainRoom, room{Length: 80, Floor: -200, Ceiling: 256, Things: []int16{30}}, exitRoom))
	f.Add(bytes.Replace(doomtest.BuildCorridorWAD("IWAD", plainRoom, exitRoom), []byte("REJECT\x00\x00"), []byte("TEXTURE1"), 1))
	path := doomtest.WriteTempWAD(f, nil)
	f.Fuzz(func(t *testing.T, file []byte) {
		err := os.WriteFile(path, file, 0o600)
		if err != nil {
			t.Fatal(err)
		}
		var levelMap *wad.Map
		allocated.AtMost(t, 1<<20+200*len(file), func() { levelMap, err = readFirstMap(path) })
		if err != nil {
			return
		}
		if size := levelMap.Max.Sub(levelMap.Min); size.X*size.Y > 4<<20 {
			return // large maps are slow, and TestMapOverLimitsIsRejected covers them
		}
		allocated.AtMost(t, 256<<20, func() {
			if navigator, start, err := buildNavigator(levelMap); err == nil {
				followLegs(t, navigator, start)
			}
		})
	})
}

// buildWideCorridor returns a corridor whose north wall is at y = width.
func buildWideCorridor(width int16, rooms ...room) []byte {
	file := doomtest.BuildCorridorWAD("IWAD", rooms...)
	entry := file[bytes.LastIndex(file, []byte("VERTEXES"))-8:]
	vertices := file[binary.LittleEndian.Uint32(entry):][:binary.LittleEndian.Uint32(entry[4:])]
	for pair := range slices.Chunk(vertices, 8) {
		binary.LittleEndian.PutUint16(pair[6:], uint16(width))
	}
	return file
}

func TestMapOverLimitsIsRejected(t *testing.T) {
	repeatRoom := func(count int, repeated room) []room { return append(slices.Repeat([]room{repeated}, count), exitRoom) }
	for expected, file := range map[string][]byte{
		"65537 THINGS, and the limit is 65535":       doomtest.BuildCorridorWAD("IWAD", room{Length: 64, Things: make([]int16, 1<<16)}),
		"units wide or high, and the limit is 32767": doomtest.BuildCorridorWAD("IWAD", room{Length: 20_000}, room{Length: 20_000}),
		"in total, and the limit is 4000000":         buildWideCorridor(30_000, repeatRoom(140, plainRoom)...),
		"with specials, and the limit is 4096":       doomtest.BuildCorridorWAD("IWAD", repeatRoom(4096, room{Length: 4, Wall: line{Special: 103}})...),
		"limit of 500000 squares":                    buildWideCorridor(12_000, room{Length: 12_000, Ceiling: 256}),
		"limit of 100000 activation points":          buildWideCorridor(1024, repeatRoom(200, room{Length: 32, Ceiling: 256, Wall: line{Special: 46}})...),
	} {
		levelMap, err := readFirstMap(doomtest.WriteTempWAD(t, file))
		if err == nil {
			_, _, err = buildNavigator(levelMap)
		}
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
}

// BenchmarkNewNavigator charts a plainRoom with a door every 256 units, at a usual size and at ten times that.
func BenchmarkNewNavigator(b *testing.B) {
	for _, doors := range []int{10, 100} {
		rooms := slices.Repeat([]room{{Length: 240, Ceiling: 128}, {Length: 16, Entry: line{Special: 1}}}, doors)
		path := doomtest.WriteTempWAD(b, buildWideCorridor(2048, append(rooms, exitRoom)...))
		b.Run(fmt.Sprint(doors, " doors"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				levelMap, err := readFirstMap(path)
				if err == nil {
					_, _, err = buildNavigator(levelMap)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
