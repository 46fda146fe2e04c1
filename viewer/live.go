package viewer

import (
	"cmp"
	"errors"

	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/replays"
)

// newLivePlayback runs the first tick of live, and shows it. The result owns live and recording.
func newLivePlayback(live *play.LiveGame, recording *replays.Recording, path string, track int) (*playback, error) {
	t := newPlayback(recording, path, track)
	t.live, t.ownsRecording = live, true
	if err := t.runLiveTicks(1); err != nil {
		_ = t.close() // it would return the same error
		return nil, err
	}
	t.seek(t.firstTick())
	return t, nil
}

// runLiveTicks runs up to tickCount ticks of the live game, and reads them from its recording.
func (t *playback) runLiveTicks(tickCount int64) error {
	err := t.live.Advance(tickCount, liveTimeBudget)
	if !t.live.IsOver() {
		t.picture = t.live.RenderPicture()
	}
	t.readNewFrames()
	return cmp.Or(err, t.followErr)
}

// close closes the recording if the viewer opened it, and ends the live game if there is one.
func (t *playback) close() (err error) {
	t.search.stop()
	if t.ownsRecording {
		err = t.recording.Close()
	}
	if t.live != nil {
		err = errors.Join(t.live.Close(), err)
	}
	return err
}
