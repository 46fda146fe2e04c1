package prove

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/lang/core"
)

// Theory decides whether a claim follows from the assumptions in a Path. Its methods must run inside RunWithinLimits.
type Theory struct {
	*rulesEncoder
	// Store boxes the texts of examples.
	Store           *core.Store
	listedTextCount int64 // an example may use only the texts with a lower index
	freeValues      []freeValue
}

// freeValue is an unconstrained value, with its kind.
type freeValue struct {
	value
	kind core.Kind
}

// NewTheory starts with no assumptions. The store holds the texts and the functions of the expressions to come.
func NewTheory(store *core.Store, budget Budget) *Theory {
	t := &Theory{rulesEncoder: NewProver(&core.Program{}, budget).newRules(nil), Store: store.Fork()}
	t.Store.Intern("something")
	t.Store.Intern("something else")
	t.listedTextCount, t.callTable = int64(t.Store.Len()), &callTable{store: t.Store}
	return t
}

// Path is an immutable symbolic state: slot values and a path condition. A nil path is infeasible.
type Path struct {
	theory    *Theory
	condition aig.Wire
	pages     []*page // copy-on-write, shared between paths
}

type page [pageSize]cell

const pageSize = 16

// cell is what a path holds in a slot.
type cell struct {
	value
	list  *list // of the objects, where the value is a list's length
	isSet bool
}

// NewRootPath is the path that assumes nothing.
func (t *Theory) NewRootPath() *Path { return &Path{theory: t, condition: aig.True} }

func (p *Path) withCondition(w aig.Wire) *Path {
	return &Path{p.theory, p.theory.And(p.condition, w), p.pages}
}

// AddWork adds work to the proof's size.
func (p *Path) AddWork(work int) { p.theory.addWork(work) }

func (p *Path) cloneForEdit() *Path {
	p.AddWork(1 + len(p.pages)/16)
	return &Path{p.theory, p.condition, slices.Clone(p.pages)}
}

func (p *Path) getCell(slot int) cell {
	if position := slot / pageSize; position < len(p.pages) && p.pages[position] != nil {
		return p.pages[position][slot%pageSize]
	}
	return cell{}
}

// setCell stores v and objects in slot. p must come from cloneForEdit.
func (p *Path) setCell(slot int, v value, objects *list) {
	position, changed := slot/pageSize, new(page)
	p.pages = append(p.pages, make([]*page, max(position+1-len(p.pages), 0))...)
	if p.pages[position] != nil {
		*changed = *p.pages[position]
	}
	changed[slot%pageSize], p.pages[position] = cell{v, objects, true}, changed
}

func (p *Path) encode(e *core.Expr) value {
	t := p.theory
	t.slots, t.lists, t.closedValues = map[int]value{}, map[*core.Fact]*list{}, map[*core.Expr]value{}
	e.Walk(func(part *core.Expr) bool {
		if part.Loop != nil {
			t.lists[part.Loop.List] = p.getCell(part.Loop.List.Slot).list
		} else if part.Op == core.Slot && p.getCell(int(part.Value)).isSet {
			t.slots[int(part.Value)] = p.getCell(int(part.Value)).value
		}
		return true
	})
	return t.encode(e, nil)
}

// Assume adds that some conditions are true.
func (p *Path) Assume(conditions ...*core.Expr) *Path {
	for _, e := range conditions {
		p = p.withCondition(p.theory.isTrue(p.encode(e)))
	}
	return p
}

// AssumeNotTrue adds that a condition is not true: false, or unknown.
func (p *Path) AssumeNotTrue(condition *core.Expr) *Path {
	return p.withCondition(p.theory.isTrue(p.encode(condition)).Not())
}

// Fork splits p on a new unconstrained condition.
func (p *Path) Fork() (one, other *Path) {
	choice := p.theory.NewInput()
	return p.withCondition(choice), p.withCondition(choice.Not())
}

// Set gives a slot the value of an expression.
func (p *Path) Set(slot int, e *core.Expr) *Path {
	next := p.cloneForEdit()
	next.setCell(slot, p.encode(e), nil)
	return next
}

// SetUnknown returns p with facts set to unknown.
func (p *Path) SetUnknown(facts ...*core.Fact) *Path {
	next := p.cloneForEdit()
	for _, fact := range facts {
		none := value{aig.False, aig.False, constantNumber(0)}
		next.setCell(fact.Slot, none, &list{length: none})
	}
	return next
}

// Havoc returns p with an arbitrary value, or unknown, for fact. With preserveKnown, a known fact stays known.
func (p *Path) Havoc(fact *core.Fact, preserveKnown bool) *Path {
	t, next := p.theory, p.cloneForEdit()
	known := t.NewInput()
	if preserveKnown {
		known = t.Or(known, p.getCell(fact.Slot).known)
	}
	encoded := &list{length: t.newFreeValue(fact.Type, known)}
	for i := 0; fact.IsList() && i < fact.Capacity(); i++ {
		listRow := row{present: t.And(known, t.isLess(constantNumber(int64(i)), encoded.length.number))}
		for _, field := range fact.Fields {
			listRow.fields = append(listRow.fields, t.newFreeValue(field.Type, aig.True))
		}
		encoded.rows = append(encoded.rows, listRow)
	}
	next.setCell(fact.Slot, encoded.length, encoded)
	return next
}

func (t *Theory) newFreeValue(valueType core.Type, known aig.Wire) value {
	v := t.newFreeTypedValue(valueType, known)
	t.freeValues = append(t.freeValues, freeValue{v, valueType.Kind})
	return v
}

// Join merges a and b, whose conditions must be mutually exclusive.
func Join(a, b *Path) *Path {
	if a == nil || b != nil && a.condition == aig.False {
		return b
	} else if b == nil || b.condition == aig.False {
		return a
	}
	t, joined := a.theory, a.cloneForEdit()
	joined.condition = t.OrBranches(a.condition, b.condition)
	for position, pageA := range a.pages {
		for i := 0; i < pageSize && pageA != nil && (position >= len(b.pages) || pageA != b.pages[position]); i++ {
			slot := position*pageSize + i
			if x, y := pageA[i], b.getCell(slot); x.isSet {
				v := t.selectValue(a.condition, x.value, y.value)
				if x.list != nil && y.list != nil && x.list != y.list {
					x.list = t.selectList(a.condition, x.list, y.list, v)
				}
				joined.setCell(slot, v, x.list)
			}
		}
	}
	return joined
}

func (t *Theory) selectList(condition aig.Wire, x, y *list, length value) *list {
	if len(x.rows) == 0 {
		condition, x, y = condition.Not(), y, x
	}
	encoded := &list{length: length}
	for i, listRow := range x.rows {
		other := row{aig.False, listRow.fields}
		if len(y.rows) > 0 {
			other = y.rows[i]
		}
		merged := row{present: t.SelectWire(condition, listRow.present, other.present)}
		for k, field := range listRow.fields {
			merged.fields = append(merged.fields, t.selectValue(condition, field, other.fields[k]))
		}
		encoded.rows = append(encoded.rows, merged)
	}
	return encoded
}

// IsFeasible reports whether the assumptions can all hold. A claim follows from a path if its denial cannot.
func (p *Path) IsFeasible() bool { return p != nil && p.theory.IsSatisfiable(p.condition) }

// FindExample searches for a simple model of p, with small numbers and true booleans, and reports whether one exists. IsTaken and
// ReadValues then read it on any path. Where possible, it also satisfies preferred.
func (p *Path) FindExample(preferred ...*Path) bool {
	t := p.theory
	if !p.IsFeasible() {
		return false
	}
	var paths, texts, known, smallValues []aig.Wire
	for _, other := range preferred {
		if other != nil {
			paths = append(paths, other.condition)
		}
	}
	referenceDay, _ := calendar.ToDayNumber(2027, 1, 1)
	for _, variable := range t.freeValues {
		known = append(known, variable.known)
		switch {
		case variable.kind == core.Date:
			smallValues = append(append(smallValues, t.isEqual(variable.number, constantNumber(referenceDay))), t.preferNearZero(variable.minus(constantNumber(referenceDay)))...)
		case variable.kind == core.Text:
			texts = append(texts, t.isInRange(variable.number, 0, t.listedTextCount-1), t.isInRange(variable.number, 1, t.listedTextCount-1))
		case variable.constant != nil:
			smallValues = append(append(smallValues, t.isEqual(variable.number, constantNumber(0))), t.preferNearZero(variable.number)...)
		default:
			smallValues = append(smallValues, variable.truth)
		}
	}
	for _, a := range t.callTable.applications {
		if a.call.Type.Kind == core.Text {
			texts = append(texts, t.isLess(a.result.number, constantNumber(a.call.Type.Max/2)).Not())
		}
	}
	t.minimizeSolution(p.condition, slices.Concat(paths, texts, known, smallValues))
	return true
}

// IsTaken reports whether the example takes this path.
func (p *Path) IsTaken() bool { return p.theory.ReadWire(p.condition) }

// ReadValues writes some facts' values in the example into their slots.
func (p *Path) ReadValues(slots []int64, facts ...*core.Fact) {
	t := p.theory
	for _, fact := range facts {
		slots[fact.Slot] = t.readTypedValue(fact.Type, p.getCell(fact.Slot).value)
		for i := 0; fact.IsList() && i < fact.Len(slots); i++ {
			for k, field := range fact.Fields {
				fact.Object(slots, i)[k] = t.readTypedValue(field.Type, p.getCell(fact.Slot).list.rows[i].fields[k])
			}
		}
	}
}

func (t *Theory) readTypedValue(valueType core.Type, v value) int64 {
	if valueType.Kind == core.Bool {
		v.number = number{}
	}
	n := t.readValue(v)
	if valueType.Kind == core.Text && n >= int64(t.Store.Len()) {
		return t.Store.Intern(fmt.Sprint("unlisted text ", n))
	}
	return n
}

// IsExampleConcrete reports whether each function result in the example equals the function's actual result. If not, the example
// is spurious.
func (t *Theory) IsExampleConcrete() bool {
	return !slices.ContainsFunc(t.callTable.applications, func(a application) bool {
		data := make([]core.Datum, len(a.args))
		for i, arg := range a.call.Args {
			data[i] = t.Store.Unbox(&arg.Type, t.readTypedValue(arg.Type, a.args[i]))
			if !data[i].Known {
				return false
			}
		}
		actual, assumed := t.Store.Function(a.call).Apply(data), t.Store.Unbox(&a.call.Type, t.readTypedValue(a.call.Type, a.result))
		// A text that the source does not have stands for any such text.
		isUnlisted := a.call.Type.Kind == core.Text && t.Store.Intern(actual.Text) >= t.listedTextCount && t.Store.Intern(assumed.Text) >= t.listedTextCount
		return actual.Known != assumed.Known || actual.Known && !isUnlisted && actual.Compare(assumed) != 0
	})
}
