package route

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/bridle/bridle/actuators/doom/level"
)

// maxPlanStates is the limit on the states that one plan search expands.
const maxPlanStates = 1200

// planner orders a map's permanent triggers so that the exit becomes reachable. It applies them to copies of the
// state, and searches the region graph to find what each opens.
type planner struct {
	*search
	allowSecretExit bool
}

// activation is one use of a trigger, through line or with noIndex.
type activation struct{ trigger, line int32 }

// candidate is a partial plan in the search frontier.
type candidate struct {
	before      *level.State
	steps       []int32
	activations []activation // by the last step and on the path to it
	endRegion   int32
	// staleness increases with each step that makes no new region reachable.
	staleness int
	cost      int32
}

var errNoRoute = errors.New("no route to the exit")

// findPlan returns the triggers that lead from the region from to the exit, reusing previous if it is still feasible.
// On an error, it returns the partial plan that makes the most progress.
func (p *planner) findPlan(state *level.State, from int32, previous []int32) ([]int32, error) {
	if p.endsAtExit(previous) && p.isPlanFeasible(state, from, previous) {
		return p.prunePlan(state, from, previous), nil
	}
	p.allowSecretExit = !slices.ContainsFunc(p.triggers, func(trigger Trigger) bool { return trigger.special.Effect == level.Exit })
	steps, err := p.searchPlan(state, from)
	if err != nil && !p.allowSecretExit && slices.ContainsFunc(p.triggers, func(trigger Trigger) bool {
		return trigger.special.Effect == level.SecretExit
	}) {
		p.allowSecretExit = true
		steps, err = p.searchPlan(state, from)
	}
	if err != nil {
		return steps, err
	}
	return p.prunePlan(state, from, steps), nil
}

func (p *planner) endsAtExit(steps []int32) bool {
	return len(steps) > 0 && p.triggers[steps[len(steps)-1]].special.Effect.IsExit()
}

func (p *planner) searchPlan(start *level.State, from int32) (furthest []int32, err error) {
	frontier := []candidate{{before: start, endRegion: from}}
	visitedStates := map[uint64]bool{}
	keySetsByRegion := make([]uint8, len(p.graph.nodes)) // a bit for each key set with which the region was reached
	seed := maphash.MakeSeed()
	for len(frontier) > 0 && len(visitedStates) < maxPlanStates {
		current := popBestCandidate(&frontier)
		state := p.applyActivations(current.before, current.activations)
		id := hashState(seed, state, current.endRegion)
		if visitedStates[id] && !p.endsAtExit(current.steps) {
			continue
		}
		visitedStates[id] = true
		if p.endsAtExit(current.steps) {
			return current.steps, nil // the last step kills a boss, which ends the map
		}
		p.execute(query{state: state, from: current.endRegion, goal: noIndex})
		p.pause()
		if exit := p.findNearestExit(); exit != noIndex {
			return append(current.steps, exit), nil
		}
		for nodeIndex := range keySetsByRegion {
			if p.isVisited(int32(nodeIndex)) && keySetsByRegion[nodeIndex]&(1<<state.Keys) == 0 {
				keySetsByRegion[nodeIndex] |= 1 << state.Keys
				current.staleness = 0
			}
		}
		if current.staleness == 0 {
			furthest, err = current.steps, p.explainFailure()
		}
		frontier = append(frontier, p.listSuccessors(current)...)
	}
	return furthest, err
}

func popBestCandidate(frontier *[]candidate) candidate {
	best := 0
	for i, current := range *frontier {
		if leader := &(*frontier)[best]; cmp.Or(current.staleness-leader.staleness,
			len(leader.steps)-len(current.steps), int(current.cost-leader.cost)) < 0 {
			best = i
		}
	}
	current := (*frontier)[best]
	*frontier = slices.Delete(*frontier, best, best+1)
	return current
}

func hashState(seed maphash.Seed, state *level.State, region int32) uint64 {
	sum := uint64(region)<<8 | uint64(state.Keys)
	for i := range state.Sectors {
		sector := &state.Sectors[i]
		sum = maphash.Comparable(seed, [3]uint64{sum, uint64(sector.Floor.Final)<<32 ^ uint64(sector.Floor.Turnaround), uint64(sector.Ceiling.Final)})
	}
	return sum
}

func (p *planner) applyActivations(before *level.State, activations []activation) *level.State {
	if len(activations) == 0 {
		return before
	}
	state := before.Clone()
	for _, activation := range activations {
		p.applyTrigger(state, activation.trigger, activation.line)
	}
	state.FinishMovement()
	return state
}

func (p *planner) findNearestExit() int32 {
	best := int32(noIndex)
	for id := range int32(len(p.triggers)) {
		effect := p.triggers[id].special.Effect
		if (effect == level.Exit || effect == level.SecretExit && p.allowSecretExit) && p.isReached(id) &&
			(best == noIndex || p.triggerVisits[id].cost < p.triggerVisits[best].cost) {
			best = id
		}
	}
	return best
}

// listSuccessors returns the extensions of parent by each trigger that the latest search reached. A trigger that opens
// a passage immediately gets a lower staleness.
func (p *planner) listSuccessors(parent candidate) []candidate {
	var result []candidate
	for id := range int32(len(p.triggers)) {
		trigger := &p.triggers[id]
		if trigger.isGate || !p.isReached(id) && trigger.Action != Kill || !p.hasEffect(p.state, trigger) ||
			trigger.special.Effect.IsExit() && trigger.Action != Kill {
			continue
		}
		p.pause()
		next := candidate{before: p.state, steps: append(slices.Clip(parent.steps), id),
			staleness: parent.staleness + 1, cost: p.triggerVisits[id].cost}
		next.activations, next.endRegion = p.collectActivations(id)
		if changes := p.predictChanges(p.state, trigger); trigger.Action == Kill {
			next.staleness, next.cost = next.staleness+3, 0
		} else if trigger.key == nil && !slices.ContainsFunc(p.closedPassages, func(passage int32) bool { return p.opensPassage(changes, passage) }) {
			next.staleness += 2
		}
		result = append(result, next)
	}
	return result
}

func (p *planner) opensPassage(changes []level.Change, passage int32) bool {
	to := p.zones[p.passages[passage].to].sectors
	if !slices.ContainsFunc(changes, func(change level.Change) bool { return slices.Contains(to, int32(change.Index)) }) {
		return false
	}
	isOpen, _ := p.checkPassage(p.state, changes, passage)
	return isOpen
}

// collectActivations returns the activations on the latest search's path to trigger, and the region in which that path
// ends.
func (p *planner) collectActivations(trigger int32) (activations []activation, end int32) {
	if p.triggers[trigger].Action == Kill {
		return []activation{{trigger, noIndex}}, p.from
	}
	triggerVisit := p.triggerVisits[trigger]
	point := p.graph.activationPoints[triggerVisit.pointIndex]
	addActivation := func(added activation) {
		if added.trigger != noIndex && !slices.ContainsFunc(activations, func(other activation) bool { return other.trigger == added.trigger }) {
			activations = append(activations, added)
		}
	}
	addActivation(activation{trigger, point.line})
	for nodeIndex := triggerVisit.node; nodeIndex != p.from; nodeIndex = p.getPredecessor(nodeIndex) {
		record := p.visits[nodeIndex]
		for _, line := range p.crossings[record.via.crossing] {
			addActivation(activation{p.triggerByLine[line], line})
		}
		if record.gateIndex != noIndex {
			addActivation(activation{record.gateIndex, p.graph.activationPoints[p.triggerVisits[record.gateIndex].pointIndex].line})
		}
	}
	slices.Reverse(activations)
	end, _ = p.resolveCrossing(point.activatingEdge)
	if end == noIndex {
		end = triggerVisit.node
	}
	return activations, end
}

// simulateStep applies the trigger step to a copy of state. It returns the new state and region, or false if step is
// unreachable.
func (p *planner) simulateStep(state *level.State, from, step int32) (*level.State, int32, bool) {
	if !p.hasEffect(state, &p.triggers[step]) {
		return state, from, true
	}
	p.query = query{state: state, from: from, goal: step}
	if p.triggers[step].Action != Kill {
		p.execute(p.query)
		p.pause()
		if !p.isReached(step) {
			return nil, noIndex, false
		}
	}
	activations, end := p.collectActivations(step)
	return p.applyActivations(state, activations), end, true
}

// isPlanFeasible reports whether each of steps is reachable after the previous one.
func (p *planner) isPlanFeasible(state *level.State, from int32, steps []int32) bool {
	ok := true
	for i := 0; ok && i < len(steps); i++ {
		state, from, ok = p.simulateStep(state, from, steps[i])
	}
	return ok
}

// prunePlan removes unnecessary steps. It keeps those before a Kill step, because they may give access to the boss.
func (p *planner) prunePlan(state *level.State, from int32, steps []int32) []int32 {
	states, regions := []*level.State{state}, []int32{from}
	for i, step := range steps[:len(steps)-1] {
		next, end, ok := p.simulateStep(states[i], regions[i], step)
		if !ok {
			return steps
		}
		states, regions = append(states, next), append(regions, end)
	}
	kept := slices.Clone(steps)
	for i := len(steps) - 2; i >= 0 && p.triggers[kept[i+1]].Action != Kill; i-- {
		if p.isPlanFeasible(states[i], regions[i], kept[i+1:]) {
			kept = slices.Delete(kept, i, i+1)
		}
	}
	return kept
}

// explainFailure returns an error that describes why the latest search did not reach the exit.
func (p *planner) explainFailure() error {
	if !slices.ContainsFunc(p.triggers, func(trigger Trigger) bool { return trigger.special.Effect.IsExit() }) {
		return fmt.Errorf("%w: the map has no exit special that the original engine supports", errNoRoute)
	}
	for _, point := range p.graph.activationPoints {
		if key := p.triggers[point.trigger].special.Key &^ p.state.Keys; key != 0 && p.isVisited(point.activatingEdge.to) {
			return fmt.Errorf("%w: line %d, at %.0f,%.0f, needs the %s key, which cannot be reached",
				errNoRoute, point.line, point.aimPosition.X, point.aimPosition.Y, key)
		}
	}
	for _, passage := range p.closedPassages {
		to := p.passages[passage].to
		if slices.ContainsFunc(p.passageStatuses[passage].gates, p.isReached) || !p.zones[to].isMovable {
			continue
		}
		sector := p.zones[to].sectors[slices.IndexFunc(p.zones[to].sectors, func(index int32) bool { return p.isMovable[index] })]
		position := p.Lines[p.Sectors[sector].Lines[0]].A
		return fmt.Errorf("%w: no reachable trigger opens sector %d, at %.0f,%.0f", errNoRoute, sector, position.X, position.Y)
	}
	return fmt.Errorf("%w: walls, ledges or gaps block every path, and no door or lift opens one", errNoRoute)
}
