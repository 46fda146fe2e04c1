package bag

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/foxglove/mcap/go/mcap"
)

const (
	// maxRecordBytes bounds a record that is read into memory, and the uncompressed size of a chunk.
	maxRecordBytes = 256 << 20
	// recordHeaderSize is the length of an opcode and a record's length.
	recordHeaderSize = 9
	// messageHeaderSize is the length of a message record's fields before its payload.
	messageHeaderSize = 22
	// readAheadBytes makes a run of small records cost one read.
	readAheadBytes = 8 << 10
)

// record locates one record. Its length is as declared, and exceeds the data if isTruncated is set.
type record struct {
	opcode      mcap.OpCode
	offset      int64 // of its content
	length      uint64
	isTruncated bool
}

// recordReader steps through the records of a file or of a chunk, and reads only the content that is requested.
type recordReader struct {
	in          io.ReaderAt // nil if window holds all the data
	offset, end int64
	// window holds the data from windowStart on.
	window      []byte
	windowStart int64
}

func newMemoryReader(data []byte) *recordReader {
	return &recordReader{end: int64(len(data)), window: data}
}

// readBytes returns length bytes at offset, or those up to r.end. They are valid until the next call.
func (r *recordReader) readBytes(offset int64, length uint64) ([]byte, error) {
	length = min(length, uint64(r.end-offset))
	if length > maxRecordBytes {
		return nil, fmt.Errorf("a record has %d bytes, and the limit is %d MiB", length, maxRecordBytes>>20)
	}
	if offset < r.windowStart || offset+int64(length) > r.windowStart+int64(len(r.window)) {
		size := int(min(max(int64(length), readAheadBytes), r.end-offset))
		r.window, r.windowStart = slices.Grow(r.window[:0], size)[:size], offset
		if byteCount, err := r.in.ReadAt(r.window, offset); byteCount < size {
			r.window = r.window[:0]
			return nil, fmt.Errorf("reading %d bytes at byte %d: %s", size, offset, err.Error()) // not wrapped, since io.EOF is not the end of the records
		}
	}
	return r.window[offset-r.windowStart:][:length], nil
}

// readRecord returns the next record, or io.EOF after the last. A truncated record is the last.
func (r *recordReader) readRecord() (record, error) {
	header, err := r.readBytes(r.offset, recordHeaderSize)
	switch {
	case err != nil:
		return record{}, err
	case len(header) == 0:
		return record{}, io.EOF
	case len(header) < recordHeaderSize:
		r.offset = r.end
		return record{offset: r.end, isTruncated: true}, nil
	}
	next := record{opcode: mcap.OpCode(header[0]), offset: r.offset + recordHeaderSize, length: binary.LittleEndian.Uint64(header[1:])}
	// A power failure can leave zeros after the last record.
	next.isTruncated = next.length > uint64(r.end-next.offset) || next.opcode == mcap.OpReserved
	r.offset = r.end
	if !next.isTruncated {
		r.offset = next.offset + int64(next.length)
	}
	return next, nil
}

// visitRecords calls visit with each remaining record, until it returns an error. io.EOF ends the iteration without one.
func (r *recordReader) visitRecords(visit func(record) error) error {
	for {
		next, err := r.readRecord()
		if err == nil {
			err = visit(next)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// parseRecord reads the content of next, or its first maxLength bytes, and parses it with parse.
func parseRecord[Result any](r *recordReader, next record, maxLength uint64, parse func([]byte) (Result, error)) (result Result, err error) {
	content, err := r.readBytes(next.offset, min(next.length, maxLength))
	if err != nil {
		return result, err
	}
	result, err = parse(content)
	if err != nil {
		return result, fmt.Errorf("a %s record is damaged: %w", next.opcode, err)
	}
	return result, nil
}

// parseMessage parses the message record with the given content, to which the result refers.
func parseMessage(content []byte) (message mcap.Message, err error) {
	err = message.PopulateFrom(content, false)
	return message, err
}
