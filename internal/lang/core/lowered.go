package core

import (
	"math/big"
)

// Interval bounds a number that depends on since. After a tick on which its condition was unknown, since has a range
// of possible values, and a comparison is known only if it has one result over the whole range.
type Interval struct {
	Low, High *Expr
	// Observed is the value that counts only the ticks on which the conditions were known to be true.
	// It is unknown on a tick on which one of them is.
	Observed *Expr
	// IsCount is true if it depends on duration or times, which do not order events.
	IsCount bool
}

// Ratio is the exact value of an expression that contains a quotient: factor × numerator / denominator.
// The core has only integers, so comparisons cross-multiply, and rounding happens once, in the checker.
type Ratio struct {
	Factor      *big.Rat // positive
	Numerator   *Expr
	Denominator *Expr // positive, or unknown after a division by zero
	Low, High   *big.Rat
	Divisor     *Expr // the right operand as written, if the outermost operator is "/"
}
