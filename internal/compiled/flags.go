package compiled

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// boolLookup is a lookup table indexed by three registers, each of which is false, true or unknown.
type boolLookup struct {
	x, y, z   Register
	keepMasks *[3][3][3]termSet
}

// newBoolLookup builds the lookup for one to three registers. literalGroups holds the literals of each register.
func newBoolLookup(literalGroups [][]termLiteral) boolLookup {
	literalGroups = slices.Concat(literalGroups, literalGroups, literalGroups)[:3]
	var registerMasks [3][3]termSet
	for i, literals := range literalGroups {
		registerMasks[i] = [3]termSet{computeKeepMask(literals, 0), computeKeepMask(literals, 1), computeKeepMask(literals, core.Unknown)}
	}
	f := boolLookup{literalGroups[0][0].reg, literalGroups[1][0].reg, literalGroups[2][0].reg, new([3][3][3]termSet)}
	for i := range 27 {
		x, y, z := i/9, i/3%3, i%3
		f.keepMasks[x][y][z] = registerMasks[0][x].intersect(registerMasks[1][y]).intersect(registerMasks[2][z])
	}
	return f
}

// toTrit returns 0 for false, 1 for true, and 2 for an unknown value.
func toTrit(v int64) uint64 { return min(uint64(v), 2) }

func filterByBoolLookups(lookups []boolLookup, remaining *termSet, frame Frame) {
	a, b, c, d := remaining[0], remaining[1], remaining[2], remaining[3]
	for _, f := range lookups {
		keepMask := &f.keepMasks[toTrit(frame.Get(f.x))][toTrit(frame.Get(f.y))][toTrit(frame.Get(f.z))]
		a, b, c, d = a&keepMask[0], b&keepMask[1], c&keepMask[2], d&keepMask[3]
	}
	*remaining = termSet{a, b, c, d}
}
