package procedurelang

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/spell"
)

// stepForms lists the allowed clauses for each step kind and lane, in addition to commonClauses.
var stepForms = map[string]string{
	"task by rules":      "writes ensures admits calls passes",
	"task by external":   "writes ensures calls retry timeout",
	"task by model":      "writes ensures calls retry timeout",
	"task by agent":      "writes ensures orders until retry timeout",
	"task by human":      "ensures hears timeout",
	"decision by human":  "ensures hears timeout",
	"decision by rules":  "when otherwise",
	"decision by model":  "option otherwise calls retry timeout",
	"wait by external":   "writes ensures timeout",
	"wait by rules":      "for",
	"loop by rules":      "while invariant do",
	"milestone by rules": "writes ensures",
}

var (
	commonClauses = []string{"reads", "requires", "asks", "cites", "on"}
	singleClauses = []string{"asks", "calls", "until", "retry", "timeout", "for", "while", "do", "otherwise", "admits"}
)

// stepChecker checks one step.
type stepChecker struct {
	*procedureChecker
	step    *Statement
	clauses []stepClause
	written []*Artifact // the artifacts written so far, which later clauses may read
}

func (c *procedureChecker) checkBlock(body []*statementSyntax) (steps []*Statement) {
	for i, decl := range body {
		if i > 0 && body[i-1].keyword.Is(FailStep, FinishStep) {
			c.Report(decl.keyword.Span, "remove it", "nothing runs after %s", body[i-1].keyword.Text)
		}
		step := &Statement{
			Kind: decl.keyword.Text, Name: decl.name.Text, Lane: cmp.Or(decl.lane.Text, ByRules), Party: decl.party.Text,
			Span: cmp.Or(decl.name.Span, decl.keyword.Span), Asks: decl.reason,
		}
		steps = append(steps, step)
		if step.Kind != FailStep && step.Kind != FinishStep {
			c.CheckUnique(decl.name, c.steps[step.Name])
			c.steps[step.Name] = true
			(&stepChecker{procedureChecker: c, step: step, clauses: decl.clauses}).checkStep(decl)
		}
	}
	return steps
}

func (c *stepChecker) filterClauses(words ...string) []stepClause {
	return slices.DeleteFunc(slices.Clone(c.clauses), func(clause stepClause) bool { return !clause.keyword.Is(words...) })
}

// checkClauseSet checks that the step has the clauses of its kind and lane.
func (c *stepChecker) checkClauseSet() bool {
	before, form := len(c.Problems), c.step.Kind+" by "+c.step.Lane
	allowed := append(strings.Fields(stepForms[form]), commonClauses...)
	if stepForms[form] == "" {
		c.Report(c.step.Span, "make it a task", "there is no %s", form)
		return false
	}
	for _, clause := range c.clauses {
		if keyword := clause.keyword; !keyword.Is(allowed...) {
			c.Report(keyword.Span, "it may have: "+strings.Join(allowed, ", "), "a %s has no %s", form, keyword.Text)
		} else if keyword.Is(singleClauses...) && c.filterClauses(keyword.Text)[0].keyword.Start != keyword.Start {
			c.Report(keyword.Span, "keep one", "a step has one %s", keyword.Text)
		}
	}
	for _, required := range []string{"until", "hears", "when", "option", "for", "do"} {
		if slices.Contains(allowed, required) && len(c.filterClauses(required)) == 0 {
			c.Report(c.step.Span, "add it", "a %s needs %s", form, required)
		}
	}
	return len(c.Problems) == before
}

func (c *stepChecker) checkStep(decl *statementSyntax) {
	s := c.step
	if !c.checkClauseSet() && !c.IsRecovering() {
		return
	}
	if s.Kind == LoopStep {
		s.Rounds = int(c.ParseInteger(decl.rounds, 1, MaxRounds))
	}
	if s.Lane == ByExternal || s.Lane == ByModel {
		s.Tool = s.Name
	}
	// Each group is checked in file order, and may use what the groups before it declare.
	for _, words := range [][]string{
		{"reads", "calls"}, {"requires", "asks", "cites", "admits", "passes", "orders", "until", "retry", "timeout", "for", "while", "invariant"},
		{"writes", "when", "otherwise", "option", "hears", "do"}, {"ensures", "on"},
	} {
		for _, clause := range c.filterClauses(words...) {
			if clause.keyword.Is("passes", "writes", "ensures", "on") && s.Lane == ByRules && s.Callee == nil && len(c.filterClauses("calls")) > 0 {
				continue // the callee's error has been reported
			}
			c.checkClause(clause)
		}
	}
	c.checkRequiredInputs()
	for _, handler := range s.Handlers {
		if names := s.Failures(); len(names) == 0 || handler.Name != AnyFailure && !slices.Contains(names, handler.Name) {
			c.RecordCandidates(syntax.Token{Text: handler.Name}, "failure", s.Failures)
			c.Report(handler.Span, spell.Hint(handler.Name, names), "%s cannot fail with %s", s.Name, handler.Name)
		}
	}
}

func (c *stepChecker) checkClause(clause stepClause) {
	switch s := c.step; clause.keyword.Text {
	case "reads":
		for _, a := range c.resolveArtifacts(clause) {
			s.Reads = append(s.Reads, a)
			if a.Role == RoleFact && s.Lane != ByAgent {
				c.Report(clause.keyword.Span, "have a step by agent write it into an artifact", "only an agent's step reads the fact %s", a.Name)
			}
		}
	case "calls":
		if s.Lane == ByRules {
			s.Callee = c.resolveCallee(clause.texts[0])
		} else {
			s.Tool = clause.texts[0].Text
		}
	case "requires":
		s.Requires = append(s.Requires, c.checkCondition(clause.value))
	case "ensures":
		c.written = s.Writes
		s.Ensures = append(s.Ensures, c.checkCondition(clause.value))
	case "invariant":
		s.Invariants = append(s.Invariants, c.checkCondition(clause.value))
	case "until":
		s.Until = c.checkCondition(clause.value)
	case "while":
		s.While = c.checkCondition(clause.value)
	case "asks":
		for _, text := range clause.texts {
			s.Asks = strings.TrimSpace(s.Asks + " " + text.Text)
		}
		if s.Lane == ByHuman {
			question := syntax.Token{Text: s.Asks, Span: clause.texts[0].ExtendTo(clause.texts[len(clause.texts)-1].Span)}
			s.Question = c.checkTemplate(question)
			c.checkDeclaredReads(s.Question.Holes, question.Span)
		}
	case "cites":
		s.Cites = append(s.Cites, c.checkCitations(clause)...)
	case "admits":
		c.checkAdmission(clause)
	case "orders":
		c.checkOrders(clause)
	case "retry":
		s.Retries, s.RetryDelay = int(c.ParseInteger(clause.count, 0, MaxRetries)), c.checkDuration(clause, false)
	case "timeout":
		s.Timeout = c.checkDuration(clause, s.Lane == ByAgent)
	case "for":
		s.Delay = c.checkDuration(clause, false)
	case "passes":
		c.checkPassesClause(clause)
	case "writes":
		s.Assigns = append(s.Assigns, c.checkWrites(clause)...)
	case "do":
		s.Body = c.checkBlock(clause.body)
		if s.Body == nil {
			c.Report(clause.keyword.Span, "put a step in it", "this loop does nothing")
		}
	case "on":
		s.Handlers = append(s.Handlers, c.checkArm(clause, s.Handlers))
	default:
		s.Arms = append(s.Arms, c.checkArm(clause, s.Arms))
	}
}

func (c *stepChecker) resolveArtifact(candidates []*Artifact, name syntax.Token, description string) *Artifact {
	a := core.Find(candidates, name.Text)
	switch {
	case a != nil:
		c.RecordUse(&a.Field, name)
	case c.Lets[name.Text] != nil:
		c.Report(name.Span, "name the artifacts that it reads", "%s is a let", name.Text)
	default:
		c.ReportUndeclared(name, description, check.NewNameLister(candidates))
	}
	return a
}

func (c *stepChecker) resolveArtifacts(clause stepClause) (found []*Artifact) {
	for _, item := range clause.items {
		if item.Value != nil {
			c.Report(item.Value.Span, "remove it", "%s takes only names", clause.keyword.Text)
		}
		if a := c.resolveArtifact(c.procedure.Artifacts, item.Name, "artifact"); a != nil {
			found = append(found, a)
		}
	}
	return found
}

func (c *stepChecker) checkDeclaredReads(artifacts []*Artifact, span core.Span) {
	for _, a := range artifacts {
		if !slices.Contains(c.step.Reads, a) && !slices.Contains(c.written, a) {
			c.Report(span, "add it to the step: reads "+a.Name, "%s reads %s, and does not declare it", c.step.Name, a.Name)
		}
	}
}

func (c *stepChecker) checkCondition(n *syntax.Node) *core.Expr {
	e := c.CheckKind(n, &check.Scope{}, core.Bool)
	if n != nil {
		c.checkDeclaredReads(c.procedure.ReadBy(e), n.Span)
	}
	return e
}

func (c *stepChecker) checkDuration(clause stepClause, ticks bool) int64 {
	if clause.unit.Text == "" {
		return 0
	}
	if ticks != (clause.unit.Text == "tick") {
		c.Report(clause.unit.Span, "an agent's time-out is in ticks, and nothing else is", "this is the wrong unit")
	}
	const maxMilliseconds = 36_525 * 86_400_000
	unit := millisecondsPerUnit[clause.unit.Text]
	return c.ParseInteger(clause.amount, 1, maxMilliseconds/unit) * unit
}

func (c *stepChecker) checkCitations(clause stepClause) (all []Citation) {
	for _, t := range clause.texts {
		if t.Kind == syntax.NumberToken {
			firstText, lastText, isRange := strings.Cut(t.Text, "..")
			first := c.ParseInteger(syntax.Token{Text: firstText, Span: t.Span}, 1, MaxSource)
			last := first
			if isRange {
				last = c.ParseInteger(syntax.Token{Text: lastText, Span: t.Span}, first, MaxSource)
			}
			all = append(all, Citation{Number: int(first), LastNumber: int(last), Span: t.Span})
		} else {
			all = append(all, Citation{Quote: t.Text, Span: t.Span})
		}
	}
	return all
}

func (c *stepChecker) checkAdmission(clause stepClause) {
	s := c.step
	s.Admits, s.Check = c.resolveArtifacts(clause), c.checkCondition(clause.value)
	if len(c.filterClauses("calls")) > 0 {
		c.Report(clause.keyword.Span, "admit it in a task of its own", "a call admits nothing")
	}
	for _, a := range s.Admits {
		if !slices.Contains(c.procedure.ReadBy(s.Check), a) && !check.IsInvalid(s.Check) {
			c.Report(clause.keyword.Span, `as in: admits grade when grade in { "A", "B" }`, "rules admit %s only by a check that reads it", a.Name)
		}
	}
}

func (c *stepChecker) checkTemplate(text syntax.Token) Template {
	t := Template{Text: text.Text, Parts: core.HolePattern.Split(text.Text, -1)}
	for _, hole := range core.HolePattern.FindAllString(text.Text, -1) {
		a := c.resolveArtifact(c.procedure.Artifacts, syntax.Token{Text: strings.Trim(hole, "{ }"), Span: text.Span}, "artifact")
		if a != nil && a.IsList() {
			c.Report(text.Span, "use a single value", "a phrase cannot hold the list %s", a.Name)
		} else if a != nil {
			t.Holes = append(t.Holes, a)
		}
	}
	return t
}

func (c *stepChecker) checkPhrase(text syntax.Token) Template {
	t := c.checkTemplate(text)
	if len(core.Words(strings.Join(t.Parts, " "))) == 0 {
		c.Report(text.Span, `write what is said, as in "approve"`, "this phrase has no words")
	}
	return t
}

func (c *stepChecker) checkOrders(clause stepClause) {
	for _, text := range clause.texts {
		order := c.checkPhrase(text)
		c.checkDeclaredReads(order.Holes, text.Span)
		if words := core.Words(text.Text); len(words) > 0 && words[0] == core.Cancel {
			c.Report(text.Span, "remove it: a step's own orders end with the step", "a procedure only narrows, so it cancels no order")
		}
		c.step.Orders = append(c.step.Orders, order)
	}
}

func (c *stepChecker) checkArm(clause stepClause, previousArms []*Arm) *Arm {
	arm := &Arm{Name: clause.keyword.Text, Span: clause.keyword.Span}
	c.written = nil
	switch clause.keyword.Text {
	case "when":
		arm.When, arm.Span = c.checkCondition(clause.value), clause.value.Span
		arm.Name += " " + c.Quote(arm.Span)
	case "option":
		arm.Name, arm.When = clause.texts[0].Text, c.checkCondition(clause.value)
	case "on":
		arm.Name, arm.Span = clause.texts[0].Text, clause.texts[0].Span
	case "hears":
		c.checkHears(arm, clause, previousArms)
	}
	for _, other := range previousArms {
		if other.Name == "otherwise" && !clause.keyword.Is("on") {
			c.Report(clause.keyword.Span, "move it up", "otherwise comes last")
		}
		c.CheckUnique(syntax.Token{Text: arm.Name, Span: arm.Span}, other.Name == arm.Name && !clause.keyword.Is("hears"))
	}
	for _, inner := range clause.inner {
		switch inner.keyword.Text {
		case "cites":
			arm.Cites = append(arm.Cites, c.checkCitations(inner)...)
		case "writes":
			arm.Assigns = append(arm.Assigns, c.checkWrites(inner)...)
		default:
			arm.Admits = append(arm.Admits, c.resolveArtifacts(inner)...)
			c.checkDeclaredReads(arm.Admits, inner.keyword.Span)
			if inner.value != nil {
				c.Report(inner.value.Span, "remove it", "a human admits by the phrase alone")
			}
		}
	}
	arm.Body = c.checkBlock(clause.body)
	return arm
}

func (c *stepChecker) checkHears(arm *Arm, clause stepClause, previousArms []*Arm) {
	arm.Name = clause.texts[0].Text
	for _, text := range clause.texts {
		phrase := c.checkPhrase(text)
		if len(arm.Phrases) > 0 && !slices.Equal(phrase.Holes, arm.Phrases[0].Holes) {
			c.Report(text.Span, "give each the same holes, in the same order", "this phrase's holes differ from the first's")
		}
		for _, other := range previousArms {
			c.CheckUnique(text, slices.ContainsFunc(other.Phrases, func(t Template) bool { return slices.Equal(core.Words(t.Text), core.Words(text.Text)) }))
		}
		arm.Phrases = append(arm.Phrases, phrase)
	}
	for _, hole := range arm.Phrases[0].Holes {
		c.recordWrite(hole, clause.texts[0].Span)
	}
}
