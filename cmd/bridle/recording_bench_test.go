package main

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// recordCouriers records a fleet. It flushes every ten ticks, as the writer does at 100 ticks a second.
func recordCouriers(b *testing.B, trackCount, tickCount int) string {
	stream, rng := newCourierStream(), rand.New(rand.NewPCG(5, 5))
	lines := make([][]byte, 10_007)
	for i := range lines {
		lines[i] = []byte("{" + strings.Join(stream.generateMembers(rng), ",") + "}")
	}
	path, policy := filepath.Join(b.TempDir(), "run.replay"), runtime.Must(runtime.Load("courier.bridle", stream.policy))
	w := runtime.Must(replays.Create(path, false))
	agents, feeders := make([]*runtime.Agent, trackCount), make([]*wire.Feeder, trackCount)
	for i := range agents {
		agents[i] = policy.NewAgent()
		feeders[i] = wire.NewFeeder(agents[i], warn)
		_ = w.Record(fmt.Sprint(i+1), agents[i]) // a failure makes the timed commands fail
	}
	for tick := range tickCount {
		for i, agent := range agents {
			_ = feeders[i].Feed(lines[rng.IntN(len(lines))]) // they are well formed
			runtime.Must(agent.Tick())
		}
		if trackCount > 1 && tick%10 == 9 {
			_ = w.Flush() // Close returns any error
		}
	}
	if err := w.Close(); err != nil {
		b.Fatal(err)
	}
	return path
}

// BenchmarkRecording times each command on one agent of a recording, at two lengths and in two fleets.
func BenchmarkRecording(b *testing.B) {
	program := buildCommand(b)
	for _, size := range [][2]int{{1, 40_960}, {1, 409_600}, {100, 2000}, {1000, 2000}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			path := recordCouriers(b, size[0], size[1])
			for _, c := range [][]string{
				{"jsonl", "export"}, {"csv", "export", "--to", "csv"}, {"mcap", "export", "--to", "mcap"},
				{"whatif", "whatif", "--order", "keep under 1"}, {"whatif-json", "whatif", "--order", "keep under 1", "--json"},
				{"why", "why", "--tick", fmt.Sprint(size[1] - 1)}, // the longest seek
			} {
				b.Run(c[0], func(b *testing.B) {
					args := slices.Concat(c[1:], []string{path, "--agent", "1"})
					var total time.Duration
					for b.Loop() {
						_, cpu := measureCommand(b, program, args...)
						total += cpu
					}
					b.ReportMetric(total.Seconds()*1000/float64(b.N), "cpu-ms")
					b.ReportMetric(measurePeakMB(b, exec.Command(program, args...)), "peak-MB")
				})
			}
		})
	}
}
