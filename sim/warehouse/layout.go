package warehouse

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/sim/grid"
)

//go:embed warehouse.map
var defaultMap string

// Limits and defaults of a Config.
const (
	DefaultRobots = 8
	MaxRobots     = 2000
	MinTiles      = 16
	MaxRobotTiles = 1 << 27 // robots × tiles, because the number of distance fields grows with the robots
	maxPeople     = 64
)

func maxRobotCount(floor *grid.Grid) int { return min(MaxRobots, MaxRobotTiles/len(floor.Tiles)) }

func dockCountFor(robotCount int) int    { return robotCount/4 + 3 }
func chargerCountFor(robotCount int) int { return robotCount/3 + 2 }
func parcelCountFor(robotCount int) int  { return robotCount + robotCount/2 + 3 }

// Config describes a world. Its zero value is the default one.
type Config struct {
	Map    *grid.Grid // nil for the built-in map
	Robots int        // 0 for DefaultRobots
	Seed   uint64
	Hazard Zone // a zone where a fast robot often drops its parcel, or empty
}

// New creates a warehouse. The docks and chargers depend on the map and the fleet size, and everything else on the seed.
func New(c Config) (*World, error) {
	if c.Map == nil {
		var err error
		c.Map, err = grid.ReadMap(strings.NewReader(defaultMap))
		if err != nil {
			return nil, fmt.Errorf("the built-in map: %w", err)
		}
	}
	floor, tiles := findLargestComponent(c.Map)
	robotCount := cmp.Or(c.Robots, DefaultRobots)
	switch limit := min(maxRobotCount(floor), len(tiles)/2); {
	case len(tiles) < MinTiles:
		return nil, fmt.Errorf("a warehouse needs %d connected open tiles, and the map has %d", MinTiles, len(tiles))
	case robotCount < 1 || robotCount > limit:
		return nil, fmt.Errorf("this map takes from 1 to %d robots, not %d", limit, robotCount)
	case c.Hazard != "" && !slices.Contains(AllZones[:], c.Hazard):
		return nil, fmt.Errorf("%q is not a zone: the zones are %s", c.Hazard, strings.Join(ZoneNames(), ", "))
	}
	w := newWorld(State{Seed: c.Seed, RNG: grid.RNG(c.Seed), Floor: floor, Hazard: c.Hazard})
	w.BatteryCapacity = stepCost * max(minRangeSteps, diametersPerCharge*estimateDiameter(floor, tiles))
	dockCount := dockCountFor(robotCount)
	w.placeStations(tiles, dockCount, chargerCountFor(robotCount))
	w.placeMovers(tiles, robotCount)
	w.indexRobots()
	// Each dock has a constant number of parcels, so the whole fleet cannot queue at one dock.
	for i := range parcelCountFor(robotCount) {
		w.Places = append(w.Places, w.newParcel(i%dockCount))
	}
	return w, nil
}

// findLargestComponent returns a copy of g in which only the largest connected component is open, and that component's tiles
// in breadth-first order.
func findLargestComponent(g *grid.Grid) (*grid.Grid, []grid.Point) {
	var largest []grid.Point
	unvisited := g.Clone()
	for p := range g.Bounds().Points() {
		if !unvisited.IsOpen(p) {
			continue
		}
		unvisited.Set(p, false)
		component := []grid.Point{p}
		for i := 0; i < len(component); i++ {
			for _, side := range grid.CardinalSteps {
				if next := component[i].Add(side); unvisited.IsOpen(next) {
					unvisited.Set(next, false)
					component = append(component, next)
				}
			}
		}
		if len(component) > len(largest) {
			largest = component
		}
	}
	floor := grid.New(g.Width, g.Height)
	for _, p := range largest {
		floor.Set(p, true)
	}
	return floor, largest
}

// estimateDiameter estimates the length of the longest shortest route. tiles must be in breadth-first order.
func estimateDiameter(floor *grid.Grid, tiles []grid.Point) (steps int) {
	field := floor.NewStepField(tiles[len(tiles)-1])
	for _, p := range tiles {
		steps = max(steps, field.At(p))
	}
	return steps
}

// placeStations distributes docks and chargers along the outer walls, and avoids narrow tiles if it can.
func (w *World) placeStations(tiles []grid.Point, dockCount, chargerCount int) {
	const narrowPenalty = grid.MaxTiles
	rank := func(p grid.Point) int {
		edgeDistance := min(p.X, p.Y, w.Floor.Width-1-p.X, w.Floor.Height-1-p.Y)
		if w.isNarrow(p) {
			return edgeDistance + narrowPenalty
		}
		return edgeDistance
	}
	candidateTiles, rng := slices.Clone(tiles), grid.RNG(0)
	grid.Shuffle(&rng, candidateTiles)
	sortKeys := make([]int64, len(candidateTiles)) // each tile's rank, then its index
	for i, p := range candidateTiles {
		sortKeys[i] = int64(rank(p))*grid.MaxTiles + int64(i)
	}
	slices.Sort(sortKeys)

	for minSpacing := 4; minSpacing > 0; minSpacing-- {
		for _, key := range sortKeys {
			if len(w.Places) == dockCount+chargerCount {
				break
			}
			p := candidateTiles[key%grid.MaxTiles]
			if !slices.ContainsFunc(w.Places, func(other Place) bool { return other.Tile.Manhattan(p) < minSpacing }) {
				w.Places = append(w.Places, Place{Kind: Charger, Tile: p, Holder: None})
			}
		}
	}
	for i := range dockCount {
		w.Places[i].Kind = Dock
	}
}

// isNarrow reports whether a robot on p would locally disconnect its neighbours, or p is a dead end.
func (w *World) isNarrow(p grid.Point) bool {
	branchCount, openSideCount := 0, 0
	for i, side := range grid.CardinalSteps {
		next := grid.CardinalSteps[(i+1)%len(grid.CardinalSteps)]
		isConnected := w.Floor.IsOpen(p.Add(next)) && w.Floor.IsOpen(p.Add(side).Add(next))
		if w.Floor.IsOpen(p.Add(side)) {
			openSideCount++
			if !isConnected {
				branchCount++
			}
		}
	}
	return branchCount > 1 || openSideCount == 1
}

func (w *World) placeMovers(tiles []grid.Point, robotCount int) {
	grid.Shuffle(&w.RNG, tiles)
	newMover := func(p grid.Point) Mover {
		return Mover{Tile: p, From: p, Heading: grid.Pick(&w.RNG, grid.CardinalSteps[:])}
	}
	for _, p := range tiles[:robotCount] {
		charge := w.RNG.IntBetween(w.BatteryCapacity/3, w.BatteryCapacity)
		w.Robots = append(w.Robots, Robot{Mover: newMover(p), Charge: charge, Cargo: None, Claim: None, Towing: None})
	}
	for _, p := range tiles[robotCount:][:min(2+len(tiles)/300, maxPeople)] {
		w.People = append(w.People, Person{Mover: newMover(p)})
	}
}

// indexShelves lists the tiles where parcels appear: those beside an inner wall, or all open tiles if there are too few.
func (w *World) indexShelves() {
	var open []grid.Point
	inner := grid.Rect{Min: grid.Point{X: 1, Y: 1}, Max: grid.Point{X: w.Floor.Width - 2, Y: w.Floor.Height - 2}}
	for p := range w.Floor.Bounds().Points() {
		if !w.Floor.IsOpen(p) {
			continue
		}
		open = append(open, p)
		if slices.ContainsFunc(grid.CardinalSteps[:], func(side grid.Point) bool {
			return inner.Contains(p.Add(side)) && !w.Floor.IsOpen(p.Add(side))
		}) {
			w.shelves = append(w.shelves, p)
		}
	}
	if len(w.shelves) < MinTiles {
		w.shelves = open
	}
}

// newParcel returns a parcel for dock, on a random shelf.
func (w *World) newParcel(dock int) Place {
	return Place{Kind: Parcel, Tile: grid.Pick(&w.RNG, w.shelves), Holder: None, Dock: dock}
}
