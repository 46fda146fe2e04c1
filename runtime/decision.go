package runtime

import (
	"iter"
	"slices"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
)

// Decision is a view of an agent's last tick. It, and the commands that it
// returns, are valid until the agent's next Tick, Swap or Restart.
type Decision struct{ agent *Agent }

// Tick is the tick's number, from zero.
func (d Decision) Tick() int64 { return d.agent.ticks - 1 }

// Policy is the policy that decided.
func (d Decision) Policy() *Policy { return d.agent.policy }

// Goal is the name of the chosen goal, or empty for the fallback.
func (d Decision) Goal() string {
	if option := d.agent.lanes[0].Option; option != nil && option.Goal != nil {
		return option.Goal.Name
	}
	return ""
}

// Command is the main action.
func (d Decision) Command() actuators.Command { return d.agent.getCommand(0) }

// Alongside yields the actions that run beside the main one.
func (d Decision) Alongside() iter.Seq[actuators.Command] {
	return func(yield func(actuators.Command) bool) {
		for i := 1; i < len(d.agent.lanes); i++ {
			if d.agent.lanes[i].Option != nil && !yield(d.agent.getCommand(i)) {
				return
			}
		}
	}
}

// Commands lists the main action, and then those alongside it.
func (d Decision) Commands() []actuators.Command {
	return slices.AppendSeq([]actuators.Command{d.Command()}, d.Alongside())
}

// Started yields the activations that start on this tick, main lane first.
func (d Decision) Started() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i := range d.agent.lanes {
			if l := &d.agent.lanes[i]; l.activation != 0 && l.activation != l.runningBefore && !yield(l.activation) {
				return
			}
		}
	}
}

// Halted yields the running activations that were halted by this tick or since the previous one.
// It excludes those that are done or have failed.
func (d Decision) Halted() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, activation := range d.agent.tickEvents.orEmpty().halted {
			if !yield(activation) {
				return
			}
		}
		for i := range d.agent.lanes {
			if l := &d.agent.lanes[i]; l.runningBefore != 0 && l.runningBefore != l.activation && !yield(l.runningBefore) {
				return
			}
		}
	}
}

// LastActivation is the highest activation number so far.
func (d Decision) LastActivation() int64 { return d.agent.lastActivation }

// Admitted returns the goals that the rules admit, before orders, by their indices in the policy.
func (d Decision) Admitted() goals.Set { return d.agent.lastAdmissible().Goals() }

// Admissible lists the names of the goals in Admitted.
func (d Decision) Admissible() (names []string) {
	for goal := range d.Admitted().All {
		names = append(names, d.agent.policy.program.Goals[goal].Name)
	}
	return names
}

// Report returns the tick's fact values, indexed by slot. The caller must not modify them.
func (d Decision) Report() []int64 { return d.agent.readings.ReportValues() }

// Orders holds the answers to the orders that arrived for this tick, and then one for each order that lapsed on it.
func (d Decision) Orders() []orders.Answer { return d.agent.tickEvents.orEmpty().answers }

// Answers is Orders without the lapses.
func (d Decision) Answers() []orders.Answer {
	answers := d.Orders()
	for len(answers) > 0 && answers[len(answers)-1].Status == orders.Lapsed {
		answers = answers[:len(answers)-1]
	}
	return answers
}

// Events returns this tick's inputs other than facts.
func (d Decision) Events() []Event { return d.agent.tickEvents.orEmpty().events }

func (d Decision) projection() orders.Projection {
	return d.agent.objective.Project(d.agent.lastAdmissible())
}

// Refusals returns the refusals that concern the host: unknown and ambiguous facts, a vital goal that blocks the others,
// refused orders and outcomes, an unmet demand, a paused sequence, and violated invariants. Explain returns all other reasons.
func (d Decision) Refusals() []refusals.Refusal { return d.AppendRefusals(nil) }

// AppendRefusals is Refusals for a host that reuses one slice across ticks.
func (d Decision) AppendRefusals(result []refusals.Refusal) []refusals.Refusal {
	a, batch, projection := d.agent, d.agent.tickEvents.orEmpty(), d.projection()
	var abstention *refusals.Refusal
	if a.isAbstention {
		abstentions := d.listAbstentions()
		result, abstention = append(result, abstentions...), &abstentions[0]
	} else {
		result = projection.Admissible.AppendRefusals(a.readings.AppendRefusals(result))
	}
	for _, answer := range batch.answers {
		if answer.Refusal != nil {
			result = append(result, *answer.Refusal)
		}
	}
	if projection.IsDemandUnmet() {
		result = append(result, projection.RefuseDemand(d.Evaluator(), abstention))
	}
	if d.Goal() == "" {
		if main := projection.FindMain(); main.Options == 0 && main.Goal != nil {
			result = append(result, projection.RefuseBlocker(d.Evaluator(), main.Goal))
		}
	}
	result = projection.AppendPauses(result, d.Evaluator)
	return slices.Concat(result, batch.refusals, d.listViolations(), d.listClaimRefusals())
}

func (d Decision) listAbstentions() (result []refusals.Refusal) {
	for _, event := range d.Events() {
		if event.Kind == AbstainEvent {
			result = append(result, refusals.Refusal{Stage: refusals.Facts, Reason: refusals.NoEvidence, Detail: event.Text})
		}
	}
	return result
}

func (d Decision) listViolations() (result []refusals.Refusal) {
	for _, violation := range d.agent.tickEvents.orEmpty().violations {
		result = append(result, violation.Describe(d.agent.policy.program, d.Evaluator()))
	}
	return result
}

// Evaluator is the reference evaluator over a copy of the tick's report. It is for Bridle's own tools.
func (d Decision) Evaluator() *core.Evaluator { return d.agent.readings.NewEvaluator() }
