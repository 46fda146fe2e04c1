package stored

import (
	"errors"
	"fmt"
	"io"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// MaxDepth is the maximum nesting depth of a stored value.
const MaxDepth = 100

var errTooDeep = fmt.Errorf("its nesting depth exceeds %d", MaxDepth)

// Skip returns the bytes after the first value of data, or nil with the error.
func Skip(data []byte) (rest []byte, err error) { return skipValue(data, MaxDepth) }

// skipValue returns the bytes after the first value of data, and so validates each length in it. The msgpack library
// allocates whatever a length specifies, and its own Skip has no recursion limit.
func skipValue(data []byte, depth int) (rest []byte, err error) {
	if len(data) == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	var lengthBytes int // the size of the length field
	var length uint64   // in items if valuesPerItem is not 0, and else in bytes
	var valuesPerItem uint64
	switch code := data[0]; {
	case msgpcode.IsFixedNum(code), code == msgpcode.Nil, code == msgpcode.False, code == msgpcode.True:
	case msgpcode.IsFixedMap(code):
		length, valuesPerItem = uint64(code&msgpcode.FixedMapMask), 2
	case msgpcode.IsFixedArray(code):
		length, valuesPerItem = uint64(code&msgpcode.FixedArrayMask), 1
	case msgpcode.IsFixedString(code):
		length = uint64(code & msgpcode.FixedStrMask)
	case code >= msgpcode.Float && code <= msgpcode.Int64:
		length = 1 << (code & 3)
	case msgpcode.IsBin(code):
		lengthBytes = 1 << (code - msgpcode.Bin8)
	case msgpcode.IsString(code):
		lengthBytes = 1 << (code - msgpcode.Str8)
	case code == msgpcode.Array16, code == msgpcode.Array32:
		lengthBytes, valuesPerItem = 2<<(code-msgpcode.Array16), 1
	case code == msgpcode.Map16, code == msgpcode.Map32:
		lengthBytes, valuesPerItem = 2<<(code-msgpcode.Map16), 2
	default:
		return nil, errors.New("it contains an unsupported msgpack type")
	}
	if len(data) <= lengthBytes {
		return nil, io.ErrUnexpectedEOF
	}
	for _, b := range data[1:][:lengthBytes] {
		length = length<<8 | uint64(b)
	}
	rest = data[1+lengthBytes:]
	switch {
	case length > uint64(len(rest)):
		return nil, io.ErrUnexpectedEOF
	case valuesPerItem == 0:
		return rest[length:], nil
	case depth == 0:
		return nil, errTooDeep
	}
	for valueCount := length * valuesPerItem; valueCount > 0 && err == nil; valueCount-- {
		rest, err = skipValue(rest, depth-1)
	}
	return rest, err
}
