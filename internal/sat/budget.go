package sat

import (
	"errors"
	"sync/atomic"
)

// The errors of a proof that exceeds a limit.
var (
	ErrTooLarge = errors.New("its proof is too large")
	ErrTooLong  = errors.New("its proof takes too many steps")
)

// Budget is a step limit that several proofs share. A step is one clause visit of the solver. Other work costs the number of
// steps that takes a similar time.
type Budget struct {
	remainingSteps *int64
	isCancelled    *atomic.Bool // may be nil
}

// NewBudget returns a budget with the given number of steps.
func NewBudget(steps int64) Budget { return Budget{remainingSteps: &steps} }

// WithCancellation returns b, which is exhausted once another goroutine sets isCancelled.
func (b Budget) WithCancellation(isCancelled *atomic.Bool) Budget {
	b.isCancelled = isCancelled
	return b
}

// GetRemainingSteps returns the number of unused steps. It is negative after a proof has exceeded the budget.
func (b Budget) GetRemainingSteps() int64 { return *b.remainingSteps }

// ConsumeSteps charges steps to the budget, and aborts with ErrTooLong if that exceeds it.
func (b Budget) ConsumeSteps(steps int) {
	*b.remainingSteps -= int64(steps)
	if b.isCancelled != nil && b.isCancelled.Load() {
		*b.remainingSteps = -1
	}
	if *b.remainingSteps < 0 {
		Abort(ErrTooLong)
	}
}

// RunWithin is RunWithinLimits with at most maxSteps of the remaining steps.
func (b Budget) RunWithin(maxSteps int64, work func()) error {
	reservedSteps := max(*b.remainingSteps-maxSteps, 0)
	*b.remainingSteps -= reservedSteps
	err := RunWithinLimits(work)
	*b.remainingSteps += reservedSteps
	return err
}

// RunOptional runs work with at most 5% of the remaining steps, and ignores a limit error.
func (b Budget) RunOptional(work func()) { _ = b.RunWithin(*b.remainingSteps/20, work) }

// limitPanic is the panic value that carries a limit error to RunWithinLimits.
type limitPanic struct{ error }

// Abort makes the innermost RunWithinLimits return err.
func Abort(err error) { panic(limitPanic{err}) }

// RunWithinLimits runs work, and returns the error of the limit that it exceeds, if any.
func RunWithinLimits(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case limitPanic:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}
