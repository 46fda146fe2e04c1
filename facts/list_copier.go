package facts

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// listCopier reads a list from a slice of structs, of pointers to them, or of plain values.
type listCopier struct {
	fact        *Fact
	offset      uintptr      // of the slice in the host's struct
	stride      uintptr      // between the elements of the slice
	isIndirect  bool         // the elements are pointers
	elementKind reflect.Kind // of a slice of plain values
	fields      []fieldReader
	// integers and booleans repeat the commonest kinds of field, for tight loops, and others has the rest.
	integers, booleans []columnCopier
	others             []fieldReader
	runs               []fieldRun // integers and booleans again, for the vector kernel
}

type columnCopier struct {
	sourceOffset, targetOffset uintptr // within an object, in bytes
	sourceStride, targetStride uintptr // between two objects
	valueRange
	// belowRange and aboveRange are the readings of an integer outside the range, or unknown if it needs conversion.
	belowRange, aboveRange int64
}

func newListCopier(fact *Fact, sliceType reflect.Type, offset uintptr) (c *listCopier, err error) {
	if fact.Element != nil {
		return newPlainListCopier(fact, sliceType, offset)
	}
	objectType := sliceType
	if sliceType.Kind() == reflect.Slice {
		objectType = sliceType.Elem()
		c = &listCopier{fact: fact, offset: offset, stride: objectType.Size(), isIndirect: objectType.Kind() == reflect.Pointer}
		if c.isIndirect {
			objectType = objectType.Elem()
		}
	}
	if c == nil || objectType.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is a list, so it needs a slice of structs, not %s", fact.Name, sliceType)
	}
	for _, declared := range fact.Fields {
		var reader fieldReader
		field, fieldErr := findStructField(objectType, declared.Name)
		if fieldErr == nil {
			reader, fieldErr = newFieldReader(declared, field)
		}
		if fieldErr == nil {
			c.addField(reader)
		}
		err = errors.Join(err, fieldErr)
	}
	return c, err
}

func newPlainListCopier(fact *Fact, sliceType reflect.Type, offset uintptr) (*listCopier, error) {
	if sliceType.Kind() != reflect.Slice {
		return nil, fmt.Errorf("%s is a list of %s, so it needs a slice, not %s", fact.Name, fact.Element.Type.Name(), sliceType)
	}
	c := &listCopier{fact: fact, offset: offset, stride: sliceType.Elem().Size()}
	reader, err := newFieldReader(fact.Element, reflect.StructField{Type: sliceType.Elem()})
	if err != nil {
		return nil, fmt.Errorf("each value of %w", err)
	}
	c.addField(reader)
	if !reader.isPointer {
		c.elementKind = reader.kind
	}
	return c, nil
}

func (c *listCopier) addField(reader fieldReader) {
	c.fields = append(c.fields, reader)
	column := columnCopier{reader.offset, uintptr(reader.field.Slot) * 8, c.stride, uintptr(len(c.fact.Fields)) * 8, reader.direct, core.Unknown, core.Unknown}
	if reader.field.OrLess {
		column.belowRange = reader.field.Type.Min
	}
	if reader.field.OrMore {
		column.aboveRange = reader.field.Type.Max
	}
	switch {
	case reader.direct.count > 0:
		c.integers, c.runs = append(c.integers, column), appendToRuns(c.runs, column, false)
	case reader.kind == reflect.Bool && !reader.isPointer:
		c.booleans, c.runs = append(c.booleans, column), appendToRuns(c.runs, column, true)
	default:
		c.others = append(c.others, reader)
	}
}

// copy reads the slice at address. It takes a slice of any type as one of bytes, for its first element and its length.
func (c *listCopier) copy(r *Readings, values []int64, address unsafe.Pointer) {
	slice := *(*[]byte)(address)
	first, count, slots := unsafe.Pointer(unsafe.SliceData(slice)), len(slice), unsafe.Pointer(&values[c.fact.Slot])
	*(*int64)(slots) = int64(count)
	if count > 0 && (c.isIndirect || count > c.fact.Capacity() || !c.copyObjects(r, unsafe.Add(slots, 8), first, count)) {
		c.addObjects(r, values, first, count)
	}
}

// copyObjects copies count objects. It reports whether every value is known.
func (c *listCopier) copyObjects(r *Readings, to, from unsafe.Pointer, count int) bool {
	return (c.copyRuns(to, from, count) || c.copyColumns(to, from, count)) && (c.others == nil || c.convertColumns(r, to, from, count))
}

// copyColumns copies the integers and the booleans, one field at a time, and applies "or more" and "or less".
func (c *listCopier) copyColumns(to, from unsafe.Pointer, count int) bool {
	for i := range c.integers {
		if !c.integers[i].copyIntegers(to, from, count) {
			return false
		}
	}
	for i := range c.booleans {
		c.booleans[i].copyBooleans(to, from, count)
	}
	return true
}

// The loops are not inlined, so that the compiler keeps all their variables in registers.

//go:noinline
func (c *columnCopier) copyIntegers(to, from unsafe.Pointer, count int) bool {
	to, from = unsafe.Add(to, c.targetOffset), unsafe.Add(from, c.sourceOffset)
	for {
		v := *(*int64)(from)
		if !c.contains(v) {
			if v < c.low {
				v = c.belowRange
			} else {
				v = c.aboveRange
			}
			if v == core.Unknown {
				return false
			}
		}
		*(*int64)(to) = v
		count--
		if count == 0 {
			return true
		}
		to, from = unsafe.Add(to, c.targetStride), unsafe.Add(from, c.sourceStride)
	}
}

func (c *columnCopier) copyBooleans(to, from unsafe.Pointer, count int) {
	to, from = unsafe.Add(to, c.targetOffset), unsafe.Add(from, c.sourceOffset)
	for {
		*(*int64)(to) = int64(*(*uint8)(from))
		count--
		if count == 0 {
			return
		}
		to, from = unsafe.Add(to, c.targetStride), unsafe.Add(from, c.sourceStride)
	}
}

func (c *listCopier) convertColumns(r *Readings, to, from unsafe.Pointer, count int) bool {
	switch c.elementKind {
	case reflect.Float32:
		return convertFloats(c.fact.Element, to, from, count, fixed.Float32Error, fromFloat32)
	case reflect.Float64:
		return convertFloats(c.fact.Element, to, from, count, fixed.Float64Error, FromFloat)
	default:
	}
	for i := range c.others {
		reader := &c.others[i]
		for row := range count {
			v := reader.readField(r, unsafe.Add(from, uintptr(row)*c.stride))
			if !core.Known(v) {
				return false
			}
			*(*int64)(unsafe.Add(to, (row*len(c.fields)+reader.field.Slot)*8)) = v
		}
	}
	return true
}

// addObjects is the general way: it skips nil pointers, applies "keep", and records which value is unknown.
func (c *listCopier) addObjects(r *Readings, values []int64, first unsafe.Pointer, count int) {
	var buffer [16]int64
	object := buffer[:]
	if len(c.fields) > len(buffer) {
		cache := r.getCache()
		cache.object = slices.Grow(cache.object[:0], len(c.fields))
		object = cache.object
	}
	object = object[:len(c.fields)]
	list := NewList(c.fact, values)
	for row := range count {
		base := unsafe.Add(first, uintptr(row)*c.stride)
		if c.isIndirect {
			base = *(*unsafe.Pointer)(base)
		}
		if base == nil {
			continue
		}
		if !c.copyObjects(r, unsafe.Pointer(&object[0]), base, 1) {
			for i := range c.fields {
				object[i] = c.fields[i].readField(r, base)
			}
		}
		list.Add(object)
	}
}
