package query

import (
	"math/rand/v2"
	"slices"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// computePercentile sorts values, and interpolates linearly at percent of the way from the least to the greatest.
func computePercentile(values []fixed.Decimal, percent fixed.Decimal) core.Datum {
	if len(values) == 0 {
		return core.Datum{}
	}
	slices.SortFunc(values, fixed.Decimal.Cmp)
	rank := percent.Mul(fixed.NewDecimal(int64(len(values)-1), 2))
	index := rank.Fixed(0)
	fraction := rank.Sub(fixed.NewDecimal(index, 0))
	if fraction.IsZero() {
		return core.NewNumberDatum(values[index])
	}
	return core.NewNumberDatum(values[index].Add(values[index+1].Sub(values[index]).Mul(fraction)).Reduce())
}

// computeReferencePercentile is the reference for computePercentile. It uses selection and a weighted mean. values is not empty.
func computeReferencePercentile(values []fixed.Decimal, percent fixed.Decimal) fixed.Decimal {
	hundred := fixed.NewDecimal(100, 0)
	scaledRank := percent.Mul(fixed.NewDecimal(int64(len(values)-1), 0))
	upperWeight, index := scaledRank.FloorMod(hundred), int(scaledRank.Fixed(0)/100)
	lower, upper := selectByRank(values, index), selectByRank(values, min(index+1, len(values)-1))
	return lower.Mul(hundred.Sub(upperWeight)).Add(upper.Mul(upperWeight)).Mul(fixed.NewDecimal(1, 2))
}

// selectByRank returns the value that would have the index rank if values were sorted. It reorders values, by quickselect.
func selectByRank(values []fixed.Decimal, rank int) fixed.Decimal {
	var rng rand.PCG
	for {
		pivot := values[rng.Uint64()%uint64(len(values))]
		lessEnd, greaterStart := 0, len(values)
		for i := 0; i < greaterStart; {
			switch comparison := values[i].Cmp(pivot); {
			case comparison < 0:
				values[i], values[lessEnd] = values[lessEnd], values[i]
				lessEnd++
				i++
			case comparison > 0:
				greaterStart--
				values[i], values[greaterStart] = values[greaterStart], values[i]
			default:
				i++
			}
		}
		switch {
		case rank < lessEnd:
			values = values[:lessEnd]
		case rank >= greaterStart:
			values, rank = values[greaterStart:], rank-greaterStart
		default:
			return pivot
		}
	}
}
