package replays

import (
	"encoding/hex"
	"slices"
	"sort"
)

// maxSeekPoints bounds a track's index. When it is reached, every other seek point is dropped and the stride doubles.
const maxSeekPoints = 4096

// Track is one agent's part of a recording.
type Track struct {
	Name string `json:"name" msgpack:"name"`
	// The track holds the ticks in the range [First, End).
	First int64 `json:"first" msgpack:"first"`
	End   int64 `json:"end" msgpack:"end"`
	// Digest is a hash of the track's whole content, the same on every machine. After a crash, it omits the last short frames.
	Digest string `json:"digest" msgpack:"digest"`
}

// index holds each track's tick range and seek points. The writer and the reader both build it with addFrame.
type index []trackIndex

type trackIndex struct {
	Track         `msgpack:"track,noinline"`
	SeekPoints    []seekPoint `msgpack:"marks"`
	Stride        int64       `msgpack:"stride"` // in snapshots per seek point
	SnapshotCount int64       `msgpack:"snapshots"`
	// World indexes the scenes and motions. It is nil for every track but the first.
	World *trackIndex `msgpack:"scenery,omitempty"`
}

// seekPoint is the position of a snapshot frame or a scene frame.
type seekPoint struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // msgpack reads the tag
	Tick     int64
	Offset   int64
}

// isValid reports whether addFrame could have built x.
func (x index) isValid() bool {
	return len(x) <= MaxTracks && !slices.ContainsFunc(x, func(t trackIndex) bool { return !t.isValid() })
}

func (t *trackIndex) isValid() bool {
	isOutOfRange := func(p seekPoint) bool { return p.Tick < t.First || p.Tick > t.End || p.Offset < int64(len(fileHeader)) }
	return 0 <= t.First && t.First <= t.End && t.End < maxTick && t.Stride > 0 && len(t.SeekPoints) <= maxSeekPoints &&
		!slices.ContainsFunc(t.SeekPoints, isOutOfRange) && (t.World == nil || t.World.isValid())
}

// addFrame indexes the frame at offset, and reports whether it is in sequence. payload is read only for a name frame.
func (x *index) addFrame(h frameHeader, offset int64, payload []byte) bool {
	if h.isWorldFrame() {
		return x.addWorldFrame(h, offset)
	}
	if h.Kind == nameFrame && int(h.Track) == len(*x) {
		*x = append(*x, trackIndex{Track: Track{Name: string(payload), First: h.Tick, End: h.Tick}, Stride: 1})
	} else if int(h.Track) >= len(*x) || h.Kind != snapshotFrame && h.Kind != ticksFrame {
		return false
	}
	return (*x)[h.Track].addFrame(h, offset)
}

func (x index) addWorldFrame(h frameHeader, offset int64) bool {
	if len(x) == 0 || h.Track != 0 {
		return false
	}
	if x[0].World == nil && h.Kind == sceneFrame {
		x[0].World = &trackIndex{Track: Track{First: h.Tick, End: h.Tick}, Stride: 1}
	}
	return x[0].World != nil && x[0].World.addFrame(h, offset)
}

func (t *trackIndex) addFrame(h frameHeader, offset int64) bool {
	if h.Tick != t.End || h.Kind == ticksFrame && t.SnapshotCount == 0 {
		return false
	}
	t.End += int64(h.TickCount)
	if !h.isShort {
		t.Digest = hex.EncodeToString(h.Digest[:])
	}
	if h.Kind == snapshotFrame || h.Kind == sceneFrame {
		t.addSeekPoint(seekPoint{Tick: h.Tick, Offset: offset})
	}
	return true
}

func (t *trackIndex) addSeekPoint(point seekPoint) {
	if len(t.SeekPoints) == maxSeekPoints {
		for i := range maxSeekPoints / 2 {
			t.SeekPoints[i] = t.SeekPoints[2*i]
		}
		t.SeekPoints, t.Stride = t.SeekPoints[:maxSeekPoints/2], t.Stride*2
	}
	if t.SnapshotCount%t.Stride == 0 {
		t.SeekPoints = append(t.SeekPoints, point)
	}
	t.SnapshotCount++
}

// findSeekOffset returns the offset of the last seek point at or before tick, or else of the first.
func (t *trackIndex) findSeekOffset(tick int64) int64 {
	next := sort.Search(len(t.SeekPoints), func(i int) bool { return t.SeekPoints[i].Tick > tick })
	return t.SeekPoints[max(next-1, 0)].Offset
}
