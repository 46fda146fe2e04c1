package replays

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"sync"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/runtime"
)

// targetFrameSize is the payload size at which a frame of ticks or motions is queued for writing.
const targetFrameSize = 128 << 10

// trackWriter encodes the frames of one agent, or of the world. It implements runtime.Recorder.
type trackWriter struct {
	writer *Writer
	agent  *runtime.Agent // nil for the world
	track  uint32
	kind   frameKind // ticksFrame or motionFrame
	hasher hash.Hash

	annotations annotationEncoder
	deltas      deltaEncoder
	trace       []int64

	mu        sync.Mutex // guards the current frame, which the write loop also flushes
	payload   *bytes.Buffer
	encoder   *msgpack.Encoder
	firstTick int64
	tickCount uint32
}

func (w *Writer) newTrackWriter(kind frameKind, firstTick int64) *trackWriter {
	payload := w.acquireBuffer()
	return &trackWriter{writer: w, kind: kind, hasher: sha256.New(), payload: payload, encoder: msgpack.NewEncoder(payload), firstTick: firstTick}
}

// Record adds agent to the recording under name, starting from its current state.
func (w *Writer) Record(name string, agent *runtime.Agent) error {
	t := w.newTrackWriter(ticksFrame, agent.Ticks())
	t.agent = agent
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := w.addTrack(t, name); err != nil {
		return err
	}
	t.writeSnapshot()
	return nil
}

// addTrack numbers t and queues its name frame under one lock, so that name frames are in track order.
func (w *Writer) addTrack(t *trackWriter, name string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isClosed || len(w.tracks) == MaxTracks {
		return errors.New("the recording is closed or full")
	}
	if w.trackNames[name] {
		return fmt.Errorf("the recording already has an agent named %q", name)
	}
	if err := t.agent.Record(t); err != nil {
		return err
	}
	w.trackNames[name] = true
	t.track, w.tracks, w.backlog = uint32(len(w.tracks)), append(w.tracks, t), w.backlog+len(name)
	w.queue = append(w.queue, queuedFrame{frameHeader{Kind: nameFrame, Track: t.track, Tick: t.firstTick}, bytes.NewBufferString(name), t.hasher})
	return nil
}

func (t *trackWriter) Event(event runtime.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.encoder.UseCompactInts(true)
	t.writer.setError(t.encoder.Encode(&event))
	if event.Kind == runtime.SwapEvent {
		t.deltas.resetVector(0)
	}
}

func (t *trackWriter) Readings(readings *facts.Readings) {
	if len(t.deltas.vector) == 0 {
		t.deltas.resetVector(readings.GetRecordedLength() + len(t.agent.Policy().TraceStages()))
	}
	for firstSlot, values := range readings.Segments {
		t.deltas.updateValues(firstSlot, values)
	}
}

func (t *trackWriter) Tick(d runtime.Decision) error {
	t.trace = d.AppendTrace(t.trace[:0])
	t.deltas.updateValues(len(t.deltas.vector)-len(t.trace), t.trace)
	encoded := t.deltas.finishTick()
	t.mu.Lock()
	if annotation := d.Annotation(); annotation != nil {
		t.writeAnnotation(d.Tick(), annotation)
	}
	t.payload.Write(encoded)
	t.tickCount++
	isSnapshotDue, isFull := t.agent.Ticks()%SnapshotEvery == 0, t.payload.Len() >= targetFrameSize
	if isSnapshotDue {
		t.writeSnapshot()
	} else if isFull {
		t.finishFrame(ticksFrame)
	}
	t.mu.Unlock()
	if isSnapshotDue || isFull {
		t.writer.waitForBacklog(maxBacklog)
	}
	return t.writer.getError()
}

// writeSnapshot finishes the current frame, and queues a snapshot frame. t.mu must be held.
func (t *trackWriter) writeSnapshot() {
	t.finishFrame(ticksFrame)
	saved := takeSnapshot(t.agent)
	if t.annotations.summary != (annotationSummary{}) {
		saved.Annotations = &t.annotations.summary
	}
	t.payload.Write(stored.Marshal(saved))
	t.annotations.resetPrediction()
	t.finishFrame(snapshotFrame)
	t.deltas.resetVector(0)
}

func (t *trackWriter) flush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finishFrame(t.kind)
}

func (t *trackWriter) detachAgent() {
	if t.agent != nil {
		_ = t.agent.Record(nil) // removing a recorder cannot fail
	}
	t.flush()
}

// finishFrame queues the current payload, unless it is empty, as a frame of kind. t.mu must be held.
func (t *trackWriter) finishFrame(kind frameKind) {
	if t.payload.Len() == 0 {
		return
	}
	t.writer.enqueueFrame(queuedFrame{frameHeader{Kind: kind, Track: t.track, Tick: t.firstTick, TickCount: t.tickCount}, t.payload, t.hasher})
	t.payload, t.firstTick, t.tickCount = t.writer.acquireBuffer(), t.firstTick+int64(t.tickCount), 0
	t.encoder.Reset(t.payload)
}
