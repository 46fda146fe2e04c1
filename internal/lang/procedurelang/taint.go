package procedurelang

import (
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// taintSet maps each artifact that may depend on an unadmitted model answer to the step that requested the answer.
// It is nil at an unreachable statement.
type taintSet map[*Artifact]string

func (d taintSet) union(other taintSet) taintSet {
	if d == nil {
		return other
	}
	all := maps.Clone(other)
	if all == nil {
		return d
	}
	maps.Copy(all, d)
	return all
}

// findSource returns the source step of the first tainted artifact, or "".
func (d taintSet) findSource(artifacts []*Artifact) string {
	for _, a := range artifacts {
		if d[a] != "" {
			return d[a]
		}
	}
	return ""
}

func (d taintSet) setSource(source string, artifacts ...*Artifact) {
	for _, a := range artifacts {
		d[a] = source
		if source == "" {
			delete(d, a)
		}
	}
}

// taintChecker propagates taint along every path, and rejects control flow that depends on an unadmitted model answer.
type taintChecker struct {
	*procedureChecker
	taintAtFinish   taintSet
	taintAtLoopHead map[*Statement]taintSet // memoized per loop, so that nested loops converge quickly
}

func (c *procedureChecker) checkTaint() {
	t := &taintChecker{procedureChecker: c, taintAtLoopHead: map[*Statement]taintSet{}}
	end := t.propagateBlock(c.procedure.Body, taintSet{}).union(t.taintAtFinish)
	c.procedure.Unadmitted = slices.DeleteFunc(c.procedure.Role(RoleOutput), func(a *Artifact) bool { return end[a] == "" })
}

func (t *taintChecker) rejectTainted(d taintSet, read []*Artifact, span core.Span) {
	for _, a := range read {
		if d[a] != "" {
			t.Report(span, "first admit it, by rules (admits "+a.Name+" when …) or by a human (hears \"accept\" admits "+a.Name+")",
				"%s depends on the model's answer in %s, which nothing has admitted", a.Name, d[a])
		}
	}
}

func (t *taintChecker) checkGuards(d taintSet, guards ...*core.Expr) {
	for _, e := range guards {
		if e != nil {
			t.rejectTainted(d, t.procedure.ReadBy(e), e.Span)
		}
	}
}

func (t *taintChecker) propagateAssignments(d taintSet, assigns []Assignment) {
	for _, a := range assigns {
		d.setSource(d.findSource(t.procedure.ReadBy(a.Value)), a.To)
	}
}

func (t *taintChecker) propagateBlock(block []*Statement, d taintSet) taintSet {
	for _, s := range block {
		switch {
		case d == nil, s.Kind == FailStep:
			return nil
		case s.Kind == FinishStep:
			t.taintAtFinish = t.taintAtFinish.union(d)
			return nil
		case s.Kind == LoopStep:
			d = t.propagateLoop(s, d)
		}
		after := t.propagateStep(s, maps.Clone(d))
		for _, handler := range s.Handlers {
			after = after.union(t.propagateBlock(handler.Body, d))
		}
		d = after
	}
	return d
}

func (t *taintChecker) propagateLoop(s *Statement, d taintSet) taintSet {
	d = d.union(t.taintAtLoopHead[s])
	for size := -1; size < len(d); {
		size = len(d)
		d = d.union(t.propagateBlock(s.Body, d))
	}
	t.taintAtLoopHead[s] = d
	return d
}

func (t *taintChecker) propagateStep(s *Statement, d taintSet) taintSet {
	d.setSource("", s.Admits...)
	t.checkGuards(d, s.Check, s.While, s.Until)
	for _, order := range s.Orders {
		t.rejectTainted(d, order.Holes, s.Span)
	}
	for _, predicate := range s.Passes {
		t.checkGuards(d, predicate.Value)
	}
	if s.HasExternalResult() {
		// An ensures clause may read the artifacts that its own step writes.
		others := maps.Clone(d)
		others.setSource("", s.Writes...)
		t.checkGuards(others, s.Ensures...)
	}
	t.propagateAssignments(d, s.Assigns)
	switch {
	case s.Lane == ByModel:
		d.setSource(s.Name, s.Writes...)
	case s.Lane == ByExternal:
		d.setSource(d.findSource(s.Reads), s.Writes...)
	case s.Callee != nil:
		for _, a := range s.Assigns {
			if slices.ContainsFunc(s.Callee.Unadmitted, func(output *Artifact) bool { return a.Value.Reads(output.Slot) }) {
				d.setSource(s.Name, a.To)
			}
		}
	}
	return t.propagateArms(s, d)
}

func (t *taintChecker) propagateArms(s *Statement, d taintSet) (after taintSet) {
	if len(s.Arms) == 0 || s.Arms[len(s.Arms)-1].When != nil {
		after = d
	}
	for _, arm := range s.Arms {
		inner := maps.Clone(d)
		t.checkGuards(d, arm.When)
		inner.setSource("", arm.Admits...)
		if arm.Phrases != nil {
			inner.setSource("", arm.Phrases[0].Holes...)
		}
		t.propagateAssignments(inner, arm.Assigns)
		after = after.union(t.propagateBlock(arm.Body, inner))
	}
	return after
}
