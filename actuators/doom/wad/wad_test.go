package wad_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/internal/doomtest"
	"github.com/bridle/bridle/internal/need"
)

var testRooms = []doomtest.Room{{Length: 128, Ceiling: 128}, {Length: 16, Entry: doomtest.Line{Special: 1}},
	{Length: 128, Floor: 8, Ceiling: 96}}

func TestReadSharewareEpisode(t *testing.T) {
	game := doomtest.OpenGame(t, need.Data(t, "doom/doom1.wad"))
	levelMap, err := game.ReadMap(doomtest.FirstMap)
	if err != nil {
		t.Fatal(err)
	}
	if actual := []int{len(game.Maps()), len(levelMap.Lines), len(levelMap.Sectors), len(levelMap.Things)}; !slices.Equal(actual, []int{9, 475, 85, 138}) {
		t.Errorf("maps, lines, sectors and things: %v", actual)
	}
}

func TestPWADReplacesAMap(t *testing.T) {
	game := doomtest.OpenGame(t, doomtest.WriteTempWAD(t, doomtest.BuildCorridorWAD("IWAD", testRooms[0])),
		doomtest.WriteTempWAD(t, doomtest.BuildCorridorWAD("PWAD", testRooms...)))
	levelMap, err := game.ReadMap(doomtest.FirstMap)
	if err != nil {
		t.Fatal(err)
	}
	for expected, x := range []float64{64, 136, 200} {
		if actual := levelMap.SectorAt(geometry.Vec{X: x, Y: 32}); actual != expected {
			t.Errorf("x %v is in sector %d, not %d", x, actual, expected)
		}
	}
}

func TestInvalidFileErrorsIncludePath(t *testing.T) {
	valid := doomtest.BuildCorridorWAD("IWAD", testRooms...)
	for expected, data := range map[string][]byte{
		"not a WAD":    []byte("PK\x03\x04 and so on, and so on"),
		"is truncated": valid[:len(valid)-9],
		"is a PWAD":    doomtest.BuildCorridorWAD("PWAD", testRooms...),
		"no maps":      []byte("IWAD\x00\x00\x00\x00\x0c\x00\x00\x00"),
		"past the end": []byte("IWAD\xff\xff\xff\xff\x0c\x00\x00\x00"),
	} {
		if _, err := wad.Open(doomtest.WriteTempWAD(t, data)); err == nil || !strings.Contains(err.Error(), expected) ||
			!strings.Contains(err.Error(), "a map.wad") {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
	if _, err := wad.Open("missing.wad"); err == nil || !strings.Contains(err.Error(), "apt install freedoom") {
		t.Errorf("a missing file: %v", err)
	}
}

func TestFilesOverLimitsAreRejected(t *testing.T) {
	tooManyLumps := doomtest.WriteTempWAD(t, append([]byte("IWAD\x00\x00\x01\x00\x0c\x00\x00\x00"), make([]byte, 16<<16)...))
	oversized := doomtest.WriteTempWAD(t, nil)
	if err := os.Truncate(oversized, 512<<20+1); err != nil {
		t.Fatal(err)
	}
	for path, expected := range map[string]string{tooManyLumps: "65536 lumps, and the limit is 65535",
		oversized: "limit of 512 MiB", t.TempDir(): "is a directory"} {
		if _, err := wad.Open(path); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
}

func TestParseMapID(t *testing.T) {
	for text, expected := range map[string]string{"e1m1": "E1M1", "E4M9": "E4M9", "map7": "MAP07",
		"MAP32": "MAP32", "E1M10": "", "MAP00": "", "": ""} {
		if id, err := wad.ParseMapID(text); (err != nil) != (expected == "") || err == nil && id.String() != expected {
			t.Errorf("%q: %v, %v", text, id, err)
		}
	}
}
