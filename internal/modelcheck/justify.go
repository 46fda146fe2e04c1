package modelcheck

import "github.com/bridle/bridle/internal/aig"

// linearSteps is the cost of one operation on linear forms.
const linearSteps = 15

// The ranks of wires by what they read. A justification prefers a low one.
const (
	readsInputs = iota
	readsFlags
	readsWords
)

// justifier finds conditions on the latches and the words, all true in the last solution, under which some wires keep their values.
// The inputs that belong to no word are held at their values.
type justifier struct {
	*problem
	ranks []uint8  // by gate
	marks []uint32 // by gate: epoch once it is justified, and epoch-1 while its comparison is being resolved
	epoch uint32
	// isBitLevel makes it ignore the meanings of comparisons.
	isBitLevel bool

	latches      []aig.Wire // each is negated if it is false
	inequalities []linear
	values       map[*aig.Word]int64
	pinnedWords  map[*aig.Word]bool // the input words that must keep their values
	termForms    map[*aig.Term]linear
}

func (p *problem) newJustifier() *justifier {
	j := &justifier{problem: p, ranks: make([]uint8, p.GetGateCount()), marks: make([]uint32, p.GetGateCount())}
	p.Budget.ConsumeSteps(p.GetGateCount()/16 + p.GetSize())
	for _, latch := range p.Latches {
		j.ranks[latch.Current.GetGateIndex()] = readsFlags
		if p.FindWord(latch.Current) != nil {
			j.ranks[latch.Current.GetGateIndex()] = readsWords
		}
	}
	for _, output := range p.Gates {
		a, b, _ := p.GetOperands(output)
		j.ranks[output.GetGateIndex()] = max(j.ranks[a.GetGateIndex()], j.ranks[b.GetGateIndex()])
	}
	return j
}

// reset discards all conditions, and then justifies the constraints.
func (j *justifier) reset(isBitLevel bool) {
	j.epoch += 2
	j.isBitLevel, j.latches, j.inequalities = isBitLevel, nil, nil
	j.values, j.pinnedWords, j.termForms = map[*aig.Word]int64{}, map[*aig.Word]bool{}, map[*aig.Term]linear{}
	for _, constraint := range j.constraints {
		j.justifyWire(constraint)
	}
	for _, input := range j.Inputs {
		if j.ReadWire(input) && j.FindWord(input) == nil {
			j.justifyWire(j.GetConstraint(input))
		}
	}
	j.Budget.ConsumeSteps(len(j.Inputs))
}

// readWord returns the value of word in the last solution.
func (j *justifier) readWord(word *aig.Word) int64 {
	value, exists := j.values[word]
	if !exists {
		value = j.ReadBits(word.Bits)
		j.values[word] = value
	}
	return value
}

func (j *justifier) justifyWire(w aig.Wire) {
	index := w.GetGateIndex()
	if index == 0 || j.marks[index] == j.epoch {
		return
	}
	j.Budget.ConsumeSteps(3)
	w = w.StripNegation()
	// A gate may be an operand of the comparison that it stands for. It is then justified as a gate.
	if comparison, exists := j.Comparisons[w]; exists && !j.isBitLevel && j.marks[index] != j.epoch-1 {
		j.marks[index] = j.epoch - 1
		if j.justifyComparison(comparison) || j.marks[index] == j.epoch {
			j.marks[index] = j.epoch
			return
		}
	}
	j.marks[index] = j.epoch
	switch a, b, isGate := j.GetOperands(w); {
	case isGate && j.ReadWire(w):
		j.justifyWire(a)
		j.justifyWire(b)
	case isGate && (j.ReadWire(a) || !j.ReadWire(b) && j.getCost(b) < j.getCost(a)):
		j.justifyWire(b)
	case isGate:
		j.justifyWire(a)
	case j.FindLatch(w) != nil:
		j.latches = append(j.latches, w.NegateIf(!j.ReadWire(w)))
	case j.FindWord(w) != nil:
		j.pinnedWords[j.FindWord(w)] = true
	}
}

func (j *justifier) getCost(w aig.Wire) int {
	if j.marks[w.GetGateIndex()] == j.epoch {
		return -1
	}
	return int(j.ranks[w.GetGateIndex()])
}

// justifyComparison adds an inequality that decides comparison. It returns false if the meaning disagrees with the gate, as it may
// where an operand is unused.
func (j *justifier) justifyComparison(comparison aig.Comparison) bool {
	form := j.resolveSum(comparison.Sum)
	value := form.evaluate(j.readWord)
	if isTrue := value == 0 || value > 0 && !comparison.IsEquality; form.hasOverflowed || isTrue != j.ReadWire(comparison.Output) {
		return false
	}
	switch {
	case value < 0:
		j.addInequality(form.negate().addConstant(-1))
	case !comparison.IsEquality:
		j.addInequality(form)
	case value > 0:
		j.addInequality(form.addConstant(-1))
	default:
		j.addInequality(form)
		j.addInequality(form.negate())
	}
	return true
}

func (j *justifier) addInequality(inequality linear) {
	if len(inequality.terms) > 0 || inequality.hasOverflowed {
		j.inequalities = append(j.inequalities, inequality)
	}
}

// resolveSum returns the linear form that sum equals under the conditions, to which it adds what that needs.
func (j *justifier) resolveSum(sum aig.Sum) linear {
	form := linear{constant: sum.Constant}
	for _, addend := range sum.Addends {
		j.Budget.ConsumeSteps(linearSteps)
		termForm, exists := j.termForms[addend.Term]
		if !exists {
			termForm = j.resolveTerm(addend.Term)
			j.termForms[addend.Term] = termForm
			if word := addend.Word; word != nil && word.IsState() {
				j.justifyWire(j.FindLatch(word.Bits[0]).Assumption)
			}
		}
		form = form.addMultiple(addend.Factor, termForm)
	}
	return form
}

func (j *justifier) resolveTerm(t *aig.Term) linear {
	switch {
	case t.Word != nil:
		return newWordForm(t.Word)
	case t.Bits != nil:
		return j.resolveBits(t.Bits)
	}
	var forms []linear
	for _, termCase := range t.Cases {
		j.justifyWire(termCase.When)
		if j.ReadWire(termCase.When) {
			forms = append(forms, j.resolveSum(termCase.Value))
			if !t.IsMinimum {
				break
			}
		}
	}
	lowest := forms[0]
	for _, form := range forms {
		// On a tie, the form with more words is the one that a loop follows.
		if difference := form.evaluate(j.readWord) - lowest.evaluate(j.readWord); difference < 0 || difference == 0 && len(form.terms) > len(lowest.terms) {
			lowest = form
		}
	}
	for _, form := range forms {
		j.addInequality(form.addMultiple(-1, lowest))
	}
	return lowest
}

// resolveBits justifies each of bits, and returns their value.
func (j *justifier) resolveBits(bits aig.BitVector) linear {
	for _, bit := range bits {
		j.justifyWire(bit)
	}
	return linear{constant: j.ReadBits(bits)}
}

// resolveNext returns form on the next tick, in terms of the words of this one.
func (j *justifier) resolveNext(form linear) linear {
	next := linear{constant: form.constant}
	for _, t := range form.terms {
		if j.isBitLevel {
			next = next.addMultiple(t.factor, j.resolveBits(t.word.NextBits))
		} else {
			next = next.addMultiple(t.factor, j.resolveSum(t.word.Next))
		}
	}
	return next
}
