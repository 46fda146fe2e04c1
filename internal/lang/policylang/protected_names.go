package policylang

import (
	"github.com/bridle/bridle/internal/lang/syntax"
)

// findProtectedNames maps each name that a vital goal, an order or an invariant of f reads, directly or not, to a description of that reader.
func findProtectedNames(f *file) map[string]string {
	definitions := map[string][]*syntax.Node{}
	for _, let := range f.Lets {
		definitions[let.Name.Text] = []*syntax.Node{let.Value}
	}
	for _, variable := range f.variables {
		definitions[variable.Name.Text] = []*syntax.Node{variable.Initial, variable.Next}
	}
	for _, goal := range f.goals {
		definitions["done "+goal.name.Text] = goal.listEndingNodes()
	}
	readers := map[string]string{}
	markReads := func(reader string, stack ...*syntax.Node) {
		for len(stack) > 0 {
			n := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if n == nil {
				continue
			}
			stack = append(stack, n.Args...)
			name := n.Path.Name.Text
			if n.Kind == syntax.HistoryNode && n.Text != "doing" {
				name = "done " + name
			} else if n.Kind != syntax.PathNode {
				continue
			}
			if readers[name] == "" {
				readers[name], stack = reader, append(stack, definitions[name]...)
			}
		}
	}
	for _, goal := range f.goals {
		if goal.vital {
			markReads("the vital goal "+goal.name.Text, goal.listNodes()...)
		}
	}
	for _, order := range f.orders {
		for _, clause := range order.clauses {
			markReads(`the order "`+order.phrases[0].Text+`"`, clause.value, clause.condition)
		}
	}
	for _, invariant := range f.invariants {
		markReads("the invariant "+invariant.name.Text, invariant.value)
	}
	return readers
}

// listEndingNodes returns the expressions on which the goal's done and failed depend. Some are nil.
func (g *goalDecl) listEndingNodes() []*syntax.Node {
	nodes := []*syntax.Node{g.restart}
	for _, option := range g.options {
		nodes = append(nodes, option.until, option.duration, option.timeout, option.retries)
	}
	for _, repeat := range g.repeats {
		nodes = append(nodes, repeat.count)
	}
	return nodes
}

// listNodes returns all of the goal's expressions. Some are nil.
func (g *goalDecl) listNodes() []*syntax.Node {
	nodes := append(g.listEndingNodes(), g.guard, g.by, g.commit)
	for _, option := range g.options {
		nodes = append(nodes, option.guard, option.weight, option.score)
		for _, arg := range option.args {
			nodes = append(nodes, arg.Value)
		}
	}
	return nodes
}
