package runtime

import (
	"bytes"
	"math"
	"time"

	"github.com/bridle/bridle/shapes"
)

// Annotation is what a host adds to a tick for those who watch it. No decision reads it. It is for Bridle's own tools.
type Annotation struct {
	UnixNano int64
	HasTime  bool
	Shapes   shapes.Encoded
	// Background is immutable, and is the same pointer on each tick until the background changes.
	Background *shapes.Background
}

// annotationState holds the annotations of the next tick and of the last.
type annotationState struct {
	next, last        Annotation
	encodedBackground shapes.Encoded
	areShapesShown    bool
}

var minTime, maxTime = time.Unix(0, 0), time.Unix(0, math.MaxInt64)

func (a *Agent) getAnnotations() *annotationState {
	o := a.getObservers()
	if o.annotations == nil {
		o.annotations = &annotationState{}
	}
	return o.annotations
}

// finishTick makes the next tick's annotation the last one.
func (s *annotationState) finishTick() {
	reusable := s.last.Shapes[:0]
	s.last = s.next
	s.next.HasTime = false
	s.next.Shapes = reusable
}

// SetTime gives the next tick the wall-clock time t, for its recording. Outside the years 1970 to 2262, the tick has no time.
func (a *Agent) SetTime(t time.Time) {
	next := &a.getAnnotations().next
	next.UnixNano = t.UnixNano()
	next.HasTime = !t.Before(minTime) && !t.After(maxTime)
}

// IsDrawing reports whether Draw keeps its shapes: the agent is being recorded, or ShowShapes is on.
func (a *Agent) IsDrawing() bool {
	o := a.observers
	return o != nil && (o.recorder != nil || o.annotations != nil && o.annotations.areShapesShown)
}

// ShowShapes sets whether Draw keeps its shapes for Decision.Shapes while the agent is not being recorded.
func (a *Agent) ShowShapes(areShown bool) { a.getAnnotations().areShapesShown = areShown }

// Draw adds a copy of list to the next tick. It does nothing unless IsDrawing.
// It omits each invalid shape, and returns the error of the first.
func (a *Agent) Draw(list ...shapes.Shape) error {
	if !a.IsDrawing() {
		return nil
	}
	return a.appendShapes(list)
}

func (a *Agent) appendShapes(list []shapes.Shape) (err error) {
	next := &a.getAnnotations().next
	next.Shapes, err = next.Shapes.Append(list, shapes.MaxTickSize)
	return err
}

// SetBackground sets the static shapes of the next tick and all later ones, including those of a recording that starts later.
// It copies background without its invalid shapes, and returns the error of the first.
func (a *Agent) SetBackground(background shapes.Background) error {
	s := a.getAnnotations()
	encoded, err := shapes.Encoded(nil).Append(background.Shapes, shapes.MaxBackgroundSize)
	if current := s.next.Background; current == nil || current.IsYDown != background.IsYDown || !bytes.Equal(encoded, s.encodedBackground) {
		s.encodedBackground = encoded
		s.next.Background = &shapes.Background{Shapes: encoded.Decode(), IsYDown: background.IsYDown}
	}
	return err
}

// Annotate replaces the next tick's annotation with a copy of recorded. It is for Bridle's own tools.
func (a *Agent) Annotate(recorded *Annotation) {
	s := a.getAnnotations()
	reusable := s.next.Shapes[:0]
	s.next = *recorded
	s.next.Shapes = reusable
	s.next.Shapes = append(s.next.Shapes, recorded.Shapes...)
}

// Annotation returns the tick's annotation, or nil if the agent has never had one. It is for Bridle's own tools.
func (d Decision) Annotation() *Annotation {
	if o := d.agent.observers; o != nil && o.annotations != nil {
		return &o.annotations.last
	}
	return nil
}

// Time returns the time that SetTime gave the tick, and whether it has one.
func (d Decision) Time() (t time.Time, ok bool) {
	if annotation := d.Annotation(); annotation != nil && annotation.HasTime {
		return time.Unix(0, annotation.UnixNano), true
	}
	return t, false
}

// Shapes returns a copy of the shapes that Draw added to the tick.
func (d Decision) Shapes() []shapes.Shape {
	if annotation := d.Annotation(); annotation != nil {
		return annotation.Shapes.Decode()
	}
	return nil
}

// Background returns the tick's background, or nil. The caller must not modify it.
func (d Decision) Background() *shapes.Background {
	if annotation := d.Annotation(); annotation != nil {
		return annotation.Background
	}
	return nil
}
