package facts

import (
	"math/big"
	"slices"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// A field that is compared with a param has thresholds that differ between agents and change between ticks. Its readings
// stay unrounded in the agent's readings, its snapshots and its recordings, and each tick rounds them in the report.

// paramRounding is the thresholds of such fields under some values of the params. It is immutable.
type paramRounding struct {
	paramValues []int64
	thresholds  []*fixed.Thresholds // for each of Schema.unroundedColumns
}

func (s *Schema) prepareParamRounding() {
	s.unroundedColumns = listColumns(s.program, func(f *Field) bool { return f.Subdivisions > 0 })
	if s.unroundedColumns == nil {
		return
	}
	slots := make([]int64, s.program.Slots)
	for _, h := range s.program.Histories {
		if h.Kind == core.Param {
			s.paramSlots, slots[h.Slot] = append(s.paramSlots, h.Slot), h.Initial
		}
	}
	s.defaultRounding = s.computeRounding(slots)
	for _, fact := range s.fresh {
		if slices.ContainsFunc(s.unroundedColumns, func(c column) bool { return c.fact == fact }) {
			s.unroundedFresh = append(s.unroundedFresh, fact)
		}
	}
}

func (s *Schema) computeRounding(slots []int64) *paramRounding {
	rounding, byField := &paramRounding{}, s.program.ComputeThresholds(slots)
	for _, slot := range s.paramSlots {
		rounding.paramValues = append(rounding.paramValues, slots[slot])
	}
	for _, c := range s.unroundedColumns {
		thresholds := byField[c.field]
		if thresholds == nil {
			thresholds = &c.field.Thresholds
		}
		rounding.thresholds = append(rounding.thresholds, thresholds)
	}
	return rounding
}

// getRounding returns the thresholds under the agent's params. It allocates only after a change of one.
func (r *Readings) getRounding() *paramRounding {
	isCurrent := func(rounding *paramRounding) bool {
		return rounding != nil && slices.EqualFunc(r.schema.paramSlots, rounding.paramValues, func(slot int, v int64) bool { return r.frame.Get(slot) == v })
	}
	if isCurrent(r.schema.defaultRounding) {
		return r.schema.defaultRounding
	}
	cache := r.getCache()
	if !isCurrent(cache.rounding) {
		cache.rounding = r.schema.computeRounding(r.frame.Slice(0, r.schema.program.Slots))
	}
	return cache.rounding
}

// roundReport rounds the unrounded readings in the frame.
func (r *Readings) roundReport() {
	var rounding *paramRounding
	slots := r.ReportValues()
	for i, c := range r.schema.unroundedColumns {
		for row, slot, rowCount := 0, c.getSlot(0), c.countRows(slots); row < rowCount; row, slot = row+1, slot+len(c.fact.Fields) {
			if !core.IsUnrounded(slots[slot]) {
				continue
			}
			if rounding == nil {
				rounding = r.getRounding()
			}
			floor, step := c.field.SplitUnrounded(slots[slot])
			v, ok := rounding.thresholds[i].RoundStep(floor, step, c.field.Subdivisions)
			slots[slot] = validateRounded(c.field, floor, v, ok)
			if c.fact.IsList() && !core.Known(slots[slot]) {
				slots[c.fact.Slot] = unknown(CauseOf(slots[slot]), int64((row+1)*len(c.fact.Fields)+c.field.Slot))
				slots[slot] = c.field.Type.Min
			}
		}
	}
}

// exchangeFreshReadings keeps the unrounded reading of each fresh fact that has a new one in the frame, and puts the
// kept one back into the frame for the others, so that it is rounded under the params of each tick.
func (r *Readings) exchangeFreshReadings(isRestoring bool) {
	slots := r.ReportValues()
	for _, fact := range r.schema.unroundedFresh {
		cache := r.getCache()
		if cache.freshReadings == nil {
			cache.freshReadings = make([]int64, len(slots))
		}
		switch {
		case !core.Known(slots[fact.Slot]):
		case isRestoring || *r.findAge(fact) == 0:
			copy(cache.freshReadings[fact.Slot:], fact.Live(slots))
		default:
			copy(slots[fact.Slot:], fact.Live(cache.freshReadings))
		}
	}
}

// getFreshSlots returns slots that hold the current value of the fresh fact, unrounded if it can be.
func (r *Readings) getFreshSlots(fact *Fact) []int64 {
	if core.Known(r.frame.Get(fact.Slot)) && slices.Contains(r.schema.unroundedFresh, fact) {
		return r.cache.freshReadings
	}
	return r.ReportValues()
}

// formatReading is SaveValue for a reading of f. The text of an unrounded one has more digits, and parses to the same reading.
func formatReading(f *Field, v int64) string {
	if !core.IsUnrounded(v) {
		return SaveValue(f.Type, v)
	}
	const maxExtraDigits = 7
	floor, step := f.SplitUnrounded(v)
	number := big.NewRat(step, f.Subdivisions)
	number.Add(number, big.NewRat(floor, 1))
	return number.Quo(number, big.NewRat(fixed.Unit(f.Type.Scale), 1)).FloatString(f.Type.Scale + maxExtraDigits)
}
