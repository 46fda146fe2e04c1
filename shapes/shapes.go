// Package shapes defines the debug shapes that a host adds to a tick. No decision depends on them.
package shapes

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"unicode/utf8"
)

const (
	// MaxCoordinate is the maximum magnitude of a coordinate or a radius.
	MaxCoordinate = 1_000_000_000_000
	// MaxTextSize is the maximum size of a label or a layer name, in bytes.
	MaxTextSize = 1024
	// MaxTickSize is the maximum encoded size of one tick's shapes, in bytes.
	MaxTickSize = 1 << 20
	// MaxBackgroundSize is the maximum encoded size of a background, in bytes.
	MaxBackgroundSize = 16 << 20
)

// Kind is the geometry of a shape. Recordings store these numbers.
type Kind uint8

// The kinds of shape.
const (
	KindPoint   Kind = iota + 1 // one vertex
	KindLine                    // an open polyline of at least two vertices
	KindCircle                  // the centre, with Shape.Radius
	KindPolygon                 // a closed outline of at least three vertices
	KindLabel                   // the anchor of Shape.Label, with no marker
)

var kindNames = [...]string{KindPoint: "point", KindLine: "line", KindCircle: "circle", KindPolygon: "polygon", KindLabel: "label"}

func (k Kind) isValid() bool { return k >= KindPoint && k <= KindLabel }

func (k Kind) String() string {
	if !k.isValid() {
		return fmt.Sprintf("kind %d", uint8(k))
	}
	return kindNames[k]
}

// Shape is one figure in world coordinates.
type Shape struct {
	Kind Kind
	// IsFilled applies to a circle or a polygon.
	IsFilled bool
	// The zero value stands for the viewer's default colour.
	Color color.NRGBA
	// Coordinates holds x and y of each vertex.
	Coordinates []float64
	Radius      float64
	// Layer names a group of shapes that a viewer can hide. It is empty for the default layer.
	Layer string
	Label string
}

// Background is the static part of a picture, such as a map.
type Background struct {
	Shapes []Shape
	// IsYDown is true if y increases downwards, as on a screen. It applies to the ticks' shapes too.
	IsYDown bool
}

// Point returns a marker at (x, y).
func Point(x, y float64) Shape { return Shape{Kind: KindPoint, Coordinates: []float64{x, y}} }

// Line returns a polyline. coordinates holds x and y of each vertex.
func Line(coordinates ...float64) Shape { return Shape{Kind: KindLine, Coordinates: coordinates} }

// Circle returns a circle with its centre at (x, y).
func Circle(x, y, radius float64) Shape {
	return Shape{Kind: KindCircle, Coordinates: []float64{x, y}, Radius: radius}
}

// Polygon returns a closed outline. coordinates holds x and y of each vertex.
func Polygon(coordinates ...float64) Shape { return Shape{Kind: KindPolygon, Coordinates: coordinates} }

// Label returns text that is anchored at (x, y).
func Label(x, y float64, text string) Shape {
	return Shape{Kind: KindLabel, Coordinates: []float64{x, y}, Label: text}
}

// WithColor returns s in the colour c, or in the default colour if c is nil.
func (s Shape) WithColor(c color.Color) Shape {
	s.Color = convertColor(c)
	return s
}

// WithLayer returns s on the layer called name.
func (s Shape) WithLayer(name string) Shape {
	s.Layer = name
	return s
}

// WithLabel returns s with text beside it.
func (s Shape) WithLabel(text string) Shape {
	s.Label = text
	return s
}

// WithFill returns s with its interior filled.
func (s Shape) WithFill() Shape {
	s.IsFilled = true
	return s
}

func isOutOfRange(value float64) bool { return !(math.Abs(value) <= MaxCoordinate) }

// Validate returns the reason why s cannot be drawn, or nil.
func (s *Shape) Validate() error {
	kind, count := s.Kind, len(s.Coordinates)
	switch {
	case !kind.isValid():
		return fmt.Errorf("there is no shape of %v", kind)
	case kind == KindLine && (count < 4 || count%2 != 0):
		return fmt.Errorf("a line takes x and y of at least 2 vertices, and has %d numbers", count)
	case kind == KindPolygon && (count < 6 || count%2 != 0):
		return fmt.Errorf("a polygon takes x and y of at least 3 vertices, and has %d numbers", count)
	case kind != KindLine && kind != KindPolygon && count != 2:
		return fmt.Errorf("the position of a %v takes x and y, and has %d numbers", kind, count)
	case s.Radius < 0 || isOutOfRange(s.Radius):
		return fmt.Errorf("the radius of a %v is %v, outside 0 to %v", kind, s.Radius, float64(MaxCoordinate))
	case max(len(s.Label), len(s.Layer)) > MaxTextSize:
		return fmt.Errorf("the label or the layer of a %v is longer than %d bytes", kind, MaxTextSize)
	case !utf8.ValidString(s.Label) || !utf8.ValidString(s.Layer):
		return fmt.Errorf("the label or the layer of a %v is not UTF-8", kind)
	}
	if i := slices.IndexFunc(s.Coordinates, isOutOfRange); i >= 0 {
		return fmt.Errorf("a coordinate of a %v is %v, outside ±%v", kind, s.Coordinates[i], float64(MaxCoordinate))
	}
	return nil
}
