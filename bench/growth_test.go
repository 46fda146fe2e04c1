package bench

import (
	"fmt"
	"io"
	goruntime "runtime"
	"testing"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/replays"
)

// scalableJob builds a workload at scale times its base size. It returns the measurement of the total time, and the retained heap bytes.
type scalableJob func(b *testing.B, scale int) (total measurement, bytes float64)

func scaleMeasurement(factor int, perUnit measurement) measurement {
	return func() float64 { return float64(factor) * perUnit() }
}

func newPolicyJob(base int, vectors func(workload.Workload) [][]int) scalableJob {
	return func(b *testing.B, scale int) (measurement, float64) {
		w := workload.Scaled("scaled", base*scale)
		changes, before := listChanges(scenario{"", w, vectors(w)}), measureLiveHeap()
		agent := newAgent(b, w, w.Policy("held"))
		bytes := measureLiveHeap() - before
		return measureVectors(newIncrementalDecider(agent, w, vectors(w)[workload.Vectors-1], changes)), bytes
	}
}

func prepareListJob(b *testing.B, scale int) (measurement, float64) {
	s, before := policyShape{name: "list", guards: listGuards, objectCount: 16 * scale}, measureLiveHeap()
	agent := s.newAgent(b)
	bytes := measureLiveHeap() - before
	goruntime.KeepAlive(agent)
	return measureVectors(s.newBridleDecider(b)), bytes
}

func prepareAgentPoolJob(b *testing.B, scale int) (measurement, float64) {
	size := 100_000 * scale
	c, bytesPerAgent := newAgentPool(b, size)
	return scaleMeasurement(size, c.measureTicks(1)), bytesPerAgent * float64(size)
}

func newRecordingJob(measuresVerify bool) scalableJob {
	return func(b *testing.B, scale int) (measurement, float64) {
		ticks := 500_000 * scale
		record, verify := listScenarios()[1].measureRecordingTicks(b, ticks)
		record()
		if measuresVerify {
			return scaleMeasurement(ticks, verify), 0
		}
		return scaleMeasurement(ticks, record), 0
	}
}

// BenchmarkGrowth reports the time and memory ratios of each job at ten times its base size.
func BenchmarkGrowth(b *testing.B) {
	for _, j := range []struct {
		name    string
		prepare scalableJob
	}{
		{"policy/random", newPolicyJob(1, workload.Workload.Random)}, {"policy/smooth", newPolicyJob(1, workload.Workload.Smooth)},
		{"sixfold-policy/random", newPolicyJob(6, workload.Workload.Random)}, {"sixfold-policy/smooth", newPolicyJob(6, workload.Workload.Smooth)},
		{"list", prepareListJob}, {"crowd", prepareAgentPoolJob}, {"recording", newRecordingJob(false)}, {"verifying", newRecordingJob(true)},
	} {
		b.Run(j.name, func(b *testing.B) {
			base, baseBytes := j.prepare(b, 1)
			large, largeBytes := j.prepare(b, 10)
			compare(b, "x-time", large, base)
			if baseBytes > 0 {
				b.ReportMetric(largeBytes/baseBytes, "x-memory")
			}
		})
	}
}

// BenchmarkSoak runs one agent for as many ticks as -benchtime specifies, such as 100000000x, with memory, orders,
// an actuator and a recording. It reports the peak live heap in the first fifth of the run, and in the last.
func BenchmarkSoak(b *testing.B) {
	s := listScenarios()[1]
	agent, writer := newAgent(b, s.Workload, s.Policy("")+learnDeclaration), replays.NewWriter(io.Discard)
	decide := newBindingDecider(agent, s.Workload, s.vectors)
	agent.Attach(actuators.Func(func(actuators.Command) actuators.Status { return actuators.Status(agent.Ticks() % 101 / 99) }))
	check(b, writer.Record("agent", agent))
	var peakHeap [5]float64
	for i := range b.N {
		switch decide(i % workload.Vectors); {
		case i%64 == 0:
			agent.Outcome("bump")
		case i%10_001 == 0:
			check(b, agent.Order(fmt.Sprintf("keep under %d.%d", i%9, i)).Err())
		}
		if (i+1)%max(b.N/100, 1) == 0 {
			check(b, writer.Flush())
			intervalPeak := &peakHeap[i*len(peakHeap)/b.N]
			*intervalPeak = max(*intervalPeak, measureLiveHeap())
		}
	}
	check(b, writer.Close())
	b.ReportMetric(peakHeap[0]/1e6, "early-MB")
	b.ReportMetric(peakHeap[len(peakHeap)-1]/1e6, "late-MB")
}
