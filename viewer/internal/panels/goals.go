package panels

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

// maxReasons bounds the lines of an expanded row. "bridle why --not" lists all reasons.
const maxReasons = 12

func (b sheetBuilder) buildGoalsPanel() Panel {
	p := Panel{EmptyText: "This policy has no goals.", Rows: slices.Grow([]Row(nil), len(b.explanation.Goals))}
	for i, goal := range b.explanation.Goals {
		row := Row{Goal: i, Label: goal.Name, Mark: Admitted, Value: "admitted", Lines: b.listReasons(goal)}
		switch goal.Fate {
		case runtime.Chosen, runtime.Outranked:
			if goal.Fate == runtime.Chosen {
				row.Mark, row.Value = Chosen, "chosen"
			}
			summary, folded := b.explainAdmission(goal)
			row.Detail, row.Lines = summary, append(folded, row.Lines...)
		case runtime.Forbidden, runtime.Dropped:
			row.Mark, row.Value, row.Detail = Removed, "admitted, but "+string(goal.Fate), describeRemoval(goal)
		case runtime.Inadmissible:
			row.Mark, row.Value, row.Detail = NotAdmitted, "", describeNearestMiss(goal.NearestMiss)
			if goal.NearestMiss != nil && goal.NearestMiss.Reason == refusals.NoEvidence {
				row.Mark, row.Value = Unknown, "no evidence"
			}
		}
		if goal.Vital {
			row.Note = "vital"
		} else if goal.Alongside {
			row.Note = "alongside"
		}
		row.Note = joinNotes(row.Note, describeProgress(goal))
		p.Rows = append(p.Rows, row)
	}
	return p
}

func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), ", ")
}

// describeProgress returns the goal's current step with its counters and timers, and whether the goal is committed.
func describeProgress(goal runtime.GoalAccount) (text string) {
	if goal.Progress != nil {
		text = goal.Progress.Option + ": " + goal.Progress.Text
	}
	if goal.IsCommitted {
		text = joinNotes(text, "committed")
	}
	return text
}

// describeRemoval returns why an admitted goal is not in the projection.
func describeRemoval(goal runtime.GoalAccount) string {
	if i := slices.IndexFunc(goal.Refusals, isAfterAdmission); i >= 0 {
		return goal.Refusals[i].Cited()
	}
	return ""
}

func isAfterAdmission(r refusals.Refusal) bool { return r.Stage != refusals.Admissible }

// listReasons returns the source of the decisive rule, the goal's guard with its inputs, and then each refusal with its source.
func (b sheetBuilder) listReasons(account runtime.GoalAccount) []Line {
	goal := b.program.Goal(account.Name)
	var decisive refusals.Refusal
	if account.NearestMiss != nil {
		decisive = account.NearestMiss.Refusal
	} else if index := slices.IndexFunc(account.Refusals, isAfterAdmission); index >= 0 && account.Projection == nil {
		decisive = account.Refusals[index]
	}
	guard := b.sources.appendSpan(nil, b.extendSpan(goal.Span, goal.Guard))
	lines := b.appendInputs(append(b.sources.appendRange(guard, decisive.Rule, 1)[len(guard):], guard...), goal.Guard)
	for _, value := range account.Values {
		if goal.Loop != nil && strings.HasPrefix(value.Name, goal.Loop.Variable+".") {
			lines = append(lines, Line{InputLine, value.Name, value.Value})
		}
	}
	for _, r := range account.Refusals[:min(len(account.Refusals), maxReasons)] {
		if len(account.Refusals) == 1 && r.Rule == decisive.Rule {
			break // the row's detail has it
		}
		text := formatRefusal(r)
		if subject := strings.TrimLeft(strings.TrimPrefix(r.Subject, account.Name), ". "); subject != "" {
			text = subject + ": " + text
		}
		lines = b.sources.appendRange(append(lines, newTextLine(text)), r.Rule, 1)
	}
	if omittedCount := len(account.Refusals) - maxReasons; omittedCount > 0 {
		lines = append(lines, newTextLine(fmt.Sprintf("and %d more", omittedCount)))
	}
	return lines
}

func (b sheetBuilder) buildProjectionPanel() Panel {
	p := Panel{EmptyText: "Nothing is left, so the fallback runs."}
	var removed []Row
	for i, goal := range b.explanation.Goals {
		row := Row{Goal: i, Label: goal.Name, Mark: Admitted}
		var options []string
		for _, choice := range goal.Projection {
			if len(row.Lines) < maxReasons {
				row.Lines = append(row.Lines, newTextLine(strings.TrimPrefix(choice.String(), goal.Name+".")))
			}
			if !slices.Contains(options, choice.Option) {
				options = append(options, choice.Option)
			}
		}
		row.Value = strings.Join(options, ", ")
		if goal.Fate == runtime.Chosen {
			row.Mark = Chosen
		}
		if options != nil {
			p.Rows = append(p.Rows, row)
		} else if goal.Fate == runtime.Forbidden {
			row.Mark, row.Value, row.Lines = Removed, "removed", []Line{newTextLine(describeRemoval(goal))}
			if index := slices.IndexFunc(goal.Refusals, isAfterAdmission); index >= 0 {
				row.Lines = b.sources.appendRange(row.Lines, goal.Refusals[index].Rule, 1)
			}
			removed = append(removed, row)
		}
	}
	p.Rows = append(p.Rows, removed...)
	return p
}

// buildActionPanel lists the main action first, then the actions alongside it.
func (b sheetBuilder) buildActionPanel() (p Panel) {
	commands := b.decision.Commands()
	for i, choice := range b.explanation.Actions {
		row := Row{Mark: Chosen, Goal: b.goalIndex(choice.Goal), Label: cmp.Or(choice.Goal, "Fallback"), Value: choice.Call()}
		if choice.Option != "" && choice.Option != choice.Action {
			row.Value = choice.Option + ": " + row.Value
		}
		for _, argument := range b.listCappedArguments(choice) {
			row.Note += argument.name + " capped " + argument.formatChange() + "; "
		}
		if choice.Object != "" {
			row.Note += b.decision.Policy().Program().Goal(choice.Goal).Loop.List.Name + ", " + choice.Object + ", "
		}
		row.Note += fmt.Sprint("activation ", commands[i].Activation)
		if goal := b.explanation.Goal(choice.Goal); goal != nil {
			if goal.Progress != nil {
				row.Note = joinNotes(goal.Progress.Text, row.Note)
			}
			summary, folded := b.explainAdmission(*goal)
			row.Detail = "because " + summary + b.describeHigherGoals(*goal)
			row.Lines = slices.Concat(folded, b.listReasons(runtime.GoalAccount{Name: goal.Name, Values: goal.Values}))
			row.Lines = b.appendArgumentInputs(row.Lines, core.Find(b.program.Goal(goal.Name).Options, choice.Option))
		} else {
			row.Detail = "because " + b.explainFallback()
			row.Lines = b.sources.appendSpan(nil, b.program.Fallback.Span)
		}
		p.Rows = append(p.Rows, row)
	}
	return p
}

// appendArgumentInputs appends the source of option to lines, and then each value that its arguments read.
func (b sheetBuilder) appendArgumentInputs(lines []Line, option *core.Option) []Line {
	lines = b.sources.appendSpan(lines, option.Span)
	for _, argument := range option.Args {
		for _, line := range b.appendInputs(nil, argument) {
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// describeHigherGoals explains why no goal that ranks above chosen was chosen.
func (b sheetBuilder) describeHigherGoals(chosen runtime.GoalAccount) (text string) {
	for _, goal := range b.explanation.Goals[:b.goalIndex(chosen.Name)] {
		switch {
		case goal.Alongside || chosen.Alongside:
		case goal.Fate == runtime.Outranked && chosen.IsCommitted:
			return ". " + goal.Name + " ranks higher, but " + chosen.Name + " is committed."
		case goal.Fate == runtime.Forbidden:
			return ". " + goal.Name + " ranks higher, but " + describeRemoval(goal) + "."
		default:
			text = ", and the rules admit no goal above it."
		}
	}
	return text
}

func (b sheetBuilder) explainFallback() string {
	for _, r := range b.explanation.Refusals {
		if r.Reason == refusals.InvariantFailed || r.Stage == refusals.Facts && r.Subject == "" {
			return r.Cited()
		}
	}
	unknownFact := ""
	if i := slices.IndexFunc(b.explanation.Refusals, func(r refusals.Refusal) bool { return r.Stage == refusals.Facts }); i >= 0 {
		unknownFact = ", and " + b.explanation.Refusals[i].Detail
	}
	for _, r := range b.explanation.Refusals {
		switch goal := b.explanation.Goal(r.Subject); {
		case goal == nil || !goal.Vital || r.Stage == refusals.Facts || r.Reason == refusals.Unmappable:
		case r.Stage == refusals.Admissible:
			return r.Cited() + unknownFact
		default:
			return r.Cited()
		}
	}
	if removals := b.listRemovals(); removals != nil {
		return strings.Join(removals, ", and ")
	}
	return "the rules admit no goal" + unknownFact
}

// listRemovals returns one refusal for each rule that removed a main goal.
func (b sheetBuilder) listRemovals() (lines []string) {
	isListed := map[refusals.Position]bool{}
	for _, goal := range b.explanation.Goals {
		position := slices.IndexFunc(goal.Refusals, isAfterAdmission)
		if position >= 0 && goal.Fate == runtime.Forbidden && !goal.Alongside && !isListed[goal.Refusals[position].Rule] {
			isListed[goal.Refusals[position].Rule] = true
			lines = append(lines, goal.Refusals[position].Cited())
		}
	}
	return lines
}
