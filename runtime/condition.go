package runtime

import (
	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
)

// Condition is a compiled expression over the ticks of a policy. It is immutable, and is for Bridle's own tools.
//
// Evaluation has two steps, so that ticks can be replayed in parallel although history is sequential:
// AppendInputs copies what the condition reads from a tick, and a Matcher takes those inputs in tick order.
type Condition struct {
	checked   *policylang.Condition
	policy    *Policy
	schema    *facts.Schema
	truth     compiled.Register
	readLanes []int // those that the policy does not report itself
}

// CompileCondition checks text as a guard of the policy would be checked. The error is of type Problems.
func (p *Policy) CompileCondition(text string) (*Condition, error) {
	checked, err := policylang.CheckCondition(p.program, core.Decode("condition", text))
	if err != nil {
		return nil, err
	}
	builder := compiled.NewBuilder(checked.Program)
	c := &Condition{checked: checked, policy: p, schema: facts.Compile(checked.Program, builder)}
	c.truth = builder.Truths(checked.Expr)
	c.schema.Finish(builder)
	for i, lane := range p.program.Lanes {
		for _, slot := range checked.InputSlots {
			if slot >= int(lane) && slot < int(lane)+core.LaneSlots {
				c.readLanes = append(c.readLanes, i)
				break
			}
		}
	}
	return c, nil
}

// NeedsDecisions reports whether c reads more of a tick than Agent.AdoptTick computes.
func (c *Condition) NeedsDecisions() bool { return c.checked.NeedsDecisions }

// ReportLanes adds the previous choices that c reads to the next report of a. Call it from Recorder.Readings.
func (c *Condition) ReportLanes(a *Agent) {
	for _, i := range c.readLanes {
		a.readings.SetPrevious(a.policy.program.Lanes[i], &a.lanes[i].previous)
	}
}

// AppendInputs appends what c reads from the report of d to inputs.
func (c *Condition) AppendInputs(inputs []int64, d Decision) []int64 {
	slots := d.agent.readings.LastReport(false).Frame.Slice(0, c.policy.program.Slots)
	for _, slot := range c.checked.InputSlots {
		inputs = append(inputs, slots[slot])
	}
	for _, list := range c.checked.InputLists {
		inputs = append(inputs, list.Live(slots)...)
	}
	return inputs
}

// Matcher evaluates a condition on consecutive ticks, and keeps the history that only the condition has.
type Matcher struct {
	condition *Condition
	readings  facts.Readings
	slots     []int64
}

// NewMatcher returns a matcher whose next tick is tick. It takes over the history of previous, which may be nil.
// Any other history starts as after a gap, unless tick is 0.
func (c *Condition) NewMatcher(previous *Matcher, tick int64) *Matcher {
	m := &Matcher{condition: c, readings: c.schema.NewReadings()}
	m.slots = m.readings.LastReport(false).Frame.Slice(0, c.checked.Program.Slots)
	var saved facts.Saved
	if previous != nil {
		saved = previous.readings.Save()
	}
	m.readings.Restore(saved, tick > 0)
	return m
}

// MatchTick reports whether the condition is known to be true on the tick whose inputs start inputs. It returns the remaining inputs.
func (m *Matcher) MatchTick(inputs []int64) (isTrue bool, rest []int64) {
	checked := m.condition.checked
	for i, slot := range checked.InputSlots {
		m.slots[slot] = inputs[i]
	}
	inputs = inputs[len(checked.InputSlots):]
	for _, list := range checked.InputLists {
		m.slots[list.Slot] = inputs[0]
		inputs = inputs[copy(list.Live(m.slots), inputs):]
	}
	return m.readings.TakeReport(false).Frame.Get(m.condition.truth) != 0, inputs
}

// SkipGap advances the history by one tick on which no fact is known, as Agent.Restart does.
func (m *Matcher) SkipGap() {
	for _, fact := range m.condition.policy.program.Facts {
		m.slots[fact.Slot] = core.Unknown
	}
	m.readings.SkipGap()
}
