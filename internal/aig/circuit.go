// Package aig holds and-inverter graphs: combinational circuits with SAT queries, bit-vector arithmetic, and transition systems.
package aig

import (
	"slices"

	"github.com/bridle/bridle/internal/sat"
)

// MaxGates is the maximum size of a circuit.
const MaxGates = 2_000_000

// GateSteps is the cost of creating a gate, or of loading it into the solver.
const GateSteps = 8

// A Wire is a gate's output: twice the gate's number, plus one if it is negated.
type Wire int32

// The constant wires.
const (
	True  Wire = 0
	False Wire = 1
)

// Not returns the negation of w.
func (w Wire) Not() Wire { return w ^ 1 }

// NewConstant returns the constant wire with the value b.
func NewConstant(b bool) Wire {
	if b {
		return True
	}
	return False
}

// Circuit is a structurally hashed and-inverter graph. Only the gates that a query depends on are loaded into the solver.
type Circuit struct {
	Budget        sat.Budget
	gates         []gate
	gatesByInputs map[uint64]Wire // for structural hashing
	axioms        Wire            // the conjunction of all assumptions

	solver         *sat.Solver
	loadedGates    []int32 // the gate of each of the solver's variables
	assertedAxioms Wire
	solutionCount  uint32 // the number of solutions so far
}

type gate struct {
	a, b    Wire        // for an input, b is True and a is its constraint
	literal sat.Literal // zero until it is loaded into the solver
	// value is twice the solutionCount at its last evaluation, plus one if the gate was false.
	value uint32
	isCut bool // queries treat the gate as a free input
}

// NewCircuit returns a circuit with no gates, whose work is charged to budget.
func NewCircuit(budget sat.Budget) *Circuit {
	c := &Circuit{Budget: budget, gates: make([]gate, 1), gatesByInputs: map[uint64]Wire{}, solver: sat.NewSolver(budget), solutionCount: 1}
	c.ResetSolver()
	return c
}

func (c *Circuit) addGate(a, b Wire) Wire {
	if len(c.gates) == MaxGates {
		sat.Abort(sat.ErrTooLarge)
	}
	if len(c.gates) == cap(c.gates) {
		c.gates = slices.Grow(c.gates, len(c.gates)) // append would grow a long list by only a quarter
	}
	c.gates = append(c.gates, gate{a: a, b: b})
	return Wire(2 * (len(c.gates) - 1))
}

// NewInput returns a free wire. It reads as false in the solution of a query that does not depend on it.
func (c *Circuit) NewInput() Wire { return c.addGate(True, True) }

// Assume adds w as an axiom of every query.
func (c *Circuit) Assume(w Wire) { c.axioms = c.And(c.axioms, w) }

// Constrain adds axiom to the queries that depend on one of inputs. It must hold when all inputs are false.
func (c *Circuit) Constrain(inputs []Wire, axiom Wire) {
	for _, w := range inputs {
		if w/2 != 0 {
			both := c.And(c.gates[w/2].a, axiom)
			c.gates[w/2].a = both
		}
	}
}

// isDirectInput reports whether w is an operand of the gate of output.
func (c *Circuit) isDirectInput(w, output Wire) bool {
	g := &c.gates[output/2]
	return g.b != True && (g.a == w || g.b == w)
}

// And returns the conjunction of wires.
func (c *Circuit) And(wires ...Wire) Wire {
	all := True
	for _, w := range wires {
		switch a, b := min(all, w), max(all, w); {
		case a == False || a == b.Not():
			return False
		case a == True || a == b:
			all = b
		case c.isDirectInput(a.Not(), b) && b&1 == 0:
			return False
		case c.isDirectInput(a.Not(), b):
			all = a
		case c.isDirectInput(a, b) && b&1 == 0:
			all = b
		default:
			c.Budget.ConsumeSteps(GateSteps)
			key := uint64(a)<<32 | uint64(b)
			all = c.gatesByInputs[key]
			if all == True {
				all = c.addGate(a, b)
				c.gatesByInputs[key] = all
			}
		}
	}
	return all
}

// Or returns the disjunction of wires.
func (c *Circuit) Or(wires ...Wire) Wire {
	allFalse := True
	for _, w := range wires {
		allFalse = c.And(allFalse, w.Not())
	}
	return allFalse.Not()
}

// OrBranches returns the disjunction of two wires. It simplifies (x and c) or (x and not c) to x, so that later queries do not
// depend on c.
func (c *Circuit) OrBranches(one, other Wire) Wire {
	if x, y := c.gates[one/2], c.gates[other/2]; (one|other)&1 == 0 && x.b != True && y.b != True {
		for _, side := range [][2]Wire{{x.a, x.b}, {x.b, x.a}} {
			if before, predicate := side[0], side[1]; c.isDirectInput(before, other) && c.isDirectInput(predicate.Not(), other) {
				return before
			}
		}
	}
	return c.Or(one, other)
}

// SelectWire returns then if condition is true, and else otherwise.
func (c *Circuit) SelectWire(condition, then, otherwise Wire) Wire {
	if then == otherwise {
		return then
	}
	return c.Or(c.And(condition, then), c.And(condition.Not(), otherwise))
}

// Xor returns the condition that a and b differ.
func (c *Circuit) Xor(a, b Wire) Wire { return c.SelectWire(min(a, b), max(a, b).Not(), max(a, b)) }

// FindCommonConjuncts returns the conjunction of the conjuncts that all of wires share.
func (c *Circuit) FindCommonConjuncts(wires []Wire) Wire {
	var first []Wire
	occurrenceCounts := map[Wire]int{} // the length of the prefix of wires that has this conjunct
	for i, root := range wires {
		seen := map[Wire]bool{}
		for parts := []Wire{root}; len(parts) > 0; {
			c.Budget.ConsumeSteps(GateSteps)
			w, g := parts[len(parts)-1], c.gates[parts[len(parts)-1]/2]
			parts = parts[:len(parts)-1]
			if seen[w] {
				continue
			}
			seen[w] = true
			if i == 0 {
				first = append(first, w)
			}
			if occurrenceCounts[w] == i {
				occurrenceCounts[w]++
			}
			if w&1 == 0 && g.b != True {
				parts = append(parts, g.a, g.b)
			}
		}
	}
	return c.And(slices.DeleteFunc(first, func(w Wire) bool { return occurrenceCounts[w] < len(wires) })...)
}

// ResetSolver clears the solver, so that an unrelated query loads only the gates that it depends on.
func (c *Circuit) ResetSolver() {
	for _, g := range c.loadedGates {
		c.gates[g].literal = 0
	}
	c.solver.Reset()
	c.loadedGates, c.assertedAxioms = append(c.loadedGates[:0], 0), True
}

// allocateVariable creates a solver variable for the gate of w. It reserves capacity in large blocks, but not for the whole
// circuit, since a query seldom loads all gates.
func (c *Circuit) allocateVariable(w Wire, initialPhase bool) sat.Literal {
	if loadedCount := len(c.loadedGates); loadedCount == c.solver.GetCapacity() {
		c.solver.Reserve(min(len(c.gates)-loadedCount, max(1<<16, 8*loadedCount)))
	}
	c.loadedGates = append(c.loadedGates, int32(w/2))
	return c.solver.NewVariable(initialPhase)
}

// loadLiteral loads w and its transitive inputs into the solver, and returns its literal.
func (c *Circuit) loadLiteral(w Wire) sat.Literal {
	s, g := c.solver, &c.gates[w/2]
	switch {
	case g.literal != 0 || w/2 == 0:
	case g.isCut:
		g.literal = c.allocateVariable(w, false)
	case g.b == True:
		g.literal = c.allocateVariable(w, false)
		if g.a != True {
			s.AddClause(c.loadLiteral(g.a))
		}
	default:
		// An input's constraint may have led back to this gate.
		if a, b := c.loadLiteral(g.a), c.loadLiteral(g.b); g.literal == 0 {
			g.literal = c.allocateVariable(w, s.WasLastTrue(a) && s.WasLastTrue(b))
			s.AddClause(g.literal^1, a)
			s.AddClause(g.literal^1, b)
			s.AddClause(g.literal, a^1, b^1)
			s.AddSteps(GateSteps)
		}
	}
	return g.literal ^ sat.Literal(w&1)
}

// IsSatisfiable reports whether all wires can be true together. If so, ReadWire reads the solution.
func (c *Circuit) IsSatisfiable(wires ...Wire) bool {
	if slices.Contains(wires, False) {
		return false
	}
	if c.assertedAxioms != c.axioms {
		c.assertedAxioms = c.axioms
		c.solver.AddClause(c.loadLiteral(c.axioms))
	}
	assumed := make([]sat.Literal, len(wires))
	for i, w := range wires {
		assumed[i] = c.loadLiteral(w)
	}
	c.solver.AddSteps(len(wires))
	if !c.solver.Solve(assumed) {
		return false
	}
	c.solutionCount++
	for v, g := range c.loadedGates {
		c.gates[g].value = 2*c.solutionCount + uint32(NewConstant(c.solver.IsTrue(sat.Literal(2*v))))
	}
	c.solver.AddSteps(len(c.loadedGates))
	return true
}

// ReadWire returns the value of w in the last solution.
func (c *Circuit) ReadWire(w Wire) bool {
	g := &c.gates[w/2]
	if g.value/2 != c.solutionCount {
		c.solver.AddSteps(1)
		g.value = 2*c.solutionCount + uint32(NewConstant(w/2 == 0 || g.b != True && !g.isCut && c.ReadWire(g.a) && c.ReadWire(g.b)))
	}
	return Wire(g.value&1) == w&1
}

// Query asks whether the wire Full is satisfiable. Core is a small subformula whose solutions are likely to satisfy Full.
type Query struct{ Full, Core Wire }

// FindSatisfiable returns a subset of the satisfiable queries. It solves 64 cores at a time, and simulates their solutions on the
// whole circuit in parallel.
func (c *Circuit) FindSatisfiable(queries []Query) (satisfiable map[Wire]bool) {
	satisfiable = map[Wire]bool{}
	values := make([]uint64, len(c.gates)) // a bit for each solution
	value := func(w Wire) uint64 { return values[w/2] ^ -uint64(w&1) }
	for rest := queries; len(rest) > 0; clear(values) {
		var solved uint64
		for bit := uint64(1); len(rest) > 0 && bit != 0; rest = rest[1:] {
			q := rest[0]
			if satisfiable[q.Full] || q.Full == False {
				continue
			} else if solved != 0 && q.Core == q.Full && c.ReadWire(q.Full) {
				satisfiable[q.Full] = true
			} else if c.ResetSolver(); c.IsSatisfiable(q.Core) {
				for _, g := range c.loadedGates {
					values[g] |= bit * uint64(1-c.gates[g].value&1)
				}
				solved, bit = solved|bit, bit<<1
			}
		}
		c.Budget.ConsumeSteps(len(c.gates)/2 + len(queries))
		values[0] = ^uint64(0)
		for i, g := range c.gates {
			if g.b != True {
				values[i] = value(g.a) & value(g.b)
			}
		}
		for _, q := range queries {
			if value(q.Full)&solved != 0 {
				satisfiable[q.Full] = true
			}
		}
	}
	return satisfiable
}
