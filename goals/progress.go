package goals

import (
	"fmt"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// Progress is the state of a goal's current option. Its counts start at 1, and are zero where they do not apply.
type Progress struct {
	Option    string `json:"option"`
	Step      int64  `json:"step,omitempty"`
	StepCount int64  `json:"steps,omitempty"`
	// Turn is the position of the option in a rotation.
	Turn         int64 `json:"turn,omitempty"`
	Attempt      int64 `json:"attempt,omitempty"`
	AttemptCount int64 `json:"attempts,omitempty"`
	// Repeats holds the enclosing repeat blocks, outermost first.
	Repeats []Repetition `json:"repeats,omitempty"`
	// TicksLeft and TicksToTimeout count the ticks that the option may still run, this one included, before "for" or "timeout" ends it.
	TicksLeft      int64 `json:"ticks_left,omitempty"`
	TicksToTimeout int64 `json:"ticks_to_timeout,omitempty"`
	// Scores holds each option's score, or its weight.
	Scores []refusals.Reading `json:"scores,omitempty"`
	// Text is all of the above but Option, as a phrase.
	Text string `json:"text"`
}

// Repetition is the state of a repeat block.
type Repetition struct {
	Number int64 `json:"number"`
	Count  int64 `json:"count"`
}

// DescribeProgress returns the progress of goal, or nil if it has none to report. chosen is its option on this tick, or nil.
// The goal's object must be in focus.
func DescribeProgress(evaluator *core.Evaluator, goal *core.Goal, chosen *core.Option) *Progress {
	source := goal.Progress
	if source != nil && source.Position != nil && chosen == nil {
		chosen = goal.Options[evaluator.Value(source.Position)]
	}
	if source == nil || chosen == nil {
		return nil
	}
	p, limits := &Progress{Option: chosen.Name}, source.Options[chosen.Index]
	var parts []string
	addPart := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	switch source.Ordering {
	case core.Sequence:
		p.Step, p.StepCount = int64(chosen.Index+1), int64(len(goal.Options))
		addPart("step %d of %d", p.Step, p.StepCount)
	case core.Rotate:
		p.Turn = int64(chosen.Index + 1)
		addPart("turn %d of %d", p.Turn, len(goal.Options))
	case core.Random, core.ByScore:
		for i, option := range goal.Options {
			p.Scores = append(p.Scores, refusals.Reading{Name: option.Name, Value: evaluator.FormatValue(source.Options[i].Score)})
		}
		addPart("%s %s", map[core.Ordering]string{core.Random: "drawn by the weights", core.ByScore: "by the scores"}[source.Ordering], refusals.Join(p.Scores))
	default:
	}
	for _, repeat := range limits.Repeats {
		repetition := Repetition{evaluator.Value(repeat.Completed) + 1, evaluator.Value(repeat.Count)}
		p.Repeats = append(p.Repeats, repetition)
		addPart("repetition %d of %d", repetition.Number, repetition.Count)
	}
	if limits.Retries != nil {
		p.Attempt, p.AttemptCount = evaluator.Value(source.Attempt)+1, evaluator.Value(limits.Retries)+1
		addPart("attempt %d", p.Attempt)
	}
	if limits.Duration != nil {
		p.TicksLeft = max(evaluator.Value(limits.Duration)-evaluator.Value(limits.Elapsed), 1)
		addPart("%s to its end", core.FormatTickCount(p.TicksLeft))
	}
	if limits.Timeout != nil {
		p.TicksToTimeout = max(evaluator.Value(limits.Timeout)-evaluator.Value(limits.Elapsed), 1)
		addPart("%s to its timeout", core.FormatTickCount(p.TicksToTimeout))
	}
	if parts == nil {
		return nil
	}
	p.Text = strings.Join(parts, ", ")
	return p
}
