package diagram

import (
	"slices"
	"strings"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/lang/procedurelang"
)

// runPath holds the nodes and the edges that a run has traversed.
type runPath struct {
	graph        *graph
	successors   [][]int // indexed by node
	visitedNodes map[int]bool
	visitedEdges map[edge]bool
	current      int // the node that the run last reached, or -1 if there is no run
}

// tracePath follows the log entries of a run through g. The steps of a callee count as the step that calls it.
func tracePath(g *graph, entries []procedure.Entry) *runPath {
	p := &runPath{graph: g, successors: make([][]int, len(g.nodes)), visitedNodes: map[int]bool{}, visitedEdges: map[edge]bool{}, current: -1}
	for _, e := range g.edges {
		p.successors[e.from] = append(p.successors[e.from], e.to)
	}
	isCommitted, hasUnhandledFailure := false, false
	for _, entry := range entries {
		name, _, isInCallee := strings.Cut(entry.Step, "/")
		step, exists := g.nodeByStep[name]
		switch {
		case entry.Event == procedure.Started:
			p.current, p.visitedNodes[0] = 0, true
		case entry.Event == procedure.Ended && entry.Name == string(procedure.Completed):
			p.moveToFirst(func(index int) bool { return g.nodes[index].kind == terminalNode })
		case entry.Event == procedure.Ended && entry.Name == string(procedure.Failed) && !hasUnhandledFailure:
			if !p.moveToFirst(func(index int) bool { return g.nodes[index].kind == procedurelang.FailStep }) && exists {
				p.moveToNode(step)
			}
		case exists && entry.Event != procedure.Ended:
			// After a commit, any entry but the choice of a branch starts another visit.
			if p.current != step || isCommitted && entry.Event != procedure.BranchChosen {
				p.moveToNode(step)
			}
			isCommitted = entry.Event == procedure.Committed && !isInCallee
			if !isInCallee {
				hasUnhandledFailure = p.followBranch(step, entry)
			}
		}
	}
	return p
}

// followBranch moves to the label of the branch or the handler that entry selects at step, if there is one.
func (p *runPath) followBranch(step int, entry procedure.Entry) (isUnhandledFailure bool) {
	branch := branchKey{step, entry.Name, entry.Event == procedure.StepFailed}
	if branch.isHandler {
		handler := p.graph.nodes[step].statement.Handler(entry.Name)
		if handler == nil {
			return true
		}
		branch.name = handler.Name
	}
	if label, exists := p.graph.nodeByBranch[branch]; exists && (branch.isHandler || entry.Event == procedure.BranchChosen) {
		p.moveToNode(label)
	}
	return false
}

func (p *runPath) moveToNode(target int) {
	if !p.moveToFirst(func(index int) bool { return index == target }) {
		p.current, p.visitedNodes[target] = target, true
	}
}

// moveToFirst moves to the nearest node for which isTarget is true, through nodes that leave no entry in a log.
// It returns false if there is none.
func (p *runPath) moveToFirst(isTarget func(index int) bool) bool {
	if p.current < 0 {
		return false
	}
	for routes := [][]int{{p.current}}; len(routes) > 0; routes = routes[1:] {
		route := routes[0]
		for _, next := range p.successors[route[len(route)-1]] {
			if isTarget(next) {
				p.markRoute(append(route, next))
				return true
			} else if p.graph.nodes[next].isUnlogged && !slices.Contains(route, next) {
				routes = append(routes, append(slices.Clip(route), next))
			}
		}
	}
	return false
}

func (p *runPath) markRoute(route []int) {
	for i, index := range route[1:] {
		p.visitedEdges[edge{route[i], index}], p.visitedNodes[index], p.current = true, true, index
	}
}
