package runtime_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/runtime"
)

func TestARestrictionStandsUntilEveryIssuerCancels(t *testing.T) {
	policy := loadRover(alwaysDrive, `order "halt" forbids motion`)
	agent := policy.NewAgent()
	for _, issuer := range []string{"day", "night", ""} {
		agent.OrderFrom(issuer, "halt")
	}
	agent.OrderFrom("day", "cancel all")
	agent.Order("cancel halt")
	if agent.OrderFrom("day", "cancel halt").Err() == nil {
		t.Error("day cancelled an order that only night has")
	}
	agent = runtime.Must(policy.Restore(agent.Snapshot()))
	checkAction(t, agent, `{}`, "stop")
	if standing := agent.Standing(); len(standing) != 1 || standing[0].Issuer != "night" {
		t.Fatalf("the standing orders are %v, expected only that of night", standing)
	}
	if err := agent.Override("supervisor", "night", "cancel halt").Err(); err != nil {
		t.Fatal(err)
	}
	if event := checkAction(t, agent, `{}`, "drive").Events()[0]; event.Issuer != "supervisor" || event.Owner != "night" {
		t.Errorf("the override's event is %+v", event)
	}
}

func TestTheNewestStandingDemandIsActive(t *testing.T) {
	agent := loadRover("goal IDLE { stop }", alwaysDrive, "goal HONK { beep }", `order "go" demands GO`, `order "honk" demands HONK`).NewAgent()
	agent.OrderFrom("day", "go")
	agent.OrderFrom("night", "honk")
	checkAction(t, agent, `{}`, "beep")
	agent.OrderFrom("night", "cancel honk")
	checkAction(t, agent, `{}`, "drive")
}

func TestAVitalGoalThatAnOrderRemovesBlocksTheGoalsBelow(t *testing.T) {
	agent := loadRover("fact near: bool", "vital goal WARN when near { beep }", alwaysDrive, `order "quiet" forbids sound`, `order "no warning" forbids WARN`).NewAgent()
	agent.Order("quiet")
	checkAction(t, agent, `{"near":false}`, "drive")
	checkRefusal(t, checkAction(t, agent, `{"near":true}`, "stop"), "WARN")
	agent.Order("no warning")
	checkAction(t, agent, `{"near":true}`, "drive")
}

func TestAVitalGoalWithAnUnknownPartBlocksTheGoalsBelow(t *testing.T) {
	for _, goal := range []string{
		"vital goal AVOID when near { drive(speed: other) }",
		"vital goal AVOID when near { beep when other > 1 }",
		"vital goal AVOID for p in people when near { beep }",
	} {
		agent := loadRover("fact near: bool\nfact other: decimal 0.0..2.0\nfact people: list 4 { distance: int 0..9 }", goal, alwaysDrive).NewAgent()
		checkRefusal(t, checkAction(t, agent, `{"near":true}`, "stop"), "AVOID")
		checkAction(t, agent, `{"near":false}`, "drive")
	}
}

func TestALateOutcomeDoesNotEndAnotherActivation(t *testing.T) {
	agent := loadRover("fact near: bool", "goal DOCK when near and not done DOCK { beep }", alwaysDrive).NewAgent()
	driveActivation := checkAction(t, agent, `{"near":false}`, "drive").Command().Activation
	decision := checkAction(t, agent, `{"near":true}`, "beep")
	dockActivation := decision.Command().Activation
	if started, halted := slices.Collect(decision.Started()), slices.Collect(decision.Halted()); dockActivation <= driveActivation ||
		!slices.Equal(started, []int64{dockActivation}) || !slices.Equal(halted, []int64{driveActivation}) {
		t.Errorf("from activation %d to %d: started %v and halted %v", driveActivation, dockActivation, started, halted)
	}
	agent.OutcomeOf(driveActivation, "done")
	checkRefusal(t, checkAction(t, agent, `{"near":true}`, "beep"), "not running")
	agent.Outcome("done GO")
	checkRefusal(t, checkAction(t, agent, `{"near":true}`, "beep"), "not running")
	agent.OutcomeOf(dockActivation, "done")
	checkAction(t, agent, `{"near":true}`, "drive")
}

func TestAnEventKeepsAPulseForOneTick(t *testing.T) {
	policy := loadRover("fact bumper: bool event", "vital goal ALARM when bumper { beep }", alwaysDrive)
	agent, bumper := policy.NewAgent(), runtime.Must(policy.Bool("bumper"))
	bumper.Set(agent, true)
	bumper.Set(agent, false)
	for _, agent := range []*runtime.Agent{runtime.Must(policy.Restore(agent.Snapshot())), agent} {
		checkAction(t, agent, `{}`, "beep")
		checkAction(t, agent, `{}`, "drive")
	}
}

func TestBindPrefersATagAndIgnoresUnexportedFields(t *testing.T) {
	policy := loadRover("fact top_gap: int 0..50", "goal GO when top_gap > 1 { drive(speed: 2.0) }")
	type tagged struct {
		TopGap   int
		Filtered int `bridle:"top_gap"`
	}
	type unexported struct{ topGap, TopGap int }
	type ambiguous struct{ TopGap, Topgap int }
	if goal := runtime.Must(runtime.Must(runtime.Bind[tagged](policy)).Tick(policy.NewAgent(), &tagged{9, 0})).Goal(); goal != "" {
		t.Error("the binding read the field with no tag")
	}
	if goal := runtime.Must(runtime.Must(runtime.Bind[unexported](policy)).Tick(policy.NewAgent(), &unexported{9, 0})).Goal(); goal != "" {
		t.Error("the binding read the unexported field")
	}
	if _, err := runtime.Bind[ambiguous](policy); err == nil || !strings.Contains(err.Error(), "Topgap") {
		t.Errorf("the error is %v, expected it to name both fields", err)
	}
}

func TestHaltLeavesAFuncActuatorStopped(t *testing.T) {
	agent, actions := loadRover(alwaysDrive).NewAgent(), []string{}
	agent.Attach(actuators.Func(func(command actuators.Command) actuators.Status {
		actions = append(actions, command.Action)
		return actuators.Running
	}))
	runtime.Must(agent.Tick())
	if err := agent.Halt(); err != nil || !slices.Equal(actions, []string{"drive", "stop"}) {
		t.Errorf("the actuator received %v, with the error %v", actions, err)
	}
}

// BenchmarkUnmetDemand explains a demand that none of the objects meets. The time for each object must not grow with the list.
func BenchmarkUnmetDemand(b *testing.B) {
	type object struct{ ID, Distance int }
	for _, objectCount := range []int{41, 410, 4096} {
		policy := loadRover(fmt.Sprintf("fact items: list %d key id { id: int 0..9999, distance: int 0..99 }", objectCount),
			"goal FETCH for i in items by min i.distance when i.distance < count(j in items when j.distance < 5) { drive(speed: 1.0) }", `order "fetch" demands FETCH`)
		agent, objects := policy.NewAgent(), make([]object, objectCount)
		for i := range objects {
			objects[i] = object{i, 50}
		}
		agent.Order("fetch")
		runtime.Must(runtime.BindList[object](policy, "items")).Set(agent, objects)
		decision := runtime.Must(agent.Tick())
		b.Run(fmt.Sprint(objectCount), func(b *testing.B) {
			for b.Loop() {
				if len(decision.Refusals()) == 0 || decision.Explain() == nil {
					b.Fatal("the demand was not refused")
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*objectCount), "ns/object")
		})
	}
}
