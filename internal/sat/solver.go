// Package sat is an incremental SAT solver whose work is bounded by a count of steps.
package sat

import "slices"

// Solver is a SAT solver that learns a clause from each conflict. Bridle has its own because a verdict must
// not depend on the machine: this one counts its steps, and has no clock and no floating point.
type Solver struct {
	budget Budget
	steps  int // not yet charged to the budget

	variables       []variable // the first is the constant true
	values          []int8     // by literal: 1 if true, -1 if false, 0 if unassigned
	watches         [][]watch  // by literal: the clauses to look at when it becomes false
	watchPool       []watch    // preallocated storage for the watch lists of new literals
	clauses         []Literal  // each is its size, its glue and its literals
	learnedCount    int
	maxLearnedCount int // the learnedCount that triggers reduceClauses
	isUnsatisfiable bool

	trail      []Literal
	propagated int
	decisions  []int     // where each level starts on the trail
	assumed    []Literal // the decisions of the first levels

	// The decision queue is ordered by last conflict. All variables after cursor are assigned.
	queueTail, cursor int32
	enqueueCount      int

	learnedClause []Literal
	marked        []int32
	// The glue of a clause is its number of decision levels. These are its fast and slow moving averages.
	recentGlue, averageGlue int64
}

// A Literal is twice a variable's number, plus one if it is negated.
type Literal int32

type variable struct {
	level, reason  int32
	previous, next int32
	enqueueTime    int
	phase          Literal // the saved sign of its last assignment
	mark           uint8
}

type watch struct {
	blocker Literal // if this literal is true, so is the clause
	clause  int32   // negated if it has only the two literals
}

const (
	minRestartConflicts = 100 // the conflicts between two restarts, at least
	clauseHeaderSize    = 2   // the size and the glue
	noClause            = 0
)

// Reset removes all variables and clauses, and keeps their allocations.
func (s *Solver) Reset() {
	*s = Solver{
		budget: s.budget, steps: s.steps, maxLearnedCount: 2000,
		variables: append(s.variables[:0], variable{}), values: append(s.values[:0], 1, -1), watches: s.watches, watchPool: s.watchPool,
		clauses: append(s.clauses[:0], 0), trail: s.trail[:0], decisions: s.decisions[:0], assumed: s.assumed[:0], learnedClause: s.learnedClause, marked: s.marked,
	}
}

// Reserve preallocates the variables and clauses for the given number of gates.
func (s *Solver) Reserve(gates int) {
	const clauseWords = 3*clauseHeaderSize + 7
	s.variables, s.values, s.trail = slices.Grow(s.variables, gates), slices.Grow(s.values, 2*gates), slices.Grow(s.trail, len(s.variables)+gates)
	s.watches, s.clauses = slices.Grow(s.watches, 2*gates), slices.Grow(s.clauses, clauseWords*gates)
}

// NewVariable returns the literal of a new variable, whose first decision is initialPhase.
func (s *Solver) NewVariable(initialPhase bool) Literal {
	const initialWatchCapacity = 4
	v := int32(len(s.variables))
	s.variables, s.values = append(s.variables, variable{phase: getSignBit(initialPhase)}), append(s.values, 0, 0)
	for len(s.watches) < len(s.values) {
		if len(s.watchPool) < initialWatchCapacity {
			s.watchPool = make([]watch, initialWatchCapacity*min(64+len(s.watches), 1<<14))
		}
		s.watches, s.watchPool = append(s.watches, s.watchPool[:0:initialWatchCapacity]), s.watchPool[initialWatchCapacity:]
	}
	s.watches[2*v], s.watches[2*v+1] = s.watches[2*v][:0], s.watches[2*v+1][:0]
	s.enqueue(v)
	s.cursor = v
	return Literal(2 * v)
}

func (s *Solver) enqueue(v int32) {
	s.enqueueCount++
	state := &s.variables[v]
	state.previous, state.next, state.enqueueTime = s.queueTail, 0, s.enqueueCount
	s.variables[s.queueTail].next, s.queueTail = v, v
}

// AddClause adds the disjunction of literals, which must have distinct variables.
func (s *Solver) AddClause(literals ...Literal) {
	s.backtrack(0)
	unassigned := s.learnedClause[:0]
	for _, l := range literals {
		if s.values[l] > 0 {
			return
		} else if s.values[l] == 0 {
			unassigned = append(unassigned, l)
		}
	}
	s.learnedClause = unassigned
	switch len(unassigned) {
	case 0:
		s.isUnsatisfiable = true
	case 1:
		s.assign(unassigned[0], noClause)
	default:
		s.attachClause(unassigned, 0)
	}
}

func (s *Solver) attachClause(literals []Literal, glue int) (clause int32) {
	clause = int32(len(s.clauses))
	s.clauses = append(append(s.clauses, Literal(len(literals)), Literal(glue)), literals...)
	a, b, watched := literals[0], literals[1], clause
	if len(literals) == 2 {
		watched = -clause
	}
	s.watches[a], s.watches[b] = append(s.watches[a], watch{b, watched}), append(s.watches[b], watch{a, watched})
	return clause
}

func (s *Solver) getLiterals(clause int32) []Literal {
	return s.clauses[clause+clauseHeaderSize:][:s.clauses[clause]]
}

func (s *Solver) assign(l Literal, reason int32) {
	state := &s.variables[l/2]
	state.level, state.reason, state.phase = int32(len(s.decisions)), reason, l&1
	s.values[l], s.values[l^1] = 1, -1
	s.trail = append(s.trail, l)
}

func (s *Solver) backtrack(level int) {
	if len(s.decisions) <= level {
		return
	}
	start, latest := s.decisions[level], s.variables[s.cursor].enqueueTime
	for _, l := range s.trail[start:] {
		s.values[l], s.values[l^1] = 0, 0
		if enqueueTime := s.variables[l/2].enqueueTime; enqueueTime > latest {
			s.cursor, latest = int32(l/2), enqueueTime
		}
	}
	s.trail, s.decisions, s.propagated = s.trail[:start], s.decisions[:level], start
}

// propagate performs unit propagation, and returns a conflicting clause or noClause.
func (s *Solver) propagate() (conflict int32) {
	values := s.values
	for ; s.propagated < len(s.trail) && conflict == noClause; s.propagated++ {
		falseLiteral := s.trail[s.propagated] ^ 1
		watches, retained := s.watches[falseLiteral], 0
		s.steps += 2 + len(watches)
		for _, w := range watches {
			if conflict == noClause && values[w.blocker] <= 0 {
				if w.clause > 0 && s.moveWatch(falseLiteral, &w) {
					continue
				}
				if clause := max(w.clause, -w.clause); values[w.blocker] < 0 {
					conflict = clause
				} else if values[w.blocker] == 0 {
					s.assign(w.blocker, clause)
				}
			}
			watches[retained] = w
			retained++
		}
		s.watches[falseLiteral] = watches[:retained]
	}
	return conflict
}

// moveWatch moves w to a literal that is not false. If it does not move, w.blocker is the clause's other watched literal.
func (s *Solver) moveWatch(falseLiteral Literal, w *watch) (moved bool) {
	literals := s.getLiterals(w.clause)
	w.blocker = literals[0] ^ literals[1] ^ falseLiteral
	if s.values[w.blocker] > 0 {
		return false
	}
	i := 2
	for i < len(literals) && s.values[literals[i]] < 0 {
		i++
	}
	s.steps += 1 + i/8
	if i == len(literals) {
		return false
	}
	next := literals[i]
	literals[0], literals[1], literals[i] = w.blocker, next, falseLiteral
	s.watches[next] = append(s.watches[next], *w)
	return true
}

// Solve reports whether the clauses and some assumptions can all be true. If so, IsTrue reads the solution.
// The assumptions that it starts with in common with the last call are not propagated again.
func (s *Solver) Solve(assumptions []Literal) bool {
	shared := 0
	for shared < min(len(s.assumed), len(assumptions)) && s.assumed[shared] == assumptions[shared] {
		shared++
	}
	s.backtrack(shared)
	s.assumed = append(s.assumed[:shared], assumptions[shared:]...)
	for conflicts := 0; !s.isUnsatisfiable; {
		steps := s.steps
		s.steps = 0
		s.budget.ConsumeSteps(steps)
		switch conflict, level := s.propagate(), len(s.decisions); {
		case conflict != noClause && level == 0:
			s.isUnsatisfiable = true
		case conflict != noClause:
			s.learnClause(conflict)
			conflicts++
		case s.learnedCount > s.maxLearnedCount:
			s.reduceClauses()
		case conflicts > minRestartConflicts && s.recentGlue > s.averageGlue+s.averageGlue/8:
			conflicts = 0
			s.backtrack(len(assumptions))
		case level < len(assumptions) && s.values[assumptions[level]] < 0:
			return false
		case level < len(assumptions):
			s.decide(assumptions[level])
		case !s.decideNextVariable():
			return true
		}
	}
	return false
}

func (s *Solver) decide(l Literal) {
	s.decisions = append(s.decisions, len(s.trail))
	if s.values[l] == 0 {
		s.assign(l, noClause)
	}
}

// decideNextVariable decides the unassigned variable with the most recent conflict, and reports whether there was one.
func (s *Solver) decideNextVariable() bool {
	for ; s.cursor != 0 && s.values[2*s.cursor] != 0; s.steps++ {
		s.cursor = s.variables[s.cursor].previous
	}
	if s.cursor != 0 {
		s.decide(Literal(2*s.cursor) | s.variables[s.cursor].phase)
	}
	return s.cursor != 0
}

// NewSolver returns a solver with no variables, whose work is charged to budget.
func NewSolver(budget Budget) *Solver {
	s := &Solver{budget: budget}
	s.Reset()
	return s
}

// AddSteps adds steps to those that the next call of Solve charges to the budget.
func (s *Solver) AddSteps(steps int) { s.steps += steps }

// GetCapacity returns the number of variables that the solver can hold without allocating.
func (s *Solver) GetCapacity() int { return cap(s.variables) }

// IsTrue returns the value of l in the solution that Solve has just found.
func (s *Solver) IsTrue(l Literal) bool { return s.values[l] > 0 }

// WasLastTrue reports whether l was true when its variable was last assigned.
func (s *Solver) WasLastTrue(l Literal) bool { return s.variables[l/2].phase == l&1 }

// getSignBit returns the lowest bit of the literal that is true if its variable has value.
func getSignBit(value bool) Literal {
	if value {
		return 0
	}
	return 1
}
