// Package panels formats one tick as text, with a panel for each stage. It draws nothing, so the window and the HTML page
// show the same content, and tests can read it.
package panels

import (
	"fmt"

	"github.com/bridle/bridle/internal/explain"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/runtime"
)

// Stage is a panel's index in a Sheet.
type Stage int

// The stages, in the order of a tick.
const (
	Facts Stage = iota
	Goals
	Orders
	Projection
	Memory
	Action
	StageCount
)

// Headings holds each stage's name, and the question that it answers.
var Headings = [StageCount]struct{ Title, Question string }{
	{"Facts", "what it knows"},
	{"Goals", "what the rules admit, in order of rank"},
	{"Orders", "what you said"},
	{"Projection", "what is left"},
	{"Memory", "what it learned"},
	{"Action", "what it does, and why"},
}

// Sheet is all the panels of one tick.
type Sheet [StageCount]Panel

// Panel is the rows of one stage.
type Panel struct {
	Rows      []Row
	EmptyText string // shown if there are no rows
}

// Mark is the state of a row. Each mark has its own icon.
type Mark string

// The marks.
const (
	Plain       Mark = ""
	Changed     Mark = "changed"
	Unknown     Mark = "unknown"
	Stale       Mark = "stale"
	Chosen      Mark = "chosen"
	Admitted    Mark = "admitted" // and not chosen
	NotAdmitted Mark = "not-admitted"
	Removed     Mark = "removed"  // by an order or by memory
	Standing    Mark = "standing" // an order
	Unmet       Mark = "unmet"
	Refused     Mark = "refused"
)

// NoGoal is the Goal of a row that refers to no goal, or to the fallback.
const NoGoal = -1

// Row is one entry of a panel.
type Row struct {
	Mark        Mark
	Goal        int // the goal's index in the policy, which selects its colour
	Label       string
	Note        string // dimmed text after the label
	Value       string // right-aligned
	Detail      string // a second line
	Lines       []Line // shown while the row is expanded
	ArrivalTick *int64 // of an order, if it is known
	RuleID      string // of a learned rule, which an operator may strike
}

// BuildSheet formats d, which must be the last decision added to recent.
func BuildSheet(d runtime.Decision, recent *Recent, memorySummary *MemorySummary) Sheet {
	b := sheetBuilder{d, recent, memorySummary, d.Policy().Program(), recent.sources, d.Explain(), d.Evaluator()}
	explain.ReplaceNeverValues(b.explanation)
	return Sheet{b.buildFactsPanel(), b.buildGoalsPanel(), b.buildOrdersPanel(), b.buildProjectionPanel(), b.buildMemoryPanel(), b.buildActionPanel()}
}

type sheetBuilder struct {
	decision      runtime.Decision
	recent        *Recent
	memorySummary *MemorySummary
	program       *core.Program
	sources       *sourceIndex
	explanation   *runtime.Explanation
	evaluator     *core.Evaluator
}

func (b sheetBuilder) goalIndex(name string) int { return GoalIndex(b.decision.Policy(), name) }

// GoalIndex returns the index of the goal called name in policy, or NoGoal.
func GoalIndex(policy *runtime.Policy, name string) int {
	if goal := policy.Program().Goal(name); goal != nil {
		return goal.Index
	}
	return NoGoal
}

func formatCount[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
