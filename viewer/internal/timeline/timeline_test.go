package timeline

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

const policySource = `agent lamp
fact dark: bool
action off
action on uses light
goal LIGHT when dark { on }
fallback off
order "stay off" forbids light
learn from fused within 3
`

// recordLamp records tickCount ticks, starting at tick 5. It calls setFacts before each.
func recordLamp(t *testing.T, tickCount int64, setFacts func(agent *runtime.Agent, dark runtime.Bool)) *replays.Recording {
	policy := runtime.Must(runtime.Load("lamp.bridle", policySource))
	agent, dark := policy.NewAgent(), runtime.Must(policy.Bool("dark"))
	for range 5 {
		runtime.Must(agent.Tick())
	}
	var file bytes.Buffer
	w := replays.NewWriter(&file)
	if err := w.Record("lamp", agent); err != nil {
		t.Fatal(err)
	}
	for range tickCount {
		setFacts(agent, dark)
		runtime.Must(agent.Tick())
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return runtime.Must(replays.NewRecording(bytes.NewReader(file.Bytes()), int64(file.Len())))
}

func TestGoalChangesAreExactWithWideBins(t *testing.T) {
	const ticks = 100_000
	rng, isDark := rand.New(rand.NewPCG(1, 2)), false
	var changes []int64
	timeline := New(recordLamp(t, ticks, func(agent *runtime.Agent, dark runtime.Bool) {
		// Ranges with few changes alternate with ranges that have many changes per bin.
		if tick := agent.Ticks(); tick > 5 && rng.IntN([]int{4, 3000}[tick/10_000%2]) == 0 {
			isDark, changes = !isDark, append(changes, tick)
		}
		dark.Set(agent, isDark)
	}), 0)
	timeline.Read(ticks)
	if !timeline.IsDone() || len(timeline.bins) > maxBins || timeline.binTicks < 16 {
		t.Fatalf("%d bins of %d ticks: %v", len(timeline.bins), timeline.binTicks, timeline.Err())
	}
	for range 300 {
		tick := 5 + rng.Int64N(ticks)
		position, exact := slices.BinarySearch(changes, tick)
		if actual, found := timeline.PreviousGoalChange(tick); found != (position > 0) || found && actual != changes[position-1] {
			t.Fatalf("the turn before %d is %d, %v", tick, actual, found)
		}
		if exact {
			position++
		}
		if actual, found := timeline.NextGoalChange(tick); found != (position < len(changes)) || found && actual != changes[position] {
			t.Fatalf("the turn after %d is %d, %v", tick, actual, found)
		}
	}
}

func TestMarksAndGoalsSurviveMerging(t *testing.T) {
	timeline := New(recordLamp(t, 50_000, func(agent *runtime.Agent, dark runtime.Bool) {
		tick := agent.Ticks()
		if tick != 30_000 {
			dark.Set(agent, tick >= 25_000)
		}
		switch tick {
		case 1000:
			agent.Order("dance")
		case 5000:
			agent.OutcomeOf(99, "failed")
		case 10_000:
			agent.Outcome("hummed")
		case 20_000:
			_ = agent.Swap(agent.Policy()) // the test checks the resulting mark
		case 35_000:
			agent.Outcome("fused")
		case 40_000:
			agent.Order("stay off")
		}
	}), 0)
	timeline.Read(10)
	if actual := timeline.Summarise(33_000, 33_001); actual != (Segment{Goal: "LIGHT", IsSampled: true}) {
		t.Errorf("before it is read, tick 33,000 is %+v", actual)
	}
	timeline.Read(50_000)
	for tick, expected := range map[int64]Segment{
		1000: {Marks: Refusal}, 5000: {Marks: Refusal}, 10_000: {}, 20_000: {Marks: Swap}, 30_000: {Goal: "LIGHT", Marks: Refusal},
		35_000: {Goal: "LIGHT", Marks: Failure}, 40_000: {Marks: Order},
	} {
		if actual := timeline.Summarise(tick-20, tick+100); actual != expected {
			t.Errorf("around tick %d it is %+v, expected %+v", tick, actual, expected)
		}
	}
}
