package viewer

import (
	"errors"
	"image"
	"path/filepath"
	"time"

	"github.com/bridle/bridle/play"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/timeline"
	"github.com/bridle/bridle/viewer/internal/widgets"
	"github.com/bridle/bridle/viewer/worlds"
)

// playback is one recording, and its displayed tick.
type playback struct {
	recording     *replays.Recording
	path          string         // empty for the temporary recording of a live run
	live          *play.LiveGame // nil unless this viewer is writing the recording
	ownsRecording bool           // the viewer opened it, and must close it
	tracks        []replays.Track
	track         int
	timeline      *timeline.Timeline
	search        search

	isPinnedToEnd   bool // tick follows the end while another process writes
	isFollowing     bool // it has been pinned since the user's last seek
	hasGrown        bool // since it was opened
	timeSinceGrowth time.Duration
	followErr       error // why new frames can no longer be read

	tick     int64
	player   *replays.Player // positioned after tick, or nil if no tick can be shown
	decision runtime.Decision
	recent   *panels.Recent
	sheet    panels.Sheet
	seekErr  error
	shapeMap widgets.Map

	stage       play.Stage
	world       worlds.World // draws the stage, or is nil if there is no scene
	picture     image.Image  // the engine's picture after the newest tick of a live game
	scenePlayer *replays.WorldPlayer
	sceneErr    error
}

func newPlayback(recording *replays.Recording, path string, track int) *playback {
	t := &playback{recording: recording, path: path, tracks: recording.Tracks()}
	t.scenePlayer = replays.NewWorldPlayer(&t.stage)
	t.setTrack(track)
	return t
}

func (t *playback) setTrack(track int) {
	t.track, t.timeline, t.player = track, timeline.New(t.recording, track), nil
}

func (t *playback) firstTick() int64 { return t.tracks[t.track].First }

func (t *playback) lastTick() int64 { return t.tracks[t.track].End - 1 }

func (t *playback) fileName() string {
	if t.path == "" {
		return ""
	}
	return filepath.Base(t.path)
}

// isRunning reports whether there is a live game that is not over.
func (t *playback) isRunning() bool { return t.live != nil && !t.live.IsOver() }

// isUnfinished reports whether another process may still append ticks.
func (t *playback) isUnfinished() bool {
	return t.live == nil && t.followErr == nil && errors.Is(t.recording.Fault(), replays.ErrCut)
}

// readNewFrames reads the frames appended since the last call, and reports whether anything changed.
func (t *playback) readNewFrames() bool {
	if t.followErr != nil {
		return false
	}
	grown, err := t.recording.Grown()
	t.followErr = err
	if grown == t.recording {
		return err != nil
	}
	t.recording, t.tracks, t.hasGrown, t.timeSinceGrowth = grown, grown.Tracks(), true, 0
	t.timeline.Follow(grown)
	if t.player != nil {
		t.player.Follow(grown)
	}
	return true
}

// seek displays tick, clamped to the track.
func (t *playback) seek(tick int64) {
	if t.lastTick() < t.firstTick() {
		return
	}
	tick = min(max(tick, t.firstTick()), t.lastTick())
	if t.player == nil || tick != t.tick {
		t.seekErr = t.replayTo(tick)
		if t.seekErr == nil {
			t.sheet = panels.BuildSheet(t.decision, t.recent, panels.SummariseMemory(t.player.Agent()))
			t.shapeMap.SetShapes(t.decision.Background(), t.decision.Shapes())
		} else {
			t.player, t.sheet = nil, panels.Sheet{}
		}
	}
	// The world is shown as it was before the tick, except that the last tick of a finished run shows the final state.
	t.tick = tick
	if tick == t.lastTick() && t.recording.Fault() == nil {
		tick++
	}
	t.seekScene(tick)
}

func (t *playback) replayTo(tick int64) (err error) {
	switch from := tick - panels.RecentTicks + 1; {
	case t.player == nil:
		t.recent = &panels.Recent{}
		t.player, err = t.recording.Seek(t.track, from)
	case tick < t.tick || tick > t.tick+replays.SnapshotEvery:
		t.recent.Clear()
		err = t.player.MoveTo(from)
	}
	for err == nil && t.player.Agent().Ticks() <= tick {
		t.decision, err = t.player.Next()
		if err == nil {
			t.recent.Add(t.decision)
		}
	}
	return err
}

func (t *playback) seekScene(tick int64) {
	t.world, t.sceneErr = nil, t.scenePlayer.Seek(t.recording, tick)
	if t.sceneErr == nil {
		t.world = worlds.ForScene(t.stage.Scene())
	}
	if errors.Is(t.sceneErr, replays.ErrNoWorld) {
		t.sceneErr = nil
	}
}
