package sat

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

const testSteps = 500_000_000

func newSolver(steps int64, variables int) *Solver {
	s := &Solver{budget: NewBudget(steps)}
	s.Reset()
	for range variables {
		s.NewVariable(false)
	}
	return s
}

func TestTheSolverAgreesWithBruteForce(t *testing.T) {
	const variables = 11
	rng, verdicts := rand.New(rand.NewPCG(1, 1)), map[bool]int{}
	generateLiterals := func(count int) (literals []Literal) {
		for _, v := range rng.Perm(variables)[:count] {
			literals = append(literals, Literal(2*v+2+rng.IntN(2)))
		}
		return literals
	}
	for range 300 {
		s := newSolver(testSteps, variables)
		var clauses [][]Literal
		var assumed []Literal
		satisfied := func(isTrue func(Literal) bool) bool {
			return !slices.ContainsFunc(assumed, func(l Literal) bool { return !isTrue(l) }) &&
				!slices.ContainsFunc(clauses, func(clause []Literal) bool { return !slices.ContainsFunc(clause, isTrue) })
		}
		for range 12 {
			for range rng.IntN(3) * 5 {
				clauses = append(clauses, generateLiterals(2+rng.IntN(4)))
				s.AddClause(clauses[len(clauses)-1]...)
			}
			assumed, s.maxLearnedCount = append(assumed[:rng.IntN(len(assumed)+1)], generateLiterals(rng.IntN(3))...), rng.IntN(3)
			expected := false
			for bits := 0; bits < 1<<variables && !expected; bits++ {
				expected = satisfied(func(l Literal) bool { return Literal(bits>>(l/2-1)&1) != l&1 })
			}
			actual := s.Solve(assumed)
			verdicts[actual]++
			if actual != expected || actual && !satisfied(func(l Literal) bool { return s.values[l] > 0 }) {
				t.Fatalf("got %v, expected %v, of %v under %v", actual, expected, clauses, assumed)
			}
		}
	}
	if min(verdicts[true], verdicts[false]) < 500 {
		t.Errorf("the sample is unbalanced: %v", verdicts)
	}
}

// solvePigeonhole solves the pigeonhole formula. An unsatisfiable instance takes many conflicts.
func solvePigeonhole(steps int64, pigeons, holes int) (isSatisfiable bool, remainingSteps int64, err error) {
	s := newSolver(steps, pigeons*holes)
	isInHole := func(pigeon, hole int) Literal { return Literal(2 * (1 + pigeon*holes + hole)) }
	for pigeon := range pigeons {
		var anyHole []Literal
		for hole := range holes {
			anyHole = append(anyHole, isInHole(pigeon, hole))
			for other := range pigeon {
				s.AddClause(isInHole(pigeon, hole)^1, isInHole(other, hole)^1)
			}
		}
		s.AddClause(anyHole...)
	}
	err = RunWithinLimits(func() { isSatisfiable = s.Solve(nil) })
	return isSatisfiable, s.budget.GetRemainingSteps(), err
}

func TestALongSearchEndsAtItsBudgetExactly(t *testing.T) {
	if isSatisfiable, _, err := solvePigeonhole(testSteps, 9, 9); !isSatisfiable || err != nil {
		t.Errorf("nine pigeons in nine holes: %v, %v", isSatisfiable, err)
	}
	isSatisfiable, remainingSteps, err := solvePigeonhole(testSteps, 8, 7)
	if isSatisfiable || err != nil {
		t.Fatalf("eight pigeons in seven holes: %v, %v", isSatisfiable, err)
	}
	if _, _, err := solvePigeonhole(testSteps-remainingSteps, 8, 7); err != nil {
		t.Errorf("with just enough steps: %v", err)
	}
	if _, _, err := solvePigeonhole(testSteps-remainingSteps-1, 8, 7); !errors.Is(err, ErrTooLong) {
		t.Errorf("with one step too few: %v", err)
	}
}
