// Package replays writes, reads, verifies and exports recordings. docs/recordings.md specifies the format.
package replays

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/runtime"
)

const (
	// SnapshotEvery is the number of ticks from one snapshot to the next.
	SnapshotEvery = 4096
	// MaxTracks is the maximum number of agents in one recording.
	MaxTracks = 1 << 20
	// MaxFrame is the maximum size of a frame's payload in bytes, before compression.
	MaxFrame = 128 << 20

	maxTick = 1 << 62
)

var (
	recordingFormat = stored.Format{Name: "bridle recording", Version: 2}
	fileHeader      = recordingFormat.StreamHeader()
)

type frameKind uint8

const (
	nameFrame     frameKind = iota + 1 // starts a track
	snapshotFrame                      // the agent's state before the header's tick
	ticksFrame                         // events and ticks
	endFrame                           // the index
	sceneFrame                         // the world's state before the header's tick
	motionFrame                        // the world's change on each tick
	entryFrame                         // only in a journal
)

// digest is a prefix of the SHA-256 of a track's uncompressed payloads so far. It does not depend on frame boundaries.
type digest [16]byte

// extendDigest writes payload to hasher, and returns the digest of all that hasher has received.
func extendDigest(hasher hash.Hash, payload []byte) digest {
	_, _ = hasher.Write(payload) // it cannot fail
	return digest(hasher.Sum(nil))
}

// frameHeader precedes each payload. It is stored as a msgpack array of fixed-width integers, so that a reader can find and
// checksum it without decoding.
type frameHeader struct {
	Kind       frameKind
	Track      uint32
	Tick       int64
	TickCount  uint32
	StoredSize uint32 // of the compressed payload
	Digest     digest
	PayloadCRC uint32

	// isShort marks one or more short frames. They have no stored header and no Digest, and StoredSize is their whole size.
	isShort bool
}

const (
	frameHeaderSize = 55
	headerCRCOffset = frameHeaderSize - 4
)

func appendUint32(data []byte, v uint32) []byte {
	return binary.BigEndian.AppendUint32(append(data, msgpcode.Uint32), v)
}

func appendInt64(data []byte, v int64) []byte {
	return binary.BigEndian.AppendUint64(append(data, msgpcode.Int64), uint64(v))
}

var zeroCRC [4]byte

// computeHeaderCRC returns the CRC-32 of header with its own CRC field set to zero.
func computeHeaderCRC(header []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(header[:headerCRCOffset]), crc32.IEEETable, zeroCRC[:])
}

// checkLimits fails if a reader would reject the frame with this header and payload.
func (h frameHeader) checkLimits(payload []byte) error {
	if len(payload) > MaxFrame {
		return fmt.Errorf("a frame of %d bytes is past the limit of %d MiB", len(payload), MaxFrame>>20)
	} else if uint64(h.Tick) >= maxTick {
		return fmt.Errorf("tick %d is out of range", h.Tick)
	}
	return nil
}

// appendFrame appends h, with its size and checksums computed, and the compressed payload.
func appendFrame(data []byte, h frameHeader, payload []byte) []byte {
	const fieldCount = 8
	start, compressed := len(data), compressPayload(payload)
	data = append(data, msgpcode.FixedArrayLow|fieldCount, msgpcode.Uint8, byte(h.Kind))
	data = appendInt64(appendUint32(data, h.Track), h.Tick)
	data = appendUint32(appendUint32(data, h.TickCount), uint32(len(compressed)))
	data = append(append(data, msgpcode.Bin8, byte(len(h.Digest))), h.Digest[:]...)
	data = append(appendUint32(data, crc32.ChecksumIEEE(compressed)), msgpcode.Uint32)
	return append(binary.BigEndian.AppendUint32(data, computeHeaderCRC(data[start:])), compressed...)
}

func decodeHeader(data []byte) (h frameHeader, ok bool) {
	readUint32 := func(offset int) uint32 { return binary.BigEndian.Uint32(data[offset:]) }
	h = frameHeader{
		Kind: frameKind(data[2]), Track: readUint32(4), Tick: int64(binary.BigEndian.Uint64(data[9:])), TickCount: readUint32(18),
		StoredSize: readUint32(23), Digest: digest(data[29:]), PayloadCRC: readUint32(46),
	}
	isInRange := h.StoredSize <= 2*MaxFrame && h.Track < MaxTracks && uint64(h.Tick) < maxTick
	return h, isInRange && computeHeaderCRC(data) == readUint32(headerCRCOffset)
}

// encodeTrailer returns the last bytes of a file whose end frame is at offset.
func encodeTrailer(offset int64) []byte { return appendInt64(nil, offset) }

// snapshot is the payload of a snapshot frame, from which a replay can start.
type snapshot struct {
	File   string `msgpack:"file"`
	Source string `msgpack:"source"`
	// Parents holds the policies that it extends.
	Parents []runtime.SourceFile `msgpack:"parents,omitempty"`
	State   []byte               `msgpack:"state"`
	// Release1 is true for a policy with the meanings of release 1. It is nil in format version 1, where all have them.
	Release1 *bool `msgpack:"release1"`
	// Annotations is nil if no earlier tick of the track has an annotation.
	Annotations *annotationSummary `msgpack:"annotations,omitempty"`
}

func takeSnapshot(agent *runtime.Agent) snapshot {
	return snapshot{File: agent.Policy().File(), Source: agent.Policy().Source(), Parents: agent.Policy().Sources()[1:], State: agent.Checkpoint(), Release1: new(agent.Policy().Program().Release1)}
}

// ErrCut marks a truncated recording, as after a crash. Every complete frame of it is readable.
var ErrCut = errors.New("the recording was cut off")

// ErrDamaged marks a recording whose bytes differ from those that were written.
var ErrDamaged = errors.New("the recording is damaged")

func newDamageError(offset int64, cause string) error {
	return fmt.Errorf("%w at byte %d: %s", ErrDamaged, offset, cause)
}
