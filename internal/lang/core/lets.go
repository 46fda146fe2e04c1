package core

import "slices"

// NamedValue is a declared let.
type NamedValue struct {
	Name  string
	Value *Expr
	Span  Span // of the name in the declaration
}

// ListFields returns each field of the object that a let of "best" is, and nil for any other let.
func (v *NamedValue) ListFields() (fields []NamedValue) {
	if v.Value.Op != Best {
		return nil
	}
	for _, field := range v.Value.Loop.List.Fields {
		fields = append(fields, NamedValue{field.Name, SelectBestField(v.Value, field), v.Span})
	}
	return fields
}

// SelectBestField returns a copy of the fold best that gives field of the same object.
func SelectBestField(best *Expr, field *Field) *Expr {
	e := *best
	e.Type, e.Args = field.Type, []*Expr{e.Args[0], e.Args[1], NewObjectField(e.Loop, field)}
	return &e
}

// Input is a named value that an expression reads. Its Value is nil if it is a list.
type Input struct {
	Name  string
	Value *Expr
	List  *Fact
}

// FormatInput returns the value of input as text. That of a list is its length.
func (ev *Evaluator) FormatInput(input Input) string {
	if list := input.List; list != nil {
		return list.Type.Format(min(ev.Slots[list.Slot], list.Type.Max))
	}
	return ev.FormatValue(input.Value)
}

// ListInputs returns what root reads directly, in source order and once for each source text: facts, lets, history and folds.
// It does not descend into a let, and omits what depends on a goal's object.
func (s *Source) ListInputs(root *Expr) (inputs []Input) {
	add := func(input Input) {
		if !slices.ContainsFunc(inputs, func(other Input) bool { return other.Name == input.Name }) {
			inputs = append(inputs, input)
		}
	}
	visited := map[*Expr]bool{}
	var visit func(e *Expr, foldScopes uint8)
	visit = func(e *Expr, foldScopes uint8) {
		if visited[e] {
			return
		}
		visited[e] = true
		isLet := e.Op == Let && e.Operands == nil && e.Span.End != 0
		isNamed := isLet || e.Named || e.Op == Slot || e.Loop != nil && e.Op != Any
		if isNamed && e.Span.End != 0 && (e != root || e.Loop == nil && !e.Named) && e.Scopes&foldScopes == 0 {
			add(Input{Name: s.Quote(e.Span), Value: e})
		}
		if e.Loop != nil {
			foldScopes |= 1 << e.Loop.Scope
			add(Input{Name: e.Loop.List.Name, List: e.Loop.List})
		}
		operands := e.Operands
		if operands == nil && !isLet {
			operands = e.Args
		}
		for _, operand := range operands {
			visit(operand, foldScopes)
		}
	}
	visit(root, 1<<ChoiceScope)
	return inputs
}
