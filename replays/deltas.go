package replays

import (
	"encoding/binary"
	"math"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// A tick is stored as the deltas of a vector that holds the readings and then the trace. It is a msgpack array with two
// integers for each delta: the distance from the previous delta's index, and the difference in value. The integers are encoded
// here, because the msgpack library's streaming calls exceed the time budget of recording: see BenchmarkDeltaEncoding.

const maxArrayHeaderSize = 5

// deltaEncoder encodes one tick at a time.
type deltaEncoder struct {
	vector []int64
	// encoded holds maxArrayHeaderSize reserved bytes, and then the current tick's deltas.
	encoded               []byte
	deltaCount, lastIndex int
}

// resetVector sets the vector to length zeros.
func (e *deltaEncoder) resetVector(length int) {
	e.vector = append(e.vector[:0], make([]int64, length)...)
	e.encoded = append(e.encoded[:0], make([]byte, maxArrayHeaderSize)...)
}

// updateValues copies values into the vector at firstIndex, and encodes the differences. Within a tick, indexes must ascend.
func (e *deltaEncoder) updateValues(firstIndex int, values []int64) {
	previous := e.vector[firstIndex:][:len(values)]
	for i := findDifference(values, previous, 0); i < len(values); i = findDifference(values, previous, i+1) {
		gap, difference := int64(firstIndex+i-e.lastIndex), values[i]-previous[i]
		if gap <= math.MaxInt8 && isFixedInt(difference) {
			e.encoded = append(e.encoded, byte(gap), byte(difference))
		} else {
			e.encoded = appendCompactInt(appendCompactInt(e.encoded, gap), difference)
		}
		previous[i], e.lastIndex = values[i], firstIndex+i
		e.deltaCount++
	}
}

// findDifference returns the first index from start on at which a and b differ, or else len(a).
func findDifference(a, b []int64, start int) int {
	i, b := start, b[:len(a)]
	for ; i+4 <= len(a); i += 4 {
		x, y := (*[4]int64)(a[i:i+4]), (*[4]int64)(b[i:i+4])
		if (x[0]^y[0])|(x[1]^y[1])|(x[2]^y[2])|(x[3]^y[3]) != 0 {
			break
		}
	}
	for i < len(a) && a[i] == b[i] {
		i++
	}
	return i
}

// finishTick returns the current tick's array, which is valid until the next call of a method of e.
func (e *deltaEncoder) finishTick() []byte {
	var buffer [maxArrayHeaderSize]byte
	header := appendArrayHeader(buffer[:0], 2*e.deltaCount)
	array := e.encoded[maxArrayHeaderSize-len(header):]
	copy(array, header)
	e.encoded, e.deltaCount, e.lastIndex = e.encoded[:maxArrayHeaderSize], 0, 0
	return array
}

func appendArrayHeader(data []byte, length int) []byte {
	switch {
	case length <= int(msgpcode.FixedArrayMask):
		return append(data, msgpcode.FixedArrayLow|byte(length))
	case length <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(data, msgpcode.Array16), uint16(length))
	}
	return binary.BigEndian.AppendUint32(append(data, msgpcode.Array32), uint32(length))
}

// isFixedInt reports whether msgpack encodes n as its lowest byte alone.
func isFixedInt(n int64) bool { return -32 <= n && n <= math.MaxInt8 }

// appendCompactInt appends the shortest msgpack encoding of n.
func appendCompactInt(data []byte, n int64) []byte {
	code, magnitude := msgpcode.Uint8, uint64(n)
	if n < 0 {
		code, magnitude = msgpcode.Int8, uint64(^n)<<1 // with one bit for the sign
	}
	switch {
	case isFixedInt(n):
		return append(data, byte(n))
	case magnitude <= math.MaxUint8:
		return append(data, code, byte(n))
	case magnitude <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(data, code+1), uint16(n))
	case magnitude <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(data, code+2), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(data, code+3), uint64(n))
}

// readInt decodes the msgpack integer at the start of data. Its size is 0 if there is none.
func readInt(data []byte) (n int64, size int) {
	switch {
	case len(data) == 0:
		return 0, 0
	case msgpcode.IsFixedNum(data[0]):
		return int64(int8(data[0])), 1
	case data[0] < msgpcode.Uint8 || data[0] > msgpcode.Int64:
		return 0, 0
	}
	width := 1 << (data[0] & 3)
	if len(data) <= width {
		return 0, 0
	}
	if data[0] >= msgpcode.Int8 {
		n = int64(int8(data[1])) >> 8 // the sign extension
	}
	for _, b := range data[1:][:width] {
		n = n<<8 | int64(b)
	}
	return n, 1 + width
}

// readArrayHeader decodes the msgpack array header at the start of data. Its size is 0 if there is none.
func readArrayHeader(data []byte) (length uint32, size int) {
	switch {
	case len(data) >= 1 && msgpcode.IsFixedArray(data[0]):
		return uint32(data[0] & msgpcode.FixedArrayMask), 1
	case len(data) >= 3 && data[0] == msgpcode.Array16:
		return uint32(binary.BigEndian.Uint16(data[1:])), 3
	case len(data) >= 5 && data[0] == msgpcode.Array32:
		return binary.BigEndian.Uint32(data[1:]), 5
	}
	return 0, 0
}

// applyDeltas adds the tick at the start of data to vector, and returns the remaining bytes. ok is false if it is malformed.
func applyDeltas(vector []int64, data []byte) (rest []byte, ok bool) {
	length, headerSize := readArrayHeader(data)
	if headerSize == 0 || length%2 != 0 {
		return nil, false
	}
	data = data[headerSize:]
	var index int64
	for range length / 2 {
		var gap, difference int64
		if len(data) >= 2 && int8(data[0]) >= -32 && int8(data[1]) >= -32 {
			gap, difference, data = int64(int8(data[0])), int64(int8(data[1])), data[2:]
		} else {
			var gapSize, differenceSize int
			gap, gapSize = readInt(data)
			difference, differenceSize = readInt(data[gapSize:])
			if differenceSize == 0 {
				return nil, false
			}
			data = data[gapSize+differenceSize:]
		}
		index += gap
		if uint64(index) >= uint64(len(vector)) {
			return nil, false
		}
		vector[index] += difference
	}
	return data, true
}
