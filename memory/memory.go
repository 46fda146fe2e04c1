// Package memory is the fifth stage of a tick. It counts the trials and failures of each option in each situation, ranks a goal's
// options by those counts, and excludes the options that a learned rule condemns. It only selects among the options that the
// projection passes to it.
package memory

import (
	"slices"

	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// An agent's memory has a fixed size. A full table admits a new situation only after a failure in it.
const (
	MaxSituations      = 4096    // for one goal
	minSituations      = 8       // for one goal, even above memoryBudgetBytes
	memoryBudgetBytes  = 8 << 20 // shared among the goals that learn
	maxDirectIndexSize = 1 << 20 // in situations
	maxCitations       = 16      // the latest failures stored per option
)

// Plan is a policy's learn lines, compiled.
type Plan struct {
	program *core.Program
	goals   []*goalPlan // for each goal; nil if it does not learn
	streams []trialStream
}

type goalPlan struct {
	*core.Goal
	code        compiled.Code
	dimensions  []dimension
	domainSize  int // the number of possible situations, capped at maxDirectIndexSize
	capacity    int
	streamIndex int
}

// dimension is one of the values after "by".
type dimension struct {
	register        compiled.Register
	low, valueCount int64
}

// trialStream identifies the consecutive trials of one learn line on one lane.
type trialStream struct {
	learn *core.Learn
	lane  int
}

// Compile compiles the situation of each goal that learns. It returns nil for a policy that has none.
func Compile(program *core.Program, builder *compiled.Builder) *Plan {
	learningGoals := slices.DeleteFunc(slices.Clone(program.Goals), func(g *core.Goal) bool { return g.Learn == nil })
	if len(learningGoals) == 0 {
		return nil
	}
	plan := &Plan{program: program, goals: make([]*goalPlan, len(program.Goals))}
	for _, goal := range learningGoals {
		learningGoal := &goalPlan{Goal: goal, domainSize: 1}
		learningGoal.code = builder.Local(func() {
			for _, expr := range goal.Situation {
				valueCount := min(expr.Type.Max-expr.Type.Min+1, maxDirectIndexSize)
				learningGoal.dimensions = append(learningGoal.dimensions, dimension{builder.Value(expr), expr.Type.Min, valueCount})
				learningGoal.domainSize = int(min(int64(learningGoal.domainSize)*valueCount, maxDirectIndexSize))
			}
		})
		learningGoal.capacity = min(learningGoal.domainSize, computeCapacity(len(goal.Options), memoryBudgetBytes/len(learningGoals)))
		stream := trialStream{goal.Learn, goal.Lane}
		learningGoal.streamIndex = slices.Index(plan.streams, stream)
		if learningGoal.streamIndex < 0 {
			learningGoal.streamIndex, plan.streams = len(plan.streams), append(plan.streams, stream)
		}
		plan.goals[goal.Index] = learningGoal
	}
	return plan
}

// computeCapacity returns the number of situations that fit in byteCount, for a goal with optionCount options.
func computeCapacity(optionCount, byteCount int) int {
	const pairSize, citationSize = 48, 24
	return min(max(byteCount/(optionCount*(optionCount*pairSize+maxCitations*citationSize)), minSituations), MaxSituations)
}

// Memory is what one agent has learned.
type Memory struct {
	plan            *Plan
	tables          []*evidenceTable // for each goal; nil if it does not learn
	trials          []trial          // the latest trial of each stream
	lastSelection   selection        // from the last call of Choose
	runNames        []string         // the names of the runs that citations point to; the last is this one
	comparisonCount int64            // the number of comparisons that have been tested
	rules           RuleSet          // as of the last refreshRules of each situation
}

// NewMemory makes an empty memory.
func (p *Plan) NewMemory() *Memory {
	m := &Memory{plan: p, tables: make([]*evidenceTable, len(p.goals)), trials: make([]trial, len(p.streams)), runNames: []string{""}}
	for i, plan := range p.goals {
		if plan != nil {
			m.tables[i] = newEvidenceTable(plan)
		}
	}
	return m
}

// BeginRun sets the run name for later citations, such as the path of the recording.
func (m *Memory) BeginRun(name string) { m.runNames = append(m.runNames, name) }
