package replays

import (
	"bytes"
	"fmt"
	"hash"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridle/bridle/internal/replace"
	"github.com/bridle/bridle/internal/stored"
)

const (
	// flushInterval limits the data that a killed process loses to less than 250 ms.
	flushInterval = 100 * time.Millisecond
	// maxBacklog is the number of queued bytes above which a tick blocks.
	maxBacklog = 16 << 20
	// writeBatchSize is the number of bytes of small frames that are combined into one write.
	writeBatchSize = 64 << 10
)

// Writer writes one recording, of any number of agents. A background goroutine compresses and writes the frames.
type Writer struct {
	out  io.Writer
	file *replace.LockedFile // nil unless Create opened it

	mu             sync.Mutex
	backlogReduced sync.Cond
	tracks         []*trackWriter
	trackNames     map[string]bool
	worldTrack     *trackWriter
	queue          []queuedFrame
	backlog        int // in bytes
	isClosed       bool

	releaseOnce sync.Once
	size        atomic.Int64
	firstErr    atomic.Pointer[error]
	bufferPool  sync.Pool
	wakeup      chan struct{}
	done        chan struct{}

	// Only the background goroutine accesses these fields.
	index       index
	writeBuffer []byte
	implied     impliedTrack
	// undigestedTracks holds the hasher of each track whose last frame is short, and so has no digest.
	undigestedTracks map[uint32]hash.Hash
}

type queuedFrame struct {
	frameHeader
	payload *bytes.Buffer
	hasher  hash.Hash
}

// Create starts a recording in a new file at path. Unless overwrite is set, it fails with fs.ErrExist if the file exists.
// It never overwrites a recording that is still being written.
func Create(path string, overwrite bool) (*Writer, error) {
	file, err := replace.CreateLocked(path, overwrite)
	if err != nil {
		return nil, err
	}
	w := NewWriter(file)
	w.file = file
	return w, nil
}

// NewWriter starts a recording that is written to out.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{out: out, trackNames: map[string]bool{}, undigestedTracks: map[uint32]hash.Hash{}, wakeup: make(chan struct{}, 1), done: make(chan struct{})}
	w.backlogReduced.L, w.bufferPool.New = &w.mu, func() any { return new(bytes.Buffer) }
	go w.runWriteLoop()
	return w
}

// Release records the agents' pending events, and detaches the agents without waiting for I/O. They may then join another
// recording, while Close runs on any goroutine.
func (w *Writer) Release() {
	w.releaseOnce.Do(func() {
		for _, t := range w.listTracks() {
			t.detachAgent()
		}
	})
}

// Flush returns once all that has been recorded so far can be read from the file.
func (w *Writer) Flush() error {
	w.flushTracks()
	w.waitForBacklog(0)
	return w.getError()
}

// Size returns the number of bytes written so far.
func (w *Writer) Size() int64 { return w.size.Load() }

// Close calls Release, and ends the recording. No agent of it may tick during the call.
func (w *Writer) Close() error {
	w.Release()
	w.mu.Lock()
	wasClosed := w.isClosed
	w.isClosed = true
	w.mu.Unlock()
	w.wakeWriteLoop()
	<-w.done
	if w.file == nil || wasClosed {
		return w.getError()
	}
	if info, err := w.file.Stat(); err == nil && info.Mode().IsRegular() {
		w.setError(w.file.Sync())
		replace.SyncDirectory(w.file.Name())
	}
	w.setError(w.file.Close())
	return w.getError()
}

func (w *Writer) listTracks() []*trackWriter {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.worldTrack != nil {
		return append([]*trackWriter{w.worldTrack}, w.tracks...)
	}
	return w.tracks
}

func (w *Writer) flushTracks() {
	for _, t := range w.listTracks() {
		t.flush()
	}
}

func (w *Writer) getError() error {
	if err := w.firstErr.Load(); err != nil {
		return *err
	}
	return nil
}

// setError stores err, unless it is nil or an error is already stored.
func (w *Writer) setError(err error) {
	if err != nil {
		w.firstErr.CompareAndSwap(nil, new(fmt.Errorf("writing the recording: %w", err)))
	}
}

func (w *Writer) wakeWriteLoop() {
	select {
	case w.wakeup <- struct{}{}:
	default:
	}
}

func (w *Writer) acquireBuffer() *bytes.Buffer {
	return w.bufferPool.Get().(*bytes.Buffer) //nolint:forcetypeassert // the pool holds no other type
}

func (w *Writer) enqueueFrame(f queuedFrame) {
	w.mu.Lock()
	w.queue, w.backlog = append(w.queue, f), w.backlog+f.payload.Len()
	w.mu.Unlock()
	w.wakeWriteLoop()
}

// waitForBacklog blocks until at most limit bytes are queued.
func (w *Writer) waitForBacklog(limit int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.backlog > limit {
		w.backlogReduced.Wait()
	}
}

func (w *Writer) runWriteLoop() {
	defer close(w.done)
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	w.writeBytes(fileHeader)
	var batch []queuedFrame
	for isClosed := false; !isClosed; {
		select {
		case <-w.wakeup:
		case <-ticker.C:
			w.flushTracks()
		}
		w.mu.Lock()
		batch, w.queue, isClosed = w.queue, batch[:0], w.isClosed
		w.mu.Unlock()
		w.writeBatch(batch)
	}
	for _, track := range slices.Sorted(maps.Keys(w.undigestedTracks)) {
		w.encodeFrame(frameHeader{Kind: ticksFrame, Track: track, Tick: w.index[track].End}, nil, w.undigestedTracks[track])
	}
	w.flushWriteBuffer()
	w.writeEndFrame()
}

func (w *Writer) writeEndFrame() {
	offset := w.Size()
	w.writeFrame(frameHeader{Kind: endFrame}, stored.Marshal(w.index))
	w.writeBytes(encodeTrailer(offset))
}

func (w *Writer) writeBatch(batch []queuedFrame) {
	var dequeuedBytes int
	for i, f := range batch {
		payload := f.payload.Bytes()
		w.encodeFrame(f.frameHeader, payload, f.hasher)
		dequeuedBytes += len(payload)
		f.payload.Reset()
		w.bufferPool.Put(f.payload)
		if len(w.writeBuffer) >= writeBatchSize || i == len(batch)-1 {
			w.flushWriteBuffer()
			w.mu.Lock()
			w.backlog, dequeuedBytes = w.backlog-dequeuedBytes, 0
			w.mu.Unlock()
			w.backlogReduced.Broadcast()
		}
	}
}

// encodeFrame hashes, indexes and buffers a frame, as a short frame if it can be one.
func (w *Writer) encodeFrame(h frameHeader, payload []byte, hasher hash.Hash) {
	offset := w.Size() + int64(len(w.writeBuffer))
	h.isShort = h.Kind == ticksFrame && len(payload) > 0 && len(payload) <= maxShortPayloadSize
	if h.isShort {
		_, _ = hasher.Write(payload) // it cannot fail
		w.undigestedTracks[h.Track] = hasher
		w.writeBuffer = appendShortFrame(w.writeBuffer, offset, w.implied, h.Track, payload)
	} else {
		if !h.isWorldFrame() {
			delete(w.undigestedTracks, h.Track)
		}
		h.Digest = extendDigest(hasher, payload)
		w.bufferFrame(h, payload)
	}
	w.index.addFrame(h, offset, payload)
	w.implied = h.getImpliedTrack()
}

func (w *Writer) bufferFrame(h frameHeader, payload []byte) {
	if err := h.checkLimits(payload); err != nil {
		w.flushWriteBuffer()
		w.setError(err)
	} else if w.getError() == nil {
		w.writeBuffer = appendFrame(w.writeBuffer, h, payload)
	}
}

func (w *Writer) flushWriteBuffer() {
	w.writeBytes(w.writeBuffer)
	w.writeBuffer = w.writeBuffer[:0]
}

func (w *Writer) writeFrame(h frameHeader, payload []byte) {
	w.bufferFrame(h, payload)
	w.flushWriteBuffer()
}

// writeBytes does nothing after the first error, so that the file is truncated and has no gap.
func (w *Writer) writeBytes(data []byte) {
	if w.getError() == nil {
		_, err := w.out.Write(data)
		w.setError(err)
		w.size.Add(int64(len(data)))
	}
}
