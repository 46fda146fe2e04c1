package runtime_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

func checkError(t *testing.T, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("the error is %v, expected %q", err, expected)
	}
}

func TestWordsOfTheNewFormsRemainValidNames(t *testing.T) {
	policy := runtime.Must(runtime.Load("names", `agent names
fact if: int 0..9
fact state: bool
fact tick: bool
action s uses a
action timeout uses b
action restart uses c
action repeat uses d
action param
fallback param
goal sequence when if - 1 > 0 and
  state { repeat when if > 5 s when tick timeout when state until: s when state
  restart when tick }`))
	checkAction(t, policy.NewAgent(), `{"if":3,"state":true,"tick":false}`, "timeout")
}

func TestProgressIsExplained(t *testing.T) {
	agent := loadRover("tick 100 ms", "goal GO sequence { beep, drive(speed: 1.0) timeout 2 s retry 1, again: beep }").NewAgent()
	for _, line := range []string{`{}`, `{"outcome":"done"}`, `{"outcome":"failed"}`, `{}`, `{}`, `{}`, `{}`, `{}`} {
		tickWithJSON(t, agent, line)
	}
	const expected = "step 2 of 3, attempt 2, 14 ticks to its timeout"
	if actual := tickWithJSON(t, agent, `{}`).Explain().Goal("GO").Progress.Text; actual != expected {
		t.Errorf("the progress is %q, expected %q", actual, expected)
	}
}

func TestATimeoutHaltsTheActivationAndARetryStartsAnother(t *testing.T) {
	agent := loadRover("goal GO sequence { beep timeout 2 retry 1 }").NewAgent()
	var log []string
	for range 5 {
		decision := tickWithJSON(t, agent, `{}`)
		log = append(log, fmt.Sprint(slices.Collect(decision.Halted()), slices.Collect(decision.Started())))
	}
	if actual, expected := strings.Join(log, ", "), "[] [1], [] [], [1] [2], [] [], [2] [3]"; actual != expected {
		t.Errorf("the halted and the started activations are %s, expected %s", actual, expected)
	}
}

func TestARemovedStepPausesItsSequence(t *testing.T) {
	agent := loadRover("goal GO sequence { drive(speed: 1.0) for 2, beep }", `order "halt" forbids motion`).NewAgent()
	checkAction(t, agent, `{}`, "drive")
	checkRefusal(t, checkAction(t, agent, `{"orders":"halt"}`, "stop"), "the sequence GO is paused at GO.drive")
	checkAction(t, agent, `{"orders":"cancel halt"}`, "drive")
	checkAction(t, agent, `{}`, "beep")
}

func TestRandomDrawsFollowTheWeightsAndTheSeed(t *testing.T) {
	policy := loadRover("goal IDLE random { beep weight 3 for 1, drive(speed: 1.0) for 1, disabled: beep weight 0 }")
	drawOptions := func(agent *runtime.Agent) (options string) {
		for range 4000 {
			options += runtime.Must(agent.Tick()).Command().Option[:2]
		}
		return options
	}
	drawSeeded := func(seed uint64, name string) string {
		agent := policy.NewAgent()
		agent.SetSeed(seed, name)
		return drawOptions(agent)
	}
	options := drawSeeded(7, "a")
	if count := strings.Count(options, "be"); count < 2880 || count > 3120 || strings.Contains(options, "di") {
		t.Errorf("the option of weight 3 in 4 was drawn %d times in 4000", count)
	}
	first, second := policy.NewAgent(), policy.NewAgent()
	if options != drawSeeded(7, "a") || options == drawSeeded(8, "a") || options == drawSeeded(7, "b") || drawOptions(first) == drawOptions(second) {
		t.Error("the draws must depend on the seed and the agent, and on nothing else")
	}
}

func TestTimedOrdersLapse(t *testing.T) {
	policy := loadRover("tick 100 ms", "goal GO { drive(speed: 2.0) }", `order "halt" forbids motion`, `order "keep under {n}" caps drive.speed at n`,
		`order "halt for 1 minute" caps drive.speed at 0.1`)
	agent := policy.NewAgent()
	agent.Order("keep under 1")
	if answer := agent.Order("Keep under 1.5 for 0.25 seconds."); answer.LapsesAfter != 3 {
		t.Fatalf("the answer is %+v", answer)
	}
	agent.Order("halt for 2 ticks")
	checkAction(t, agent, `{}`, "stop")
	agent = runtime.Must(policy.Restore(agent.Snapshot()))
	checkAction(t, agent, `{}`, "stop")
	decision := checkAction(t, agent, `{}`, "drive")
	if lapses := decision.Orders(); len(lapses) != 1 || lapses[0].Status != orders.Lapsed || lapses[0].Text != "halt" {
		t.Errorf("the answers are %+v, expected the lapse of halt", lapses)
	}
	if speed := checkAction(t, agent, `{}`, "drive").Command().Float("speed"); speed != 1 {
		t.Errorf("the speed is %v: the timed cap replaced the standing one", speed)
	}
	if answer := agent.Order("halt for 1 minute"); answer.Err() != nil || answer.LapsesAfter != 0 {
		t.Errorf("the policy's own phrase gives %+v", answer)
	}
	for _, text := range []string{"halt for 0 ticks", "halt for -3 seconds", "halt for 1,500 seconds", "halt for 99999999999 hours", "dance for 3 ticks", "cancel all for 3 ticks"} {
		checkError(t, agent.Order(text).Err(), "unmappable")
	}
	checkError(t, loadRover(`order "halt" forbids motion`).NewAgent().Order("halt for 10 seconds").Err(), "declares no tick")
}

func TestCasesThatCouldNotBeSaid(t *testing.T) {
	omni := loadRover("fact x: decimal -2.00..2.00", "fact y: decimal -2.00..2.00", "action slide(vx: decimal -2.00..2.00, vy: decimal -2.00..2.00) uses motion",
		"goal GO { slide(vx: x, vy: y) }", `order "keep under {n}" caps norm(slide.vx, slide.vy) at n`).NewAgent()
	for line, expected := range map[string]string{`{"x":2.0,"y":0.5`: "slide(vx: 0.48, vy: 0.12)", `{"x":-0.6,"y":0.8`: "slide(vx: -0.30, vy: 0.40)", `{"x":0.1,"y":0.2`: "slide(vx: 0.10, vy: 0.20)"} {
		if actual := tickWithJSON(t, omni, line+`,"orders":"keep under 0.5"}`).Command().String(); actual != expected {
			t.Errorf("%s gives %s, expected %s", line, actual, expected)
		}
	}
	loader := loadRover("fact parcels: list 8 { mass: int 0..50 }", "goal GO when sum(p.mass for p in parcels) <= 60 { drive(speed: 1.0) }").NewAgent()
	checkAction(t, loader, `{"parcels":[{"mass":20},{"mass":30}]}`, "drive")
	checkAction(t, loader, `{"parcels":[{"mass":40},{"mass":30}]}`, "stop")
	soldier := loadRover("fact hurt: bool", "vital goal HEAL when hurt { stop }", "goal ADVANCE { drive(speed: 1.0) }", "alongside COVER with ADVANCE { beep }", `order "halt" forbids ADVANCE`).NewAgent()
	for tick, line := range []string{`{"hurt":false}`, `{"hurt":false}`, `{"hurt":true}`, `{"hurt":false}`, `{"hurt":false,"orders":"halt"}`} {
		if isCovering := len(tickWithJSON(t, soldier, line).Commands()) == 2; isCovering != slices.Contains([]int{0, 1, 3}, tick) {
			t.Errorf("tick %d: COVER runs: %v", tick, isCovering)
		}
	}
}

func TestParamsAreValidatedAndSurviveASwap(t *testing.T) {
	declarations := []string{"tick 100 ms", "param delay: int 1..50 = 2", "goal GO when times(true) > delay { beep }"}
	agent := loadRover(declarations...).NewAgent()
	for value, expected := range map[any]string{51: "int 1..50", 1.5: "int 1..50", "soon": "int 1..50", time.Minute: "int 1..50"} {
		checkError(t, agent.SetParam("delay", value), expected)
	}
	checkError(t, agent.SetParam("dela", 3), "did you mean delay")
	if err := agent.SetParam("delay", 950*time.Millisecond); err != nil {
		t.Fatal(err)
	}
	declarations[1] = "param delay: int 1..5 = 2"
	checkError(t, agent.Swap(loadRover(declarations...)), "delay would be dropped")
	declarations[1] = "param delay: int 1..20 = 3"
	if err := agent.Swap(loadRover(declarations...)); err != nil || checkAction(t, agent, `{}`, "stop").Int("delay") != 10 {
		t.Errorf("the param did not carry over: %v", err)
	}
}

func TestASwapKeepsStepsByNameAndProtectsVitalState(t *testing.T) {
	const latch = "fact estop: bool\nstate stopped: bool = false next stopped or default(estop, false)\nvital goal HOLD when stopped { stop }"
	agent := loadRover("tick 1 s", latch, "goal GO sequence { first: beep, second: drive(speed: 1.0) timeout 9 }").NewAgent()
	checkAction(t, agent, `{}`, "beep")
	checkAction(t, agent, `{"outcome":"done"}`, "drive")
	checkError(t, agent.Swap(loadRover("tick 2 s", latch, "goal GO { beep }")), "the tick would change from 1s to 2s")
	checkError(t, agent.Swap(loadRover("tick 1 s", strings.ReplaceAll(latch, "stopped", "latched"), "goal GO { beep }")), "stopped would be dropped")
	if err := agent.Swap(loadRover("tick 1 s", latch, "goal GO sequence { zeroth: beep, first: beep, second: drive(speed: 1.0) timeout 9 }")); err != nil {
		t.Fatal(err)
	}
	if progress := checkAction(t, agent, `{}`, "drive").Explain().Goal("GO").Progress; progress.TicksToTimeout != 8 {
		t.Errorf("the progress is %+v", progress)
	}
	changes, err := agent.SwapDiscarding(loadRover("tick 1 s", latch, "goal GO sequence { first: beep timeout 9 }"))
	if progress := checkAction(t, agent, `{}`, "beep").Explain().Goal("GO").Progress; err != nil || !slices.Contains(changes.Restarted, "step(GO)") || progress.TicksToTimeout < 8 {
		t.Errorf("the swap gives %v and %v, and the progress is %+v", changes, err, progress)
	}
}

func TestExtendsReplacesOnlyWhatIsSafe(t *testing.T) {
	files := fstest.MapFS{"base/rover.bridle": {Data: []byte(`agent rover
param limit: int 0..9 = 1
fact person: int 0..9
let margin = 2
let near = person < margin
let pace = 1.0
action stop
action drive(speed: decimal 0.0..2.0) uses motion
fallback stop
goal GREET when person == 9 { stop }
vital goal YIELD when near { stop }
goal GO when person > limit { drive(speed: pace) }
invariant safe: never motion when near`)}}
	loadChild := func(declarations string) (*runtime.Policy, error) {
		files["child.bridle"] = &fstest.MapFile{Data: []byte("agent child extends \"base/rover.bridle\"\n" + declarations)}
		return runtime.LoadFS(files, "child.bridle")
	}
	for declarations, expected := range map[string]string{
		"override let margin = 0":                                      "child.bridle:2:14: margin cannot be replaced, because the vital goal YIELD reads it",
		"override goal YIELD { stop }":                                 "the vital goal YIELD cannot be replaced",
		"override param limit = 10":                                    "child.bridle:2:24: 10 is 10, outside",
		"goal RUSH after GREET { stop }":                               "only a vital goal may go before",
		"goal GO { stop }":                                             "write override before it",
		"fallback stop":                                                "one fallback line",
		"override fact person: int 0..5":                               "override cannot replace",
		"vital goal RUSH before YIELD { drive(speed: 2.0) }":           "base/rover.bridle:13:11: the invariant safe is false",
		"override goal GREET when known(person) { drive(speed: 0.1) }": "the invariant safe is false",
	} {
		_, err := loadChild(declarations)
		checkError(t, err, expected)
	}
	policy := runtime.Must(loadChild("override param limit = 5\noverride let pace = 0.5\ngoal A after YIELD when person == 3 { stop }\ngoal B after YIELD when person == 4 { stop }\ngoal C { stop }"))
	if actual := strings.Join(policy.Goals(), " "); actual != "GREET YIELD A B GO C" {
		t.Errorf("the goals are %s", actual)
	}
	agent := runtime.Must(runtime.LoadSources(policy.Sources())).NewAgent()
	if rule := checkAction(t, agent, `{"person":5}`, "stop").Explain().Goal("GO").Refusals[0].Rule.String(); rule != "base/rover.bridle:12:14" {
		t.Errorf("the refusal cites %s", rule)
	}
	if command := checkAction(t, agent, `{"person":6}`, "drive").Command(); command.Float("speed") != 0.5 {
		t.Errorf("the command is %v", command)
	}
	files["base/rover.bridle"].Data = []byte(`agent rover extends "../child.bridle"`)
	_, err := loadChild("")
	checkError(t, err, "child.bridle extends itself")
}

func TestATimedTickAllocatesNothing(t *testing.T) {
	policy := loadRover("fact n: int 0..99", "state heat: int 0..9 = 0 next if default(changed(n), false) then heat + 1 else heat - 2",
		"goal A when n < 20 commit 3 sequence { restart when n == 7, repeat 2 { beep for 2 }, drive(speed: 2.0) timeout 3 retry 1 }",
		"goal B when n < 40 rotate { beep until heat > 5, drive(speed: 1.0) }", "goal C when n < 60 random { beep, drive(speed: 1.0) weight heat }",
		"goal D by score { beep score n, drive(speed: 1.0) score heat * 10 }", `order "slow" caps drive.speed at 0.5 when n > 9 until heat > 9`)
	agent, handle, tick := policy.NewAgent(), runtime.Must(policy.Int("n")), 0
	agent.Attach(actuators.Func(func(actuators.Command) actuators.Status { return actuators.Status(tick % 7 % 3) }))
	agent.Order("slow for 100000 ticks")
	if allocations := testing.AllocsPerRun(5, func() {
		for range 1000 {
			tick++
			handle.Set(agent, tick%100)
			runtime.Must(agent.Tick())
		}
	}); allocations != 0 || len(agent.Standing()) != 1 {
		t.Errorf("1000 ticks allocated %v times, under %v", allocations, agent.Standing())
	}
}

func TestAnUpdateThatNeverHappensDoesNotEndTheOthers(t *testing.T) {
	agent := loadRover("goal A when known(last(1 when false)) { beep }", "goal B when times(true) == 2 { drive(speed: 1.0) }").NewAgent()
	checkAction(t, agent, `{}`, "stop")
	checkAction(t, agent, `{}`, "drive")
}

func TestADemandForAnAbsentObjectSaysSo(t *testing.T) {
	agent := loadRover("fact things: list 4 key id { id: int 0..9 }", "goal GO for x in things { beep }", `order "fetch {n: int 0..9}" demands GO for n`).NewAgent()
	checkRefusal(t, checkAction(t, agent, `{"things":[{"id":1}],"orders":"fetch 2"}`, "stop"), "no admissible object of things has that id")
}
