package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/explain"
	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/replays/locate"
	"github.com/bridle/bridle/runtime"
)

type whyFlags struct {
	tickFlags
	output
	unchosenGoal string
}

// tickOrigin holds the time of a tick, and its file if that was searched for.
type tickOrigin struct {
	Time time.Time `json:"time,omitzero"`
	File string    `json:"file,omitempty"`
}

func whyCommand() *cobra.Command {
	var f whyFlags
	cmd := &cobra.Command{
		Use:               "why FILE|STATE_DIRECTORY --tick N|--at TIME",
		Short:             "Explain a decision",
		Example:           "  bridle why run.replay --tick 120\n  bridle why run.replay --tick 120 --not HEAL\n  bridle why fleet.state --agent r1 --at 14:03",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: recordingFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("tick") && !cmd.Flags().Changed("at") {
				return usagef("why needs --tick N or --at TIME")
			}
			return runUntilInterrupted(cmd.Context(), func() error {
				path, err := f.resolve(cmd, args[0])
				if err != nil {
					return err
				}
				return f.withTrack(path, func(recording *replays.Recording, track int) error { return f.explainTick(recording, track, path) })
			})
		},
	}
	f.trackFlag.addFlags(cmd)
	f.addFlags(cmd)
	cmd.Flags().Int64Var(&f.tick, "tick", 0, "explain tick `N`, counted from 0")
	f.addTimeFlag(cmd)
	cmd.Flags().StringVar(&f.unchosenGoal, "not", "", "say only why `GOAL`, or GOAL.option, was not chosen, with every reason")
	registerFlagCompletions(cmd, "tick")
	registerFlagCompletions(cmd, "not")
	return cmd
}

func (f *whyFlags) explainTick(recording *replays.Recording, track int, path string) error {
	decision, err := recording.At(track, f.tick)
	if err != nil {
		return err
	}
	if fault := recording.Fault(); fault != nil && !recording.IsBeingWritten() {
		warn(fmt.Sprintf("%v: it holds the ticks up to %d", fault, recording.Tracks()[track].End-1))
	}
	e := decision.Explain()
	if !f.json {
		explain.ReplaceNeverValues(e)
	}
	var text textBuilder
	text.addLinef("Tick %d: %s", e.Tick, e.Actions[0])
	var origin tickOrigin
	if f.isLocated {
		origin.File = path
	}
	if tickTime, ok := decision.Time(); ok {
		origin.Time = tickTime.UTC()
		text.addLinef("  at %s", locate.FormatTime(tickTime))
	}
	if origin.File != "" {
		text.addLinef("  in %s", origin.File)
	}
	if f.unchosenGoal == "" {
		lets := explain.ListLets(decision.Policy().Program(), decision.Evaluator())
		text.addExplanation(e, lets)
		return f.print(struct {
			*runtime.Explanation
			Lets []explain.Let `json:"lets,omitempty"`
			tickOrigin
		}{e, lets, origin}, text.String())
	}
	goal, err := selectGoal(e, decision.Policy(), f.unchosenGoal)
	if err != nil {
		return err
	}
	text.addGoal(e, goal, len(goal.Refusals))
	return f.print(struct {
		Tick int64 `json:"tick"`
		*runtime.GoalAccount
		Actions []runtime.Choice `json:"actions"`
		tickOrigin
	}{e.Tick, goal, e.Actions, origin}, text.String())
}

// selectGoal returns the account of path, which is GOAL or GOAL.option. That of an option omits the refusals of the other options.
func selectGoal(e *runtime.Explanation, policy *runtime.Policy, path string) (*runtime.GoalAccount, error) {
	goalName, optionName, hasOption := strings.Cut(path, ".")
	goal := e.Goal(goalName)
	if i := slices.IndexFunc(e.Goals, func(g runtime.GoalAccount) bool { return strings.EqualFold(g.Name, goalName) }); goal == nil && i >= 0 {
		goal = &e.Goals[i]
	} else if goal == nil {
		return nil, usagef("the policy has no goal %s; %s", goalName, spell.Hint(goalName, policy.Goals()))
	}
	if !hasOption {
		return goal, nil
	}
	var optionNames []string
	for _, option := range policy.Program().Goal(goal.Name).Options {
		optionNames = append(optionNames, option.Name)
	}
	if !slices.Contains(optionNames, optionName) {
		return nil, usagef("the goal %s has no option %s; %s", goal.Name, optionName, spell.Hint(optionName, optionNames))
	}
	isOtherOption := func(r refusals.Refusal) bool {
		subject, _, _ := strings.Cut(r.Subject, " for ")
		return strings.HasPrefix(subject, goal.Name+".") && subject != goal.Name+"."+optionName
	}
	goal.Refusals = slices.DeleteFunc(goal.Refusals, isOtherOption)
	if len(optionNames) > 1 {
		goal.NearestMiss = nil // it may be that of another option
	}
	return goal, nil
}

func (p *textBuilder) addExplanation(e *runtime.Explanation, lets []explain.Let) {
	const maxReasons = 4
	for _, action := range e.Actions[1:] {
		p.addLinef("  alongside: %s", action)
	}
	p.addLinef("\nFacts")
	for _, fact := range e.Facts {
		switch {
		case !fact.Known:
			p.addLinef("  %s is unknown: %s", fact.Name, fact.Refusal.Detail)
		case fact.List && fact.Objects == nil:
			p.addLinef("  %s = [%s]", fact.Name, strings.Join(fact.Values, ", "))
		case fact.List:
			p.addLinef("  %s: %s", fact.Name, formatCount(len(fact.Objects), "object"))
		case fact.Age > 0:
			p.addLinef("  %s = %s, read %s ago", fact.Name, fact.Value, formatCount(fact.Age, "tick"))
		default:
			p.addLinef("  %s = %s", fact.Name, fact.Value)
		}
		for _, object := range fact.Objects {
			p.addLinef("    %s", refusals.Join(object))
		}
	}
	p.addValues("State", e.State)
	p.addValues("Params", e.Params)
	p.addLets(lets)
	p.addLinef("\nGoals")
	for i := range e.Goals {
		p.addGoal(e, &e.Goals[i], maxReasons)
	}
	if len(e.Standing) > 0 {
		p.addLinef("\nStanding orders")
	}
	for _, order := range e.Standing {
		text := strconv.Quote(order.Text)
		if order.Issuer != "" {
			text += " from " + strconv.Quote(order.Issuer)
		}
		if order.TicksLeft > 0 {
			text += ", " + formatCount(order.TicksLeft, "tick") + " left"
		}
		p.addLinef("  %s", text)
	}
	otherRefusals := slices.DeleteFunc(slices.Clone(e.Refusals), func(r refusals.Refusal) bool { return r.Stage == refusals.Facts && r.Subject != "" })
	if len(otherRefusals) > 0 {
		p.addLinef("\nRefusals")
	}
	for _, refusal := range otherRefusals {
		p.addLinef("  %s", formatRefusalWithRule(refusal))
	}
}

func (p *textBuilder) addValues(heading string, values []refusals.Reading) {
	if len(values) > 0 {
		p.addLinef("\n%s", heading)
	}
	for _, value := range values {
		p.addLinef("  %s = %s", value.Name, value.Value)
	}
}

func (p *textBuilder) addLets(lets []explain.Let) {
	if len(lets) > 0 {
		p.addLinef("\nLets")
	}
	for _, let := range lets {
		switch {
		case let.Fields != nil:
			p.addLinef("  %s: %s  [%s]", let.Name, refusals.Join(let.Fields), let.Rule)
		case let.NotUpdated != "":
			p.addLinef("  %s = %s, not updated, since %s  [%s]", let.Name, let.Value, let.NotUpdated, let.Rule)
		default:
			p.addLinef("  %s = %s  [%s]", let.Name, let.Value, let.Rule)
		}
	}
}

func (p *textBuilder) addGoal(e *runtime.Explanation, goal *runtime.GoalAccount, maxReasons int) {
	switch {
	case goal.Fate == runtime.Outranked && e.First().IsCommitted:
		p.addLinef("  %s: admissible, but outranked by %s, which is within its commit", goal.Name, e.First().Name)
	case goal.Fate == runtime.Outranked:
		p.addLinef("  %s: admissible, but outranked by %s", goal.Name, e.First().Name)
	default:
		p.addLinef("  %s: %s", goal.Name, goal.Fate)
	}
	if goal.Progress != nil {
		p.addLinef("    %s: %s", goal.Progress.Option, goal.Progress.Text)
	}
	if goal.Projection != nil && goal.Guard != "" {
		p.addLinef("    %s", refusals.Refusal{Detail: goal.Guard + " is true", Values: goal.Values}.Cited())
	}
	reasons := goal.Refusals
	if miss := goal.NearestMiss; miss != nil && (len(reasons) > 1 || miss.Detail != reasons[0].Detail) {
		p.addLinef("    %s: %s", strings.TrimSuffix("nearest miss, for "+miss.Object, ", for "), formatRefusalWithRule(miss.Refusal))
		reasons = slices.DeleteFunc(slices.Clone(reasons), func(r refusals.Refusal) bool { return miss.Object == "" && r.Cited() == miss.Cited() })
	}
	for _, refusal := range reasons[:min(len(reasons), maxReasons)] {
		if refusal.Subject == goal.Name || refusal.Subject == "" {
			p.addLinef("    %s", formatRefusalWithRule(refusal))
		} else {
			p.addLinef("    %s: %s", refusal.Subject, formatRefusalWithRule(refusal))
		}
	}
	if omittedCount := len(reasons) - maxReasons; omittedCount > 0 {
		p.addLinef("    and %d more: see --not %s", omittedCount, goal.Name)
	}
	if goal.Memory != nil {
		for _, counts := range goal.Memory.Options {
			p.addLinef("    memory: %s failed in %d of %s", counts.Option, counts.Failures, formatCount(counts.Trials, "trial"))
		}
		p.addLinef("    memory: %s leads in %s", goal.Memory.Leader, goal.Memory.Name())
	}
}

func formatRefusalWithRule(r refusals.Refusal) string {
	if r.Rule.Line == 0 {
		return r.Error()
	}
	return fmt.Sprintf("%v  [%s]", r, r.Rule)
}
