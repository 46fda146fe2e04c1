package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/grid"
)

func openShareware(t *testing.T) *floor.Data {
	need.Program(t, Program)
	return runtime.Must(floor.Open(need.Data(t, "wolf3d")))
}

func TestEveryFloorMatchesItsFile(t *testing.T) {
	for number := 1; number <= 10; number++ {
		engine, err := Start(openShareware(t), number, number%SkillCount+1)
		if err != nil {
			t.Fatal(err)
		}
		if spawns := slices.DeleteFunc(engine.Floor.Spawns, func(spawn floor.Spawn) bool {
			return spawn.Skill > engine.Frame.Skill
		}); len(spawns) != engine.Frame.EnemyCount {
			t.Errorf("floor %d has %d enemies, and the engine counts %d", number, len(spawns), engine.Frame.EnemyCount)
		}
		other := runtime.Must(openShareware(t).ReadFloor(number))
		other.Tiles.Set(other.Start, floor.Wall)
		if err := engine.Frame.checkMatchesFloor(other, engine.Frame.Skill); err == nil || !strings.Contains(err.Error(), "the walls") {
			t.Errorf("floor %d with one more wall gives %v", number, err)
		}
		engine.Close()
	}
}

func TestInputsAreClamped(t *testing.T) {
	engine := runtime.Must(Start(openShareware(t), 1, 3))
	defer engine.Close()
	start := engine.Frame.Player
	for _, input := range []Input{{Forward: 127}, {Turn: 127}} {
		if err := engine.RunFrame(input); err != nil {
			t.Fatal(err)
		}
	}
	if player := engine.Frame.Player; player.Position.Sub(start.Position) != (grid.Vec{X: 468}) ||
		player.Degrees != MaxTurn || engine.Frame.Time != 4 {
		t.Errorf("after %d tics it is at %v, facing %d", engine.Frame.Time, player.Position, player.Degrees)
	}
	picture, colours := runtime.Must(engine.RenderPicture()), map[uint8]bool{}
	for _, colour := range picture.Pix {
		colours[colour] = true
	}
	if picture.Bounds().Dx() != 320 || len(colours) < 20 {
		t.Errorf("the picture is %v, in %d colours", picture.Bounds(), len(colours))
	}
}

func TestUnknownBuildIsRejected(t *testing.T) {
	data, directory := openShareware(t), t.TempDir()
	if err := os.Symlink(need.Program(t, "wolf4sdl-wl6"), filepath.Join(directory, Program)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", directory)
	if _, err := Start(data, 1, 3); err == nil || !strings.Contains(err.Error(), "unsupported build ID") {
		t.Error(err)
	}
}
