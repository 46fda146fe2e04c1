package procedure

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/bridle/bridle/runtime"
)

const roverPolicy = `agent rover
fact metres: int 0..999
action stop
action drive(speed: int 1..9) uses motion
goal REST { drive(speed: 1) }
goal TRAVEL { drive(speed: 9) }
goal DOCK { drive(speed: 2) }
fallback stop
order "halt", "stop" forbids motion
order "keep under {n}" caps drive.speed at n
order "travel" demands TRAVEL
order "dock" demands DOCK
order "no docking", "stay out" forbids DOCK`

func TestAnAgentsStepOnlyNarrows(t *testing.T) {
	p := runtime.Must(loadBody(`fact metres: int 0..999  output reached: int 0..999
		task go by agent { orders "travel", "keep under 5", "no docking"  reads metres  until metres >= 10  writes reached = metres  timeout 6 ticks }`))
	for _, c := range []struct{ before, during, expected string }{
		{"", "", `[5 5 5] {"reached":10} []`},
		{"keep under 3", "", `[3 3 3 3 3] {"reached":12} [keep under 3]`},
		{"keep under 7", "", `[5 5 5] {"reached":10} [keep under 7]`},
		{"stay out", "", `[5 5 5] {"reached":10} [stay out]`},
		{"halt", "", `[0 0 0 0 0 0] timeout [halt]`},
		{"dock", "", `[] error [dock]`},
		{"", "stay out", `[5 5 5] {"reached":10} [stay out]`},
		{"keep under 7", "keep under 4", `[5 4 4 4] {"reached":13} [keep under 4]`},
	} {
		policy := runtime.Must(runtime.Load("rover", roverPolicy))
		agent, metres, distance, speeds := policy.NewAgent(), runtime.Must(policy.Int("metres")), 0, []int{}
		if c.before != "" {
			agent.Order(c.before)
		}
		result := runtime.Must(p.Run(t.Context(), Start{}, &Host{Agent: &Pilot{agent, func(context.Context) (runtime.Decision, error) {
			if len(speeds) == 1 && c.during != "" {
				agent.Order(c.during)
			}
			metres.Set(agent, distance)
			decision, speed := runtime.Must(agent.Tick()), 0
			if decision.Command().Has("speed") {
				speed = decision.Command().Int("speed")
			}
			distance, speeds = distance+speed, append(speeds, speed)
			if decision.Step() != "go" {
				t.Errorf("the tick is in the step %q", decision.Step())
			}
			return decision, nil
		}}}))
		var standing []string
		for _, order := range agent.Standing() {
			standing = append(standing, order.Text)
		}
		if actual := fmt.Sprint(speeds, " ", string(result.Outputs)+result.Failure, " ", standing); actual != c.expected {
			t.Errorf("%q before and %q during: %s", c.before, c.during, actual)
		}
	}
}

func TestAProcedureMustMatchItsAgentsPolicy(t *testing.T) {
	host := &Host{Agent: &Pilot{Agent: runtime.Must(runtime.Load("rover", roverPolicy)).NewAgent()}}
	err := host.CheckRequirements(runtime.Must(loadBody(`fact metres: bool  task go by agent { orders "fly"  reads metres  until metres }`)))
	if err == nil || !strings.Contains(err.Error(), "the fact metres") || !strings.Contains(err.Error(), `"fly" is not an order`) {
		t.Error(err)
	}
}

func TestAStepNeitherLiftsNorLoosensAnOperatorsOrder(t *testing.T) {
	policy := runtime.Must(runtime.Load("rover", `agent rover
fact arrived: bool
action stop
action drive(speed: decimal 0.0..2.0) uses motion
goal GO { drive(speed: 2.0) }
fallback stop
order "halt" forbids motion
order "keep under {n}" caps drive.speed at n
order "slow by {n: decimal 0.0..2.0}" caps drive.speed at 2.0 - n`))
	for _, c := range []struct{ initialOrder, stepOrder, lastTickOrder, expectedDuring, expectedAfter string }{
		{"", "halt", "", "stop", "drive(speed: 2.0)"},
		{"", "halt", "halt", "stop", "stop"},
		{"keep under 1.5", "keep under 1.0", "keep under 0.2", "drive(speed: 1.0)", "drive(speed: 0.2)"},
		{"slow by 1.8", "slow by 0.1", "", "drive(speed: 0.2)", "drive(speed: 0.2)"},
	} {
		agent, arrived, during := policy.NewAgent(), runtime.Must(policy.Bool("arrived")), ""
		if c.initialOrder != "" {
			agent.Order(c.initialOrder)
		}
		tickAgent := func(context.Context) (runtime.Decision, error) {
			isLastTick := agent.Ticks() == 2
			arrived.Set(agent, isLastTick)
			decision, err := agent.Tick()
			during = decision.Command().String()
			if isLastTick && c.lastTickOrder != "" {
				agent.Order(c.lastTickOrder)
			}
			return decision, err
		}
		p := runtime.Must(loadBody(fmt.Sprintf("fact arrived: bool  task go by agent { reads arrived  orders %q  until arrived }", c.stepOrder)))
		runtime.Must(p.Run(t.Context(), Start{}, &Host{Agent: &Pilot{agent, tickAgent}}))
		if after := runtime.Must(agent.Tick()).Command().String(); during != c.expectedDuring || after != c.expectedAfter {
			t.Errorf("%+v: got %s during the step, and %s after it", c, during, after)
		}
	}
}
