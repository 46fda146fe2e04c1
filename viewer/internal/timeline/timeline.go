// Package timeline summarises a track in bounded memory: the main goal over time, and marks for notable events.
package timeline

import (
	"errors"
	"io"
	"slices"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// Marks is a bit set of event kinds.
type Marks uint8

// The marks.
const (
	Order   Marks = 1 << iota // an order was accepted
	Refusal                   // a fact was unknown, an order refused or unmet, or an invariant broken
	Failure                   // an action failed, or an outcome that the policy learns from was reported
	Swap                      // the policy changed
)

const (
	// maxBins bounds a timeline. When it is reached, adjacent bins are merged.
	maxBins = 4096
	// sampleCount is the most ticks that sampleGoals reads.
	sampleCount = 128
)

// bin summarises a range of ticks.
type bin struct {
	goal  string // the majority goal, if there is one
	votes int64  // its counter in the Boyer–Moore majority vote
	marks Marks
	// The first and the last tick on which the main goal changed, or 0 if none. Tick 0 cannot be a change.
	firstChange, lastChange int64
}

func (b *bin) merge(later bin) {
	if b.goal == later.goal {
		b.votes += later.votes
	} else {
		b.votes -= later.votes
		if b.votes < 0 {
			b.goal, b.votes = later.goal, -b.votes
		}
	}
	if b.firstChange == 0 {
		b.firstChange = later.firstChange
	}
	b.marks, b.lastChange = b.marks|later.marks, max(b.lastChange, later.lastChange)
}

// Timeline is read incrementally, so that a long recording opens immediately.
type Timeline struct {
	recording  *replays.Recording
	track      int
	first, end int64

	player       *replays.Player
	nextTick     int64  // the first tick that has not been read
	previousGoal string // of the tick before nextTick
	err          error
	bins         []bin
	binTicks     int64

	sampledGoals   []string // shown for the ticks that have not been read
	sampleInterval int64
}

// New starts the timeline of a track.
func New(r *replays.Recording, track int) *Timeline {
	t := &Timeline{track: track, binTicks: 1}
	t.Follow(r)
	t.nextTick = t.first
	return t
}

// Follow extends the timeline to a recording that has grown.
func (t *Timeline) Follow(r *replays.Recording) {
	track := r.Tracks()[t.track]
	t.recording, t.first, t.end = r, track.First, track.End
	if t.player != nil {
		t.player.Follow(r)
	}
}

// sampleGoals reads only ticks that directly follow a snapshot, which are the cheapest to seek to.
func (t *Timeline) sampleGoals() {
	const snapshotInterval = replays.SnapshotEvery
	t.sampleInterval = ((t.end-t.first)/sampleCount/snapshotInterval + 1) * snapshotInterval
	for tick := t.first / snapshotInterval * snapshotInterval; tick < t.end; tick += t.sampleInterval {
		d, err := t.recording.At(t.track, max(tick, t.first))
		if err != nil {
			return // Read reports the error when it reaches that tick
		}
		t.sampledGoals = append(t.sampledGoals, d.Goal())
	}
}

// IsDone reports whether every readable tick has been read.
func (t *Timeline) IsDone() bool { return t.nextTick >= t.end || t.err != nil }

// Progress returns the fraction of the ticks that has been read.
func (t *Timeline) Progress() float64 {
	return float64(t.nextTick-t.first) / float64(max(t.end-t.first, 1))
}

// Err returns the error that stopped reading, or nil.
func (t *Timeline) Err() error { return t.err }

// Read reads up to tickCount more ticks. The first call also samples the whole track.
func (t *Timeline) Read(tickCount int64) {
	if t.player == nil && !t.IsDone() {
		t.sampleGoals()
		t.player, t.err = t.recording.Seek(t.track, t.first)
	}
	for ; tickCount > 0 && !t.IsDone(); tickCount-- {
		var d runtime.Decision
		d, t.err = t.player.Next()
		if t.err == nil {
			t.add(d)
		} else if errors.Is(t.err, io.EOF) {
			t.err = replays.ErrDamaged // the index lists more ticks than the file has
		}
	}
}

func (t *Timeline) add(d runtime.Decision) {
	if t.nextTick-t.first == t.binTicks*int64(len(t.bins)) {
		if len(t.bins) == maxBins {
			t.mergeBinPairs()
		}
		t.bins = append(t.bins, bin{})
	}
	last, current := &t.bins[len(t.bins)-1], bin{goal: d.Goal(), votes: 1}
	current.marks = last.marks.WithTick(d)
	if current.goal != t.previousGoal && t.nextTick > t.first {
		current.firstChange, current.lastChange = t.nextTick, t.nextTick
	}
	last.merge(current)
	t.previousGoal, t.nextTick = current.goal, t.nextTick+1
}

func (t *Timeline) mergeBinPairs() {
	for i := range maxBins / 2 {
		t.bins[i] = t.bins[2*i]
		t.bins[i].merge(t.bins[2*i+1])
	}
	t.bins, t.binTicks = t.bins[:maxBins/2], 2*t.binTicks
}

// WithTick returns m with the marks of d added.
func (m Marks) WithTick(d runtime.Decision) Marks {
	// Computing refusals is slow, so it is skipped if the mark is already set.
	if m&Refusal == 0 && len(d.Refusals()) > 0 {
		m |= Refusal
	}
	for _, answer := range d.Orders() {
		if answer.Status == orders.Accepted {
			m |= Order
		}
	}
	for _, event := range d.Events() {
		switch event.Kind {
		case runtime.SwapEvent:
			m |= Swap
		case runtime.DoneEvent, runtime.FailedEvent:
			if event.IsRefused {
				m |= Refusal
			} else if event.Kind == runtime.FailedEvent {
				m |= Failure
			}
		case runtime.OutcomeEvent:
			for _, learn := range d.Policy().Program().Learns {
				if slices.Contains(learn.Outcomes, event.Text) {
					m |= Failure
				}
			}
		default:
		}
	}
	return m
}

// Segment is the summary of a range of ticks.
type Segment struct {
	Goal      string
	Marks     Marks
	IsSampled bool // the range has not been read, and Goal is that of a nearby sample
}

// Summarise returns the segment of the ticks [from, to). It covers at least from.
func (t *Timeline) Summarise(from, to int64) Segment {
	if from >= t.nextTick {
		s := Segment{IsSampled: true}
		if position := (from - t.first) / max(t.sampleInterval, 1); position < int64(len(t.sampledGoals)) {
			s.Goal = t.sampledGoals[position]
		}
		return s
	}
	var merged bin
	for _, b := range t.bins[t.binIndex(from) : t.binIndex(max(from, to-1))+1] {
		merged.merge(b)
	}
	return Segment{Goal: merged.goal, Marks: merged.marks}
}

func (t *Timeline) binIndex(tick int64) int {
	return int((min(max(tick, t.first), t.nextTick-1) - t.first) / t.binTicks)
}
