package prove

import "github.com/bridle/bridle/internal/sat"

// MaxSteps is the limit of all the proofs of a policy. A claim that needs more is unproven, never passed. It counts work and
// not time, so a policy gets the same verdict on every machine, however busy.
const MaxSteps = 500_000_000

// termSteps is the cost of encoding one node of an expression.
const termSteps = 30

// Budget is a step limit that several proofs share.
type Budget = sat.Budget

// NewBudget returns a budget with the given number of steps.
func NewBudget(steps int64) Budget { return sat.NewBudget(steps) }

// RunWithinLimits runs work, and returns the error of the limit that it exceeds, if any.
func RunWithinLimits(work func()) error { return sat.RunWithinLimits(work) }
