package facts

import "github.com/bridle/bridle/internal/lang/core"

// List fills the reading of a list, one object at a time.
type List struct {
	fact       *Fact
	readings   []int64
	addedCount int64
}

// List resets the reading of fact to an empty list, and returns its builder.
func (r *Readings) List(fact *Fact) List { return NewList(fact, r.Values()) }

// NewList starts an empty list in values, which are laid out like the facts' slots.
func NewList(fact *Fact, values []int64) List {
	values[fact.Slot] = 0
	return List{fact: fact, readings: values}
}

// Add appends an object: a value from a From function for each field. One invalid field makes the list unknown.
func (l *List) Add(object []int64) {
	fact, length := l.fact, &l.readings[l.fact.Slot]
	l.addedCount++
	if !core.Known(*length) && CauseOf(*length) != Overfull {
		return
	}
	for i, v := range object {
		if !core.Known(v) {
			*length = unknown(CauseOf(v), l.addedCount*int64(len(object))+int64(i))
			return
		}
	}
	switch {
	case l.addedCount <= fact.Type.Max:
		row := fact.Object(l.readings, int(*length))[:len(object)]
		for i, v := range object { //nolint:staticcheck // a call to copy costs more than these few values
			row[i] = v
		}
		*length++
	case fact.Keep == nil:
		*length = unknown(Overfull, l.addedCount)
	default:
		*length = fact.SlotType().Max
		l.replaceWorst(object)
	}
}

// replaceWorst drops the lowest-ranked of the list's objects and object (the last on a tie), and preserves the order of the others.
func (l *List) replaceWorst(object []int64) {
	fieldCount, sign := len(object), 1-2*core.Truth(l.fact.KeepMax)
	objects := l.fact.Live(l.readings)[1:]
	start := l.fact.FindWorstRow(l.readings) * fieldCount
	if keep := l.fact.Keep; sign*keep.GetOrdinal(object[keep.Slot]) < sign*keep.GetOrdinal(objects[start+keep.Slot]) {
		copy(objects[start:], objects[start+fieldCount:])
		copy(objects[len(objects)-fieldCount:], object)
	}
}

// markTruncated records that objects were dropped before these were added. It has an effect only on a full list with "keep".
func (l *List) markTruncated() {
	if l.readings[l.fact.Slot] == l.fact.Type.Max {
		l.readings[l.fact.Slot] = l.fact.SlotType().Max
	}
}
