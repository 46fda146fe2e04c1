package play

import (
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/grid"
	"github.com/bridle/bridle/sim/warehouse"
)

func TestAnUnreadableSceneIsAnError(t *testing.T) {
	var stage Stage
	for _, name := range []string{arenaName, warehouseName, doomName, "moon"} {
		if stage.Set(replays.Scene{World: name, State: []byte("\xdd\xff\xff\xff\xff")}) == nil || stage.Move(nil) == nil {
			t.Errorf("%s accepts invalid bytes as a scene", name)
		}
	}
}

func TestASceneOverTheLimitsIsRefused(t *testing.T) {
	newArenaScene := func(change func(*arena.State)) replays.Scene {
		w := arena.New(1)
		change(&w.State)
		return replays.Scene{World: arenaName, State: w.Save()}
	}
	simulator := runtime.Must(warehouse.New(warehouse.Config{}))
	simulator.Places = slices.Repeat(simulator.Places, 2)
	for expected, scene := range map[string]replays.Scene{
		"over the limit of 4194304":  {World: arenaName, State: make([]byte, MaxSceneBytes+1)},
		"invalid floor":              newArenaScene(func(s *arena.State) { s.Floor = grid.New(arena.MaxSide+1, 1) }),
		"invalid number of entities": newArenaScene(func(s *arena.State) { s.Flashes = make([]arena.Flash, arena.MaxEntities+1) }),
		"invalid fighter":            newArenaScene(func(s *arena.State) { s.Fighter.Position.X = -1 }),
		"invalid number of places":   {World: warehouseName, State: simulator.Save()},
		"over 65536 lines":           {World: doomName, State: doomFormat.Encode(&DoomScene{Lines: make([]DoomLine, MaxMapLines+1)})},
		"over 8192 items":            {World: doomName, State: doomFormat.Encode(&DoomScene{Route: make([]DoomPoint, MaxSceneItems+1)})},
	} {
		if err := new(Stage).Set(scene); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestTheLargestWorldsFitInAScene(t *testing.T) {
	for _, side := range []int{259, 1024} {
		floor := grid.New(side, side)
		for p := range floor.Bounds().Points() {
			floor.Set(p, true)
		}
		simulator := runtime.Must(warehouse.New(warehouse.Config{Map: floor, Robots: min(warehouse.MaxRobots, warehouse.MaxRobotTiles/side/side)}))
		if err := new(Stage).Set(replays.Scene{World: warehouseName, State: simulator.Save()}); err != nil {
			t.Error(err)
		}
	}
	corner := DoomPoint{-32768, -32768}
	if err := new(Stage).Set(replays.Scene{World: doomName, State: doomFormat.Encode(&DoomScene{Lines: slices.Repeat([]DoomLine{{corner, corner, ExitLine}}, MaxMapLines)})}); err != nil {
		t.Error(err)
	}
}
