package policyfile

import (
	"maps"
	"os"
	"time"
)

// PollInterval is the time between two checks of the watched files.
const PollInterval = 100 * time.Millisecond

// Watcher detects saves by polling paths, so an editor may write in place or rename over a file. The zero value watches nothing.
type Watcher struct {
	polled, reported map[string]fileVersion
	untilNextPoll    time.Duration
}

// fileVersion is zero while the file does not exist.
type fileVersion struct{ size, modTime int64 }

func readFileVersion(path string) fileVersion {
	info, err := os.Stat(path)
	if err != nil {
		return fileVersion{}
	}
	return fileVersion{info.Size(), info.ModTime().UnixNano()}
}

// AddPaths watches paths for changes from now on. A path that is already watched keeps any change that is not yet reported.
func (w *Watcher) AddPaths(paths ...string) {
	if w.polled == nil {
		w.polled, w.reported = map[string]fileVersion{}, map[string]fileVersion{}
	}
	for _, path := range paths {
		if _, isWatched := w.polled[path]; !isWatched {
			w.polled[path] = readFileVersion(path)
			w.reported[path] = w.polled[path]
		}
	}
}

// Poll advances the watcher's clock by elapsed, and reports whether a file has changed. A change is reported only once two
// consecutive polls agree, so that a partly written file is not read.
func (w *Watcher) Poll(elapsed time.Duration) bool {
	w.untilNextPoll -= elapsed
	if w.untilNextPoll > 0 {
		return false
	}
	w.untilNextPoll = PollInterval
	isStable := true
	for path, previous := range w.polled {
		w.polled[path] = readFileVersion(path)
		isStable = isStable && w.polled[path] == previous
	}
	if !isStable || maps.Equal(w.polled, w.reported) {
		return false
	}
	maps.Copy(w.reported, w.polled)
	return true
}
