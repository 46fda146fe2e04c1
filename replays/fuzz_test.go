package replays

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/internal/sample"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
)

type noopWorld struct{}

func (noopWorld) Set(Scene) error   { return nil }
func (noopWorld) Move([]byte) error { return nil }

type noopCollector struct{}

func (noopCollector) Event(runtime.Event)         {}
func (noopCollector) Readings(*facts.Readings)    {}
func (noopCollector) Tick(runtime.Decision) error { return nil }
func (noopCollector) Flush()                      {}

// exerciseReaders calls each reading method on data. None may panic, or allocate without bound.
func exerciseReaders(t *testing.T, data []byte) {
	allocated.AtMost(t, 128<<20+len(data)<<12, func() {
		r, err := openBytes(data)
		if err != nil {
			return
		}
		_, verifyErr := r.Verify()
		_ = NewWorldPlayer(noopWorld{}).Seek(r, 3)
		for track, tickRange := range r.Tracks()[:min(len(r.Tracks()), 2)] {
			if d, err := r.At(track, tickRange.End-1); err == nil {
				d.Explain()
			} else if errors.Is(err, io.EOF) {
				t.Errorf("At returned the unwrapped %v", err)
			}
			r.HasShapes(track)
			_ = r.ScanTimes(track, time.Unix(5, 0), func(int64, time.Time) bool { return true })
			scan := Scan[int]{FirstTrack: track, EndTrack: track + 1, NewCollector: func(*runtime.Agent, func(int)) Collector { return noopCollector{} }}
			scan.NeedsDecisions = func(*runtime.Policy) bool { return len(data)%2 == 0 }
			if err := scan.Run(t.Context(), r); err != nil && verifyErr == nil {
				t.Errorf("it verifies, and does not scan: %v", err)
			}
			_, _ = r.WhatIf(track, WhatIfOptions{Orders: []string{"keep under 1"}, MaxReportedChanges: 2}, func(Change) error { return nil })
			err := errors.Join(r.ExportJSONL(track, io.Discard), r.ExportCSV(track, io.Discard))
			if err != nil && verifyErr == nil && tickRange.End > tickRange.First {
				t.Errorf("it verifies, and does not export: %v", err)
			}
		}
	})
}

// testFrame is a frame with its uncompressed payload.
type testFrame struct {
	frameHeader
	payload []byte
}

// recordSeedRun records a short run with a world, several kinds of event, and a memory that holds a rule.
func recordSeedRun(t testing.TB) (data []byte, frames []testFrame) {
	run := newTestRun(1)
	_ = run.runTicks(t, 3000)
	var file bytes.Buffer
	w := NewWriter(&file)
	err := w.Record("agent", run.agent)
	worldRecorder := runtime.Must(w.RecordWorld(0, Scene{"world", []byte("state")}))
	for _, sendEvents := range []func(){
		func() { run.agent.Order("keep under 1.5"); run.agent.InStep("step") },
		func() {
			run.agent.SetTime(time.Unix(5, 6))
			err = errors.Join(err, run.agent.Draw(shapes.Point(1, 2)), run.agent.SetBackground(shapes.Background{IsYDown: true}))
		},
		func() { run.agent.Remember(run.agent.Memory(), "run") },
		func() { run.agent.Outcome("done"); run.agent.Abstain("why") },
		func() { err = errors.Join(err, run.agent.Swap(run.agent.Policy())) },
	} {
		sendEvents()
		worldRecorder.WriteMotion([]byte("motion"))
		err = errors.Join(run.runTicks(t, 3), w.Flush(), err)
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	r := runtime.Must(openBytes(file.Bytes()))
	for cursor := (frameCursor{offset: int64(len(fileHeader))}); cursor.offset <= r.endOffset; {
		f := runtime.Must(cursor.readFrame(r))
		frames = append(frames, testFrame{f.frameHeader, runtime.Must(r.readPayload(f, nil))})
	}
	return file.Bytes(), frames
}

// assembleFile encodes frames with valid checksums and digests. It rebuilds the index, unless keepIndex is set.
func assembleFile(frames []testFrame, keepIndex bool) []byte {
	data, trackHasher, worldHasher := slices.Clone(fileHeader), sha256.New(), sha256.New()
	var x index
	for _, p := range frames[:len(frames)-1] {
		if p.isWorldFrame() {
			p.Digest = extendDigest(worldHasher, p.payload)
		} else {
			p.Digest = extendDigest(trackHasher, p.payload)
		}
		x.addFrame(p.frameHeader, int64(len(data)), p.payload)
		data = appendFrame(data, p.frameHeader, p.payload)
	}
	end := frames[len(frames)-1]
	if !keepIndex {
		end.payload = stored.Marshal(x)
	}
	return append(appendFrame(data, end.frameHeader, end.payload), encodeTrailer(int64(len(data)))...)
}

func FuzzFile(f *testing.F) {
	data, _ := recordSeedRun(f)
	f.Add(data)
	f.Add(data[:len(data)/2])
	f.Add(slices.Clone(fileHeader))
	f.Fuzz(exerciseReaders)
}

// FuzzFrame fuzzes one frame's header and payload, in a file that is otherwise valid.
func FuzzFrame(f *testing.F) {
	_, frames := recordSeedRun(f)
	if _, err := verifyBytes(assembleFile(frames, false)); err != nil {
		f.Fatal(err)
	}
	for i, p := range frames {
		f.Add(uint8(i), uint8(p.Kind), p.Track, p.Tick, p.TickCount, p.payload)
		f.Add(uint8(i), uint8(p.Kind), p.Track, p.Tick, uint32(math.MaxUint32), []byte("\xdd\x7f\xff\xff\xff"))
		f.Add(uint8(i), uint8(p.Kind), p.Track, p.Tick, p.TickCount, []byte("\x81\xa4data\xc6\x7f\xff\xff\xff"))
	}
	f.Fuzz(func(t *testing.T, frameIndex, kind uint8, track uint32, tick int64, count uint32, payload []byte) {
		changed, i := slices.Clone(frames), int(frameIndex)%len(frames)
		changed[i] = testFrame{frameHeader{Kind: frameKind(kind), Track: track, Tick: tick, TickCount: count}, payload}
		exerciseReaders(t, assembleFile(changed, i == len(frames)-1))
	})
}

// mutateEachValue calls check with data after setting each nested msgpack value to each boundary value, which byte-level
// fuzzing is slow to find.
func mutateEachValue(t *testing.T, data []byte, check func(mutated []byte)) {
	var root any
	if err := stored.Unmarshal(data, &root); err != nil {
		t.Fatal(err)
	}
	var visit func(path string, value any, set func(any))
	visit = func(path string, value any, set func(any)) {
		boundaryValues := []any{nil, -1, 1 << 40, math.MaxInt64, math.MinInt64}
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				visit(path+"."+key, member, func(v any) { value[key] = v })
			}
			boundaryValues = boundaryValues[:1]
		case []any:
			for i, item := range value[:min(len(value), 2)] {
				visit(fmt.Sprint(path, ".", i), item, func(v any) { value[i] = v })
			}
			boundaryValues = []any{nil, slices.Concat(value, value, value), value[len(value)/2:]}
		case string:
			boundaryValues = []any{"", "?4611686018427387903", "?2305843009213693953", "-99999999999999999999", "careful", "FETCH", "WARN"}
		case bool:
			boundaryValues = []any{!value}
		}
		for _, boundaryValue := range boundaryValues {
			if t.Failed() {
				break
			}
			set(boundaryValue)
			check(stored.Marshal(root))
			if t.Failed() {
				t.Logf("%s is %v", path, boundaryValue)
			}
		}
		set(value)
	}
	visit("", root, func(v any) { root = v })
}

// createSnapshotSeeds returns the bodies of some snapshots, and a check: any agent that is restored from a body
// with a valid checksum must tick, and record a run that verifies.
func createSnapshotSeeds(t testing.TB) (bodies [][]byte, check func(*testing.T, []byte)) {
	run := newTestRun(1)
	var envelope []any
	for _, tickCount := range []int{0, 520, 2000} {
		_ = run.runTicks(t, tickCount)
		run.agent.Order("fetch first")
		run.agent.Outcome("bump")
		envelope = nil
		if err := stored.Unmarshal(run.agent.Snapshot(), &envelope); err != nil {
			t.Fatal(err)
		}
		bodies = append(bodies, envelope[2].([]byte)) //nolint:forcetypeassert // it is the body
	}
	return bodies, func(t *testing.T, body []byte) {
		var file []byte
		allocated.AtMost(t, 32<<20+len(body)<<12, func() {
			if agent, err := run.agent.Policy().Restore(stored.Marshal([]any{envelope[0], envelope[1], body, crc32.ChecksumIEEE(body)})); err == nil {
				agent.Memory().Rules()
				file = recordShortRun(agent)
			}
		})
		if _, err := verifyBytes(file); file != nil && err != nil {
			t.Errorf("the restored agent's run does not verify: %v", err)
		}
	}
}

func FuzzSnapshot(f *testing.F) {
	bodies, check := createSnapshotSeeds(f)
	for _, body := range bodies {
		f.Add(body)
	}
	f.Fuzz(check)
}

func TestSnapshotsAndIndexesWithBoundaryValues(t *testing.T) {
	bodies, check := createSnapshotSeeds(t)
	mutateEachValue(t, bodies[len(bodies)-1], func(body []byte) { check(t, body) })
	_, frames := recordSeedRun(t)
	end := &frames[len(frames)-1]
	mutateEachValue(t, end.payload, func(index []byte) {
		end.payload = index
		exerciseReaders(t, assembleFile(frames, true))
	})
}

// recordShortRun returns a recording of eight ticks of agent, or nil if the writer fails.
func recordShortRun(agent *runtime.Agent) []byte {
	var file bytes.Buffer
	w := NewWriter(&file)
	err := w.Record("agent", agent)
	rng := rand.New(rand.NewPCG(1, 2))
	for range 8 {
		d, tickErr := agent.Tick()
		d.Explain()
		sample.Readings(rng, agent.Policy().Program(), agent.Readings())
		agent.Outcome("bump")
		err = errors.Join(err, tickErr)
	}
	if errors.Join(err, w.Close()) != nil {
		return nil
	}
	return file.Bytes()
}

// FuzzDecompressPayload covers invalid zstd data, which the other targets never produce.
func FuzzDecompressPayload(f *testing.F) {
	compressedZeros := getCompressor().EncodeAll(make([]byte, 32<<20), nil)
	var streamed bytes.Buffer // a stream has no content size
	getCompressor().Reset(&streamed)
	_, _ = getCompressor().Write(make([]byte, 32<<20))
	_ = getCompressor().Close()
	for _, seed := range [][]byte{compressedZeros, streamed.Bytes(), bytes.Repeat(getCompressor().EncodeAll(make([]byte, smallPayloadSize), nil), 300), getCompressor().EncodeAll([]byte(shiftSource), nil)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, compressed []byte) {
		allocated.AtMost(t, 8<<20+2*maxCompressionRatio*len(compressed), func() { _, _ = decompressPayload(stored.Marshal(compressed), nil) })
	})
}

func TestAHighlyCompressiblePayloadRoundTrips(t *testing.T) {
	for _, size := range []int{0, 1, 255, 256, smallPayloadSize, smallPayloadSize + 1, 5<<20 + 63} {
		payload := bytes.Repeat([]byte{7}, size)
		if actual, err := decompressPayload(compressPayload(payload), nil); err != nil || !bytes.Equal(actual, payload) {
			t.Errorf("%d bytes came back as %d: %v", size, len(actual), err)
		}
	}
}

func FuzzJournal(f *testing.F) {
	path := filepath.Join(f.TempDir(), "log")
	j := runtime.Must(OpenJournal(path))
	if err := errors.Join(j.Append([]byte("one")), j.Append([]byte(strings.Repeat("two", 99))), j.Close()); err != nil {
		f.Fatal(err)
	}
	f.Add(runtime.Must(os.ReadFile(path)))
	f.Fuzz(func(t *testing.T, data []byte) {
		allocated.AtMost(t, 8<<20+len(data)<<12, func() {
			entries, _ := ReadJournal(data)
			if len(entries) > len(j.Entries) || !slices.EqualFunc(entries, j.Entries[:len(entries)], bytes.Equal) {
				t.Errorf("it read %q, which was never written", entries)
			}
		})
	})
}
