//go:build unix

package analysis

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/sample"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

var benchmarkTickCount = flag.Int("ticks", 1_000_000, "the length of the recordings of BenchmarkAnalysis")

// measureCPUTime returns the CPU time of all threads during run.
func measureCPUTime(b *testing.B, run func() error) time.Duration {
	var before, after syscall.Rusage
	requireNoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &before))
	requireNoError(b, run())
	requireNoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &after))
	return time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano())
}

// BenchmarkAnalysis alternates Verify, Find and ComputeStats on the courier and on a policy of two facts, and reports the medians of their CPU times over that of Verify.
// The goal is at most 1. "smooth" has the readings of a moving robot, and "random" has independent ones, many of them unknown.
func BenchmarkAnalysis(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	var feeder *wire.Feeder
	for name, prepareTick := range map[string]func(*runtime.Agent){
		"random": func(agent *runtime.Agent) { sample.Readings(rng, agent.Policy().Program(), agent.Readings()) },
		"smooth": func(agent *runtime.Agent) {
			i := agent.Ticks()
			if i == 0 {
				feeder = wire.NewFeeder(agent, func(warning string) { b.Error(warning) })
			}
			requireNoError(b, feeder.Feed(fmt.Appendf(nil, `{"battery":%d,"carrying":%t,"zone":"floor","person":%d.%02d,"parcels":[{"id":1,"distance":%d,"zone":"dock"}]}`,
				100-i/10%90, i/50%2 == 0, 1+i/100%9, i%100, i/4%60)))
		},
	} {
		b.Run(name, func(b *testing.B) {
			r := openBytes(recordAgents(b, courierSource, 1, *benchmarkTickCount, prepareTick))
			compareWithVerify(b, r, "battery < 20 and not doing CHARGE", "since(carrying) > 20 and any(p in parcels when p.distance < 10)")
		})
	}
	b.Run("two-facts", func(b *testing.B) {
		r := openBytes(recordAgents(b, twoFactSource, 1, *benchmarkTickCount, func(agent *runtime.Agent) {
			sample.Readings(rng, agent.Policy().Program(), agent.Readings())
		}))
		compareWithVerify(b, r, "health < 20 and not doing FLEE", "since(range < 10) > 5")
	})
}

const twoFactSource = `agent guard
fact health: int 0..100
fact range: int 0..100
action act
goal FLEE when health < 20 { act }
goal ATTACK when range < 10 { act }
fallback act
`

// compareWithVerify reports the CPU times of ComputeStats, and of Find with each condition, over that of Verify.
func compareWithVerify(b *testing.B, r *replays.Recording, condition, historyCondition string) {
	newSearch := func(condition string) func() error {
		return func() error { return Find(b.Context(), r, 0, condition, func(Range) bool { return true }) }
	}
	runs := map[string]func() error{
		"find":         newSearch(condition),
		"find-history": newSearch(historyCondition),
		"stats": func() error {
			_, err := ComputeStats(b.Context(), r, 0)
			return err
		},
	}
	samples := map[string][]float64{}
	for b.Loop() {
		verifyTime := float64(measureCPUTime(b, func() error {
			_, err := r.Verify()
			return err
		}))
		samples["verify-ns/tick"] = append(samples["verify-ns/tick"], verifyTime/float64(*benchmarkTickCount))
		for name, run := range runs {
			samples[name+"/verify"] = append(samples[name+"/verify"], float64(measureCPUTime(b, run))/verifyTime)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range samples {
		b.ReportMetric(slices.Sorted(slices.Values(values))[len(values)/2], unit)
	}
}
