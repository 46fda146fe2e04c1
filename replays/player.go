package replays

import (
	"cmp"
	"errors"
	"io"
	"iter"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
)

// Player replays one track, tick by tick. Each tick is decided again, and compared with the recording.
type Player struct {
	replayer
	track  uint32
	cursor frameCursor
}

// Seek returns a player of track whose next tick is tick, or the track's first if that is later.
// It replays from the preceding snapshot.
func (r *Recording) Seek(track int, tick int64) (*Player, error) {
	p := &Player{replayer: replayer{recording: r}, track: uint32(track)}
	err := p.MoveTo(tick)
	if p.agent == nil {
		return nil, err
	}
	return p, err
}

// MoveTo is Seek for an existing player, whose buffers it reuses. After an error, discard the player.
func (p *Player) MoveTo(tick int64) error {
	r := p.recording
	t := &r.index[p.track]
	p.agent, p.unread = nil, nil
	if len(t.SeekPoints) == 0 {
		return cmp.Or(r.fault, newDamageError(r.endOffset, "a track has no snapshot"))
	}
	p.cursor = frameCursor{offset: t.findSeekOffset(tick), buffer: p.cursor.buffer[:0]}
	start, err := p.findNextFrame()
	for f := start; t.Stride > 1 && err == nil && f.Tick <= tick; f, err = p.findNextFrame() {
		if f.Kind == snapshotFrame {
			start = f
		}
	}
	if start.Kind != snapshotFrame {
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return cmp.Or(err, newIndexError(r.endOffset))
	}
	p.cursor.moveAfter(start)
	err = p.loadFrame(start)
	p.annotations.current.Background = p.findBackground()
	for err == nil && p.agent.Ticks() < tick {
		_, err = p.advanceInTrack(tick)
	}
	return err
}

// findBackground returns the background at the snapshot that has just been loaded.
func (p *Player) findBackground() *shapes.Background {
	if end := p.annotations.summary.BackgroundEnd; end > 0 {
		return p.recording.loadBackground(int(p.track), end-1)
	} else if p.track > 0 {
		return p.recording.getSharedBackground()
	}
	return nil
}

func (p *Player) findNextFrame() (storedFrame, error) {
	return p.cursor.findTrackFrame(p.recording, p.track)
}

// Next replays one tick. After the last it applies the events that follow it, and returns the recording's Fault, or else io.EOF.
func (p *Player) Next() (runtime.Decision, error) { return p.advanceInTrack(0) }

// advanceInTrack is advanceInFrame across frame boundaries.
func (p *Player) advanceInTrack(endTick int64) (runtime.Decision, error) {
	for {
		d, err := p.advanceInFrame(endTick)
		if err == nil || !errors.Is(err, io.EOF) {
			return d, err
		}
		f, err := p.findNextFrame()
		if err == nil {
			err = p.loadFrame(f)
		}
		if err != nil {
			return d, err
		}
	}
}

// Agent returns the replayed agent, in its state after the last call of Next. To branch from there, restore its Snapshot.
func (p *Player) Agent() *runtime.Agent { return p.agent }

// Decisions replays all of track. An error is yielded last, with no decision.
func (r *Recording) Decisions(track int) iter.Seq2[runtime.Decision, error] {
	return func(yield func(runtime.Decision, error) bool) {
		player, err := r.Seek(track, 0)
		for err == nil {
			var d runtime.Decision
			d, err = player.Next()
			if err == nil && !yield(d, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(runtime.Decision{}, err)
		}
	}
}
