package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// measurement runs a workload, and returns the nanoseconds per unit of work.
type measurement func() float64

func newTimer(units int, work func()) measurement {
	return func() float64 {
		start := time.Now()
		work()
		return float64(time.Since(start)) / float64(units)
	}
}

// measureVectors runs decide on all vectors once to warm the caches, and then times it for 20 ms.
func measureVectors(decide decider) measurement {
	measurePass := newTimer(workload.Vectors, func() {
		for i := range workload.Vectors {
			decide(i)
		}
	})
	return func() (sum float64) {
		measurePass()
		passCount := 0
		for ; sum*workload.Vectors < float64(time.Second/50); passCount++ {
			sum += measurePass()
		}
		return sum / float64(passCount)
	}
}

// compare alternates two measurements, so that system noise affects both equally, and reports the medians.
func compare(b *testing.B, unit string, numerator, denominator measurement) {
	var numerators, denominators, ratios []float64
	for b.Loop() {
		x, y := numerator(), denominator()
		numerators, denominators, ratios = append(numerators, x), append(denominators, y), append(ratios, x/y)
	}

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(numerators), "ns-first")
	b.ReportMetric(median(denominators), "ns-second")
	b.ReportMetric(median(ratios), unit)
}

func (s scenario) measureDecider(tb testing.TB, decide decider) measurement {
	s.checkAgainstGo(tb, decide)
	return measureVectors(decide)
}

func (s scenario) measureEngine(tb testing.TB, prepare deciderFactory) measurement {
	return s.measureDecider(tb, prepare(tb, s.Workload, s.vectors))
}

// BenchmarkRatio divides the time of the first engine in each name by that of the second.
func BenchmarkRatio(b *testing.B) {
	all := listScenarios()
	for i, s := range all {
		run := func(name string, first, second func(*testing.B) measurement) {
			b.Run(s.name+"/"+name, func(b *testing.B) { compare(b, "ratio", first(b), second(b)) })
		}
		measureExpr := func(b *testing.B) measurement { return s.measureEngine(b, newExprEngine) }
		held := func(b *testing.B) measurement { return s.measureDecider(b, s.newHeldDecider(b)) }
		run("expr:bridle", measureExpr, func(b *testing.B) measurement { return s.measureEngine(b, newBridleEngine) })
		run("expr:set-then-tick", measureExpr, func(b *testing.B) measurement { return s.measureEngine(b, newSetThenTickEngine) })
		run("expr:handles", measureExpr, func(b *testing.B) measurement { return s.measureEngine(b, newHandlesEngine) })
		run("expr:learning", measureExpr, func(b *testing.B) measurement { return s.measureDecider(b, s.newLearningDecider(b)) })
		b.Run(s.name+"/expr:recorded", func(b *testing.B) { record, _ := s.measureRecording(b); compare(b, "ratio", measureExpr(b), record) })
		b.Run(s.name+"/recorded:verified", func(b *testing.B) { record, verify := s.measureRecording(b); compare(b, "ratio", record, verify) })
		if randomScenario := all[i&^1]; s.name != randomScenario.name {
			run("random-held:held", func(b *testing.B) measurement {
				return randomScenario.measureDecider(b, randomScenario.newHeldDecider(b))
			}, held)
			run("random-bridle:held", func(b *testing.B) measurement { return randomScenario.measureEngine(b, newBridleEngine) }, held)
		}
	}
}

// measureRecording returns a measurement that records to a file and closes it, and one that opens and verifies that file.
func (s scenario) measureRecording(b *testing.B) (record, verify measurement) {
	return s.measureRecordingTicks(b, 24*256*workload.Vectors/len(s.Facts)/4)
}

func (s scenario) measureRecordingTicks(b *testing.B, ticks int) (record, verify measurement) {
	agent, path := newAgent(b, s.Workload, s.Policy("")), filepath.Join(b.TempDir(), "run.replay")
	decide := newBindingDecider(agent, s.Workload, s.vectors)
	record = newTimer(ticks, func() {
		writer := runtime.Must(replays.Create(path, true))
		check(b, writer.Record("agent", agent))
		for i := range ticks {
			decide(i % workload.Vectors)
		}
		check(b, writer.Close())
	})
	verify = newTimer(ticks, func() {
		recording := runtime.Must(replays.Open(path))
		if verified := runtime.Must(recording.Verify()); verified != int64(ticks) {
			check(b, fmt.Errorf("%d of %d ticks were verified", verified, ticks))
		}
		check(b, recording.Close())
	})
	return record, verify
}

func median(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
