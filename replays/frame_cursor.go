package replays

import (
	"cmp"
	"io"
)

// readAheadSize lets one read return the headers of many small frames.
const readAheadSize = 16 << 10

// frameCursor iterates over the frame headers of a recording.
type frameCursor struct {
	offset       int64 // of the next frame
	buffer       []byte
	bufferOffset int64
	implied      impliedTrack // at offset
	// endTicks holds the next tick of each track. It is valid for those of which the cursor has passed a full frame.
	endTicks []int64
}

// readFrame returns the next frame, or ErrCut if the file does not hold all of it.
func (c *frameCursor) readFrame(r *Recording) (f storedFrame, err error) {
	if c.offset < 0 || c.offset >= r.size {
		return f, ErrCut
	}
	if c.offset < c.bufferOffset || min(c.offset+maxShortFrameSize, r.size) > c.bufferOffset+int64(len(c.buffer)) {
		c.bufferOffset = c.offset
		c.buffer, err = r.readBytesInto(c.buffer, c.offset, min(readAheadSize, r.size-c.offset))
		if err != nil {
			return f, err
		}
	}
	data := c.buffer[c.offset-c.bufferOffset:]
	if data[0] <= trackMarker && r.formatVersion >= 2 {
		f, err = mergeShortFrames(data, c.offset, c.implied)
		if int(f.Track) < len(c.endTicks) {
			f.Tick = c.endTicks[f.Track]
		}
	} else {
		f, err = decodeFullFrame(data, c.offset, r.size)
	}
	if err == nil {
		c.moveAfter(f)
	}
	return f, err
}

// decodeFullFrame returns the frame whose header starts data, which is at offset in a file of fileSize bytes.
func decodeFullFrame(data []byte, offset, fileSize int64) (storedFrame, error) {
	if len(data) < frameHeaderSize {
		return storedFrame{}, ErrCut
	}
	h, ok := decodeHeader(data[:frameHeaderSize])
	f := storedFrame{h, offset}
	switch {
	case !ok:
		return storedFrame{}, newDamageError(offset, "a frame's header does not match its checksum")
	case f.getEndOffset() > fileSize:
		return storedFrame{}, ErrCut
	}
	return f, nil
}

func (c *frameCursor) moveAfter(f storedFrame) {
	c.offset = f.getEndOffset()
	c.implied = f.getImpliedTrack()
	if c.implied.isValid {
		c.endTicks = append(c.endTicks, make([]int64, max(int(f.Track)+1-len(c.endTicks), 0))...)
		c.endTicks[f.Track] = f.Tick + int64(f.TickCount)
	}
}

// findTrackFrame is findFrame for the agent of track.
func (c *frameCursor) findTrackFrame(r *Recording, track uint32) (storedFrame, error) {
	return c.findFrame(r, func(h frameHeader) bool { return h.Track == track && !h.isWorldFrame() })
}

// findFrame returns the next frame that satisfies isMatch. After the last it returns r.fault, or else io.EOF.
func (c *frameCursor) findFrame(r *Recording, isMatch func(frameHeader) bool) (storedFrame, error) {
	for c.offset < r.endOffset {
		if f, err := c.readFrame(r); err != nil || isMatch(f.frameHeader) {
			return f, err
		}
	}
	return storedFrame{}, cmp.Or(r.fault, io.EOF)
}
