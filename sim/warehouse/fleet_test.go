package warehouse_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/grid"
	"github.com/bridle/bridle/sim/warehouse"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var policy = warehouse.Policy()

func newFleet(t testing.TB, config warehouse.Config, policy *runtime.Policy, standing ...string) *warehouse.Fleet {
	t.Helper()
	world := runtime.Must(warehouse.New(config))
	fleet := runtime.Must(warehouse.NewFleet(world, world.NewAgents(policy)))
	giveOrders(t, fleet, standing...)
	return fleet
}

func giveOrders(t testing.TB, fleet *warehouse.Fleet, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if answer, err := fleet.Order(text); err != nil || answer.Err() != nil {
			t.Fatalf("%q: %v, %v", text, err, answer.Err())
		}
	}
}

// runFleet steps fleet tickCount times, and calls onTick, if it is not nil, for each robot after each tick. It checks the
// world's collision count against the robots' tiles.
func runFleet(t testing.TB, fleet *warehouse.Fleet, tickCount int, onTick func(int, *warehouse.Robot)) warehouse.Summary {
	t.Helper()
	w, previousTiles := fleet.World, map[grid.Point]grid.Point{}
	for range tickCount {
		if err := fleet.Step(nil); err != nil {
			t.Fatal(err)
		}
		clear(previousTiles)
		for _, person := range w.People {
			previousTiles[person.Tile] = person.From
		}
		for i := range w.Robots {
			r := &w.Robots[i]
			_, isShared := previousTiles[r.Tile]
			previousTile, isFollowed := previousTiles[r.From]
			if (isShared || isFollowed && previousTile == r.Tile) && w.Collisions == 0 || r.From.Manhattan(r.Tile) > 1 {
				t.Fatalf("tick %d: the step of robot %d from %v to %v went uncounted", w.Tick, i, r.From, r.Tile)
			}
			previousTiles[r.Tile] = r.From
			if onTick != nil {
				onTick(i, r)
			}
		}
	}
	return w.Summary()
}

// assertEveryRobotDelivers runs fleet for two periods of tickCount ticks, and expects every robot to deliver in the second.
func assertEveryRobotDelivers(t *testing.T, fleet *warehouse.Fleet, tickCount int) {
	t.Helper()
	runFleet(t, fleet, tickCount, nil)
	before := slices.Clone(fleet.World.Robots)
	summary := runFleet(t, fleet, tickCount, nil)
	t.Logf("%+v", summary)
	if summary.Collisions > 0 || summary.FlatBatteries > 0 || summary.Drops > 0 {
		t.Errorf("collisions, empty batteries or drops: %+v", summary)
	}
	for i, r := range fleet.World.Robots {
		if r.Intent.Action != warehouse.Stop && r.Deliveries == before[i].Deliveries {
			t.Errorf("robot %d at %v has delivered nothing for %d ticks", i, r.Tile, tickCount)
		}
	}
}

func TestFleetWorksAndUsesItsGoals(t *testing.T) {
	fleet, goals := newFleet(t, warehouse.Config{Seed: 1}, policy), map[string]bool{}
	for range 3000 {
		err := fleet.Step(func(_ int, d runtime.Decision) {
			goals[d.Goal()] = true
			if len(d.Refusals()) > 0 {
				t.Fatalf("tick %d: %v", d.Tick(), d.Refusals())
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, goal := range []string{"YIELD", "CHARGE", "DELIVER", "FETCH"} {
		if !goals[goal] {
			t.Errorf("%s was never used", goal)
		}
	}
	assertEveryRobotDelivers(t, fleet, 3000)
}

func readBenchmarkMap(t testing.TB, name string) *grid.Grid {
	t.Helper()
	return runtime.Must(grid.ReadMap(bytes.NewReader(runtime.Must(os.ReadFile(need.Data(t, "movingai/"+name+".map"))))))
}

func TestHundredRobotsOnBenchmarkMaps(t *testing.T) {
	for name, ticks := range map[string]int{"warehouse-10-20-10-2-2": 1200, "room-64-64-8": 1200, "random-32-32-10": 600} {
		t.Run(name, func(t *testing.T) {
			assertEveryRobotDelivers(t, newFleet(t, warehouse.Config{Map: readBenchmarkMap(t, name), Robots: 100, Seed: 1}, policy), ticks)
		})
	}
}

// generateMaze returns a map with corridors one tile wide, and no cycles.
func generateMaze(rng *grid.RNG, side int) *grid.Grid {
	g := grid.New(side, side)
	var carve func(grid.Point)
	carve = func(p grid.Point) {
		g.Set(p, true)
		sides := grid.CardinalSteps
		grid.Shuffle(rng, sides[:])
		for _, step := range sides {
			if next := p.Add(step).Add(step); g.Contains(next) && !g.IsOpen(next) {
				g.Set(p.Add(step), true)
				carve(next)
			}
		}
	}
	carve(grid.Point{})
	return g
}

func buildGrid(width, height int, isOpen func(grid.Point) bool) *grid.Grid {
	g := grid.New(width, height)
	for p := range g.Bounds().Points() {
		g.Set(p, isOpen(p))
	}
	return g
}

func TestNoGridlockInDeadEnds(t *testing.T) {
	for seed := range uint64(3) {
		rng := grid.RNG(seed)
		for name, floor := range map[string]*grid.Grid{
			"maze":    generateMaze(&rng, 17),
			"comb":    buildGrid(21, 13, func(p grid.Point) bool { return p.Y == 6 || p.X%2 == 0 }),
			"clutter": buildGrid(22, 22, func(grid.Point) bool { return rng.Chance(67) }),
		} {
			t.Run(name, func(t *testing.T) {
				assertEveryRobotDelivers(t, newFleet(t, warehouse.Config{Map: floor, Robots: 16, Seed: seed}, policy), 3000)
			})
		}
	}
}

func TestAPolicyThatDoesNotYieldCollidesWithPeople(t *testing.T) {
	nonYieldingSource := strings.NewReplacer("let clear = person > 1", "let clear = person >= 0", "invariant keeps_distance", "#").Replace(policy.Source())
	fleet := newFleet(t, warehouse.Config{Seed: 1}, runtime.Must(runtime.Load("careless.bridle", nonYieldingSource)))
	if summary := runFleet(t, fleet, 2000, nil); summary.Collisions < 10 {
		t.Errorf("%+v", summary)
	}
}

func TestAPolicyThatNeverChargesEmptiesBatteries(t *testing.T) {
	nonChargingSource := strings.NewReplacer("battery < 30", "battery < 0", "battery >= 29", "battery >= 0").Replace(policy.Source())
	fleet := newFleet(t, warehouse.Config{Seed: 1}, runtime.Must(runtime.Load("tireless.bridle", nonChargingSource)))
	if summary := runFleet(t, fleet, 5000, nil); summary.FlatBatteries < summary.Robots/2 {
		t.Errorf("%+v", summary)
	}
}

func TestHaltedRobotStaysAndOthersGoRoundIt(t *testing.T) {
	fleet := newFleet(t, warehouse.Config{Seed: 2, Robots: 20}, policy)
	runFleet(t, fleet, 100, nil)
	giveOrders(t, fleet, "Robot 3: halt")
	halted := fleet.World.Robots[2]
	assertEveryRobotDelivers(t, fleet, 400)
	if current := fleet.World.Robots[2]; current.Tile != halted.Tile || current.Cargo != halted.Cargo {
		t.Errorf("the halted robot went from %+v to %+v", halted, current)
	}
	giveOrders(t, fleet, "halt")
	runFleet(t, fleet, 100, func(i int, r *warehouse.Robot) {
		if r.Tile != r.From {
			t.Fatalf("robot %d moved", i)
		}
	})
	giveOrders(t, fleet, "cancel halt")
	assertEveryRobotDelivers(t, fleet, 400)
}

func TestSpeedCapBindsEveryMove(t *testing.T) {
	fleet, lastStep := newFleet(t, warehouse.Config{Seed: 3, Robots: 30}, policy, "robot 1: keep under 0.5"), 0
	runFleet(t, fleet, 2000, func(i int, r *warehouse.Robot) {
		if i == 0 && r.Tile != r.From {
			if gap := fleet.World.Tick - lastStep; gap < 4 {
				t.Fatalf("two steps in %d ticks", gap)
			}
			lastStep = fleet.World.Tick
		}
	})
	if slow, fast := fleet.World.Robots[0].Deliveries, fleet.World.Robots[1].Deliveries; slow == 0 || fast < 2*slow {
		t.Errorf("the slow robot delivered %d, and a fast one %d", slow, fast)
	}
}

func TestRobotsLeaveAndAvoidAForbiddenZone(t *testing.T) {
	for _, zone := range warehouse.AllZones {
		fleet := newFleet(t, warehouse.Config{Seed: 4, Robots: 20}, policy)
		w := fleet.World
		runFleet(t, fleet, 100, nil)
		giveOrders(t, fleet, "stay out of the "+string(zone))
		onTick := func(i int, r *warehouse.Robot) {
			if w.ZoneOf(r.Tile) == zone && (w.ZoneOf(r.From) != zone || w.Tick > 160) {
				t.Fatalf("tick %d: robot %d is in the %s", w.Tick, i, zone)
			}
		}
		before := runFleet(t, fleet, 2000, onTick)
		if summary := runFleet(t, fleet, 1000, onTick); summary.Deliveries-before.Deliveries < 150 || summary.Collisions+summary.FlatBatteries > 0 {
			t.Errorf("%s: from %+v to %+v", zone, before, summary)
		}
	}
}

func TestOrdersToUnknownRobots(t *testing.T) {
	fleet := newFleet(t, warehouse.Config{}, policy)
	for _, text := range []string{"robot 0: halt", "robot 9: halt", "robot 99999999999999999999: halt"} {
		if _, err := fleet.Order(text); err == nil || !strings.Contains(err.Error(), "from 1 to 8") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	if answer, err := fleet.Order("robot 1: dance"); err != nil || answer.Status != orders.Refused {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestAnIncompatiblePolicyIsRefused(t *testing.T) {
	incompatible := runtime.Must(runtime.Load("unfit.bridle", `agent unfit
fact altitude: int 0..9
action stop
action fly uses motion
action drive uses motion
goal GO when altitude > 0 { fly, drive }
fallback stop`))
	err := warehouse.CheckPolicy(incompatible)
	for _, expected := range []string{"altitude", "unfit.bridle:4: a robot has no action fly", "drive needs the argument speed"} {
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestImpossibleConfigsAreRefused(t *testing.T) {
	for expected, config := range map[string]warehouse.Config{
		"from 1 to 303 robots": {Robots: 304},
		"not -1":               {Robots: -1},
		"the map has 0":        {Map: grid.New(5, 5)},
		"is not a zone":        {Hazard: "roof"},
	} {
		if _, err := warehouse.New(config); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

// The policy without memory differs only in its learn line.
func TestLearningAvoidsTheHiddenHazard(t *testing.T) {
	nonLearningPolicy := runtime.Must(runtime.Load("forgetful.bridle", strings.Replace(policy.Source(), "\nlearn ", "\n# ", 1)))
	for _, hazard := range []warehouse.Zone{warehouse.Centre, warehouse.East} {
		runShift := func(policy *runtime.Policy, seed uint64, initial memory.Saved) (warehouse.Summary, memory.Saved) {
			fleet := newFleet(t, warehouse.Config{Seed: seed, Hazard: hazard}, policy)
			for _, agent := range fleet.Agents {
				agent.Remember(initial, "")
			}
			summary, learned := runFleet(t, fleet, 2400, nil), initial
			for _, agent := range fleet.Agents {
				learned = memory.Merge(learned, initial, agent.Memory())
			}
			return summary, learned
		}
		var learned memory.Saved
		for seed := range uint64(10) {
			_, learned = runShift(policy, 1+seed, learned)
		}
		var withMemory, withoutMemory warehouse.Summary
		for seed := uint64(101); seed <= 110; seed++ {
			summaryWithMemory, _ := runShift(policy, seed, learned)
			summaryWithoutMemory, _ := runShift(nonLearningPolicy, seed, memory.Saved{})
			withMemory.Drops, withMemory.Deliveries = withMemory.Drops+summaryWithMemory.Drops, withMemory.Deliveries+summaryWithMemory.Deliveries
			withoutMemory.Drops, withoutMemory.Deliveries = withoutMemory.Drops+summaryWithoutMemory.Drops, withoutMemory.Deliveries+summaryWithoutMemory.Deliveries
		}
		t.Logf("hazard in the %s: %d drops and %d deliveries after learning, %d and %d with memory off",
			hazard, withMemory.Drops, withMemory.Deliveries, withoutMemory.Drops, withoutMemory.Deliveries)
		if withoutMemory.Drops < 100 || 4*withMemory.Drops > withoutMemory.Drops || 4*withMemory.Deliveries < 3*withoutMemory.Deliveries {
			t.Errorf("the hazard in the %s was not learned", hazard)
		}
	}
}

func TestRestoredFleetContinuesIdentically(t *testing.T) {
	rng := grid.RNG(5)
	config := warehouse.Config{Map: buildGrid(24, 24, func(grid.Point) bool { return rng.Chance(75) }), Robots: 24, Hazard: warehouse.North}
	fleet := newFleet(t, config, policy, "robot 2: halt", "robot 4: stay out of centre", "robot 5: keep under 0.7")
	for range 30 {
		var agents []*runtime.Agent
		for _, agent := range fleet.Agents {
			agents = append(agents, runtime.Must(policy.Restore(agent.Snapshot())))
		}
		clone := runtime.Must(warehouse.NewFleet(runtime.Must(warehouse.Restore(fleet.World.Save())), agents))
		for _, f := range []*warehouse.Fleet{fleet, clone} {
			runFleet(t, f, 37, nil)
		}
		if !bytes.Equal(fleet.World.Save(), clone.World.Save()) {
			t.Fatalf("the worlds differ at tick %d", fleet.World.Tick)
		}
	}
}

// The golden snapshot fixes the format, and the world's physics under constant intents.
func TestGoldenSnapshot(t *testing.T) {
	const path = "testdata/warehouse.snapshot"
	w := runtime.Must(warehouse.New(warehouse.Config{Seed: 1, Robots: 3}))
	for range 100 {
		if err := w.Step([]warehouse.Intent{{Action: warehouse.Drive, Speed: 200}, {Action: warehouse.Drive, Speed: 70}, {}}); err != nil {
			t.Fatal(err)
		}
	}
	saved := w.Save()
	if *update {
		if err := os.WriteFile(path, saved, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if golden := runtime.Must(warehouse.Restore(runtime.Must(os.ReadFile(path)))); !bytes.Equal(golden.Save(), saved) {
		t.Error("old snapshots would continue differently: raise the format's version, and run with -update")
	}
	w.Robots[0].Cargo = len(w.Places)
	if _, err := warehouse.Restore(w.Save()); err == nil {
		t.Error("a robot with a parcel that does not exist was restored")
	}
}

func TestACommandHasItsRouteBeforeTheRobotActs(t *testing.T) {
	fleet := newFleet(t, warehouse.Config{Robots: 1}, policy)
	w, driveCount := fleet.World, 0
	for range 200 {
		err := fleet.Step(func(robot int, d runtime.Decision) {
			command := d.Command()
			route := w.RouteFor(robot, command)
			if command.Action == string(warehouse.Drive) {
				fullRoute := append([]grid.Point{w.Robots[robot].Tile}, route...) // the route is empty on a charger
				driveCount++
				if fullRoute[len(fullRoute)-1] != w.Places[command.Object].Tile {
					t.Errorf("on tick %d the route to place %d is %v", w.Tick, command.Object, route)
				}
			} else if route != nil {
				t.Errorf("on tick %d, %s has the route %v", w.Tick, command, route)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if driveCount == 0 {
		t.Error("the robot never drove")
	}
}

func TestAnOrderThatOneRobotRefusesIsNotReportedAsAccepted(t *testing.T) {
	extended := runtime.Must(runtime.Load("extended.bridle", policy.Source()+"\n"+`order "rest at {n: int 0..2000}" forbids lift when battery == n`))
	fleet := newFleet(t, warehouse.Config{Robots: 3}, extended)
	for n := range orders.MaxStanding {
		giveOrders(t, fleet, fmt.Sprint("robot 2: rest at ", n))
	}
	answer := runtime.Must(fleet.Order("halt"))
	if answer.Status != orders.Refused || !strings.Contains(answer.Err().Error(), "1 of 3 robots refused") || len(fleet.Agents[0].Standing()) != 1 {
		t.Errorf("got %+v: %v", answer, answer.Err())
	}
	giveOrders(t, fleet, "cancel halt")
}
