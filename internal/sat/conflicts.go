package sat

import (
	"cmp"
	"slices"
)

// The marks of a variable during conflict analysis.
const (
	markSeen      = 1 + iota
	markRedundant // implied by the seen variables
	markRequired
)

// learnClause adds the clause derived from conflict, and backjumps to the level at which it is a unit clause.
func (s *Solver) learnClause(conflict int32) {
	s.analyzeConflict(conflict)
	bumped := len(s.marked)
	level := func(l Literal) int { return int(s.variables[l/2].level) }
	rest := slices.DeleteFunc(s.learnedClause[1:], func(l Literal) bool { return s.isRedundant(int32(l/2), 0) })
	slices.SortFunc(rest, func(a, b Literal) int { return cmp.Or(level(b)-level(a), int(a-b)) })
	s.learnedClause = s.learnedClause[:1+len(rest)]
	glue := 0
	for i, l := range rest {
		if level(l) != level(s.learnedClause[i]) {
			glue++
		}
	}
	s.recentGlue += (int64(glue)<<16 - s.recentGlue) / 32
	s.averageGlue += (int64(glue)<<16 - s.averageGlue) / 4096
	for _, v := range s.marked {
		s.variables[v].mark = 0
	}
	s.bumpVariables(s.marked[:bumped])
	if len(rest) == 0 {
		s.backtrack(0)
		s.assign(s.learnedClause[0], noClause)
		return
	}
	s.backtrack(level(rest[0]))
	s.assign(s.learnedClause[0], s.attachClause(s.learnedClause, glue))
	s.learnedCount++
}

// analyzeConflict resolves clause up to the first unique implication point, whose literal is first in learnedClause.
func (s *Solver) analyzeConflict(clause int32) {
	s.learnedClause, s.marked = append(s.learnedClause[:0], 0), s.marked[:0]
	for pendingCount, position := 0, len(s.trail)-1; ; position-- {
		for _, l := range s.getLiterals(clause) {
			s.steps++
			if state := &s.variables[l/2]; state.mark == 0 && state.level > 0 {
				state.mark, s.marked = markSeen, append(s.marked, int32(l/2))
				if int(state.level) == len(s.decisions) {
					pendingCount++
				} else {
					s.learnedClause = append(s.learnedClause, l)
				}
			}
		}
		for s.variables[s.trail[position]/2].mark == 0 {
			position--
		}
		pendingCount--
		if pendingCount == 0 {
			s.learnedClause[0] = s.trail[position] ^ 1
			return
		}
		clause = s.variables[s.trail[position]/2].reason
	}
}

// isRedundant reports whether the value of v is implied by the other seen variables.
func (s *Solver) isRedundant(v int32, depth int) bool {
	const maxDepth = 100
	state := &s.variables[v]
	s.steps++
	switch {
	case state.level == 0 || depth > 0 && state.mark != 0:
		return state.mark != markRequired
	case state.reason == noClause || depth > maxDepth:
		return false
	}
	isImplied := !slices.ContainsFunc(s.getLiterals(state.reason), func(l Literal) bool { return int32(l/2) != v && !s.isRedundant(int32(l/2), depth+1) })
	if depth > 0 {
		state.mark, s.marked = markRequired, append(s.marked, v)
		if isImplied {
			state.mark = markRedundant
		}
	}
	return isImplied
}

// bumpVariables moves variables to the tail of the decision queue, and keeps their relative order.
func (s *Solver) bumpVariables(variables []int32) {
	s.steps += 8 * len(variables)
	slices.SortFunc(variables, func(a, b int32) int { return s.variables[a].enqueueTime - s.variables[b].enqueueTime })
	for _, v := range variables {
		if state := &s.variables[v]; v != s.queueTail {
			s.variables[state.previous].next, s.variables[state.next].previous = state.next, state.previous
			s.enqueue(v)
		}
	}
}

// reduceClauses drops the half of the learned clauses that have the most glue, and the older on a tie.
func (s *Solver) reduceClauses() {
	const maxProtectedGlue = 2
	s.backtrack(0)
	old := Solver{clauses: s.clauses}
	var all, removable []int32
	for clause := int32(1); int(clause) < len(old.clauses); clause += clauseHeaderSize + int32(old.clauses[clause]) {
		all = append(all, clause)
		if old.clauses[clause+1] > maxProtectedGlue {
			removable = append(removable, clause)
		}
	}
	slices.SortFunc(removable, func(a, b int32) int { return cmp.Or(int(old.clauses[b+1]-old.clauses[a+1]), int(a-b)) })
	for _, clause := range removable[:len(removable)/2] {
		old.clauses[clause+1] = -1
	}
	for l := range s.values {
		s.watches[l] = s.watches[l][:0]
	}
	s.clauses, s.propagated = make([]Literal, 1, len(old.clauses)), 0
	for _, clause := range all {
		literals, glue := old.getLiterals(clause), int(old.clauses[clause+1])
		if glue >= 0 && !slices.ContainsFunc(literals, func(l Literal) bool { return s.values[l] > 0 }) {
			s.attachClause(literals, glue)
		}
	}
	s.steps += len(old.clauses)
	s.learnedCount, s.maxLearnedCount = 0, s.maxLearnedCount+300
}

// ListFailedAssumptions returns an unsatisfiable subset of the assumptions for which Solve has just returned false.
func (s *Solver) ListFailedAssumptions() []Literal {
	if s.isUnsatisfiable {
		return nil
	}
	failed := []Literal{s.assumed[len(s.decisions)]}
	if s.variables[failed[0]/2].level == 0 {
		return failed
	}
	s.variables[failed[0]/2].mark = markSeen
	s.steps += (len(s.trail) - s.decisions[0]) / 4
	for _, l := range slices.Backward(s.trail[s.decisions[0]:]) {
		state := &s.variables[l/2]
		switch {
		case state.mark == 0:
		case state.reason == noClause:
			failed = append(failed, l)
		default:
			for _, cause := range s.getLiterals(state.reason) {
				s.steps++
				if s.variables[cause/2].level > 0 {
					s.variables[cause/2].mark = markSeen
				}
			}
		}
		state.mark = 0
	}
	return failed
}
