package replays

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
)

var testStartTime = time.Date(2027, 1, 8, 14, 0, 0, 0, time.UTC)

// decodedAnnotation is what a Decision returns of its annotation.
type decodedAnnotation struct {
	time       time.Time
	shapes     []shapes.Shape
	background *shapes.Background
}

func decodeAnnotation(d runtime.Decision) decodedAnnotation {
	tickTime, _ := d.Time()
	return decodedAnnotation{tickTime, d.Shapes(), d.Background()}
}

// recordAnnotatedRun records run with random annotations, and returns those of each tick. Its frames are both short and full.
func recordAnnotatedRun(t *testing.T, run *testRun, tickCount int) (data []byte, expected []decodedAnnotation) {
	var file bytes.Buffer
	w, rng := NewWriter(&file), rand.New(rand.NewPCG(4, 5))
	background := &shapes.Background{Shapes: []shapes.Shape{shapes.Polygon(0, 0, 1, 0, 1, 1)}}
	err := errors.Join(run.agent.SetBackground(*background), w.Record("agent", run.agent))
	for tick := range tickCount {
		if tick == 4200 {
			background = &shapes.Background{Shapes: []shapes.Shape{shapes.Label(1, 2, "dock")}, IsYDown: true}
		}
		annotation := decodedAnnotation{background: background}
		if rng.IntN(10) > 0 {
			jitter := []time.Duration{0, time.Millisecond, 12345, -time.Hour}[rng.IntN(4)]
			annotation.time = time.Unix(0, testStartTime.Add(time.Duration(tick)*100*time.Millisecond+jitter).UnixNano())
			run.agent.SetTime(annotation.time)
		}
		if rng.IntN(2) == 0 {
			annotation.shapes = []shapes.Shape{shapes.Circle(float64(rng.IntN(2))/3, 4, 0.5).WithLayer("targets")}
		}
		err = errors.Join(err, run.agent.Draw(annotation.shapes...), run.agent.SetBackground(*background), run.runTicks(t, 1))
		expected = append(expected, annotation)
		if rng.IntN(4) == 0 {
			w.flushTracks()
		}
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), expected
}

func TestAnnotationsReplayExactlyAndChangeNoDecision(t *testing.T) {
	const tickCount = 2*SnapshotEvery + 100
	run, plainRun := newTestRun(1), newTestRun(1)
	data, expected := recordAnnotatedRun(t, run, tickCount)
	if err := plainRun.runTicks(t, tickCount); err != nil || !reflect.DeepEqual(run.traces, plainRun.traces) {
		t.Fatalf("the annotations changed a decision: %v", err)
	}
	r := runtime.Must(openBytes(data))
	if verifiedCount, err := r.Verify(); verifiedCount != tickCount || err != nil || !r.HasShapes(0) {
		t.Fatalf("%d ticks verified: %v", verifiedCount, err)
	}
	for d, err := range r.Decisions(0) {
		if err != nil || !reflect.DeepEqual(decodeAnnotation(d), expected[d.Tick()]) {
			t.Fatalf("tick %d has %v, expected %v: %v", d.Tick(), decodeAnnotation(d), expected[d.Tick()], err)
		}
	}
	for _, tick := range []int64{tickCount - 1, 0, 4096, 4199, 4200, 8192} {
		if actual := decodeAnnotation(runtime.Must(r.At(0, tick))); !reflect.DeepEqual(actual, expected[tick]) {
			t.Errorf("a seek to tick %d gives %v, expected %v", tick, actual, expected[tick])
		}
	}
	var times []time.Time
	for _, annotation := range expected {
		if !annotation.time.IsZero() {
			times = append(times, annotation.time)
		}
	}
	expectedSpan := TimeSpan{slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare), true}
	if span, err := r.TimeSpan(0); span != expectedSpan || err != nil {
		t.Errorf("the span is %v, expected %v: %v", span, expectedSpan, err)
	}
}

func TestATrackWithNoBackgroundHasThatOfTheFirst(t *testing.T) {
	first, second := newTestRun(1), newTestRun(2)
	background := shapes.Background{Shapes: []shapes.Shape{shapes.Point(1, 2)}}
	if err := first.agent.SetBackground(background); err != nil {
		t.Fatal(err)
	}
	r := runtime.Must(openBytes(recordRuns(t, 10, 5, first, second)))
	if actual := runtime.Must(r.At(1, 7)).Background(); !reflect.DeepEqual(actual, &background) || !r.HasShapes(1) {
		t.Errorf("got %v", actual)
	}
}

func TestDrawingAllocatesNothingWhileNothingRecords(t *testing.T) {
	agent := newTestRun(1).agent
	allocationCount := testing.AllocsPerRun(10, func() {
		_ = agent.Draw(shapes.Circle(3, 4, 0.5).WithLabel("target"), shapes.Line(0, 0, 3, float64(agent.Ticks())))
	})
	if list := runtime.Must(agent.Tick()).Shapes(); allocationCount != 0 || list != nil {
		t.Errorf("%v allocations, and the shapes %v", allocationCount, list)
	}
}

func TestShortFramesSurviveEveryTruncationAndReportEveryChange(t *testing.T) {
	run := newTestRun(1)
	data, _ := recordAnnotatedRun(t, run, 24)
	path := filepath.Join(t.TempDir(), "run.replay")
	file := runtime.Must(os.Create(path))
	defer file.Close() //nolint:errcheck // each write is checked
	start := int(runtime.Must(openBytes(data)).index[0].SeekPoints[0].Offset)
	runtime.Must(file.Write(data[:start]))
	followed := runtime.Must(Open(path))
	defer followed.Close() //nolint:errcheck // it is only read
	for size := start; size < len(data); size++ {
		verifiedCount, err := verifyBytes(data[:size])
		if !errors.Is(err, ErrCut) || verifiedCount != followed.Tracks()[0].End {
			t.Fatalf("truncated at %d: %d ticks verify, and a follower has %d: %v", size, verifiedCount, followed.Tracks()[0].End, err)
		}
		runtime.Must(file.Write(data[size : size+1]))
		followed = runtime.Must(followed.Grown())
		changed := slices.Clone(data)
		changed[size] ^= []byte{0x01, 0x40, 0x80}[size%3]
		if _, err := verifyBytes(changed); !errors.Is(err, ErrDamaged) {
			t.Fatalf("a change to byte %d gave %v", size, err)
		}
	}
	if tickCount, err := run.compareReplay(t, followed); tickCount != 24 || err != nil {
		t.Errorf("the follower replays %d ticks: %v", tickCount, err)
	}
}

// The checksum is linear, so this covers each change of one byte in any payload.
func TestTheShortChecksumDetectsEveryChangeOfOneByte(t *testing.T) {
	frame := make([]byte, maxShortFrameSize-shortChecksumSize)
	original := computeShortChecksum(0, frame)
	for i := range frame {
		for value := 1; value <= 0xff; value++ {
			frame[i] = byte(value)
			if computeShortChecksum(0, frame) == original {
				t.Fatalf("byte %d may change by %#x", i, value)
			}
		}
		frame[i] = 0
	}
}

// The readings are those of the fleet benchmark of actuators/mqtt, and the times have a millisecond or two of jitter.
func TestARobotAtTenHertzTakesAtMostTwentyBytesATick(t *testing.T) {
	policy := runtime.Must(runtime.Load("courier.bridle", runtime.Must(os.ReadFile("../examples/courier/courier.bridle"))))
	synctest.Test(t, func(t *testing.T) {
		const tickCount = 6000
		disk, agent, rng := &fakeDisk{capacity: 1 << 30}, policy.NewAgent(), rand.New(rand.NewPCG(1, 2))
		w, feeder := startRecording(t, disk, agent), wire.NewFeeder(agent, func(warning string) { t.Error(warning) })
		time.Sleep(flushInterval / 2)
		for i := range tickCount {
			reading := fmt.Appendf(nil, `{"battery":%d,"carrying":%t,"zone":"floor","person":%d.%02d,`+
				`"parcels":[{"id":1,"distance":%d,"zone":"dock"},{"id":2,"distance":40,"zone":"freezer"}]}`, 100-i/10%90, i/50%2 == 0, 1+i%9, i*37%100, i%60)
			if err := feeder.Feed(reading); err != nil {
				t.Fatal(err)
			}
			agent.SetTime(time.Now().Add(time.Duration(rng.IntN(3)) * time.Millisecond))
			runtime.Must(agent.Tick())
			time.Sleep(100 * time.Millisecond)
		}
		if verifiedCount := disk.countVerifiedTicks(); verifiedCount != tickCount {
			t.Errorf("%d of %d ticks are on the disk, 100 ms after the last", verifiedCount, tickCount)
		}
		err := w.Close()
		bytesPerTick := float64(len(disk.data)) / tickCount
		t.Logf("%.1f bytes a tick", bytesPerTick)
		if err != nil || bytesPerTick > 20 {
			t.Errorf("the limit is 20: %v", err)
		}
	})
}

func TestAFleetWithATickInEachFrameIsSmallAndCanBeFollowed(t *testing.T) {
	const tickCount = 300
	runs := []*testRun{newTestRun(1), newTestRun(2), newTestRun(3)}
	data, path := recordRuns(t, tickCount, 1, runs...), filepath.Join(t.TempDir(), "fleet.replay")
	if bytesPerTick := len(data) / len(runs) / tickCount; bytesPerTick >= frameHeaderSize {
		t.Errorf("a tick takes %d bytes", bytesPerTick)
	}
	err := os.WriteFile(path, data[:len(data)/2], 0o666)
	r := runtime.Must(Open(path))
	defer r.Close() //nolint:errcheck // it is only read
	if err := errors.Join(err, os.WriteFile(path, data, 0o666)); err != nil {
		t.Fatal(err)
	}
	grown := runtime.Must(r.Grown())
	if verifiedCount, err := grown.Verify(); verifiedCount != 3*tickCount || err != nil || grown.Fault() != nil {
		t.Fatalf("%d ticks verified: %v, %v", verifiedCount, err, grown.Fault())
	}
	for track, run := range runs {
		if d := runtime.Must(grown.At(track, tickCount-1)); !slices.Equal(d.AppendTrace(nil), run.traces[tickCount-1]) {
			t.Errorf("the last tick of track %d differs", track)
		}
	}
}

func TestGoldenAnnotationsAndShortFramesOpen(t *testing.T) {
	const tickCount, path = 60, "testdata/v2_annotations.replay"
	data, expected := recordAnnotatedRun(t, newTestRun(1), tickCount)
	if *update {
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	golden := openTestFile(path)
	if verifiedCount, err := golden.Verify(); verifiedCount != tickCount || err != nil {
		t.Fatalf("%d ticks verified: %v", verifiedCount, err)
	}
	for d, err := range golden.Decisions(0) {
		if err != nil || !reflect.DeepEqual(decodeAnnotation(d), expected[d.Tick()]) {
			t.Fatalf("tick %d has %v, expected %v: %v", d.Tick(), decodeAnnotation(d), expected[d.Tick()], err)
		}
	}
}
