package modelcheck

import (
	"math"
	"slices"

	"github.com/bridle/bridle/internal/aig"
)

// stimulus is the inputs of a tick, as a function of the state.
type stimulus struct {
	trueInputs []aig.Wire
	// formulas overrides the values of some input words.
	formulas []formula
}

// formula gives a word a value that depends on the state.
type formula struct {
	word  *aig.Word
	value linear
}

// predecessor is a set of states from which a stimulus leads into a target cube.
type predecessor struct {
	cube cube
	stimulus
	// isLoop means that the stimulus is repeated until the target is reached.
	isLoop bool
}

// findPredecessor generalises the state of the last solution, whose next state is in target, by model-based projection.
func (j *justifier) findPredecessor(target cube, table *literalTable) predecessor {
	trueInputs := filterWires(j.Inputs, j.ReadWire)
	for isBitLevel := false; ; isBitLevel = true {
		j.reset(isBitLevel)
		var goals []linear
		for _, l := range target {
			if len(l.inequality.terms) == 0 {
				j.justifyWire(l.next)
			} else {
				goals = append(goals, j.resolveNext(l.inequality))
			}
		}
		latches := slices.Clone(j.latches)
		inequalities, formulas := j.eliminateInputs(slices.Concat(j.inequalities, goals), false)
		if !isBitLevel {
			if loop, loopFormulas := j.accelerateLoop(target); loop != nil {
				return predecessor{table.newCube(j.latches, loop), stimulus{trueInputs, loopFormulas}, true}
			}
		}
		if isBitLevel || j.areAllTrue(inequalities) {
			return predecessor{table.newCube(latches, inequalities), stimulus{trueInputs, formulas}, false}
		}
	}
}

// areAllTrue reports whether each of inequalities is true in the last solution.
func (j *justifier) areAllTrue(inequalities []linear) bool {
	return !slices.ContainsFunc(inequalities, func(f linear) bool { return f.hasOverflowed || f.evaluate(j.readWord) < 0 })
}

// eliminateInputs replaces each input word in inequalities by a formula under which they stay true. If keepsValues is set, each
// formula has the value that its word has in the last solution.
func (j *justifier) eliminateInputs(inequalities []linear, keepsValues bool) (remaining []linear, formulas []formula) {
	for {
		word := findLinkedInput(inequalities)
		if word == nil {
			break
		}
		j.Budget.ConsumeSteps(linearSteps + 2*len(inequalities))
		inequalities = append(inequalities, newWordForm(word).addConstant(-word.Min), newWordForm(word).negate().addConstant(word.Max))
		value := j.chooseFormula(word, inequalities, keepsValues)
		for i := range inequalities {
			inequalities[i] = inequalities[i].substitute(word, value)
		}
		for i := range formulas {
			formulas[i].value = formulas[i].value.substitute(word, value)
		}
		formulas = append(formulas, formula{word, value})
	}
	for i := range formulas {
		formulas[i].value = j.substituteInputs(formulas[i].value, nil)
	}
	return slices.DeleteFunc(inequalities, func(f linear) bool { return !f.readsState() && !f.hasOverflowed }), formulas
}

// findLinkedInput returns an input word that shares one of inequalities with a state word, or nil.
func findLinkedInput(inequalities []linear) *aig.Word {
	for _, inequality := range inequalities {
		if i := slices.IndexFunc(inequality.terms, func(t term) bool { return !t.word.IsState() }); i >= 0 && inequality.readsState() {
			return inequality.terms[i].word
		}
	}
	return nil
}

// substituteInputs replaces each input word of form by its entry in formulas, or else by its value in the last solution.
func (j *justifier) substituteInputs(form linear, formulas []formula) linear {
	for _, f := range formulas {
		form = form.substitute(f.word, f.value)
	}
	for _, t := range form.terms {
		if !t.word.IsState() {
			form = form.substitute(t.word, linear{constant: j.readWord(t.word)})
		}
	}
	return form
}

// chooseFormula returns the tightest lower or upper bound that inequalities give word, or else its value.
func (j *justifier) chooseFormula(word *aig.Word, inequalities []linear, keepsValue bool) linear {
	value := linear{constant: j.readWord(word)}
	var bounds [2]linear
	slacks := [2]int64{math.MaxInt64, math.MaxInt64}
	for _, inequality := range inequalities {
		factor := inequality.getFactor(word)
		if factor == 0 {
			continue
		}
		if len(inequality.terms) == 1 {
			inequality = inequality.reduceFactors()
			factor = inequality.getFactor(word)
		}
		if getAbsolute(factor) != 1 || j.pinnedWords[word] {
			return value
		}
		side, slack := (1-factor)/2, inequality.evaluate(j.readWord)
		if slack < slacks[side] || slack == slacks[side] && inequality.readsState() == keepsValue {
			slacks[side], bounds[side] = slack, newWordForm(word).addMultiple(-factor, inequality)
		}
	}
	for side, bound := range bounds {
		if keepsValue && slacks[side] == 0 && bound.readsState() || !keepsValue && len(bound.terms) == 0 {
			return bound
		}
	}
	switch {
	case keepsValue:
		return value
	case slacks[0] <= slacks[1]:
		return bounds[0]
	}
	return bounds[1]
}
