package shapes

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/spell"
)

// The reserved keys of a tick's JSON object.
const (
	DrawKey       = "$draw"
	BackgroundKey = "$background"
)

var (
	// geometryKeys holds the key of each kind's numbers.
	geometryKeys = map[string]Kind{"point": KindPoint, "line": KindLine, "circle": KindCircle, "polygon": KindPolygon, "at": KindLabel}
	shapeKeys    = []string{"point", "line", "circle", "polygon", "at", "label", "color", "layer", "fill"}
)

// MarshalJSON returns s as an element of "$draw".
func (s Shape) MarshalJSON() ([]byte, error) {
	var fields struct {
		Point   []float64 `json:"point,omitempty"`
		Line    []float64 `json:"line,omitempty"`
		Circle  []float64 `json:"circle,omitempty"`
		Polygon []float64 `json:"polygon,omitempty"`
		At      []float64 `json:"at,omitempty"`
		Color   string    `json:"color,omitempty"`
		Label   string    `json:"label,omitempty"`
		Layer   string    `json:"layer,omitempty"`
		Fill    bool      `json:"fill,omitempty"`
	}
	if err := s.Validate(); err != nil {
		return nil, err
	}
	switch s.Kind {
	case KindPoint:
		fields.Point = s.Coordinates
	case KindLine:
		fields.Line = s.Coordinates
	case KindCircle:
		fields.Circle = []float64{s.Coordinates[0], s.Coordinates[1], s.Radius}
	case KindPolygon:
		fields.Polygon = s.Coordinates
	case KindLabel:
		fields.At = s.Coordinates
	}
	fields.Color = FormatColor(s.Color)
	fields.Label = s.Label
	fields.Layer = s.Layer
	fields.Fill = s.IsFilled
	return json.Marshal(fields)
}

// UnmarshalJSON reads an element of "$draw".
func (s *Shape) UnmarshalJSON(text []byte) (err error) {
	*s, _, err = parseShape(text)
	return err
}

// MarshalJSON returns b as the value of "$background".
func (b Background) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{"shapes": append([]Shape{}, b.Shapes...), "y_down": b.IsYDown})
}

// ParseList reads the value of "$draw": an array of shapes, one shape, or null.
// It returns every shape whose geometry is valid, and the first error.
func ParseList(text []byte) (list []Shape, firstErr error) {
	index := 0
	addShape := func(value []byte, valueType jsonparser.ValueType, _ int, _ error) {
		index++
		if valueType == jsonparser.Null {
			return
		}
		s, isDrawable, err := Shape{}, false, errors.New(`a shape is an object, such as {"circle": [3, 4, 0.5]}`)
		if valueType == jsonparser.Object {
			s, isDrawable, err = parseShape(value)
		}
		if isDrawable {
			list = append(list, s)
		}
		if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("shape %d: %w", index, err)
		}
	}
	value, valueType, _, err := jsonparser.Get(text)
	if valueType == jsonparser.Array {
		_, err = jsonparser.ArrayEach(value, addShape)
		return list, cmp.Or(firstErr, err)
	}
	addShape(value, valueType, 0, err)
	return list, firstErr
}

// ParseBackground reads the value of "$background": what ParseList reads, or an object of "shapes" and "y_down".
func ParseBackground(text []byte) (background Background, err error) {
	if list, _, _, getErr := jsonparser.Get(text, "shapes"); getErr == nil {
		background.IsYDown, _ = jsonparser.GetBoolean(text, "y_down") // false if it is absent
		text = list
	}
	background.Shapes, err = ParseList(text)
	return background, err
}

// parseShape reads the JSON object in text. A shape with an invalid style is still drawable, in the default style.
func parseShape(text []byte) (s Shape, isDrawable bool, err error) {
	var styleErr error
	err = jsonparser.ObjectEach(text, func(key, value []byte, valueType jsonparser.ValueType, _ int) error {
		kind, isGeometry := geometryKeys[string(key)]
		switch {
		case valueType == jsonparser.Null:
			return nil
		case !isGeometry:
			styleErr = cmp.Or(styleErr, s.parseStyle(string(key), value, valueType))
			return nil
		case s.Kind != 0:
			return fmt.Errorf("it is both a %v and a %v", s.Kind, kind)
		}
		s.Kind = kind
		return s.parseCoordinates(value, valueType, 2)
	})
	switch {
	case err != nil:
		return s, false, err
	case s.Kind == 0:
		return s, false, cmp.Or(styleErr, errors.New(`it has none of "point", "line", "circle", "polygon" and, for a label alone, "at"`))
	case s.Kind == KindCircle && len(s.Coordinates) != 3:
		return s, false, fmt.Errorf("a circle takes x, y and the radius, and has %d numbers", len(s.Coordinates))
	case s.Kind == KindCircle:
		s.Radius = s.Coordinates[2]
		s.Coordinates = s.Coordinates[:2]
	}
	err = s.Validate()
	return s, err == nil, cmp.Or(err, styleErr)
}

// parseCoordinates appends the numbers in value, whose arrays nest at most maxDepth deep, to s.Coordinates.
func (s *Shape) parseCoordinates(value []byte, valueType jsonparser.ValueType, maxDepth int) (err error) {
	if valueType == jsonparser.Array && maxDepth > 0 {
		previousCount := len(s.Coordinates)
		_, arrayErr := jsonparser.ArrayEach(value, func(element []byte, elementType jsonparser.ValueType, _ int, _ error) {
			err = cmp.Or(err, s.parseCoordinates(element, elementType, maxDepth-1))
		})
		if count := len(s.Coordinates) - previousCount; maxDepth == 1 && count != 2 {
			err = cmp.Or(err, fmt.Errorf("a vertex takes x and y, and has %d numbers", count))
		}
		return cmp.Or(err, arrayErr)
	}
	number, err := strconv.ParseFloat(string(value), 64)
	if err != nil {
		return fmt.Errorf("the %v has %.40q in place of a number", s.Kind, value)
	}
	s.Coordinates = append(s.Coordinates, number)
	return nil
}

func (s *Shape) parseStyle(key string, value []byte, valueType jsonparser.ValueType) (err error) {
	text := string(value)
	if valueType == jsonparser.String && bytes.IndexByte(value, '\\') >= 0 {
		text, err = jsonparser.ParseString(value)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%.40q has an invalid escape sequence", key)
	case key == "label":
		s.Label = text
	case key == "layer":
		s.Layer = text
	case key == "color" || key == "colour":
		s.Color, err = ParseColor(text)
	case key == "fill" && valueType == jsonparser.Boolean:
		s.IsFilled = text == "true"
	case key == "fill":
		return fmt.Errorf(`"fill" is true or false, not %.40q`, text)
	default:
		return fmt.Errorf("a shape has no key %.40q; %s", key, spell.Hint(key, shapeKeys))
	}
	return err
}
