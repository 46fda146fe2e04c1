package runtime_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/runtime"
)

// Each condition is on a reading x and a param p, which the function takes in thousandths.
var paramConditions = map[string]func(x, p int) bool{
	"X >= p":              func(x, p int) bool { return x >= p },
	"p < X":               func(x, p int) bool { return x > p },
	"X + p <= 3":          func(x, p int) bool { return x+p <= 3000 },
	"X < 2 * margin":      func(x, p int) bool { return x < 2*(p-500) },
	"X / (p + 1) > 0.5":   func(x, p int) bool { return 2*x > p+1000 },
	"X * (p - 1) >= -0.5": func(x, p int) bool { return x*(p-1000) >= -500_000 },
}

func TestRoundingCrossesNoThresholdOfAnAgentsParam(t *testing.T) {
	type readings struct {
		X      *float32
		Values *[]float64
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for condition, isExpected := range paramConditions {
		for _, retention := range []string{"", "held", "fresh 3"} {
			for paramRange, paramUnit := range map[string]int{"0.0..2.0": 100, "0.00..2.00": 10} {
				source := fmt.Sprintf("param p: decimal %s = 1\nlet margin = p - 0.5\nfact x: decimal -4.0..4.0 %s\nfact values: list 2 decimal -4.0..4.0 %[2]s\n", paramRange, retention) +
					"goal A when " + strings.ReplaceAll(condition, "X", "x") + " { drive }\ngoal B when any(v in values when " + strings.ReplaceAll(condition, "X", "v") + ") { drive }"
				policy := loadTypesPolicy(t, source)
				agent, binding, x, p := policy.NewAgent(), runtime.Must(runtime.Bind[readings](policy)), 0, 1000
				for tick := range 600 {
					var input readings
					if retention == "" || tick%3 == 0 {
						x = rng.IntN(4000) - 1000
						input = readings{new(float32(x) / 1000), &[]float64{float64(x) / 1000}}
					}
					binding.Set(agent, &input)
					if tick > 50 && rng.IntN(2) == 0 {
						// The param changes after the reading is given, often to a value beside it.
						p = min(max([]int{x, rng.IntN(2000)}[rng.IntN(2)]/paramUnit+rng.IntN(2), 0)*paramUnit, 2000)
						if err := agent.SetParam("p", float64(p)/1000); err != nil {
							t.Fatal(err)
						}
					}
					if rng.IntN(8) == 0 {
						agent = runtime.Must(policy.Restore(agent.Snapshot()))
					}
					d := runtime.Must(agent.Tick())
					if admitted := d.Admissible(); len(d.Refusals()) > 0 || len(admitted) != map[bool]int{true: 2}[isExpected(x, p)] {
						t.Fatalf("%s\nx = %d and p = %d admit %v, with the refusals %v", source, x, p, admitted, d.Refusals())
					}
				}
			}
		}
	}
}

func TestParamsRoundLikeConstants(t *testing.T) {
	const declarations = "fact x: decimal -1.0..2.0 or more\nfact things: list 2 keep min size { size: decimal -1.0..2.0 }\n"
	const goals = "goal A when x > LIMIT and x != 0 { drive }\ngoal B when x < 1.1 or any(v in things when v.size <= LIMIT) { drive }"
	withConstant := loadTypesPolicy(t, declarations+strings.ReplaceAll(goals, "LIMIT", "1.0")).NewAgent()
	withParam := loadTypesPolicy(t, declarations+"param p: decimal 0.0..2.0 = 1.0\n"+strings.ReplaceAll(goals, "LIMIT", "p")).NewAgent()
	for thousandths := -1200; thousandths < 2200; thousandths += 5 {
		var reports []string
		for _, agent := range []*runtime.Agent{withConstant, withParam} {
			x, things := agent.Policy().Program().Fact("x"), agent.Policy().Program().Fact("things")
			text := strconv.FormatFloat(float64(thousandths)/1000, 'f', 3, 64)
			agent.Readings().Set(x, facts.FromText(&x.Field, text))
			list := agent.Readings().List(things)
			for _, size := range []string{"1.5", text, "0.44"} {
				list.Add([]int64{facts.FromText(things.Fields[0], size)})
			}
			states := runtime.Must(agent.Tick()).Explain().Facts
			reports = append(reports, fmt.Sprint(states[0].Value))
			if thousandths >= -1000 && thousandths < 1500 {
				reports[len(reports)-1] += fmt.Sprint(states[1].Objects)
			}
		}
		if reports[0] != reports[1] {
			t.Errorf("%d thousandths give %s with a constant, and %s with a param", thousandths, reports[0], reports[1])
		}
	}
}
