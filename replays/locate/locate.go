// Package locate finds the recording and the tick of a wall-clock time, across the rotated files and the restarts of "bridle serve".
package locate

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bridle/bridle/replays"
)

// Location is one tick of one agent in one file.
type Location struct {
	Path  string
	Agent string
	Track int
	Tick  int64
	// Time is the tick's wall-clock time. Only ByTime sets it.
	Time time.Time
}

func (l Location) String() string {
	if l.Time.IsZero() {
		return fmt.Sprintf("tick %d of %s", l.Tick, l.Path)
	}
	return fmt.Sprintf("%s (tick %d of %s)", FormatTime(l.Time), l.Tick, l.Path)
}

// AmbiguousError reports a time or a tick number that several ticks match.
type AmbiguousError struct {
	Candidates []Location
	message    string
}

func (e *AmbiguousError) Error() string {
	const maxListedCount = 10
	lines := []string{e.message}
	for _, candidate := range e.Candidates[:min(len(e.Candidates), maxListedCount)] {
		lines = append(lines, candidate.String())
	}
	if omittedCount := len(e.Candidates) - maxListedCount; omittedCount > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", omittedCount))
	}
	return strings.Join(lines, "\n  ")
}

// NoTickError reports a time at which the agent was not being recorded.
type NoTickError struct {
	// Before and After are the nearest ticks on each side, or nil.
	Before, After *Location
	subject       string
}

func (e *NoTickError) Error() string {
	message := "no tick was recorded at " + e.subject
	if e.Before != nil {
		message += fmt.Sprintf("\n  the last before it is at %v", *e.Before)
	}
	if e.After != nil {
		message += fmt.Sprintf("\n  the first after it is at %v", *e.After)
	}
	return message
}

// Newest returns the first tick of the newest recording of agent in path, which is as for ByTime.
func Newest(path, agent string) (newest Location, err error) {
	_, err = visitTracks(path, agent, func(_ *replays.Recording, first Location) error {
		newest = first
		return nil
	})
	return newest, err
}

// ByTick returns the recording of agent in path that holds tick. path is as for ByTime.
func ByTick(path, agent string, tick int64) (Location, error) {
	var candidates []Location
	var endTick int64
	skippedErr, err := visitTracks(path, agent, func(r *replays.Recording, location Location) error {
		t := r.Tracks()[location.Track]
		endTick = max(endTick, t.End)
		if t.First <= tick && tick < t.End {
			location.Tick = tick
			candidates = append(candidates, location)
		}
		return nil
	})
	switch {
	case err != nil:
		return Location{}, err
	case len(candidates) == 0:
		return Location{}, errors.Join(fmt.Errorf("no recording in %s holds tick %d: the highest is %d", path, tick, endTick-1), skippedErr)
	case len(candidates) > 1:
		return Location{}, &AmbiguousError{candidates, fmt.Sprintf("tick %d is ambiguous, since its number was used again after a restart: name one file, or a time", tick)}
	}
	return candidates[0], nil
}

// ByTime returns the tick of agent that matches q. path is a recording, the state directory of "bridle serve", its recordings directory,
// or one agent's directory in that. agent may be empty if there is only one.
// The error is an *AmbiguousError, a *NoTickError, an *AgentError, replays.ErrNoTimes, or that of reading a file.
func ByTime(path, agent string, q Query) (Location, error) {
	var files timedFiles
	skippedErr, err := visitTracks(path, agent, func(r *replays.Recording, first Location) error {
		span, err := r.TimeSpan(first.Track)
		if err != nil {
			return fmt.Errorf("%s: %w", first.Path, err)
		}
		files = append(files, timedFile{first, span})
		return nil
	})
	if err != nil {
		return Location{}, err
	}
	var candidates []Location
	var nearestMiss *search
	instants := files.listInstants(q)
	for _, instant := range instants {
		s := &search{query: q, instant: instant}
		matches, err := s.findMatches(files)
		if err != nil {
			return Location{}, err
		}
		candidates = append(candidates, matches...)
		if nearestMiss == nil || s.getDistance() < nearestMiss.getDistance() {
			nearestMiss = s
		}
	}
	switch {
	case len(instants) == 0:
		return Location{}, fmt.Errorf("%s does not exist in the zone %v, whose clocks were set forward", q.text, q.zone)
	case len(candidates) == 0:
		subject := fmt.Sprintf("%s, read as %s", q.text, FormatTime(nearestMiss.instant))
		return Location{}, errors.Join(&NoTickError{nearestMiss.before, nearestMiss.after, subject}, skippedErr)
	case len(candidates) == 1:
		return candidates[0], nil
	case candidates[len(candidates)-1].Time.Sub(candidates[0].Time).Abs() < 30*time.Minute:
		return Location{}, &AmbiguousError{candidates, q.text + " is ambiguous, since the clock passed it more than once: name one file and its tick"}
	}
	return Location{}, &AmbiguousError{candidates, q.text + " is ambiguous: give the date and the zone, as one of these has them"}
}
