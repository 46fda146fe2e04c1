package replays

import (
	"errors"
	"fmt"
	"io"
	"math"
	"sort"
	"time"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/shapes"
)

// annotationScanner reads the annotations of one track, without deciding its ticks.
type annotationScanner struct {
	annotationDecoder
	// visit is called after each tick's annotation has been read. The scan stops when it returns false.
	visit func(tick int64) bool
}

// scanTrack starts at the last seek point at or before startTick. The end of a truncated or damaged recording is no error.
func (s *annotationScanner) scanTrack(r *Recording, track int, startTick int64) error {
	t := &r.index[track]
	if len(t.SeekPoints) == 0 {
		return nil
	}
	cursor := frameCursor{offset: t.findSeekOffset(startTick)}
	var payload []byte
	for isRunning := true; isRunning; {
		f, err := cursor.findTrackFrame(r, uint32(track))
		if errors.Is(err, io.EOF) || err != nil && errors.Is(err, r.fault) {
			return nil
		}
		if err == nil {
			payload, err = r.readPayload(f, payload)
		}
		if err == nil {
			isRunning, err = s.scanFrame(f, payload)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *annotationScanner) scanFrame(f storedFrame, payload []byte) (isRunning bool, err error) {
	if f.Kind == snapshotFrame {
		var saved snapshot
		if err := stored.Unmarshal(payload, &saved); err != nil {
			return false, newDamageError(f.offset, err.Error())
		}
		s.startSnapshot(saved)
		return true, nil
	}
	for tick := f.Tick; len(payload) > 0; {
		if !msgpcode.IsFixedMap(payload[0]) {
			var ok bool
			payload, ok = s.readAnnotation(tick, payload)
			if ok && !s.visit(tick) {
				return false, nil
			}
			tick++
		}
		payload, err = stored.Skip(payload)
		if err != nil {
			return false, newDamageError(f.offset, fmt.Sprintf("the frame at tick %d cannot be read", f.Tick))
		}
	}
	return true, nil
}

// summarizeAnnotations returns the summary of the whole track, from its last seek point and the ticks after that.
func (r *Recording) summarizeAnnotations(track int) (annotationSummary, error) {
	s := annotationScanner{visit: func(int64) bool { return true }}
	err := s.scanTrack(r, track, math.MaxInt64)
	return s.summary, err
}

// HasShapes reports whether any tick of track has shapes or a background.
func (r *Recording) HasShapes(track int) bool {
	summary, _ := r.summarizeAnnotations(track) // a replay of those ticks reports the error
	return summary.HasShapes || summary.BackgroundEnd > 0 || track > 0 && r.getSharedBackground() != nil
}

// TimeSpan describes the wall-clock times of a track's ticks.
type TimeSpan struct {
	Earliest, Latest time.Time
	// IsUnordered is true if the clock was set back.
	IsUnordered bool
}

// ErrNoTimes is the error of TimeSpan for a track none of whose ticks has a time.
var ErrNoTimes = errors.New("the recording has no wall-clock times")

// TimeSpan returns the bounds of the times of track.
func (r *Recording) TimeSpan(track int) (TimeSpan, error) {
	summary, err := r.summarizeAnnotations(track)
	if err == nil && !summary.HasTimes {
		err = ErrNoTimes
	}
	return TimeSpan{time.Unix(0, summary.Earliest), time.Unix(0, summary.Latest), summary.IsUnordered}, err
}

// ScanTimes calls visit with the ticks of track that have a time, in order, until it returns false. It decides no tick.
// It may skip ticks at the start of the track, but only those that precede two or more other ticks whose times are all before start.
func (r *Recording) ScanTimes(track int, start time.Time, visit func(tick int64, t time.Time) bool) error {
	points := r.index[track].SeekPoints
	next := sort.Search(len(points), func(i int) bool {
		s := annotationScanner{visit: func(int64) bool { return false }}
		return s.scanTrack(r, track, points[i].Tick) != nil || s.summary.HasTimes && !time.Unix(0, s.summary.Latest).Before(start)
	})
	var startTick int64
	if next >= 2 {
		startTick = points[next-2].Tick
	}
	var s annotationScanner
	s.visit = func(tick int64) bool { return !s.current.HasTime || visit(tick, time.Unix(0, s.current.UnixNano)) }
	return s.scanTrack(r, track, startTick)
}

// cachedBackground is the background that a tick of a track has set.
type cachedBackground struct {
	track      int
	tick       int64
	background *shapes.Background
}

// loadBackground returns the background that tick of track sets, or nil if that cannot be read.
func (r *Recording) loadBackground(track int, tick int64) *shapes.Background {
	if cached := r.lastBackground.Load(); cached != nil && cached.track == track && cached.tick == tick {
		return cached.background
	}
	s := annotationScanner{visit: func(scannedTick int64) bool { return scannedTick < tick }}
	_ = s.scanTrack(r, track, tick) // Verify reports the error, and no decision depends on a background
	r.lastBackground.Store(&cachedBackground{track, tick, s.current.Background})
	return s.current.Background
}

// getSharedBackground returns the background of the first tick of the first track, for the tracks that have none.
func (r *Recording) getSharedBackground() *shapes.Background {
	r.sharedBackgroundOnce.Do(func() { r.sharedBackground = r.loadBackground(0, r.index[0].First) })
	return r.sharedBackground
}

// startSnapshot continues from saved.
func (d *annotationDecoder) startSnapshot(saved snapshot) {
	d.summary = annotationSummary{}
	if saved.Annotations != nil {
		d.summary = *saved.Annotations
	}
	d.resetPrediction()
}
