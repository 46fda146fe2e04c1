package timespec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

// summary is all that is compared on a tick.
type summary struct {
	admissible, paused, commands, variables, standing, lapsed []string
	started, halted                                           []int64
}

func (s summary) String() string {
	slices.Sort(s.halted)
	slices.Sort(s.standing)
	slices.Sort(s.lapsed)
	return fmt.Sprintf("admissible %v paused %v commands %v started %v halted %v variables %v standing %v lapsed %v",
		s.admissible, s.paused, s.commands, s.started, s.halted, s.variables, s.standing, s.lapsed)
}

func formatCommand(activation int64, goalName, label string, key int64, actionName string, arguments []int64) string {
	return fmt.Sprintf("#%d:%s.%s@%d:%s%v", activation, goalName, label, key, actionName, arguments)
}

// formatOrderText returns issuer and text, without the lifetime of a timed order.
func formatOrderText(issuer, text string) string {
	phrase, _, _ := strings.Cut(text, " for ")
	return fmt.Sprintf("%s:%q", issuer, phrase)
}

func (c *comparison) summarizeResult(answer result) summary {
	in := c.interpreter
	s := summary{admissible: answer.admissible, paused: answer.paused, started: answer.started, halted: answer.halted}
	for _, running := range in.commands {
		text := formatCommand(running.activation, "", "", 0, "wait", nil)
		if running.goal != nil {
			text = formatCommand(running.activation, running.goal.name, running.option.label, running.object["id"], running.option.action.name, running.arguments)
		}
		s.commands = append(s.commands, text)
	}
	for _, v := range slices.Concat(c.policy.params, c.policy.states) {
		s.variables = append(s.variables, fmt.Sprint(v.name, "=", in.variables[v.name]))
	}
	for _, standing := range in.standing {
		// The count includes the tick that has just been decided.
		ticksLeft := max(0, standing.arrivalTick+standing.tickCount-(in.tick-1))
		s.standing = append(s.standing, fmt.Sprint(formatOrderText(standing.issuer, standing.formatPhrase()), "/", ticksLeft))
	}
	for _, lapsed := range answer.lapsed {
		s.lapsed = append(s.lapsed, formatOrderText(lapsed.issuer, lapsed.formatPhrase()))
	}
	return s
}

func (c *comparison) summarizeDecision(d runtime.Decision) summary {
	s := summary{admissible: d.Admissible(), started: slices.Collect(d.Started()), halted: slices.Collect(d.Halted())}
	for _, running := range d.Commands() {
		var key int64
		if running.List != nil {
			key = running.Object
		}
		s.commands = append(s.commands, formatCommand(running.Activation, running.Goal, running.Option, key, running.Action, running.Values))
	}
	for _, v := range slices.Concat(c.policy.params, c.policy.states) {
		if v.isBoolean {
			s.variables = append(s.variables, fmt.Sprint(v.name, "=", fromBoolean(d.Bool(v.name)).low))
		} else {
			s.variables = append(s.variables, fmt.Sprint(v.name, "=", d.Int(v.name)))
		}
	}
	for _, standing := range d.Standing() {
		s.standing = append(s.standing, fmt.Sprint(formatOrderText(standing.Issuer, standing.Text), "/", standing.TicksLeft))
	}
	tickRefusals := d.Refusals()
	for _, g := range c.policy.goals {
		if slices.ContainsFunc(tickRefusals, func(r refusals.Refusal) bool { return strings.Contains(r.Detail, g.name+" is paused") }) {
			s.paused = append(s.paused, g.name)
		}
	}
	for _, answer := range d.Orders() {
		if answer.Status == orders.Lapsed {
			s.lapsed = append(s.lapsed, formatOrderText(answer.Issuer, answer.Text))
		}
	}
	return s
}
