package replays

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/sample"
	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/runtime"
)

var shiftSource = string(runtime.Must(os.ReadFile("testdata/shift.bridle")))

// testRun is a seeded run of shift.bridle with every kind of event, in which a rule is learned, struck and learned again.
type testRun struct {
	agent  *runtime.Agent
	rng    *rand.Rand
	traces [][]int64
}

func newTestRun(seed uint64) *testRun {
	return &testRun{agent: runtime.Must(runtime.Load("shift.bridle", shiftSource)).NewAgent(), rng: rand.New(rand.NewPCG(seed, 9))}
}

func loadEditedPolicy(replacements ...string) *runtime.Policy {
	return runtime.Must(runtime.Load("edited.bridle", "fact spare: bool\n"+strings.NewReplacer(replacements...).Replace(shiftSource)))
}

func (r *testRun) sendScheduledEvent(t testing.TB) {
	var err error
	switch tick := r.agent.Ticks(); {
	case tick == 0:
		r.agent.Remember(memory.Saved{}, "shift.replay")
	case tick == 5000:
		_, err = r.agent.SwapDiscarding(loadEditedPolicy("< 20", "< 25", "person < 3", "person < 4"), "since(person < 3)")
	case tick == 7000:
		err = r.agent.Strike(r.agent.Memory().Rules()[0].ID)
	case tick%500 == 7:
		r.agent.Order([]string{"keep under 1.5", "halt", "cancel halt", "=SUM(1,2)", "fetch first", "cancel all"}[tick/500%6])
	case tick%700 == 13:
		r.agent.Abstain("the sensors are silent")
	case tick%1100 == 900:
		r.agent.OrderFrom("night", "halt")
	case tick%1100 == 910:
		r.agent.Override("supervisor", "night", "cancel all")
	case tick%1300 == 1001:
		err = r.agent.Halt()
	case tick%1700 == 1201:
		r.agent.Restart(2 * tick)
	case tick%31 == 0:
		r.agent.Outcome("done")
	}
	if err != nil {
		t.Fatal(err)
	}
}

// runTicks returns the error of the last tick.
func (r *testRun) runTicks(t testing.TB, tickCount int) (err error) {
	for range tickCount {
		r.sendScheduledEvent(t)
		if r.agent.Ticks()%8 == 0 {
			sample.Readings(r.rng, r.agent.Policy().Program(), r.agent.Readings())
		}
		var d runtime.Decision
		d, err = r.agent.Tick()
		if d.Command().Option == "quick" && r.rng.IntN(3) == 0 || r.rng.IntN(200) == 0 {
			r.agent.Outcome("bump")
		}
		if d.Tick()%97 == 50 {
			r.agent.OutcomeOf(d.Command().Activation-d.Tick()%2, "failed") // alternately current and late
		}
		r.traces = append(r.traces, d.AppendTrace(nil))
	}
	return err
}

// recordRuns records runs in one recording, with at most ticksPerFrame ticks in a frame.
func recordRuns(t testing.TB, tickCount, ticksPerFrame int, runs ...*testRun) []byte {
	var file bytes.Buffer
	w := NewWriter(&file)
	var err error
	for i, run := range runs {
		err = errors.Join(err, w.Record(fmt.Sprint("agent ", i+1), run.agent))
	}
	for tick := 0; tick < tickCount; tick += ticksPerFrame {
		for i, run := range runs {
			err = errors.Join(err, run.runTicks(t, min(ticksPerFrame, tickCount-tick)))
			w.listTracks()[i].flush()
		}
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// sharedPolicyCache lets the tests that open thousands of variants of one file compile its policy once.
var sharedPolicyCache policyCache

func openBytes(data []byte) (*Recording, error) {
	r, err := NewRecording(bytes.NewReader(data), int64(len(data)))
	if err == nil {
		r.policies = &sharedPolicyCache
	}
	return r, err
}

func openTestFile(path string) *Recording {
	return runtime.Must(openBytes(runtime.Must(os.ReadFile(path))))
}

func verifyBytes(data []byte) (int64, error) {
	r, err := openBytes(data)
	if err != nil {
		return 0, err
	}
	return r.Verify()
}

// compareReplay compares each tick of the recording's first track with the run. It returns the tick count and the replay's error.
func (r *testRun) compareReplay(t *testing.T, recording *Recording) (tickCount int, err error) {
	for d, err := range recording.Decisions(0) {
		if err != nil {
			return tickCount, err
		}
		tickCount++
		if !slices.Equal(d.AppendTrace(nil), r.traces[d.Tick()]) {
			t.Fatalf("tick %d: got the trace %v, expected %v", d.Tick(), d.AppendTrace(nil), r.traces[d.Tick()])
		}
	}
	return tickCount, nil
}
