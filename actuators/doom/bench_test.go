package doom_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
)

// BenchmarkEpisode plays each map, and times every tic from sensing to the engine's reply. Games are deterministic, so
// it keeps each tic's minimum over the iterations (-benchtime 3x), which excludes scheduling noise.
func BenchmarkEpisode(b *testing.B) {
	for number := 1; number <= 9; number++ {
		b.Run(fmt.Sprint("E1M", number), func(b *testing.B) {
			var tics []time.Duration
			for b.Loop() {
				_, pilot := startGame(b, newSharewareSetup(b, number, number, 3))
				tic, before := 0, time.Now()
				playTicks(b, pilot, doom.UnlimitedTicks, func(runtime.Decision, fighter.Result) {
					elapsed := time.Since(before)
					if tic == len(tics) {
						tics = append(tics, elapsed)
					}
					tics[tic], tic, before = min(tics[tic], elapsed), tic+1, time.Now()
				})
			}
			var total time.Duration
			for _, elapsed := range tics {
				total += elapsed
			}
			b.ReportMetric(float64(len(tics))/fighter.TicksPerSecond/total.Seconds(), "×real-time")
			b.ReportMetric(slices.Max(tics).Seconds()*1000, "ms/slowest-tic")
		})
	}
}
