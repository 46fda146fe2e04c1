package floor

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
)

func openShareware(t *testing.T) *Data { return runtime.Must(Open(need.Data(t, "wolf3d"))) }

func TestDecompression(t *testing.T) {
	compressed := []byte{16, 0, 1, 0, 2, 0, 3, 0xa7, 2, 0, 0xa8, 7, 2, 0xa8, 0, 0}
	if actual, expected := decompressCarmack(compressed), []uint16{1, 2, 1, 2, 1, 0xa807, 1, 2}; !slices.Equal(actual, expected) {
		t.Errorf("got %x, expected %x", actual, expected)
	}
	if actual := decompressCarmack([]byte{8, 0, 2, 0xa7, 9}); actual != nil {
		t.Errorf("a copy from before the start gave %x", actual)
	}
	if actual, expected := decompressRLEW([]uint16{0, 5, 0xabcd, 3, 9, 6}, 0xabcd), []uint16{5, 9, 9, 9, 6}; !slices.Equal(actual, expected) {
		t.Errorf("got %x, expected %x", actual, expected)
	}
}

func TestReadFirstFloor(t *testing.T) {
	floor := runtime.Must(openShareware(t).ReadFloor(1))
	countSpawns := func(skill int) int {
		return len(slices.DeleteFunc(slices.Clone(floor.Spawns), func(spawn Spawn) bool { return spawn.Skill > skill }))
	}
	actual := []int{len(floor.PushWalls), countSpawns(1), countSpawns(3), countSpawns(4), len(floor.Exits)}
	if expected := []int{5, 11, 20, 37, 2}; !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
	if _, err := openShareware(t).ReadFloor(11); !errors.Is(err, ErrNoFloor) || !strings.Contains(err.Error(), "1 to 10") {
		t.Errorf("floor 11 gives %v", err)
	}
}

func TestInvalidDataFilesAreRejected(t *testing.T) {
	directory := t.TempDir()
	for _, name := range []string{"MAPHEAD.WL1", "GAMEMAPS.WL1", "doom1.wad"} {
		if err := os.WriteFile(filepath.Join(directory, name), make([]byte, maxFileSize+1), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, expected := range map[string]string{"": "at most 4 MiB", "doom1.wad": "not one of the game's files",
		"none": "does not exist: specify the directory"} {
		data, err := Open(filepath.Join(directory, name))
		if err == nil {
			_, err = data.ReadFloor(1)
		}
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
}

func TestEveryFloorOpensInTheArena(t *testing.T) {
	cleared := 0
	for number := 1; number <= 10; number++ {
		world := runtime.Must(runtime.Must(openShareware(t).ReadFloor(number)).BuildArena(1))
		var senses fighter.Senses
		world.Sense(&senses)
		if !senses.Route {
			t.Errorf("floor %d has no route", number)
		}
		if number == 1 || number == 9 {
			pilot := runtime.Must(fighter.NewPilot(fighter.Policy().NewAgent(), world))
			if outcome, _, _ := pilot.Play(t.Context(), fighter.PlayOptions{TickLimit: 10_000}); outcome == fighter.Cleared {
				cleared++
			}
		}
	}
	if cleared != 2 {
		t.Errorf("%d of floors 1 and 9 were cleared, expected both", cleared)
	}
}
