package wire_test

import (
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

func loadAgent(t *testing.T, source string) *runtime.Agent {
	t.Helper()
	policy, err := runtime.Load("types.bridle", []byte("agent types\naction wait\nfallback wait\n"+source))
	if err != nil {
		t.Fatal(err)
	}
	return policy.NewAgent()
}

// checkAnswers feeds the first text of each case as JSON, and expects the answer to contain the others.
func checkAnswers(t *testing.T, agent *runtime.Agent, cases ...[]string) {
	t.Helper()
	feeder := wire.NewFeeder(agent, func(warning string) { t.Error(warning) })
	for _, texts := range cases {
		if err := feeder.Feed([]byte(texts[0])); err != nil {
			t.Fatal(err)
		}
		answer := string(wire.AppendAnswer(nil, runtime.Must(agent.Tick()), true))
		for _, expected := range texts[1:] {
			if !strings.Contains(answer, expected) {
				t.Errorf("the answer to %s lacks %s: %s", texts[0], expected, answer)
			}
		}
	}
}

func TestPlainList(t *testing.T) {
	agent := loadAgent(t, "fact ranges: list 3 decimal 0.00..30.00 or more\naction drive uses motion\ngoal GO when min(r for r in ranges) >= 1 { drive }")
	checkAnswers(t, agent,
		[]string{`{"ranges":[1.5,99,Infinity]}`, `"action":"drive"`, `"ranges":[1.50,30.00,30.00]`},
		[]string{`{"ranges":[0.996]}`, `"action":"wait"`, `"ranges":[0.99]`},
		[]string{`{"ranges":[2,NaN]}`, `"action":"wait"`, "value 2 of ranges is NaN"},
		[]string{`{"ranges":[{"r":2}]}`, "value 1 of ranges is not a plain number"},
		[]string{`{"ranges":[2,2,2,2]}`, "ranges has 4 values, and holds 3"},
		[]string{`{"ranges":2}`, "ranges is not a list of values"},
	)
}

const faultPolicy = `enum Fault { off_grid = "Off-grid", low = 101, else other }
enum Gear { park = 0, reverse = -1 }
fact fault: Fault
fact gear: Gear
action show(fault: Fault, gear: Gear) uses lamp
goal SHOW { show(fault: fault, gear: gear) }`

func TestExternalValues(t *testing.T) {
	agent := loadAgent(t, faultPolicy)
	checkAnswers(t, agent,
		[]string{`{"fault":101,"gear":"0"}`, `"args":{"fault":"low","gear":"park"}`},
		[]string{`{"fault":"LOW","gear":-1.0}`, `"args":{"fault":"low","gear":"reverse"}`},
		[]string{`{"fault":"lampWorn","gear":"park"}`, `"args":{"fault":"other"`},
		[]string{`{"fault":101.5,"gear":0}`, `"args":{"fault":"other"`},
		[]string{`{"fault":null,"gear":1}`, "fault is null", "gear is not one of park = 0, reverse = -1"},
		[]string{`{"fault":true,"gear":0.4}`, `"facts":{"fault":null,"gear":null}`},
		[]string{`{"fault":"Off-grid","gear":-1}`, `"args":{"fault":"off_grid","gear":"reverse"}`},
	)
	feeder := wire.NewFeeder(agent, nil)
	feeder.SetCell("fault", "Off-grid")
	feeder.SetCell("gear", "-1")
	if payload := string(wire.AppendExternalArgs(nil, runtime.Must(agent.Tick()).Command())); payload != `{"fault":"Off-grid","gear":-1}` {
		t.Errorf("the payload for a device is %s", payload)
	}
	feeder.SetCell("fault", "null")
	checkAnswers(t, agent, []string{`{}`, "fault is null"})
}

func TestIDs(t *testing.T) {
	agent := loadAgent(t, `fact targets: list 4 key id { id: id, distance: int 0..100 }
fact friend: id held
state previous_friend: id = -1 next if known(friend) then default(friend, 0) else previous_friend
action aim(at: id, sparing: id) uses turret
goal AIM for t in targets by min t.distance when t.id != previous_friend and 18446744073709551614 != t.id and t.id not in { -9223372036854775808, 5 } {
  aim(at: t.id, sparing: previous_friend)
}
order "spare {n: id}" forbids aim when aim.at == n`)
	const pair = `"targets":[{"id":9000000000000000001,"distance":9},{"id":9000000000000000002,"distance":3}]`
	checkAnswers(t, agent,
		[]string{`{` + pair + `}`, `"object":9000000000000000002,`, `"args":{"at":9000000000000000002,"sparing":-1}`, pair},
		[]string{`{"orders":["spare 9000000000000000002"],` + pair + `}`, `"object":9000000000000000001,`, `"accepted"`},
		[]string{`{"targets":[{"id":-1,"distance":1},{"id":"18446744073709551615","distance":2}]}`, `"object":18446744073709551615,`},
		[]string{`{"friend":-9223372036854775807,"targets":[{"id":-1,"distance":1}]}`, `"object":-1,`, `"sparing":-9223372036854775807`},
		[]string{`{"targets":[{"id":-9223372036854775808,"distance":1},{"id":18446744073709551614,"distance":1},{"id":9223372036854775808,"distance":2}]}`, `"object":9223372036854775808,`},
		[]string{`{"friend":9e18,"targets":[{"id":18446744073709551616,"distance":1}]}`, "friend is not a 64-bit integer", "id of object 1 of targets is not a 64-bit integer"},
		[]string{`{"orders":["spare 1.5"]}`, "1.5 is not a 64-bit integer"},
	)
}
