package aig

// System is a transition system: a circuit in which some inputs are latches. Every latch is false on the first tick.
//
// Its words, and the meanings of its comparisons, repeat what the gates say in terms of integers. They guide the search for a
// proof, and no proof depends on their being correct.
type System struct {
	*Circuit
	// Comparisons holds the meanings of some gates, by their outputs.
	Comparisons map[Wire]Comparison
	// Cutpoints holds the outputs of the gates that an abstraction may replace by inputs, each with its owner. An abstraction
	// keeps those whose owner has a latch in it.
	Cutpoints map[Wire]int

	latches map[Wire]*Latch
	words   map[Wire]*Word // by each of their inputs
	count   int            // of words
}

// Latch is one bit of state.
type Latch struct {
	Name          string
	Current, Next Wire
	Owner         int // zero if it owns no cutpoint
	// Assumption restricts the runs of each cone that has the latch. Unlike its constraint, it need not be an invariant.
	Assumption Wire
}

// Word is an integer from Min to Max whose bits are inputs, or latches, or their negations, or constants.
type Word struct {
	Name     string
	Index    int
	Min, Max int64
	Bits     BitVector
	// NextBits and Next are its value on the next tick. NextBits is nil for an input.
	NextBits BitVector
	Next     Sum
}

// IsState reports whether the bits of w are latches.
func (w *Word) IsState() bool { return w.NextBits != nil }

// Sum is a linear combination of terms, plus a constant.
type Sum struct {
	Constant int64
	Addends  []Addend
}

// Addend is a multiple of a term.
type Addend struct {
	Factor int64
	*Term
}

// Term is an integer. Exactly one of Word, Cases and Bits is set.
type Term struct {
	Word *Word
	// Cases has at least one condition that is always true. The term is the value of the first case whose condition is true or,
	// with IsMinimum, the lowest such value.
	Cases     []Case
	IsMinimum bool
	// Bits is the value of a term that is not piecewise linear.
	Bits BitVector
}

// Case is a value of a term, and the condition for it.
type Case struct {
	When  Wire
	Value Sum
}

// Comparison says that Output is true if Sum is not negative or, with IsEquality, if it is zero.
type Comparison struct {
	Output     Wire
	Sum        Sum
	IsEquality bool
}

// NewSystem returns a system over circuit, with no latches.
func NewSystem(circuit *Circuit) *System {
	return &System{Circuit: circuit, Comparisons: map[Wire]Comparison{}, Cutpoints: map[Wire]int{}, latches: map[Wire]*Latch{}, words: map[Wire]*Word{}}
}

// AddLatch turns the input of w into a latch. It keeps its value until Next is set.
func (s *System) AddLatch(name string, w Wire) *Latch {
	latch := &Latch{Name: name, Current: w.StripNegation(), Next: w.StripNegation()}
	s.latches[latch.Current] = latch
	return latch
}

// FindLatch returns the latch of w, or nil.
func (s *System) FindLatch(w Wire) *Latch { return s.latches[w.StripNegation()] }

// AddWord declares that bits hold an integer from low to high.
func (s *System) AddWord(bits BitVector, low, high int64) *Word {
	word := &Word{Index: s.count, Min: low, Max: high, Bits: bits}
	s.count++
	for _, bit := range bits {
		if bit.GetGateIndex() != 0 {
			s.words[bit.StripNegation()] = word
		}
	}
	return word
}

// FindWord returns the word that has w, or its negation, as a bit. It returns nil if there is none.
func (s *System) FindWord(w Wire) *Word { return s.words[w.StripNegation()] }

// AddComparison records the meaning of a gate, unless it has one.
func (s *System) AddComparison(comparison Comparison) {
	output := comparison.Output.StripNegation()
	if _, exists := s.Comparisons[output]; !exists && output != True {
		s.Comparisons[output] = comparison
	}
}
