package runtime

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/prove"
	"github.com/bridle/bridle/internal/sample"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
)

var proofPolicyCount = flag.Int("proofs", 150, "the number of random policies on which the prover is compared with brute force")

// forEachReport calls visit with each report of a policy with no history, unknown values included.
func forEachReport(facts []*core.Fact, slots []int64, visit func()) {
	if len(facts) == 0 {
		visit()
		return
	}
	fact := facts[0]
	var enumerateFields func(slot, end int)
	enumerateFields = func(slot, end int) {
		if slot == end {
			forEachReport(facts[1:], slots, visit)
			return
		}
		t := fact.Fields[(slot-fact.Slot-1)%len(fact.Fields)].Type
		for slots[slot] = t.Min; slots[slot] <= t.Max; slots[slot]++ {
			enumerateFields(slot+1, end)
		}
	}
	for v := fact.Type.Min - 1; v <= fact.SlotType().Max; v++ {
		slots[fact.Slot] = v
		if v < fact.Type.Min {
			slots[fact.Slot] = core.Unknown
		}
		enumerateFields(fact.Slot+1, fact.Slot+len(fact.Live(slots)))
	}
}

// listObjectives returns an objective for each distinct combination of a generated policy's orders.
func listObjectives(p *Policy) []*orders.Objective {
	objectives := []*orders.Objective{p.book.EmptyObjective()}
	for _, alternatives := range [][]string{
		{"ban one"}, {"ban two"}, {"avoid red"}, {"avoid green"}, {"avoid blue"},
		{"keep under 0", "keep under 1", "keep under 2", "keep under 3"},
		{"insist", "insist again", "insist again;insist;cancel insist"},
	} {
		for _, objective := range slices.Clone(objectives) {
			for _, texts := range alternatives {
				next := objective
				for text := range strings.SplitSeq(texts, ";") {
					next, _ = next.Apply(orders.Request{Text: text})
				}
				objectives = append(objectives, next)
			}
		}
	}
	return objectives
}

// checkByBruteForce evaluates every report and, where a target is admissible, every objective. It returns the violated invariants and the admissible goals.
func checkByBruteForce(p *Policy) (violated map[*core.Invariant]bool, admissible map[string]bool) {
	violated, admissible = map[*core.Invariant]bool{}, map[string]bool{}
	agents, objectives := map[*core.Invariant]*Agent{}, map[*core.Invariant][]*orders.Objective{}
	for _, invariant := range p.program.Invariants {
		agents[invariant] = compileChecking(p.program, []*core.Invariant{invariant}).NewAgent()
	}
	slots := make([]int64, p.program.Slots)
	forEachReport(p.program.Facts, slots, func() {
		evaluator := core.NewEvaluator(slots)
		verdicts := goals.Evaluate(p.program, evaluator, 0)
		for i, goal := range p.program.Goals {
			admissible[goal.Name] = admissible[goal.Name] || verdicts[i].Offers != nil
		}
		for _, invariant := range p.program.Invariants {
			if invariant.Goal != nil {
				violated[invariant] = violated[invariant] || evaluator.Value(invariant.When) == 1 && verdicts[invariant.Goal.Index].Offers == nil
			}
			if invariant.Goal != nil || violated[invariant] || !mayViolate(invariant, evaluator, verdicts) {
				continue
			}
			agent := agents[invariant]
			if objectives[invariant] == nil {
				objectives[invariant] = listObjectives(agent.policy)
			}
			for i := 0; i < len(objectives[invariant]) && !violated[invariant]; i++ {
				agent.inbox.applied = objectives[invariant][i]
				copy(agent.readings.Values(), slots)
				violated[invariant] = Must(agent.Tick()).listViolations() != nil
			}
		}
	})
	return violated, admissible
}

// mayViolate reports whether a target of invariant is admissible while its condition is not false, under some cap on the speed.
func mayViolate(invariant *core.Invariant, evaluator *core.Evaluator, verdicts []goals.Verdict) bool {
	for _, goal := range invariant.Goals {
		for _, offer := range verdicts[goal.Index].Offers {
			for limit := int64(4); limit >= 0 && invariant.Covers(offer.Option); limit-- {
				if offer.Option.Action.Name == "move" {
					offer.Args = []int64{min(max(offer.Args[0], -limit), limit), offer.Args[1]}
				}
				offer.Enter(evaluator.Slots)
				if evaluator.Value(invariant.When) != 0 {
					return true
				}
			}
		}
	}
	return false
}

func TestTheProverAgreesWithBruteForce(t *testing.T) {
	verdicts := map[bool]int{}
	for seed, loadedCount := uint64(0), 0; loadedCount < *proofPolicyCount; seed++ {
		source := sample.Policy(rand.New(rand.NewPCG(seed, 4)), sample.Tiny, 4)
		p, err := LoadUnproven("generated", source)
		if err != nil {
			continue
		}
		loadedCount++
		violated, admissible := checkByBruteForce(p)
		prover := prove.NewProver(p.program, prove.NewBudget(prove.MaxSteps))
		for _, invariant := range p.program.Invariants {
			problem, _, err := p.proveInvariant(prover, invariant)
			verdicts[problem == nil]++
			if err != nil || (problem != nil) != violated[invariant] {
				t.Fatalf("seed %d: the prover says that %s is %v, with the error %v\n%s", seed, invariant.Name, problem == nil, err, source)
			}
		}
		warnings := p.Warnings()
		for _, name := range p.Goals() {
			if hasWarning := slices.ContainsFunc(warnings, func(w Problem) bool { return w.Message == name+" is never admissible" }); hasWarning == admissible[name] {
				t.Fatalf("seed %d: %s is admissible: %v, and the warnings are %v\n%s", seed, name, admissible[name], warnings, source)
			}
		}
	}
	t.Logf("%d policies: %d invariants proved and %d refuted", *proofPolicyCount, verdicts[true], verdicts[false])
	if min(verdicts[true], verdicts[false]) < *proofPolicyCount/2 {
		t.Error("too few invariants were proved, or too few refuted")
	}
}

// History has too many values for brute force, so this test checks proofs and warnings against real runs.
func TestProofsAndWarningsAgreeWithRuns(t *testing.T) {
	forEachPolicy(t, func(t *testing.T, rng *rand.Rand, p *Policy) {
		proved, unreachable := map[*core.Invariant]bool{}, map[string]bool{}
		prover := prove.NewProver(p.program, prove.NewBudget(prove.MaxSteps))
		for _, invariant := range p.program.Invariants {
			problem, _, err := p.proveInvariant(prover, invariant)
			proved[invariant] = problem == nil
			if err != nil {
				t.Errorf("%s is unproven: %v", invariant.Name, err)
			}
		}
		if len(p.program.Goals) < 10 {
			for _, warning := range p.Warnings() {
				var subject, verb string
				if _, err := fmt.Sscan(warning.Message, &subject, &verb); err == nil && (verb == "is" || verb == "can") {
					unreachable[subject] = true
				}
			}
		}
		agent := p.NewAgent()
		for range 100 {
			setRandomInput(rng, agent)
			d := Must(agent.Tick())
			for _, violation := range agent.tickEvents.orEmpty().violations {
				// After another invariant fails, the fallback replaces the choice, which the proofs do not model.
				if proved[violation.Invariant] && violation.Invariant == agent.tickEvents.violations[0].Invariant {
					t.Errorf("%s was proved, and failed on tick %d", violation.Name, d.Tick())
				}
			}
			for _, l := range agent.lanes {
				if l.Option != nil && l.Option.Goal != nil && (unreachable[l.Option.Goal.Name] || unreachable[l.Option.Path()]) {
					t.Errorf("%s was reported as unreachable, and ran on tick %d", l.Option.Path(), d.Tick())
				}
			}
		}
	})
}

// countProofSteps returns the number of steps used to prove and lint the policy in source.
func countProofSteps(t *testing.T, source string) int64 {
	t.Helper()
	p, budget := Must(LoadUnproven("shaped", source)), prove.NewBudget(prove.MaxSteps)
	_, _ = p.prove(budget) // a generated invariant may be false
	prove.NewProver(p.program, budget).Lint()
	if budget.GetRemainingSteps() < 0 {
		t.Fatal("the proof budget is exhausted")
	}
	return prove.MaxSteps - budget.GetRemainingSteps()
}

// describeProofs returns the verdicts, the warnings and the steps that each took. The proofs must finish. The search
// for warnings may reach its limit, which must then happen at the same point on every run.
func describeProofs(t *testing.T, source string) string {
	const maxWarningSteps = 20_000_000
	p, proofBudget, warningBudget := Must(LoadUnproven("generated", source)), prove.NewBudget(prove.MaxSteps), prove.NewBudget(maxWarningSteps)
	_, problems := p.prove(proofBudget)
	warnings := prove.NewProver(p.program, warningBudget).Lint()
	if proofBudget.GetRemainingSteps() < 0 {
		t.Fatal("the proof budget is exhausted")
	}
	description := fmt.Sprintln(proofBudget.GetRemainingSteps(), warningBudget.GetRemainingSteps(), problems)
	for _, warning := range warnings {
		description += warning.Message + "\n"
	}
	return description
}

func TestProofStepCountIsDeterministic(t *testing.T) {
	for seed := range uint64(30) {
		source := sample.Policy(rand.New(rand.NewPCG(seed, 6)), sample.Medium, 3)
		if _, err := LoadUnproven("generated", source); err != nil {
			continue
		}
		if first, second := describeProofs(t, source), describeProofs(t, source); first != second {
			t.Errorf("seed %d: the first run gives\n%s\nand the second\n%s", seed, first, second)
		}
	}
}

func TestProofStepsScaleLinearlyWithPolicySize(t *testing.T) {
	for _, shape := range sample.Shapes {
		if baseSteps, largeSteps := countProofSteps(t, shape.Policy(shape.BaseSize/2)), countProofSteps(t, shape.Policy(5*shape.BaseSize)); largeSteps > 15*baseSteps {
			t.Errorf("%s: %d steps became %d at ten times the size", shape.Name, baseSteps, largeSteps)
		}
	}
}

// FuzzPolicy checks, proves and ticks a policy text. No tick may contradict a proof or a warning.
func FuzzPolicy(f *testing.F) {
	for _, path := range []string{"../examples/courier/courier.bridle", "../sim/warehouse/warehouse.bridle", "../internal/lang/policylang/testdata/types.bridle"} {
		f.Add(string(Must(os.ReadFile(path))), []byte{})
	}
	for seed := range uint64(12) {
		f.Add(sample.Policy(rand.New(rand.NewPCG(seed, 7)), sample.Size(seed%3), 2), []byte{})
	}
	for _, shape := range sample.Shapes {
		f.Add(shape.Policy(3), []byte{})
	}
	f.Add(witnessPreamble+"goal G when since(objects) > 5 { fire }\norder \"careful\" forbids gun when objects", []byte{})
	f.Fuzz(func(t *testing.T, text string, edits []byte) {
		const maxSteps, maxSlots = 2_000_000, 2000
		p, err := LoadUnproven("fuzz", sample.Edit(text, edits))
		if err != nil || p.program.Slots > maxSlots {
			return
		}
		_, err = p.prove(prove.NewBudget(maxSteps))
		proved, unreachable := err == nil, map[string]bool{}
		for _, w := range prove.NewProver(p.program, prove.NewBudget(maxSteps)).Lint() {
			if name, ok := strings.CutSuffix(w.Message, " is never admissible"); ok {
				unreachable[name] = true
			} else if w.Witness != nil {
				p.Enact(w.Witness)
			}
		}
		agent, rng, phrases := p.NewAgent(), rand.New(rand.NewPCG(1, 1)), append(p.Phrases(), "cancel all")
		breaksAssumption := false
		for range 8 {
			setRandomInput(rng, agent)
			agent.Order(strings.ReplaceAll(phrases[rng.IntN(len(phrases))], "{n}", "1"))
			d := Must(agent.Tick())
			// An assertion is proved only for the runs that meet the assumptions.
			breaksAssumption = breaksAssumption || slices.ContainsFunc(d.listBrokenClaims(), func(c *core.Claim) bool { return slices.Contains(p.program.Assumptions, c) })
			if proved && (!breaksAssumption || d.hasViolation()) && slices.ContainsFunc(d.Refusals(), func(r refusals.Refusal) bool { return r.Reason == refusals.InvariantFailed }) {
				t.Fatalf("a proved invariant failed: %v\n%s", d.Refusals(), p.Source())
			}
			for i, account := range d.Explain().Goals {
				if admitted := d.Admitted().Has(i); admitted != (account.Admissible != nil) || admitted && unreachable[account.Name] {
					t.Fatalf("%s is admitted: %v, and reported as unreachable: %v, with the account %+v\n%s", account.Name, admitted, unreachable[account.Name], account, p.Source())
				}
			}
		}
	})
}
