package floor

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// mapHead is the layout of the maphead file, which holds each floor's offset in gamemaps.
type mapHead struct {
	RunTag  uint16
	Offsets [maxFloors]int32
}

type floorHeader struct {
	Starts        [3]uint32
	Lengths       [3]uint16
	Width, Height uint16
}

var errCorrupt = errors.New("the data is corrupt or truncated")

func decodeFloor(mapBytes []byte, offset int, runTag uint16) (*Floor, error) {
	var header floorHeader
	if _, err := binary.Decode(mapBytes[min(offset, len(mapBytes)):], binary.LittleEndian, &header); err != nil {
		return nil, errCorrupt
	}
	if header.Width != Size || header.Height != Size {
		return nil, fmt.Errorf("the floor is %d by %d tiles, expected %d by %[3]d", header.Width, header.Height, Size)
	}
	var planes [2][]uint16
	for i := range planes {
		start, end := int64(header.Starts[i]), int64(header.Starts[i])+int64(header.Lengths[i])
		if end > int64(len(mapBytes)) {
			return nil, errCorrupt
		}
		planes[i] = decompressRLEW(decompressCarmack(mapBytes[start:end]), runTag)
		if len(planes[i]) < Size*Size {
			return nil, errCorrupt
		}
	}
	return buildFloor(planes[0], planes[1])
}

// decompressCarmack expands the outer, back-reference compression. It returns nil or a short result for corrupt input.
func decompressCarmack(compressed []byte) (words []uint16) {
	const nearPointerTag, farPointerTag = 0xa7, 0xa8
	if len(compressed) < 2 {
		return nil
	}
	total := int(binary.LittleEndian.Uint16(compressed)) / 2
	for compressed = compressed[2:]; len(words) < total && len(compressed) >= 2; {
		count, tag, rest := int(compressed[0]), compressed[1], compressed[2:]
		var from int
		switch {
		case tag != nearPointerTag && tag != farPointerTag:
			words, compressed = append(words, binary.LittleEndian.Uint16(compressed)), rest
			continue
		case count == 0 && len(rest) >= 1: // an escaped literal whose high byte equals a tag
			words, compressed = append(words, uint16(tag)<<8|uint16(rest[0])), rest[1:]
			continue
		case tag == nearPointerTag && len(rest) >= 1:
			from, compressed = len(words)-int(rest[0]), rest[1:]
		case len(rest) >= 2:
			from, compressed = int(binary.LittleEndian.Uint16(rest)), rest[2:]
		default:
			return nil
		}
		if from < 0 || from >= len(words) {
			return nil
		}
		for i := range count {
			words = append(words, words[from+i])
		}
	}
	return words
}

// decompressRLEW expands the inner run-length encoding, in which tag is followed by a count and a value. words[0] is
// the length.
func decompressRLEW(words []uint16, tag uint16) (plane []uint16) {
	for i := 1; i < len(words) && len(plane) < Size*Size; i++ {
		count := 1
		if words[i] == tag && i+2 < len(words) {
			count, i = int(words[i+1]), i+2
		}
		for range count {
			plane = append(plane, words[i])
		}
	}
	return plane
}
