package wire

import (
	"bytes"
	"errors"
	"slices"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
)

const (
	ordersKey  = "orders"
	outcomeKey = "outcome"
)

// Feeder gives an agent the facts, the orders and the outcomes of JSON objects.
type Feeder struct {
	warner
	agent           *runtime.Agent
	scanner         scanner
	nextFactIndex   int // of the fact that is predicted to come next
	object          []int64
	messageNumber   uint64
	lastReadings    []messageReading // for each fact
	shapeWarnings   map[string]bool
	acceptsSettings bool
	// onInvalidValue, unless it is nil, is called with the text of each value that has the wrong type.
	onInvalidValue func(fact *core.Fact, field *core.Field, text []byte, isQuoted bool)
}

// messageReading is the reading that a message gave a fact.
type messageReading struct {
	messageNumber uint64
	reading       int64
}

// NewFeeder returns a feeder for agent. It calls warn once for each name that the policy does not declare.
func NewFeeder(agent *runtime.Agent, warn func(string)) *Feeder {
	return &Feeder{agent: agent, warner: warner{warn: warn}}
}

func (f *Feeder) getProgram() *core.Program { return f.agent.Policy().Program() }

func (f *Feeder) listKeys() []string {
	return append(core.Names(f.getProgram().Facts), ordersKey, outcomeKey)
}

// Feed reads one tick's object from text. If text is not a JSON object, it makes every fact unknown, and returns the cause.
func (f *Feeder) Feed(text []byte) error {
	defer func() { f.scanner.text = nil }() // a C host may free text after the call
	err := f.scanner.scan(text)
	if err == nil && !f.scanner.tokens[0].hasKind(jsonparser.Object) {
		err = errors.New("it is not a JSON object")
	}
	if err != nil {
		f.markUnreadable(f.getProgram().Facts)
		return err
	}
	f.StartMessage()
	for index, v := range f.scanner.iterateChildren(0) {
		f.feedMember(f.scanner.text[v.key:v.keyEnd], index)
	}
	return nil
}

// markUnreadable makes each non-nil fact of affected unknown.
func (f *Feeder) markUnreadable(affected []*core.Fact) {
	for _, fact := range affected {
		if fact != nil {
			f.agent.Readings().MarkUnreadable(fact)
		}
	}
}

// StartMessage begins an object whose members are then given to SetMember.
func (f *Feeder) StartMessage() {
	f.nextFactIndex = 0
	f.messageNumber++
	if factCount := len(f.getProgram().Facts); len(f.lastReadings) < factCount {
		f.lastReadings = make([]messageReading, factCount)
	}
}

// SetMember reads one member of a tick's object, for a host that has parsed the object itself.
func (f *Feeder) SetMember(key string, text []byte, kind jsonparser.ValueType) {
	if kind != jsonparser.Array && kind != jsonparser.Object || f.scanner.scan(text) != nil {
		f.scanner.text, f.scanner.tokens = text, append(f.scanner.tokens[:0], token{end: int32(len(text)), nextIndex: 1, kind: uint8(kind)})
	}
	f.feedMember([]byte(key), 0)
}

// feedMember feeds the scanned value at index, as the member key.
func (f *Feeder) feedMember(key []byte, index int) {
	fact := f.predictFact(key)
	if fact == nil {
		key = unescape(key)
		fact = f.getProgram().Fact(string(key))
	}
	switch {
	case fact != nil:
		f.nextFactIndex = fact.Index + 1
		f.feedFact(fact, index)
	case string(key) == ordersKey:
		f.feedElements(index, f.feedOrder)
	case string(key) == outcomeKey:
		f.feedElements(index, f.feedOutcome)
	case string(key) == settingsKey && f.acceptsSettings:
		f.feedSettings(index)
	case string(key) == shapes.DrawKey:
		f.feedShapes(index)
	case string(key) == shapes.BackgroundKey:
		f.feedBackground(index)
	default:
		f.warnUndeclared(factName, "", key, f.listKeys)
	}
}

// predictFact returns the fact named key if it is one of the next two in declaration order, which avoids a map lookup.
func (f *Feeder) predictFact(key []byte) *core.Fact {
	declared := f.getProgram().Facts
	for i := f.nextFactIndex; i < min(f.nextFactIndex+2, len(declared)); i++ {
		if declared[i].Name == string(key) {
			return declared[i]
		}
	}
	return nil
}

func (f *Feeder) setReading(fact *core.Fact, reading int64) { f.agent.Readings().Set(fact, reading) }

func (f *Feeder) feedFact(fact *core.Fact, index int) {
	last := &f.lastReadings[fact.Index]
	isRepeated := last.messageNumber == f.messageNumber
	last.messageNumber = f.messageNumber
	switch v := &f.scanner.tokens[index]; {
	case isRepeated && fact.IsList():
		f.setReading(fact, facts.Unknown(facts.Conflicting))
	case !fact.IsList() || v.hasKind(jsonparser.Null):
		reading := f.parseReading(fact, &fact.Field, v)
		if isRepeated && !fact.Event {
			reading = mergeReadings(last.reading, reading)
		}
		last.reading = reading
		f.setReading(fact, reading)
	case !v.hasKind(jsonparser.Array) || !f.setList(fact, index):
		f.setReading(fact, f.reportInvalidValue(facts.Unknown(facts.WrongType), fact, &fact.Field, f.scanner.getText(v), v.hasKind(jsonparser.String)))
	}
}

// mergeReadings returns the value of a key that has the reading later, after the reading earlier or core.Unknown in the same object.
func mergeReadings(earlier, later int64) int64 {
	if earlier != core.Unknown && earlier != later {
		return facts.Unknown(facts.Conflicting)
	}
	return later
}

// setList sets fact from the array at arrayIndex, and reports whether its elements are of the kind that fact holds.
func (f *Feeder) setList(fact *core.Fact, arrayIndex int) bool {
	list := f.agent.Readings().List(fact)
	f.object = slices.Grow(f.object[:0], len(fact.Fields))[:len(fact.Fields)]
	for index, element := range f.scanner.iterateChildren(arrayIndex) {
		switch {
		case fact.Element != nil:
			f.object[0] = f.parseReading(fact, fact.Element, element)
		case element.hasKind(jsonparser.Object):
			f.readObject(fact, index)
		default:
			return false
		}
		list.Add(f.object)
	}
	return true
}

func (f *Feeder) readObject(fact *core.Fact, index int) {
	for i := range f.object {
		f.object[i] = core.Unknown
	}
	fieldIndex := 0
	for _, v := range f.scanner.iterateChildren(index) {
		if fieldIndex >= len(fact.Fields) || fact.Fields[fieldIndex].Name != string(f.scanner.text[v.key:v.keyEnd]) {
			key := f.scanner.getKey(v)
			foundIndex := slices.IndexFunc(fact.Fields, func(field *core.Field) bool { return field.Name == string(key) })
			if foundIndex < 0 {
				f.warnUndeclared(fieldName, fact.Name, key, func() []string { return core.Names(fact.Fields) })
				continue
			}
			fieldIndex = foundIndex
		}
		f.object[fieldIndex] = mergeReadings(f.object[fieldIndex], f.parseReading(fact, fact.Fields[fieldIndex], v))
		fieldIndex++
	}
}

func (f *Feeder) parseReading(fact *core.Fact, field *core.Field, v *token) int64 {
	text, reading := f.scanner.getText(v), facts.Unknown(facts.WrongType)
	switch jsonparser.ValueType(v.kind) {
	case jsonparser.Number:
		reading = f.parseNumber(field, text)
	case jsonparser.Boolean:
		reading = facts.FromBool(field, text[0] == 't')
	case jsonparser.Null:
		return facts.Unknown(facts.Null)
	case jsonparser.String:
		if field.Type.Kind == core.Member {
			reading = facts.FromMember(field, unescape(text))
		} else {
			reading = f.parseNumber(field, bytes.TrimSpace(text))
		}
	default:
	}
	if core.Known(reading) {
		return reading
	}
	return f.reportInvalidValue(reading, fact, field, text, v.hasKind(jsonparser.String))
}

func (f *Feeder) parseNumber(field *core.Field, text []byte) int64 {
	if field.Type.Kind == core.ID {
		return facts.ParseID(f.agent.Readings(), field, text)
	}
	return facts.FromNumeral(field, text)
}

// reportInvalidValue calls onInvalidValue if the refusal for the reading unknown cannot include the input text. It returns unknown.
func (f *Feeder) reportInvalidValue(unknown int64, fact *core.Fact, field *core.Field, text []byte, isQuoted bool) int64 {
	cause := facts.CauseOf(unknown)
	if f.onInvalidValue != nil && (cause == facts.WrongType || cause == facts.OutOfRange && field.Type.Kind == core.Member) {
		f.onInvalidValue(fact, field, text, isQuoted)
	}
	return unknown
}
