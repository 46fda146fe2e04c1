package sample

import (
	"fmt"
	"math/rand/v2"
)

// TypedGoals returns facts and goals on ids and on lists of plain values, to append to a Medium policy.
func TypedGoals(rng *rand.Rand) string {
	g := &generator{Rand: rng}
	generateTest := func() string {
		return g.pickOne(
			"owner in { -1, 18446744073709551615 }", "any(p in peers when p == owner)", "last(owner when flag) != owner",
			"changed(owner)", "min(v for v in levels) < a", "sum(v for v in levels when v > 2) > 9", "unique(targets)",
		)
	}
	return fmt.Sprintf(`
fact owner: id held
fact peers: list 3 id
fact levels: list 5 int 0..9
fact targets: list 4 key id { id: id, size: int 0..9 }
action aim(at: id) uses turret
action point(at: id) uses finger
alongside AIM for t in targets by min t.size when %s and (doing t or t.id != owner) { aim(at: t.id) }
alongside POINT for p in peers when %s or p == 9223372036854775808 { point(at: p) }
`, generateTest(), generateTest())
}
