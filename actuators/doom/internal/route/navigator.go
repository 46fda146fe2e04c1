package route

import (
	"fmt"
	"iter"
	"math"

	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/level"
)

// Work budgets count nodes, not time, so that games are deterministic.
const (
	nodesPerPause       = 500
	routePausesPerTic   = 12
	planPausesPerTic    = 10
	localSearchMaxNodes = 9000
	localSearchMaxCost  = 2400

	barrelCost     = 300
	stuckCost      = 120
	maxFailedPlans = 4 // consecutive plans that do not reach the exit
)

// Navigator maintains the plan and the routes from the player's current position.
type Navigator struct {
	*navMesh
	penalties
	planner     planner
	routeSearch *search // finds the route to the plan's next step
	localSearch *search // finds the distances to nearby cells
	currentCell int32
	tic         int

	steps           []int32
	needsReplan     bool  // the plan must be validated before it is followed further
	planErr         error // why the plan does not reach the exit, or nil
	failedPlanCount int
	leg             *Leg
	job             *job
	searchedThisTic bool

	localSearchTic int
	barrelCells    []int32 // the cells whose cost includes barrelCost
	lastVisitTics  []int   // by region index
}

// job is a coroutine that is resumed once per tic.
type job struct {
	resume func() (struct{}, bool)
	cancel func()
}

// NewNavigator builds the navigation mesh and the first plan. It allows risky jumps only if no plan without them
// reaches the exit.
func NewNavigator(currentLevel *level.Level, start geometry.Vec, keys []Key) (*Navigator, error) {
	navigator, err := buildNavigator(currentLevel, start, keys, false)
	if err != nil {
		return nil, err
	}
	if navigator.planErr != nil {
		if risky, err := buildNavigator(currentLevel, start, keys, true); err == nil && risky.planErr == nil {
			navigator = risky
		}
	}
	navigator.routeSearch.execute(query{state: currentLevel.Live, from: navigator.currentCell, goal: noIndex}) // allocates the search buffers before play
	navigator.RunLocalSearch()
	return navigator, nil
}

func buildNavigator(currentLevel *level.Level, start geometry.Vec, keys []Key, allowRiskyJumps bool) (*Navigator, error) {
	mesh, err := newNavMesh(currentLevel, start, keys, allowRiskyJumps)
	if err != nil {
		return nil, err
	}
	navigator := &Navigator{navMesh: mesh, currentCell: mesh.findNearestCell(start),
		lastVisitTics: make([]int, len(mesh.regions.nodes)), localSearchTic: math.MinInt / 2}
	if navigator.currentCell == noIndex {
		return nil, fmt.Errorf("%w: the player starts inside a wall", errNoRoute)
	}
	navigator.penalties = penalties{make([]int32, len(mesh.cells.nodes)), make([]int32, len(mesh.triggers)), make([]bool, len(currentLevel.Lines))}
	navigator.planner = planner{search: newSearch(mesh, &mesh.regions, &navigator.penalties)}
	navigator.routeSearch = newSearch(mesh, &mesh.cells, &navigator.penalties)
	navigator.localSearch = newSearch(mesh, &mesh.cells, &navigator.penalties)
	navigator.replan(func() {})
	return navigator, nil
}

// Close cancels the running job, if any.
func (n *Navigator) Close() {
	if n.job != nil {
		n.job.cancel()
		n.job = nil
	}
}

// startJob starts work as a coroutine that yields after every pausesPerTic calls of pause.
func (n *Navigator) startJob(pausesPerTic int, work func(pause func())) {
	n.Close()
	n.job = new(job)
	n.job.resume, n.job.cancel = iter.Pull(func(yield func(struct{}) bool) {
		count, keepRunning := 0, true
		work(func() {
			count++
			if keepRunning && count%pausesPerTic == 0 {
				keepRunning = yield(struct{}{})
			}
		})
	})
}

// Update records the player's position and advances past a completed step. Call it at the end of each tic. It reports
// whether no search ran on that tic, which leaves budget for RunLocalSearch.
func (n *Navigator) Update(position geometry.Vec) (idle bool) {
	idle, n.searchedThisTic = !n.searchedThisTic, false
	n.tic++
	if cell := n.findNearestCell(position); cell != noIndex {
		n.currentCell = cell
	}
	n.lastVisitTics[n.regionByCell[n.currentCell]] = n.tic
	if n.job == nil && len(n.steps) > 0 && !n.hasEffect(n.Live, &n.triggers[n.steps[0]]) {
		n.advancePlan()
	}
	return idle
}

func (n *Navigator) advancePlan() {
	n.steps, n.needsReplan, n.leg = n.steps[1:], true, nil
	for id := range n.retries {
		if n.triggers[id].isGate {
			n.retries[id] = 0
		}
	}
}

func (n *Navigator) replan(pause func()) {
	n.planner.pause = pause
	n.steps, n.planErr = n.planner.findPlan(n.Live.Clone(), n.regionByCell[n.currentCell], n.steps)
	n.needsReplan = false
	if n.planErr == nil {
		n.failedPlanCount = 0
	}
}

// RouteError returns the reason why the exit is unreachable, or nil until maxFailedPlans plans have failed.
func (n *Navigator) RouteError() error {
	if n.failedPlanCount < maxFailedPlans {
		return nil
	}
	return n.planErr
}

// RequiredMonsterType returns the editor number of the monsters that the plan's next step must kill, or zero.
func (n *Navigator) RequiredMonsterType() int {
	if len(n.steps) == 0 {
		return 0
	}
	return n.triggers[n.steps[0]].MonsterType
}

// GetExitLeg returns the current leg of the route to the exit, or nil while it is being computed.
func (n *Navigator) GetExitLeg() *Leg {
	if n.leg == nil && n.job == nil {
		n.scheduleJob()
	}
	if n.job != nil {
		n.searchedThisTic = true
		if _, more := n.job.resume(); !more {
			n.job = nil
		}
	}
	return n.leg
}

func (n *Navigator) scheduleJob() {
	switch {
	case len(n.steps) == 0 && !n.needsReplan:
		// A sector may still be moving, so a failed plan is retried every 70 tics.
		if n.tic%70 == 0 {
			n.failedPlanCount++
			n.needsReplan = true
			clear(n.failedLines)
		}
	case n.needsReplan:
		n.startJob(planPausesPerTic, n.replan)
	default:
		n.startJob(routePausesPerTic, n.findLeg)
	}
}

func (n *Navigator) findLeg(pause func()) {
	search, step := n.routeSearch, n.steps[0]
	search.pause = pause
	search.execute(query{state: n.Live, from: n.currentCell, goal: step})
	switch {
	case n.triggers[step].Action == Kill:
		n.leg = search.buildFirstLeg(n.choosePatrolCell(), noIndex)
	case search.isReached(step):
		n.leg = search.buildFirstLeg(search.triggerVisits[step].node, search.triggerVisits[step].pointIndex)
	default:
		n.needsReplan = true
	}
}

// choosePatrolCell returns a safe cell that minimises a weighted sum of path cost and last visit time.
func (n *Navigator) choosePatrolCell() int32 {
	best, minScore := n.currentCell, math.MaxInt
	for cellIndex := range int32(len(n.cells.nodes)) {
		if cellIndex%(4*nodesPerPause) == 0 {
			n.routeSearch.pause()
		}
		if n.routeSearch.isVisited(cellIndex) && n.isSafeCell(&n.cells.nodes[cellIndex]) {
			if score := int(n.routeSearch.visits[cellIndex].cost) + 100*n.lastVisitTics[n.regionByCell[cellIndex]]; score < minScore {
				best, minScore = cellIndex, score
			}
		}
	}
	for cellIndex := range n.iterateCellsNear(n.cells.nodes[best].position, 256) {
		n.lastVisitTics[n.regionByCell[cellIndex]] = n.tic
	}
	return best
}

// DiscardLeg discards the current leg, so that the next GetExitLeg computes a new one.
func (n *Navigator) DiscardLeg() { n.leg = nil }

// FinishLeg records that the action at the end of leg was performed.
func (n *Navigator) FinishLeg(leg *Leg) {
	n.leg = nil
	if leg.trigger == noIndex {
		return
	}
	if n.job == nil && len(n.steps) > 0 && n.steps[0] == leg.trigger && leg.Action != Stay {
		n.advancePlan() // the next validation replans if the action had no effect
	}
	const maxRetries = 12
	n.retries[leg.trigger]++
	if n.retries[leg.trigger] > maxRetries && leg.Line != noIndex {
		n.failedLines[leg.Line], n.retries[leg.trigger] = true, 0
	}
}

// IsPassable reports whether waypoint can be entered from its predecessor, now or after waiting.
func (n *Navigator) IsPassable(waypoint Waypoint) bool {
	isOpen, _ := n.checkPassage(n.Live, nil, waypoint.passage)
	return isOpen
}

// PenalizePosition adds stuckCost to the cells at position, where the player got stuck.
func (n *Navigator) PenalizePosition(position geometry.Vec) {
	for cellIndex := range n.iterateCellsNear(position, cellSize/2) {
		n.cellCosts[cellIndex] += stuckCost
	}
}

// SetBarrels moves the barrelCost penalty to the cells that barrels now overlap.
func (n *Navigator) SetBarrels(barrels []level.Obstacle) {
	for _, cellIndex := range n.barrelCells {
		n.cellCosts[cellIndex] -= barrelCost
	}
	n.barrelCells = n.barrelCells[:0]
	for _, barrel := range barrels {
		for cellIndex := range n.iterateCellsNear(barrel.Position, barrel.Radius+level.Radius) {
			if n.cells.nodes[cellIndex].position.ChebyshevDist(barrel.Position) < barrel.Radius+clearance {
				n.barrelCells = append(n.barrelCells, cellIndex)
				n.cellCosts[cellIndex] += barrelCost
			}
		}
	}
}
