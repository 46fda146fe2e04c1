package runtime

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/prove"
)

const invariantPreamble = `agent claims
enum Zone { floor, dock }
fact a: int -1000..1000
fact b: int -1000..1000
fact c: int -1000..1000
fact t: int 0..4000000000000
fact u: int 0..4000000000000
fact x: decimal 0.00..50.00
fact zone: Zone
fact l: list 256 key id { id: int 0..99999, far: int 0..5000, zone: Zone }
action stop
action go(speed: decimal -2.0..2.0) uses motion
fallback stop
order "keep under {n}" caps go.speed at n
`

func proveRules(rules string, maxSteps int64) error {
	_, err := Must(LoadUnproven("claims", invariantPreamble+rules)).prove(prove.NewBudget(maxSteps))
	return err
}

func TestInvariantsAreProvedOrRefuted(t *testing.T) {
	for _, c := range []struct{ goal, condition, example string }{
		{"when known(a + b)", "a * a + b * b < 0", ""},
		{"when a * a + b * b > 400", "b * b + a * a <= 100", ""},
		{"when abs(a) > 30 and known(b)", "a * a + b * b < 900", ""},
		{"when (a - b) * (a - b) > 100", "abs(b - a) <= 10", ""},
		{"when a < b and b < c", "c - a < 2", ""},
		{"when a + b + c > 5", "2 * (c + a) <= 10 - b * 2", ""},
		{"when t - u > 1000", "t <= u", ""},
		{"when x / 4 > 1", "x < 4", ""},
		{"when a > 0 and b > a", "div(a, b) != 0", ""},
		{"when a > 0 and b > a", "a / b >= 1", ""},
		{"when known(a)", "a % 7 < 0 or a % 7 > 6", ""},
		{"when since(a > 0) > 5", "since(a > 0) < 3", ""},
		{"when min(p.far for p in l) > 10", "any(p in l when p.far <= 10)", ""},
		{"when max(p.far for p in l) < a", "min(p.far for p in l) >= a", ""},
		{"when count(p in l when p.far < 9) == 0", "any(p in l when p.far < 5)", ""},
		{"for p in l when p.far < 9", "not any(q in l when q.far < 10) or count(l) == 0", ""},
		{"when since(a > 0) > 3 and known(a)", "a > 0", ""},
		{"when x >= 1.5", "go.speed > 2 or x < 1.5", ""},

		{"when x >= 1.4", "x < 1.5", `{"x":1.40}`},
		{"when a > 0 or zone == dock", "a <= 0 and zone != dock", ""},
		{"when a > 0", "b > 1000", `{"a":1,"b":null}`},
		{"when a * b == 391 and a > 1 and b > a", "true", `{"a":17,"b":23}`},
		{"when count(l) > 2", "any(p in l when p.far > 7)", `{"l":[{"id":0,"far":0,"zone":"floor"},{"id":0,"far":8,"zone":"floor"},{"id":0,"far":8,"zone":"floor"}]}`},
		{"", "go.speed < 0.5", `{"orders":["keep under 0"]}`},
		{"when a > 9 or doing G and a > 5", "a < 8", `{"a":6} after [doing G.go]`},
	} {
		err := proveRules(fmt.Sprintf("goal G %s { go(speed: 2.0) }\ninvariant claim: never motion when %s", c.goal, c.condition), prove.MaxSteps)
		actual := ""
		if problems, isRefused := errors.AsType[Problems](err); isRefused {
			actual = string(problems[0].Example)
			if problems[0].After != nil {
				actual += fmt.Sprint(" after ", problems[0].After)
			}
		}
		if actual != c.example || (err == nil) != (actual == "") {
			t.Errorf("%s, never when %s: got %v, expected the example %s", c.goal, c.condition, err, c.example)
		}
	}
}

func TestAnOrderThatIsNeverActiveDoesNotProveAnInvariant(t *testing.T) {
	err := proveRules(`goal G { go(speed: 2.0) }
order "reverse {k: int -5..-1}" caps go.speed at 0 - k
invariant claim: never motion when go.speed > 1`, prove.MaxSteps)
	if !strings.Contains(fmt.Sprint(err), "the invariant claim is false") {
		t.Errorf("the error is %v, expected a false invariant", err)
	}
}

// These goals can be chosen only on a tick with a long list.
func TestWarningsDoNotAssumeShortLists(t *testing.T) {
	policy := Must(Load("claims", invariantPreamble+`
goal FEW when not (any(p in l when p.far == 1) and any(p in l when p.far == 2) and any(p in l when p.far == 3)) { go(speed: 1.0) }
goal SOME when any(p in l when p.far == 1) and not any(p in l when p.far == 4) { go(speed: 1.0) }
goal MANY when any(p in l when p.far == 4) and any(p in l when p.far == 5) and any(p in l when p.far == 6) { go(speed: 1.0) }
goal LATE when any(p in l when p.far == 1) and not any(p in l when p.far > 2) { go(speed: 1.0) }`))
	warnings := slices.DeleteFunc(policy.Warnings(), func(w Problem) bool { return strings.HasPrefix(w.Message, "no rule reads") })
	if len(warnings) != 1 || !strings.HasPrefix(warnings[0].Message, "LATE is never first") {
		t.Errorf("the warnings are %v, expected only that LATE is never first", warnings)
	}
}

func TestAProofThatExceedsItsLimitIsRefused(t *testing.T) {
	stepLimitErr := proveRules("goal G when a > 0 { go(speed: 1.0) } invariant claim: never motion when a * b * c == 7", 0)
	sizeLimitErr := proveRules("goal G when any(p in l when any(q in l when p.far * q.far == a)) { go(speed: 1.0) } invariant claim: never motion when a < 0", prove.MaxSteps)
	for expected, err := range map[string]error{"takes too many steps": stepLimitErr, "is too large": sizeLimitErr} {
		if !strings.Contains(fmt.Sprint(err), "is unproven: its proof "+expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestWarnings(t *testing.T) {
	policy := Must(Load("warned", `agent warned
fact n: int 0..9
fact spare: bool
action stop
action go uses legs
action wave uses arms
fallback stop
goal DEAD when n > 9 { go }
goal MAIN when n > 2 {
  never_ready: go when n < 1
  plain: go
  hidden: go when n > 5
  wave
}
goal SHADOWED when n > 6 { go }
goal ASKED when n > 7 { go }
order "halt" forbids legs
order "Halt!" forbids DEAD
order "revive" demands DEAD
order "ask" demands ASKED
order "tease" demands ASKED forbids go
order "avoid {k}" forbids go
`))
	var actual []string
	for _, w := range policy.Warnings() {
		actual = append(actual, strings.TrimSpace(fmt.Sprint(w.Line, ": ", w.Message, " ", string(w.Example))))
	}
	expected := `3: no rule reads the fact spare
8: DEAD is never admissible
10: MAIN.never_ready can never run: it is never admissible
12: MAIN.hidden can never run: an option above it always comes first {"n":6}
15: SHADOWED is never first and never demanded: whenever it is admissible, so is a goal above it, such as MAIN {"n":7}
18: "Halt" is also a phrase of the order on line 17, so saying it gives both
19: the demand of "revive" can never be met: DEAD is never admissible
21: the demand of "tease" can never be met: the order itself forbids ASKED
22: nothing reads the hole k, so the order does the same whatever fills it`
	if strings.Join(actual, "\n") != expected {
		t.Errorf("the warnings are\n%s", strings.Join(actual, "\n"))
	}
}
