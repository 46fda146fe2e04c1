package memory

import "github.com/bridle/bridle/internal/fixed"

// falseRuleOdds bounds the probability of any rule between equally risky options to 1/falseRuleOdds.
const falseRuleOdds = 100

// ComputeThreshold returns the log e-value that the n-th comparison must reach. The weights 1/(n(n+1)) sum to one, so the bound
// holds over any number of situations.
func ComputeThreshold(n int64) fixed.Nat {
	return fixed.Ln(falseRuleOdds) + fixed.Ln(n) + fixed.Ln(n+1)
}

// ComputeEvidence returns the log e-value against the hypothesis that a and b have the same failure rate per tick. By Ville's
// inequality, it may be tested after every trial. A failure that is reported after its trial may have another cause, so the result
// is the minimum over the active ticks and over the whole exposure.
func ComputeEvidence(a, b Counts, within int64) fixed.Nat {
	return min(
		computeLogEValue(a.Failures, a.Ticks, b.Failures, b.Ticks, within),
		computeLogEValue(a.Failures, a.Exposure, b.Failures, b.Exposure, within),
	)
}

// computeLogEValue returns the log-likelihood ratio of a mixture over two Poisson rates to the best single rate. The mixture's
// scale is 1 or within, with equal weights.
func computeLogEValue(failuresA, ticksA, failuresB, ticksB, within int64) fixed.Nat {
	failures := failuresA + failuresB
	if failures == 0 || ticksA == 0 || ticksB == 0 {
		return 0
	}
	separateLikelihood := max(
		computeMixtureLikelihood(failuresA, ticksA, 1)+computeMixtureLikelihood(failuresB, ticksB, 1),
		computeMixtureLikelihood(failuresA, ticksA, within)+computeMixtureLikelihood(failuresB, ticksB, within),
	) - fixed.Ln2
	return separateLikelihood - fixed.Nat(failures)*(fixed.Ln(failures)-fixed.Ln(ticksA+ticksB)-fixed.OneNat)
}

// computeMixtureLikelihood returns the log-likelihood of failures in ticks, for a rate with the prior Gamma(1/2, scale).
func computeMixtureLikelihood(failures, ticks, scale int64) fixed.Nat {
	return computeLogGammaRatio(failures) + (fixed.Ln(scale)-fixed.Nat(2*failures+1)*fixed.Ln(ticks+scale))/2
}

// computeLogGammaRatio is ln Γ(k + 1/2) - ln Γ(1/2), by Stirling's series.
func computeLogGammaRatio(k int64) fixed.Nat {
	if k == 0 {
		return 0
	}
	doubledShape := fixed.Nat(2*k + 1)
	return fixed.Nat(k)*(fixed.Ln(2*k+1)-fixed.Ln2) - doubledShape*fixed.OneNat/2 + fixed.Ln2/2 +
		fixed.OneNat/(6*doubledShape) - fixed.OneNat/(45*doubledShape*doubledShape)/doubledShape
}
