// Package viewer displays each stage of an agent's decisions. It takes input as method calls and draws on a canvas, so it
// needs no display. Package window shows it on one.
//
// A live run is displayed by reading back its recording as it is written, so a run and its replay use the same code and look
// the same.
package viewer

import (
	"errors"
	"slices"
	"time"

	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/reload"
	"github.com/bridle/bridle/viewer/internal/widgets"
	"github.com/bridle/bridle/viewer/worlds"
)

// Options configures a Viewer.
type Options struct {
	// PolicyFile, if set, is loaded with LoadPolicy after each save, and swapped into the live game.
	PolicyFile string
	LoadPolicy func(path string) (*runtime.Policy, error)
	// OnBranch, if set, is called with the path of each branch's recording.
	OnBranch func(path string)
}

// Viewer is the state of one window. Only GiveRemoteOrder is safe for concurrent use.
type Viewer struct {
	*playback                // the displayed one
	parents      []*playback // the playbacks that it branched from, oldest first
	options      Options
	reloader     *reload.Reloader
	remoteOrders remoteOrders

	isPlaying     bool
	speed         float64
	tickFraction  float64 // the elapsed fraction of the displayed tick
	camera        int
	isHelpVisible bool
	orderBox      widgets.OrderBox
	panelLists    [panels.StageCount]widgets.ListState
	plotList      widgets.ListState
	focus         panels.Stage // panels.StageCount while the order box has the focus

	pointer       widgets.Pointer
	needsRedraw   bool
	timeSinceDraw time.Duration
}

func newViewer(t *playback, options Options) *Viewer {
	v := &Viewer{playback: t, options: options, focus: panels.StageCount, needsRedraw: true, pointer: widgets.Pointer{Position: canvas.Pt(-1, -1)}}
	v.reloader = reload.New(options.PolicyFile, options.LoadPolicy)
	v.speed = v.timing().Speed
	v.pollRemoteOrders()
	return v
}

// Open starts playback at the first tick of track, or at its end if the recording is unfinished. The caller closes
// recording.
func Open(recording *replays.Recording, path string, track int, options Options) *Viewer {
	t := newPlayback(recording, path, track)
	t.isPinnedToEnd = t.isUnfinished()
	if t.isPinnedToEnd {
		t.seek(t.lastTick())
	} else {
		t.seek(t.firstTick())
	}
	v := newViewer(t, options)
	v.isPlaying = true
	return v
}

// Run plays game live. path is as for play.StartLive. The viewer ends the recording when the game ends.
func Run(game *play.Game, path string, options Options) (*Viewer, error) {
	live, recording, err := play.StartLive(game, path)
	if err != nil {
		return nil, err
	}
	t, err := newLivePlayback(live, recording, path, 0)
	if err != nil {
		return nil, err
	}
	v := newViewer(t, options)
	v.isPlaying = true
	return v, nil
}

// Close stops every live game, and returns their errors.
func (v *Viewer) Close() error {
	err := v.close()
	for _, parent := range v.parents {
		err = errors.Join(err, parent.close())
	}
	return err
}

// Err returns the error that prevents the current tick from being shown, or nil.
func (v *Viewer) Err() error { return v.seekErr }

// HasEnded reports whether the original live game is displayed, and is over.
func (v *Viewer) HasEnded() bool { return len(v.parents) == 0 && v.live != nil && v.live.IsOver() }

// NeedsRedraw reports whether the next frame would differ from the last.
func (v *Viewer) NeedsRedraw() bool { return v.needsRedraw }

// Title returns the name of the displayed world, or else of the file.
func (v *Viewer) Title() string {
	if world := v.world; world != nil {
		return world.Title()
	}
	return v.fileName()
}

// PauseAt pauses playback at tick, clamped to the track.
func (v *Viewer) PauseAt(tick int64) {
	if tick != v.tick {
		v.orderBox.ShowMessage(panels.Plain, "") // the message refers to another tick, and would hide the hint
	}
	v.isPlaying, v.isPinnedToEnd, v.isFollowing, v.tickFraction, v.needsRedraw = false, false, false, 0, true
	v.seek(tick)
}

// The time per frame for running a live game, and for reading the timeline.
const (
	liveTimeBudget     = 12 * time.Millisecond
	timelineTimeBudget = 8 * time.Millisecond
)

// Update advances the viewer by elapsed.
func (v *Viewer) Update(elapsed time.Duration) {
	v.pollPolicyFile(elapsed)
	if v.live == nil && v.readNewFrames() {
		v.needsRedraw = true
	}
	v.followRotation()
	v.pollSearch()
	if v.isPlaying {
		v.advanceTime(elapsed)
	}
	v.pollRemoteOrders()
	if !v.timeline.IsDone() {
		v.ReadTimeline(timelineTimeBudget)
		v.needsRedraw = v.needsRedraw || v.timeline.IsDone()
	}
	// The timeline's progress and the writer's timeout change without input, so they force a periodic redraw.
	v.timeSinceDraw += elapsed
	if v.timeSinceDraw > time.Second/4 && (!v.timeline.IsDone() || v.isUnfinished()) {
		v.needsRedraw = true
	}
	v.timeSinceGrowth += elapsed
}

// ReadTimeline reads at least one batch of ticks into the timeline, and continues until budget is used.
func (v *Viewer) ReadTimeline(budget time.Duration) {
	const batchTicks = 256
	start := time.Now()
	for v.timeline.Read(batchTicks); !v.timeline.IsDone() && time.Since(start) < budget; {
		v.timeline.Read(batchTicks)
	}
}

func (v *Viewer) advanceTime(elapsed time.Duration) {
	// elapsed is capped, so that playback does not jump after a stall such as a window drag.
	v.tickFraction += min(elapsed, time.Second/10).Seconds() * v.timing().TicksPerSecond * v.speed
	ticks, before := int64(v.tickFraction), v.tick
	v.tickFraction -= float64(ticks)
	v.isFollowing = v.isPinnedToEnd
	if v.isPinnedToEnd {
		v.seek(v.lastTick())
	} else if ticks > 0 {
		v.advanceTicks(ticks)
	}
	atEnd := v.tick >= v.lastTick()
	v.isPinnedToEnd = atEnd && v.isUnfinished()
	v.isPlaying = v.seekErr == nil && (!atEnd || v.isRunning() || v.isPinnedToEnd)
	v.needsRedraw = v.needsRedraw || v.tick != before || !v.isPlaying || v.timing().IsInterpolated
}

// advanceTicks moves forward by tickCount, and runs the ticks that a live game has not yet recorded.
func (v *Viewer) advanceTicks(tickCount int64) {
	if missingTicks := v.tick + tickCount - v.lastTick(); missingTicks > 0 && v.isRunning() {
		if err := v.runLiveTicks(missingTicks); err != nil {
			v.orderBox.ShowError(err)
		} else if !v.isRunning() {
			v.orderBox.ShowMessage(panels.Plain, "") // so that the end-of-run hint is visible
		}
		v.needsRedraw = true
	}
	v.seek(v.tick + tickCount)
}

func (v *Viewer) timing() worlds.Timing {
	if world := v.world; world != nil {
		return world.Timing()
	}
	if v.player != nil && v.decision.Policy().TickPeriod() > 0 {
		return worlds.Timing{TicksPerSecond: 1 / v.decision.Policy().TickPeriod().Seconds(), Speed: 1}
	}
	return worlds.Timing{TicksPerSecond: 10, Speed: 1}
}

func (v *Viewer) togglePlay() {
	v.isPlaying = !v.isPlaying
	if v.isPlaying && v.tick >= v.lastTick() && !v.isRunning() && !v.isUnfinished() {
		v.seek(v.firstTick())
	}
	v.isPinnedToEnd, v.isFollowing, v.tickFraction = false, false, 0
}

func (v *Viewer) stepTicks(tickCount int64) {
	v.PauseAt(v.tick)
	v.advanceTicks(tickCount)
}

// goToEnd seeks to the newest tick, and follows the recording if it is still growing.
func (v *Viewer) goToEnd() {
	v.PauseAt(v.lastTick())
	v.isPinnedToEnd, v.isFollowing = v.isUnfinished(), v.live == nil
	v.isPlaying = v.isRunning() || v.isPinnedToEnd
}

var speeds = []float64{0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 64, 256}

func (v *Viewer) changeSpeed(delta int) {
	v.speed = speeds[min(max(slices.Index(speeds, v.speed)+delta, 0), len(speeds)-1)]
}

// goToGoalChange seeks to the next or the previous change of the main goal.
func (v *Viewer) goToGoalChange(isForward bool) {
	v.ReadTimeline(time.Second / 4)
	find, end := v.timeline.PreviousGoalChange, v.firstTick()
	if isForward {
		find, end = v.timeline.NextGoalChange, v.lastTick()
	}
	switch tick, found := find(v.tick); {
	case found:
		v.PauseAt(tick)
	case v.timeline.IsDone():
		v.PauseAt(end)
	default:
		v.orderBox.ShowMessage(panels.Plain, "The timeline has not been read that far yet.")
	}
}

// selectTrack displays the agent of track, at the same tick.
func (v *Viewer) selectTrack(track int) {
	count := len(v.tracks)
	track = (track + count) % count
	if track != v.track {
		v.setTrack(track)
		v.startSearch(v.search.condition, func() {})
		v.seek(v.tick)
	}
}
