package replays

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/bridle/bridle/runtime"
)

const lampPolicy = "agent lamp\nfact dark: bool\naction off\naction on uses light\ngoal LIGHT when dark { on }\nfallback off\n"

// counterWorld is a world whose state is one number. Tick n adds n to it.
type counterWorld struct{ sum int }

func (w *counterWorld) Set(scene Scene) (err error) {
	w.sum, err = strconv.Atoi(string(scene.State))
	return err
}

func (w *counterWorld) Move(motion []byte) error {
	n, err := strconv.Atoi(string(motion))
	w.sum += n
	return err
}

func computeSumBefore(tick int) int { return tick * (tick - 1) / 2 }

func newSceneBefore(tick int) Scene {
	return Scene{World: "counter", State: []byte(strconv.Itoa(computeSumBefore(tick)))}
}

// startLamp adds an agent to w, and returns a function that records tickCount more ticks.
func startLamp(t *testing.T, w *Writer, withWorld bool) func(tickCount int) {
	policy := runtime.Must(runtime.Load("lamp.bridle", lampPolicy))
	agent, dark := policy.NewAgent(), runtime.Must(policy.Bool("dark"))
	if err := w.Record("lamp", agent); err != nil {
		t.Fatal(err)
	}
	var recorder *WorldRecorder
	if withWorld {
		recorder = runtime.Must(w.RecordWorld(0, newSceneBefore(0)))
	}
	return func(tickCount int) {
		for range tickCount {
			dark.Set(agent, agent.Ticks()%3 == 0)
			tick := int(runtime.Must(agent.Tick()).Tick())
			if !withWorld {
				continue
			}
			recorder.WriteMotion([]byte(strconv.Itoa(tick)))
			if (tick+1)%10 == 0 {
				recorder.WriteScene(newSceneBefore(tick + 1))
			}
		}
	}
}

func recordLamp(t *testing.T, tickCount int, withWorld bool) (*Recording, []byte) {
	var file bytes.Buffer
	w := NewWriter(&file)
	startLamp(t, w, withWorld)(tickCount)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return runtime.Must(openBytes(file.Bytes())), file.Bytes()
}

func TestWorldPlayerSeeksForwardAndBackward(t *testing.T) {
	const tickCount = 50_000 // which gives more scenes than maxSeekPoints
	r, _ := recordLamp(t, tickCount, true)
	var world counterWorld
	player := NewWorldPlayer(&world)
	for _, tick := range []int{0, 1, 9, 10, 11, 35, 34, 49_999, tickCount, 17, 20, 4096} {
		if err := player.Seek(r, int64(tick)); err != nil || world.sum != computeSumBefore(tick) {
			t.Errorf("before tick %d the sum is %d, expected %d: %v", tick, world.sum, computeSumBefore(tick), err)
		}
	}
}

func TestWorldFramesDoNotChangeTheTrack(t *testing.T) {
	withoutWorld, _ := recordLamp(t, 100, false)
	withWorld, _ := recordLamp(t, 100, true)
	if len(withWorld.Tracks()) != 1 || withWorld.Tracks()[0] != withoutWorld.Tracks()[0] {
		t.Errorf("with a world the tracks are %v, and without one %v", withWorld.Tracks(), withoutWorld.Tracks())
	}
	if tickCount, err := withWorld.Verify(); tickCount != 100 || err != nil {
		t.Errorf("verified %d ticks: %v", tickCount, err)
	}
	if err := NewWorldPlayer(&counterWorld{}).Seek(withoutWorld, 0); !errors.Is(err, ErrNoWorld) {
		t.Errorf("got %v, expected ErrNoWorld", err)
	}
}

func TestVerifyReportsAnyChangedByteInWorldFrames(t *testing.T) {
	_, data := recordLamp(t, 25, true)
	for i := range data {
		data[i] ^= 0x10
		r, err := openBytes(data)
		if err == nil {
			_ = NewWorldPlayer(&counterWorld{}).Seek(r, 24) // it may fail, but must not panic
			_, err = r.Verify()
		}
		if err == nil {
			t.Fatalf("byte %d of %d was changed, and the recording verifies", i, len(data))
		}
		data[i] ^= 0x10
	}
}

func TestFollowingAFileThatGrowsByteByByte(t *testing.T) {
	_, data := recordLamp(t, 25, true)
	file := runtime.Must(os.Create(filepath.Join(t.TempDir(), "lamp.replay")))
	defer file.Close() //nolint:errcheck // each write is checked
	runtime.Must(file.Write(data[:30]))
	r := runtime.Must(Open(file.Name()))
	defer r.Close() //nolint:errcheck // it is only read
	for i := 30; i < len(data); i++ {
		if !errors.Is(r.Fault(), ErrCut) {
			t.Fatalf("at %d bytes the fault is %v", i, r.Fault())
		}
		runtime.Must(file.Write(data[i : i+1]))
		r = runtime.Must(r.Grown())
	}
	if r.Fault() != nil || r.Tracks()[0].End != 25 {
		t.Errorf("the complete file holds %v: %v", r.Tracks(), r.Fault())
	}
}

func TestAPlayerFollowsAWriter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lamp.replay")
	w := runtime.Must(Create(path, false))
	recordTicks := startLamp(t, w, true)
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	r := runtime.Must(Open(path))
	defer r.Close() //nolint:errcheck // it is only read
	var world counterWorld
	player, worldPlayer := runtime.Must(r.Seek(0, 0)), NewWorldPlayer(&world)
	for tick := range SnapshotEvery + 5 {
		if _, err := player.Next(); !errors.Is(err, ErrCut) {
			t.Fatalf("before tick %d was written: %v", tick, err)
		}
		recordTicks(1)
		err := w.Flush()
		r = runtime.Must(r.Grown())
		player.Follow(r)
		if err := errors.Join(err, worldPlayer.Seek(r, int64(tick))); err != nil || world.sum != computeSumBefore(tick) {
			t.Fatalf("before tick %d the sum is %d: %v", tick, world.sum, err)
		}
		if actual := runtime.Must(player.Next()).Tick(); actual != int64(tick) {
			t.Fatalf("got tick %d, expected %d", actual, tick)
		}
	}
	closeErr := w.Close()
	player.Follow(runtime.Must(r.Grown()))
	if _, err := player.Next(); closeErr != nil || !errors.Is(err, io.EOF) {
		t.Errorf("after Close: %v, %v", closeErr, err)
	}
}
