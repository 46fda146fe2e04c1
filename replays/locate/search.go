package locate

import (
	"math"
	"slices"
	"time"

	"github.com/bridle/bridle/replays"
)

// minGapTolerance is the least distance from a file's first or last tick at which an instant still matches it, as between rotated files.
const minGapTolerance = time.Second

// timedFile is an agent's track in one file, with the bounds of its times.
type timedFile struct {
	first Location
	span  replays.TimeSpan
}

type timedFiles []timedFile

// listInstants returns the distinct instants that q stands for around the times of files, in order.
func (files timedFiles) listInstants(q Query) (instants []time.Time) {
	for _, file := range files {
		instants = append(instants, q.listInstants(file.span.Earliest, file.span.Latest)...)
	}
	slices.SortFunc(instants, time.Time.Compare)
	return slices.CompactFunc(instants, time.Time.Equal)
}

// selectNearest returns the files whose span includes instant, and the nearest file on each side of it.
func (files timedFiles) selectNearest(instant time.Time) (selected timedFiles) {
	var before, after timedFiles
	for _, file := range files {
		switch {
		case file.span.Latest.Before(instant):
			if before == nil || !file.span.Latest.Before(before[0].span.Latest) {
				before = timedFiles{file}
			}
		case file.span.Earliest.After(instant):
			if after == nil || file.span.Earliest.Before(after[0].span.Earliest) {
				after = timedFiles{file}
			}
		default:
			selected = append(selected, file)
		}
	}
	return slices.Concat(before, selected, after)
}

// search finds the ticks of one instant.
type search struct {
	query   Query
	instant time.Time
	// matches has one tick for each time that a file's clock passes instant.
	matches []Location
	// before and after are the nearest ticks on each side of instant in any file, or nil.
	before, after *Location
	// tickInterval is the time from the previous tick to before.
	tickInterval time.Duration
}

// isAfter reports whether a tick at t is on the later side of s.instant.
func (s *search) isAfter(t time.Time) bool {
	return t.After(s.instant) || s.query.isNextTick && t.Equal(s.instant)
}

// getDistance returns the time from s.instant to the nearest tick.
func (s *search) getDistance() time.Duration {
	distance := time.Duration(math.MaxInt64)
	for _, nearest := range []*Location{s.before, s.after} {
		if nearest != nil {
			distance = min(distance, nearest.Time.Sub(s.instant).Abs())
		}
	}
	return distance
}

func (s *search) findMatches(files timedFiles) ([]Location, error) {
	for _, file := range files.selectNearest(s.instant) {
		err := openTrack(file.first.Path, file.first.Agent, func(r *replays.Recording, _ Location) error { return s.scanFile(r, file) })
		if err != nil {
			return nil, err
		}
	}
	tolerance := max(minGapTolerance, s.tickInterval+s.tickInterval/2)
	isBeforeNear := s.before != nil && s.instant.Sub(s.before.Time) <= tolerance
	switch {
	case s.matches != nil:
		return s.matches, nil
	case s.query.isNextTick && s.after != nil && (s.before != nil || s.after.Time.Sub(s.instant) <= tolerance):
		return []Location{*s.after}, nil // an order waits for the next tick, even across a restart
	case isBeforeNear:
		return []Location{*s.before}, nil
	case s.after != nil && s.after.Time.Sub(s.instant) < s.query.precision:
		return []Location{*s.after}, nil // the recording starts within the minute or the second that was typed
	}
	return nil, nil
}

func (s *search) scanFile(r *replays.Recording, file timedFile) error {
	var previous, current Location
	return r.ScanTimes(file.first.Track, s.instant, func(tick int64, t time.Time) bool {
		previous = current
		current = file.first
		current.Tick = tick
		current.Time = t
		hasPrevious := previous.Path != ""
		if !s.isAfter(t) {
			if s.before == nil {
				s.before = new(current)
			}
			if !t.Before(s.before.Time) {
				*s.before = current
				if hasPrevious {
					s.tickInterval = t.Sub(previous.Time)
				}
			}
			return true
		}
		if s.after == nil || t.Before(s.after.Time) {
			s.after = new(current)
		}
		if hasPrevious && !s.isAfter(previous.Time) {
			match := previous
			if s.query.isNextTick {
				match = current
			}
			s.matches = append(s.matches, match)
		}
		return file.span.IsUnordered
	})
}
