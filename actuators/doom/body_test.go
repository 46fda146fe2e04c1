package doom_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/referee"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/internal/doomtest"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
)

var policy = fighter.Policy()

func startGame(t testing.TB, setup doom.Setup, orders ...string) (*doom.Body, *fighter.Pilot) {
	t.Helper()
	body, err := doom.Start(setup)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(body.Close)
	pilot := runtime.Must(fighter.NewPilot(policy.NewAgent(), body))
	for _, order := range orders {
		if err := pilot.Agent.Order(order).Err(); err != nil {
			t.Fatal(err)
		}
	}
	return body, pilot
}

func playTicks(t testing.TB, pilot *fighter.Pilot, ticks int, onTick func(runtime.Decision, fighter.Result)) fighter.Outcome {
	t.Helper()
	outcome, _, err := pilot.Play(t.Context(), fighter.PlayOptions{TickLimit: ticks, AfterTick: onTick})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func newSharewareSetup(t testing.TB, first, last, skill int) doom.Setup {
	t.Helper()
	return doom.Setup{
		Game: doomtest.OpenGame(t, doomtest.RequireShareware(t)), Skill: skill, TimeoutTics: doom.DefaultTimeoutTics,
		Map: wad.MapID{Episode: 1, Number: first}, Through: wad.MapID{Episode: 1, Number: last},
	}
}

func decodeCommands(body *doom.Body) (commands []engine.Command) {
	demo := body.EncodeDemo()
	for record := range slices.Chunk(demo[13:len(demo)-1], 4) {
		commands = append(commands, engine.Command{Forward: int8(record[0]), Side: int8(record[1]), Turn: int8(record[2]), Buttons: engine.Buttons(record[3])})
	}
	return commands
}

func TestMultiMapGameUsesLegalInputs(t *testing.T) {
	t.Parallel()
	body, pilot := startGame(t, newSharewareSetup(t, 1, 2, 3))
	if outcome := playTicks(t, pilot, doom.UnlimitedTicks, nil); outcome != fighter.Cleared || len(body.Summary().Exits) != 2 {
		t.Fatalf("%s: %+v", outcome, body.Summary())
	}
	if err := body.VerifyWithReferee(t.Context()); err != nil {
		t.Error(err)
	}
	for tic, command := range decodeCommands(body) {
		if max(command.Forward, -command.Forward) > engine.MaxForward || max(command.Side, -command.Side) > engine.MaxSide || command.Buttons >= 64 {
			t.Fatalf("tic %d: %+v", tic, command)
		}
	}
	corrupted := body.EncodeDemo()
	clear(corrupted[13+4*20 : 13+4*400])
	if exits, err := referee.FindExits(t.Context(), newSharewareSetup(t, 1, 1, 3).Game, corrupted); err != nil || len(exits) > 0 {
		t.Errorf("the referee accepted a corrupted demo: %v, %v", exits, err)
	}
}

func TestStartDeterminesDemo(t *testing.T) {
	t.Parallel()
	var demos [][]byte
	for _, start := range []int{3, 3, 4} {
		setup := newSharewareSetup(t, 1, 1, 4)
		setup.Start = start
		body, pilot := startGame(t, setup)
		playTicks(t, pilot, 1000, nil)
		demos = append(demos, body.EncodeDemo()[13+4*start:])
	}
	if !bytes.Equal(demos[0], demos[1]) || bytes.Equal(demos[0], demos[2]) {
		t.Error("expected equal demos for equal starts, and a different demo for another start")
	}
}

func TestOrdersRestrictInputs(t *testing.T) {
	isFiring := func(command engine.Command) bool { return command.Buttons&engine.Fire != 0 }
	isMoving := func(command engine.Command) bool { return command.Forward != 0 || command.Side != 0 }
	for order, expected := range map[string][2]bool{"don't fire": {false, true}, "don't move": {true, false}, "run for the exit": {true, true}} {
		t.Run(order, func(t *testing.T) {
			t.Parallel()
			body, pilot := startGame(t, newCorridorSetup(t, plainRoom, plainRoom, newRoomWithThings(3004), exitRoom), order)
			playTicks(t, pilot, 1500, nil)
			commands := decodeCommands(body)
			actual := [2]bool{slices.ContainsFunc(commands, isFiring), slices.ContainsFunc(commands, isMoving)}
			if actual != expected {
				t.Errorf("[fired, moved] = %v, expected %v", actual, expected)
			}
		})
	}
}

func TestForbiddenWeaponsAreNeverFired(t *testing.T) {
	for order, ammo := range map[string]engine.Ammo{"don't use the shotgun": engine.Shells, "no rockets": engine.Rockets} {
		t.Run(order, func(t *testing.T) {
			t.Parallel()
			for _, orders := range [][]string{nil, {order}} {
				body, pilot := startGame(t, newCorridorSetup(t,
					room{Length: 128, Ceiling: 128, Things: []int16{2001, 2049, 2003, 2046, 2019}},
					room{Length: 900, Ceiling: 128},
					room{Length: 64, Ceiling: 128, Things: []int16{3005}},
					room{Length: 900, Ceiling: 128},
					room{Length: 64, Ceiling: 128, Things: []int16{3001}}, exitRoom), orders...)
				previousAmmo, spent := 0, 0
				playTicks(t, pilot, 1500, func(runtime.Decision, fighter.Result) {
					currentAmmo := body.Player().Ammo[ammo]
					previousAmmo, spent = currentAmmo, spent+max(previousAmmo-currentAmmo, 0)
				})
				if (spent > 0) != (orders == nil) {
					t.Errorf("with orders %q, %d rounds were fired", orders, spent)
				}
			}
		})
	}
}

func TestHuntOrderKillsOffRouteMonster(t *testing.T) {
	t.Parallel()
	for kills, orders := range [][]string{nil, {"hunt everything"}} {
		body, pilot := startGame(t, newCorridorSetup(t, exitRoom, plainRoom, room{Length: 16, Entry: line{Special: 1}},
			plainRoom, newRoomWithThings(3004)), orders...)
		if outcome := playTicks(t, pilot, doom.UnlimitedTicks, nil); outcome != fighter.Cleared || body.Summary().Kills != kills {
			t.Errorf("with %q: %s, %+v", orders, outcome, body.Summary())
		}
	}
}

func TestFallBackOrderIncreasesDistance(t *testing.T) {
	t.Parallel()
	body, pilot := startGame(t, newCorridorSetup(t, room{Length: 1600, Ceiling: 128},
		room{Length: 64, Ceiling: 128, Things: []int16{3001}}, exitRoom), "fall back")
	playTicks(t, pilot, 100, nil)
	if body.Player().Position.X > 400 {
		t.Errorf("the player is at %v, expected x <= 400 after starting at 800", body.Player().Position)
	}
}

func TestViewReportsTargetsAndRoutes(t *testing.T) {
	t.Parallel()
	body, pilot := startGame(t, newSharewareSetup(t, 1, 1, 4))
	targets, routes := 0, 0
	playTicks(t, pilot, 1200, func(runtime.Decision, fighter.Result) {
		if slices.ContainsFunc(body.AppendMonsters(nil), func(sighting doom.Sighting) bool { return sighting.IsTarget }) {
			targets++
		}
		if route := body.AppendRoute(nil); len(route) > 1 && route[0].Dist(body.Player().Position) < 64 {
			routes++
		}
	})
	if targets == 0 || routes == 0 || body.Map().ID != doomtest.FirstMap {
		t.Errorf("%d tics with a target, %d with a route, on %s", targets, routes, body.Map().ID)
	}
}

func TestInvalidSetupIsRejected(t *testing.T) {
	game := doomtest.OpenGame(t, doomtest.WriteTempWAD(t, doomtest.BuildCorridorWAD("IWAD", room{Length: 64})))
	for expected, modify := range map[string]func(*doom.Setup){
		"skill must be from 1 to 5": func(setup *doom.Setup) { setup.Skill = 6 },
		"start must be from 0":      func(setup *doom.Setup) { setup.Start = -1 },
		"timeout must be at least":  func(setup *doom.Setup) { setup.TimeoutTics = 0 },
		"has no E1M2":               func(setup *doom.Setup) { setup.Through.Number = 2 },
		"do not lead":               func(setup *doom.Setup) { setup.Through.Episode = 2 },
		"from E1M9 to E1M3":         func(setup *doom.Setup) { setup.Map.Number, setup.Through.Number = 9, 3 },
	} {
		setup := doom.Setup{Game: game, Map: doomtest.FirstMap, Through: doomtest.FirstMap, Skill: 3, TimeoutTics: 1}
		modify(&setup)
		if _, err := doom.Start(setup); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
}

func TestKillsBlockingMonster(t *testing.T) {
	for _, monster := range []int16{3004, 9, 3001, 3002, 58, 3005, 3003, 16} {
		t.Run(fmt.Sprint(monster), func(t *testing.T) {
			t.Parallel()
			// The player gets invulnerability (2022), because the corridor is too narrow for dodging.
			body, pilot := startGame(t, newCorridorSetup(t, newRoomWithThings(2022, 2004, 17, 17, 17),
				plainRoom, newRoomWithThings(monster), plainRoom, exitRoom))
			playTicks(t, pilot, 1000, nil)
			if body.Summary().Kills == 0 {
				t.Errorf("%+v", body.Summary())
			}
		})
	}
}
