package procedure

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/prove"
)

// extractScript converts the prover's most recent satisfying assignment into a script.
func (t *tracer) extractScript(initialPath *prove.Path, definition *procedurelang.Procedure, values valueSet) (s Script) {
	inputs := definition.Role(procedurelang.RoleInput)
	initialPath.ReadValues(values.slots, extractFacts(inputs)...)
	s = Script{values.encodeObject(inputs), map[string][]Answer{}}
	for _, e := range t.inputs {
		if !e.path.IsTaken() {
			continue
		}
		e.path.ReadValues(values.slots, extractFacts(e.writtenArtifacts)...)
		answer := Answer{Failure: e.failure}
		switch {
		case e.arm != nil && e.arm.Phrases != nil:
			answer.Phrase = values.expandTemplate(e.arm.Phrases[0])
		case e.arm != nil:
			answer.Values = mustMarshal(rankingReply{[]string{e.arm.Name}})
		case e.failure == "":
			answer.Values = values.encodeObject(e.writtenArtifacts)
		}
		s.Answers[e.step] = append(s.Answers[e.step], answer)
	}
	return s
}

// recordBoundaryPaths records, for each predicate in root, the paths on which it is true and false at its threshold.
func (t *tracer) recordBoundaryPaths(path *prove.Path, root *core.Expr) {
	if t.boundaryPaths == nil {
		return
	}
	count := 0
	recordSides := func(sides ...*core.Expr) {
		for _, side := range sides {
			count++
			key := fmt.Sprintf("%s %09d %04d", t.frame.prefix, root.Span.Start, count)
			t.boundaryPaths[key] = append(t.boundaryPaths[key], path.Assume(side))
		}
	}
	root.Walk(func(expr *core.Expr) bool {
		switch {
		case expr.Scopes != 0 || expr.Type.Kind != core.Bool:
		case expr.Op == core.Less:
			next := &core.Expr{Op: core.Add, Type: expr.Args[0].Type, Args: []*core.Expr{expr.Args[0], core.Constant(expr.Args[0].Type, 1)}}
			recordSides(core.Logic(core.Equal, expr.Args...), core.Logic(core.Equal, next, expr.Args[1]))
		case !slices.Contains([]core.Op{core.Const, core.Let, core.Not, core.And, core.Or, core.If}, expr.Op):
			recordSides(expr, core.Logic(core.Not, expr))
		}
		return true
	})
}

// scenarioSearch holds the state of GenerateScenarios.
type scenarioSearch struct {
	tracer
	ctx                    context.Context
	procedure              *Procedure
	theory                 *prove.Theory
	initialPath, finalPath *prove.Path
	covered                map[string]bool // keyed by branch or boundary
	scenarios              []Scenario
}

// GenerateScenarios finds runs that together take every branch, and both sides of every predicate at its threshold. A dry run
// confirms the branches of each. Expect is left nil. uncovered lists the branches with no scenario.
func (p *Procedure) GenerateScenarios(ctx context.Context) (scenarios []Scenario, uncovered []string, err error) {
	s := &scenarioSearch{
		tracer: newTracer(), ctx: ctx, procedure: p,
		theory: prove.NewTheory(p.program.Store, prove.NewBudget(3*prove.MaxSteps)), covered: map[string]bool{},
	}
	s.boundaryPaths = map[string][]*prove.Path{}
	err = prove.RunWithinLimits(func() { s.findScenarios(&uncovered) })
	if err != nil {
		err = fmt.Errorf("the search for scenarios exceeded its limit: %w", err)
	}
	return s.scenarios, uncovered, cmp.Or(ctx.Err(), err)
}

func (s *scenarioSearch) findScenarios(uncovered *[]string) {
	program := s.procedure.program
	s.initialPath = newInitialPath(s.theory, program, program)
	f := s.traceProcedure(s.initialPath, program, "")
	s.finalPath = f.finished
	for _, failure := range slices.Sorted(maps.Keys(f.failed)) {
		s.finalPath = prove.Join(s.finalPath, f.failed[failure])
	}
	s.coverTarget("", []*prove.Path{f.finished})
	for _, b := range s.branches {
		name := choice{step: b.step, name: b.name}.String()
		s.coverTarget(name, b.paths)
		if !s.covered[name] && (b.name != procedurelang.NoArmBranch || slices.ContainsFunc(b.paths, (*prove.Path).IsFeasible)) {
			*uncovered = append(*uncovered, name)
		}
	}
	for _, boundary := range slices.Sorted(maps.Keys(s.boundaryPaths)) {
		s.coverTarget(boundary, s.boundaryPaths[boundary])
	}
}

// coverTarget tries each of paths until a scenario covers the branch or boundary called name.
func (s *scenarioSearch) coverTarget(name string, paths []*prove.Path) {
	for _, path := range paths {
		if s.covered[name] || s.ctx.Err() != nil || path == nil || !path.FindExample(s.finalPath) {
			continue
		}
		coveredCount, program := len(s.covered), s.procedure.program
		scenario := Scenario{Name: fmt.Sprint("scenario ", len(s.scenarios)+1), Script: s.extractScript(s.initialPath, program, newValueSet(program, s.theory.Store))}
		for boundary, paths := range s.boundaryPaths {
			if slices.ContainsFunc(paths, (*prove.Path).IsTaken) {
				s.covered[boundary] = true
			}
		}
		result, _ := s.procedure.executeDryRun(s.ctx, scenario.Script, nil) // a failed dry run still covers the branches that it took
		for _, c := range result.choices {
			s.covered[c.String()] = true
		}
		if len(s.covered) > coveredCount || s.scenarios == nil {
			s.scenarios = append(s.scenarios, scenario)
		}
	}
}
