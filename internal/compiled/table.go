package compiled

import (
	"cmp"
	"slices"
)

const (
	// termsWide is the maximum number of terms per condition in a table.
	termsWide = 4
	// With fewer than minProbeLiterals literals on a register, testing each is faster than a lookup.
	minProbeLiterals = 3
)

// termSet is a bit set of a table's terms: word k holds the k-th term of each condition.
type termSet [termsWide]uint64

func (t termSet) intersect(u termSet) termSet {
	return termSet{t[0] & u[0], t[1] & u[1], t[2] & u[2], t[3] & u[3]}
}

const termSetSize = termsWide * 8

// table evaluates up to 64 conditions by clearing the terms that have a false literal.
type table struct {
	present     termSet
	checks      [termsWide][]literalCheck
	boolLookups []boolLookup
	probes      []probe
}

// literalCheck tests one literal. If the literal is false, only the terms in keepMask remain.
type literalCheck struct {
	reg      int
	low      int64
	width    uint64
	keepMask uint64
}

// evaluate returns a bit for each condition that has a true term in frame.
func (t *table) evaluate(frame Frame) int64 {
	remaining := t.present
	if t.probes != nil {
		filterByProbes(t.probes, &remaining, frame)
	}
	if t.boolLookups != nil {
		filterByBoolLookups(t.boolLookups, &remaining, frame)
	}
	return int64(runChecks(t.checks[0], remaining[0], frame) | runChecks(t.checks[1], remaining[1], frame) |
		runChecks(t.checks[2], remaining[2], frame) | runChecks(t.checks[3], remaining[3], frame))
}

// isNarrow reports whether the table has only literal checks, and one term per condition.
func (t *table) isNarrow() bool { return t.present[1] == 0 && t.boolLookups == nil && t.probes == nil }

// runChecks is the inner loop of most policies.
func runChecks(checks []literalCheck, liveTerms uint64, frame Frame) uint64 {
	for _, c := range checks {
		liveTerms = c.filterTerms(liveTerms, frame.Get(c.reg))
	}
	return liveTerms
}

// filterTerms returns the terms of liveTerms that remain for the register value v. It is branch-free.
func (c literalCheck) filterTerms(liveTerms uint64, v int64) uint64 {
	remaining := liveTerms & c.keepMask
	if uint64(v-c.low) <= c.width {
		remaining = liveTerms
	}
	return remaining
}

// termLiteral is a literal with the position of its term in a termSet.
type termLiteral struct {
	literal
	word, bit int
}

func compareRegisters(a, b termLiteral) int { return cmp.Compare(a.reg, b.reg) }

// newTable builds a table for up to 64 conditions of up to termsWide terms each.
func (b *Builder) newTable(conditions []formula) *table {
	var present termSet
	var literals []termLiteral
	for bit, condition := range conditions {
		for word, term := range condition {
			present[word] |= 1 << bit
			for _, l := range term {
				literals = append(literals, termLiteral{l, word, bit})
			}
		}
	}
	slices.SortStableFunc(literals, compareRegisters)
	t := &table{present: present}
	var boolLiteralGroups [][]termLiteral
	for len(literals) > 0 {
		literalCount := 1
		for literalCount < min(len(literals), maxProbeLiterals) && literals[literalCount].reg == literals[0].reg {
			literalCount++
		}
		switch valueRange := b.ranges[literals[0].reg]; {
		case valueRange == span{0, 1} && (literalCount >= minProbeLiterals || literalCount > 1 && present[1] != 0):
			boolLiteralGroups = append(boolLiteralGroups, literals[:literalCount])
		case literalCount >= minProbeLiterals:
			t.probes = append(t.probes, newProbe(literals[:literalCount], valueRange))
		default:
			for _, l := range literals[:literalCount] {
				t.checks[l.word] = addCheck(t.checks[l.word], l)
			}
		}
		literals = literals[literalCount:]
	}
	for group := range slices.Chunk(boolLiteralGroups, 3) {
		t.boolLookups = append(t.boolLookups, newBoolLookup(group))
	}
	if t.probes != nil {
		t.probes = append(t.probes, probe{})
	}
	return t
}

func addCheck(checks []literalCheck, l termLiteral) []literalCheck {
	c := literalCheck{l.reg, l.low, l.width, ^uint64(1 << l.bit)}
	if last := len(checks) - 1; last >= 0 && checks[last].reg == c.reg && checks[last].low == c.low && checks[last].width == c.width {
		checks[last].keepMask &= c.keepMask
		return checks
	}
	return append(checks, c)
}
