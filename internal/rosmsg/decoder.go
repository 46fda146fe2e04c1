package rosmsg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/bridle/bridle/internal/jsonline"
)

const (
	maxJSONBytes = 256 << 20
	// encapsulationSize is the length of the header that gives a CDR message's byte order. Alignment is relative to its end.
	encapsulationSize = 4
	maxPaddingBytes   = 7
)

var (
	errTruncated  = errors.New("it is shorter than its type requires")
	errTooLarge   = fmt.Errorf("it decodes to more than %d MiB", maxJSONBytes>>20)
	errWideString = errors.New("it has a wstring, whose encoding depends on the middleware")
)

// decoder holds the state of one message. After an error, it reads nothing more.
type decoder struct {
	data        []byte
	offset      int
	isCDR       bool
	isBigEndian bool
	out         []byte
	// remainingMessages bounds the work for ROS 1's empty messages, which take no bytes.
	remainingMessages int
	err               error
}

// AppendJSON appends the JSON object for the serialised message data. A float that is not finite is NaN, Infinity or -Infinity.
func (s *Schema) AppendJSON(out, data []byte) ([]byte, error) {
	d := decoder{data: data, isCDR: s.encoding == CDR, out: out, remainingMessages: (len(data) + 16) * maxNesting}
	if d.isCDR {
		if len(data) < encapsulationSize {
			return out, errTruncated
		} else if data[0] != 0 || data[1] > 1 {
			return out, fmt.Errorf("its encapsulation is 0x%x, and only plain CDR (0x0000 or 0x0001) is supported", data[:2])
		}
		d.data, d.isBigEndian = data[encapsulationSize:], data[1] == 0
	}
	d.decodeMessage(s.root, true)
	if excess := bytes.TrimRight(d.data[d.offset:], "\x00"); len(excess) > maxPaddingBytes {
		d.setError(fmt.Errorf("it has %d bytes after its last field, so it does not match its type", len(excess)))
	}
	return d.out, d.err
}

func (d *decoder) setError(err error) {
	if d.err == nil {
		d.err = err
	}
	d.offset = len(d.data)
}

// readBytes returns the next count values of size bytes each, after the padding that aligns them. It returns nil after an error.
func (d *decoder) readBytes(count, size int) []byte {
	start := d.offset
	if d.isCDR && count > 0 {
		start = (start + size - 1) &^ (size - 1)
	}
	if int64(count)*int64(size) > int64(len(d.data)-start) {
		d.setError(errTruncated)
		return nil
	}
	d.offset = start + count*size
	return d.data[start:d.offset]
}

// toUnsigned returns the value of the 1, 2, 4 or 8 bytes in raw.
func (d *decoder) toUnsigned(raw []byte) (value uint64) {
	switch len(raw) {
	case 1:
		value = uint64(raw[0])
	case 2:
		value = uint64(binary.LittleEndian.Uint16(raw))
	case 4:
		value = uint64(binary.LittleEndian.Uint32(raw))
	case 8:
		value = binary.LittleEndian.Uint64(raw)
	}
	if d.isBigEndian {
		return bits.ReverseBytes64(value) >> (64 - 8*len(raw))
	}
	return value
}

// readLength returns the length of a string or a sequence. Each element takes at least one byte, which bounds it.
func (d *decoder) readLength() int {
	length := d.toUnsigned(d.readBytes(1, 4))
	if remaining := len(d.data) - d.offset; length > uint64(remaining) {
		d.setError(fmt.Errorf("it declares a length of %d, and has only %d more bytes", length, remaining))
		return 0
	}
	return int(length)
}

func (d *decoder) appendByte(c byte, isSelected bool) {
	if isSelected {
		d.out = append(d.out, c)
	}
}

func (d *decoder) decodeMessage(message *valueType, isSelected bool) {
	d.remainingMessages--
	if d.remainingMessages < 0 || len(d.out) > maxJSONBytes {
		d.setError(errTooLarge)
	}
	if len(message.fields) == 0 && d.isCDR {
		d.readBytes(1, 1) // ROS 2 gives an empty type one placeholder byte
	}
	d.appendByte('{', isSelected)
	for i := 0; i < len(message.fields) && d.err == nil; i++ {
		f := &message.fields[i]
		isFieldSelected := isSelected && f.key != nil
		if isFieldSelected {
			d.out = append(jsonline.AppendComma(d.out), f.key...)
		}
		if f.length == notArray {
			d.decodeValue(f.valueType, isFieldSelected)
		} else {
			d.decodeArray(f, isFieldSelected)
		}
	}
	d.appendByte('}', isSelected)
}

func (d *decoder) decodeArray(f *field, isSelected bool) {
	length, size := f.length, f.valueType.size
	if length == sequence {
		length = d.readLength()
	}
	if f.maxLength > 0 && length > f.maxLength {
		d.setError(fmt.Errorf("its array %s has %d elements, and its type allows %d", f.name, length, f.maxLength))
	}
	var raw []byte
	if size > 0 {
		raw = d.readBytes(length, size)
		if !isSelected {
			return
		}
	}
	d.appendByte('[', isSelected)
	for i := 0; i < length && d.err == nil; i++ {
		d.appendByte(',', isSelected && i > 0)
		switch {
		case len(d.out) > maxJSONBytes:
			d.setError(errTooLarge)
		case size > 0:
			d.appendPrimitive(f.valueType.kind, raw[i*size:(i+1)*size])
		default:
			d.decodeValue(f.valueType, isSelected)
		}
	}
	d.appendByte(']', isSelected)
}

func (d *decoder) decodeValue(t *valueType, isSelected bool) {
	switch t.kind {
	case messageKind:
		d.decodeMessage(t, isSelected)
	case wideStringKind:
		if d.readLength() > 0 {
			d.setError(errWideString)
		}
		d.appendByte('"', isSelected)
		d.appendByte('"', isSelected)
	case stringKind:
		text := d.readBytes(d.readLength(), 1)
		if d.isCDR {
			text = bytes.TrimSuffix(text, []byte{0})
		}
		if isSelected {
			d.out = jsonline.AppendText(d.out, string(text))
		}
	default:
		if raw := d.readBytes(1, t.size); isSelected && d.err == nil {
			d.appendPrimitive(t.kind, raw)
		}
	}
}

func (d *decoder) appendPrimitive(primitiveKind kind, raw []byte) {
	value, bitCount := d.toUnsigned(raw), 8*len(raw)
	switch {
	case primitiveKind == boolKind && value > 1:
		d.setError(fmt.Errorf("it has a bool with the value %d, so it does not match its type", value))
	case primitiveKind == boolKind:
		d.out = strconv.AppendBool(d.out, value == 1)
	case primitiveKind == signedKind:
		d.out = strconv.AppendInt(d.out, int64(value<<(64-bitCount))>>(64-bitCount), 10)
	case primitiveKind == unsignedKind:
		d.out = strconv.AppendUint(d.out, value, 10)
	case bitCount == 32:
		d.out = appendFloat(d.out, float64(math.Float32frombits(uint32(value))), bitCount)
	default:
		d.out = appendFloat(d.out, math.Float64frombits(value), bitCount)
	}
}

// appendFloat appends the shortest text that identifies value among the floats of bitCount bits.
func appendFloat(out []byte, value float64, bitCount int) []byte {
	switch magnitude := math.Abs(value); {
	case math.IsInf(value, 1):
		return append(out, "Infinity"...)
	case math.IsInf(value, -1):
		return append(out, "-Infinity"...)
	case magnitude != 0 && (magnitude < 1e-6 || magnitude >= 1e21):
		return strconv.AppendFloat(out, value, 'e', -1, bitCount)
	}
	return strconv.AppendFloat(out, value, 'f', -1, bitCount)
}
