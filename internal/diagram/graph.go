// Package diagram draws a procedure with a swimlane for each of its lanes.
package diagram

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
)

// The node kinds that do not correspond to a statement.
const (
	terminalNode = "terminal"
	labelNode    = "label" // the label of a branch
)

// node occupies its own row, so that no edge crosses a node.
type node struct {
	kind, name, note string
	lane             int
	statement        *procedurelang.Statement // nil unless the node is a step
	isUnlogged       bool                     // a run passes it with no entry in its log
}

// branchKey identifies an arm or a handler of a step's node, by its name in a log.
type branchKey struct {
	step      int
	name      string
	isHandler bool
}

type edge struct{ from, to int }

type graph struct {
	procedure *procedurelang.Procedure
	lanes     []string
	nodes     []node
	edges     []edge

	nodeByStep   map[string]int
	nodeByBranch map[branchKey]int
}

func newGraph(program *procedurelang.Procedure) *graph {
	g := &graph{procedure: program, lanes: []string{procedurelang.ByRules}, nodeByStep: map[string]int{}, nodeByBranch: map[branchKey]int{}}
	if exits := g.addBlock(program.Body, g.addNode(node{kind: terminalNode, name: "start"}, nil)); exits != nil {
		g.addNode(node{kind: terminalNode, name: "completed"}, exits)
	}
	return g
}

// addNode appends n with an edge from each of predecessors, and returns its index as the only exit.
func (g *graph) addNode(n node, predecessors []int) []int {
	g.nodes = append(g.nodes, n)
	g.addEdges(predecessors, len(g.nodes)-1)
	return []int{len(g.nodes) - 1}
}

func (g *graph) addEdges(from []int, to int) {
	for _, n := range from {
		g.edges = append(g.edges, edge{n, to})
	}
}

func (g *graph) findOrAddLane(statement *procedurelang.Statement) int {
	name := statement.Lane
	if statement.Party != "" {
		name = statement.Party + " (" + statement.Lane + ")"
	}
	if !slices.Contains(g.lanes, name) {
		g.lanes = append(g.lanes, name)
	}
	return slices.Index(g.lanes, name)
}

func (g *graph) addBlock(body []*procedurelang.Statement, exits []int) []int {
	for _, statement := range body {
		switch statement.Kind {
		case procedurelang.FinishStep:
			g.addNode(node{kind: terminalNode, name: "completed", lane: g.nodes[len(g.nodes)-1].lane}, exits)
			return nil
		case procedurelang.FailStep:
			g.addNode(node{kind: procedurelang.FailStep, name: "fails: " + statement.Name, lane: g.nodes[len(g.nodes)-1].lane}, exits)
			return nil
		}
		exits = g.addStep(statement, exits)
	}
	return exits
}

func (g *graph) addStep(statement *procedurelang.Statement, predecessors []int) (exits []int) {
	lane := g.findOrAddLane(statement)
	isCountedLoop := statement.Kind == procedurelang.LoopStep && statement.While == nil
	stepNodes := g.addNode(node{statement.Kind, statement.Name, formatNote(statement), lane, statement, isCountedLoop}, predecessors)
	step := stepNodes[0]
	g.nodeByStep[statement.Name] = step
	// loggedName is empty for a branch that leaves no entry in a log.
	addBranch := func(text, loggedName string, isHandler bool, body []*procedurelang.Statement) []int {
		label := g.addNode(node{kind: labelNode, name: text, lane: lane, isUnlogged: loggedName == ""}, stepNodes)
		g.nodeByBranch[branchKey{step, loggedName, isHandler}] = label[0]
		return g.addBlock(body, label)
	}
	for _, arm := range statement.Arms {
		exits = append(exits, addBranch(g.formatArmLabel(arm), arm.Name, false, arm.Body)...)
	}
	for _, handler := range statement.Handlers {
		exits = append(exits, addBranch("on "+handler.Name, handler.Name, true, handler.Body)...)
	}
	switch {
	case isCountedLoop:
		g.addEdges(addBranch("each round", "", false, statement.Body), step)
		return append(exits, addBranch("after round "+strconv.Itoa(statement.Rounds), "", false, nil)...)
	case statement.While != nil:
		g.addEdges(addBranch("while "+g.procedure.Quote(statement.While.Span), procedurelang.RepeatBranch, false, statement.Body), step)
		return append(exits, addBranch("otherwise", procedurelang.ExitBranch, false, nil)...)
	case statement.Arms == nil && statement.Handlers == nil:
		return stepNodes
	case statement.Arms == nil:
		return append(exits, addBranch("on success", "", false, nil)...)
	case !slices.ContainsFunc(statement.Arms, isUnconditional):
		return append(exits, addBranch("otherwise", procedurelang.NoArmBranch, false, nil)...)
	}
	return exits
}

func isUnconditional(arm *procedurelang.Arm) bool {
	return arm.When == nil || arm.When.Op == core.Const && arm.When.Value == 1
}

func (g *graph) formatArmLabel(arm *procedurelang.Arm) string {
	switch {
	case arm.Phrases != nil:
		return "“" + arm.Name + "”"
	case isUnconditional(arm) || strings.HasPrefix(arm.Name, "when "):
		return arm.Name
	}
	return arm.Name + " when " + g.procedure.Quote(arm.When.Span)
}

func formatNote(statement *procedurelang.Statement) string {
	switch {
	case statement.Callee != nil:
		return "calls " + statement.Callee.Name
	case statement.Kind == procedurelang.LoopStep:
		return "at most " + strconv.Itoa(statement.Rounds) + " rounds"
	case statement.Admits != nil:
		return "admits " + strings.Join(core.Names(statement.Admits), ", ")
	case statement.Writes != nil:
		return "→ " + strings.Join(core.Names(statement.Writes), ", ")
	}
	return statement.Kind
}
