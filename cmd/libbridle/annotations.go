package main

// #include "internal.h"
import "C"

import (
	"cmp"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/bridle/bridle/shapes"
)

// maxShapes bounds the shapes of one call, and the numbers of one shape.
const maxShapes = 1 << 20

//export bridle_set_time
func bridle_set_time(handle C.bridle_agent, unixNanoseconds C.int64_t) C.bridle_status {
	return runOnAgent(handle, func(a *agent) error {
		if unixNanoseconds < 0 {
			return newMisuseError("unix_nanoseconds is %d, and must not be negative", unixNanoseconds)
		}
		a.core.SetTime(time.Unix(0, int64(unixNanoseconds)))
		return nil
	})
}

//export bridle_is_drawing
func bridle_is_drawing(handle C.bridle_agent, out *C.bool) C.bridle_status {
	return callOnAgent(handle, out, func(a *agent) (C.bool, error) { return C.bool(a.core.IsDrawing()), nil })
}

//export bridle_draw
func bridle_draw(handle C.bridle_agent, first *C.const_shape, count C.size_t) C.bridle_status {
	return runOnAgent(handle, func(a *agent) error {
		if !a.core.IsDrawing() {
			return nil
		}
		list, err := convertShapes(first, count)
		return cmp.Or(err, a.core.Draw(list...))
	})
}

//export bridle_set_background
func bridle_set_background(handle C.bridle_agent, first *C.const_shape, count C.size_t, isYDown C.bool) C.bridle_status {
	return runOnAgent(handle, func(a *agent) error {
		list, err := convertShapes(first, count)
		return cmp.Or(err, a.core.SetBackground(shapes.Background{Shapes: list, IsYDown: bool(isYDown)}))
	})
}

// convertShapes copies the host's shapes. It omits those whose vertices cannot be read, and returns the first error.
func convertShapes(first *C.const_shape, count C.size_t) (list []shapes.Shape, firstErr error) {
	input, firstErr := borrowArray("the shapes", first, count, maxShapes)
	for i := range input {
		in := &input[i]
		shape := shapes.Shape{
			Kind: shapes.Kind(min(in.kind, 0xff)), Coordinates: []float64{float64(in.x), float64(in.y)}, Radius: float64(in.radius),
			IsFilled: bool(in.fill), Layer: C.GoString(in.layer), Label: C.GoString(in.label),
		}
		if shape.Kind == shapes.KindLine || shape.Kind == shapes.KindPolygon {
			coordinates, err := borrowArray("the coordinates", (*float64)(unsafe.Pointer(in.coordinates)), in.coordinate_count, maxShapes)
			if err != nil {
				firstErr = cmp.Or(firstErr, err)
				continue
			}
			shape.Coordinates = slices.Clone(coordinates)
		}
		var err error
		shape.Color, err = shapes.ParseColor(C.GoString(in.color))
		if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("shape %d: %w", i, err)
		}
		list = append(list, shape)
	}
	return list, firstErr
}
