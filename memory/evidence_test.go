package memory

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/bridle/bridle/internal/fixed"
)

// computeReferenceEValue computes the log e-value from gonum's densities. By Bayes' rule, the mixture's likelihood is likelihood ×
// prior ÷ posterior at any rate.
func computeReferenceEValue(failures, ticks [2]float64, within float64) float64 {
	likelihood := func(i int, rate float64) float64 {
		return distuv.Poisson{Lambda: rate * ticks[i]}.LogProb(failures[i])
	}
	best := math.Inf(-1)
	for _, scale := range []float64{1, within} {
		sum := -math.Ln2
		for i := range 2 {
			rate := (failures[i] + 0.5) / (ticks[i] + scale)
			prior, posterior := distuv.Gamma{Alpha: 0.5, Beta: scale}, distuv.Gamma{Alpha: failures[i] + 0.5, Beta: ticks[i] + scale}
			sum += likelihood(i, rate) + prior.LogProb(rate) - posterior.LogProb(rate)
		}
		best = max(best, sum)
	}
	pooled := (failures[0] + failures[1]) / (ticks[0] + ticks[1])
	return best - likelihood(0, pooled) - likelihood(1, pooled)
}

func TestEvidenceAgreesWithGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	generateCounts := func() Counts {
		ticks := rng.Int64N(maxTicks)>>rng.IntN(40) + 1
		return Counts{Failures: rng.Int64N(min(ticks, maxFailures)+1) >> rng.IntN(20), Ticks: ticks, Exposure: ticks}
	}
	for range 20000 {
		a, b, within := generateCounts(), generateCounts(), 1+rng.Int64N(1000)
		a.Failures = max(a.Failures, 1)
		expected := computeReferenceEValue([2]float64{float64(a.Failures), float64(b.Failures)}, [2]float64{float64(a.Ticks), float64(b.Ticks)}, float64(within))
		if actual := float64(ComputeEvidence(a, b, within)) / float64(fixed.OneNat); math.Abs(actual-expected) > 0.002 {
			t.Fatalf("%+v against %+v: got %v, expected %v", a, b, actual, expected)
		}
	}
}

func TestTheThresholdsShareOneBudget(t *testing.T) {
	var probability float64
	for n := range int64(100000) {
		probability += math.Exp(-float64(ComputeThreshold(n+1)) / float64(fixed.OneNat))
	}
	if probability > 0.01 || probability < 0.0099 {
		t.Errorf("the chances sum to %v", probability)
	}
}
