package runtime_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

var courierSource = string(runtime.Must(os.ReadFile("../examples/courier/courier.bridle")))

func loadCourier() *runtime.Policy {
	return runtime.Must(runtime.Load("courier.bridle", courierSource))
}

type zone uint8

func (z zone) String() string { return [...]string{"Freezer", "Dock", "Floor"}[z] }

type parcel struct {
	ID    uint16
	Steps int32 `bridle:"distance"`
	Zone  zone
}

type powerFacts struct{ Battery int }

type sensorFacts struct {
	Unused string
	powerFacts
	Carrying bool
	Zone     string
	Person   *float32
	Parcels  []parcel
}

func newSensorFacts() sensorFacts {
	return sensorFacts{powerFacts: powerFacts{80}, Zone: "floor", Person: new(float32(1.505)), Parcels: []parcel{{1, 30, 1}, {2, 10, 0}}}
}

func TestAStructSetsEveryFact(t *testing.T) {
	policy, s := loadCourier(), newSensorFacts()
	binding, agent := runtime.Must(runtime.Bind[sensorFacts](policy)), policy.NewAgent()
	binding.Set(agent, &s)
	d := runtime.Must(agent.Tick())
	if c := d.Command(); c.Object != 2 || c.Enum("to") != "freezer" || c.Float("speed") != 1.5 || d.Explain().Facts[3].Value != "1.50" {
		t.Errorf("the command is %v for object %d, with the facts %v", c, c.Object, d.Explain().Facts)
	}
	s.Person, s.Battery, s.Parcels[0].Zone = nil, math.MinInt, 9
	binding.Set(agent, &s)
	if actual := fmt.Sprint(runtime.Must(agent.Tick()).Refusals()); actual != "[no_evidence: battery is outside 0..100 no_evidence: zone of object 1 of parcels is not one of floor, dock, freezer "+
		"no_evidence: the vital goal CHARGE may apply, and is not admissible on what is known, so no goal below it is]" {
		t.Errorf("the refusals are %s", actual)
	}
}

// Scalar fields have specialised copy loops, which must produce the same readings as the handles.
func TestAStructAndHandlesGiveTheSameReadings(t *testing.T) {
	type scalarFacts struct {
		A, B, C, D, E int
		P, Q, R, S, T bool
		X, Y          float64
	}
	policy := runtime.Must(runtime.Load("p", `agent p action rest fallback rest goal G { rest }
		fact a: int 0..9 fact b: int -9..9 or more fact c: int 1..9 or less fact d: int 0..9 fact e: decimal 0.0..9.0
		fact p: bool fact q: bool fact r: bool fact s: bool fact t: bool fact x: decimal 0.00..9.00 or more fact y: int -9..9`))
	binding, structAgent, handleAgent := runtime.Must(runtime.Bind[scalarFacts](policy)), policy.NewAgent(), policy.NewAgent()
	rng := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		setRandomInt := func(name string) int {
			v := []int{rng.IntN(9) + 1, -1, 10, math.MinInt, math.MaxInt}[max(rng.IntN(40)-35, 0)]
			runtime.Must(policy.Int(name)).Set(handleAgent, v)
			return v
		}
		setRandomBool := func(name string) bool {
			v := rng.IntN(2) == 0
			runtime.Must(policy.Bool(name)).Set(handleAgent, v)
			return v
		}
		setRandomFloat := func(name string) float64 {
			v := []float64{rng.Float64() * 9, 0.125, 2.5, 1.005, -0.004, -1, 1e300, math.Inf(1), math.NaN()}[max(rng.IntN(30)-21, 0)]
			runtime.Must(policy.Float(name)).Set(handleAgent, v)
			return v
		}
		s := scalarFacts{setRandomInt("a"), setRandomInt("b"), setRandomInt("c"), setRandomInt("d"), setRandomInt("e"), setRandomBool("p"), setRandomBool("q"), setRandomBool("r"), setRandomBool("s"), setRandomBool("t"), setRandomFloat("x"), setRandomFloat("y")}
		binding.Set(structAgent, &s)
		if !slices.Equal(structAgent.Readings().Values(), handleAgent.Readings().Values()) {
			t.Fatalf("%+v gave %v, expected %v", s, structAgent.Readings().Values(), handleAgent.Readings().Values())
		}
	}
}

func TestBindingTickEqualsSetThenTick(t *testing.T) {
	type inputFacts struct {
		X    int
		Y    bool
		Side string
	}
	source := `agent p enum Side { left, right } fact x: int 0..9 fact y: bool fact side: Side action rest action go uses legs fallback rest
		goal G when x > 4 and since(y) < 2 { go } goal H when side == left or not known(x) { go } order "halt" forbids G`
	policies := []*runtime.Policy{runtime.Must(runtime.Load("p", source)), runtime.Must(runtime.Load("q", "fact more: bool\n"+source))}
	binding, x := runtime.Must(runtime.Bind[inputFacts](policies[0])), runtime.Must(policies[0].Int("x"))
	agent, referenceAgent, rng := policies[0].NewAgent(), policies[0].NewAgent(), rand.New(rand.NewPCG(1, 1))
	for tick := range 5000 {
		input, step := inputFacts{rng.IntN(11), rng.IntN(3) == 0, []string{"left", "right", "up"}[rng.IntN(3)]}, rng.IntN(40)
		var reports []string
		for _, a := range []*runtime.Agent{agent, referenceAgent} {
			switch {
			case step < 6:
				x.Set(a, step)
			case step == 6:
				a.Order([]string{"halt", "cancel all"}[tick%2])
			case step == 7 && a.Swap(policies[tick%4/3]) != nil:
				t.Fatal("the swap was refused")
			case tick == 3000:
				a.Attach(actuators.Func(func(actuators.Command) actuators.Status { x.Set(a, 7); return actuators.Running }))
			}
			runTick := a.Tick
			if a == agent && tick%5 != step%5 {
				runTick = func() (runtime.Decision, error) { return binding.Tick(a, &input) }
			} else if tick%5 != step%5 {
				binding.Set(a, &input)
			}
			d := runtime.Must(runTick())
			reports = append(reports, fmt.Sprint(d.Report(), d.Command(), d.Refusals(), string(a.Snapshot())))
		}
		if reports[0] != reports[1] {
			t.Fatalf("tick %d: got %s, expected %s", tick, reports[0], reports[1])
		}
	}
}

func TestHeldFactsNeedOnlyIncrementalUpdates(t *testing.T) {
	w, rng := workload.Large(), rand.New(rand.NewPCG(1, 1))
	held, transient := runtime.Must(runtime.Load("large", w.Policy("held"))), runtime.Must(runtime.Load("large", w.Policy("")))
	agent, referenceAgent, values := held.NewAgent(), transient.NewAgent(), w.Random()[0]
	setFact := func(a *runtime.Agent, index int) {
		if fact := w.Facts[index]; fact.Bool {
			runtime.Must(held.Bool(fact.Name)).Set(a, values[index]%2 == 0)
		} else {
			runtime.Must(held.Int(fact.Name)).Set(a, values[index])
		}
	}
	for tick := range 1000 {
		changed := rng.Perm(len(values))
		if tick > 0 {
			changed = changed[:rng.IntN(30)]
		}
		for _, i := range changed {
			values[i] = min(max(values[i]+rng.IntN(7)-3, w.Facts[i].Min-1), w.Facts[i].Max+1)
			setFact(agent, i)
		}
		for i := range values {
			setFact(referenceAgent, i)
		}
		if tick == 700 && agent.Swap(held) != nil {
			t.Fatal("the swap was refused")
		}
		actual, expected := runtime.Must(agent.Tick()), runtime.Must(referenceAgent.Tick())
		if !slices.Equal(actual.Admitted(), expected.Admitted()) || !slices.Equal(actual.Report(), expected.Report()) {
			t.Fatalf("tick %d: %v are admissible, expected %v", tick, actual.Admissible(), expected.Admissible())
		}
	}
}

func TestAnInvalidBindingErrorSuggestsAFix(t *testing.T) {
	policy := loadCourier()
	formatError := func(_ any, err error) string { return fmt.Sprint(err) }
	for actual, expected := range map[string]string{
		formatError(policy.Int("batery")):                            "did you mean battery?",
		formatError(policy.Bool("battery")):                          "bind it with Int or Float",
		formatError(policy.Int("parcels")):                           "bind it with BindList",
		formatError(runtime.Bind[powerFacts](policy)):                "no exported field for carrying",
		formatError(runtime.Bind[struct{ Zone int }](policy)):        "an integer type with a String method",
		formatError(runtime.Bind[struct{ Battery string }](policy)):  "cannot be set from string",
		formatError(runtime.BindList[powerFacts](policy, "parcels")): "no exported field for distance",
		formatError(runtime.BindList[parcel](policy, "battery")):     "cannot be set from []",
		formatError(runtime.Bind[*sensorFacts](policy)):              "is not a struct",
	} {
		if !strings.Contains(actual, expected) {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

func TestBindingsRemainValidAfterASwap(t *testing.T) {
	first := loadCourier()
	edited := strings.NewReplacer("fact battery: int 0..100", "fact extra: bool\nfact battery: decimal 0.0..200.0", "floor, dock, freezer", "freezer, floor, dock").Replace(courierSource)
	second := runtime.Must(runtime.Load("edited", edited))
	agent, s := first.NewAgent(), newSensorFacts()
	if err := agent.Swap(second); err != nil {
		t.Fatal(err)
	}
	runtime.Must(runtime.Bind[sensorFacts](first)).Set(agent, &s)
	runtime.Must(first.Int("battery")).Set(agent, 150)
	runtime.Must(first.Enum("zone")).Set(agent, "dock")
	runtime.Must(first.Bool("carrying")).Set(agent, true)
	runtime.Must(first.Float("person")).Forget(agent)
	runtime.Must(runtime.BindList[*parcel](first, "parcels")).Set(agent, []*parcel{nil, &s.Parcels[0]})
	runtime.Must(second.Bool("extra")).Set(agent, true)
	var actual []string
	for _, fact := range runtime.Must(agent.Tick()).Explain().Facts {
		actual = append(actual, fact.Value)
	}
	if expected := []string{"true", "150.0", "true", "dock", "unknown", "1"}; !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestATickAllocatesNothing(t *testing.T) {
	policy := loadCourier()
	binding, list := runtime.Must(runtime.Bind[sensorFacts](policy)), runtime.Must(runtime.BindList[parcel](policy, "parcels"))
	person, zoneHandle := runtime.Must(policy.Float("person")), runtime.Must(policy.Enum("zone"))
	for _, isSwapped := range []bool{false, true} {
		agent, s, tick := policy.NewAgent(), newSensorFacts(), 0
		agent.Attach(actuators.Func(func(actuators.Command) actuators.Status { return actuators.Status(tick % 7 % 3) }))
		for _, order := range []string{"keep under 1", "stay out of freezer", "fetch first"} {
			agent.Order(order)
		}
		if isSwapped && agent.Swap(loadCourier()) != nil {
			t.Fatal("the swap was refused")
		}
		// Each run has many ticks, because AllocsPerRun rounds the allocation count down.
		if allocations := testing.AllocsPerRun(5, func() {
			for range 1000 {
				tick++
				s.Carrying, s.Battery = tick/50%2 == 0, tick%120
				binding.Set(agent, &s)
				list.Set(agent, s.Parcels[:tick%3])
				person.Set(agent, float64(tick%97)/8+0.005)
				zoneHandle.Set(agent, "dock")
				if tick%9 == 0 {
					agent.Outcome("bump")
				}
				for range runtime.Must(agent.Tick()).Alongside() {
					s.Zone = "floor"
				}
			}
		}); allocations != 0 {
			t.Errorf("1000 ticks allocated %v times (after a swap: %v)", allocations, isSwapped)
		}
	}
}

func TestOrdersArriveFromAnyGoroutine(t *testing.T) {
	const senderCount, ordersPerSender = 16, 60
	policy := loadCourier()
	binding, agents := runtime.Must(runtime.Bind[sensorFacts](policy)), []*runtime.Agent{policy.NewAgent(), policy.NewAgent()}
	var waitGroup sync.WaitGroup
	var file bytes.Buffer
	writer := replays.NewWriter(&file)
	for i, agent := range agents {
		if err := writer.Record(fmt.Sprint(i), agent); err != nil {
			t.Fatal(err)
		}
		agent.Attach(actuators.Func(func(actuators.Command) actuators.Status { return actuators.Done }))
	}
	for _, agent := range agents {
		for range senderCount {
			waitGroup.Go(func() {
				for i := range ordersPerSender {
					agent.Order([]string{"halt", "cancel all", "keep under 1", "stay out of dock", "dance"}[i%5])
					agent.Outcome("bump")
					agent.Standing()
					goruntime.Gosched()
				}
			})
		}
		waitGroup.Go(func() {
			for s, answerCount := newSensorFacts(), 0; answerCount < senderCount*ordersPerSender; goruntime.Gosched() {
				binding.Set(agent, &s)
				answerCount += len(runtime.Must(agent.Tick()).Orders())
				if agent.Ticks()%500 == 2 && agent.Swap(policy) != nil {
					t.Error("the swap was refused")
				}
			}
		})
	}
	waitGroup.Wait()
	if writer.Close() != nil {
		t.Fatal("the recording failed")
	}
	ticks, err := runtime.Must(replays.NewRecording(bytes.NewReader(file.Bytes()), int64(file.Len()))).Verify()
	if err != nil || ticks != agents[0].Ticks()+agents[1].Ticks() {
		t.Errorf("%d ticks verify: %v", ticks, err)
	}
}

func TestAPolicyWithNoGoalsAndNoFactsFallsBack(t *testing.T) {
	policy := runtime.Must(runtime.Load("p", "agent p action rest fallback rest"))
	agent := policy.NewAgent()
	runtime.Must(runtime.Bind[struct{}](policy)).Set(agent, &struct{}{})
	if d := runtime.Must(agent.Tick()); d.Command().Action != "rest" || d.Admissible() != nil || len(d.Explain().Goals) != 0 {
		t.Errorf("the explanation is %+v, expected only the fallback", d.Explain())
	}
}

func TestOutcomeNamesAreCaseInsensitive(t *testing.T) {
	agent := loadCourier().NewAgent()
	isKnown := []bool{agent.Outcome("BUMP"), agent.Outcome("Done deliver"), agent.Outcome("bumb")}
	var outcomes []string
	for _, event := range runtime.Must(agent.Tick()).Events() {
		outcomes = append(outcomes, event.Outcome())
	}
	if !slices.Equal(isKnown, []bool{true, true, false}) || !slices.Equal(outcomes, []string{"bump", "done DELIVER", "bumb"}) {
		t.Errorf("Outcome returned %v, and the recorded outcomes are %q", isKnown, outcomes)
	}
}

func TestARefusedSwapLeavesPendingEventsPending(t *testing.T) {
	agent := loadCourier().NewAgent()
	agent.Order("halt")
	agent.Abstain("the lidar is down")
	before := agent.Snapshot()
	if err := agent.Swap(runtime.Must(runtime.Load("p", "agent courier action stop fallback stop"))); err == nil {
		t.Fatal("a swap that loses an order was accepted")
	}
	if !bytes.Equal(agent.Snapshot(), before) {
		t.Error("the refused swap changed the agent")
	}
}

func TestNaNIsNeverStoredInMemory(t *testing.T) {
	policy := runtime.Must(runtime.Load("p", "agent p fact x: decimal 0.0..9.0 action rest action go uses legs goal G { a: go, b: go } fallback rest learn from bump within 3 by x"))
	agent := policy.NewAgent()
	runtime.Must(policy.Float("x")).Set(agent, math.NaN())
	runtime.Must(agent.Tick())
	agent.Outcome("bump")
	if agent.Memory().Situations != nil {
		t.Errorf("the memory is %v, expected no situations", agent.Memory())
	}
}

func TestAThousandGoalsAndTenThousandFactsLoad(t *testing.T) {
	w := workload.Scaled("huge", 16)
	source := bytes.NewBufferString(w.Policy(""))
	for i := range 10000 - len(w.Facts) {
		fmt.Fprintf(source, "fact spare%d: int 0..9 fresh 3\n", i)
	}
	policy, vector := runtime.Must(runtime.Load("huge", source.Bytes())), w.Random()[0]
	agent := policy.NewAgent()
	for i, v := range vector {
		agent.Readings().Values()[i] = int64(v)
	}
	d := runtime.Must(agent.Tick())
	for i, goal := range d.Explain().Goals {
		if d.Admitted().Has(i) != (goal.Fate != runtime.Inadmissible) {
			t.Fatalf("the evaluators disagree on %s", goal.Name)
		}
	}
	if admissibleCount := len(d.Admissible()); admissibleCount < 100 || admissibleCount > 1000 {
		t.Errorf("%d goals are admissible", admissibleCount)
	}
}

func TestNestedLetsDoNotExpandExponentially(t *testing.T) {
	source := "agent p fact x: int 0..9 fact y: bool action rest action go uses legs fallback rest let l0 = x > 3\n"
	for i := range 300 {
		source += fmt.Sprintf("let l%d = l%d and y or not l%[2]d and x != %d or l%[2]d\n", i+1, i, i%10)
	}
	agent := runtime.Must(runtime.Load("p", source+"goal G when l300 { go } invariant i: never go when not l300")).NewAgent()
	copy(agent.Readings().Values(), []int64{0, 0})
	if actual := runtime.Must(agent.Tick()).Explain().Goal("G").Fate; actual != runtime.Chosen {
		t.Errorf("G is %s", actual)
	}
}

func TestTheGoldenSnapshotRestores(t *testing.T) {
	policy, s := loadCourier(), newSensorFacts()
	binding, agent := runtime.Must(runtime.Bind[sensorFacts](policy)), policy.NewAgent()
	agent.Order("keep under 1.3")
	for s.Carrying = true; agent.Ticks() < 30; {
		binding.Set(agent, &s)
		runtime.Must(agent.Tick())
		if agent.Ticks() == 5 {
			agent.Outcome("bump")
		}
	}
	agent.Order("stay out of freezer")
	checkGoldenFile(t, "testdata/v2.snapshot", string(agent.Snapshot()))

	for _, file := range []string{"testdata/v1.snapshot", "testdata/v2.snapshot"} {
		golden := runtime.Must(os.ReadFile(file))
		restored := runtime.Must(policy.Restore(golden))
		s.Person = nil
		binding.Set(restored, &s)
		if d := runtime.Must(restored.Tick()); d.Tick() != 30 || d.Command().Option != "side_aisle" || len(restored.Standing()) != 2 {
			t.Errorf("%s: got %v at tick %d", file, d.Explain().Actions, d.Tick())
		}
		for i := range golden {
			changed := slices.Clone(golden)
			changed[i] ^= 1
			if _, err := policy.Restore(changed); err == nil {
				t.Fatalf("%s: a change to byte %d was not detected", file, i)
			}
		}
	}
}

func TestTheRuntimeLinksNoNetworkCode(t *testing.T) {
	imports := strings.Fields(string(runtime.Must(exec.Command(need.Program(t, "go"), "list", "-deps", ".").Output())))
	if !slices.Contains(imports, "sync") || slices.Contains(imports, "net") || slices.Contains(imports, "os/exec") {
		t.Errorf("the runtime's dependencies are %v", imports)
	}
}

func ExampleAgent_Order() {
	policy := loadCourier()
	agent, s := policy.NewAgent(), newSensorFacts()
	fmt.Println(agent.Order("Stay out of freezer!").Status)
	fmt.Println(agent.Order("hlat").Refusal.Suggestions[0])

	runtime.Must(runtime.Bind[sensorFacts](policy)).Set(agent, &s)
	decision := runtime.Must(agent.Tick())
	fmt.Println(decision.Command(), "for parcel", decision.Command().Object)
	fmt.Println(decision.Explain().Goal("DELIVER").Refusals[0])
	// Output:
	// accepted
	// halt
	// drive(speed: 1.5, to: dock) for parcel 1
	// guard_false: carrying is false
}
