package propose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
)

// A step that exceeds any of these limits is overloaded. They are heuristics, not fitted to any model.
const (
	maxBranching     = 12
	maxContextTokens = 1000
	maxLiveArtifacts = 24
	maxOutputTokens  = 1000

	// textTokens is the estimated size of a text of unknown length.
	textTokens = 50
)

// Burden measures the complexity of one step. Sizes are estimates in tokens.
type Burden struct {
	Step string `json:"step"`
	// Branching is the step's cyclomatic complexity: one, and one more for each branch, and, or and if.
	Branching int `json:"branching"`
	Context   int `json:"context"` // the size of its reads and its prompt
	Live      int `json:"live"`    // the number of assigned artifacts that this step or a later one reads
	Cost      int `json:"cost"`    // the size of its writes
	// Overloaded names the limits that the step exceeds, or is empty.
	Overloaded string `json:"overloaded,omitempty"`
}

type artifactSet map[*procedurelang.Artifact]bool

func (s artifactSet) union(artifacts ...*procedurelang.Artifact) artifactSet {
	results := artifactSet{}
	maps.Copy(results, s)
	for _, artifact := range artifacts {
		results[artifact] = true
	}
	return results
}

func (s artifactSet) toSlice() []*procedurelang.Artifact { return slices.Collect(maps.Keys(s)) }

// liveness computes the live artifacts before each step.
type liveness struct {
	liveAtEnd  artifactSet
	liveBefore map[*procedurelang.Statement]artifactSet
}

func (l liveness) analyzeBlock(body []*procedurelang.Statement, liveAfter artifactSet) artifactSet {
	for _, statement := range slices.Backward(body) {
		liveAfter = l.analyzeStatement(statement, liveAfter)
		l.liveBefore[statement] = liveAfter
	}
	return liveAfter
}

func (l liveness) analyzeStatement(statement *procedurelang.Statement, liveAfter artifactSet) artifactSet {
	switch statement.Kind {
	case procedurelang.FinishStep:
		return l.liveAtEnd
	case procedurelang.FailStep:
		return nil
	case procedurelang.LoopStep:
		for inner := range procedurelang.Statements([]*procedurelang.Statement{statement}) {
			liveAfter = liveAfter.union(inner.Reads...)
		}
	}
	live := liveAfter.union()
	if statement.Arms == nil {
		maps.DeleteFunc(live, func(artifact *procedurelang.Artifact, _ bool) bool {
			return slices.Contains(statement.Writes, artifact)
		})
	}
	for _, inner := range statement.Blocks()[core.Truth(statement.Body == nil):] {
		live = live.union(l.analyzeBlock(inner, liveAfter).toSlice()...)
	}
	return live.union(statement.Reads...)
}

func estimateTokens(artifacts []*procedurelang.Artifact) (size int) {
	estimateField := func(f *core.Field) int { return 3 + textTokens*int(core.Truth(f.Type.Kind == core.Text)) }
	for _, artifact := range artifacts {
		size += estimateField(&artifact.Field)
		for _, field := range artifact.Fields {
			size += artifact.Capacity() * estimateField(field)
		}
	}
	return size
}

func computeBranching(statement *procedurelang.Statement) int {
	count, exprs := 1+len(statement.Handlers)+int(core.Truth(statement.Kind == procedurelang.LoopStep)), []*core.Expr{statement.While, statement.Until, statement.Check}
	for _, arm := range statement.Arms {
		count, exprs = count+int(core.Truth(arm.When != nil || arm != statement.Arms[len(statement.Arms)-1])), append(exprs, arm.When)
	}
	for _, assignment := range statement.Assigns {
		exprs = append(exprs, assignment.Value)
	}
	exprs = slices.DeleteFunc(exprs, func(expr *core.Expr) bool { return expr == nil })
	core.Logic(core.Not, exprs...).Walk(func(expr *core.Expr) bool {
		if expr.Op == core.If {
			count++
		} else if (expr.Op == core.And || expr.Op == core.Or) && !expr.Whole {
			count += len(expr.Args) - 1
		}
		return true
	})
	// A conditional word in the prompt for a model or a human also counts as a branch.
	for _, word := range core.Words(statement.Asks) {
		count += int(core.Truth(slices.Contains([]string{"if", "unless", "when", "otherwise", "except"}, word)))
	}
	return count
}

func computeBurdens(program *procedurelang.Procedure) (results []Burden) {
	l := liveness{artifactSet{}.union(program.Role(procedurelang.RoleOutput)...), map[*procedurelang.Statement]artifactSet{}}
	l.analyzeBlock(program.Body, l.liveAtEnd)
	assigned := artifactSet{}.union(program.Role(procedurelang.RoleInput)...)
	for statement := range procedurelang.Statements(program.Body) {
		if statement.Kind == procedurelang.FailStep || statement.Kind == procedurelang.FinishStep {
			continue
		}
		live := slices.DeleteFunc(l.liveBefore[statement].toSlice(), func(artifact *procedurelang.Artifact) bool { return !assigned[artifact] })
		burden := Burden{statement.Name, computeBranching(statement), estimateTokens(statement.Reads) + len(statement.Asks)/4, len(live), estimateTokens(statement.Writes), ""}
		var exceeded []string
		for _, m := range []struct {
			name         string
			value, limit int
		}{{"branching", burden.Branching, maxBranching}, {"context", burden.Context, maxContextTokens}, {"count of live artifacts", burden.Live, maxLiveArtifacts}, {"artifact cost", burden.Cost, maxOutputTokens}} {
			if m.value > m.limit {
				exceeded = append(exceeded, fmt.Sprintf("its %s is %d, over %d", m.name, m.value, m.limit))
			}
		}
		if exceeded != nil {
			burden.Overloaded = fmt.Sprintf("split %s: %s", statement.Name, strings.Join(exceeded, ", and "))
		}
		results = append(results, burden)
		for _, artifact := range statement.Writes {
			assigned[artifact] = true
		}
	}
	return results
}
