package replays

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridle/bridle/internal/filelock"
	"github.com/bridle/bridle/internal/sample"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

func TestSeekEqualsSequentialReplayInAFleet(t *testing.T) {
	runs := []*testRun{newTestRun(1), newTestRun(2), newTestRun(3)}
	r := runtime.Must(openBytes(recordRuns(t, 6000, 250, runs...)))
	if tickCount, err := r.Verify(); tickCount != 18000 || err != nil || runtime.Must(r.Find("agent 2")) != 1 {
		t.Fatalf("%d ticks verified: %v", tickCount, err)
	}
	formatDecision := func(d runtime.Decision) string { return fmt.Sprint(d.Explain().Actions, d.Refusals(), d.Report()[:4]) }
	for track := range runs {
		for d, err := range r.Decisions(track) {
			if err != nil {
				t.Fatal(err)
			}
			if tick := d.Tick(); slices.Contains([]int64{0, 7, 4095, 4096, 4097, 5000, 5999}, tick) {
				if actual, expected := formatDecision(runtime.Must(r.At(track, tick))), formatDecision(d); actual != expected {
					t.Errorf("tick %d: a seek gives %s, expected %s", tick, actual, expected)
				}
			}
		}
	}
	if _, err := r.At(0, 6000); err == nil || !strings.Contains(err.Error(), "ticks 0 to 5999") {
		t.Errorf("got %v", err)
	}
}

func TestTheIndexStaysBoundedAndFindsEachSnapshot(t *testing.T) {
	track := trackIndex{Stride: 1}
	for i := range int64(5 * maxSeekPoints) {
		track.addSeekPoint(seekPoint{Tick: i * SnapshotEvery, Offset: i})
	}
	for _, snapshot := range []int64{0, 1, 9, maxSeekPoints, 5*maxSeekPoints - 1} {
		if offset := track.findSeekOffset(snapshot*SnapshotEvery + 5); len(track.SeekPoints) > maxSeekPoints || offset > snapshot || snapshot-offset >= track.Stride {
			t.Errorf("the seek to snapshot %d starts at %d, with %d seek points", snapshot, offset, len(track.SeekPoints))
		}
	}
}

func TestTruncationAtAnyByteKeepsEveryCompleteFrame(t *testing.T) {
	run := newTestRun(1)
	data := recordRuns(t, 60, 20, run)
	var verifiedCounts []int64
	for size := range data {
		verifiedCount, err := verifyBytes(data[:size])
		if !errors.Is(err, ErrCut) {
			t.Fatalf("truncated at %d: got %v", size, err)
		}
		verifiedCounts = append(verifiedCounts, verifiedCount)
		if verifiedCount > 0 {
			if tickCount, err := run.compareReplay(t, runtime.Must(openBytes(data[:size]))); int64(tickCount) != verifiedCount || !errors.Is(err, ErrCut) {
				t.Fatalf("truncated at %d: %d ticks verify, and %d replay: %v", size, verifiedCount, tickCount, err)
			}
		}
	}
	counts := slices.Compact(verifiedCounts)
	if !slices.IsSorted(counts) || !slices.Contains(counts, 20) || !slices.Contains(counts, 40) || !slices.Contains(counts, 60) {
		t.Errorf("the truncated files hold %v ticks", counts)
	}
}

func TestAnyChangedByteIsReportedAndNeverReplayed(t *testing.T) {
	run := newTestRun(1)
	data := recordRuns(t, 60, 20, run)
	for i := range data {
		for _, mask := range []byte{1, 0x80} {
			changed := slices.Clone(data)
			changed[i] ^= mask
			if _, err := verifyBytes(changed); err == nil || errors.Is(err, ErrCut) {
				t.Fatalf("a change to byte %d of %d gave %v", i, len(data), err)
			}
			if r, err := openBytes(changed); err == nil && len(r.Tracks()) > 0 {
				_, _ = run.compareReplay(t, r)
			}
		}
	}
	if _, err := verifyBytes(append(slices.Clone(data), 0)); !errors.Is(err, ErrDamaged) {
		t.Errorf("an added byte gave %v", err)
	}
}

// replaceInPayloads replaces oldText in each payload of data. It updates the checksums, and the digests if updateDigests is set.
func replaceInPayloads(data []byte, oldText, newText string, updateDigests bool) []byte {
	var file bytes.Buffer
	r, w := runtime.Must(openBytes(data)), &Writer{out: &file}
	hasher := sha256.New()
	w.writeBytes(fileHeader)
	_, _ = r.scanFrames(newStartCursor(), new(index), func(f storedFrame) error {
		payload := bytes.Replace(runtime.Must(r.readPayload(f, nil)), []byte(oldText), []byte(newText), 1)
		if updateDigests {
			f.Digest = extendDigest(hasher, payload)
		}
		w.writeFrame(f.frameHeader, payload)
		return nil
	})
	return file.Bytes()
}

func TestADivergenceNamesItsFirstTickAndStage(t *testing.T) {
	run := newTestRun(1)
	data := recordRuns(t, 400, 400, run)
	for edit, stage := range map[[2]string]refusals.Stage{
		{"battery < 20", "battery < 60"}:           refusals.Admissible,
		{"since(person < 3)", "since(person < 9)"}: refusals.Facts,
		{"speed: 1.2", "speed: 1.1"}:               refusals.Action,
		{"from bump", "from jump"}:                 refusals.Memory,
	} {
		if _, err := verifyBytes(replaceInPayloads(data, edit[0], edit[1], false)); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "hash chain") {
			t.Errorf("%q with the original digests: got %v", edit, err)
		}
		editedRun := newTestRun(1)
		editedRun.agent = runtime.Must(runtime.LoadUnproven("edited", strings.Replace(shiftSource, edit[0], edit[1], 1))).NewAgent()
		_ = editedRun.runTicks(t, 400)
		expectedTick := int64(0)
		for slices.Equal(run.traces[expectedTick], editedRun.traces[expectedTick]) {
			expectedTick++
		}
		_, err := verifyBytes(replaceInPayloads(data, edit[0], edit[1], true))
		if actual, ok := errors.AsType[*Divergence](err); !ok || *actual != (Divergence{expectedTick, stage}) {
			t.Errorf("%q: got %v, expected tick %d and the %s stage", edit, err, expectedTick, stage)
		}
	}
}

// fakeDisk is a writer that fails at capacity bytes, and blocks until unblock, if that is not nil, is closed.
type fakeDisk struct {
	sync.Mutex
	data     []byte
	capacity int
	unblock  chan struct{}
}

var errDiskFull = errors.New("the disk is full")

func (d *fakeDisk) Write(p []byte) (int, error) {
	if d.unblock != nil {
		<-d.unblock
	}
	d.Lock()
	defer d.Unlock()
	n := min(len(p), d.capacity-len(d.data))
	d.data = append(d.data, p[:n]...)
	if n < len(p) {
		return n, errDiskFull
	}
	return n, nil
}

func (d *fakeDisk) countVerifiedTicks() int64 {
	d.Lock()
	defer d.Unlock()
	tickCount, _ := verifyBytes(d.data)
	return tickCount
}

func startRecording(t *testing.T, disk *fakeDisk, agent *runtime.Agent) *Writer {
	w := NewWriter(disk)
	if err := w.Record("agent", agent); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestAKilledProcessLosesAtMostAQuarterOfASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, run := &fakeDisk{capacity: 1 << 30}, newTestRun(1)
		w := startRecording(t, disk, run.agent)
		for range 5 {
			_ = run.runTicks(t, 3)
			time.Sleep(250 * time.Millisecond)
			if disk.countVerifiedTicks() != run.agent.Ticks() {
				t.Errorf("%d of %d ticks are on the disk", disk.countVerifiedTicks(), run.agent.Ticks())
			}
		}
		_ = w.Close()
	})
}

func TestASlowDiskDelaysNoTickUntilTheBufferIsFullAndDropsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const tickCount = 2 * maxBacklog / 1000
		disk, agent := &fakeDisk{capacity: 1 << 30, unblock: make(chan struct{})}, newTestRun(1).agent
		w, done := startRecording(t, disk, agent), make(chan struct{})
		go func() {
			defer close(done)
			for range tickCount {
				agent.Outcome(strings.Repeat("x", 1000))
				runtime.Must(agent.Tick())
			}
		}()
		synctest.Wait()
		if agent.Ticks() < tickCount/3 || agent.Ticks() == tickCount {
			t.Errorf("the disk blocked tick %d of %d", agent.Ticks(), tickCount)
		}
		close(disk.unblock)
		<-done
		if w.Close() != nil || disk.countVerifiedTicks() != tickCount {
			t.Errorf("%d of %d ticks are on the disk", disk.countVerifiedTicks(), tickCount)
		}
	})
}

func TestAFailedWriteReachesTheHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, run := &fakeDisk{capacity: 3000}, newTestRun(1)
		w := startRecording(t, disk, run.agent)
		var err error
		for i := 0; i < 100 && err == nil; i++ {
			err = run.runTicks(t, 20)
			time.Sleep(time.Second)
		}
		if !errors.Is(err, errDiskFull) || !errors.Is(w.Close(), errDiskFull) || disk.countVerifiedTicks() == 0 {
			t.Errorf("got %v, with %d ticks on the disk", err, disk.countVerifiedTicks())
		}
	})
}

func TestTheDigestDoesNotDependOnTheTickRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tracks [][]Track
		for _, period := range []time.Duration{time.Millisecond, 100 * time.Millisecond} {
			disk, run := &fakeDisk{capacity: 1 << 30}, newTestRun(1)
			w := startRecording(t, disk, run.agent)
			for range 300 {
				_ = run.runTicks(t, 1)
				time.Sleep(period)
			}
			_ = w.Close()
			tracks = append(tracks, runtime.Must(openBytes(disk.data)).Tracks())
		}
		if !slices.Equal(tracks[0], tracks[1]) {
			t.Errorf("got %v", tracks)
		}
	})
}

func TestCreateOverwritesOnlyOnRequest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.replay")
	first := runtime.Must(Create(path, false))
	if _, err := Create(path, false); first.Close() != nil || !errors.Is(err, fs.ErrExist) || runtime.Must(Create(path, true)).Close() != nil {
		t.Errorf("got %v", err)
	}
}

func TestARecordingIsBeingWrittenOnlyWhileItsWriterRuns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.replay")
	w := runtime.Must(Create(path, false))
	agent := runtime.Must(runtime.Load("a.bridle", "agent a\naction stop\nfallback stop\n")).NewAgent()
	if err := errors.Join(w.Record("a", agent), w.Flush()); err != nil {
		t.Fatal(err)
	}
	data := runtime.Must(os.ReadFile(path))
	live := runtime.Must(Open(path))
	// A kill leaves the same bytes, and a lock file that no process holds.
	err := errors.Join(w.Close(), os.WriteFile(path, data, 0o600), os.WriteFile(filelock.HiddenSibling(path, ".lock"), nil, 0o600))
	cut := runtime.Must(Open(path))
	if err := errors.Join(err, live.Close(), cut.Close()); err != nil || !live.IsBeingWritten() || cut.IsBeingWritten() || !errors.Is(cut.Fault(), ErrCut) {
		t.Errorf("IsBeingWritten is %v with the writer and %v without it, the fault is %v, and the error %v", live.IsBeingWritten(), cut.IsBeingWritten(), cut.Fault(), err)
	}
}

func TestRandomPoliciesReplayExactly(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 6))
		policy, err := runtime.LoadUnproven("random", sample.Policy(rng, sample.Medium, 1))
		if err != nil {
			continue
		}
		disk, agent := &fakeDisk{capacity: 1 << 30}, policy.NewAgent()
		w := startRecording(t, disk, agent)
		for range SnapshotEvery + 20 {
			sample.Readings(rng, policy.Program(), agent.Readings())
			if rng.IntN(50) == 0 {
				agent.Order(sample.Orders[rng.IntN(len(sample.Orders))])
			} else if rng.IntN(5) == 0 {
				agent.Outcome([]string{"bump", "done", "failed"}[rng.IntN(3)])
			}
			runtime.Must(agent.Tick())
		}
		if w.Close() != nil || disk.countVerifiedTicks() != SnapshotEvery+20 {
			t.Fatalf("seed %d: %v", seed, fmt.Sprint(verifyBytes(disk.data)))
		}
	}
}
