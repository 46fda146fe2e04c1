package main

import (
	"errors"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/bridle/bridle/examples/stealth/world"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

func TestAHeadlessRecordingVerifies(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mission.replay")
	c := config{world: world.Options{Seed: 1, IsAutoplay: true}, orders: []string{"follow me"}, recordingPath: path, isHeadless: true, maxTicks: 200}
	if err := run(c); err != nil {
		t.Fatal(err)
	}
	recording := runtime.Must(replays.Open(path))
	defer func() { _ = recording.Close() }()
	if tickCount, err := recording.Verify(); err != nil || tickCount < 500 {
		t.Errorf("verified %d ticks: %v", tickCount, err)
	}
}

func TestTheSquadAcceptsTheOrderOfEachKey(t *testing.T) {
	g := &game{mission: runtime.Must(world.New(runtime.Must(world.LoadPolicies(policyFiles)), world.Options{}))}
	for _, text := range squadOrders {
		g.giveOrder(text, world.Vector{X: -1, Y: 4})
		if g.orderError != nil {
			t.Errorf("%s: %v", text, g.orderError)
		}
	}
	if expected := (world.Cell{X: 1, Y: 3}); g.mission.Marker != expected {
		t.Errorf("the marker is at %v, expected %v", g.mission.Marker, expected)
	}
}

func TestThePolicyDirectoryIsLoadedAtTheStart(t *testing.T) {
	err := run(config{policyDirectory: t.TempDir(), isHeadless: true, maxTicks: 1})
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a directory with no policies, expected fs.ErrNotExist", err)
	}
}
