package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/prove"
	"github.com/bridle/bridle/runtime"
)

// Generate returns a scenario for each reachable uncovered case, and updates coverage. Each scenario expects the policy's current
// behaviour, so it needs review.
func Generate(policy *runtime.Policy, coverage *Coverage) (text string, err error) {
	var out strings.Builder
	prover := prove.NewProver(policy.Program(), prove.Budget{})
	for i := range coverage.Cases {
		guardCase := &coverage.Cases[i]
		if guardCase.Covered {
			continue
		}
		witness, decision, err := findCoveringTick(policy, prover.WithBudget(prove.NewBudget(prove.MaxSteps)), guardCase)
		if err != nil {
			return out.String(), fmt.Errorf("%s: %w", guardCase.Subject, err)
		}
		if witness != nil {
			coverage.markCovered(decision)
			writeScenario(&out, guardCase, witness, decision)
		}
	}
	return out.String(), nil
}

// findCoveringTick returns a tick that covers guardCase, or a nil witness. Where possible, no higher goal of the lane is
// admissible on it.
func findCoveringTick(policy *runtime.Policy, prover *prove.Prover, guardCase *Case) (witness *prove.Witness, decision runtime.Decision, err error) {
	const maxCompetitors = 16
	var competitors []*core.Goal
	for {
		witness, err = prover.FindGuardExample(guardCase.goal, guardCase.option, guardCase.expected, competitors)
		if witness == nil {
			return nil, decision, err
		}
		decision = policy.Enact(witness)
		var nearest *core.Goal
		for _, goal := range policy.Program().Goals[:guardCase.goal.Index] {
			if goal.Lane == guardCase.goal.Lane && decision.Admitted().Has(goal.Index) {
				nearest = goal
			}
		}
		if nearest == nil || slices.Contains(competitors, nearest) || len(competitors) == maxCompetitors {
			return witness, decision, nil
		}
		competitors = append(competitors, nearest)
	}
}

func writeScenario(out *strings.Builder, guardCase *Case, witness *prove.Witness, decision runtime.Decision) {
	fmt.Fprintf(out, "\nscenario \"%s\"\n", guardCase.Describe())
	if past := decision.Policy().Program().DescribePast(witness.History, witness.Lanes); past != nil {
		fmt.Fprintf(out, "  after %s\n", strings.Join(past, ", "))
	}
	var settings []string
	for _, fact := range witness.Facts {
		// In an enum with a member of that name, the word unknown would be the member.
		if enum := fact.Type.Enum; core.Known(witness.Readings[fact.Slot]) || enum == nil || enum.Index("unknown") < 0 {
			settings = append(settings, fact.Name+" = "+formatLiteral(fact, witness.Readings))
		}
	}
	if settings != nil {
		fmt.Fprintf(out, "  set %s\n", strings.Join(settings, ", "))
	}
	if !decision.Admitted().Has(guardCase.goal.Index) {
		fmt.Fprintf(out, "  expect not admissible %s\n", guardCase.goal.Name)
	} else if decision.Goal() != guardCase.goal.Name {
		fmt.Fprintf(out, "  expect admissible %s\n", guardCase.goal.Name)
	}
	for _, command := range decision.Commands() {
		switch {
		case command.Goal == "":
			out.WriteString("  expect fallback\n")
		case decision.Policy().Program().Goal(command.Goal).IsRandom:
			fmt.Fprintf(out, "  expect %s\n", command.Goal) // the option depends on the seed
		case len(command.Params) > 0:
			fmt.Fprintf(out, "  expect %s.%s\n  expect action %s\n", command.Goal, command.Option, command)
		default:
			fmt.Fprintf(out, "  expect %s.%s\n", command.Goal, command.Option)
		}
	}
}

func formatLiteral(fact *core.Fact, readings []int64) string {
	if v := readings[fact.Slot]; !fact.IsList() || !core.Known(v) {
		return fact.Type.Format(v)
	}
	objects := make([]string, fact.Len(readings))
	for row := range objects {
		if fact.Element != nil {
			objects[row] = fact.Element.Type.Format(fact.Object(readings, row)[0])
			continue
		}
		var fields []string
		for i, v := range fact.Object(readings, row) {
			fields = append(fields, fact.Fields[i].Name+": "+fact.Fields[i].Type.Format(v))
		}
		objects[row] = "{ " + strings.Join(fields, ", ") + " }"
	}
	if fact.IsTruncated(readings) {
		objects = append(objects, objects[fact.FindWorstRow(readings)]) // which "keep" drops again
	}
	return "[" + strings.Join(objects, ", ") + "]"
}
