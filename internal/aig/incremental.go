package aig

import (
	"slices"

	"github.com/bridle/bridle/internal/sat"
)

// GetGateIndex returns the number of the gate whose output, or negated output, is w.
func (w Wire) GetGateIndex() int { return int(w / 2) }

// IsNegated reports whether w is the negation of its gate's output.
func (w Wire) IsNegated() bool { return w&1 != 0 }

// StripNegation returns the output of the gate of w.
func (w Wire) StripNegation() Wire { return w &^ 1 }

// NegateIf returns the negation of w if condition is true, and else w.
func (w Wire) NegateIf(condition bool) Wire { return w ^ NewConstant(!condition) }

// GetGateCount returns the number of gates, with the inputs and the constant.
func (c *Circuit) GetGateCount() int { return len(c.gates) }

// GetOperands returns the operands of the gate of w. isGate is false for an input, a constant and a gate that is cut.
func (c *Circuit) GetOperands(w Wire) (a, b Wire, isGate bool) {
	g := &c.gates[w/2]
	return g.a, g.b, g.b != True && !g.isCut
}

// GetConstraint returns the conjunction of the axioms that Constrain attached to the input w. It is True for a gate.
func (c *Circuit) GetConstraint(w Wire) Wire {
	if g := &c.gates[w/2]; g.b == True {
		return g.a
	}
	return True
}

// SetCut makes queries treat the gate of w as a free input, or ends that. The solver must be reset before the next query.
func (c *Circuit) SetCut(w Wire, isCut bool) { c.gates[w/2].isCut = isCut && c.gates[w/2].b != True }

// Truncate resets the solver, and removes the gates from the index gateCount on. No remaining input may have a constraint on them.
func (c *Circuit) Truncate(gateCount int) {
	c.ResetSolver()
	for _, g := range c.gates[gateCount:] {
		if g.b != True {
			delete(c.gatesByInputs, uint64(g.a)<<32|uint64(g.b))
		}
	}
	c.gates = c.gates[:gateCount]
}

// AddClause adds the disjunction of wires to every query until the solver is reset.
func (c *Circuit) AddClause(wires ...Wire) {
	literals := make([]sat.Literal, len(wires))
	for i, w := range wires {
		literals[i] = c.loadLiteral(w)
	}
	slices.Sort(literals)
	literals = slices.Compact(literals)
	for i := 1; i < len(literals); i++ {
		if literals[i] == literals[i-1]^1 {
			return
		}
	}
	c.solver.AddSteps(GateSteps + len(wires))
	c.solver.AddClause(literals...)
}

// FindCore is IsSatisfiable, and also returns an unsatisfiable subset of wires if there is no solution.
func (c *Circuit) FindCore(wires ...Wire) (core []Wire, isSatisfiable bool) {
	if slices.Contains(wires, False) {
		return []Wire{False}, false
	}
	if c.IsSatisfiable(wires...) {
		return nil, true
	}
	for _, l := range c.solver.ListFailedAssumptions() {
		core = append(core, Wire(2*c.loadedGates[l/2])^Wire(l&1))
	}
	return core, false
}

// SetSolution makes ReadWire evaluate the circuit with trueInputs true and all other inputs false.
func (c *Circuit) SetSolution(trueInputs []Wire) {
	c.solutionCount++
	for _, w := range trueInputs {
		c.gates[w/2].value = 2 * c.solutionCount
	}
}
