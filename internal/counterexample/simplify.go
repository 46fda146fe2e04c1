package counterexample

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// Replay runs the real runtime on a run. It returns the number of ticks up to and including the first that shows the fault, or
// zero if none does.
type Replay func(*Run) int

// maxSimplifyWork bounds the work of Simplify. A replayed tick costs its number of readings, plus tickWork.
const maxSimplifyWork, tickWork = 8_000_000, 30

// simplifier keeps each edit of a run after which it still shows the fault.
type simplifier struct {
	run           Run
	replay        Replay
	remainingWork int
}

// An input copies one part of source to target, and reports whether that changed target.
type input func(target *Tick, source Tick) bool

// Simplify returns a run that shows the same fault as run, with fewer ticks, orders, outcomes and changes where it finds one.
// neutral holds the readings to prefer.
func Simplify(run *Run, neutral []int64, replay Replay) *Run {
	s := &simplifier{run: *run, replay: replay, remainingWork: maxSimplifyWork}
	s.tryEdit(func(*Run) bool { return true })
	inputs := listInputs(run.Facts)
	for _, copyInput := range inputs {
		s.makeConstant(copyInput, Tick{Readings: neutral})
	}
	s.removeSettings()
	s.removeTicks()
	for _, copyInput := range inputs {
		s.removeChanges(copyInput, Tick{Readings: neutral})
	}
	s.removeTicks()
	s.removeSettings()
	s.tryEdit(func(run *Run) bool { return replaceSlice(&run.Ticks[0].Outcomes, nil) })
	return &s.run
}

func listInputs(facts []*core.Fact) []input {
	inputs := []input{
		func(target *Tick, source Tick) bool { return replaceSlice(&target.Preferred, source.Preferred) },
		func(target *Tick, source Tick) bool { return replaceSlice(&target.Standing, source.Standing) },
		func(target *Tick, source Tick) bool { return replaceSlice(&target.Outcomes, source.Outcomes) },
	}
	for _, fact := range facts {
		inputs = append(inputs, func(target *Tick, source Tick) bool {
			if slices.Equal(fact.Live(target.Readings), fact.Live(source.Readings)) {
				return false
			}
			target.Readings = slices.Clone(target.Readings)
			copy(target.Readings[fact.Slot:], fact.Live(source.Readings))
			return true
		})
	}
	return inputs
}

func replaceSlice[T comparable](target *[]T, source []T) (isChanged bool) {
	isChanged = !slices.Equal(*target, source)
	*target = source
	return isChanged
}

// tryEdit applies edit to a copy of the run, and keeps that if it is changed and still shows the fault.
func (s *simplifier) tryEdit(edit func(*Run) bool) bool {
	if s.remainingWork < 0 {
		return false
	}
	candidate := s.run
	candidate.Ticks = slices.Clone(s.run.Ticks)
	s.remainingWork -= len(candidate.Ticks)
	if !edit(&candidate) {
		return false
	}
	s.remainingWork -= len(candidate.Ticks) * (tickWork + len(s.run.Ticks[0].Readings))
	tickCount := s.replay(&candidate)
	if tickCount > 0 {
		candidate.Ticks = candidate.Ticks[:tickCount]
		s.run = candidate
	}
	return tickCount > 0
}

// tryCopy gives the ticks from start up to end the input of source. It reports whether they then have it.
func (s *simplifier) tryCopy(copyInput input, source Tick, start, end int) bool {
	isChanged := false
	return s.tryEdit(func(run *Run) bool {
		for i := start; i < min(end, len(run.Ticks)); i++ {
			isChanged = copyInput(&run.Ticks[i], source) || isChanged
		}
		return isChanged
	}) || !isChanged
}

func (s *simplifier) makeConstant(copyInput input, neutral Tick) {
	ticks := s.run.Ticks
	for _, source := range []Tick{neutral, ticks[len(ticks)-1], ticks[len(ticks)/2], ticks[0]} {
		if s.tryCopy(copyInput, source, 0, len(ticks)) {
			return
		}
	}
}

// removeChanges gives each stretch of ticks on which an input is constant the value of a neighbour, or else the neutral one.
func (s *simplifier) removeChanges(copyInput input, neutral Tick) {
	for start := 0; start < len(s.run.Ticks) && s.remainingWork >= 0; {
		ticks, end := s.run.Ticks, start+1
		for end < len(ticks) && !copyInput(new(ticks[end]), ticks[start]) {
			end++
		}
		isRemoved := start > 0 && s.tryCopy(copyInput, ticks[start-1], start, end) || end < len(ticks) && s.tryCopy(copyInput, ticks[end], start, end)
		if !isRemoved {
			s.tryCopy(copyInput, neutral, start, end)
		}
		start = end
	}
}

// removeTicks removes blocks of ticks, of falling sizes. In a long run it tries only the first blocks of each size.
func (s *simplifier) removeTicks() {
	const maxFailuresPerSize = 8
	for size := len(s.run.Ticks) / 2; size > 0; size /= 2 {
		for start, failureCount := 0, 0; start+size < len(s.run.Ticks) && failureCount < maxFailuresPerSize; {
			isRemoved := s.tryEdit(func(run *Run) bool {
				run.Ticks = slices.Delete(run.Ticks, start, start+size)
				return true
			})
			if !isRemoved {
				start += size
				failureCount++
			}
		}
	}
}

// removeSettings removes each param and each order that the fault does not need, and the repetition of orders.
func (s *simplifier) removeSettings() {
	for _, param := range s.run.Params {
		s.tryEdit(func(run *Run) bool {
			run.Params = slices.DeleteFunc(slices.Clone(run.Params), func(p Param) bool { return p.Name == param.Name })
			return true
		})
	}
	isTried := map[Order]bool{}
	for _, tick := range s.run.Ticks {
		for _, order := range tick.Standing {
			if !isTried[order] {
				isTried[order] = true
				s.tryEdit(func(run *Run) bool { return removeOrder(run, order) })
			}
		}
	}
	s.tryEdit(func(run *Run) bool {
		isChanged := run.RepeatsOrders
		run.RepeatsOrders = false
		return isChanged
	})
}

func removeOrder(run *Run, order Order) (isChanged bool) {
	for i := range run.Ticks {
		remaining := slices.DeleteFunc(slices.Clone(run.Ticks[i].Standing), func(o Order) bool { return o == order })
		isChanged = replaceSlice(&run.Ticks[i].Standing, remaining) || isChanged
	}
	return isChanged
}
