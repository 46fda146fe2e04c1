package warehouse

import "github.com/bridle/bridle/sim/grid"

// movePeople moves each person at 1 m/s, mostly straight ahead, with random pauses.
func (w *World) movePeople() {
	for i := range w.People {
		p := &w.People[i]
		if p.WaitTicks > 0 {
			p.WaitTicks--
			p.moveTo(p.Tile)
			continue
		}
		p.moveTo(w.choosePersonStep(p))
		if !p.hasMoved() {
			continue // blocked, so it retries on the next tick
		}
		p.WaitTicks = 1
		if w.RNG.Chance(3) {
			p.WaitTicks = w.RNG.IntBetween(4, 12)
		}
	}
}

// choosePersonStep returns the next tile of p. A blocked person reverses with a probability of 25% per tick.
func (w *World) choosePersonStep(p *Person) grid.Point {
	forward, sideways := p.Heading, grid.Point{X: -p.Heading.Y, Y: p.Heading.X}
	if w.RNG.Chance(50) {
		sideways = negate(sideways)
	}
	steps := []grid.Point{forward, sideways, negate(sideways), negate(forward)}
	if w.RNG.Chance(15) {
		steps[0], steps[1] = sideways, forward
	}
	if w.RNG.Chance(75) {
		steps = steps[:3]
	}
	for _, step := range steps {
		if to := p.Tile.Add(step); w.Floor.IsOpen(to) && w.RobotAt(to) == None && w.personDistance(to) > 0 {
			return to
		}
	}
	return p.Tile
}

func negate(step grid.Point) grid.Point { return grid.Point{X: -step.X, Y: -step.Y} }

// personDistance returns the Manhattan distance from tile to the nearest person.
func (w *World) personDistance(tile grid.Point) int {
	nearest := grid.MaxTiles
	for i := range w.People {
		nearest = min(nearest, tile.Manhattan(w.People[i].Tile))
	}
	return nearest
}
