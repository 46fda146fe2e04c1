package facts

import (
	"slices"

	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// Report is the whole input of one tick: the facts, the history, and what the agent did on the previous tick.
type Report struct {
	Frame compiled.Frame
	// IsAbstention is true if the host could not read its sensors, so that nothing may be admitted.
	IsAbstention bool
}

// TakeReport makes the next tick's report, and drops the readings that are not held.
func (r *Readings) TakeReport(isAbstention bool) Report {
	if !r.isInFrame {
		r.takeTransient()
	}
	if r.schema.needsFinishing {
		r.finishReport()
	}
	r.hasPending, r.isInFrame = false, false
	r.schema.code.Run(r.frame)
	return Report{r.frame, isAbstention}
}

// finishReport does the work that only some policies need, after the transient readings are in the frame.
func (r *Readings) finishReport() {
	if r.schema.hasRetained {
		r.takeRetained()
	}
	if r.schema.unroundedColumns != nil {
		r.exchangeFreshReadings(false)
		r.roundReport()
	}
	r.releaseUnusedIDs()
}

// SetPrevious gives the next report what a lane did on the previous tick.
func (r *Readings) SetPrevious(lane core.Lane, previous *[core.LaneSlots]int64) {
	// One slot at a time, as they were written: wider loads would stall on those stores.
	for slot, v := range previous {
		r.frame.Set(int(lane)+slot, v)
	}
}

// SkipGap forgets every fact, and advances the history by one tick on which none is known. An event that is pending stays.
func (r *Readings) SkipGap() {
	for _, fact := range r.schema.program.Facts {
		r.frame.Set(fact.Slot, core.Unknown)
		if !fact.Event {
			r.values[fact.Slot] = core.Unknown
		}
	}
	clear(r.ages())
	r.schema.code.Run(r.frame)
}

// LastReport returns the report that TakeReport last made.
func (r *Readings) LastReport(isAbstention bool) Report { return Report{r.frame, isAbstention} }

// ReportValues returns the facts of the last report, laid out like their slots. It must not be changed.
func (r *Readings) ReportValues() []int64 { return r.frame.Slice(0, len(r.values)) }

// NewEvaluator returns the reference evaluator over a copy of the last report.
func (r *Readings) NewEvaluator() *core.Evaluator {
	return core.NewEvaluator(slices.Clone(r.frame.Slice(0, r.schema.program.Slots)))
}

// Checksum sums all that this stage derives from the readings.
func (r *Readings) Checksum() (sum int64) {
	for _, age := range r.ages() {
		sum += age
	}
	for _, history := range r.schema.program.Histories {
		sum += history.Type.GetBits(max(r.frame.Get(history.Slot), history.Type.Min-1))
	}
	return sum
}
