package arena

import (
	"slices"

	"github.com/bridle/bridle/sim/grid"
)

// A level is a lattice of cells, with at most one room in each.
const (
	cellColumns = 4
	cellRows    = 3
	cellSize    = 12
)

// A roomNode is a room during generation. The nodes form a tree whose root is the start room, and each comes after its
// parent.
type roomNode struct {
	Room
	cell         grid.Point
	parent       *roomNode
	depth        int
	isOnMainPath bool   // it lies between the start and the exit
	lock         Colour // of the door from its parent
}

type levelBuilder struct {
	State
	nodes         []*roomNode
	exit          *roomNode
	occupiedTiles map[grid.Point]bool
}

func generateLevel(seed uint64) State {
	b := &levelBuilder{occupiedTiles: map[grid.Point]bool{}}
	b.Seed, b.RNG = seed, grid.RNG(seed)
	b.Floor = grid.New(cellColumns*cellSize+1, cellRows*cellSize+1)
	b.buildRoomTree()
	b.placeLocks()
	for _, s := range b.nodes {
		b.carveRoom(s)
		b.Rooms = append(b.Rooms, s.Room)
	}
	b.connectRooms()
	b.populate()
	return b.State
}

// buildRoomTree extends the newest room 75% of the time, which gives a long path with few branches.
func (b *levelBuilder) buildRoomTree() {
	lattice := grid.Rect{Max: grid.Point{X: cellColumns - 1, Y: cellRows - 1}}
	b.nodes = []*roomNode{{cell: grid.Point{Y: b.RNG.IntN(cellRows)}}}
	b.exit = b.nodes[0]
	for roomCount := b.RNG.IntBetween(7, 8); len(b.nodes) < roomCount; {
		parent := b.nodes[len(b.nodes)-1]
		if b.RNG.Chance(25) {
			parent = grid.Pick(&b.RNG, b.nodes)
		}
		cell := parent.cell.Add(grid.Pick(&b.RNG, grid.CardinalSteps[:]))
		if !lattice.Contains(cell) || slices.ContainsFunc(b.nodes, func(s *roomNode) bool { return s.cell == cell }) {
			continue
		}
		child := &roomNode{cell: cell, parent: parent, depth: parent.depth + 1}
		b.nodes = append(b.nodes, child)
		if child.depth > b.exit.depth {
			b.exit = child
		}
	}
}

// placeLocks spaces locked doors evenly along the main path. The last is at the exit's room.
func (b *levelBuilder) placeLocks() {
	colours := []Colour{Red, Blue, Yellow}
	grid.Shuffle(&b.RNG, colours)
	colours = colours[:min(len(colours), b.exit.depth/2)]
	for s := b.exit; s != nil; s = s.parent {
		s.isOnMainPath = true
		for i, colour := range colours {
			if s.depth == (i+1)*b.exit.depth/len(colours) {
				s.lock = colour
			}
		}
	}
	for _, s := range b.nodes[1:] {
		s.LockCount = s.parent.LockCount
		if s.lock != "" {
			s.LockCount++
		}
	}
}

func (s *roomNode) centre() grid.Point {
	return grid.Point{X: s.cell.X*cellSize + cellSize/2, Y: s.cell.Y*cellSize + cellSize/2}
}

func (b *levelBuilder) carveRoom(s *roomNode) {
	pickExtent := func() int {
		if s == b.exit {
			return 5
		}
		return b.RNG.IntBetween(2, 5)
	}
	// The smaller extent on two sides leaves space for a corridor between any two rooms.
	s.Area.Min = s.centre().Add(grid.Point{X: -pickExtent(), Y: -pickExtent()})
	s.Area.Max = s.centre().Add(grid.Point{X: min(pickExtent(), 4), Y: min(pickExtent(), 4)})
	b.openArea(s.Area)

	low, high := s.Area.Min.Add(grid.Point{X: 2, Y: 2}), s.Area.Max.Add(grid.Point{X: -2, Y: -2})
	if high.X-low.X < 3 || high.Y-low.Y < 3 {
		return
	}
	// Pillars touch neither the walls nor each other, so a room stays connected.
	pillars := []grid.Point{low, high, {X: low.X, Y: high.Y}, {X: high.X, Y: low.Y}}
	for _, pillar := range pillars[:2*b.RNG.IntBetween(1, 2)] {
		b.Floor.Set(pillar, false)
	}
}

func (b *levelBuilder) openArea(area grid.Rect) {
	for p := range area.Points() {
		b.Floor.Set(p, true)
	}
}

// connectRooms carves the tree's corridors, and some extra ones that bypass no lock.
func (b *levelBuilder) connectRooms() {
	for i, s := range b.nodes {
		for _, earlier := range b.nodes[:i] {
			if earlier == s.parent {
				b.carveCorridor(earlier, s, s.lock)
			} else if earlier.cell.Manhattan(s.cell) == 1 && earlier.LockCount == s.LockCount && b.RNG.Chance(50) {
				b.carveCorridor(earlier, s, "")
			}
		}
	}
}

// carveCorridor connects the adjacent rooms from and to, by a wide corridor or by a narrow one with a door.
func (b *levelBuilder) carveCorridor(from, to *roomNode, lock Colour) {
	direction := grid.Point{X: to.cell.X - from.cell.X, Y: to.cell.Y - from.cell.Y}
	offset := b.RNG.IntBetween(-1, 1)
	entrance := from.centre().Add(grid.Point{X: direction.Y * offset, Y: direction.X * offset})
	for from.Area.Contains(entrance) {
		entrance = entrance.Add(direction)
	}
	// The start room always has doors, so that no enemy sees the fighter on the first tick.
	hasDoor := lock != "" || from.parent == nil || b.RNG.Chance(45)
	if hasDoor {
		b.Doors = append(b.Doors, Door{Tile: entrance, EastWest: direction.X != 0, Lock: lock})
	}
	for p := entrance; !to.Area.Contains(p); p = p.Add(direction) {
		b.Floor.Set(p, true)
		if !hasDoor {
			b.Floor.Set(p.Add(grid.Point{X: direction.Y, Y: direction.X}), true)
		}
	}
}
