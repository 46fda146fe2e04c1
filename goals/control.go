package goals

import (
	"math/bits"

	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// controlRule holds what a tick evaluates only for the goal that it chooses, or that the previous tick chose.
type controlRule struct {
	committed, ends, timesOut *compiled.Condition
	rankCode                  compiled.Code
	ranks, weights            []compiled.Register
}

func compileControl(goal *core.Goal, builder *compiled.Builder) *controlRule {
	if goal.Progress == nil && goal.Committed == nil {
		return nil
	}
	compileCondition := func(e *core.Expr) *compiled.Condition {
		if e == nil {
			return nil
		}
		return new(builder.DeferredCondition(e))
	}
	r := &controlRule{committed: compileCondition(goal.Committed), ends: compileCondition(goal.Ends), timesOut: compileCondition(goal.TimesOut)}
	var values []*core.Expr
	for _, option := range goal.Options {
		if option.Rank != nil {
			values = append(values, option.Rank)
		}
	}
	rankCount := len(values)
	for i := 0; goal.IsRandom && i < rankCount; i++ {
		values = append(values, goal.Options[i].Weight)
	}
	code, registers := builder.DeferredValues(values)
	r.rankCode, r.ranks, r.weights = code, registers[:rankCount], registers[rankCount:]
	return r
}

// FindCommitted returns the main goal that is within its commit, or nil.
func (a Admissible) FindCommitted() *core.Goal {
	if !a.rules.hasCommit {
		return nil
	}
	number := a.Frame.Get(int(a.rules.program.Lanes[0]) + core.LaneGoal)
	if number == 0 {
		return nil
	}
	if r := &a.rules.goals[number-1]; r.Committed != nil && r.control.committed.IsTrue(a.Frame) {
		return r.Goal
	}
	return nil
}

// IsEnded reports whether the policy ends the activation of goal, which the previous tick chose. goal.Ends must not be nil.
func (a Admissible) IsEnded(goal *core.Goal) bool {
	return a.rules.goals[goal.Index].control.ends.IsTrue(a.Frame)
}

// IsTimedOut reports whether a timeout fails the activation of goal, which the previous tick chose.
func (a Admissible) IsTimedOut(goal *core.Goal) bool {
	return goal.TimesOut != nil && a.rules.goals[goal.Index].control.timesOut.IsTrue(a.Frame)
}

// PickByRank returns the choice of a candidate whose options have ranks. randomBits decides a draw.
func (a Admissible) PickByRank(candidate Candidate, randomBits uint64) Choice {
	goal, best := candidate.Goal, candidate.Options
	if r := a.rules.goals[goal.Index].control; best&(best-1) != 0 {
		if goal.Loop != nil {
			a.Frame.Focus(goal.Loop, candidate.Row)
		}
		r.rankCode.Run(a.Frame)
		best = r.findHighestRanked(a.Frame, best)
		if goal.IsRandom {
			best = r.drawByWeight(a.Frame, best, randomBits)
		}
	}
	return Choice{goal.Options[bits.TrailingZeros64(best)], candidate.Row}
}

// findHighestRanked returns those of options that have the highest rank.
func (r *controlRule) findHighestRanked(frame compiled.Frame, options uint64) (best uint64) {
	bestRank := core.Unknown
	for ; options != 0; options &= options - 1 {
		rank := frame.Get(r.ranks[bits.TrailingZeros64(options)])
		if !core.Known(rank) {
			rank = core.Unknown
		}
		if rank > bestRank {
			best, bestRank = 0, rank
		}
		if rank == bestRank {
			best |= options & -options
		}
	}
	return best
}

// drawByWeight returns options without those before the one that is drawn.
func (r *controlRule) drawByWeight(frame compiled.Frame, options, randomBits uint64) uint64 {
	var total int64
	for remaining := options; remaining != 0; remaining &= remaining - 1 {
		total += frame.Get(r.weights[bits.TrailingZeros64(remaining)])
	}
	point, _ := bits.Mul64(randomBits, uint64(total))
	for ; options&(options-1) != 0; options &= options - 1 {
		weight := uint64(frame.Get(r.weights[bits.TrailingZeros64(options)]))
		if point < weight {
			break
		}
		point -= weight
	}
	return options
}
