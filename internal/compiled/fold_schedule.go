package compiled

import (
	"cmp"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// foldSchedule orders the folds that read only the report. A fold's level is higher than that of each fold that it reads,
// directly or through history.
type foldSchedule struct {
	folds  []*core.Expr
	levels map[*core.Expr]int // of any expression: the highest among its folds, or zero
	isRead map[*core.Expr]bool
}

func isReportFold(e *core.Expr) bool { return e.Loop != nil && e.Scopes == 0 }

func listOperands(e *core.Expr) []*core.Expr {
	if e.History != nil {
		return []*core.Expr{e.History.When, e.History.Value}
	}
	return e.Args
}

// findLevel adds the folds under e, each at the lowest level possible, and returns the level of e.
func (s *foldSchedule) findLevel(e *core.Expr) int {
	level, ok := s.levels[e]
	if ok || e == nil {
		return level
	}
	for _, operand := range listOperands(e) {
		level = max(level, s.findLevel(operand))
	}
	if isReportFold(e) {
		s.folds = append(s.folds, e)
		s.markOperandsRead(e)
		level++
	}
	s.levels[e] = level
	return level
}

func (s *foldSchedule) markOperandsRead(e *core.Expr) {
	for _, operand := range listOperands(e) {
		if operand != nil && !s.isRead[operand] {
			s.isRead[operand] = true
			s.markOperandsRead(operand)
		}
	}
}

// delayUnreadFolds moves each fold that no other reads to the last level of its list, which can spare a pass.
func (s *foldSchedule) delayUnreadFolds() {
	lastLevels := map[*core.Fact]int{}
	for _, e := range s.folds {
		lastLevels[e.Loop.List] = max(lastLevels[e.Loop.List], s.levels[e])
	}
	for _, e := range s.folds {
		if !s.isRead[e] {
			s.levels[e] = lastLevels[e.Loop.List]
		}
	}
}

func (s *foldSchedule) compareFolds(a, b *core.Expr) int {
	return cmp.Or(s.levels[a]-s.levels[b], a.Loop.List.Index-b.Loop.List.Index)
}

// GroupFolds compiles the folds under roots that read only the report. Those over one list share a pass, unless one needs
// another's result. It must come before anything else reads them.
func (b *Builder) GroupFolds(roots []*core.Expr) {
	s := foldSchedule{levels: map[*core.Expr]int{}, isRead: map[*core.Expr]bool{}}
	for _, root := range roots {
		s.findLevel(root)
	}
	s.delayUnreadFolds()
	slices.SortStableFunc(s.folds, s.compareFolds)
	for folds := s.folds; len(folds) > 0; {
		count := 1
		for count < min(len(folds), maxGroupedFolds) && s.compareFolds(folds[0], folds[count]) == 0 {
			count++
		}
		b.emitFolds(b.report, folds[:count])
		folds = folds[count:]
	}
}
