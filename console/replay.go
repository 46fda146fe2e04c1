package console

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/replays/locate"
	"github.com/bridle/bridle/viewer/page"
)

const (
	// recordingDelay bounds how long after an order the tick that it acts on reaches its recording.
	recordingDelay = 1500 * time.Millisecond
	// replayRadiusTicks is the number of ticks that a replay has on each side of its entry.
	replayRadiusTicks = 600
	// maxReplayCandidates is the number of a group's robots whose recordings are searched.
	maxReplayCandidates = 32
	// replayPolicy gives the replay an origin of its own, so its script cannot read the token.
	replayPolicy = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " +
		"img-src data: blob:; font-src data:; frame-ancestors 'none'"
)

// handleReplay responds with the replay page of the first tick at or after the parameter time. If the parameter target is a group,
// the page is of its first robot that has that tick, preferably in the parameter share, whose clock gave the time.
func (s *Server) handleReplay(w http.ResponseWriter, r *http.Request, _ tokenRecord) error {
	target := r.FormValue("target")
	entryTime, err := time.Parse(time.RFC3339Nano, r.FormValue("time"))
	if err != nil || target == "" {
		return newStatusError(http.StatusBadRequest, "a replay needs the parameters target, and time in RFC 3339")
	}
	time.Sleep(min(time.Until(entryTime.Add(recordingDelay)), recordingDelay))
	select {
	case s.replaySemaphore <- struct{}{}:
	case <-r.Context().Done():
		return r.Context().Err()
	}
	html, err := s.renderReplay(s.listCandidates(target, r.FormValue("share")), entryTime)
	<-s.replaySemaphore
	if err != nil {
		return newStatusError(http.StatusNotFound, "There is no replay of %s at that time.\n\n%v\n\n"+
			"The console reads recordings on its own machine. --record names the directory of another share's.", target, err)
	}
	w.Header().Set("Content-Security-Policy", replayPolicy)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(html)
	return nil
}

// listCandidates returns up to maxReplayCandidates robots of target, with those of shareName first.
func (s *Server) listCandidates(target, shareName string) []string {
	var names, otherNames []string
	for _, name := range s.fleet.listMembers(target) {
		if isInShare(name, shareName) {
			names = append(names, name)
		} else {
			otherNames = append(otherNames, name)
		}
	}
	names = append(names, otherNames...)
	return names[:min(len(names), maxReplayCandidates)]
}

func (s *Server) renderReplay(robotNames []string, entryTime time.Time) ([]byte, error) {
	location, err := s.locateTick(robotNames, entryTime)
	if err != nil {
		return nil, err
	}
	recording, err := replays.Open(location.Path)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = page.WriteExcerpt(&html, recording, location.Track, location.Tick, replayRadiusTicks)
	if errors.Is(err, replays.ErrCut) {
		err = nil // the recording is still being written
	}
	return html.Bytes(), errors.Join(err, recording.Close())
}

func (s *Server) locateTick(robotNames []string, entryTime time.Time) (locate.Location, error) {
	var firstErr error
	for _, name := range robotNames {
		for _, path := range s.config.RecordingPaths {
			location, err := locate.ByTime(path, name, locate.AtOrAfter(entryTime))
			if err == nil {
				return location, nil
			}
			firstErr = cmp.Or(firstErr, err)
		}
	}
	return locate.Location{}, cmp.Or(firstErr, errors.New("the target has no robots"))
}
