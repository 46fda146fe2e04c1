package compiled

import (
	"math"
	"math/bits"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// maxGroupedFolds is the number of folds whose flags fit in one word.
const maxGroupedFolds = 64

// foldGroup evaluates some folds over one list in one pass. The output at index i, with the tag 1<<i, is the objects that fold i includes.
type foldGroup struct {
	anyCount int      // the first folds are any
	others   []fold   // those after them
	results  Register // one for each fold
	// While all inputs are known and mayBeUnknown is false, each object that a fold does not include is excluded, and twoValued is enough.
	// threeValued has the objects that each fold excludes as further outputs.
	inputs                 []Register
	mayBeUnknown           bool
	twoValued, threeValued Pass
}

// fold is count, min, max, sum or best.
type fold struct {
	op          core.Op
	value, rank Column
	rankSign    int64 // 1 if the best object has the lowest rank, and -1 if the highest
}

// emitFolds compiles folds over one list, none of which reads another, into the scope s.
func (b *Builder) emitFolds(s *scope, folds []*core.Expr) {
	p, group := b.NewPassBuilder(folds[0].Loop.List), &foldGroup{results: b.Allocate(len(folds))}
	isAny := func(e *core.Expr) int { return int(core.Truth(e.Op == core.Any)) }
	slices.SortStableFunc(folds, func(a, b *core.Expr) int { return isAny(b) - isAny(a) })
	for i, e := range folds {
		p.AddOutput(e.Loop, e.Args[0], 1<<i)
		switch e.Op {
		case core.Any:
			group.anyCount++
		case core.Count:
			group.others = append(group.others, fold{op: e.Op})
		case core.Best:
			group.others = append(group.others, fold{e.Op, p.Column(e.Loop, e.Args[2]), p.Column(e.Loop, e.Args[1]), 1 - 2*e.Value})
		default:
			group.others = append(group.others, fold{op: e.Op, value: p.Column(e.Loop, e.Args[1])})
		}
	}
	p.reserveTransient(2 * p.countOutputRegisters())
	group.twoValued = p.buildTransient()
	for i, e := range folds {
		p.AddOutput(e.Loop, &core.Expr{Op: core.Not, Type: e.Args[0].Type, Scopes: e.Args[0].Scopes, Args: e.Args[:1]}, 0)
		s.values[e] = group.results + i
	}
	group.threeValued, group.inputs, group.mayBeUnknown = p.buildTransient(), slices.Compact(slices.Sorted(slices.Values(p.inputs))), p.mayBeUnknown
	s.code = append(s.code, instruction{op: opFolds, folds: group})
}

func (g *foldGroup) evaluate(frame Frame) {
	pass, rowCount, nonEmpty := &g.twoValued, g.twoValued.CountRows(frame), uint64(0)
	if rowCount > 0 {
		if g.hasUnknownInput(frame) {
			pass = &g.threeValued
		}
		nonEmpty = pass.Run(frame, rowCount)
	}
	results := frame.Slice(g.results, g.anyCount)
	for i := range results {
		results[i], nonEmpty = int64(nonEmpty&1), nonEmpty>>1
	}
	for i := range g.others {
		frame.Set(g.results+g.anyCount+i, g.others[i].evaluate(frame, pass, g.anyCount+i, rowCount))
	}
	if rowCount < 0 || pass == &g.threeValued {
		g.markUnknown(frame, rowCount)
	}
}

// markUnknown makes a fold unknown if its list is, or if it neither includes nor excludes some object. An any that is true stays so.
func (g *foldGroup) markUnknown(frame Frame, rowCount int) {
	foldCount := g.anyCount + len(g.others)
	for i := range foldCount {
		decidedCount := 0
		for row := 0; row < rowCount; row += BlockSize {
			decidedCount += bits.OnesCount64(g.threeValued.GetOutput(frame, i, row) | g.threeValued.GetOutput(frame, foldCount+i, row))
		}
		if decidedCount != rowCount && (i >= g.anyCount || frame.Get(g.results+i) == 0) {
			frame.Set(g.results+i, core.Unknown)
		}
	}
}

// evaluate returns the fold of the objects in the output of pass at index.
func (f *fold) evaluate(frame Frame, pass *Pass, index, rowCount int) int64 {
	if f.op == core.Best {
		return f.findBest(frame, pass, index, rowCount)
	}
	result, count := core.Unknown, 0
	if f.op == core.Sum {
		result = 0
	}
	for firstRow := 0; firstRow < rowCount; firstRow += BlockSize {
		included := pass.GetOutput(frame, index, firstRow)
		count += bits.OnesCount64(included)
		for ; included != 0 && f.op != core.Count; included &= included - 1 {
			v := f.value.Get(frame, (firstRow+bits.TrailingZeros64(included))*pass.code.stride)
			if !core.Known(v) {
				return core.Unknown
			}
			if f.op == core.Sum {
				result += v
			} else if result == core.Unknown || (v < result) == (f.op == core.Least) {
				result = v
			}
		}
	}
	if f.op == core.Count {
		return int64(count)
	}
	return result
}

func (f *fold) findBest(frame Frame, pass *Pass, index, rowCount int) int64 {
	result, bestRank := core.Unknown, int64(math.MaxInt64)
	for firstRow := 0; firstRow < rowCount; firstRow += BlockSize {
		for included := pass.GetOutput(frame, index, firstRow); included != 0; included &= included - 1 {
			offset := (firstRow + bits.TrailingZeros64(included)) * pass.code.stride
			rank := f.rank.Get(frame, offset)
			if !core.Known(rank) {
				return core.Unknown
			}
			if rank*f.rankSign < bestRank {
				result, bestRank = f.value.Get(frame, offset), rank*f.rankSign
			}
		}
	}
	return result
}

func (g *foldGroup) hasUnknownInput(frame Frame) bool {
	for _, input := range g.inputs {
		if !core.Known(frame.Get(input)) {
			return true
		}
	}
	return g.mayBeUnknown
}
