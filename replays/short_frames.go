package replays

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/bridle/bridle/internal/stored"
)

// A short frame holds the next ticks of a track. It is a byte with the payload's size, the uncompressed payload, and a checksum. Unless its track is
// that of the frame directly before it, it starts with trackMarker and the track as a varint. So a slow agent writes each tick without a full header.
const (
	maxShortPayloadSize = 0x7f
	trackMarker         = 0x80 // a full frame starts with a higher byte
	shortChecksumSize   = 3
	maxShortFrameSize   = 1 + binary.MaxVarintLen32 + 1 + maxShortPayloadSize + shortChecksumSize
)

// impliedTrack is the track of a short frame with no trackMarker. isValid is false where there cannot be such a frame.
type impliedTrack struct {
	isValid bool
	track   uint32
}

// getImpliedTrack returns the implied track directly after the frame of h.
func (h frameHeader) getImpliedTrack() impliedTrack {
	return impliedTrack{h.Kind == ticksFrame || h.Kind == snapshotFrame, h.Track}
}

// computeShortChecksum returns the low bytes of the CRC-32 of content. The CRC starts from offset, so a frame that has moved fails.
func computeShortChecksum(offset int64, content []byte) [shortChecksumSize]byte {
	var checksum [4]byte
	binary.LittleEndian.PutUint32(checksum[:], crc32.Update(uint32(offset), crc32.IEEETable, content))
	return [shortChecksumSize]byte(checksum[:])
}

// appendShortFrame appends the short frame of track and payload, which starts at offset in the file.
func appendShortFrame(data []byte, offset int64, implied impliedTrack, track uint32, payload []byte) []byte {
	start := len(data)
	if implied != (impliedTrack{true, track}) {
		data = binary.AppendUvarint(append(data, trackMarker), uint64(track))
	}
	data = append(append(data, byte(len(payload))), payload...)
	checksum := computeShortChecksum(offset, data[start:])
	return append(data, checksum[:]...)
}

// decodeShortFrame returns the payload and the size of the short frame at the start of data, which is at offset in the file.
// If the frame names its track, it stores that in track.
func decodeShortFrame(data []byte, offset int64, track *uint32) (payload []byte, size int, err error) {
	sizeIndex := 0
	if data[0] == trackMarker {
		number, varintSize := binary.Uvarint(data[1:])
		if varintSize < 0 || varintSize > binary.MaxVarintLen32 || number >= MaxTracks {
			return nil, 0, newDamageError(offset, "a frame's track is out of range")
		} else if varintSize == 0 || 1+varintSize == len(data) {
			return nil, 0, ErrCut
		}
		*track = uint32(number)
		sizeIndex = 1 + varintSize
	}
	payloadSize := int(data[sizeIndex])
	payloadEnd := sizeIndex + 1 + payloadSize
	isSizeValid := payloadSize > 0 && payloadSize <= maxShortPayloadSize
	switch {
	case isSizeValid && len(data) < payloadEnd+shortChecksumSize:
		return nil, 0, ErrCut
	case !isSizeValid || computeShortChecksum(offset, data[:payloadEnd]) != [shortChecksumSize]byte(data[payloadEnd:]):
		return nil, 0, newDamageError(offset, "a frame does not match its checksum")
	}
	return data[sizeIndex+1 : payloadEnd], payloadEnd + shortChecksumSize, nil
}

// mergeShortFrames returns the consecutive valid short frames of one track at the start of data as one frame of ticks, without its Tick.
// It fails if there is none.
func mergeShortFrames(data []byte, offset int64, implied impliedTrack) (storedFrame, error) {
	f := storedFrame{frameHeader{Kind: ticksFrame, Track: implied.track, isShort: true}, offset}
	if !implied.isValid && data[0] != trackMarker {
		return storedFrame{}, newDamageError(offset, "a frame is missing or out of order")
	}
	for f.StoredSize == 0 || len(data) > 0 && data[0] <= maxShortPayloadSize {
		payload, size, err := decodeShortFrame(data, f.getEndOffset(), &f.Track)
		if err != nil && f.StoredSize == 0 {
			return storedFrame{}, err
		} else if err != nil {
			break
		}
		f.TickCount += countTicks(payload)
		f.StoredSize += uint32(size)
		data = data[size:]
	}
	return f, nil //nolint:nilerr // the next call reports the invalid frame
}

// countTicks returns the number of ticks in payload, up to its first malformed value.
func countTicks(payload []byte) (tickCount uint32) {
	for isBackground := false; len(payload) > 0; {
		if isArray(payload[0]) && !isBackground {
			tickCount++
		}
		isBackground = payload[0] == backgroundMarker
		payload, _ = stored.Skip(payload) // it returns nil for a malformed value, which a replay reports
	}
	return tickCount
}

// readShortPayloads checks and concatenates the payloads of f, which mergeShortFrames returned. It reuses the storage of buffer.
func (r *Recording) readShortPayloads(f storedFrame, buffer []byte) ([]byte, error) {
	data, err := r.readBytesInto(buffer, f.offset, int64(f.StoredSize))
	if err != nil {
		return nil, err
	}
	merged := data[:0]
	for position := 0; position < len(data); {
		payload, size, err := decodeShortFrame(data[position:], f.offset+int64(position), &f.Track)
		if err != nil {
			return nil, err
		}
		merged = append(merged, payload...)
		position += size
	}
	return merged, nil
}
