package replays

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/bridle/bridle/runtime"
)

func TestIDsAndUnroundedReadingsReplay(t *testing.T) {
	const source = `agent turret
param reach: int 1..50 = 10
fact targets: list 3 key id { id: id, distance: int 0..100 }
fact leader: id held
action wait
action aim(at: id, before: id) uses turret
goal AIM for t in targets when t.distance <= reach and t.id != leader { aim(at: t.id, before: default(previous(leader), -1)) }
fallback wait`
	type target struct {
		ID       uint64
		Distance float64
	}
	type readings struct {
		Targets []target
		Leader  int64
	}
	policy, rng := runtime.Must(runtime.Load("turret.bridle", []byte(source))), rand.New(rand.NewPCG(1, 2))
	agent, binding := policy.NewAgent(), runtime.Must(runtime.Bind[readings](policy))
	var data bytes.Buffer
	writer := NewWriter(&data)
	if err := errors.Join(writer.Record("turret", agent), agent.SetParam("reach", 12)); err != nil {
		t.Fatal(err)
	}
	var expected []string
	describe := func(d runtime.Decision) string { return d.Command().ObjectName() + " " + d.Command().String() }
	for range SnapshotEvery + 200 {
		input := readings{[]target{{rng.Uint64(), 12.2}, {rng.Uint64(), 11.7}}, int64(rng.Uint64())}
		d := runtime.Must(binding.Tick(agent, &input))
		if uint64(d.Command().Object) != input.Targets[1].ID {
			t.Fatalf("%v gives %s", input, describe(d))
		}
		expected = append(expected, describe(d))
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	r := runtime.Must(openBytes(data.Bytes()))
	for d, err := range r.Decisions(0) {
		if err != nil || describe(d) != expected[d.Tick()] {
			t.Fatalf("tick %d replays as %s, expected %s: %v", d.Tick(), describe(d), expected[d.Tick()], err)
		}
	}
	if _, err := r.Verify(); err != nil || describe(runtime.Must(r.At(0, SnapshotEvery))) != expected[SnapshotEvery] {
		t.Errorf("verification or a seek fails: %v", err)
	}
	for reach, expectedCount := range map[string]int{"12": 0, "11": len(expected)} {
		summary, err := r.WhatIf(0, WhatIfOptions{Policy: policy, Params: map[string]string{"reach": reach}}, func(Change) error { return nil })
		if err != nil || summary.Changed != int64(expectedCount) {
			t.Errorf("a reach of %s changes %d ticks, expected %d: %v", reach, summary.Changed, expectedCount, err)
		}
	}
}
