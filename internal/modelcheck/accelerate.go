package modelcheck

import (
	"slices"

	"github.com/bridle/bridle/internal/aig"
)

// accelerateLoop tests whether the step of the last solution can repeat: it keeps the latches that matter, and adds a constant to
// each word that does. If so, it returns the inequalities that, with j.latches, hold in the states from which any number of such
// steps lead into target, and the formulas of the inputs. The justifier must hold the conditions of one step into target.
func (j *justifier) accelerateLoop(target cube) (inequalities []linear, formulas []formula) {
	var goals []linear
	for _, l := range target {
		if len(l.inequality.terms) > 0 {
			goals = append(goals, l.inequality)
		} else if !j.ReadWire(l.current) {
			return nil, nil
		}
	}
	if goals == nil {
		return nil, nil
	}
	for _, l := range target {
		if len(l.inequality.terms) == 0 {
			j.justifyWire(l.current)
		}
	}
	updates := j.closeUnderStep(goals)
	if updates == nil {
		return nil, nil
	}
	guards, formulas := j.eliminateInputs(slices.Clone(j.inequalities), true)
	increments := map[*aig.Word]int64{}
	for _, update := range updates {
		change := j.substituteInputs(update.value, formulas).addMultiple(-1, newWordForm(update.word))
		increments[update.word] = change.evaluate(j.readWord)
		// The step adds the same increment again only while change keeps its value.
		change = change.addConstant(-increments[update.word])
		guards = append(guards, change, change.negate())
	}
	getIncrement := func(word *aig.Word) int64 { return increments[word] }
	inequalities = j.eliminateCount(guards, goals, getIncrement)
	includesEarlierState := !slices.ContainsFunc(inequalities, func(f linear) bool {
		return f.evaluate(func(word *aig.Word) int64 { return j.readWord(word) - increments[word] }) < 0
	})
	if !j.areAllTrue(inequalities) || !includesEarlierState {
		return nil, nil
	}
	return inequalities, formulas
}

// closeUnderStep adds conditions until they fix the next value of every latch and word that they, or goals, read. It returns the
// next values of those words, or nil if one of the latches changes.
func (j *justifier) closeUnderStep(goals []linear) (updates []formula) {
	isUpdated := map[*aig.Word]bool{}
	forms := slices.Clone(goals)
	for latchCount, inequalityCount := 0, 0; latchCount < len(j.latches) || inequalityCount < len(j.inequalities) || len(forms) > 0; {
		for ; latchCount < len(j.latches); latchCount++ {
			current := j.latches[latchCount]
			next := j.FindLatch(current).Next.NegateIf(current.IsNegated())
			if !j.ReadWire(next) {
				return nil
			}
			j.justifyWire(next)
		}
		pending := append(forms, j.inequalities[inequalityCount:]...) //nolint:gocritic // forms is not used again
		forms, inequalityCount = nil, len(j.inequalities)
		for _, form := range pending {
			for _, t := range form.terms {
				if t.word.IsState() && !isUpdated[t.word] {
					isUpdated[t.word] = true
					next := j.resolveSum(t.word.Next)
					updates, forms = append(updates, formula{t.word, next}), append(forms, next)
				}
			}
		}
	}
	return updates
}

// countBound says that form + slope × n is not negative, where n is the number of steps of a loop.
type countBound struct {
	form  linear
	slope int64
}

// eliminateCount returns inequalities which imply that, for some n ≥ 1, guards hold before each of n steps and goals hold after
// the last. A guard is linear, so it holds on every step if it holds on the first and the last.
func (j *justifier) eliminateCount(guards, goals []linear, getIncrement func(*aig.Word) int64) []linear {
	computeSlope := func(form linear) int64 { return form.evaluate(getIncrement) - form.constant }
	inequalities := slices.Clone(guards)
	lowerBounds := []countBound{{linear{constant: -1}, 1}}
	var upperBounds []countBound
	for _, guard := range guards {
		if slope := computeSlope(guard); slope < 0 {
			upperBounds = append(upperBounds, countBound{guard.addConstant(-slope), slope})
		}
	}
	for _, goal := range goals {
		switch slope := computeSlope(goal); {
		case slope > 0:
			lowerBounds = append(lowerBounds, countBound{goal, slope})
		case slope < 0:
			upperBounds = append(upperBounds, countBound{goal, slope})
		default:
			inequalities = append(inequalities, goal)
		}
	}
	j.Budget.ConsumeSteps(linearSteps * len(lowerBounds) * len(upperBounds))
	for _, lower := range lowerBounds {
		for _, upper := range upperBounds {
			// The offset is that of the dark shadow, which leaves an integer between the two bounds.
			offset := (lower.slope - 1) * (upper.slope + 1)
			inequalities = append(inequalities, linear{constant: offset}.addMultiple(-upper.slope, lower.form).addMultiple(lower.slope, upper.form))
		}
	}
	return inequalities
}
