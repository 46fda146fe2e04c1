package facts

import (
	"sync"

	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// Schema is a policy's facts, grouped by how a tick takes their readings.
type Schema struct {
	program *core.Program
	code    compiled.Code // all that depends on the report alone
	layout  compiled.Layout

	// pairedSlots counts the transient single values that come first. They are moved in pairs, and left out of transient.
	pairedSlots     int
	transient, held segments
	events          segments
	fresh           []*Fact
	hasRetained     bool // some fact is not transient
	needsFinishing  bool // hasRetained is true, or some fact holds an id or is compared with a param
	hasUnpaired     bool // some fact is not among the paired slots

	idColumns      []idColumn
	recordedLength int
	// unroundedColumns are compared with params, and unroundedFresh holds the fresh facts among them.
	unroundedColumns []column
	unroundedFresh   []*Fact
	paramSlots       []int
	defaultRounding  *paramRounding

	noReadings       []int64     // the readings of an agent that has been given none
	slotRanges       []slotRange // of each fact
	lists            []*Fact
	segments         segments // all facts, in order
	notGivenDetails  []string // the commonest refusal of each fact
	paramIndexes     map[*core.History]int
	overrides        compiled.Register // a bit for each param
	durableHistories func() []durableHistory
}

type slotRange struct {
	slot  int
	low   int64
	width uint64
}

// segment is consecutive facts that are copied in one step: some single values, or one list.
type segment struct {
	start, end  int
	list        *Fact
	isTransient bool
}

// live returns the part of values that the segment's facts now use.
func (s *segment) live(values []int64) []int64 {
	if s.list != nil {
		return s.list.Live(values)
	}
	return values[s.start:s.end]
}

type segments []segment

func (all segments) add(fact *Fact) segments {
	added := segment{fact.Slot, fact.Slot + 1, nil, isTransient(fact)}
	last := len(all) - 1
	switch {
	case fact.IsList():
		added.list = fact
	case last >= 0 && all[last].list == nil && all[last].end == fact.Slot && all[last].isTransient == added.isTransient:
		all[last].end++
		return all
	}
	return append(all, added)
}

// isTransient reports whether a fact's reading replaces any earlier one, and lasts for one tick.
func isTransient(fact *Fact) bool { return !fact.Held && fact.Fresh == 0 && !fact.Event }

// maxPairedSlots is where moving slots in pairs stops being faster than a call to copy.
const maxPairedSlots = 64

// Compile groups the facts, and compiles their history. It comes before any other stage's Compile, and Finish after the last.
func Compile(program *core.Program, builder *compiled.Builder) *Schema {
	s := &Schema{program: program, noReadings: make([]int64, program.ReportSlots), paramIndexes: map[*core.History]int{}}
	s.durableHistories = sync.OnceValue(s.findDurableHistories)
	canPair := func(i int) bool { return isTransient(program.Facts[i]) && !program.Facts[i].IsList() }
	for s.pairedSlots+1 < min(len(program.Facts), maxPairedSlots) && canPair(s.pairedSlots) && canPair(s.pairedSlots+1) {
		s.pairedSlots += 2
	}
	s.hasUnpaired = s.pairedSlots < len(program.Facts)
	for _, fact := range program.Facts {
		s.addFact(fact)
		builder.Preset(fact.Slot, core.Unknown)
	}
	s.idColumns, s.recordedLength = listIDColumns(program)
	s.prepareParamRounding()
	s.needsFinishing = s.hasRetained || program.IDs != nil || s.unroundedColumns != nil
	builder.CopyPreviousValues(program.Histories)
	builder.GroupFolds(listEagerExpressions(program))
	for _, history := range program.Histories {
		builder.Track(history)
		if history.Kind == core.Param {
			s.paramIndexes[history] = len(s.paramIndexes)
		}
	}
	s.overrides = builder.Allocate((len(s.paramIndexes) + 63) / 64)
	return s
}

// listEagerExpressions returns the expressions whose folds each tick evaluates: all but those of orders and invariants.
func listEagerExpressions(program *core.Program) (all []*core.Expr) {
	for _, history := range program.Histories {
		all = append(all, history.When, history.Value)
	}
	for _, goal := range program.Goals {
		all = append(all, goal.ListExpressions()...)
	}
	return all
}

func (s *Schema) addFact(fact *Fact) {
	if !fact.Event {
		s.noReadings[fact.Slot] = core.Unknown
	}
	s.notGivenDetails = append(s.notGivenDetails, describeUnknown(fact, core.Unknown))
	s.slotRanges = append(s.slotRanges, slotRange{fact.Slot, fact.Type.Min, uint64(fact.SlotType().Max - fact.Type.Min)})
	s.segments, s.hasRetained = s.segments.add(fact), s.hasRetained || !isTransient(fact)
	if fact.IsList() {
		s.lists = append(s.lists, fact)
	}
	switch {
	case fact.Fresh > 0:
		s.fresh = append(s.fresh, fact)
	case fact.Held:
		s.held = s.held.add(fact)
	case fact.Event:
		s.events = s.events.add(fact)
	case fact.Slot >= s.pairedSlots:
		s.transient = s.transient.add(fact)
	}
}

// Finish takes the code that all stages have added to builder for the report.
func (s *Schema) Finish(builder *compiled.Builder) { s.code, s.layout = builder.Finish() }
