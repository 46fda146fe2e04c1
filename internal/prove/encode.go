// Package prove decides claims about a policy for all values of its facts, including unknown. It normalises numbers to linear
// sums, decides comparisons by interval analysis where possible, and passes the rest to a SAT solver.
package prove

import (
	"cmp"
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// value is an encoded expression: truth for a boolean, and number for any other type. If known is false, both are arbitrary.
type value struct {
	known aig.Wire
	truth aig.Wire
	number
}

func (m *arithmetic) isTrue(v value) aig.Wire  { return m.And(v.known, v.truth) }
func (m *arithmetic) isFalse(v value) aig.Wire { return m.And(v.known, v.truth.Not()) }

// encoder turns a program's expressions into values.
type encoder struct {
	*arithmetic
	*policyIndex
	inputs
	closedValues map[*core.Expr]value
	callTable    *callTable   // nil for a policy
	abstraction  *abstraction // nil where everything is encoded

	// These are nil where one tick is encoded, from any state. sharedFacts is set only where two policies are compared.
	timeline      *timeline
	laneRegisters *laneRegisters
	paramSettings map[*core.History]value
	sharedFacts   *sharedFacts
}

// scope gives values to the slots of objects, arguments and holes. An expression that reads none needs none.
type scope struct {
	slots         map[int]value
	values        map[*core.Expr]value
	isFirstObject bool // the scope binds the first object of a goal
}

func newScope() *scope { return &scope{slots: map[int]value{}, values: map[*core.Expr]value{}} }

// withSlots returns a copy of s with values in the slots from firstSlot on.
func (s *scope) withSlots(firstSlot int, values ...value) *scope {
	inner := newScope()
	if s != nil {
		maps.Copy(inner.slots, s.slots)
	}
	for i, v := range values {
		inner.slots[firstSlot+i] = v
	}
	return inner
}

func newEncoder(policy *policyIndex, m *arithmetic, lists listSizes) *encoder {
	return &encoder{
		arithmetic: m, policyIndex: policy, closedValues: map[*core.Expr]value{},
		inputs: inputs{lists, map[int]value{}, map[*core.Fact]*list{}, map[*core.History]value{}, map[int][core.LaneSlots]number{}},
	}
}

func (e *encoder) encode(expr *core.Expr, s *scope) value {
	if len(expr.Args) == 0 {
		return e.encodeUncached(expr, s)
	}
	e.Budget.ConsumeSteps(termSteps)
	if v, ok := e.encodeAbstracted(expr, s); ok {
		return v
	}
	cache := e.closedValues
	if expr.Scopes != 0 {
		cache = s.values
	}
	v, ok := cache[expr]
	if !ok {
		v = e.encodeUncached(expr, s)
		cache[expr] = v
	}
	return v
}

func (e *encoder) encodeUncached(expr *core.Expr, s *scope) value {
	if e.laneRegisters != nil && expr.Scopes == 0 {
		if v, isLaneTest := e.laneRegisters.encodeLaneTests(expr); isLaneTest {
			return v
		}
	}
	switch {
	case expr.Op == core.Const:
		return value{aig.True, aig.NewConstant(expr.Value == 1), constantNumber(expr.Value)}
	case expr.Op == core.Missing:
		return value{aig.False, aig.False, constantNumber(expr.Type.Min)}
	case expr.Op == core.Slot && expr.Scopes != 0:
		return s.slots[int(expr.Value)]
	case expr.Op == core.Slot:
		return e.encodeSlot(int(expr.Value), expr.Type)
	case expr.Op == core.Best:
		return e.encodeBest(expr, s)
	case expr.Loop != nil:
		return e.encodeFold(expr, s)
	case expr.Op == core.And || expr.Op == core.Or:
		return e.encodeConnective(expr, s)
	case expr.Op == core.Add || expr.Op == core.Sub:
		return e.encodeSum(expr, s)
	case expr.Op == core.If || expr.Op == core.Call:
		return e.encodeExtended(expr, s)
	}
	a := e.encode(expr.Args[0], s)
	switch expr.Op {
	case core.Let:
		return a
	case core.SharedKey:
		return value{known: aig.True, truth: e.isSharedKey(expr.List, e.encodeKey(a))}
	case core.IsKnown:
		return value{known: aig.True, truth: a.known}
	case core.Not:
		return value{known: a.known, truth: a.truth.Not()}
	default:
		return e.encodeBinary(expr, a, e.encode(expr.Args[1], s))
	}
}

// encodeConnective encodes "and", and "or" by De Morgan's law. Operands that share one known wire use two-valued logic.
func (e *encoder) encodeConnective(expr *core.Expr, s *scope) value {
	isNegated, shareKnownWire := aig.NewConstant(expr.Op == core.Or), len(expr.Args) > 0
	args := make([]value, len(expr.Args))
	for i, arg := range expr.Args {
		args[i] = e.encode(arg, s)
		args[i].truth, shareKnownWire = e.Xor(args[i].truth, isNegated), shareKnownWire && args[i].known == args[0].known
	}
	if e.timeline != nil {
		// Two policies then share the gates of a condition whose operands are in different orders.
		slices.SortFunc(args, func(a, b value) int { return cmp.Or(cmp.Compare(a.truth, b.truth), cmp.Compare(a.known, b.known)) })
	}
	all, refuted := aig.True, aig.False
	for _, v := range args {
		if shareKnownWire {
			all = e.And(all, v.truth)
		} else {
			all, refuted = e.And(all, e.isTrue(v)), e.Or(refuted, e.isFalse(v))
		}
	}
	if shareKnownWire {
		return value{known: args[0].known, truth: e.Xor(all, isNegated)}
	}
	return value{known: e.Or(all, refuted), truth: e.SelectWire(isNegated, refuted, all)}
}

// encodeSum encodes a chain of additions and subtractions as one sum, with lets inlined.
func (e *encoder) encodeSum(expr *core.Expr, s *scope) value {
	var operations []*core.Expr
	for ; expr.Op == core.Add || expr.Op == core.Sub || expr.Op == core.Let; expr = expr.Args[0] {
		if expr.Op != core.Let {
			operations = append(operations, expr)
		}
	}
	first := e.encode(expr, s)
	known, addends := first.known, []number{first.number}
	for _, operation := range slices.Backward(operations) {
		v := e.encode(operation.Args[1], s)
		if operation.Op == core.Sub {
			v.number = v.negated()
		}
		known, addends = e.And(known, v.known), append(addends, v.number)
	}
	total := sumNumbers(addends...)
	e.addWork(len(total.terms) / 8)
	return value{known: known, number: total}
}

func (e *encoder) encodeBinary(expr *core.Expr, a, b value) value {
	v := value{known: e.And(a.known, b.known)}
	switch expr.Op {
	case core.Equal:
		v.truth = e.areValuesEqual(expr.Args[0].Type, a, b)
	case core.Less:
		v.truth = e.isLess(a.number, b.number)
	case core.Mul:
		v.number = e.multiplyNumbers(a.number, b.number)
	case core.Div:
		v.known = e.And(v.known, e.isEqual(b.number, constantNumber(0)).Not())
		v.number = e.divideNumbers(a.number, b.number, aig.NewInterval(expr.Type.Min, expr.Type.Max))
	case core.Mod:
		v.known = e.And(v.known, e.isEqual(b.number, constantNumber(0)).Not())
		v.number = e.computeRemainder(a.number, b.number, aig.NewInterval(expr.Type.Min, expr.Type.Max))
	case core.Min:
		v.number = e.minimum(a.number, b.number)
	default:
		v.number = e.maximum(a.number, b.number)
	}
	return v
}

func (e *encoder) encodeFold(expr *core.Expr, s *scope) value {
	list := e.encodeList(expr.Loop.List)
	if isUnfilteredCount(expr) {
		return list.length
	}
	anyTrue, certain, included := aig.False, list.length.known, aig.False
	var addends []number
	var candidates []candidate
	for _, row := range list.rows {
		inner := s.withSlots(expr.Loop.Cursor, row.fields...)
		condition := e.encode(expr.Args[0], inner)
		included = e.And(row.present, e.isTrue(condition))
		anyTrue, certain = e.Or(anyTrue, included), e.And(certain, e.Or(row.present.Not(), condition.known))
		switch expr.Op {
		case core.Count:
			addends = append(addends, e.selectNumber(included, constantNumber(1), constantNumber(0)))
		case core.Sum:
			v := e.encode(expr.Args[1], inner)
			addends, certain = append(addends, e.selectNumber(included, v.number, constantNumber(0))), e.And(certain, e.Or(included.Not(), v.known))
		case core.Least, core.Most:
			v := e.encode(expr.Args[1], inner)
			certain = e.And(certain, e.Or(included.Not(), v.known))
			if expr.Op == core.Most {
				v.number = v.negated()
			}
			candidates = append(candidates, candidate{included, v.number})
		default:
		}
	}
	switch expr.Op {
	case core.Any:
		return value{known: e.Or(anyTrue, certain), truth: anyTrue}
	case core.Count, core.Sum:
		if size := len(list.rows); expr.Op == core.Count && size > 0 && size < expr.Loop.List.Capacity() {
			addends = append(addends, e.selectNumber(included, list.length.minus(constantNumber(int64(size))), constantNumber(0)))
		}
		return value{known: certain, number: sumNumbers(addends...)}
	case core.Least:
		return value{known: e.And(certain, anyTrue), number: e.buildMinimum(candidates...)}
	default:
		return value{known: e.And(certain, anyTrue), number: e.buildMinimum(candidates...).negated()}
	}
}

// encodeBest encodes the value for the first included object with the best rank.
func (e *encoder) encodeBest(expr *core.Expr, s *scope) value {
	list := e.encodeList(expr.Loop.List)
	isCertain, hasBest := list.length.known, aig.False
	var best, bestRank value
	for i, row := range list.rows {
		inner := s.withSlots(expr.Loop.Cursor, row.fields...)
		condition, rank, v := e.encode(expr.Args[0], inner), e.encode(expr.Args[1], inner), e.encode(expr.Args[2], inner)
		if expr.Value == 1 {
			rank.number = rank.negated()
		}
		if i == 0 {
			best, bestRank = v, rank
		}
		isIncluded := e.And(row.present, e.isTrue(condition))
		isCertain = e.And(isCertain, e.Or(row.present.Not(), e.isFalse(condition), e.And(condition.known, rank.known)))
		becomesBest := e.And(isIncluded, e.Or(hasBest.Not(), e.isLess(rank.number, bestRank.number)))
		best, bestRank, hasBest = e.selectValue(becomesBest, v, best), e.selectValue(becomesBest, rank, bestRank), e.Or(hasBest, isIncluded)
	}
	best.known = e.And(best.known, isCertain, hasBest)
	return best
}

func isUnfilteredCount(expr *core.Expr) bool {
	return expr.Op == core.Count && expr.Args[0].IsTrue()
}
