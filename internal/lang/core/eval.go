package core

// Evaluator is the reference evaluator: a tree-walking interpreter over an array of slots.
// It defines the semantics of the compiled rules, and computes explanations.
// It writes to the cursors of loops, and to no other slot.
type Evaluator struct {
	Slots []int64
	Store *Store // nil for a policy
	// cache holds the lets and folds that depend on the report alone.
	cache     map[*Expr]int64
	keyCounts map[*Fact]map[int64]int // for each list, the number of objects with each key
}

// NewEvaluator returns an evaluator over slots. The report slots must not change while it is in use.
func NewEvaluator(slots []int64) *Evaluator {
	return &Evaluator{Slots: slots, cache: map[*Expr]int64{}}
}

// Value evaluates an expression.
func (ev *Evaluator) Value(e *Expr) int64 {
	if e.Scopes != 0 || e.isTrivial() {
		return ev.compute(e)
	}
	v, ok := ev.cache[e]
	if !ok {
		v = ev.compute(e)
		ev.cache[e] = v
	}
	return v
}

// isTrivial reports whether evaluating e is cheaper than a cache lookup.
func (e *Expr) isTrivial() bool {
	if e.Op == Not {
		e = e.Args[0]
	}
	return len(e.Args) == 0 || (e.Op == Less || e.Op == Equal) && len(e.Args[0].Args)+len(e.Args[1].Args) == 0
}

func (ev *Evaluator) compute(e *Expr) int64 {
	switch e.Op {
	case Const:
		return e.Value
	case Slot:
		if v := ev.Slots[e.Value]; Known(v) {
			return v
		}
		return Unknown
	case Missing:
		return Unknown
	case SharedKey:
		return Truth(ev.countKey(e.List, ev.Value(e.Args[0])) > 1)
	case Let:
		return ev.Value(e.Args[0])
	case IsKnown:
		return Truth(Known(ev.Value(e.Args[0])))
	case Not:
		return applyOperator(Sub, 1, ev.Value(e.Args[0]))
	case And, Or:
		decisive := Truth(e.Op == Or)
		result := 1 - decisive
		for _, arg := range e.Args {
			result = combineKleene(decisive, result, ev.Value(arg))
		}
		return result
	case Any, Count, Least, Most, Sum, Best:
		return ev.evaluateFold(e)
	case If, Call:
		return ev.evaluateIfOrCall(e)
	default:
		if e.Args[0].Type.Boxed {
			return ev.applyBoxed(e.Op, ev.Value(e.Args[0]), ev.Value(e.Args[1]))
		}
		return applyOperator(e.Op, ev.Value(e.Args[0]), ev.Value(e.Args[1]))
	}
}

// combineKleene computes the three-valued "or" of a and b if decisive is 1, and their "and" if it is 0.
func combineKleene(decisive, a, b int64) int64 {
	switch {
	case a == decisive || b == decisive:
		return decisive
	case a == Unknown || b == Unknown:
		return Unknown
	}
	return 1 - decisive
}

func applyOperator(op Op, a, b int64) int64 {
	if a == Unknown || b == Unknown || (op == Div || op == Mod) && b == 0 {
		return Unknown
	}
	switch op {
	case Equal:
		return Truth(a == b)
	case Less:
		return Truth(a < b)
	case Add, Sum:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Mod:
		return FloorMod(a, b)
	case Min, Least:
		return min(a, b)
	default:
		return max(a, b)
	}
}

// FloorMod returns the remainder of dividend / divisor rounded down. It has the sign of divisor, which must not be zero.
func FloorMod(dividend, divisor int64) int64 {
	remainder := dividend % divisor
	if remainder != 0 && (remainder < 0) != (divisor < 0) {
		remainder += divisor
	}
	return remainder
}

func (ev *Evaluator) countKey(list *Fact, key int64) int {
	if ev.keyCounts == nil {
		ev.keyCounts = map[*Fact]map[int64]int{}
	}
	if ev.keyCounts[list] == nil {
		ev.keyCounts[list] = map[int64]int{}
		for row := range list.Len(ev.Slots) {
			ev.keyCounts[list][list.Identity(ev.Slots, row)]++
		}
	}
	return ev.keyCounts[list][key]
}

func (ev *Evaluator) evaluateFold(e *Expr) int64 {
	if !Known(ev.Slots[e.Loop.List.Slot]) {
		return Unknown
	}
	// A lowered fold may be nested in another over the same loop, so the cursor slots are restored on return.
	cursor := ev.Slots[e.Loop.Cursor:][:len(e.Loop.List.Fields)]
	var saved [16]int64
	defer copy(cursor, append(saved[:0], cursor...))
	if e.Op == Best {
		return ev.evaluateBest(e)
	}
	var result int64
	empty := true
	for row := range e.Loop.List.Len(ev.Slots) {
		e.Loop.Focus(ev.Slots, row)
		switch included := ev.Value(e.Args[0]); {
		case e.Op == Any:
			result = combineKleene(1, result, included)
		case e.Op == Count:
			result = applyOperator(Add, result, included)
		case included == Unknown:
			return Unknown
		case included == 1 && empty:
			result, empty = ev.Value(e.Args[1]), false
		case included == 1:
			result = applyOperator(e.Op, result, ev.Value(e.Args[1]))
		}
	}
	if empty && (e.Op == Least || e.Op == Most) {
		return Unknown
	}
	return result
}

func (ev *Evaluator) evaluateBest(e *Expr) int64 {
	result, bestRank := Unknown, Unknown
	for row := range e.Loop.List.Len(ev.Slots) {
		e.Loop.Focus(ev.Slots, row)
		included, rank := ev.Value(e.Args[0]), ev.Value(e.Args[1])
		switch {
		case included == 0:
		case included == Unknown || rank == Unknown:
			return Unknown
		case bestRank == Unknown || rank != bestRank && (rank > bestRank) == (e.Value == 1):
			result, bestRank = ev.Value(e.Args[2]), rank
		}
	}
	return result
}
