package grid

import (
	"cmp"
	"container/heap"
	"math"
)

// The lengths of steps in an octile field. Their ratio is √2 to six digits.
const (
	Straight = 985
	Diagonal = 1393
)

// Unreachable is the distance of a tile that has no route.
const Unreachable = math.MaxInt32

type moveCost struct {
	step   Point
	length int
}

var (
	cardinalMoves = []moveCost{{CardinalSteps[0], 1}, {CardinalSteps[1], 1}, {CardinalSteps[2], 1}, {CardinalSteps[3], 1}}
	octileMoves   = []moveCost{
		{CardinalSteps[0], Straight}, {CardinalSteps[1], Straight}, {CardinalSteps[2], Straight}, {CardinalSteps[3], Straight},
		{Point{1, 1}, Diagonal}, {Point{-1, 1}, Diagonal}, {Point{-1, -1}, Diagonal}, {Point{1, -1}, Diagonal},
	}
)

// A Field holds each tile's shortest-route distance to its nearest goal. It is valid until its grid changes, and is not safe
// for concurrent use.
type Field struct {
	// The fields that At reads come first, so that they share a cache line.
	grid *Grid
	// Distances are stored in square pages, which are allocated when the search first reaches them.
	pages           []*page
	pageColumnCount uint32
	goal            packedPoint
	hasSingleGoal   bool // true for a step field whose only goal is goal

	frontierDistance       int32         // the cell value of the tiles in frontier
	frontier, nextFrontier []packedPoint // of a step field's breadth-first search
	moves                  []moveCost
}

// newField returns a field in which only the open goals have a distance.
func (g *Grid) newField(moves []moveCost, goals []Point) *Field {
	f := &Field{grid: g, moves: moves, pageColumnCount: uint32(g.Width+pageSide-1) / pageSide, frontierDistance: 1}
	f.pages = make([]*page, int(f.pageColumnCount)*((g.Height+pageSide-1)/pageSide))
	for _, goal := range goals {
		if g.IsOpen(goal) {
			*f.cellAt(goal), f.frontier = 1, append(f.frontier, packPoint(goal))
		}
	}
	return f
}

// NewStepField returns the field of 4-connected routes to goals, measured in steps. Its breadth-first search is lazy: At
// advances it only as far as needed.
func (g *Grid) NewStepField(goals ...Point) *Field {
	f := g.newField(cardinalMoves, goals)
	if len(f.frontier) == 1 {
		f.goal, f.hasSingleGoal = f.frontier[0], true
	}
	return f
}

// expand advances the breadth-first search of a step field by one step.
func (f *Field) expand() {
	f.frontierDistance++
	next, distance := f.nextFrontier[:0], f.frontierDistance
	visitCell := func(cell *int32, x, y uint32) {
		if *cell <= unvisitedMark {
			*cell, next = distance, append(next, packedPoint{x, y})
		}
	}
	for _, from := range f.frontier {
		x, y := from.x, from.y
		if x%pageSide-1 < pageSide-2 && y%pageSide-1 < pageSide-2 { // all four neighbours are on its page
			cells := f.pageAt(from)
			visitCell(&cells[packedPoint{x + 1, y}.pageOffset()], x+1, y)
			visitCell(&cells[packedPoint{x, y + 1}.pageOffset()], x, y+1)
			visitCell(&cells[packedPoint{x - 1, y}.pageOffset()], x-1, y)
			visitCell(&cells[packedPoint{x, y - 1}.pageOffset()], x, y-1)
			continue
		}
		for _, to := range [...]packedPoint{{x + 1, y}, {x, y + 1}, {x - 1, y}, {x, y - 1}} {
			if to.x < uint32(f.grid.Width) && to.y < uint32(f.grid.Height) {
				visitCell(&f.pageAt(to)[to.pageOffset()], to.x, to.y)
			}
		}
	}
	f.frontier, f.nextFrontier = next, f.frontier
	if len(next) == 0 {
		f.frontier, f.nextFrontier = nil, nil
	}
}

// NewOctileField returns the field of 8-connected routes to goals that cut no corner. A step costs Straight or Diagonal.
func (g *Grid) NewOctileField(goals ...Point) *Field {
	f := g.newField(octileMoves, goals)
	var frontier visitHeap
	for _, goal := range f.frontier {
		frontier = append(frontier, visit{int32(g.Index(goal.unpack())), 1})
	}
	for f.frontier = nil; len(frontier) > 0; {
		nearest, _ := heap.Pop(&frontier).(visit)
		from := g.Point(int(nearest.index))
		if nearest.distance > *f.cellAt(from) {
			continue
		}
		for _, m := range f.moves {
			to, distance := from.Add(m.step), nearest.distance+int32(m.length)
			if !g.canStep(from, to) {
				continue
			}
			if cell := f.cellAt(to); *cell == unvisitedMark || distance < *cell {
				*cell = distance
				heap.Push(&frontier, visit{int32(g.Index(to)), distance})
			}
		}
	}
	return f
}

// canStep reports whether to is open, and for a diagonal step both tiles beside the step.
func (g *Grid) canStep(from, to Point) bool {
	return g.IsOpen(to) && g.IsOpen(Point{from.X, to.Y}) && g.IsOpen(Point{to.X, from.Y})
}

// At returns the distance from p to the nearest goal, or Unreachable.
func (f *Field) At(p Point) int {
	if !f.grid.IsOpen(p) {
		return Unreachable
	}
	cell := f.cellAt(p)
	if *cell == directMark || *cell == unvisitedMark && f.hasSingleGoal && f.hasDirectRoute(p) {
		return p.Manhattan(f.goal.unpack())
	}
	for *cell <= unvisitedMark {
		if f.frontier == nil {
			return Unreachable
		}
		f.expand()
	}
	return int(*cell - 1)
}

// maxDirectSteps bounds the recursion depth of hasDirectRoute.
const maxDirectSteps = 1 << 12

// hasDirectRoute reports whether the distance from p to the single goal equals their Manhattan distance. On an open floor it
// usually does, and this depth-first check visits far fewer tiles than expand.
func (f *Field) hasDirectRoute(p Point) bool {
	cell, goal := f.cellAt(p), f.goal.unpack()
	switch steps := p.Manhattan(goal); {
	case *cell > 0:
		return int(*cell-1) == steps
	case *cell == unvisitedMark && steps >= int(f.frontierDistance) && steps <= maxDirectSteps: // expand has visited every shorter route
		dx, dy := goal.X-p.X, goal.Y-p.Y
		first, second := Point{X: cmp.Compare(dx, 0)}, Point{Y: cmp.Compare(dy, 0)}
		if abs(dy) > abs(dx) {
			first, second = second, first
		}
		// If p shares a row or a column with the goal, second is zero, and this mark ends that recursion.
		*cell = indirectMark
		if f.hasDirectRoute(p.Add(first)) || f.hasDirectRoute(p.Add(second)) {
			*cell = directMark
		}
	}
	return *cell == directMark
}

// Next returns the tile after p on a shortest route. There is none at a goal,
// or where no goal can be reached.
func (f *Field) Next(p Point) (next Point, ok bool) {
	for _, m := range f.moves {
		if to := p.Add(m.step); f.At(to) == f.At(p)-m.length && f.grid.canStep(p, to) {
			return to, true
		}
	}
	return p, false
}

// Route returns the tiles after p on a shortest route, including the goal.
func (f *Field) Route(p Point) []Point {
	var route []Point
	for next, ok := f.Next(p); ok; next, ok = f.Next(next) {
		route = append(route, next)
	}
	return route
}

type visit struct{ index, distance int32 }

// visitHeap is a min-heap of visits by distance.
type visitHeap []visit

func (f *visitHeap) Len() int           { return len(*f) }
func (f *visitHeap) Less(i, j int) bool { return (*f)[i].distance < (*f)[j].distance }
func (f *visitHeap) Swap(i, j int)      { (*f)[i], (*f)[j] = (*f)[j], (*f)[i] }

func (f *visitHeap) Push(item any) {
	v, _ := item.(visit)
	*f = append(*f, v)
}

func (f *visitHeap) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}
