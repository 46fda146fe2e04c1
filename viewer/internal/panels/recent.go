package panels

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

// RecentTicks is the capacity of Recent. The panels depend on no earlier tick, so they are the same after any seek.
const RecentTicks = 200

// Recent is a ring buffer of the last ticks, for marking changes and plotting facts.
type Recent struct {
	// Arrivals, if set, gives the standing orders their ticks.
	Arrivals *Arrivals

	sources    *sourceIndex
	policy     *runtime.Policy
	summaries  [RecentTicks]tickSummary
	addedCount int

	report, previousReport []int64
}

type tickSummary struct {
	tick    int64
	goal    string
	values  []int64         // of each fact, or a list's length
	answers []orders.Answer // those that refuse an order, or report that it lapsed
}

// Clear removes every tick, and keeps the allocated memory.
func (r *Recent) Clear() { r.policy, r.addedCount = nil, 0 }

// Add appends the next tick.
func (r *Recent) Add(d runtime.Decision) {
	r.previousReport, r.report = r.report, r.previousReport[:0]
	r.report = append(r.report, d.Report()...)
	if !IsSamePolicy(r.policy, d.Policy()) {
		r.previousReport = nil
		r.remapFacts(d.Policy().Program().Facts)
	}
	if r.policy != d.Policy() {
		r.policy, r.sources = d.Policy(), newSourceIndex(d.Policy().Program())
	}
	m := &r.summaries[r.addedCount%RecentTicks]
	*m = tickSummary{tick: d.Tick(), goal: d.Goal(), values: m.values[:0]}
	facts, report := r.policy.Program().Facts, r.report
	values := slices.Grow(m.values, len(facts))[:len(facts)]
	for i, fact := range facts {
		values[i] = report[fact.Slot]
		if fact.IsList() && core.Known(values[i]) {
			values[i] = int64(fact.Len(report))
		}
	}
	m.values = values
	for _, answer := range d.Orders() {
		if answer.Status != orders.Accepted {
			m.answers = append(m.answers, answer)
		}
	}
	r.addedCount++
}

// remapFacts reindexes the stored values for facts. A fact keeps its history if its name and type are unchanged.
func (r *Recent) remapFacts(facts []*core.Fact) {
	for ticksAgo := range r.Len() {
		m := r.summaryAt(ticksAgo)
		values := slices.Repeat([]int64{core.Unknown}, len(facts))
		for _, fact := range facts {
			if old := r.policy.Program().Fact(fact.Name); old != nil && isSameType(old.Type, fact.Type) {
				values[fact.Index] = m.values[old.Index]
			}
		}
		m.values = values
	}
}

func isSameType(a, b core.Type) bool {
	return a.Kind == b.Kind && a.Scale == b.Scale && (a.Enum == nil || slices.Equal(a.Enum.Members, b.Enum.Members))
}

// IsSamePolicy reports whether previous, which may be nil, has the rules of current. A replay may load one policy more than once.
func IsSamePolicy(previous, current *runtime.Policy) bool {
	return previous == current || previous != nil && previous.HasSameSources(current)
}

// Policy returns the policy of the last tick.
func (r *Recent) Policy() *runtime.Policy { return r.policy }

// Len is the number of ticks held.
func (r *Recent) Len() int { return min(r.addedCount, RecentTicks) }

func (r *Recent) summaryAt(ticksAgo int) *tickSummary {
	return &r.summaries[(r.addedCount-1-ticksAgo)%RecentTicks]
}

// Goal returns the main goal ticksAgo ticks ago.
func (r *Recent) Goal(ticksAgo int) string { return r.summaryAt(ticksAgo).goal }

// Value returns the value of fact ticksAgo ticks ago, and whether it was known. For a list it is the length.
func (r *Recent) Value(fact *core.Fact, ticksAgo int) (value int64, known bool) {
	value = r.summaryAt(ticksAgo).values[fact.Index]
	return value, core.Known(value)
}

func (r *Recent) hasChanged(fact *core.Fact) bool {
	return r.previousReport != nil && !slices.Equal(fact.Live(r.previousReport), fact.Live(r.report))
}
