package goals

import (
	"math/bits"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// Admissible is the admissible set of one tick. It is valid until the agent's next report.
type Admissible struct {
	rules *Rules
	Frame compiled.Frame
}

// Choice is an option, and the index of its object in the goal's list.
type Choice struct {
	Option *core.Option
	Row    int
}

// Candidate is a goal, its best object, and the options that are left for that object. It is empty if it has no options.
type Candidate struct {
	Goal    *core.Goal
	Row     int
	Options uint64
}

// Admit returns the admissible set of a report.
func (r *Rules) Admit(report facts.Report) Admissible {
	if !r.isGateOnly || report.IsAbstention {
		r.computeSet(report)
	}
	return Admissible{r, report.Frame}
}

// LastAdmitted returns the set that Admit returned for report.
func (r *Rules) LastAdmitted(report facts.Report) Admissible { return Admissible{r, report.Frame} }

func (r *Rules) computeSet(report facts.Report) {
	frame := report.Frame
	set := Set(frame.Slice(r.set, len(r.all)))
	if report.IsAbstention {
		clear(set)
		frame.Set(r.blocker, 0)
		return
	}
	for i, dependent := range r.dependent {
		word := frame.Get(r.gates+i) & r.all[i]
		for remaining := uint64(word & dependent); remaining != 0; remaining &= remaining - 1 {
			if bit := bits.TrailingZeros64(remaining); !r.goals[i*64+bit].admit(frame) {
				word &^= 1 << bit
			}
		}
		set[i] = word
	}
	for _, group := range r.groups {
		if uint64(set[group.word])&group.goals != 0 {
			set[group.word] &^= int64(group.goals &^ group.admit(frame))
		}
	}
	frame.Set(r.blocker, 0)
	for _, v := range r.vitals {
		if set.Has(v.goal) || frame.Get(r.gates+v.excludedBit>>6)>>(v.excludedBit&63)&1 != 0 || v.excluded != nil && v.excluded.IsTrue(frame) {
			continue
		}
		set.removeFrom(v.goal)
		frame.Set(r.blocker, int64(v.goal+1))
		break
	}
}

// admit reports whether a goal with no list has an admissible option.
func (r *rule) admit(frame compiled.Frame) bool {
	r.optionsCode.Run(frame)
	return frame.Get(r.options) != 0
}

// Goals returns the goals that have an admissible choice.
func (a Admissible) Goals() Set { return a.Frame.Slice(a.rules.set, len(a.rules.all)) }

// Word returns the 64 goals of Goals from index*64 on.
func (a Admissible) Word(index int) uint64 { return uint64(a.Frame.Get(a.rules.set + index)) }

// Has reports whether goal has an admissible choice.
func (a Admissible) Has(goal *core.Goal) bool { return a.Word(goal.Index>>6)>>(goal.Index&63)&1 != 0 }

// OptionFilter removes options by a test of each choice.
type OptionFilter interface {
	// KeepOptions returns those of options that pass, for the object of goal at row.
	KeepOptions(admissible Admissible, goal *core.Goal, row int, options uint64) uint64
}

// FindBest returns the best object of an admissible goal that has an admissible option in allowed.
// An option in filtered must also pass filter.
func (a Admissible) FindBest(goal *core.Goal, allowed, filtered uint64, filter OptionFilter) Candidate {
	r := &a.rules.goals[goal.Index]
	if r.objects != nil {
		return r.objects.findBest(a, allowed, filtered, filter)
	}
	options := uint64(a.Frame.Get(r.options)) & allowed
	if options&filtered != 0 {
		options = options&^filtered | filter.KeepOptions(a, goal, 0, options&filtered)
	}
	return Candidate{goal, 0, options}
}

// Object returns the key of a choice's object, or its index if the list has no key, or zero if the goal has no list.
func (a Admissible) Object(goal *core.Goal, row int) int64 {
	if objects := a.rules.goals[goal.Index].objects; objects != nil && goal.Loop.List.Key != nil {
		return objects.keys.Get(a.Frame, row*objects.stride)
	}
	return int64(row)
}

// Bind puts a choice's object in focus, and returns its arguments in the slots of its action.
func (a Admissible) Bind(choice Choice) []int64 {
	option := choice.Option
	r := &a.rules.goals[option.Goal.Index]
	if r.Loop != nil {
		a.Frame.Focus(r.Loop, choice.Row)
	}
	if len(option.Args) == 0 {
		return nil
	}
	args := a.Frame.Slice(option.Action.Params[0].Slot, len(option.Args))
	if option.Literals >= 0 {
		copy(args, option.LiteralArgs(a.rules.program.Literals))
		return args
	}
	r.argsCode.Run(a.Frame)
	for i, register := range r.args[option.Index] {
		args[i] = a.Frame.Get(register)
	}
	return args
}
