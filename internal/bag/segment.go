package bag

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/foxglove/mcap/go/mcap"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// maxCompressionRatio is the most that zstd achieves, with blocks of one repeated byte. That of lz4 is lower.
const maxCompressionRatio = 1 << 15

var errDamagedChunk = errors.New("a chunk's lengths contradict each other")

// Message is one message of a bag.
type Message struct {
	Channel *Channel
	// LogTime is in Unix nanoseconds.
	LogTime int64
	Data    []byte
}

// segmentLoader reads segments one at a time, and reuses its buffers.
type segmentLoader struct {
	fileRecords  recordReader
	decompressed []byte
	zstdDecoder  *zstd.Decoder
	lz4Decoder   *lz4.Reader
}

func (l *segmentLoader) close() {
	if l.zstdDecoder != nil {
		l.zstdDecoder.Close()
	}
}

func (s *segment) wrapError(err error) error {
	return fmt.Errorf("the records from byte %d on cannot be read: %w", s.offset, err)
}

// openSegment returns a reader of the records of s, which is valid until the next call.
func (l *segmentLoader) openSegment(s *segment) (*recordReader, error) {
	l.fileRecords = recordReader{in: s.file.in, offset: s.offset, end: s.end, window: l.fileRecords.window[:0]}
	storedSize := uint64(s.end - s.offset)
	isCompressed := s.chunk != nil && s.chunk.Compression != string(mcap.CompressionNone)
	switch {
	case s.chunk != nil && !isCompressed && !s.isTruncated && s.chunk.UncompressedSize != storedSize:
		return nil, errDamagedChunk
	case s.chunk == nil || !isCompressed && (s.chunk.UncompressedCRC == 0 || s.isTruncated):
		return &l.fileRecords, nil // there is no checksum, so the payloads of other topics need not be read
	case s.chunk.UncompressedSize > maxRecordBytes:
		return nil, fmt.Errorf("a chunk declares %d bytes, and the limit is %d MiB", s.chunk.UncompressedSize, maxRecordBytes>>20)
	case s.chunk.UncompressedSize > storedSize*maxCompressionRatio && !s.isTruncated:
		return nil, errDamagedChunk
	}
	data, err := l.fileRecords.readBytes(s.offset, storedSize)
	if err == nil && isCompressed {
		data, err = l.decompressChunk(s, data)
	}
	switch {
	case err != nil:
		return nil, err
	case s.isTruncated:
	case uint64(len(data)) != s.chunk.UncompressedSize:
		return nil, errDamagedChunk
	case s.chunk.UncompressedCRC != 0 && crc32.ChecksumIEEE(data) != s.chunk.UncompressedCRC:
		return nil, errors.New("a chunk does not match its checksum")
	}
	return newMemoryReader(data), nil
}

// decompressChunk returns the records in stored. If s is truncated, it returns those of the complete blocks.
func (l *segmentLoader) decompressChunk(s *segment, stored []byte) (data []byte, err error) {
	// The spare capacity lets zstd use its faster copies, and detects a chunk that is longer than it declares.
	const spareBytes = 64
	size := int(min(s.chunk.UncompressedSize, uint64(len(stored))*maxCompressionRatio)) + spareBytes
	l.decompressed = slices.Grow(l.decompressed[:0], size)
	data = l.decompressed[:size:size]
	switch mcap.CompressionFormat(s.chunk.Compression) {
	case mcap.CompressionZSTD:
		if l.zstdDecoder == nil {
			l.zstdDecoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxRecordBytes+spareBytes), zstd.WithDecodeAllCapLimit(true))
			if err != nil {
				return nil, err
			}
		}
		data, err = l.zstdDecoder.DecodeAll(stored, data[:0])
	case mcap.CompressionLZ4:
		if l.lz4Decoder == nil {
			l.lz4Decoder = lz4.NewReader(nil)
		}
		l.lz4Decoder.Reset(bytes.NewReader(stored))
		var byteCount int
		byteCount, err = io.ReadFull(l.lz4Decoder, data)
		data = data[:byteCount]
		if uint64(byteCount) == s.chunk.UncompressedSize && (errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)) {
			err = nil
		}
	default:
		return nil, fmt.Errorf("a chunk has the compression %.40q, and only zstd and lz4 are supported", s.chunk.Compression)
	}
	if err != nil && (!s.isTruncated || !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF)) {
		return nil, fmt.Errorf("a chunk cannot be decompressed: %s", err.Error()) // not wrapped, since io.EOF is not the end of the records
	}
	return data, nil
}

// loadMessages returns the messages of s on the channels in isSelected.
func (l *segmentLoader) loadMessages(s *segment, isSelected map[*Channel]bool) (messages []Message, err error) {
	records, err := l.openSegment(s)
	if err != nil {
		return nil, err
	}
	err = records.visitRecords(func(next record) error {
		if next.isTruncated && !s.isTruncated {
			return errDamagedChunk
		} else if next.isTruncated || next.opcode != mcap.OpMessage {
			return nil
		}
		message, err := parseRecord(records, next, messageHeaderSize, parseMessage)
		channel := s.file.channels[message.ChannelID]
		switch {
		case err != nil:
			return err
		case channel == nil:
			return fmt.Errorf("a message has the channel %d, which the file does not define", message.ChannelID)
		case !isSelected[channel]:
			return nil
		case toTime(message.LogTime) < s.startTime:
			return errors.New("a message's log time is before the start time of its chunk")
		}
		message, err = parseRecord(records, next, next.length, parseMessage)
		messages = append(messages, Message{channel, toTime(message.LogTime), bytes.Clone(message.Data)})
		return err
	})
	return messages, err
}

// canContain reports whether s may have a message on one of the channels in isSelected.
func (s *segment) canContain(isSelected map[*Channel]bool) bool {
	return s.channelIDs == nil || slices.ContainsFunc(s.channelIDs, func(id uint16) bool { return isSelected[s.file.channels[id]] })
}
