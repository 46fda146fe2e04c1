package play

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/bridle/bridle/replays"
)

// LiveGame is a game that a viewer advances a few ticks at a time, and reads back from its recording.
type LiveGame struct {
	*Game
	temporaryFile *os.File // the recording, if the caller asked for none
	err           error    // the error that stopped the game
}

// StartLive makes the recording of game readable, and opens it. If game is already recorded, path must be that recording.
// Otherwise it is recorded into a new file at path, or into a temporary file if path is empty. The caller closes the
// returned recording before it closes the live game.
func StartLive(game *Game, path string) (*LiveGame, *replays.Recording, error) {
	live := &LiveGame{Game: game}
	recording, err := live.openRecording(path)
	if err != nil {
		return nil, nil, errors.Join(err, live.Close())
	}
	return live, recording, nil
}

func (l *LiveGame) openRecording(path string) (_ *replays.Recording, err error) {
	switch {
	case l.writer != nil:
	case path == "":
		l.temporaryFile, err = os.CreateTemp("", "bridle-*.replay")
		if err != nil {
			return nil, err
		}
		path = l.temporaryFile.Name()
		// Where an open file can be unlinked, a killed process leaves none behind. Elsewhere Close removes it.
		defer os.Remove(path) //nolint:errcheck // Close tries again
		err = l.Record(replays.NewWriter(l.temporaryFile))
	default:
		writer, createErr := replays.Create(path, false)
		if createErr != nil {
			return nil, createErr
		}
		err = l.Record(writer)
	}
	if err := cmp.Or(err, l.writer.Flush()); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("the window reads its recording back, and %s is not a file: record into one, or pass --headless", path)
	}
	return replays.Open(path)
}

// Advance runs up to tickCount ticks, and makes them readable. After the first tick, it stops early once timeBudget is used.
// When the game is over, it ends the recording.
func (l *LiveGame) Advance(tickCount int64, timeBudget time.Duration) error {
	deadline := time.Now().Add(timeBudget)
	for ; tickCount > 0 && !l.IsOver(); tickCount-- {
		l.err = l.Step()
		if time.Now().After(deadline) {
			break
		}
	}
	if l.IsOver() {
		return cmp.Or(l.err, l.writer.Close())
	}
	return l.writer.Flush()
}

// Close stops the game and ends its recording. It returns the error that stopped the game, if there was one.
func (l *LiveGame) Close() (err error) {
	l.Stop()
	if l.writer != nil {
		err = l.writer.Close()
	}
	if file := l.temporaryFile; file != nil {
		l.temporaryFile = nil
		_, _ = file.Close(), os.Remove(file.Name()) // its contents are discarded
	}
	return cmp.Or(l.err, err)
}
