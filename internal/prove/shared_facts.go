package prove

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// sharedFacts derives the facts of two policies from one set of readings, by name.
type sharedFacts struct {
	// source encodes the readings, as the facts of a program that has nothing else.
	source *encoder
	// isOmissible holds the facts that the two policies keep for different times. A tick may then leave them out.
	isOmissible map[string]bool
}

func haveSameRetention(a, b *core.Fact) bool {
	return a.Held == b.Held && a.Fresh == b.Fresh && a.Event == b.Event
}

func getFieldName(field *core.Field) string {
	if field == nil {
		return ""
	}
	return field.Name
}

// mergeFacts returns a program with a fact for each name that a or b declares.
func (m *arithmetic) mergeFacts(a, b *core.Program) (merged *core.Program, isOmissible map[string]bool) {
	merged, isOmissible = &core.Program{}, map[string]bool{}
	for _, first := range slices.Concat(a.Facts, b.Facts) {
		if merged.Fact(first.Name) != nil {
			continue
		}
		second := cmp.Or(b.Fact(first.Name), first)
		fact := &core.Fact{Field: first.Field, Index: len(merged.Facts)}
		switch {
		case first.IsList() != second.IsList():
			m.addApproximation("%s is a list in only one", first.Name)
			m.mergeLists(fact, first, first)
		case first.IsList():
			m.mergeLists(fact, first, second)
		default:
			fact.Field, isOmissible[first.Name] = m.mergeFields(&first.Field, &second.Field), !haveSameRetention(first, second)
		}
		fact.Slot = merged.Slots
		merged.AddFact(fact)
		merged.Slots += 1 + fact.Capacity()*len(fact.Fields)
	}
	merged.ReportSlots = merged.Slots
	return merged, isOmissible
}

func (m *arithmetic) mergeLists(merged, a, b *core.Fact) {
	for _, first := range slices.Concat(a.Fields, b.Fields) {
		if core.Find(merged.Fields, first.Name) == nil {
			field := m.mergeFields(first, cmp.Or(core.Find(b.Fields, first.Name), first))
			field.Slot = len(merged.Fields)
			merged.Fields = append(merged.Fields, &field)
		}
	}
	if a.Element != nil {
		merged.Element = merged.Fields[0]
	}
	if (a.Element == nil) != (b.Element == nil) {
		m.addApproximation("%s holds objects in only one", a.Name)
	}
	if !haveSameRetention(a, b) || getFieldName(a.Key) != getFieldName(b.Key) {
		m.addApproximation("the two keep the list %s for different times, or by different keys", a.Name)
	}
	merged.Key = core.Find(merged.Fields, getFieldName(cmp.Or(a.Key, b.Key)))
	switch {
	case a.Keep == nil && b.Keep == nil:
		merged.Type.Max = max(a.Type.Max, b.Type.Max)
	case getFieldName(a.Keep) == getFieldName(b.Keep) && a.KeepMax == b.KeepMax && a.Capacity() == b.Capacity():
		merged.Keep, merged.KeepMax = core.Find(merged.Fields, a.Keep.Name), a.KeepMax
	default:
		merged.Type.Max = min(a.Type.Max, b.Type.Max)
		m.addApproximation("the two keep different objects of an over-full list %s", a.Name)
	}
}

// encodeSharedFact encodes the slot of fact.
func (e *encoder) encodeSharedFact(fact *core.Fact) value {
	source := e.sharedFacts.source
	wide := source.program.Fact(fact.Name)
	reading := source.encodeSlot(wide.Slot, wide.SlotType())
	switch {
	case wide.IsList() != fact.IsList():
		return value{aig.False, aig.False, constantNumber(fact.Type.Min)}
	case fact.IsList():
		reading.known = e.encodeList(fact).length.known
		if wide.Capacity() > fact.Capacity() {
			reading.number = e.encodeList(fact).length.number
		}
		return reading
	case e.sharedFacts.isOmissible[fact.Name]:
		return e.encodeRetention(fact, e.convertValue(reading, wide.Type, &fact.Field))
	}
	return e.convertValue(reading, wide.Type, &fact.Field)
}

// encodeRetention returns the value of fact on a tick that gives reading, or leaves the fact out.
func (e *encoder) encodeRetention(fact *core.Fact, reading value) (current value) {
	isOmitted := e.getSharedFlag("omitted " + fact.Name)
	retained := value{aig.NewConstant(fact.Event), aig.False, constantNumber(fact.Type.Min)}
	key := fmt.Sprint("fact ", fact.Name, fact.Fresh)
	if fact.Held || fact.Fresh > 0 {
		retained = e.addRegister(registerSpec{key: key, name: fact.Name, valueType: fact.Type, initial: core.Unknown}, func() value { return current })
	}
	if fact.Fresh > 0 {
		var age value
		spec := registerSpec{key: "age of " + key, name: "the age of " + fact.Name, valueType: core.Type{Kind: core.Number, Max: fact.Fresh}, isTotal: true}
		age = e.addRegister(spec, func() value {
			return value{number: e.selectNumber(isOmitted, e.minimum(age.plus(constantNumber(1)), constantNumber(fact.Fresh)), constantNumber(0))}
		})
		retained.known = e.And(retained.known, e.isLess(age.number, constantNumber(fact.Fresh)))
	}
	return e.selectValue(isOmitted, retained, reading)
}

// encodeSharedList encodes the objects of fact.
func (e *encoder) encodeSharedList(fact *core.Fact) *list {
	source := e.sharedFacts.source
	wide := source.program.Fact(fact.Name)
	if !wide.IsList() {
		return e.newList(fact, value{known: aig.False, number: constantNumber(0)})
	}
	readings := source.encodeList(wide)
	converted := &list{length: readings.length, sharedKeys: map[string]aig.Wire{}}
	if wide.Capacity() > fact.Capacity() {
		capacity := constantNumber(fact.Type.Max)
		converted.length = value{known: e.And(readings.length.known, e.isLess(capacity, readings.length.number).Not()), number: e.minimum(readings.length.number, capacity)}
	}
	for _, reading := range readings.rows[:min(len(readings.rows), fact.Capacity())] {
		object := row{present: reading.present}
		for _, field := range fact.Fields {
			v := value{aig.False, aig.False, constantNumber(field.Type.Min)}
			if wideField := core.Find(wide.Fields, field.Name); wideField != nil {
				v = e.convertValue(reading.fields[wideField.Slot], wideField.Type, field)
			}
			converted.length.known = e.And(converted.length.known, e.Or(reading.present.Not(), v.known))
			v.known = aig.True
			object.fields = append(object.fields, v)
		}
		converted.rows = append(converted.rows, object)
	}
	for i := 0; converted.length.known != readings.length.known && i < len(converted.rows); i++ {
		converted.rows[i].present = e.And(converted.rows[i].present, converted.length.known)
	}
	return converted
}
