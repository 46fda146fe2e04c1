package facts

import (
	"math"

	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
)

// FromID converts id to a value of f, for the next tick of r. A numeric field takes it as an integer.
func (r *Readings) FromID(f *Field, id ids.ID) int64 {
	switch code, isSmall := id.GetSmallCode(); {
	case f.Type.Kind != core.ID && id.IsNegative:
		return FromInt(f, int64(id.Bits))
	case f.Type.Kind != core.ID:
		return FromInt(f, int64(min(id.Bits, math.MaxInt64)))
	case isSmall:
		return code
	}
	cache := r.getCache()
	if cache.ids == nil {
		cache.ids = f.Type.IDs.NewHolder()
	}
	return cache.ids.Encode(id)
}

// ParseID converts text to a value of f, which is an id, for the next tick of r.
func ParseID[Text string | []byte](r *Readings, f *Field, text Text) int64 {
	if id, ok := ids.Parse(text); ok {
		return r.FromID(f, id)
	}
	return Unknown(WrongType)
}

// FromText is the function FromText for the next tick of r. It keeps an id only while r uses it.
func (r *Readings) FromText(f *Field, text string) int64 {
	if f.Type.Kind == core.ID {
		return ParseID(r, f, text)
	}
	return FromText(f, text)
}

// internID is ParseID for the text of a source file. The id is kept for the life of the policy.
func internID[Text string | []byte](f *Field, text Text) int64 {
	if id, ok := ids.Parse(text); ok {
		return f.Type.IDs.Intern(id)
	}
	return Unknown(WrongType)
}

// convertFloatToID accepts only an integer that cannot have lost digits.
func convertFloatToID(reading float64) int64 {
	if reading != math.Trunc(reading) || math.Abs(reading) > ids.MaxExactFloat {
		return Unknown(WrongType)
	}
	return int64(reading)
}

// releaseUnusedIDs must follow the copy of the readings into the frame.
func (r *Readings) releaseUnusedIDs() {
	if r.cache != nil && r.cache.ids != nil {
		r.cache.ids.Sweep(r.frame.Slice(0, r.schema.layout.Len()), r.values)
	}
}

// idColumn is a fact or a field of the type id. A code has a meaning only in one process, so a recording stores a
// suffix for each, after the facts' slots.
type idColumn struct {
	column
	firstSuffix int
}

// listIDColumns also returns the length of a recorded vector: the facts' slots and the suffixes.
func listIDColumns(program *core.Program) (all []idColumn, recordedLength int) {
	recordedLength = program.ReportSlots
	for _, c := range listColumns(program, func(f *Field) bool { return f.Type.Kind == core.ID }) {
		all = append(all, idColumn{c, recordedLength})
		recordedLength += c.getCapacity()
	}
	return all, recordedLength
}

// GetRecordedLength returns the length of the vector that Segments yields parts of, and that Load takes.
func (r *Readings) GetRecordedLength() int { return r.schema.recordedLength }

func (r *Readings) yieldSuffixes(yield func(firstSlot int, values []int64) bool) {
	for _, c := range r.schema.idColumns {
		cache, values := r.getCache(), r.values
		if r.isInFrame && isTransient(c.fact) {
			values = r.ReportValues()
		}
		cache.object = cache.object[:0]
		for row := range c.countRows(values) {
			code := values[c.getSlot(row)]
			cache.object = append(cache.object, ids.ComputeSuffix(code, c.field.Type.IDs.Decode(code)))
		}
		if !yield(c.firstSuffix, cache.object) {
			return
		}
	}
}

// loadIDs replaces the recorded codes in the readings with those of this process.
func (r *Readings) loadIDs(recorded []int64) {
	for _, c := range r.schema.idColumns {
		for row := range c.countRows(recorded) {
			if slot := c.getSlot(row); ids.IsLarge(recorded[slot]) {
				r.values[slot] = r.FromID(c.field, ids.Join(recorded[slot], recorded[c.firstSuffix+row]))
			}
		}
	}
}
