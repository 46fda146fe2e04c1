package goals

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// maxGroupSize is the number of tests and gates after which a group takes no more goals. A group runs
// whole if any of its gates is true, so this bounds the work that is spent on the other goals.
const maxGroupSize = 96

// objectGroup evaluates, in one pass, some goals over one list that lie in one word of the admissible set.
type objectGroup struct {
	word       int
	goals      uint64
	pass       compiled.Pass
	sharedKeys *compiled.SharedKeys  // nil if the goals need no unique keys
	builder    *compiled.PassBuilder // until it is finished
}

// objectRule is the compiled form of a goal that ranges over a list.
type objectRule struct {
	goal   *core.Goal
	group  *objectGroup
	output int // the index of its admissible objects among the group's outputs
	// unconditional holds the options that every admissible object has. The others have an output each, after that one.
	unconditional, allOptions uint64
	stride                    int
	keys, rank                compiled.Column
	rankColumns               compiled.Columns
}

// findGroup returns a group that can take goal, whose objects must pass condition.
func (r *Rules) findGroup(goal *core.Goal, condition *core.Expr, builder *compiled.Builder) *objectGroup {
	list, isExpensive := goal.Loop.List, compiled.RunsCodePerObject(goal.Loop, condition)
	group := r.openGroups[list]
	if group == nil || isExpensive || group.word != goal.Index/64 || group.builder.Size() >= maxGroupSize {
		group = &objectGroup{word: goal.Index / 64, builder: builder.NewPassBuilder(list)}
		r.groups = append(r.groups, group)
		if !goal.Unique.IsTrue() {
			group.sharedKeys = builder.SharedKeys(list)
		}
		if !isExpensive {
			r.openGroups[list] = group
		}
	}
	return group
}

func (r *Rules) compileObjectRule(goal *core.Goal, conditions []*core.Expr, builder *compiled.Builder) *objectRule {
	list, anyOption := goal.Loop.List, core.Logic(core.Or, conditions...)
	hasOption := core.Logic(core.And, goal.Filter, anyOption)
	group := r.findGroup(goal, hasOption, builder)
	if slices.ContainsFunc(conditions, (*core.Expr).IsTrue) {
		hasOption = goal.Filter
	}
	bit := uint64(1) << (goal.Index % 64)
	group.goals |= bit
	rule := &objectRule{goal: goal, group: group, output: group.builder.AddOutput(goal.Loop, hasOption, bit), allOptions: AllOptions(goal), stride: compiled.Stride(list)}
	for i, condition := range conditions {
		if condition.IsTrue() || len(conditions) == 1 {
			rule.unconditional |= 1 << i
		} else {
			group.builder.AddOutput(goal.Loop, condition, 0)
		}
	}
	if list.Key != nil {
		rule.keys = compiled.FieldColumn(list, list.Key.Slot)
	}
	columns := builder.NewColumnBuilder(list)
	rule.rank = columns.Column(goal.Loop, cmp.Or(goal.By, core.Constant(core.Type{Kind: core.Number}, 0)))
	rule.rankColumns = columns.Columns
	return rule
}

func (g *objectGroup) finish() { g.pass, g.builder = g.builder.Build(), nil }

// admit returns the group's goals for which some object has an admissible option, whatever their gates.
func (g *objectGroup) admit(frame compiled.Frame) (admitted uint64) {
	rowCount := g.pass.CountRows(frame)
	if rowCount <= 0 {
		return 0
	}
	admitted = g.pass.Run(frame, rowCount)
	if g.sharedKeys.AreFound(frame) {
		return g.sharedKeys.RemoveFrom(&g.pass, frame, rowCount)
	}
	return admitted
}

// Rank turns an object's value after "by" into a number that is lower for a better object.
func Rank(goal *core.Goal, by int64) int64 {
	switch {
	case !core.Known(by):
		return math.MaxInt64
	case goal.ByMax:
		return -by
	}
	return by
}

// findBest is Admissible.FindBest.
func (r *objectRule) findBest(admissible Admissible, allowed, filtered uint64, filter OptionFilter) Candidate {
	frame := admissible.Frame
	rowCount := r.group.pass.CountRows(frame)
	r.rankColumns.Compute(frame, rowCount)
	// Unless an option can be removed, every admissible object keeps one, so only the best one's options are needed.
	if filtered&allowed != 0 || allowed&r.unconditional == 0 && allowed != r.allOptions {
		return r.findBestRemaining(admissible, allowed, filtered, filter)
	}
	row := r.findBestRow(frame, rowCount)
	if row < 0 {
		return Candidate{Goal: r.goal}
	}
	return Candidate{r.goal, row, r.getOptions(frame, row) & allowed}
}

// findBestRow returns the index of the admissible object with the lowest rank, or -1.
func (r *objectRule) findBestRow(frame compiled.Frame, rowCount int) int {
	bestRow, bestRank := -1, int64(0)
	for firstRow := 0; firstRow < rowCount; firstRow += compiled.BlockSize {
		for rows := r.group.pass.GetOutput(frame, r.output, firstRow); rows != 0; rows &= rows - 1 {
			row := firstRow + bits.TrailingZeros64(rows)
			if rank := Rank(r.goal, r.rank.Get(frame, row*r.stride)); rank < bestRank || bestRow < 0 {
				bestRow, bestRank = row, rank
			}
		}
	}
	return bestRow
}

// findBestRemaining is findBest where an object may lose all of its options. The rank column must be computed.
func (r *objectRule) findBestRemaining(admissible Admissible, allowed, filtered uint64, filter OptionFilter) Candidate {
	frame, best, bestRank := admissible.Frame, Candidate{Goal: r.goal}, int64(0)
	for firstRow, rowCount := 0, r.group.pass.CountRows(frame); firstRow < rowCount; firstRow += compiled.BlockSize {
		for rows := r.group.pass.GetOutput(frame, r.output, firstRow); rows != 0; rows &= rows - 1 {
			row := firstRow + bits.TrailingZeros64(rows)
			rank := Rank(r.goal, r.rank.Get(frame, row*r.stride))
			if best.Options != 0 && rank >= bestRank {
				continue
			}
			options := r.getOptions(frame, row) & allowed
			if options&filtered != 0 {
				options = options&^filtered | filter.KeepOptions(admissible, r.goal, row, options&filtered)
			}
			if options != 0 {
				best.Row, best.Options, bestRank = row, options, rank
			}
		}
	}
	return best
}

// getOptions returns the admissible options of the object at row.
func (r *objectRule) getOptions(frame compiled.Frame, row int) uint64 {
	options, output := r.unconditional, r.output
	for remaining := r.allOptions &^ options; remaining != 0; remaining &= remaining - 1 {
		output++
		options |= remaining & -remaining & -(r.group.pass.GetOutput(frame, output, row) >> (uint(row) % compiled.BlockSize) & 1)
	}
	return options
}
