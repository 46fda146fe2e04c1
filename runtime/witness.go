package runtime

import (
	"fmt"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/prove"
)

// proveWitnesses returns a problem for each witness fact that can widen the admissible set, or is not proved only to narrow it.
func (p *Policy) proveWitnesses(prover *prove.Prover, budget prove.Budget) (problems Problems) {
	for _, fact := range p.program.Facts {
		if !fact.Witness || isProofBudgetExhausted(problems, budget) {
			continue
		}
		switch widening, err := prover.ProveNarrowing(fact); {
		case err != nil:
			message := fmt.Sprintf("it is unproven that the witness %s only narrows: %v", fact.Name, err)
			problems = append(problems, p.program.Problem(fact.Span, message, "narrow the ranges and the lists of the guards that read it"))
		case widening != nil:
			problems = append(problems, p.describeWidening(fact, widening))
		}
	}
	return problems
}

func (p *Policy) describeWidening(fact *core.Fact, widening *prove.Widening) Problem {
	if widening.Argument != nil {
		return p.program.Problem(widening.Argument.Span, fmt.Sprintf("the witness %s can only narrow, so it cannot set an argument", fact.Name),
			"give each value an option of its own, and let the witness rule options out")
	}
	var span core.Span
	var description, hint string
	if widening.Option != nil {
		span, description = widening.Option.Span, widening.Option.Path()+" is admissible with it, and not without it"
		hint = fmt.Sprintf("let it only object, as in: and not (known(%s) and …)", fact.Name)
	} else {
		span, description = widening.Ban.Span, "this order forbids without it, and not with it"
		hint = fmt.Sprintf("an unknown condition forbids, so write: when known(%s) and …", fact.Name)
	}
	if widening.IsHypothetical {
		return p.program.Problem(span, fmt.Sprintf("it is unproven that the witness %s only narrows: after some pasts, %s", fact.Name, description),
			"give since and last a condition that cannot be true without the witness")
	}
	return p.addExample(p.program.Problem(span, fmt.Sprintf("the witness %s can only narrow, but %s", fact.Name, description), hint), &widening.Example)
}
