package query

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// Both implementations share the sort, so the recomputation check does not cover it.
func TestAColumnSortsAsItsValuesDo(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, generateValue := range []func() core.Datum{
		func() core.Datum {
			return core.NewTextDatum(strings.Repeat([]string{"\x00", "a", "é"}[rng.IntN(3)], 1+rng.IntN(200)) + strings.Repeat(fmt.Sprint(rng.IntN(9)), rng.IntN(3)))
		},
		func() core.Datum {
			n, _ := fixed.ParseDecimal(fmt.Sprint(rng.Int64()>>rng.IntN(64)*int64(rng.IntN(3)-1), "e", rng.IntN(50)-30))
			return core.NewNumberDatum(n)
		},
	} {
		var c valueColumn
		groups := makeIndexes(5000)
		for _, group := range groups {
			if rng.IntN(100) > 0 {
				c.setValue(group, new(generateValue()))
			} else {
				c.setValue(group, unknownValue)
			}
		}
		c.sortByPrefix(groups, 0)
		if !slices.IsSortedFunc(groups, c.compareGroups) || !slices.Equal(slices.Sorted(slices.Values(groups)), makeIndexes(5000)) {
			t.Errorf("values such as %v are out of order, or lost", generateValue())
		}
	}
}
