// Package doomtest builds small WAD files and locates installed IWADs for tests.
package doomtest

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/internal/need"
)

// Room is one sector of a corridor that runs east. The player starts in the first room, facing east.
type Room struct {
	Length, Floor, Ceiling int16
	Special, Tag           int16
	Entry                  Line    // the west boundary, whose front faces west
	Wall                   Line    // the north wall
	Things                 []int16 // editor numbers of the things at the room's centre
}

// Line is a special and its tag.
type Line struct{ Special, Tag int16 }

// CorridorWidth is the width of every corridor. It is too narrow for the player to pass a barrel.
const CorridorWidth = 64

// FirstMap is the map slot of a generated corridor.
var FirstMap = wad.MapID{Episode: 1, Number: 1}

type lumpBuilder map[string][]byte

func (b lumpBuilder) appendValues(name string, values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			value = [8]byte(append([]byte(text), make([]byte, 8)...))
		} else if number, ok := value.(int); ok {
			value = int16(number)
		}
		b[name], _ = binary.Append(b[name], binary.LittleEndian, value) // cannot fail: every value has a fixed size
	}
}

// addLine appends a linedef and its sidedefs, and returns the linedef's index.
func (b lumpBuilder) addLine(from, to int, special Line, sectors ...int) int {
	side, flags, back, middle := len(b["SIDEDEFS"])/30, 1, -1, "STARTAN3"
	if len(sectors) == 2 {
		flags, back, middle = 4, side+1, "-"
	}
	for _, sector := range sectors {
		b.appendValues("SIDEDEFS", 0, 0, "STARTAN3", "STARTAN3", middle, sector)
	}
	b.appendValues("LINEDEFS", from, to, flags, special.Special, special.Tag, side, back)
	return len(b["LINEDEFS"])/14 - 1
}

// addBSPNodes appends a balanced BSP tree for rooms, and returns its root. first is the index of rooms[0], and x its
// west boundary.
func (b lumpBuilder) addBSPNodes(rooms []Room, first int, x int16) int {
	const leaf, nodeSize = -0x8000, 28
	if len(rooms) == 1 {
		return leaf + first
	}
	half := len(rooms) / 2
	west := b.addBSPNodes(rooms[:half], first, x)
	for _, room := range rooms[:half] {
		x += room.Length
	}
	boundingBox := [4]int16{CorridorWidth, 0, 0, 0x7000}
	b.appendValues("NODES", x, 0, 0, CorridorWidth, boundingBox, boundingBox, b.addBSPNodes(rooms[half:], first+half, x), west)
	return len(b["NODES"])/nodeSize - 1
}

// BuildCorridorWAD returns a WAD file with one map made of rooms. magic is "IWAD" or "PWAD".
func BuildCorridorWAD(magic string, rooms ...Room) []byte {
	const quarterTurn = 0x4000
	builder := lumpBuilder{}
	builder.appendValues("THINGS", rooms[0].Length/2, CorridorWidth/2, 0, 1, 7)
	builder.appendValues("VERTEXES", 0, 0, 0, CorridorWidth)
	x, west, westSide := int16(0), builder.addLine(0, 1, Line{}, 0), 0
	builder.addBSPNodes(rooms, 0, 0)
	for i, room := range rooms {
		for _, thing := range room.Things {
			builder.appendValues("THINGS", x+room.Length/2, CorridorWidth/2, 0, thing, 7)
		}
		x += room.Length
		sw, nw, se, ne := 2*i, 2*i+1, 2*i+2, 2*i+3
		builder.appendValues("VERTEXES", x, 0, x, CorridorWidth)
		builder.appendValues("SECTORS", room.Floor, room.Ceiling, "FLOOR4_8", "CEIL3_5", 192, room.Special, room.Tag)
		north, south := builder.addLine(nw, ne, room.Wall, i), builder.addLine(se, sw, Line{}, i)
		var east int
		if i+1 < len(rooms) {
			east = builder.addLine(ne, se, rooms[i+1].Entry, i, i+1)
		} else {
			east = builder.addLine(ne, se, Line{}, i)
		}
		builder.appendValues("SEGS", sw, nw, quarterTurn, west, westSide, 0, nw, ne, 0, north, 0, 0,
			ne, se, -quarterTurn, east, 0, 0, se, sw, -2*quarterTurn, south, 0, 0)
		builder.appendValues("SSECTORS", 4, 4*i)
		west, westSide = east, 1
	}
	builder.appendValues("REJECT", make([]byte, len(rooms)*len(rooms)/8+1))

	names := []string{FirstMap.String(), "THINGS", "LINEDEFS", "SIDEDEFS", "VERTEXES", "SEGS",
		"SSECTORS", "NODES", "SECTORS", "REJECT", "BLOCKMAP"}
	for _, name := range names {
		builder.appendValues("directory", int32(12+len(builder["content"])), int32(len(builder[name])), name)
		builder.appendValues("content", builder[name])
	}
	builder.appendValues("file", []byte(magic), int32(len(names)), int32(12+len(builder["content"])), builder["content"], builder["directory"])
	return builder["file"]
}

// WriteTempWAD writes data to a temporary file that is removed after the test, and returns its path.
func WriteTempWAD(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a map.wad")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// RequireShareware returns the path of doom1.wad. It skips the test if that file or an engine is missing.
func RequireShareware(t testing.TB) string {
	t.Helper()
	requireEngines(t)
	return need.Data(t, "doom/doom1.wad")
}

// RequireFreedoom returns the path of Freedoom's phase "1" or "2". It skips the test if that file or an engine is
// missing.
func RequireFreedoom(t testing.TB, phase string) string {
	t.Helper()
	requireEngines(t)
	path := "/usr/share/games/doom/freedoom" + phase + ".wad"
	if _, err := os.Stat(path); err != nil {
		need.Missing(t, "install freedoom to run this test")
	}
	return path
}

func requireEngines(t testing.TB) {
	t.Helper()
	for _, program := range []string{"dsda-doom", "crispy-doom", "cc"} {
		need.Program(t, program)
	}
}

// OpenGame opens iwad and pwads, and fails the test on an error.
func OpenGame(t testing.TB, iwad string, pwads ...string) *wad.Game {
	t.Helper()
	game, err := wad.Open(iwad, pwads...)
	if err != nil {
		t.Fatal(err)
	}
	return game
}

// OpenCorridorGame returns Freedoom Phase 1 with its first map replaced by a corridor of rooms.
func OpenCorridorGame(t testing.TB, rooms ...Room) *wad.Game {
	t.Helper()
	return OpenGame(t, RequireFreedoom(t, "1"), WriteTempWAD(t, BuildCorridorWAD("PWAD", rooms...)))
}
