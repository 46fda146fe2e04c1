package replays

import (
	"errors"
	"io"

	"github.com/bridle/bridle/internal/stored"
)

// Scene is the state of a world before a tick. The encoding of State is defined by the world that World names.
type Scene struct {
	World string `msgpack:"world"`
	State []byte `msgpack:"state"`
}

// WorldRecorder records the agents' world for the viewer: periodic scenes, and for each tick a motion, which is the change
// from that tick to the next. No decision depends on these frames, and they have a separate hash chain.
type WorldRecorder struct{ track *trackWriter }

// RecordWorld starts recording the world, whose state before tick is first. Call it at most once, after Record.
func (w *Writer) RecordWorld(tick int64, first Scene) (*WorldRecorder, error) {
	t := w.newTrackWriter(motionFrame, tick)
	w.mu.Lock()
	isAllowed := !w.isClosed && len(w.tracks) > 0 && w.worldTrack == nil
	if isAllowed {
		w.worldTrack = t
	}
	w.mu.Unlock()
	if !isAllowed {
		return nil, errors.New("the recording is closed, has no agent, or already has a world")
	}
	recorder := &WorldRecorder{t}
	recorder.WriteScene(first)
	return recorder, nil
}

// WriteScene records scene. A seek starts from the last scene before its tick.
func (r *WorldRecorder) WriteScene(scene Scene) {
	t := r.track
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finishFrame(motionFrame)
	t.payload.Write(stored.Marshal(scene))
	t.finishFrame(sceneFrame)
}

// WriteMotion records the motion of one tick. The agents' Tick methods return any write error.
func (r *WorldRecorder) WriteMotion(motion []byte) {
	t := r.track
	t.mu.Lock()
	_ = t.encoder.EncodeBytes(motion) // writing to a buffer cannot fail
	t.tickCount++
	if t.payload.Len() >= targetFrameSize {
		t.finishFrame(motionFrame)
	}
	t.mu.Unlock()
	t.writer.waitForBacklog(maxBacklog)
}

func (h frameHeader) isWorldFrame() bool { return h.Kind == sceneFrame || h.Kind == motionFrame }

// World receives the scenes and motions that a WorldPlayer reads.
type World interface {
	Set(Scene) error
	Move(motion []byte) error
}

// WorldPlayer sets a World to its state at any tick of a recording.
type WorldPlayer struct {
	world       World
	cursor      frameCursor
	nextTick    int64
	sceneOffset int64    // of the scene that the last seek started from, or 0
	motions     [][]byte // read but not yet applied
}

// NewWorldPlayer returns a player for one recording, which may grow between calls.
func NewWorldPlayer(world World) *WorldPlayer { return &WorldPlayer{world: world} }

// ErrNoWorld is the error of WorldPlayer.Seek for a recording with no scene.
var ErrNoWorld = errors.New("the recording holds no world")

// Seek sets the world to its state before tick, which is clamped to the recorded range.
func (p *WorldPlayer) Seek(r *Recording, tick int64) (err error) {
	if len(r.index) == 0 || r.index[0].World == nil || len(r.index[0].World.SeekPoints) == 0 {
		return ErrNoWorld
	}
	t := r.index[0].World
	if offset := t.findSeekOffset(tick); p.sceneOffset < offset || tick < p.nextTick {
		p.sceneOffset, p.cursor.offset, p.motions = offset, offset, nil
		err = p.loadFrame(r, true)
	}
	for err == nil && p.nextTick < min(tick, t.End) {
		if len(p.motions) == 0 {
			err = p.loadFrame(r, false)
		} else {
			err = p.world.Move(p.motions[0])
			p.motions, p.nextTick = p.motions[1:], p.nextTick+1
		}
	}
	if err != nil {
		p.sceneOffset = 0
	}
	return err
}

func (p *WorldPlayer) loadFrame(r *Recording, isSceneExpected bool) error {
	f, err := p.cursor.findFrame(r, frameHeader.isWorldFrame)
	if errors.Is(err, io.EOF) || err == nil && f.Kind != sceneFrame && (isSceneExpected || f.Tick != p.nextTick) {
		return newDamageError(p.cursor.offset, "a frame of the world is missing or out of order")
	} else if err != nil {
		return err
	}
	payload, err := r.readPayload(f, nil)
	if err != nil {
		return err
	}
	if f.Kind == sceneFrame {
		var scene Scene
		if err := stored.Unmarshal(payload, &scene); err != nil {
			return newDamageError(f.offset, err.Error())
		}
		p.nextTick = f.Tick
		return p.world.Set(scene)
	}
	// The payload is the concatenated motions, so an array header makes it one msgpack value.
	if err := stored.Unmarshal(append(appendArrayHeader(nil, int(f.TickCount)), payload...), &p.motions); err != nil {
		return newDamageError(f.offset, err.Error())
	}
	return nil
}
