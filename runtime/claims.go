package runtime

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// compiledClaim tests an assertion or an assumption against a report. That is done on demand, so it costs a tick nothing.
type compiledClaim struct {
	*core.Claim
	// test is that an assertion is true, or that an assumption is false.
	test         compiled.Condition
	isAssumption bool
}

func compileClaims(program *core.Program, builder *compiled.Builder) (claims []compiledClaim) {
	for _, assumption := range program.Assumptions {
		claims = append(claims, compiledClaim{assumption, builder.DeferredCondition(core.Logic(core.Not, assumption.Condition)), true})
	}
	for _, assertion := range program.Assertions {
		claims = append(claims, compiledClaim{assertion, builder.DeferredCondition(assertion.Condition), false})
	}
	return claims
}

// listBrokenClaims returns the assumptions that are known to be false on the tick, and the assertions that are not known to be true.
func (d Decision) listBrokenClaims() (broken []*core.Claim) {
	for i := range d.agent.policy.claims {
		if claim := &d.agent.policy.claims[i]; d.isClaimBroken(claim) {
			broken = append(broken, claim.Claim)
		}
	}
	return broken
}

func (d Decision) isClaimBroken(claim *compiledClaim) bool {
	hasTicked := d.agent.lanes[0].Option != nil // under this policy
	return hasTicked && claim.test.IsTrue(d.agent.lastAdmissible().Frame) == claim.isAssumption
}

// listClaimRefusals returns a refusal for each of listBrokenClaims.
func (d Decision) listClaimRefusals() (result []refusals.Refusal) {
	program := d.agent.policy.program
	for _, claim := range d.listBrokenClaims() {
		evaluator, kind := d.Evaluator(), "invariant"
		if slices.Contains(program.Assumptions, claim) {
			kind = "assumption"
		}
		result = append(result, refusals.Refusal{
			Stage: refusals.Action, Reason: refusals.InvariantFailed, Subject: claim.Name,
			Detail: fmt.Sprintf("%s %s fails: %s is %s", kind, claim.Name, program.Quote(claim.Condition.Span), core.BoolType.Format(evaluator.Value(claim.Condition))),
			Rule:   refusals.At(program, claim.Span), Values: evaluator.Readings(&program.Source, claim.Condition),
		})
	}
	return result
}

// listUncoveredAssertions names the assertions of p if a has ticked. Their proofs do not cover a run that goes on under p, or under
// another param, from a's state.
func (a *Agent) listUncoveredAssertions(p *Policy) []string {
	if a.ticks == 0 || p.program.Assertions == nil {
		return nil
	}
	return listClaimNames(p.program.Assertions)
}

// reportParamChange adds a refusal to batch if setting param takes the run outside the proofs of the assertions.
func (a *Agent) reportParamChange(param core.HistoryValue, batch *eventBatch) {
	if names := a.listUncoveredAssertions(a.policy); names != nil && a.readings.GetHistory(param.History) != param.Value {
		batch.refusals = append(batch.refusals, refusals.Refusal{
			Stage: refusals.Action, Reason: refusals.NoEvidence, Subject: param.Name,
			Detail: fmt.Sprintf("the param %s changed during the run, so these assertions are now only checked on each tick: %s", param.Name, strings.Join(names, ", ")),
		})
	}
}
