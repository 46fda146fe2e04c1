package runtime

import (
	"errors"
	"math/bits"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/orders"
)

// Tick decides, with the facts that were set since the last one, and tells the actuator if there is one.
// It allocates nothing. The error is the recorder's, or an *actuators.Panic, and the decision stands in spite of it.
func (a *Agent) Tick() (Decision, error) {
	report := a.takeReport()
	admissible := a.policy.rules.Admit(report)
	objective := a.takeObjective()
	projection := objective.Project(admissible)
	choice := a.choose(projection, projection.FindMain())
	return a.act(projection, choice)
}

// takeReport applies the events that have arrived, and returns the facts with the history.
func (a *Agent) takeReport() facts.Report {
	if a.hasEvents.Load() {
		a.applyPendingEvents()
	}
	if a.observers != nil && a.observers.recorder != nil {
		a.observers.recorder.Readings(&a.readings)
	}
	a.reportLanes()
	return a.readings.TakeReport(a.isAbstention)
}

func (a *Agent) reportLanes() {
	for _, i := range a.policy.readLanes {
		a.readings.SetPrevious(a.policy.program.Lanes[i], &a.lanes[i].previous)
	}
}

// takeObjective applies what the report ends, which is activations and orders, and returns the objective of the orders that stand.
func (a *Agent) takeObjective() *orders.Objective {
	if a.inbox.applied.HasEndings() {
		a.applyReportEndings()
	}
	a.objective = a.inbox.applied
	return a.objective
}

// selection is memory's choice, and the options that it chose among.
type selection struct {
	goals.Choice
	available uint64
}

// choose picks one of a candidate's options: by their ranks if they have any, and else as memory does.
func (a *Agent) choose(projection orders.Projection, candidate goals.Candidate) selection {
	if candidate.Options != 0 && !a.policy.reordersOptions {
		return selection{goals.Choice{Option: candidate.Goal.Options[bits.TrailingZeros64(candidate.Options)], Row: candidate.Row}, candidate.Options}
	}
	if candidate.Options != 0 && candidate.Goal.Options[0].Rank != nil {
		return selection{projection.Admissible.PickByRank(candidate, a.drawRandomBits(candidate.Goal)), candidate.Options}
	}
	return selection{a.memory.Choose(projection.Admissible, candidate), candidate.Options}
}

// act runs the main choice or else the fallback, then decides the goals that run alongside, and tells the observers.
func (a *Agent) act(projection orders.Projection, choice selection) (Decision, error) {
	if a.policy.invariants.HasAlways() && !a.checkAlways(projection.Admissible) {
		choice = selection{}
	}
	a.run(&a.lanes[0], projection, choice, a.policy.program.Fallback)
	if len(a.lanes) > 1 {
		a.runAlongside(projection)
	}
	if a.memory != nil {
		a.memory.CloseExpiredTrials(a.ticks)
	}
	a.ticks++
	if a.observers == nil {
		return Decision{a}, nil
	}
	return Decision{a}, a.notifyObservers()
}

// run makes choice the command of l. If there is none, or it would break an invariant, the command is substitute, which may be nil.
func (a *Agent) run(l *lane, projection orders.Projection, choice selection, substitute *core.Option) {
	option := choice.Option
	if option == nil || (option.Literals < 0 || a.policy.invariants.Covers(option)) && !a.bindAndCheck(projection, choice.Choice) {
		a.assign(l, selection{Choice: goals.Choice{Option: substitute}}, 0, 0, 0)
		return
	}
	goal, object := option.Goal, int64(0)
	if goal.Loop != nil {
		object = projection.Admissible.Object(goal, choice.Row)
	}
	a.assign(l, choice, int64(goal.Index+1), int64(option.Index+1), object)
	if goal.Learn != nil {
		a.memory.RecordChoice(a.ticks)
	}
}

func (a *Agent) runAlongside(projection orders.Projection) {
	for i := 1; i < len(a.lanes); i++ {
		l, goal := &a.lanes[i], a.policy.laneGoals[i]
		if projection.Admissible.Has(goal) {
			a.run(l, projection, a.choose(projection, projection.FindAlongside(goal, a.getChosen)), nil)
		} else if l.activation|l.runningBefore|l.previous[core.LaneGoal] != 0 {
			a.assign(l, selection{}, 0, 0, 0)
		}
	}
}

func (a *Agent) getChosen(laneIndex int) *core.Option { return a.lanes[laneIndex].Option }

// checkAlways reports whether the admissible set keeps every "always". A tick with no report has nothing to check.
func (a *Agent) checkAlways(admissible goals.Admissible) bool {
	broken := a.policy.invariants.FindBrokenAlways(admissible)
	if broken == nil || a.isAbstention {
		return true
	}
	a.addViolation(goals.Violation{Invariant: broken})
	return false
}

// bindAndCheck computes a choice's arguments, and reports whether it keeps every "never".
func (a *Agent) bindAndCheck(projection orders.Projection, choice goals.Choice) bool {
	args := projection.Bind(choice)
	copy(a.argumentStorage(choice.Option), args)
	broken := a.policy.invariants.FindBrokenNever(projection.Admissible, choice.Option)
	if broken != nil {
		a.addViolation(goals.Violation{Invariant: broken, Offer: goals.Offer{Choice: choice, Args: append([]int64(nil), args...)}})
	}
	return broken == nil
}

func (a *Agent) addViolation(violation goals.Violation) {
	batch := a.getTickEvents()
	batch.violations = append(batch.violations, violation)
}

// notifyObservers tells the recorder and the actuator of the tick.
func (a *Agent) notifyObservers() (err error) {
	o := a.observers
	if o.annotations != nil {
		o.annotations.finishTick()
	}
	if o.recorder != nil {
		err = o.recorder.Tick(Decision{a})
	}
	if o.haltErr != nil {
		err, o.haltErr = errors.Join(o.haltErr, err), nil
	}
	if o.driver == nil {
		return err
	}
	if ok, driveErr := o.driver.Drive(a.getCommand, a.reportStatus); !ok {
		err = errors.Join(driveErr, o.driver.Recover(a.haltForFallback()), err)
	}
	return err
}
