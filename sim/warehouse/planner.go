package warehouse

import (
	"cmp"
	"slices"

	"github.com/bridle/bridle/sim/grid"
)

// The planner assigns each robot its next tile, by priority inheritance with backtracking (PIBT: Okumura, Machida, Défago
// and Tamura, 2019).
//
// Robots choose in descending order of trip time. A robot that selects an occupied tile passes its priority to the occupant,
// which must find another tile, recursively. This search finds any free tile or cycle, so the first robot advances unless it
// faces a full dead end. In that case it tows: it reverses with the blocker following, until the blocker can leave its
// route, and re-enters with one robot fewer ahead. The first robot therefore arrives and gets the lowest priority, and every
// robot becomes first in turn.
//
// The planner does not avoid people. The policy must do that.
type planner struct {
	*World
	plans         []robotPlan
	priorities    []priority
	nextTiles     []grid.Point
	reservedRound []int // by tile: the last round in which it was reserved
	round         int

	// The state of the search that starts from one robot.
	movingRobots         []int
	searchID             int
	hitTemporaryObstacle bool
}

type robotPlan struct {
	field    *grid.Field
	searchID int // the search that assigned its tile, or 0
}

// A priority is a robot's sort key, copied so that sorting does not read the robots.
type priority struct{ rank, tripTicks, robot int }

// Ranks, which take precedence over the trip time.
const (
	chargeRank = iota + 1
	makeWayRank
)

func (p *planner) planStep() []grid.Point {
	p.beginRound()
	for _, t := range p.priorities {
		if p.plans[t.robot].searchID == 0 {
			p.searchID++
			p.movingRobots, p.hitTemporaryObstacle = p.movingRobots[:0], false
			p.planRobot(t.robot)
		}
	}
	for i := range p.Robots {
		p.updateTripTicks(i)
	}
	return p.nextTiles
}

func (p *planner) beginRound() {
	if p.reservedRound == nil {
		p.reservedRound = make([]int, len(p.Floor.Tiles))
	}
	p.round++
	p.searchID = 1
	p.plans, p.priorities, p.nextTiles = p.plans[:0], p.priorities[:0], p.nextTiles[:0]
	for i := range p.Robots {
		r := &p.Robots[i]
		p.plans, p.nextTiles = append(p.plans, robotPlan{field: p.fieldForIntent(r)}), append(p.nextTiles, r.Tile)
		if r.isMotorOn() {
			p.priorities = append(p.priorities, priority{p.rank(i), r.TripTicks, i})
		} else {
			p.reserveTile(i, r.Tile)
		}
	}
	slices.SortFunc(p.priorities, func(a, b priority) int { return cmp.Or(b.rank-a.rank, b.tripTicks-a.tripTicks, a.robot-b.robot) })
}

func (p *planner) rank(robot int) int {
	switch r := &p.Robots[robot]; {
	case r.Intent.Action == MakeWay:
		return makeWayRank
	case r.Claim != None && p.Places[r.Claim].Kind == Charger && !r.Charging:
		return chargeRank
	}
	return 0
}

// updateTripTicks counts the ticks of robot's current trip. A pause, such as for a person, does not end a trip.
func (p *planner) updateTripTicks(robot int) {
	r, field := &p.Robots[robot], p.plans[robot].field
	interrupted := field == nil && r.TripTicks > 0 && !r.isParked() && (r.Claim != None || r.Cargo != None)
	if interrupted || field != nil && field.At(p.nextTiles[robot]) > 0 {
		r.TripTicks++
		r.LongestTripTicks = max(r.LongestTripTicks, r.TripTicks)
	} else {
		r.TripTicks = 0
	}
}

func (p *planner) reserveTile(robot int, tile grid.Point) {
	p.plans[robot].searchID, p.nextTiles[robot] = p.searchID, tile
	p.reservedRound[p.Floor.Index(tile)] = p.round
}

// planRobot assigns tiles to robot and to every robot that it pushes or tows.
func (p *planner) planRobot(robot int) {
	r := &p.Robots[robot]
	if p.canTow(robot) {
		p.tow(robot)
		return
	}
	r.Towing = None
	if r.Intent.Action == MakeWay {
		p.reservedRound[p.Floor.Index(r.Tile)] = p.round // keeps the vacated tile free for the person
	}
	p.assignTile(robot, None, nil)
	p.commitMoves()
}

// commitMoves reports whether all of movingRobots can step on this tick. If one is too slow, it keeps all of them on their
// tiles.
func (p *planner) commitMoves() bool {
	if !slices.ContainsFunc(p.movingRobots, func(robot int) bool { return p.Robots[robot].SpeedAccumulator < TopSpeed }) {
		return true
	}
	for _, robot := range p.movingRobots {
		p.reserveTile(robot, p.Robots[robot].Tile)
	}
	return false
}

// assignTile assigns robot a tile, and reports whether it leaves its current one. If pusher is not None, pusher has reserved
// that tile, and robot takes it back only if no other is available.
func (p *planner) assignTile(robot, pusher int, isExcluded func(grid.Point) bool) bool {
	r := &p.Robots[robot]
	var buffer [len(grid.CardinalSteps) + 1]candidate
	for i, c := range p.appendCandidates(buffer[:0], robot, pusher) {
		if isExcluded != nil && isExcluded(c.tile) {
			continue
		}
		if c.tile == r.Tile {
			break
		}
		if p.tryEnterTile(robot, c.tile, nil) {
			return true
		}
		if pusher == None && i == 0 && !p.hitTemporaryObstacle && p.isProgress(robot, c.tile) {
			r.Towing = p.RobotAt(c.tile)
			break
		}
	}
	p.reserveTile(robot, r.Tile)
	return false
}

// tryEnterTile tries to reserve the neighbouring tile for robot. Its occupant may not move to a tile for which isExcluded is
// true.
func (p *planner) tryEnterTile(robot int, tile grid.Point, isExcluded func(grid.Point) bool) bool {
	occupant := p.RobotAt(tile)
	if p.reservedRound[p.Floor.Index(tile)] == p.round {
		isPermanent := occupant != None && (p.plans[occupant].searchID == p.searchID || p.Robots[occupant].isParked())
		p.hitTemporaryObstacle = p.hitTemporaryObstacle || !isPermanent
		return false
	}
	p.reserveTile(robot, tile)
	if occupant != None && p.plans[occupant].searchID == 0 && !p.assignTile(occupant, robot, isExcluded) {
		return false
	}
	p.movingRobots = append(p.movingRobots, robot)
	return true
}

// isProgress reports whether tile is nearer to robot's goal than its current tile.
func (p *planner) isProgress(robot int, tile grid.Point) bool {
	return p.isOnRoute(robot, p.Robots[robot].Tile, tile)
}

type candidate struct {
	tile grid.Point
	cost int64
}

// appendCandidates appends robot's possible next tiles to list, in ascending order of cost.
func (p *planner) appendCandidates(list []candidate, robot, pusher int) []candidate {
	r := &p.Robots[robot]
	if pusher == None {
		list = append(list, candidate{r.Tile, p.tileCost(robot, None, r.Tile)})
	}
	for _, side := range grid.CardinalSteps {
		// Taking the pusher's tile would be a head-on collision.
		if tile := r.Tile.Add(side); p.canEnter(r, tile) && (pusher == None || tile != p.Robots[pusher].Tile) {
			list = append(list, candidate{tile, p.tileCost(robot, pusher, tile)})
		}
	}
	slices.SortStableFunc(list, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
	return list
}

func (p *planner) canEnter(r *Robot, tile grid.Point) bool {
	if !p.Floor.IsOpen(tile) || p.isInZones(r.Intent.Avoid, tile) && !p.isInZones(r.Intent.Avoid, r.Tile) {
		return false
	}
	return r.Intent.Action != MakeWay || p.personDistance(tile) > 0
}

// tileCost ranks tile by its distance to robot's goal, then by whether it is on pusher's route, then by whether it is
// occupied.
func (p *planner) tileCost(robot, pusher int, tile grid.Point) int64 {
	const randomRange, occupiedCost, blockingCost, stepWeight = 16, 16, 32, 64
	r, field := &p.Robots[robot], p.plans[robot].field
	steps, tieBreak := tile.Manhattan(r.Tile), p.RNG.IntN(randomRange)
	if field != nil {
		steps = field.At(tile)
	} else if r.Intent.Action == MakeWay {
		steps = -p.personDistance(tile)
	}
	if p.RobotAt(tile) != None {
		tieBreak += occupiedCost
	}
	if pusher != None && p.isOnRoute(pusher, r.Tile, tile) {
		tieBreak += blockingCost
	}
	return int64(steps)*stepWeight + int64(tieBreak)
}

// isOnRoute reports whether the step from from to to reduces the distance to robot's goal.
func (p *planner) isOnRoute(robot int, from, to grid.Point) bool {
	field := p.plans[robot].field
	return field != nil && field.At(to) < field.At(from)
}
