package viewer

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/viewer/internal/panels"
)

// writerSilenceTimeout is the time without growth after which a recording's writer is assumed to have stopped.
const writerSilenceTimeout = 3 * time.Second

var rotatedNamePattern = regexp.MustCompile(`^(\d{6,9})\.replay$`)

// nextRotatedPath returns the file that "bridle serve" writes after path, or "" if path is not one of its files.
func nextRotatedPath(path string) string {
	match := rotatedNamePattern.FindStringSubmatch(filepath.Base(path))
	if match == nil {
		return ""
	}
	number, _ := strconv.Atoi(match[1]) // the pattern allows at most nine digits
	return filepath.Join(filepath.Dir(path), fmt.Sprintf("%06d.replay", number+1))
}

// followRotation opens the next file once the followed one has ended, or has not grown for writerSilenceTimeout.
func (v *Viewer) followRotation() {
	if !v.isFollowing || v.isUnfinished() && v.timeSinceGrowth <= writerSilenceTimeout {
		return
	}
	path := nextRotatedPath(v.path)
	if path == "" {
		return
	}
	next, err := replays.Open(path)
	if err != nil {
		return // it does not exist yet, or has no header
	}
	track, err := next.Find(v.tracks[v.track].Name)
	if err != nil {
		_ = next.Close() // it was only read
		return
	}
	v.orderBox.ShowMessage(panels.Plain, "This follows on from "+v.fileName())
	if err := v.close(); err != nil {
		v.orderBox.ShowError(err)
	}
	v.playback = newPlayback(next, path, track)
	v.ownsRecording, v.isPinnedToEnd, v.hasGrown, v.isPlaying, v.needsRedraw = true, true, true, true, true
}
