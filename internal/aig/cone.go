package aig

import "slices"

// Cone is the part of a system on which some wires depend, on any tick. Its lists are in the order of creation.
type Cone struct {
	Inputs  []Wire
	Latches []*Latch
	Gates   []Wire
	Words   []*Word
	// Cuts holds the cutpoints at which an abstract cone ends.
	Cuts []Wire
	// Constraints holds the constraints of Inputs, and the assumptions of Latches.
	Constraints []Wire
}

// coneBuilder holds the state of a search for a cone.
type coneBuilder struct {
	*System
	Cone
	isAbstract   bool
	isVisited    []bool
	visitedTerms map[*Term]bool
	visitedWords map[*Word]bool
	stack        []Wire
	// deferredCuts holds the cutpoints that were reached, by owner, until a latch of that owner is.
	deferredCuts map[int][]Wire
	activeOwners map[int]bool
}

// FindCone returns the cone of influence of roots. If isAbstract is set, it ends at the cutpoints whose owners have no latch in it.
func (s *System) FindCone(isAbstract bool, roots ...Wire) *Cone {
	b := &coneBuilder{
		System: s, isAbstract: isAbstract, isVisited: make([]bool, len(s.gates)), visitedTerms: map[*Term]bool{}, visitedWords: map[*Word]bool{},
		stack: slices.Clone(roots), deferredCuts: map[int][]Wire{}, activeOwners: map[int]bool{0: true},
	}
	s.Budget.ConsumeSteps(len(s.gates) / 64)
	b.isVisited[0] = true
	for len(b.stack) > 0 {
		w := b.stack[len(b.stack)-1].StripNegation()
		b.stack = b.stack[:len(b.stack)-1]
		if !b.isVisited[w/2] {
			b.isVisited[w/2] = true
			b.visitWire(w)
		}
	}
	for _, cuts := range b.deferredCuts {
		b.Cuts = append(b.Cuts, cuts...)
	}
	for _, wires := range [][]Wire{b.Inputs, b.Gates, b.Cuts, b.Constraints} {
		slices.Sort(wires)
	}
	b.Constraints = slices.Compact(b.Constraints)
	slices.SortFunc(b.Latches, func(x, y *Latch) int { return int(x.Current - y.Current) })
	slices.SortFunc(b.Words, func(x, y *Word) int { return x.Index - y.Index })
	return &b.Cone
}

func (b *coneBuilder) visitWire(w Wire) {
	b.Budget.ConsumeSteps(GateSteps)
	g := b.gates[w/2]
	if g.b != True && b.isAbstract && !b.activeOwners[b.Cutpoints[w]] {
		b.deferredCuts[b.Cutpoints[w]] = append(b.deferredCuts[b.Cutpoints[w]], w)
		return
	}
	b.visitSum(b.Comparisons[w].Sum)
	if g.b != True {
		b.Gates = append(b.Gates, w)
		b.stack = append(b.stack, g.a, g.b)
		return
	}
	b.visitWord(b.words[w])
	if latch := b.latches[w]; latch != nil {
		b.visitLatch(latch)
		return
	}
	b.Inputs = append(b.Inputs, w)
	if g.a != True {
		b.Constraints = append(b.Constraints, g.a)
		b.stack = append(b.stack, g.a)
	}
}

func (b *coneBuilder) visitLatch(latch *Latch) {
	b.Latches = append(b.Latches, latch)
	b.stack = append(b.stack, latch.Next, latch.Assumption)
	if latch.Assumption != True {
		b.Constraints = append(b.Constraints, latch.Assumption)
	}
	b.activeOwners[latch.Owner] = true
	for _, cut := range b.deferredCuts[latch.Owner] {
		b.isVisited[cut/2] = false
		b.stack = append(b.stack, cut)
	}
	delete(b.deferredCuts, latch.Owner)
}

func (b *coneBuilder) visitWord(word *Word) {
	if word != nil && !b.visitedWords[word] {
		b.visitedWords[word] = true
		b.Words = append(b.Words, word)
		b.stack = append(b.stack, word.Bits...)
		b.visitSum(word.Next)
	}
}

func (b *coneBuilder) visitSum(sum Sum) {
	for _, addend := range sum.Addends {
		if b.visitedTerms[addend.Term] {
			continue
		}
		b.visitedTerms[addend.Term] = true
		b.visitWord(addend.Word)
		b.stack = append(b.stack, addend.Bits...)
		for _, termCase := range addend.Cases {
			b.stack = append(b.stack, termCase.When)
			b.visitSum(termCase.Value)
		}
	}
}

// GetSize returns the number of inputs, latches and gates.
func (c *Cone) GetSize() int { return len(c.Inputs) + len(c.Latches) + len(c.Gates) + len(c.Cuts) }
