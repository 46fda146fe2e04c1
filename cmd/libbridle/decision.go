package main

// #include "internal.h"
import "C"

import (
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/runtime"
)

// commandTemplate is the C representation of an option, without its object and argument values.
type commandTemplate struct {
	command C.bridle_command
	object  valueTemplate
	args    []valueTemplate
}

type valueTemplate struct {
	initial C.bridle_value
	scale   int
	members []*C.char
	idTable *ids.Table
}

func getKind(t *core.Type) C.bridle_kind {
	switch {
	case t.Kind == core.Bool:
		return C.BRIDLE_BOOL
	case t.Kind == core.Member:
		return C.BRIDLE_ENUM
	case t.Kind == core.ID:
		return C.BRIDLE_ID
	case t.Scale == 0:
		return C.BRIDLE_INT
	}
	return C.BRIDLE_FLOAT
}

func buildTemplates(program *core.Program) [][]commandTemplate {
	members := map[*core.Enum][]*C.char{}
	buildValueTemplate := func(name string, t *core.Type) valueTemplate {
		if t.Kind == core.Member && members[t.Enum] == nil {
			for _, member := range t.Enum.Members {
				members[t.Enum] = append(members[t.Enum], cNames.intern(member))
			}
		}
		return valueTemplate{C.bridle_value{name: cNames.intern(name), kind: getKind(t), member: cNames.intern("")}, t.Scale, members[t.Enum], t.IDs}
	}
	templates := make([][]commandTemplate, 1+len(program.Goals))
	templates[0] = []commandTemplate{buildTemplate(program.Fallback, buildValueTemplate)}
	for option := range program.Options {
		templates[1+option.Goal.Index] = append(templates[1+option.Goal.Index], buildTemplate(option, buildValueTemplate))
	}
	return templates
}

func buildTemplate(option *core.Option, buildValueTemplate func(string, *core.Type) valueTemplate) (f commandTemplate) {
	emptyText := cNames.intern("")
	f.command = C.bridle_command{
		goal: emptyText, option: emptyText, action: cNames.intern(option.Action.Name),
		object: C.bridle_value{name: emptyText, member: emptyText}, arg_count: C.size_t(len(option.Action.Params)),
	}
	for _, param := range option.Action.Params {
		f.args = append(f.args, buildValueTemplate(param.Name, &param.Type))
	}
	if option.Goal == nil {
		return f
	}
	f.command.goal, f.command.option = cNames.intern(option.Goal.Name), cNames.intern(option.Name)
	if loop := option.Goal.Loop; loop != nil && loop.List.Key != nil {
		f.object = buildValueTemplate(loop.List.Name, &loop.List.Key.Type)
	} else if loop != nil {
		f.object = buildValueTemplate(loop.List.Name, &core.Type{Kind: core.Number})
	}
	return f
}

func (f *valueTemplate) writeValue(out *C.bridle_value, v int64) {
	*out = f.initial
	out.integer, out.number = C.int64_t(v), C.double(v)
	switch {
	case f.scale > 0:
		out.integer, out.number = C.int64_t(fixed.Rescale(v, f.scale, 0)), C.double(fixed.ToFloat(v, f.scale))
	case f.members != nil:
		out.member = f.members[v]
	case f.idTable != nil:
		id := f.idTable.Decode(v)
		out.integer, out.number = C.int64_t(id.Bits), C.double(id.Bits)
		if id.IsNegative {
			out.number = C.double(out.integer)
		}
	}
}

// decisionView is the memory behind an agent's bridle_decision.
type decisionView struct {
	policy    *policy // for which the arrays are sized
	decision  cArray[C.bridle_decision]
	alongside cArray[C.bridle_command]
	args      cArray[C.bridle_value]

	activations      cArray[C.int64_t] // those of the commands alongside, then the started ones, then the halted ones
	activationBuffer []C.int64_t
}

func (v *decisionView) allocateFor(p *policy) {
	laneCount, maxArgCount := len(p.Program().Lanes), 1
	for _, action := range p.Program().Actions {
		maxArgCount = max(maxArgCount, len(action.Params))
	}
	v.policy = p
	v.decision.reserve(1)
	v.alongside.reserve(laneCount)
	v.args.reserve(laneCount*maxArgCount + 1)
}

func (v *decisionView) writeDecision(p *policy, d runtime.Decision) *C.bridle_decision {
	if v.policy != p {
		v.allocateFor(p)
	}
	out, unusedArgs := &v.decision.items[0], v.args.items
	out.tick, out.alongside, out.alongside_count = C.int64_t(d.Tick()), &v.alongside.items[0], 0
	for lane := range p.Program().Lanes {
		option, object, args := d.Lane(lane)
		if option == nil {
			continue
		}
		f, command := &p.templates[0][0], &out.command
		if option.Goal != nil {
			f = &p.templates[1+option.Goal.Index][option.Index]
		}
		if lane > 0 {
			command = &v.alongside.items[out.alongside_count]
			out.alongside_count++
		}
		*command = f.command
		command.args = &unusedArgs[0]
		if f.object.initial.kind != C.BRIDLE_NONE {
			f.object.writeValue(&command.object, object)
		}
		for i, arg := range args {
			f.args[i].writeValue(&unusedArgs[i], arg)
		}
		unusedArgs = unusedArgs[len(args):]
	}
	v.setActivations(out, d)
	return out
}

func (v *decisionView) setActivations(out *C.bridle_decision, d runtime.Decision) {
	numbers := v.activationBuffer[:0]
	for command := range d.Alongside() {
		numbers = append(numbers, C.int64_t(command.Activation))
	}
	startedIndex := len(numbers)
	for activation := range d.Started() {
		numbers = append(numbers, C.int64_t(activation))
	}
	haltedIndex := len(numbers)
	for activation := range d.Halted() {
		numbers = append(numbers, C.int64_t(activation))
	}
	v.activationBuffer = numbers
	v.activations.reserve(len(numbers) + 1) // so that an empty list at the end has a valid pointer
	items := v.activations.items
	copy(items, numbers)
	out.activation, out.alongside_activations = C.int64_t(d.Command().Activation), &items[0]
	out.started, out.started_count = &items[startedIndex], C.size_t(haltedIndex-startedIndex)
	out.halted, out.halted_count = &items[haltedIndex], C.size_t(len(numbers)-haltedIndex)
}

func (v *decisionView) free() {
	v.decision.free()
	v.alongside.free()
	v.args.free()
	v.activations.free()
}
