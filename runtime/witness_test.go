package runtime

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
)

const witnessPreamble = `agent sentry
fact radar: bool
fact camera: bool witness
fact blips: list 2 { range: int 0..2 }
fact cards: list 2 witness { range: int 0..2 }
action wait
action fire uses gun
action aim(steady: bool) uses gun
fallback wait
let objects = known(camera) and not camera
`

func TestAWitnessCanOnlyNarrow(t *testing.T) {
	for _, c := range []struct{ rules, expectedError string }{
		{"goal G when radar and not objects { fire }", ""},
		{"goal G when radar or camera { fire }", "G.fire is admissible with it"},
		{"goal G when radar and camera { fire }", "G.fire is admissible with it"},
		{"goal G when radar { fire when known(camera) }", "G.fire is admissible with it"},
		{"goal G for c in cards { fire }", "the witness cards can only narrow"},
		{"goal G for b in blips when not (known(cards) and any(c in cards when c.range == b.range)) { fire }", ""},
		{"goal G for b in blips by min count(cards) { fire }", ""},
		{"vital goal V when camera and false or radar and not objects { wait }\ngoal G { fire }", "G.fire is admissible with it"},
		{"vital goal V when known(radar) and not objects { wait }\ngoal G { fire }", ""},
		{"goal G { aim(steady: not objects) }", "cannot set an argument"},
		{"goal G { fire }\norder \"careful\" forbids gun when objects", ""},
		{"goal G { fire }\norder \"careful\" forbids gun when not camera", "this order forbids without it"},
		{"goal G { aim(steady: radar) }\norder \"careful\" forbids aim when objects and not aim.steady", ""},
		{"goal G when since(objects) > 5 { fire }", ""},
		{"goal G when since(camera) < 5 { fire }", "G.fire is admissible with it"},
		{"goal G when last(camera when radar) { fire }", "G.fire is admissible with it"},
		{"goal G { aim(steady: since(objects) > 5) }", "cannot set an argument"},
		{"goal G when not (objects and since(not objects) < 5) { fire }", ""},
		{"goal G when since(not objects) > 5 { fire }", "G.fire is admissible with it"},
		{"goal G when since(camera) > 5 { fire }", "G.fire is admissible with it"},
		{"goal G when since(radar and not objects) > 5 { fire }", "unproven"},
	} {
		_, err := Load("sentry.bridle", witnessPreamble+c.rules)
		if err == nil && c.expectedError != "" || err != nil && (c.expectedError == "" || !strings.Contains(err.Error(), c.expectedError)) {
			t.Errorf("%s\ngives %v, expected %q", c.rules, err, c.expectedError)
		}
	}
}

func generateWitnessGuard(rng *rand.Rand, depth int) string {
	atoms := []string{
		"radar", "camera", "known(camera)", "known(cards)", "not objects", "known(radar)", "any(cards)", "b.range > 0",
		"any(c in cards when c.range == b.range)", "any(o in blips when o.range > 1 or camera)",
	}
	if depth == 0 {
		return atoms[rng.IntN(len(atoms))]
	}
	format := []string{"(%s and %s)", "(%s or %s)", "not (%s and %s)"}[rng.IntN(3)]
	return fmt.Sprintf(format, generateWitnessGuard(rng, rng.IntN(depth)), generateWitnessGuard(rng, rng.IntN(depth)))
}

// widensByBruteForce evaluates every report with the reference evaluator, with each witness and without it.
func widensByBruteForce(program *core.Program) (widens bool) {
	listOffers := func(slots []int64) (offerKeys []string) {
		for _, verdict := range goals.Evaluate(program, core.NewEvaluator(slices.Clone(slots)), 0) {
			for _, offer := range verdict.Offers {
				offerKeys = append(offerKeys, fmt.Sprint(offer.Option.Path(), offer.Row))
			}
		}
		return offerKeys
	}
	slots := make([]int64, program.Slots)
	forEachReport(program.Facts, slots, func() {
		for _, fact := range program.Facts {
			if widens || !fact.Witness {
				continue
			}
			slotsWithoutWitness := slices.Clone(slots)
			slotsWithoutWitness[fact.Slot] = core.Unknown
			offersWithoutWitness := listOffers(slotsWithoutWitness)
			widens = slices.ContainsFunc(listOffers(slots), func(offer string) bool { return !slices.Contains(offersWithoutWitness, offer) })
		}
	})
	return widens
}

func TestTheProofOfWitnessesAgreesWithBruteForce(t *testing.T) {
	rng, verdicts := rand.New(rand.NewPCG(8, 8)), map[bool]int{}
	for range 80 {
		kind := []string{"goal", "vital goal"}[rng.IntN(2)]
		source := fmt.Sprintf("%s%s G for b in blips when %s { fire }\ngoal REST { wait }", witnessPreamble, kind, generateWitnessGuard(rng, 3))
		widens := widensByBruteForce(Must(LoadUnproven("sentry.bridle", source)).program)
		if _, err := Load("sentry.bridle", source); widens != (err != nil) {
			t.Fatalf("brute force says that it widens: %v, and the prover says %v\n%s", widens, err, source)
		}
		verdicts[widens]++
	}
	if verdicts[true] < 10 || verdicts[false] < 10 {
		t.Errorf("the sample is unbalanced: %v", verdicts)
	}
}

func TestAnAbsentWitnessIsNoRefusal(t *testing.T) {
	policy := Must(Load("sentry.bridle", witnessPreamble+"goal G when not objects { fire }"))
	decision := Must(policy.NewAgent().Tick())
	var unknown []string
	for _, refusal := range decision.Refusals() {
		unknown = append(unknown, refusal.Subject)
	}
	if decision.Goal() != "G" || !slices.Equal(unknown, []string{"radar", "blips"}) {
		t.Errorf("the goal is %q, and the refusals are about %v", decision.Goal(), unknown)
	}
}
