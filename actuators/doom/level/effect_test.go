package level_test

import (
	"fmt"
	"testing"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/level"
	"github.com/bridle/bridle/internal/doomtest"
)

// ignoredSpecials holds the specials that affect only lights, textures or monsters, and the two unassigned numbers.
var ignoredSpecials = map[int]bool{12: true, 13: true, 17: true, 35: true, 48: true, 78: true,
	79: true, 80: true, 81: true, 85: true, 104: true, 125: true, 126: true, 138: true, 139: true}

// Each special is activated in the real engine, whose sector heights must match PredictChanges.
func TestPredictedChangesMatchEngine(t *testing.T) {
	for number := 1; number <= 141; number++ {
		special := level.LookupSpecial(number)
		if (special.Effect == level.NoEffect) != ignoredSpecials[number] {
			t.Errorf("special %d has the effect %d", number, special.Effect)
		}
		if special.Effect > level.Teleport {
			t.Run(fmt.Sprint(number), func(t *testing.T) {
				t.Parallel()
				compareWithEngine(t, int16(number), special)
			})
		}
	}
}

func buildTestRooms(number int16, special level.Special) []doomtest.Room {
	rooms := []doomtest.Room{
		{Length: 64, Ceiling: 128, Things: []int16{5, 6, 13}},
		{Length: 512, Ceiling: 120, Entry: doomtest.Line{Special: number, Tag: 1}},
		{Length: 64, Floor: -40, Ceiling: 200},
		{Length: 64, Floor: 16, Ceiling: 160, Tag: 1},
		{Length: 64, Floor: 48, Ceiling: 180},
		{Length: 64, Floor: 4, Ceiling: 190},
	}
	switch {
	case special.Activation == level.ByDoorUse:
		rooms[1].Ceiling, rooms[1].Entry.Tag = 0, 0
	case special.Effect == level.DoorOpenClose:
		rooms[3].Ceiling = rooms[3].Floor
	case special.Effect == level.FloorToHighest || special.Effect == level.FloorToAboveHighest:
		rooms[3].Floor = 90
	}
	return rooms
}

func compareWithEngine(t *testing.T, number int16, special level.Special) {
	game := doomtest.OpenCorridorGame(t, buildTestRooms(number, special)...)
	levelMap, err := game.ReadMap(doomtest.FirstMap)
	if err != nil {
		t.Fatal(err)
	}
	gameEngine, err := engine.Start(game, doomtest.FirstMap, 3)
	if err != nil {
		t.Fatal(err)
	}
	defer gameEngine.Close()
	const line = 3 // index of the second room's entry line
	model := level.New(levelMap, nil)
	before, expected := model.Live.Clone(), model.Live.Clone()
	for _, change := range model.PredictChanges(expected, special.Effect, model.TargetSectors(line), 0) {
		expected.Sectors[change.Index] = change.Sector
	}

	extremes := before.Clone() // Turnaround accumulates the lowest floor and the highest ceiling
	for tic := range 1300 {
		if err := gameEngine.RunTic(getActivationCommand(special.Activation, tic)); err != nil {
			t.Fatal(err)
		}
		if err := gameEngine.Frame.ApplyChanges(model.Live); err != nil {
			t.Fatal(err)
		}
		for i, sector := range model.Live.Sectors {
			extremes.Sectors[i].Floor.Turnaround = min(extremes.Sectors[i].Floor.Turnaround, sector.Floor.Current)
			extremes.Sectors[i].Ceiling.Turnaround = max(extremes.Sectors[i].Ceiling.Turnaround, sector.Ceiling.Current)
		}
	}
	if model.Live.ConsumedLines[line] != special.Once {
		t.Errorf("line consumed = %v", model.Live.ConsumedLines[line])
	}
	for i, actual := range model.Live.Sectors {
		predicted, initial := expected.Sectors[i], before.Sectors[i]
		if actual.Floor.Final != predicted.Floor.Final || actual.Ceiling.Final != predicted.Ceiling.Final ||
			actual.Floor.Perpetual != predicted.Floor.Perpetual || actual.Ceiling.Perpetual != predicted.Ceiling.Perpetual ||
			extremes.Sectors[i].Floor.Turnaround != min(initial.Floor.Current, predicted.Floor.MinHeight()) ||
			extremes.Sectors[i].Ceiling.Turnaround != max(initial.Ceiling.Current, predicted.Ceiling.MaxHeight()) {
			t.Errorf("sector %d ends as %+v after %+v, and the model has %+v", i, actual, extremes.Sectors[i], predicted)
		}
	}
}

func getActivationCommand(activation level.Activation, tic int) (command engine.Command) {
	switch {
	case tic == 0:
		command.Forward = 10 // collect the keys
	case activation == level.ByCrossing && tic < 12:
		command.Forward = 25
	case activation == level.ByShooting && tic == 30:
		command.Buttons = engine.Fire
	case (activation == level.BySwitch || activation == level.ByDoorUse) && tic == 30:
		command.Buttons = engine.Use
	}
	return command
}
