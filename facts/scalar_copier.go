package facts

import (
	"reflect"
	"unsafe"
)

// scalarCopier copies the commonest kinds of field in tight loops: bools, and 64-bit integers that are their
// own readings. It copies four at a time where the fields are in the order of the facts.
type scalarCopier struct {
	integers, booleans         []scalarField
	integerQuads, booleanQuads []fieldRun // of four fields each
	// numbers repeats the integers, for a tick on which one needs conversion.
	numbers []fieldReader
}

type scalarField struct {
	offset uintptr
	slot   int
	valueRange
}

// add reports whether the copier can take the field.
func (c *scalarCopier) add(reader fieldReader) bool {
	field := scalarField{reader.offset, reader.field.Slot, reader.direct}
	switch {
	case reader.isPointer:
		return false
	case reader.kind == reflect.Bool:
		c.booleans, c.booleanQuads = mergeQuad(append(c.booleans, field), c.booleanQuads, true)
		return true
	case reader.direct.count > 0:
		c.integers, c.integerQuads = mergeQuad(append(c.integers, field), c.integerQuads, false)
	default:
		return false
	}
	c.numbers = append(c.numbers, reader)
	return true
}

// mergeQuad replaces the last four fields with one run, if they are adjacent.
func mergeQuad(fields []scalarField, quads []fieldRun, isBoolean bool) ([]scalarField, []fieldRun) {
	first := len(fields) - 4
	if first < 0 {
		return fields, quads
	}
	var runs []fieldRun
	for _, field := range fields[first:] {
		runs = appendToRuns(runs, columnCopier{sourceOffset: field.offset, targetOffset: uintptr(field.slot) * 8, valueRange: field.valueRange}, isBoolean)
	}
	if len(runs) > 1 {
		return fields, quads
	}
	return fields[:first], append(quads, runs[0])
}

// copy reports whether every integer was in range. If not, call convertNumbers.
func (c *scalarCopier) copy(values *int64, base unsafe.Pointer) bool {
	to := unsafe.Pointer(values)
	isValid := len(c.integerQuads)+len(c.booleanQuads) == 0 || c.copyQuads(to, base)
	for _, field := range c.integers {
		v := *(*int64)(unsafe.Add(base, field.offset))
		*(*int64)(unsafe.Add(to, field.slot*8)) = v
		if !field.contains(v) {
			isValid = false
		}
	}
	for _, field := range c.booleans {
		*(*int64)(unsafe.Add(to, field.slot*8)) = int64(*(*uint8)(unsafe.Add(base, field.offset)))
	}
	return isValid
}

// copyQuadsPortable copies the runs of four fields, and reports whether every integer is in range.
func (c *scalarCopier) copyQuadsPortable(values, base unsafe.Pointer) bool {
	isValid := true
	for i := range c.integerQuads {
		q := &c.integerQuads[i]
		from, to := (*[4]int64)(unsafe.Add(base, q.sourceOffset)), (*[4]int64)(unsafe.Add(values, q.targetOffset))
		v0, v1, v2, v3 := from[0], from[1], from[2], from[3]
		to[0], to[1], to[2], to[3] = v0, v1, v2, v3
		if v0-q.low[0] > q.maximum[0] || v1-q.low[1] > q.maximum[1] || v2-q.low[2] > q.maximum[2] || v3-q.low[3] > q.maximum[3] {
			isValid = false
		}
	}
	for i := range c.booleanQuads {
		q := &c.booleanQuads[i]
		from, to := (*[4]uint8)(unsafe.Add(base, q.sourceOffset)), (*[4]int64)(unsafe.Add(values, q.targetOffset))
		to[0], to[1], to[2], to[3] = int64(from[0]), int64(from[1]), int64(from[2]), int64(from[3])
	}
	return isValid
}

func (c *scalarCopier) convertNumbers(r *Readings, values []int64, base unsafe.Pointer) {
	for i := range c.numbers {
		values[c.numbers[i].field.Slot] = c.numbers[i].readField(r, base)
	}
}
