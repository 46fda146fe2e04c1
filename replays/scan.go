package replays

import (
	"cmp"
	"context"
	"errors"
	"io"
	goruntime "runtime"
	"sync"

	"github.com/bridle/bridle/runtime"
)

const (
	// segmentQueueLength is the number of batches by which a worker may be ahead of the consumer.
	segmentQueueLength = 4
	// extraSegmentCount is the number of pending segments beyond one for each worker, so that no worker waits for the consumer to be scheduled.
	extraSegmentCount = 24
	// maxCachedFrames bounds the headers of later tracks that one pass over a fleet's recording keeps.
	maxCachedFrames = 1 << 17
	// scanCheckInterval is the number of ticks from one comparison with the recorded trace to the next. Verify compares every tick.
	scanCheckInterval = 64
)

// Collector receives the events and the ticks of one segment: the part of a track from one snapshot to the next.
type Collector interface {
	runtime.Recorder
	// Flush is called after the last tick.
	Flush()
}

// Scan replays segments in parallel, and passes what their collectors emit to Consume in order, in bounded memory.
// It is for Bridle's own tools.
type Scan[Batch any] struct {
	// FirstTrack and EndTrack select the tracks in the range [FirstTrack, EndTrack).
	FirstTrack, EndTrack int
	// NewCollector is called at least once for each segment, on any goroutine. agent is about to replay it.
	NewCollector func(agent *runtime.Agent, emit func(Batch)) Collector
	// NeedsDecisions, unless it is nil, reports whether the collectors read more of a policy's ticks than Agent.AdoptTick computes.
	NeedsDecisions func(*runtime.Policy) bool
	// Consume is called on the goroutine of Run, track by track. An error stops the scan.
	Consume func(track int, batch Batch) error
}

type segment[Batch any] struct {
	frames  []storedFrame // a snapshot, and the frames of ticks after it
	batches chan Batch
	err     error // valid once batches is closed
}

// Run scans r. If that is truncated or damaged, it consumes the ticks before that point, and returns the error.
func (s Scan[Batch]) Run(ctx context.Context, r *Recording) error {
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer cancel()
	workerCount := goruntime.GOMAXPROCS(0)
	queueLength := workerCount + extraSegmentCount
	ordered, unclaimed := make(chan *segment[Batch], queueLength), make(chan *segment[Batch], queueLength)
	var readErr error
	workers.Go(func() {
		defer close(ordered)
		defer close(unclaimed)
		readErr = r.splitSegments(s.FirstTrack, s.EndTrack, func(frames []storedFrame) error {
			next := &segment[Batch]{frames: frames, batches: make(chan Batch, segmentQueueLength)}
			return cmp.Or(send(ctx, unclaimed, next), send(ctx, ordered, next))
		})
	})
	for range workerCount {
		workers.Go(func() {
			p := &replayer{recording: r, checkMask: scanCheckInterval - 1}
			for next := range unclaimed {
				next.err = s.replaySegment(ctx, p, next)
				close(next.batches)
			}
		})
	}
	for next := range ordered {
		for batch := range next.batches {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := s.Consume(int(next.frames[0].Track), batch); err != nil {
				return err
			}
		}
		if err := cmp.Or(next.err, ctx.Err()); err != nil {
			return err
		}
	}
	return readErr
}

func send[T any](ctx context.Context, queue chan<- T, value T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case queue <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s Scan[Batch]) replaySegment(ctx context.Context, p *replayer, next *segment[Batch]) error {
	err := s.replayFrames(ctx, p, next, next.frames[0].Tick, s.NeedsDecisions != nil)
	if errors.Is(err, errNeedsDecisions) {
		return s.replayFrames(ctx, p, next, p.agent.Ticks(), false)
	}
	return err
}

// replayFrames replays the segment from its start, with a collector from firstTick on. If mayAdopt is set, it may return errNeedsDecisions.
func (s Scan[Batch]) replayFrames(ctx context.Context, p *replayer, next *segment[Batch], firstTick int64, mayAdopt bool) error {
	p.agent = nil
	p.unread = nil
	if err := cmp.Or(ctx.Err(), p.loadFrame(next.frames[0])); err != nil {
		return err
	} else if p.agent == nil {
		return p.newDamageError("a track does not start with a snapshot")
	}
	p.isAdopting = mayAdopt && !s.NeedsDecisions(p.agent.Policy())
	collector := s.NewCollector(p.agent, func(batch Batch) { _ = send(ctx, next.batches, batch) }) // Run returns the error of ctx
	defer collector.Flush()
	isCollecting := false
	for _, f := range next.frames[1:] {
		err := cmp.Or(ctx.Err(), p.loadFrame(f))
		for err == nil && p.agent.Ticks() < firstTick {
			_, err = p.advanceInFrame(firstTick)
		}
		if err == nil && !isCollecting {
			isCollecting = true
			err = p.agent.Record(collector)
		}
		if err == nil {
			err = p.finishFrame()
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}

// splitSegments calls visit with the frames of each segment of the tracks in [firstTrack, endTrack), track by track.
func (r *Recording) splitSegments(firstTrack, endTrack int, visit func([]storedFrame) error) (err error) {
	var frames []storedFrame
	flush := func() {
		if len(frames) > 0 && err == nil {
			err = visit(frames)
		}
		frames = nil
	}
	var readErr error
	for firstTrack < endTrack && err == nil {
		firstTrack, readErr = r.readTrackFrames(firstTrack, endTrack, func(f storedFrame) bool {
			if f.Kind == snapshotFrame || len(frames) > 0 && f.Track != frames[0].Track {
				flush()
			}
			frames = append(frames, f)
			return err == nil
		})
	}
	flush()
	return cmp.Or(err, readErr)
}

// readTrackFrames passes over the file once, and calls visit with the snapshots and the frames of ticks of firstTrack. It then does so for
// as many later tracks below endTrack as it could cache, and returns the next track.
func (r *Recording) readTrackFrames(firstTrack, endTrack int, visit func(storedFrame) bool) (nextTrack int, err error) {
	cached, cachedCount := make([][]storedFrame, endTrack-firstTrack), 0
	isSelected := func(h frameHeader) bool {
		return (h.Kind == snapshotFrame || h.Kind == ticksFrame) && int(h.Track) >= firstTrack && int(h.Track) < firstTrack+len(cached)
	}
	cursor := newStartCursor()
	f, err := cursor.findFrame(r, isSelected)
	for ; err == nil; f, err = cursor.findFrame(r, isSelected) {
		if i := int(f.Track) - firstTrack; i > 0 {
			cached[i] = append(cached[i], f)
			cachedCount++
		} else if !visit(f) {
			return endTrack, nil
		}
		for cachedCount > maxCachedFrames {
			last := len(cached) - 1
			cachedCount -= len(cached[last])
			cached[last] = nil
			cached = cached[:last]
		}
	}
	for _, frames := range cached {
		for _, f := range frames {
			if !visit(f) {
				return endTrack, nil
			}
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return firstTrack + len(cached), err
}
