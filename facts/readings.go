package facts

import (
	"unsafe"

	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// Readings is one agent's facts: the readings for its next tick, and the report of its last.
type Readings struct {
	schema *Schema
	frame  compiled.Frame
	// values is laid out like the facts' slots. The ages of the fresh facts follow it, within its capacity.
	values []int64
	cache  *readingsCache // nil until it is needed

	hasPending bool // values may hold the reading of a transient fact
	isInFrame  bool // a binding has written the transient facts straight into the frame
}

// NewReadings starts with no fact known.
func (s *Schema) NewReadings() Readings {
	return Readings{schema: s, frame: s.layout.NewFrame(), values: append(make([]int64, 0, len(s.noReadings)+len(s.fresh)), s.noReadings...)}
}

// Values returns the readings for the next tick, laid out like the facts' slots. Whatever is stored there must come from
// a From function, before the next tick. Use Set for an event.
func (r *Readings) Values() []int64 {
	r.hasPending = true
	return r.values
}

// Set gives a fact's reading, or makes a list unknown. An event stays true once a reading is, and else unknown once one is.
func (r *Readings) Set(fact *Fact, reading int64) {
	if pending := r.values[fact.Slot]; !fact.Event || reading == 1 || pending == 0 {
		r.Values()[fact.Slot] = reading
	}
}

// Replace is Set without regard to earlier readings. core.Unknown means that there is none.
func (r *Readings) Replace(fact *Fact, reading int64) {
	if reading == core.Unknown {
		reading = r.schema.noReadings[fact.Slot]
	}
	r.Values()[fact.Slot] = reading
}

// MarkUnreadable makes a fact unknown, because a message that could have carried it could not be read.
func (r *Readings) MarkUnreadable(fact *Fact) { r.Set(fact, Unknown(Unreadable)) }

// Segments yields the readings for the next tick, as runs of slots with the index of their first.
// It leaves out the slots of a list that hold no object. The suffixes of ids follow the facts' slots.
func (r *Readings) Segments(yield func(firstSlot int, values []int64) bool) {
	for i := range r.schema.segments {
		s, values := &r.schema.segments[i], r.values
		if s.isTransient && r.isInFrame {
			values = r.ReportValues()
		}
		if !yield(s.start, s.live(values)) {
			return
		}
	}
	r.yieldSuffixes(yield)
}

// Load replaces all readings with those in values, which are laid out as Segments yields them.
// It reports whether each is in range or unknown. If not, it changes nothing.
func (r *Readings) Load(values []int64) bool {
	for i, bounds := range r.schema.slotRanges {
		if v := values[bounds.slot]; uint64(v-bounds.low) > bounds.width && core.Known(v) && !r.schema.program.Facts[i].AcceptsReading(v) {
			return false
		}
	}
	for _, list := range r.schema.lists {
		objects, width := list.Live(values)[1:], len(list.Fields)
		for i := 0; i < width && len(objects) > 0; i++ {
			low, high := list.Fields[i].Type.Min, list.Fields[i].Type.Max
			for at := i; at < len(objects); at += width {
				if (objects[at] < low || objects[at] > high) && !list.Fields[i].AcceptsReading(objects[at]) {
					return false
				}
			}
		}
	}
	copySegments(r.schema.segments, r.Values(), values)
	r.loadIDs(values)
	return true
}

func copySegments(all segments, to, from []int64) {
	for i := range all {
		copy(to[all[i].start:], all[i].live(from))
	}
}

func (r *Readings) clearSegments(all segments) {
	for _, s := range all {
		copy(r.values[s.start:s.end], r.schema.noReadings[s.start:s.end])
	}
}

func (r *Readings) ages() []int64 { return r.values[len(r.values):cap(r.values)] }

// findAge returns the number of ticks since the last reading of a fresh fact, and nil for any other fact.
func (r *Readings) findAge(fact *Fact) *int64 {
	for i := 0; fact.Fresh > 0 && i < len(r.schema.fresh); i++ {
		if r.schema.fresh[i] == fact {
			return &r.ages()[i]
		}
	}
	return nil
}

var unknownPair = [2]int64{core.Unknown, core.Unknown}

// takeTransient moves the readings that last for one tick into the frame.
func (r *Readings) takeTransient() {
	from, to := unsafe.Pointer(unsafe.SliceData(r.values)), unsafe.Pointer(unsafe.SliceData(r.ReportValues()))
	for offset, end := 0, r.schema.pairedSlots*8; offset < end; offset += 16 {
		*(*[2]int64)(unsafe.Add(to, offset)) = *(*[2]int64)(unsafe.Add(from, offset))
		*(*[2]int64)(unsafe.Add(from, offset)) = unknownPair
	}
	if r.schema.hasUnpaired {
		copySegments(r.schema.transient, r.ReportValues(), r.values)
		r.clearSegments(r.schema.transient)
	}
}

// takeRetained copies the held, event and fresh readings into the frame, and ages the fresh facts that have none.
func (r *Readings) takeRetained() {
	slots := r.ReportValues()
	copySegments(r.schema.held, slots, r.values)
	copySegments(r.schema.events, slots, r.values)
	r.clearSegments(r.schema.events)
	for i, fact := range r.schema.fresh {
		age, previous := &r.ages()[i], slots[fact.Slot]
		switch reading := r.values[fact.Slot]; {
		case reading != core.Unknown:
			if fact.IsList() {
				copy(slots[fact.Slot:], fact.Live(r.values))
			}
			slots[fact.Slot], r.values[fact.Slot], *age = reading, core.Unknown, 0
		case !core.Known(previous) && CauseOf(previous) != Stale:
			slots[fact.Slot] = core.Unknown
		default:
			*age++
			if *age > fact.Fresh {
				slots[fact.Slot] = unknown(Stale, *age)
			}
		}
	}
}
