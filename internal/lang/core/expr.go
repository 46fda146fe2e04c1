package core

import (
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/ids"
)

// Unknown is the unknown value with no cause. Every value is an int64: 0 or 1, an enum member's
// index, or a fixed-point number. Any value below -2^62 is unknown, and its low bits may encode the cause.
const Unknown int64 = math.MinInt64

// Known reports whether a value is known.
func Known(v int64) bool { return v >= -1<<62 }

// Truth converts b to 0 or 1.
func Truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// Kind is the category of a type.
type Kind uint8

// Invalid marks an expression whose error is already reported.
const (
	Invalid Kind = iota
	Bool
	Number
	Member
	Text // like Date, only in queries and procedures
	Date
	ID // a 64-bit integer with no order, as a code of Type.IDs
)

// Enum is a set of names.
type Enum struct {
	Name    string
	Members []string

	byName, byNormalizedName map[string]int
	maxWordCount             int
	external                 externalValues
}

// AddMember appends a member. It returns false, and adds nothing, if an order could not distinguish name from an existing member.
func (e *Enum) AddMember(name string) bool {
	words := Words(name)
	normalized := strings.Join(words, " ")
	if _, exists := e.byNormalizedName[normalized]; exists {
		return false
	}
	setEntry(&e.byName, name, len(e.Members))
	setEntry(&e.byNormalizedName, normalized, len(e.Members))
	e.maxWordCount = max(e.maxWordCount, len(words))
	e.Members = append(e.Members, name)
	return true
}

// Index returns the index of the named member, or -1.
func (e *Enum) Index(name string) int {
	if i, ok := e.byName[name]; ok {
		return i
	}
	return -1
}

// MatchPrefix yields the word count and the index of each member whose name is a prefix of words.
func (e *Enum) MatchPrefix(words []string) iter.Seq2[int, int] {
	return func(yield func(count, member int) bool) {
		for count := range min(len(words), e.maxWordCount) + 1 {
			if member, ok := e.byNormalizedName[strings.Join(words[:count], " ")]; ok && !yield(count, member) {
				return
			}
		}
	}
}

// Type is a kind, with the range of its known values.
type Type struct {
	Kind     Kind
	Boxed    bool // the value lies in a Store
	Scale    int  // digits after the point
	Min, Max int64
	Enum     *Enum
	IDs      *ids.Table
}

// BoolType is the type of conditions.
var BoolType = Type{Kind: Bool, Max: 1}

// Name returns the name of the type in error messages, without its range.
func (t Type) Name() string {
	switch {
	case t.Kind == Bool:
		return "bool"
	case t.Kind == Member:
		return t.Enum.Name
	case t.Kind == ID:
		return "id"
	case t.Kind == Text:
		return "text"
	case t.Kind == Date:
		return "a date"
	case t.Boxed:
		return "a number"
	case t.Scale == 0:
		return "int"
	}
	return "decimal"
}

// Range formats the type's range in source syntax.
func (t Type) Range() string { return t.Format(t.Min) + ".." + t.Format(t.Max) }

// Holds reports whether a value is known and in range.
func (t Type) Holds(v int64) bool { return t.Min <= v && v <= t.Max }

// Format formats v in source syntax.
func (t Type) Format(v int64) string {
	switch {
	case !Known(v):
		return "unknown"
	case t.Kind == Member:
		return t.Enum.Members[v]
	case t.Kind == ID:
		return t.IDs.Decode(v).String()
	case t.Kind == Date:
		return calendar.FormatDate(v)
	case t.Kind == Number:
		return fixed.Format(v, t.Scale)
	case v == 0:
		return "false"
	}
	return "true"
}

// GetBits returns v, or for an id its 64 bits, which unlike its code are the same in every process.
func (t *Type) GetBits(v int64) int64 {
	if t.Kind == ID {
		return int64(t.IDs.Decode(v).Bits)
	}
	return v
}

// FormatShortest formats v without trailing fraction zeros.
func (t Type) FormatShortest(v int64) string {
	if t.Scale == 0 {
		return t.Format(v)
	}
	return strings.TrimSuffix(strings.TrimRight(t.Format(v), "0"), ".")
}

// Op is the operator of an expression.
type Op uint8

// The checker reduces the whole language to these. The arguments of a
// comparison or a sum have one scale. Stored fingerprints depend on these numbers.
const (
	Const Op = iota // Value
	Slot            // the slot numbered Value
	Let             // a named expression, which its uses share
	IsKnown
	Not
	And // of any number of arguments, like Or
	Or
	Equal
	Less
	Add
	Sub
	Mul
	Div
	Min
	Max
	// The folds run over Loop. Their arguments are a condition, then a value for the last two.
	Any
	Count
	Least
	Most
	Sum  // a fold, like Most
	If   // a condition, then two values
	Call // the store's function numbered Value; only in queries and procedures
	Mod  // the remainder, with the sign of the divisor
	// Missing is always unknown.
	Missing
	// SharedKey is true if more than one object of List has the key that is its argument.
	SharedKey
	// Best is a fold whose arguments are a condition, a rank and a value. It gives the value for the first
	// included object with the lowest rank, or with the highest if Value is 1.
	Best
)

// Expr is a checked expression.
type Expr struct {
	Op    Op
	Type  Type
	Args  []*Expr
	Value int64
	Loop  *Loop
	List  *Fact // for SharedKey

	// Field is the fact, or the field of an object, that a Slot holds. History is the history that it holds.
	Field   *Field
	History *History
	// Previous is the history whose PreviousSlot a Slot is.
	Previous *History
	// Symbol identifies an input, or a test of the previous tick, independently of the rest of the policy.
	Symbol string
	// Operands, unless it is nil, holds the operands as written, where Args are a lowered form of them.
	Operands []*Expr
	// Named marks a lowered expression whose value explanations show under its source text.
	Named bool

	// Scopes has a bit for each binding outside the expression that it reads:
	// ChoiceScope, and the Scope of each fold around it.
	Scopes uint8
	// Whole marks an expression that explanations treat as atomic, because its subexpressions are not in the source.
	Whole bool
	Span  Span

	Ratio    *Ratio    // set if it contains a quotient
	Interval *Interval // set if it depends on since

	VisitCount int64 // the number of objects that a fold visits
	Depth      int32 // the nesting depth, including lets and histories
	// OperationCount is the number of operations per object or choice. A shared subexpression counts once per use.
	OperationCount int32
}

// ChoiceScope is the scope of a goal's object, an action's arguments and a phrase's holes.
const ChoiceScope = 0

// Loop binds a variable to each object of a list in turn, by copying the
// object's fields into the slots from Cursor on.
type Loop struct {
	Variable string
	List     *Fact
	Cursor   int
	Scope    int
}

// Focus binds the loop variable to the object at index row.
func (l *Loop) Focus(slots []int64, row int) {
	copy(slots[l.Cursor:], l.List.Object(slots, row))
}

// Constant returns a constant expression of type t and value v.
func Constant(t Type, v int64) *Expr {
	t.Min, t.Max = v, v
	return &Expr{Op: Const, Type: t, Value: v}
}

// Logic makes a boolean expression: IsKnown, Not, And, Or, Equal or Less.
func Logic(op Op, args ...*Expr) *Expr { return NewCompound(op, BoolType, args...) }

// NewCompound returns an expression with arguments, and derives its scopes, depth and operation count from args.
func NewCompound(op Op, t Type, args ...*Expr) *Expr {
	e := &Expr{Op: op, Type: t, Args: args}
	for _, arg := range args {
		e.Scopes, e.Depth = e.Scopes|arg.Scopes, max(e.Depth, arg.Depth+1)
		if arg.Scopes != 0 {
			e.OperationCount = min(e.OperationCount+arg.OperationCount+1, MaxOperations+1)
		}
	}
	return e
}

// NewSlot returns an expression that reads the slot at index.
func NewSlot(t Type, index int) *Expr {
	return &Expr{Op: Slot, Type: t, Value: int64(index)}
}

// NewFieldSlot returns an expression that reads a scalar fact.
func NewFieldSlot(field *Field) *Expr {
	e := NewSlot(field.Type, field.Slot)
	e.Field, e.Symbol = field, field.Name
	return e
}

// NewListLength returns an expression that reads the length slot of list.
func NewListLength(list *Fact) *Expr {
	e := NewSlot(list.SlotType(), list.Slot)
	e.Symbol = list.Name
	return e
}

// NewObjectField returns an expression that reads field from the current object of loop.
func NewObjectField(loop *Loop, field *Field) *Expr {
	e := NewScopedSlot(field.Type, loop.Cursor+field.Slot, loop.Scope)
	e.Field, e.Symbol = field, fmt.Sprintf("%s[%d].%s", loop.List.Name, loop.Scope, field.Name)
	return e
}

// NewMissing returns an expression of type t that is always unknown.
func NewMissing(t Type) *Expr { return &Expr{Op: Missing, Type: t} }

// NewConditional returns an If expression. Both branches must have the same type and scale.
func NewConditional(condition, then, otherwise *Expr) *Expr {
	t := then.Type
	t.Min, t.Max = min(t.Min, otherwise.Type.Min), max(t.Max, otherwise.Type.Max)
	return NewCompound(If, t, condition, then, otherwise)
}

// NewKnownOnlyIf returns an expression that equals value if condition is true, and is unknown otherwise.
func NewKnownOnlyIf(condition, value *Expr) *Expr {
	return NewConditional(condition, value, NewMissing(value.Type))
}

// SetOperands records the source operands of a lowered expression, and returns e.
func SetOperands(e *Expr, operands ...*Expr) *Expr {
	e.Operands = operands
	return e
}

// Walk visits each node of an expression once, parents first, and descends while visit returns true.
func (e *Expr) Walk(visit func(*Expr) bool) {
	seen := map[*Expr]bool{}
	var walk func(*Expr)
	walk = func(e *Expr) {
		if seen[e] {
			return
		}
		seen[e] = true
		if visit(e) {
			for _, arg := range e.Args {
				walk(arg)
			}
		}
	}
	walk(e)
}

// Reads reports whether an expression reads a slot.
func (e *Expr) Reads(slot int) (found bool) {
	e.Walk(func(part *Expr) bool {
		found = found || part.Op == Slot && part.Value == int64(slot)
		return !found
	})
	return found
}

// IsTrue reports whether e is the constant true, which is also the value of an omitted condition.
func (e *Expr) IsTrue() bool { return e.Op == Const && e.Value == 1 }

// NewScopedSlot returns an expression that reads the slot at index, which scope binds.
func NewScopedSlot(t Type, index, scope int) *Expr {
	e := NewSlot(t, index)
	e.Scopes = 1 << scope
	return e
}

// IsConstant reports whether e is the constant v.
func IsConstant(e *Expr, v int64) bool { return e.Op == Const && e.Value == v }

// InlineLets returns the expression that e names, if e is a let.
func InlineLets(e *Expr) *Expr {
	for e.Op == Let && e.Type.Scale == e.Args[0].Type.Scale {
		e = e.Args[0]
	}
	return e
}
