package replays

import (
	"bytes"
	"time"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
)

// A tick's annotation is the msgpack values between its events and its array. An integer is its time in milliseconds, relative to the
// predicted time, and a byte string is its shapes. These markers start the other forms.
const (
	nanosecondsMarker    = 0xc0 // nil: the next value is the time in nanoseconds, relative to the predicted time
	backgroundMarker     = 0xc2 // false: the next value is a storedBackground
	repeatedShapesMarker = 0xc3 // true: the shapes are those of the last byte string
)

type storedBackground struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // msgpack reads the tag
	Shapes   []byte
	IsYDown  bool
}

// annotationSummary describes the annotations of a track's ticks so far. Each snapshot has it, so that a search can skip those ticks.
type annotationSummary struct {
	HasTimes bool `msgpack:"has_times,omitempty"`
	// Earliest and Latest bound the times, in Unix nanoseconds.
	Earliest int64 `msgpack:"earliest,omitempty"`
	Latest   int64 `msgpack:"latest,omitempty"`
	// IsUnordered is true if any time is before that of an earlier tick.
	IsUnordered bool `msgpack:"unordered,omitempty"`
	HasShapes   bool `msgpack:"has_shapes,omitempty"`
	// BackgroundEnd is one more than the tick that set the current background, or 0 if there is none.
	BackgroundEnd int64 `msgpack:"background_end,omitempty"`
}

// annotationContext is the state that the encoder and the decoder of annotations share. A snapshot resets all of it but summary.
type annotationContext struct {
	summary                annotationSummary
	lastTime, lastInterval int64
	lastShapes             []byte
}

func (c *annotationContext) resetPrediction() {
	*c = annotationContext{summary: c.summary, lastShapes: c.lastShapes[:0]}
}

func (c *annotationContext) predictTime() int64 { return c.lastTime + c.lastInterval }

func (c *annotationContext) addTime(unixNano int64) {
	if c.lastTime != 0 {
		c.lastInterval = unixNano - c.lastTime
	}
	c.lastTime = unixNano
	s := &c.summary
	switch {
	case !s.HasTimes:
		s.HasTimes = true
		s.Earliest = unixNano
		s.Latest = unixNano
	case unixNano < s.Latest:
		s.IsUnordered = true
		s.Earliest = min(s.Earliest, unixNano)
	default:
		s.Latest = unixNano
	}
}

type annotationEncoder struct {
	annotationContext
	background *shapes.Background // the last that was written
}

// writeAnnotation writes a, the annotation of tick, to t.payload. t.mu must be held.
func (t *trackWriter) writeAnnotation(tick int64, a *runtime.Annotation) {
	e := &t.annotations
	if a.Background != e.background && a.Background != nil {
		encoded, _ := shapes.Encoded(nil).Append(a.Background.Shapes, shapes.MaxBackgroundSize) // the agent has validated them
		t.payload.WriteByte(backgroundMarker)
		t.payload.Write(stored.Marshal(storedBackground{Shapes: encoded, IsYDown: a.Background.IsYDown}))
		e.background = a.Background
		e.summary.BackgroundEnd = tick + 1
	}
	if len(a.Shapes) > 0 && bytes.Equal(a.Shapes, e.lastShapes) {
		t.payload.WriteByte(repeatedShapesMarker)
	} else if len(a.Shapes) > 0 {
		_ = t.encoder.EncodeBytes(a.Shapes) // writing to a buffer cannot fail
		e.lastShapes = append(e.lastShapes[:0], a.Shapes...)
		e.summary.HasShapes = true
	}
	if a.HasTime {
		residual := a.UnixNano - e.predictTime()
		if residual%int64(time.Millisecond) == 0 {
			residual /= int64(time.Millisecond)
		} else {
			t.payload.WriteByte(nanosecondsMarker)
		}
		t.payload.Write(appendCompactInt(t.payload.AvailableBuffer(), residual))
		e.addTime(a.UnixNano)
	}
}

type annotationDecoder struct {
	annotationContext
	current runtime.Annotation
}

func isArray(code byte) bool {
	return msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32
}

// readAnnotation sets d.current to the annotation of tick at the start of data, which may be empty.
// It returns the bytes from the tick's array on. ok is false if they are malformed.
func (d *annotationDecoder) readAnnotation(tick int64, data []byte) (rest []byte, ok bool) {
	d.current.HasTime = false
	d.current.Shapes = nil
	for len(data) > 0 && !isArray(data[0]) {
		switch code := data[0]; {
		case code == backgroundMarker:
			data = d.readBackground(tick, data[1:])
		case code == repeatedShapesMarker:
			d.current.Shapes = d.lastShapes
			data = data[1:]
		case msgpcode.IsBin(code):
			data = d.readShapes(data)
		case code == nanosecondsMarker:
			data = d.readTime(data[1:], time.Nanosecond)
		default:
			data = d.readTime(data, time.Millisecond)
		}
	}
	return data, len(data) > 0
}

// Each read method below returns the bytes after its value, or nil if that is malformed.

func (d *annotationDecoder) readBackground(tick int64, data []byte) []byte {
	var background storedBackground
	rest, err := stored.UnmarshalFirst(data, &background)
	if err != nil || len(background.Shapes) > shapes.MaxBackgroundSize {
		return nil
	}
	d.current.Background = &shapes.Background{Shapes: shapes.Encoded(background.Shapes).Decode(), IsYDown: background.IsYDown}
	d.summary.BackgroundEnd = tick + 1
	return rest
}

func (d *annotationDecoder) readShapes(data []byte) []byte {
	headerSize := 1 + 1<<(data[0]-msgpcode.Bin8)
	rest, err := stored.Skip(data)
	if err != nil || len(data)-len(rest)-headerSize > shapes.MaxTickSize {
		return nil
	}
	d.lastShapes = append(d.lastShapes[:0], data[headerSize:len(data)-len(rest)]...)
	d.current.Shapes = d.lastShapes
	d.summary.HasShapes = true
	return rest
}

func (d *annotationDecoder) readTime(data []byte, unit time.Duration) []byte {
	residual, size := readInt(data)
	unixNano := d.predictTime() + residual*int64(unit)
	if size == 0 || unixNano < 0 {
		return nil
	}
	d.current.UnixNano = unixNano
	d.current.HasTime = true
	d.addTime(unixNano)
	return data[size:]
}
