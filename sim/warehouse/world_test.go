package warehouse

import (
	"slices"
	"testing"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/grid"
)

func TestWorldCountsCollisionsWhateverThePlannerSays(t *testing.T) {
	point := func(x, y int) grid.Point { return grid.Point{X: x, Y: y} }
	for name, c := range map[string]struct {
		tiles    []grid.Point
		expected int
	}{
		"following":           {[]grid.Point{point(2, 1), point(3, 1)}, 0},
		"head-on":             {[]grid.Point{point(2, 1), point(1, 1)}, 2},
		"into a robot":        {[]grid.Point{point(2, 1), point(2, 1)}, 1},
		"into a wall":         {[]grid.Point{point(0, 1), point(2, 1)}, 1},
		"into a person":       {[]grid.Point{point(1, 2), point(2, 1)}, 1},
		"standing beside one": {[]grid.Point{point(1, 1), point(2, 1)}, 0},
	} {
		w := runtime.Must(New(Config{Robots: 2}))
		w.Robots[0].Tile, w.Robots[1].Tile, w.People = point(1, 1), point(2, 1), []Person{{Mover: Mover{Tile: point(1, 2)}}}
		w.moveRobots(c.tiles)
		if w.Collisions != c.expected {
			t.Errorf("%s: %d collisions, expected %d", name, w.Collisions, c.expected)
		}
	}
}

func TestLoneRobotTakesAShortestRoute(t *testing.T) {
	for seed := range uint64(20) {
		w := runtime.Must(New(Config{Robots: 1, Seed: seed}))
		w.People = nil
		goal, start := w.Places[0].Tile, w.Robots[0].Tile
		for w.Robots[0].Tile != goal && w.Tick < 1000 {
			if err := w.Step([]Intent{{Action: Drive, Speed: TopSpeed}}); err != nil {
				t.Fatal(err)
			}
			if remainingSteps := len(w.Route(0)); w.Tick+remainingSteps != w.Floor.NewStepField(goal).At(start) {
				t.Fatalf("seed %d: %d steps taken, and %d left", seed, w.Tick, remainingSteps)
			}
		}
	}
}

// findOffersLinearly is the reference implementation of appendOffers.
func (w *World) findOffersLinearly(robot int, avoid Zones, kind PlaceKind) []Offer {
	var allowed, forbidden []Offer
	for id, place := range w.Places {
		if place.Kind != kind || !w.isAvailable(id, robot) {
			continue
		}
		r := &w.Robots[robot]
		switch offer := (Offer{id, w.distance(r, avoid, id), w.ZoneOf(place.Tile)}); {
		case offer.Distance == grid.Unreachable:
		case w.isInZones(avoid, place.Tile):
			forbidden = append(forbidden, offer)
		case kind != Parcel || w.routeCacheFor(avoid).distance(r, w.Places[place.Dock].Tile) != grid.Unreachable:
			allowed = append(allowed, offer)
		}
	}
	nearest := func(offers []Offer, limit int) []Offer {
		slices.SortStableFunc(offers, func(a, b Offer) int { return a.Distance - b.Distance })
		return offers[:min(len(offers), limit)]
	}
	return append(nearest(allowed, maxAllowedOffers), nearest(forbidden, maxForbiddenOffers)...)
}

func TestOffersMatchALinearSearch(t *testing.T) {
	rng := grid.RNG(1)
	for _, robotCount := range []int{1, 5, 70} {
		floor := grid.New(40, 30)
		for p := range floor.Bounds().Points() {
			floor.Set(p, rng.Chance(75))
		}
		w := runtime.Must(New(Config{Map: floor, Robots: robotCount}))
		fleet := runtime.Must(NewFleet(w, w.NewAgents(Policy())))
		runtime.Must(fleet.Order("robot 1: halt"))
		for range 300 {
			robot, avoid := rng.IntN(robotCount), Zones(max(rng.IntBetween(-16, 31), 0))
			for _, kind := range []PlaceKind{Charger, Parcel} {
				if got, expected := w.appendOffers(nil, robot, avoid, kind), w.findOffersLinearly(robot, avoid, kind); !slices.Equal(got, expected) {
					t.Fatalf("tick %d, robot %d: got %v, expected %v", w.Tick, robot, got, expected)
				}
			}
			if err := fleet.Step(nil); err != nil {
				t.Fatal(err)
			}
		}
	}
}
