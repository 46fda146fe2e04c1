package modelcheck

import (
	"slices"

	"github.com/bridle/bridle/internal/aig"
)

// ic3 is one run of IC3, also called property directed reachability. Frame n over-approximates the states that n ticks reach.
// Only the SAT solver admits a lemma, so a proof does not depend on how its cubes were chosen.
type ic3 struct {
	*problem
	table     *literalTable
	justifier *justifier
	usage     *usage
	// frames[n] holds the cubes that frame n is the last to exclude. Frame 0 is the initial state.
	frames []frame
	// resetGateCount is the size of the circuit at which the solver is next cleared of the gates of discarded cubes.
	resetGateCount int
}

type frame struct {
	activation aig.Wire
	lemmas     []cube
}

// obligation is a set of states that lead to the bad state.
type obligation struct {
	predecessor
	successor *obligation // nil for the bad state itself
}

func runIC3(p *problem, needsTrace bool, counts *usage) Result {
	s := &ic3{problem: p, table: newLiteralTable(p.System), justifier: p.newJustifier(), usage: counts}
	isInitial := aig.True
	for _, latch := range p.Latches {
		isInitial = p.And(isInitial, latch.Current.Not())
	}
	s.frames = []frame{{activation: isInitial}, {activation: p.NewInput()}}
	s.reloadSolver()
	// The bad state is the one after a tick on which the claim failed.
	badState := cube{{family: s.table.newFamily(), current: p.NewInput(), next: p.bad}}
	for {
		first := s.blockBadState(badState)
		switch {
		case first != nil && needsTrace:
			return p.replayObligations(first)
		case first != nil:
			return Result{Verdict: Refuted}
		case s.propagateLemmas():
			return Result{Verdict: Proved}
		}
	}
}

func (s *ic3) reloadSolver() {
	const minDiscardedGates = 1000
	s.ResetSolver()
	s.resetGateCount = s.GetGateCount() + max(minDiscardedGates, s.GetSize()/2)
	for _, constraint := range s.constraints {
		s.AddClause(constraint)
	}
	for _, f := range s.frames {
		for _, lemma := range f.lemmas {
			s.excludeCube(lemma, f.activation)
		}
	}
}

func (s *ic3) excludeCube(c cube, activation aig.Wire) {
	clause := []aig.Wire{activation.Not()}
	for _, l := range c {
		clause = append(clause, l.current.Not())
	}
	s.AddClause(clause...)
}

// findInductiveCore tests whether a state of frame level-1 outside c has a successor in c. If none has, it returns a subset of the
// literals of c that also has that property, and excludes the initial state. Otherwise it returns nil, and leaves the solution.
func (s *ic3) findInductiveCore(c cube, level int) cube {
	if s.GetGateCount() > s.resetGateCount {
		s.reloadSolver()
	}
	isOutside := s.NewInput()
	s.excludeCube(c, isOutside)
	assumptions := []aig.Wire{isOutside}
	for _, f := range s.frames[level-1:] {
		assumptions = append(assumptions, f.activation)
	}
	for _, l := range sortByImportance(c) {
		assumptions = append(assumptions, l.next)
	}
	failed, isSatisfiable := s.FindCore(assumptions...)
	s.AddClause(isOutside.Not())
	if isSatisfiable {
		return nil
	}
	isUnused := func(l *literal) bool { return !slices.Contains(failed, l.next) }
	core := slices.DeleteFunc(slices.Clone(c), isUnused)
	if !core.containsInitialState() {
		return core
	}
	required := c[slices.IndexFunc(c, func(l *literal) bool { return !l.isInitial })]
	return slices.DeleteFunc(slices.Clone(c), func(l *literal) bool { return l != required && isUnused(l) })
}

// sortByImportance returns the literals of c in the order in which a lemma should keep them. A bound on a single word comes last,
// since it often holds only because a frame is too shallow for a timer to reach it.
func sortByImportance(c cube) []*literal {
	getRank := func(l *literal) int {
		switch {
		case len(l.inequality.terms) > 1:
			return 1
		case len(l.inequality.terms) == 1:
			const maxEnumerationSize = 16
			if word := l.inequality.terms[0].word; word.Max-word.Min > maxEnumerationSize {
				return 2
			}
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(c), func(a, b *literal) int { return getRank(a) - getRank(b) })
}

// generalizeCube drops each literal of c without which it stays inductive relative to frame level-1.
func (s *ic3) generalizeCube(c cube, level int) cube {
	for _, dropped := range slices.Backward(sortByImportance(c)) {
		candidate := slices.DeleteFunc(slices.Clone(c), func(l *literal) bool { return l == dropped })
		if len(candidate) == len(c) || candidate.containsInitialState() {
			continue
		}
		if core := s.findInductiveCore(candidate, level); core != nil {
			c = core
		}
	}
	return c
}

// addLemma excludes c from the frames up to level.
func (s *ic3) addLemma(c cube, level int) {
	for i := 1; i <= level; i++ {
		s.Budget.ConsumeSteps(1 + len(s.frames[i].lemmas))
		s.frames[i].lemmas = slices.DeleteFunc(s.frames[i].lemmas, c.contains)
	}
	s.frames[level].lemmas = append(s.frames[level].lemmas, c)
	s.excludeCube(c, s.frames[level].activation)
}

// findLastExcludingLevel returns the last frame with a lemma that contains c, or 0.
func (s *ic3) findLastExcludingLevel(c cube) int {
	for level, f := range slices.Backward(s.frames) {
		s.Budget.ConsumeSteps(1 + len(f.lemmas))
		if slices.ContainsFunc(f.lemmas, func(lemma cube) bool { return lemma.contains(c) }) {
			return level
		}
	}
	return 0
}

// blockBadState excludes badState from the last frame, or returns the first obligation of a counterexample.
func (s *ic3) blockBadState(badState cube) *obligation {
	lastLevel := len(s.frames) - 1
	queues := make([][]*obligation, lastLevel+2) // the last holds those that are done
	queues[lastLevel] = []*obligation{{predecessor: predecessor{cube: badState}}}
	for level := lastLevel; level <= lastLevel; {
		if len(queues[level]) == 0 {
			level++
			continue
		}
		current := queues[level][len(queues[level])-1]
		blockedLevel := s.findLastExcludingLevel(current.cube)
		if blockedLevel < level {
			core := s.findInductiveCore(current.cube, level)
			if core == nil {
				earlier := &obligation{predecessor: s.justifier.findPredecessor(current.cube, s.table), successor: current}
				if level == 1 || earlier.cube.containsInitialState() {
					return earlier
				}
				level--
				queues[level] = append(queues[level], earlier)
				continue
			}
			blockedLevel = s.learnLemma(core, level)
		}
		queues[level] = queues[level][:len(queues[level])-1]
		queues[blockedLevel+1] = append(queues[blockedLevel+1], current)
	}
	return nil
}

// learnLemma generalises c, which is inductive relative to frame level-1, and adds it to as many frames as possible. It returns the
// last of those.
func (s *ic3) learnLemma(c cube, level int) int {
	c = s.generalizeCube(c, level)
	for ; level+1 < len(s.frames); level++ {
		core := s.findInductiveCore(c, level+1)
		if core == nil {
			break
		}
		c = core
	}
	s.addLemma(c, level)
	s.usage.countLemma(s.System, c)
	return level
}

// propagateLemmas adds a frame, and moves each lemma forward where it can. It reports whether two frames are then equal, which
// makes them an inductive invariant.
func (s *ic3) propagateLemmas() bool {
	s.frames = append(s.frames, frame{activation: s.NewInput()})
	for level := 1; level+1 < len(s.frames); level++ {
		for _, lemma := range slices.Clone(s.frames[level].lemmas) {
			if s.findLastExcludingLevel(lemma) > level {
				continue
			}
			if core := s.findInductiveCore(lemma, level+1); core != nil {
				s.addLemma(core, level+1)
			}
		}
		if len(s.frames[level].lemmas) == 0 {
			return true
		}
	}
	return false
}
