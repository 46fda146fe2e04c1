package goals

import (
	"fmt"
	"math"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// Verdict is the reference evaluator's result for one goal.
type Verdict struct {
	Offers []Offer
	// Refusals holds each comparison that excluded the goal, an object or an option.
	Refusals []refusals.Refusal
}

// Offer is an admissible choice, with its rank and its arguments.
type Offer struct {
	Choice
	Rank int64
	Args []int64
}

// Enter writes the offer's object and arguments to slots, the slots of the reference evaluator.
func (o Offer) Enter(slots []int64) {
	if loop := o.Option.Goal.Loop; loop != nil {
		loop.Focus(slots, o.Row)
	}
	copy(o.Option.Action.Args(slots), o.Args)
}

// NoLimit makes Evaluate return every refusal.
const NoLimit = math.MaxInt

// Evaluate computes the admissible set with the reference evaluator. It returns a verdict for each goal,
// and stops adding refusals to one that has maxRefusals.
func Evaluate(program *core.Program, evaluator *core.Evaluator, maxRefusals int) []Verdict {
	verdicts := make([]Verdict, len(program.Goals))
	var blocker *core.Goal
	for i, goal := range program.Goals {
		verdicts[i] = evaluateGoal(program, evaluator, goal, blocker, maxRefusals)
		if blocker == nil && goal.Vital && verdicts[i].Offers == nil && evaluator.Value(goal.Applies) != 0 {
			blocker = goal
		}
	}
	return verdicts
}

// ExplainAbsence returns the first reason why goal is not in the admissible set.
func (a Admissible) ExplainAbsence(evaluator *core.Evaluator, goal *core.Goal) refusals.Refusal {
	blocker := a.findBlocker()
	if blocker != nil && blocker.Index >= goal.Index {
		blocker = nil
	}
	if causes := evaluateGoal(a.rules.program, evaluator, goal, blocker, 1).Refusals; causes != nil {
		return causes[0]
	}
	return refusals.Refusal{Stage: refusals.Admissible, Reason: refusals.NoEvidence, Subject: goal.Name, Detail: "no tick has run under this policy"}
}

func (a Admissible) findBlocker() *core.Goal {
	if number := a.Frame.Get(a.rules.blocker); number != 0 {
		return a.rules.program.Goals[number-1]
	}
	return nil
}

const blockerPrefix = "the vital goal "

func describeBlocker(blocker *core.Goal) string {
	return blockerPrefix + blocker.Name + " may apply, and is not admissible on what is known"
}

// AppendRefusals adds a refusal for each list in which objects share a key, and for a vital goal that blocks lower-priority goals.
func (a Admissible) AppendRefusals(result []refusals.Refusal) []refusals.Refusal {
	program := a.rules.program
	for _, list := range a.rules.keyedLists {
		if row := list.sharedKeys.FindFirst(a.Frame); row >= 0 {
			name := ObjectName(list.Fact, a.Frame.Slice(0, program.ReportSlots), row)
			result = append(result, refusals.Refusal{
				Stage: refusals.Facts, Reason: refusals.NoEvidence, Subject: list.Name, Rule: refusals.At(program, list.Span),
				Detail: fmt.Sprintf("%s has more than one object with %s, and an object that shares its key cannot be chosen", list.Name, name),
			})
		}
	}
	if blocker := a.findBlocker(); blocker != nil {
		result = append(result, refusals.Refusal{
			Stage: refusals.Admissible, Reason: refusals.NoEvidence, Subject: blocker.Name, Rule: refusals.At(program, blocker.Span),
			Detail: describeBlocker(blocker) + ", so no goal below it is",
		})
	}
	return result
}

// verdictBuilder builds the verdict of one goal.
type verdictBuilder struct {
	program     *core.Program
	evaluator   *core.Evaluator
	maxRefusals int
	Verdict
}

func evaluateGoal(program *core.Program, evaluator *core.Evaluator, goal, blocker *core.Goal, maxRefusals int) Verdict {
	b := verdictBuilder{program: program, evaluator: evaluator, maxRefusals: maxRefusals}
	switch {
	case blocker != nil:
		b.addRefusal(refusals.NoEvidence, goal.Name, describeBlocker(blocker), blocker.Span, blocker.Applies)
	case !b.checkGuard(goal.Name, goal.Gate):
	case goal.Loop == nil:
		b.evaluateOptions(goal, 0, "")
	default:
		b.evaluateObjects(goal)
	}
	return b.Verdict
}

func (b *verdictBuilder) isFull() bool { return len(b.Refusals) >= b.maxRefusals }

func (b *verdictBuilder) addRefusal(reason refusals.Reason, subject, detail string, span core.Span, citedExprs ...*core.Expr) {
	if !b.isFull() {
		b.Refusals = append(b.Refusals, refusals.Refusal{
			Stage: refusals.Admissible, Reason: reason, Subject: subject, Detail: detail,
			Rule: refusals.At(b.program, span), Values: b.evaluator.Readings(&b.program.Source, citedExprs...),
		})
	}
}

// checkGuard reports whether guard is true. If not, it adds a refusal for each subexpression that causes this.
func (b *verdictBuilder) checkGuard(subject string, guard *core.Expr) bool {
	isTrue := b.evaluator.Value(guard) == 1
	if !isTrue && !b.isFull() {
		for _, part := range b.evaluator.FindCauses(guard, 1) {
			b.refuseExpression(subject, part)
		}
	}
	return isTrue
}

func (b *verdictBuilder) refuseExpression(subject string, e *core.Expr) {
	v, reason := b.evaluator.Value(e), refusals.GuardFalse
	if !core.Known(v) {
		reason = refusals.NoEvidence
	}
	citedExprs := []*core.Expr{e}
	if e.Op == core.Slot {
		citedExprs = nil // the detail already gives its value
	}
	b.addRefusal(reason, subject, b.program.Quote(e.Span)+" is "+e.Type.Format(v), e.Span, citedExprs...)
}

func (b *verdictBuilder) evaluateObjects(goal *core.Goal) {
	list, slots := goal.Loop.List, b.evaluator.Slots
	if length := slots[list.Slot]; !core.Known(length) {
		b.addRefusal(refusals.NoEvidence, goal.Name, list.Name+" is unknown", goal.Span)
	} else if length == 0 {
		b.addRefusal(refusals.GuardFalse, goal.Name, list.Name+" is empty", goal.Span)
	}
	for row := range list.Len(slots) {
		goal.Loop.Focus(slots, row)
		var suffix string
		if !b.isFull() {
			suffix = " for " + ObjectName(list, slots, row)
		}
		switch {
		case !b.checkGuard(goal.Name+suffix, goal.Filter):
		case b.evaluator.Value(goal.Unique) != 1:
			b.addRefusal(refusals.NoEvidence, goal.Name+suffix, "another object of "+list.Name+" has the same "+list.Key.Name, list.Span)
		default:
			b.evaluateOptions(goal, row, suffix)
		}
	}
}

func (b *verdictBuilder) evaluateOptions(goal *core.Goal, row int, suffix string) {
	for _, option := range goal.Options {
		if progress := goal.Progress; progress != nil && progress.Ordering == core.Sequence && b.evaluator.Value(progress.Position) != int64(option.Index) {
			continue
		}
		subject := option.Path() + suffix
		offer, isReady := Offer{Choice: Choice{option, row}}, b.checkGuard(subject, option.Guard)
		for _, condition := range option.Required {
			if isReady && !core.Known(b.evaluator.Value(condition)) {
				isReady = false
				b.refuseExpression(subject, condition)
			}
		}
		for _, arg := range option.Args {
			v := b.evaluator.Value(arg)
			offer.Args = append(offer.Args, v)
			if isReady && !core.Known(v) {
				isReady = false
				b.refuseExpression(subject, arg)
			}
		}
		if goal.By != nil {
			offer.Rank = Rank(goal, b.evaluator.Value(goal.By))
		}
		if isReady {
			b.Offers = append(b.Offers, offer)
		}
	}
}

// ObjectName returns the display name of the object at row: its key, or else its one-based index.
func ObjectName(list *core.Fact, slots []int64, row int) string {
	if list.Key == nil {
		return fmt.Sprintf("object %d", row+1)
	}
	return list.Key.Name + " " + list.Key.Type.Format(list.Identity(slots, row))
}
