package prove

import (
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// commandKey identifies a command, but for its arguments.
type commandKey struct {
	isAlongside  bool
	action, list string
	row          int
}

// command holds the condition that a policy gives a command on this tick, and its arguments.
type command struct {
	isGiven aig.Wire
	action  *core.Action
	args    []value
}

// encodeCommands returns the commands that the policy can give, and their keys in file order.
func (c *choiceEncoder) encodeCommands() (commands map[commandKey]command, keys []commandKey) {
	commands = map[commandKey]command{}
	addChoice := func(key commandKey, choice command) {
		earlier, exists := commands[key]
		if !exists {
			commands[key], keys = choice, append(keys, key)
			return
		}
		for i, arg := range choice.args {
			choice.args[i] = c.selectValue(earlier.isGiven, earlier.args[i], arg)
		}
		choice.isGiven = c.Or(earlier.isGiven, choice.isGiven)
		commands[key] = choice
	}
	for option := range c.program.Options {
		for row := range c.getObjects(option.Goal) {
			key, choice := commandKey{option.Goal.Lane != 0, option.Action.Name, "", row}, command{c.isChosen(option, row), option.Action, nil}
			if option.Goal.Loop != nil {
				key.list = option.Goal.Loop.List.Name
			}
			for _, param := range option.Action.Params {
				choice.args = append(choice.args, c.bindChoice(option, row).slots[param.Slot])
			}
			addChoice(key, choice)
		}
	}
	fallback := command{c.runsFallback(), c.program.Fallback.Action, nil}
	for _, arg := range c.program.Fallback.Args {
		fallback.args = append(fallback.args, c.encode(arg, nil))
	}
	addChoice(commandKey{action: fallback.action.Name}, fallback)
	return commands, keys
}

// encodeDifference returns the condition that the two policies of m give different commands on this tick.
func (m *model) encodeDifference() aig.Wire {
	oldCommands, oldKeys := m.policies[0].encodeCommands()
	newCommands, newKeys := m.policies[1].encodeCommands()
	differs := aig.False
	for _, key := range oldKeys {
		a := oldCommands[key]
		if b, exists := newCommands[key]; exists {
			differs = m.Or(differs, m.Xor(a.isGiven, b.isGiven), m.And(a.isGiven, m.source.areArgumentsEqual(a, b).Not()))
		} else {
			differs = m.Or(differs, a.isGiven)
		}
	}
	for _, key := range newKeys {
		if _, exists := oldCommands[key]; !exists {
			differs = m.Or(differs, newCommands[key].isGiven)
		}
	}
	return differs
}

// areArgumentsEqual compares the arguments of a and b by their names.
func (e *encoder) areArgumentsEqual(a, b command) aig.Wire {
	areEqual := aig.NewConstant(len(a.args) == len(b.args))
	for i, param := range a.action.Params {
		j := slices.Index(core.Names(b.action.Params), param.Name)
		if j < 0 || b.action.Params[j].Type.Kind != param.Type.Kind {
			return aig.False
		}
		x, y, other := a.args[i], b.args[j], b.action.Params[j].Type
		switch param.Type.Kind {
		case core.Member:
			y.known = aig.True
			y = e.convertValue(y, other, param)
			areEqual = e.And(areEqual, y.known)
		case core.Number:
			x.number, y.number = scaleUp(x.number, other.Scale-param.Type.Scale), scaleUp(y.number, param.Type.Scale-other.Scale)
		default:
		}
		areEqual = e.And(areEqual, e.areValuesEqual(param.Type, x, y))
	}
	return areEqual
}
