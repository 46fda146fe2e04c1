package doom_test

import (
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/internal/doomtest"
	"github.com/bridle/bridle/sim/fighter"
)

type (
	room = doomtest.Room
	line = doomtest.Line
)

var (
	plainRoom  = room{Length: 256, Ceiling: 256}
	raisedRoom = room{Length: 128, Floor: 96, Ceiling: 256}
	exitRoom   = room{Length: 128, Ceiling: 256, Wall: line{Special: 11}}
)

func newCorridorSetup(t *testing.T, rooms ...room) doom.Setup {
	t.Helper()
	return doom.Setup{Game: doomtest.OpenCorridorGame(t, rooms...), Map: doomtest.FirstMap,
		Through: doomtest.FirstMap, Skill: 3, TimeoutTics: 3000}
}

func newSwitchRoom(special int16) room {
	return room{Length: 256, Ceiling: 256, Wall: line{Special: special, Tag: 1}}
}

func newRoomWithThings(things ...int16) room { return room{Length: 256, Ceiling: 256, Things: things} }

func TestNavigationReachesExit(t *testing.T) {
	closedDoor := room{Length: 16, Tag: 1}
	for name, rooms := range map[string][]room{
		"door":        {plainRoom, {Length: 16, Entry: line{Special: 1}}, exitRoom},
		"locked door": {plainRoom, newRoomWithThings(38), plainRoom, {Length: 16, Entry: line{Special: 28}}, exitRoom},
		"switch":      {newSwitchRoom(103), plainRoom, closedDoor, exitRoom},
		"timed door":  {newSwitchRoom(63), plainRoom, plainRoom, plainRoom, closedDoor, exitRoom},
		"shot":        {newSwitchRoom(46), plainRoom, closedDoor, exitRoom},
		"lift":        {plainRoom, {Length: 64, Floor: 96, Ceiling: 256, Tag: 1, Entry: line{Special: 62, Tag: 1}}, raisedRoom, exitRoom},
		"perpetual lift": {plainRoom, {Length: 64, Ceiling: 256, Entry: line{Special: 53, Tag: 1}},
			{Length: 64, Floor: 48, Ceiling: 256, Tag: 1}, raisedRoom, exitRoom},
		"bridge":        {newSwitchRoom(18), {Length: 400, Floor: -128, Ceiling: 256, Tag: 1}, exitRoom},
		"pressed twice": {newSwitchRoom(66), {Length: 400, Floor: -72, Ceiling: 256, Tag: 1}, exitRoom},
		"stairs": {newSwitchRoom(127), {Length: 64, Ceiling: 256, Tag: 1}, plainRoom,
			plainRoom, {Length: 64, Ceiling: 256, Wall: line{Special: 11}}},
		"teleporter": {plainRoom, {Length: 64, Ceiling: 256, Entry: line{Special: 97, Tag: 1}},
			{Length: 16}, {Length: 128, Ceiling: 256, Tag: 1, Things: []int16{14}}, exitRoom},
		"gap":         {plainRoom, {Length: 80, Floor: -200, Ceiling: 256}, exitRoom},
		"wide gap":    {plainRoom, plainRoom, {Length: 120, Floor: -200, Ceiling: 256}, exitRoom},
		"shallow dip": {plainRoom, {Length: 48, Floor: -16, Ceiling: 256}, {Length: 128, Floor: 16, Ceiling: 256, Wall: line{Special: 11}}},
		"gap after a bridge": {newSwitchRoom(18), {Length: 400, Floor: -128, Ceiling: 256, Tag: 1},
			{Length: 80, Floor: -200, Ceiling: 256}, exitRoom},
		"barrel": {plainRoom, plainRoom, newRoomWithThings(2035), exitRoom},
		"crusher": {plainRoom, {Length: 256, Ceiling: 256, Entry: line{Special: 6, Tag: 1}},
			{Length: 128, Ceiling: 100, Tag: 1}, exitRoom},
		"exit line":   {plainRoom, {Length: 64, Ceiling: 256, Entry: line{Special: 52}}},
		"exit floor":  {plainRoom, {Length: 128, Ceiling: 256, Special: 11}},
		"secret exit": {plainRoom, newSwitchRoom(51)},
		"switch before a drop": {
			{Length: 1200, Floor: 96, Ceiling: 256}, {Length: 64, Floor: 96, Ceiling: 256, Wall: line{Special: 103, Tag: 1}},
			plainRoom, closedDoor, exitRoom,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			body, pilot := startGame(t, newCorridorSetup(t, rooms...))
			outcome := playTicks(t, pilot, doom.UnlimitedTicks, nil)
			if outcome != fighter.Cleared || body.Player().Health < 100 && name != "exit floor" {
				t.Fatalf("%s at %v: %+v", outcome, body.Player().Position, body.Summary())
			}
			if err := body.VerifyWithReferee(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestUnreachableExitReportsCause(t *testing.T) {
	for expected, rooms := range map[string][]room{
		"needs the yellow key":  {plainRoom, {Length: 16, Entry: line{Special: 27}}, newRoomWithThings(6), exitRoom},
		"opens sector 1":        {plainRoom, {Length: 16, Tag: 1}, newSwitchRoom(103), exitRoom},
		"walls, ledges or gaps": {plainRoom, raisedRoom, exitRoom},
		"has no exit special":   {plainRoom, plainRoom},
	} {
		t.Run(expected, func(t *testing.T) {
			t.Parallel()
			body, pilot := startGame(t, newCorridorSetup(t, rooms...))
			if outcome := playTicks(t, pilot, doom.UnlimitedTicks, nil); outcome != fighter.Stopped ||
				!strings.Contains(body.Summary().Refusal, expected) {
				t.Errorf("%s: %+v", outcome, body.Summary())
			}
		})
	}
}
