package prove

import (
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// callTable models text and date functions as uninterpreted functions, with concrete results for each text in the source. A text
// is encoded as a number that is only compared for equality. The model is sound but incomplete: it does not relate two patterns.
type callTable struct {
	store        *core.Store
	applications []application
}

type application struct {
	call   *core.Expr
	args   []value
	result value
}

// selectValue returns a if condition is true, and otherwise b.
func (e *encoder) selectValue(condition aig.Wire, a, b value) value {
	if a.known == aig.False {
		a.truth, a.number = b.truth, b.number
	} else if b.known == aig.False {
		b.truth, b.number = a.truth, a.number
	}
	v := value{known: e.SelectWire(condition, a.known, b.known), truth: e.SelectWire(condition, a.truth, b.truth)}
	if a.constant != nil && b.constant != nil {
		v.number = e.selectNumber(condition, a.number, b.number)
	}
	return v
}

func (e *encoder) areValuesEqual(t core.Type, a, b value) aig.Wire {
	if t.Kind == core.Bool {
		return e.Xor(a.truth, b.truth).Not()
	}
	return e.isEqual(a.number, b.number)
}

// encodeExtended encodes the if and call expressions of queries and procedures.
func (e *encoder) encodeExtended(expr *core.Expr, s *scope) value {
	args, known := make([]value, len(expr.Args)), aig.True
	for i, arg := range expr.Args {
		args[i] = e.encode(arg, s)
		known = e.And(known, args[i].known)
	}
	if expr.Op == core.If {
		v := e.selectValue(args[0].truth, args[1], args[2])
		v.known = e.And(args[0].known, v.known)
		return v
	}
	v := e.encodeCall(expr, args)
	v.known = e.And(known, v.known)
	return v
}

func (e *encoder) encodeCall(expr *core.Expr, args []value) value {
	function, isDefined := e.callTable.store.Function(expr), aig.True
	var equalArguments []aig.Wire
	var earlier []value
	for _, other := range e.callTable.applications {
		if e.callTable.store.Function(other.call).Name != function.Name {
			continue
		}
		same := aig.True
		for i, arg := range expr.Args {
			same = e.And(same, e.areValuesEqual(arg.Type, args[i], other.args[i]))
		}
		if same == aig.True {
			return other.result
		}
		equalArguments, earlier = append(equalArguments, same), append(earlier, other.result)
	}
	if function.Partial {
		isDefined = e.NewInput()
	}
	result := e.newFreeTypedValue(expr.Type, isDefined)
	for i, same := range equalArguments {
		e.assumeEqualResults(expr.Type, same, result, earlier[i])
	}
	e.assumeConcreteResults(expr, args, result)
	e.callTable.applications = append(e.callTable.applications, application{expr, args, result})
	return result
}

func (e *encoder) assumeEqualResults(t core.Type, precondition aig.Wire, a, b value) {
	e.Assume(e.Or(precondition.Not(), e.And(e.Xor(a.known, b.known).Not(), e.Or(a.known.Not(), e.areValuesEqual(t, a, b)))))
}

// assumeConcreteResults constrains result to the function's actual value for every text in the store, if at most one argument is
// not a literal.
func (e *encoder) assumeConcreteResults(expr *core.Expr, args []value, result value) {
	store, isVariable := e.callTable.store, func(arg *core.Expr) bool { return arg.Op != core.Const }
	variableIndex, textCount := slices.IndexFunc(expr.Args, isVariable), int64(1)
	if variableIndex >= 0 {
		textCount = int64(store.Len())
		if expr.Args[variableIndex].Type.Kind != core.Text || slices.ContainsFunc(expr.Args[variableIndex+1:], isVariable) {
			return
		}
	}
	data := make([]core.Datum, len(args))
	for text := range textCount {
		precondition := aig.True
		for i, arg := range expr.Args {
			if i == variableIndex {
				data[i], precondition = store.Unbox(&arg.Type, text), e.isEqual(args[i].number, constantNumber(text))
			} else {
				data[i] = store.Unbox(&arg.Type, arg.Value)
			}
		}
		datum := store.Function(expr).Apply(data)
		v := datum.Number.Fixed(0)
		if expr.Type.Kind == core.Text {
			v = store.Intern(datum.Text)
		}
		e.assumeEqualResults(expr.Type, precondition, result, value{aig.NewConstant(datum.Known), aig.NewConstant(v == 1), constantNumber(v)})
	}
}
