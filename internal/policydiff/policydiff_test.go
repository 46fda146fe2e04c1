package policydiff

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/bridle/bridle/runtime"
)

var thresholdChangeCount = flag.Int("thresholds", 4, "the number of the fighter's thresholds that are changed, one at a time")

func compareSources(t *testing.T, oldSource, newSource string) Result {
	t.Helper()
	oldPolicy, oldErr := runtime.LoadUnproven("old", oldSource)
	newPolicy, newErr := runtime.LoadUnproven("new", newSource)
	if err := errors.Join(oldErr, newErr); err != nil {
		t.Fatal(err)
	}
	return Compare(oldPolicy, newPolicy)
}

const patrolPolicy = `agent patrol
tick 100 ms
enum Zone { yard, hall }
param patrol_speed: int 1..3 = 2
fact battery: int 0..100
fact zone: Zone
fact seen: bool
fact guests: list 4 key id { id: int 0..99, distance: int 0..50 }
action wait
action drive(speed: int 0..3, to: Zone) uses motion
action greet uses voice
vital goal CHARGE when battery < 20 { drive(speed: 1, to: hall) }
goal CHASE when since(seen) < 10 min { drive(speed: 3, to: zone) }
goal GREET for g in guests by min g.distance when g.distance < 10 { greet }
goal PATROL { drive(speed: patrol_speed, to: yard) }
fallback wait
order "halt", "stop" forbids motion until battery > 90
order "keep under {n}" caps drive.speed at n
order "greet {n: int 0..99}" demands GREET for n
`

func TestEdits(t *testing.T) {
	for _, test := range []struct{ name, from, to, expected string }{
		{"nothing", "", "", Equivalent},
		{"name of a goal", "PATROL", "ROAM", Equivalent},
		{"form of a comparison", "battery < 20", "not (battery >= 20)", Equivalent},
		{"redundant guard", "g.distance < 10", "g.distance < 10 and battery >= 20", Equivalent},
		{"order of an enum", "yard, hall", "hall, yard", Equivalent},
		{"form of history", "since(seen) < 10 min", "since(not (seen == false)) <= 5999", Equivalent},
		{"unused fact", "fact seen", "fact spare: bool\nfact seen", Equivalent},
		{"added assertion", "fallback wait", "fallback wait\ninvariant i: assert battery > 5", Equivalent},
		{"order of synonyms", `"halt", "stop"`, `"stop", "halt"`, Equivalent},
		{"threshold", "battery < 20", "battery < 21", Different},
		{"long timer", "10 min", "11 min", Different},
		{"argument", "speed: 3", "speed: 2", Different},
		{"object", "by min", "by max", Different},
		{"default of a param", "1..3 = 2", "1..3 = 3", Different},
		{"range of a fact", "int 0..100", "int 0..100 or more", Different},
		{"range of a field", "int 0..50", "int 0..60", Different},
		{"size of a list", "list 4", "list 5", Different},
		{"held fact", "seen: bool", "seen: bool held", Different},
		{"fresh fact", "0..100", "0..100 fresh 2", Different},
		{"member of an enum", "yard, hall", "yard, hall, roof", Different},
		{"synonym", `"halt", "stop"`, `"halt"`, Different},
		{"lapse of an order", "battery > 90", "battery > 80", Different},
		{"cap", "at n", "at n + 1", Different},
		{"demanded object", "GREET for n", "GREET", Different},
		{"digits of a fact", "battery: int 0..100", "battery: decimal 0.0..100.0", Unproven},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := compareSources(t, patrolPolicy, strings.Replace(patrolPolicy, test.from, test.to, 1))
			if result.Verdict != test.expected {
				t.Errorf("got %s, expected %s: %s%s", result.Verdict, test.expected, result.Reason, strings.Join(result.Table.Format("old", "new"), "\n"))
			}
		})
	}
}

func TestEditsOfIDsPlainListsAndOutsideValues(t *testing.T) {
	const source = `agent tracker
enum Fault { none = 0, jam = 7, else other }
fact fault: Fault
fact ranges: list 8 int 0..30
fact targets: list 4 key handle { handle: id, distance: int 0..50 }
let nearest = best t in targets by min t.distance
let locked = last(nearest.handle when fault == none)
action wait
action aim(at: id) uses gun
goal AIM for t in targets when min(r for r in ranges) > 3 and (doing t or t.handle == locked) and t.handle != 5 { aim(at: t.handle) }
fallback wait
`
	for _, test := range []struct{ from, to, expected string }{
		{"doing t or t.handle == locked", "locked == t.handle or doing t", Equivalent},
		{"doing t or ", "", Different},
		{"!= 5", "!= 18446744073709551615", Different},
		{"> 3", "> 4", Different},
		{"none = 0", "none = 1", Unproven},
	} {
		if result := compareSources(t, source, strings.Replace(source, test.from, test.to, 1)); result.Verdict != test.expected {
			t.Errorf("%q becomes %q: got %+v, expected %s", test.from, test.to, result, test.expected)
		}
	}
}

func readFighter() string {
	return string(runtime.Must(os.ReadFile("../../sim/fighter/fighter.bridle")))
}

func TestTheFighterIsEquivalentWithRenamedLetsAndReorderedConjuncts(t *testing.T) {
	source := readFighter()
	edited := regexp.MustCompile(`\b(armed|threatened|plenty|dry|disputed|big_game)\b`).ReplaceAllString(source, "is_$1")
	conjuncts := regexp.MustCompile(`when ((?:not )?[\w.]+(?: [<>=]+ \w+)?) and ((?:not )?[\w.]+(?: [<>=]+ \w+)?)( and |\n|\)| \{)`)
	if count := len(conjuncts.FindAllString(edited, -1)); count < 10 {
		t.Fatalf("only %d conjunctions are reordered", count)
	}
	if result := compareSources(t, source, conjuncts.ReplaceAllString(edited, "when $2 and $1$3")); result.Verdict != Equivalent {
		t.Errorf("got %+v", result)
	}
}

func TestEachChangedThresholdOfTheFighterIsDecided(t *testing.T) {
	source := regexp.MustCompile(`#.*|(?m)^invariant.*`).ReplaceAllString(readFighter(), "")
	thresholds := regexp.MustCompile(`[<>]=? (\d+)`).FindAllStringSubmatchIndex(source, -1)
	rng, counts := rand.New(rand.NewPCG(1, 16)), map[string]int{}
	for _, index := range rng.Perm(2 * len(thresholds))[:*thresholdChangeCount] {
		start, end := thresholds[index/2][2], thresholds[index/2][3]
		changed := runtime.Must(strconv.Atoi(source[start:end])) + 1 - 2*(index%2)
		result := compareSources(t, source, source[:start]+strconv.Itoa(changed)+source[end:])
		counts[result.Verdict]++
		if result.Verdict == Unproven {
			t.Errorf("%s becomes %d: %s", source[max(start-40, 0):end], changed, result.Reason)
		}
	}
	t.Log(counts)
	if counts[Different] == 0 {
		t.Error("no change made a difference")
	}
}
