package mqtt_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/replays/locate"
	"github.com/bridle/bridle/runtime"
)

func TestEachTickIsFoundByItsTimeAcrossRotationAndARestart(t *testing.T) {
	env, startTime := newFixture(t), time.Now().Truncate(time.Millisecond)
	for _, fileCount := range []int{2, 4} {
		running := env.serveFleet("[recordings]\nmax_mb = 0.0008")
		env.publishAndWait(`{"clear":true}`, driveAction)
		mqtttest.WaitUntil(t, "the recording has rotated", func() bool {
			env.SendOrder("r1", "keep under 1")
			return len(env.listRecordings()) >= fileCount
		})
		requireNoError(t, running.stopAndWait())
	}
	paths := env.listRecordings()
	stateDirectory, endTime := filepath.Join(paths[0], "..", "..", ".."), time.Now()
	for _, path := range paths {
		r := runtime.Must(replays.Open(path))
		for d, err := range r.Decisions(0) {
			requireNoError(t, err)
			tickTime, _ := d.Time()
			if tickTime.Before(startTime) || tickTime.After(endTime) {
				t.Fatalf("tick %d is at %v, outside the run", d.Tick(), tickTime)
			}
			// Two ticks may share a millisecond, and the search then gives the later.
			found, err := locate.ByTime(stateDirectory, "r1", locate.At(tickTime))
			if err != nil || !found.Time.Equal(tickTime) || found.Path < path || found.Tick < d.Tick() {
				t.Fatalf("tick %d of %s is found as %v: %v", d.Tick(), path, found, err)
			}
		}
		requireNoError(t, r.Close())
	}
}
