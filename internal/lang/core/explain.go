package core

// Reading is a value that an expression read, under its name in the source.
type Reading struct {
	Name  string `json:"name" msgpack:"name"`
	Value string `json:"value" msgpack:"value"`
}

// FindCauses returns the smallest source conditions that prevent e from having the expected value.
func (ev *Evaluator) FindCauses(e *Expr, expected int64) (causes []*Expr) {
	seen := map[*Expr]bool{}
	var blame func(e *Expr, expected int64)
	blame = func(e *Expr, expected int64) {
		if seen[e] || ev.Value(e) == expected {
			return
		}
		seen[e] = true
		switch {
		case e.Whole || e.Op != And && e.Op != Or && e.Op != Not && e.Op != Let:
			causes = append(causes, e)
		case e.Op == Not:
			blame(e.Args[0], 1-expected)
		default:
			for _, arg := range e.Args {
				blame(arg, expected)
			}
		}
	}
	blame(e, expected)
	return causes
}

// Readings lists the facts, fields, lets and history that expressions read, with their values.
func (ev *Evaluator) Readings(source *Source, exprs ...*Expr) (readings []Reading) {
	seen := map[Reading]bool{}
	add := func(name, value string) {
		if r := (Reading{name, value}); !seen[r] {
			seen[r], readings = true, append(readings, r)
		}
	}
	var foldScopes uint8 // the scopes of the visited folds, whose loop variables have no single value
	visited := map[*Expr]bool{}
	var visit func(e *Expr)
	visit = func(e *Expr) {
		if visited[e] {
			return
		}
		visited[e] = true
		named := e.Named || e.Op == Slot || e.Op == Let && e.Operands == nil || e.Loop != nil && e.Op != Any
		if named && e.Span.End != 0 && e.Scopes&foldScopes == 0 {
			add(source.Quote(e.Span), ev.FormatValue(e))
		}
		if e.Loop != nil {
			foldScopes |= 1 << e.Loop.Scope
			list := e.Loop.List
			add("count("+list.Name+")", list.Type.Format(min(ev.Slots[list.Slot], list.Type.Max)))
		}
		operands := e.Operands
		if operands == nil {
			operands = e.Args
		}
		for _, operand := range operands {
			visit(operand)
		}
	}
	for _, e := range exprs {
		visit(e)
	}
	return readings
}

// FormatValue returns the value of e as text. An interval whose ends differ is written as a range.
func (ev *Evaluator) FormatValue(e *Expr) string {
	v := ev.Value(e)
	switch {
	case !Known(v) && e.Interval != nil && Known(min(ev.Value(e.Interval.Low), ev.Value(e.Interval.High))):
		return ev.FormatValue(e.Interval.Low) + ".." + ev.FormatValue(e.Interval.High)
	case e.Ratio != nil:
		return e.Type.FormatShortest(v)
	}
	return ev.Store.Format(e.Type, v)
}
