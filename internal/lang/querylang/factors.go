package querylang

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// countMaxFactors returns the largest number of factors in any value of stage. A query's numbers and texts have no
// declared size, so each stage that squared a column would double its digits.
func (q *queryChecker) countMaxFactors(stage *Stage) (maximum int) {
	counted := map[*core.Expr]int{nil: 1}
	var count func(e *core.Expr) int
	count = func(e *core.Expr) int {
		n, seen := counted[e]
		if seen {
			return n
		}
		for _, arg := range e.Args {
			if e.Op == core.Mul || e.Op == core.Div || e.Op == core.Call && e.Type.Kind == core.Text {
				n = min(n+count(arg), MaxFactors+1)
			} else {
				n = max(n, count(arg))
			}
		}
		if e.Op == core.Slot {
			n = q.factors[int(e.Value)]
		}
		counted[e], maximum = max(n, 1), max(maximum, n)
		return counted[e]
	}
	count(stage.Value)
	count(stage.Other)
	for _, r := range slices.Concat(stage.Keys, stage.Reducers) {
		q.factors[r.Slot] = count(r.Of)
	}
	return maximum
}
