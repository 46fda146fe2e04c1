package core

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/fixed"
)

// The types that only queries and procedures have. A query's numbers have no declared range, so they are boxed.
var (
	TextType  = Type{Kind: Text, Boxed: true, Max: 1<<20 - 1}
	DateType  = Type{Kind: Date, Max: calendar.MaxDay}
	ExactType = Type{Kind: Number, Boxed: true}
)

// Datum is an unboxed value of any type. A text value uses Text, and all other kinds use Number.
type Datum struct {
	Known  bool
	Number fixed.Decimal
	Text   string
}

// NewIntegerDatum returns the datum of an integer, a date or a boolean.
func NewIntegerDatum(v int64) Datum { return Datum{Known: true, Number: fixed.NewDecimal(v, 0)} }

// NewNumberDatum returns the datum of n.
func NewNumberDatum(n fixed.Decimal) Datum { return Datum{Known: true, Number: n} }

// NewTextDatum returns the datum of text.
func NewTextDatum(text string) Datum { return Datum{Known: true, Text: text} }

// IsTrue reports whether d is known and true.
func (d Datum) IsTrue() bool { return d.Known && !d.Number.IsZero() }

// Compare orders two known values of one type.
func (d Datum) Compare(other Datum) int {
	if d.Text != other.Text {
		return strings.Compare(d.Text, other.Text)
	}
	return d.Number.Cmp(other.Number)
}

// FormatUnquoted formats a known datum. A text has no quotes.
func (t Type) FormatUnquoted(d Datum) string {
	switch t.Kind {
	case Text:
		return d.Text
	case Number:
		return d.Number.String()
	default:
		return t.Format(d.Number.Fixed(0))
	}
}

// Store holds the values that do not fit in a slot. The slot of a boxed value holds its index in the store.
type Store struct {
	boxes     []Datum // index 0 is both zero and the empty text
	literals  map[string]int64
	Functions []*Function
}

// NewStore returns a store that holds only the zero value.
func NewStore() *Store {
	return &Store{boxes: []Datum{{Known: true}}, literals: map[string]int64{"": 0}}
}

// Fork returns an independent copy of the store.
func (s *Store) Fork() *Store {
	return &Store{slices.Clone(s.boxes), maps.Clone(s.literals), s.Functions}
}

// Len returns the number of boxed values.
func (s *Store) Len() int { return len(s.boxes) }

// Truncate discards the boxed values from index n on.
func (s *Store) Truncate(n int) { s.boxes = s.boxes[:n] }

// Intern boxes text and returns its index. Equal texts have the same index.
func (s *Store) Intern(text string) int64 {
	if _, ok := s.literals[text]; !ok {
		s.literals[text] = s.Box(&TextType, NewTextDatum(text))
	}
	return s.literals[text]
}

// Function returns the function that a Call expression applies.
func (s *Store) Function(call *Expr) *Function { return s.Functions[call.Value] }

// Box turns a datum into a slot's value.
func (s *Store) Box(t *Type, d Datum) int64 {
	switch {
	case !d.Known:
		return Unknown
	case !t.Boxed:
		return d.Number.Fixed(t.Scale)
	}
	s.boxes = append(s.boxes, d)
	return int64(len(s.boxes) - 1)
}

// Unbox turns a slot's value into a datum.
func (s *Store) Unbox(t *Type, v int64) Datum {
	switch {
	case !Known(v):
		return Datum{}
	case t.Boxed:
		return s.boxes[v]
	}
	return NewNumberDatum(fixed.NewDecimal(v, t.Scale))
}

// Format formats v in source syntax. The store may be nil if t is not boxed.
func (s *Store) Format(t Type, v int64) string {
	switch {
	case !t.Boxed || !Known(v):
		return t.Format(v)
	case t.Kind == Text:
		return strconv.Quote(s.boxes[v].Text)
	}
	return s.boxes[v].Number.String()
}

// evaluateIfOrCall evaluates an If or a Call expression.
func (ev *Evaluator) evaluateIfOrCall(e *Expr) int64 {
	if e.Op == If {
		condition := ev.Value(e.Args[0])
		if !Known(condition) {
			return Unknown
		}
		return ev.Value(e.Args[2-condition])
	}
	args := make([]Datum, len(e.Args))
	for i, arg := range e.Args {
		args[i] = ev.Store.Unbox(&arg.Type, ev.Value(arg))
		if !args[i].Known {
			return Unknown
		}
	}
	return ev.Store.Box(&e.Type, ev.Store.Function(e).Apply(args))
}

// applyBoxed applies a binary operator to boxed operands.
func (ev *Evaluator) applyBoxed(op Op, left, right int64) int64 {
	if !Known(left) || !Known(right) {
		return Unknown
	}
	a, b := &ev.Store.boxes[left], &ev.Store.boxes[right]
	var result fixed.Decimal
	switch op {
	case Equal:
		return Truth(a.Compare(*b) == 0)
	case Less:
		return Truth(a.Compare(*b) < 0)
	case Add:
		result = a.Number.Add(b.Number)
	case Sub:
		result = a.Number.Sub(b.Number)
	case Mul:
		result = a.Number.Mul(b.Number)
	case Div:
		if b.Number.IsZero() {
			return Unknown
		}
		result = a.Number.Div(b.Number)
	case Mod:
		if b.Number.IsZero() {
			return Unknown
		}
		result = a.Number.FloorMod(b.Number)
	default:
		if order := a.Compare(*b); order == 0 || (order < 0) == (op == Min) {
			return left
		}
		return right
	}
	return ev.Store.Box(&ExactType, NewNumberDatum(result))
}

// MaxText is the maximum length of a text in a procedure or a function result, in bytes.
const MaxText = 1 << 20

// Function is a pure function of known values. Name identifies it.
type Function struct {
	Name    string
	Partial bool // the result may be unknown
	Apply   func(args []Datum) Datum
}
