package page

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/internal/panels"
)

// schema is the names that a search can read under one policy.
type schema struct {
	Variables []variable
	Enums     map[string][]string
	Goals     map[string][]string // the options of each goal
}

// variable is a fact, a state, a param, a let or a field of an object.
type variable struct {
	Name   string
	Type   string     // "bool", "number", "list", or "enum " and the enum's name
	Fields []variable `json:",omitempty"`
	// Source is set for a let that has no single decimal value, such as a quotient. The script evaluates it.
	Source string `json:",omitempty"`
}

// valueEncoder collects what the page's search reads.
type valueEncoder struct {
	schemas []*schema
	// ticks holds, for each tick, the index of its schema, the choices that "doing" matches, and the value of each variable.
	ticks   [][]any
	policy  *runtime.Policy
	scalars []core.NamedValue
}

func (s *schema) newVariable(name string, t core.Type) variable {
	switch t.Kind {
	case core.Bool:
		return variable{Name: name, Type: "bool"}
	case core.Member:
		s.Enums[t.Enum.Name] = t.Enum.Members
		return variable{Name: name, Type: "enum " + t.Enum.Name}
	default:
		return variable{Name: name, Type: "number"}
	}
}

// listScalars returns the states, the params and the lets of program, and the fields of the lets that are objects.
func listScalars(program *core.Program) (scalars []core.NamedValue) {
	for _, h := range panels.ListVariables(program) {
		scalars = append(scalars, core.NamedValue{Name: h.Name, Value: core.NewSlot(h.Type, h.Slot)})
	}
	for _, let := range program.Lets {
		scalars = append(scalars, *let)
		for _, field := range let.ListFields() {
			scalars = append(scalars, core.NamedValue{Name: let.Name + "." + field.Name, Value: field.Value})
		}
	}
	return scalars
}

func newSchema(program *core.Program, scalars []core.NamedValue) *schema {
	s := &schema{Variables: []variable{}, Enums: map[string][]string{}, Goals: map[string][]string{}}
	for _, fact := range program.Facts {
		v := s.newVariable(fact.Name, fact.Type)
		for _, field := range fact.Fields {
			v.Type, v.Fields = "list", append(v.Fields, s.newVariable(field.Name, field.Type))
		}
		if fact.Element != nil {
			v.Fields[0].Name = "" // the loop variable itself is the value
		}
		s.Variables = append(s.Variables, v)
	}
	for _, value := range scalars {
		v := s.newVariable(value.Name, value.Value.Type)
		if value.Value.Ratio != nil || value.Value.Interval != nil {
			v.Source = program.Quote(value.Value.Span)
		}
		s.Variables = append(s.Variables, v)
	}
	for _, goal := range program.Goals {
		s.Goals[goal.Name] = core.Names(goal.Options)
	}
	return s
}

// encodeValue returns nil for an unknown value, and else its text, which keeps every digit.
func encodeValue(t core.Type, value int64) any {
	if !core.Known(value) {
		return nil
	}
	return t.Format(value)
}

func encodeFact(fact *core.Fact, slots []int64) any {
	if !fact.IsList() || !core.Known(slots[fact.Slot]) {
		return encodeValue(fact.Type, slots[fact.Slot])
	}
	objects := make([][]any, fact.Len(slots))
	for row := range objects {
		for i, value := range fact.Object(slots, row) {
			objects[row] = append(objects[row], encodeValue(fact.Fields[i].Type, value))
		}
	}
	return objects
}

func (e *valueEncoder) addTick(d replayedTick) {
	program, evaluator := d.Policy().Program(), d.Evaluator()
	if e.policy != d.Policy() {
		e.scalars = listScalars(program)
	}
	if !panels.IsSamePolicy(e.policy, d.Policy()) {
		e.schemas = append(e.schemas, newSchema(program, e.scalars))
	}
	e.policy = d.Policy()
	isRestarted := slices.ContainsFunc(d.Events(), func(event runtime.Event) bool { return event.Kind == runtime.RestartEvent })
	choices := []string{}
	for _, option := range d.previousOptions {
		if option.Goal.Vital || !isRestarted {
			choices = append(choices, option.Goal.Name, option.Path())
		}
	}
	values := slices.Grow([]any{len(e.schemas) - 1, choices}, len(program.Facts)+len(e.scalars))
	for _, fact := range program.Facts {
		values = append(values, encodeFact(fact, evaluator.Slots))
	}
	for _, scalar := range e.scalars {
		values = append(values, encodeValue(scalar.Value.Type, evaluator.Value(scalar.Value)))
	}
	e.ticks = append(e.ticks, values)
}
