package grid

// MaxNearestGoals is the most goals that a NearestGoalIndex lists for a tile.
const MaxNearestGoals = 8

// GoalDistance is the index of a goal, and the 4-connected distance to it.
type GoalDistance struct{ Goal, Steps int32 }

// NearestGoalIndex lists each tile's nearest goals. It costs as much as MaxNearestGoals fields, for any number of goals. It
// is computed lazily, is valid until its grid changes, and is not safe for concurrent use.
type NearestGoalIndex struct {
	grid         *Grid
	listCapacity int
	lists        []GoalDistance
	counts       []uint8

	frontier, nextFrontier []goalVisit // sorted by goal index, which breaks ties
	frontierDistance       int32
}

type goalVisit struct {
	packedPoint
	goal int32
}

// NewNearestGoalIndex returns the index of those goals that are open.
func (g *Grid) NewNearestGoalIndex(goals ...Point) *NearestGoalIndex {
	listCapacity := min(MaxNearestGoals, len(goals))
	n := &NearestGoalIndex{grid: g, listCapacity: listCapacity, lists: make([]GoalDistance, listCapacity*len(g.Tiles)), counts: make([]uint8, len(g.Tiles))}
	for goal, p := range goals {
		n.addVisit(p, int32(goal))
	}
	return n
}

// At returns the goals nearest to p, sorted by distance and then by index. If there are fewer than MaxNearestGoals, no other
// goal is reachable.
func (n *NearestGoalIndex) At(p Point) []GoalDistance {
	if !n.grid.IsOpen(p) {
		return nil
	}
	tileIndex := n.grid.Index(p)
	for int(n.counts[tileIndex]) < n.listCapacity && len(n.nextFrontier) > 0 {
		n.expand()
	}
	return n.lists[tileIndex*n.listCapacity:][:n.counts[tileIndex]]
}

// expand advances the search by one step. A goal that is not in a tile's list cannot be in the list of a tile reached
// through it.
func (n *NearestGoalIndex) expand() {
	n.frontier, n.nextFrontier = n.nextFrontier, n.frontier[:0]
	n.frontierDistance++
	for _, from := range n.frontier {
		for _, side := range &CardinalSteps {
			n.addVisit(from.unpack().Add(side), from.goal)
		}
	}
}

func (n *NearestGoalIndex) addVisit(p Point, goal int32) {
	tileIndex := n.grid.Index(p)
	if !n.grid.IsOpen(p) || int(n.counts[tileIndex]) == n.listCapacity {
		return
	}
	list, count := n.lists[tileIndex*n.listCapacity:], n.counts[tileIndex]
	// A duplicate visit of a goal arrives at most two steps after the first.
	for i := int(count) - 1; i >= 0 && list[i].Steps >= n.frontierDistance-2; i-- {
		if list[i].Goal == goal {
			return
		}
	}
	list[count], n.counts[tileIndex] = GoalDistance{goal, n.frontierDistance}, count+1
	n.nextFrontier = append(n.nextFrontier, goalVisit{packPoint(p), goal})
}
