package shapes

import (
	"encoding/binary"
	"fmt"
	"image/color"
	"math"
)

// The bits of the first byte of an encoded shape. docs/recordings.md specifies the encoding.
const (
	kindMask   = 0x07
	filledFlag = 0x08
	colorFlag  = 0x10
	layerFlag  = 0x20
	labelFlag  = 0x40
)

const (
	// A number that is a whole count of 1/fixedPointScale is a signed varint of twice that count.
	fixedPointScale = 1000
	// Any other number is the varint floatMarker, followed by its 64 bits.
	floatMarker = 1
)

// Encoded is a list of shapes in the binary form that recordings store. It is for Bridle's own tools.
type Encoded []byte

// Append returns e followed by each valid shape of list that fits within maxSize bytes. The error is that of the first other shape.
func (e Encoded) Append(list []Shape, maxSize int) (_ Encoded, firstErr error) {
	for i := range list {
		err := list[i].Validate()
		if err == nil {
			previousSize := len(e)
			e = appendShape(e, &list[i])
			if len(e) > maxSize {
				e = e[:previousSize]
				err = fmt.Errorf("the shapes exceed the limit of %d MiB", maxSize>>20)
			}
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return e, firstErr
}

func appendShape(data []byte, s *Shape) []byte {
	flagsIndex := len(data)
	data = binary.AppendUvarint(append(data, byte(s.Kind)), uint64(len(s.Coordinates)))
	for _, coordinate := range s.Coordinates {
		data = appendNumber(data, coordinate)
	}
	if s.Kind == KindCircle {
		data = appendNumber(data, s.Radius)
	}
	if s.IsFilled {
		data[flagsIndex] |= filledFlag
	}
	if s.Color != (color.NRGBA{}) {
		data[flagsIndex] |= colorFlag
		data = append(data, s.Color.R, s.Color.G, s.Color.B, s.Color.A)
	}
	if s.Layer != "" {
		data[flagsIndex] |= layerFlag
		data = appendText(data, s.Layer)
	}
	if s.Label != "" {
		data[flagsIndex] |= labelFlag
		data = appendText(data, s.Label)
	}
	return data
}

func appendNumber(data []byte, value float64) []byte {
	if scaled := math.Round(value * fixedPointScale); scaled/fixedPointScale == value {
		return binary.AppendVarint(data, 2*int64(scaled))
	}
	return binary.LittleEndian.AppendUint64(binary.AppendVarint(data, floatMarker), math.Float64bits(value))
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

// Decode returns the shapes of e, up to the first that is malformed.
func (e Encoded) Decode() (list []Shape) {
	for d := (decoder{unread: e}); len(d.unread) > 0; {
		s := d.readShape()
		if d.isMalformed || s.Validate() != nil {
			break
		}
		list = append(list, s)
	}
	return list
}

type decoder struct {
	unread      []byte
	isMalformed bool
}

// readBytes returns the next size bytes, or zeros if there are fewer.
func (d *decoder) readBytes(size int) []byte {
	if size > len(d.unread) {
		d.isMalformed = true
		return make([]byte, size)
	}
	data := d.unread[:size]
	d.unread = d.unread[size:]
	return data
}

// readLength returns the next varint, or 0 if it exceeds the number of unread bytes.
func (d *decoder) readLength() int {
	length, size := binary.Uvarint(d.unread)
	if size <= 0 || length > uint64(len(d.unread)) {
		d.isMalformed = true
		return 0
	}
	d.readBytes(size)
	return int(length)
}

func (d *decoder) readNumber() float64 {
	code, size := binary.Varint(d.unread)
	if size <= 0 {
		d.isMalformed = true
		return 0
	}
	d.readBytes(size)
	if code == floatMarker {
		return math.Float64frombits(binary.LittleEndian.Uint64(d.readBytes(8)))
	}
	return float64(code/2) / fixedPointScale
}

func (d *decoder) readShape() Shape {
	flags := d.readBytes(1)[0]
	s := Shape{Kind: Kind(flags & kindMask), IsFilled: flags&filledFlag != 0, Coordinates: make([]float64, d.readLength())}
	for i := range s.Coordinates {
		s.Coordinates[i] = d.readNumber()
	}
	if s.Kind == KindCircle {
		s.Radius = d.readNumber()
	}
	if flags&colorFlag != 0 {
		channels := d.readBytes(4)
		s.Color = color.NRGBA{R: channels[0], G: channels[1], B: channels[2], A: channels[3]}
	}
	if flags&layerFlag != 0 {
		s.Layer = string(d.readBytes(d.readLength()))
	}
	if flags&labelFlag != 0 {
		s.Label = string(d.readBytes(d.readLength()))
	}
	return s
}
