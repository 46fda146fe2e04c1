package prove

import (
	"fmt"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// timeline turns the encoding of one tick into a transition system, by giving each value of the previous tick a register.
// The encoders of two policies may share one.
type timeline struct {
	*arithmetic
	ceilings  map[string]int64 // by getHistoryKey
	idBound   int64
	registers map[string]*register
	// pending holds the work that gives the registers their next values. It may add more registers.
	pending []func()
	// namedInputs holds the inputs that two policies share.
	namedInputs map[string]value

	// Two policies speculatively share the registers with equal keys, except for unsharedKeys. That is valid if no run makes one
	// of mismatches true.
	unsharedKeys map[string]bool
	mismatches   []mismatch
	// mergePoints holds the guards of the first of two policies, and mergedWires what stands for those of the second.
	mergePoints map[mergePoint]aig.Wire
	mergedWires map[aig.Wire]aig.Wire
}

// registerSpec declares a register.
type registerSpec struct {
	key, name string
	valueType core.Type
	initial   int64
	isTotal   bool // it is never unknown
	owner     int  // the number of the goal whose choice it holds, or zero
}

type register struct {
	current, next value
	creator       *encoder
}

// mismatch holds the condition that two policies give a shared register different next values.
type mismatch struct {
	key     string
	differs aig.Wire
}

func newTimeline(budget Budget, programs ...*core.Program) *timeline {
	m := newArithmetic(budget)
	m.system = aig.NewSystem(m.Circuit)
	return &timeline{arithmetic: m, ceilings: computeCeilings(budget, programs), idBound: computeIDBound(programs),
		registers: map[string]*register{}, namedInputs: map[string]value{}}
}

// getNamedInput returns the input with name, which create makes on the first call.
func (t *timeline) getNamedInput(name string, create func() value) value {
	v, exists := t.namedInputs[name]
	if !exists {
		v = create()
		t.namedInputs[name] = v
	}
	return v
}

// addRegister returns the value that encodeNext had on the previous tick. encodeNext is called by finishRegisters.
func (e *encoder) addRegister(spec registerSpec, encodeNext func() value) value {
	t := e.timeline
	spec.valueType = e.narrowID(spec.valueType)
	key := fmt.Sprint(spec.key, " ", spec.valueType.Kind, spec.valueType.Min, spec.valueType.Max, spec.initial, spec.isTotal)
	r := t.registers[key]
	if r != nil && r.creator != e && !t.unsharedKeys[key] {
		t.pending = append(t.pending, func() { e.compareNext(key, r, spec, encodeNext()) })
		return r.current
	}
	r = &register{current: t.newLatches(spec), creator: e}
	if t.registers[key] == nil {
		t.registers[key] = r
	}
	t.pending = append(t.pending, func() {
		r.next = e.normalizeNext(spec, encodeNext())
		t.connectLatches(r)
	})
	return r.current
}

func getDefaultValue(t core.Type) int64 { return min(max(0, t.Min), t.Max) }

// getStoredInitial returns the value that the register holds at first, beside the flag that tells whether it is known.
func (s registerSpec) getStoredInitial() int64 {
	if !core.Known(s.initial) {
		return getDefaultValue(s.valueType)
	}
	return s.initial
}

func (t *timeline) newLatches(spec registerSpec) value {
	v := value{known: aig.True}
	if !spec.isTotal {
		v.known = t.NewInput().NegateIf(core.Known(spec.initial))
	}
	if spec.valueType.Kind == core.Bool {
		v.truth = t.NewInput().NegateIf(spec.initial == 1)
	} else {
		v.number = t.newVariableFrom(spec.valueType.Min, spec.valueType.Max, spec.getStoredInitial())
	}
	for _, w := range t.listValueWires(v) {
		if w.GetGateIndex() != 0 {
			t.system.AddLatch(spec.name, w).Owner = spec.owner
		}
	}
	if word := findWord(v.number); word != nil {
		word.Name = spec.name
	}
	return v
}

// listValueWires returns the known flag of v, and then its truth or its bits.
func (t *timeline) listValueWires(v value) []aig.Wire {
	if v.constant == nil {
		return []aig.Wire{v.known, v.truth}
	}
	return append([]aig.Wire{v.known}, t.buildBits(v.number)...)
}

// normalizeNext gives an unknown value fixed bits, so that equal states have equal latches.
func (e *encoder) normalizeNext(spec registerSpec, v value) value {
	if spec.isTotal {
		v.known = aig.True
	}
	if spec.valueType.Kind == core.Bool {
		return value{known: v.known, truth: e.And(v.known, v.truth)}
	}
	return value{known: v.known, number: e.selectNumber(v.known, v.number, constantNumber(spec.getStoredInitial()))}
}

func (t *timeline) connectLatches(r *register) {
	next := t.listValueWires(r.next)
	for i, w := range t.listValueWires(r.current) {
		if w.GetGateIndex() != 0 {
			t.system.FindLatch(w).Next = aig.BitVector(next).GetBit(i).NegateIf(w.IsNegated())
		}
	}
	word := findWord(r.current.number)
	if word == nil {
		return
	}
	word.NextBits = t.buildBits(r.next.number).FitTo(aig.NewInterval(word.Min, word.Max))
	sum, isExact := t.toSum(r.next.number)
	if !isExact {
		sum = aig.Sum{Addends: []aig.Addend{{Factor: 1, Term: &aig.Term{Bits: word.NextBits}}}}
	}
	word.Next = sum
}

func (e *encoder) compareNext(key string, r *register, spec registerSpec, next value) {
	next = e.normalizeNext(spec, next)
	differs := e.Or(e.Xor(next.known, r.next.known), e.areValuesEqual(spec.valueType, next, r.next).Not())
	if differs != aig.False {
		e.timeline.mismatches = append(e.timeline.mismatches, mismatch{key, differs})
	}
}

// finishRegisters gives every register its next value. It must be called before the system is checked.
func (t *timeline) finishRegisters() {
	for len(t.pending) > 0 {
		work := t.pending[0]
		t.pending = t.pending[1:]
		work()
	}
}

// addLatch returns the value that encodeNext had on the previous tick, or false on the first. No other policy shares it.
func (e *encoder) addLatch(name string, encodeNext func() aig.Wire) aig.Wire {
	latch := e.system.AddLatch(name, e.NewInput())
	e.timeline.pending = append(e.timeline.pending, func() { latch.Next = encodeNext() })
	return latch.Current
}

// getSharedInput returns an input from create. In a transition system, the calls with one name share it.
func (e *encoder) getSharedInput(name string, create func() value) value {
	if e.timeline == nil {
		return create()
	}
	return e.timeline.getNamedInput(name, create)
}

func (e *encoder) getSharedFlag(name string) aig.Wire {
	return e.getSharedInput(name, func() value { return value{truth: e.NewInput()} }).truth
}
