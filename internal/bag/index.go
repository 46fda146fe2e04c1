package bag

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/foxglove/mcap/go/mcap"
)

// maxSegmentBytes is the size at which a run of messages outside chunks is split.
const maxSegmentBytes = 1 << 20

// file is the index of one MCAP file.
type file struct {
	path      string
	in        io.ReaderAt
	schemas   map[uint16]*mcap.Schema
	channels  map[uint16]*Channel
	segments  []*segment
	hasFooter bool
	// definitionBytes is the total size of the schema and channel records that are kept.
	definitionBytes uint64
}

// segment is a chunk, or a run of messages outside chunks.
type segment struct {
	file *file
	// offset and end locate its records, which may be compressed.
	offset, end        int64
	startTime, endTime int64
	// chunk has no Records. It is nil for a run of messages.
	chunk *mcap.Chunk
	// channelIDs lists the channels that have a message index for the chunk. It is nil if the file has no such indexes.
	channelIDs  []uint16
	isTruncated bool
}

// toTime converts a log time, and saturates after the year 2262.
func toTime(logTime uint64) int64 { return int64(min(logTime, math.MaxInt64)) }

// indexFile steps through the top-level records of a file. It does not rely on the summary, which a truncated file lacks.
func indexFile(path string, in io.ReaderAt, size int64) (*file, error) {
	f := &file{path: path, in: in, schemas: map[uint16]*mcap.Schema{}, channels: map[uint16]*Channel{}}
	records := &recordReader{in: in, offset: min(int64(len(mcap.Magic)), size), end: size}
	var isInSummary, hasChannelSummary, hasSchemaSummary bool
	err := records.visitRecords(func(next record) error {
		isInSummary = isInSummary || next.opcode == mcap.OpDataEnd
		hasChannelSummary = hasChannelSummary || isInSummary && next.opcode == mcap.OpChannel
		hasSchemaSummary = hasSchemaSummary || isInSummary && next.opcode == mcap.OpSchema
		if err := f.indexRecord(records, next); err != nil {
			return fmt.Errorf("at byte %d: %w", next.offset-recordHeaderSize, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !f.hasFooter {
		if err := f.checkIsTruncated(records); err != nil {
			return nil, err
		}
	}
	if f.hasFooter && hasChannelSummary && hasSchemaSummary {
		return f, nil
	}
	return f, f.findChannelsInChunks()
}

// checkIsTruncated returns an error if f, whose records did not lead to a footer, nevertheless has MCAP's closing signature.
func (f *file) checkIsTruncated(records *recordReader) error {
	signatureSize := int64(len(mcap.Magic))
	if len(f.segments) > 0 {
		f.segments[len(f.segments)-1].channelIDs = nil // some of its message indexes may be missing
	}
	if records.end < 2*signatureSize {
		return nil
	}
	signature, err := records.readBytes(records.end-signatureSize, uint64(signatureSize))
	if err == nil && bytes.Equal(signature, mcap.Magic) {
		return fmt.Errorf("it is damaged: a record's length exceeds the file's %d bytes. mcap recover saves what can be read", records.end)
	}
	return err
}

func (f *file) indexRecord(records *recordReader, next record) error {
	switch {
	case next.opcode == mcap.OpChunk:
		return f.addChunk(records, next)
	case next.isTruncated:
	case next.opcode == mcap.OpFooter:
		f.hasFooter = true
		if remaining := records.end - records.offset; remaining > int64(len(mcap.Magic)) {
			return fmt.Errorf("%d bytes follow the footer: join MCAP files with mcap merge, or put them in one directory", remaining)
		}
		return io.EOF
	case next.opcode == mcap.OpMessage:
		return f.addMessage(records, next)
	case next.opcode == mcap.OpMessageIndex && len(f.segments) > 0 && next.length >= 2:
		id, err := records.readBytes(next.offset, 2)
		if last := f.segments[len(f.segments)-1]; err == nil && last.chunk != nil {
			last.channelIDs = append(last.channelIDs, binary.LittleEndian.Uint16(id))
		}
		return err
	default:
		return f.addDefinition(records, next)
	}
	return nil
}

// maxDefinitionBytes bounds the total size of a file's schemas and channels.
const maxDefinitionBytes = 64 << 20

// addDefinition adds next, if it is a schema or a channel.
func (f *file) addDefinition(records *recordReader, next record) error {
	switch {
	case next.isTruncated || next.opcode != mcap.OpSchema && next.opcode != mcap.OpChannel:
		return nil
	case f.definitionBytes+next.length > maxDefinitionBytes:
		return fmt.Errorf("its schemas and channels have more than %d MiB", maxDefinitionBytes>>20)
	case next.opcode == mcap.OpSchema:
		schema, err := parseRecord(records, next, next.length, mcap.ParseSchema)
		if err == nil && f.schemas[schema.ID] == nil {
			f.schemas[schema.ID] = schema
			f.definitionBytes += next.length
		}
		return err
	}
	channel, err := parseRecord(records, next, next.length, mcap.ParseChannel)
	if err != nil {
		return err
	}
	if f.channels[channel.ID] == nil {
		f.channels[channel.ID] = &Channel{Topic: channel.Topic, Encoding: channel.MessageEncoding, schemaID: channel.SchemaID}
		f.definitionBytes += next.length
	}
	return nil
}

func (f *file) addMessage(records *recordReader, next record) error {
	message, err := parseRecord(records, next, messageHeaderSize, parseMessage)
	if err != nil {
		return err
	}
	logTime, start := toTime(message.LogTime), next.offset-recordHeaderSize
	if count := len(f.segments); count == 0 || f.segments[count-1].chunk != nil || start-f.segments[count-1].offset > maxSegmentBytes {
		f.segments = append(f.segments, &segment{file: f, offset: start, startTime: logTime})
	}
	last := f.segments[len(f.segments)-1]
	last.end, last.startTime, last.endTime = records.offset, min(last.startTime, logTime), max(last.endTime, logTime)
	return nil
}

// chunkHeader holds the fields of a chunk record before the name of its compression.
type chunkHeader struct {
	StartTime, EndTime, UncompressedSize uint64
	CRC, CompressionLength               uint32
}

// addChunk adds a segment for the chunk next. mcap.ParseChunk would need the whole record in memory.
func (f *file) addChunk(records *recordReader, next record) error {
	const maxHeaderSize, recordsLengthSize = 256, 8
	content, err := records.readBytes(next.offset, min(next.length, maxHeaderSize))
	if err != nil {
		return err
	}
	var header chunkHeader
	fixedSize, err := binary.Decode(content, binary.LittleEndian, &header)
	headerSize := int64(fixedSize) + int64(header.CompressionLength) + recordsLengthSize
	if err != nil || headerSize > int64(len(content)) {
		if next.isTruncated {
			return nil
		}
		return errDamagedChunk
	}
	length := binary.LittleEndian.Uint64(content[headerSize-recordsLengthSize:])
	if length > next.length-uint64(headerSize) {
		return errDamagedChunk
	}
	start := next.offset + headerSize
	f.segments = append(f.segments, &segment{
		file: f, offset: start, end: start + int64(min(length, uint64(records.end-start))), isTruncated: next.isTruncated,
		startTime: toTime(header.StartTime), endTime: toTime(header.EndTime),
		chunk: &mcap.Chunk{UncompressedSize: header.UncompressedSize, UncompressedCRC: header.CRC, Compression: string(content[fixedSize : headerSize-recordsLengthSize])},
	})
	return nil
}

// findChannelsInChunks reads the schemas and the channels of a file that has no complete summary.
func (f *file) findChannelsInChunks() error {
	var loader segmentLoader
	defer loader.close()
	for _, s := range f.segments {
		if s.chunk == nil {
			continue
		}
		records, err := loader.openSegment(s)
		if err == nil {
			err = records.visitRecords(func(next record) error { return f.addDefinition(records, next) })
		}
		if err != nil {
			return s.wrapError(err)
		}
	}
	return nil
}
