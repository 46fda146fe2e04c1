package mapping

import (
	"bytes"
	"slices"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/wire"
)

// Options describes the source and the target of a Mapper.
type Options struct {
	// Program gives the types of the facts. It is nil for a query.
	Program *core.Program
	// Table is set if the messages are the rows that it encodes.
	Table *Table
	// DefaultNames lists the names that are read from the root's members of those names, unless they are mapped.
	DefaultNames []string
	// ExpectsDefaultFacts makes a fact among DefaultNames count as an absent path if no message has it, unless it is an event.
	ExpectsDefaultFacts bool
	// SampleCount is the number of leading messages whose paths are kept as suggestions for an absent one.
	SampleCount int
	// IgnoresIndexes makes each index and slice select the first element, for checking paths against an example of a type.
	IgnoresIndexes bool
}

// Value is the result of one field for one message.
type Value struct {
	Name string
	JSON []byte
	// IsConflicting is set if the message gives the value twice with different results. JSON is then meaningless.
	IsConflicting bool
}

// Mapper extracts the values of Fields from messages. It is not safe for concurrent use.
type Mapper struct {
	Options
	root     *objectPlan
	values   []Value
	buffer   []byte
	document *wire.Document
	payload  wire.Document // for FeedMessage
	// isText is set if scalars are untyped text, which is converted to the type of its fact.
	isText      bool
	style       sheet.Style
	hasConflict bool
	err         error
	// knownPaths collects the paths of the first messages, while a mapped path has not been found.
	knownPaths   pathSet
	messageCount int
}

// objectPlan produces the members of one object: the root, or an object of a list.
type objectPlan struct {
	selector selector
	members  []*valuePlan
	results  []int
}

// valuePlan produces one value. It follows head, and if the result is a list, element produces each of its elements.
type valuePlan struct {
	name   string
	field  Field
	target *core.Field // the type of a scalar result, or nil
	head   []step
	slice  step
	// element has one member, whose head is the rest of the path after the slice. It is nil unless an array is mapped by element.
	element *objectPlan
	// object is set if the result is an object with mapped fields.
	object *objectPlan
	// literalResult is the position in the parent's results of the member whose key is the whole text of the path, or zero.
	literalResult int
	// isExplicit is set for a path that the user wrote, and isExpected for one whose absence is reported.
	isExplicit, isExpected bool
	// isSearched and isFound cover all messages so far.
	isSearched, isFound bool
}

// NewMapper returns the mapper of f, which must be valid.
func (f Fields) NewMapper(options Options) *Mapper {
	m := &Mapper{Options: options}
	if options.Table != nil {
		m.style = options.Table.style
	}
	names := f.ListNames()
	mappedCount := len(names)
	for _, name := range options.DefaultNames {
		if _, isMapped := slices.BinarySearch(names[:mappedCount], name); !isMapped {
			names = append(names, name)
		}
	}
	var members []*valuePlan
	for i, name := range names {
		var fact *core.Fact
		if options.Program != nil {
			fact = options.Program.Fact(name)
		}
		plan := &valuePlan{name: name, field: f.getField(name), target: getValueField(fact), isExplicit: i < mappedCount}
		plan.isExpected = plan.isExplicit && name != OutcomeKey || options.ExpectsDefaultFacts && fact != nil && !fact.Event
		steps := plan.field.GetPath().steps
		if options.Table != nil {
			steps = options.Table.bindPath(plan.field.GetPath(), !plan.isExplicit)
		}
		object := m.planListObject(f.getItemFields(name), fact)
		members = append(members, m.planSteps(plan, steps, object, fact != nil && fact.IsList()))
	}
	m.root = m.planObject(members)
	return m
}

// planListObject returns the plan for the objects of fact, or nil if they are copied as they are.
func (m *Mapper) planListObject(items Fields, fact *core.Fact) *objectPlan {
	names := core.Names(getObjectFields(fact))
	if fact == nil {
		names = items.ListNames()
	}
	if len(names) == 0 {
		return nil
	}
	var members []*valuePlan
	for _, name := range names {
		plan := &valuePlan{name: name, field: items.getField(name), target: core.Find(getObjectFields(fact), name), isExpected: true}
		members = append(members, m.planSteps(plan, plan.field.GetPath().steps, nil, false))
	}
	return m.planObject(members)
}

// planSteps splits steps at the first slice, and returns plan. A list without a slice is the slice of all its elements.
func (m *Mapper) planSteps(plan *valuePlan, steps []step, object *objectPlan, isList bool) *valuePlan {
	if m.IgnoresIndexes {
		steps = slices.Clone(steps)
		for i, next := range steps {
			steps[i] = step{kind: next.kind, key: next.key, end: noEnd}
		}
	}
	sliceIndex := slices.IndexFunc(steps, isSlice)
	if sliceIndex < 0 && !isList && object == nil {
		plan.head = steps
		return plan
	}
	if sliceIndex < 0 {
		sliceIndex = len(steps)
		steps = append(slices.Clone(steps), step{kind: sliceStep, end: noEnd})
	}
	plan.head, plan.slice = steps[:sliceIndex], steps[sliceIndex]
	rest := steps[sliceIndex+1:]
	element := &valuePlan{name: plan.name, field: plan.field, target: plan.target, head: rest, object: object, isExpected: plan.isExpected}
	if slices.ContainsFunc(rest, isSlice) {
		element.object = nil
		m.planSteps(element, rest, object, false)
	}
	plan.element = m.planObject([]*valuePlan{element})
	return plan
}

func (m *Mapper) planObject(members []*valuePlan) *objectPlan {
	object := &objectPlan{members: members, selector: selector{ignoresCase: m.Table != nil}}
	resultCount := len(members)
	for i, member := range members {
		object.selector.addPath(member.head, i)
		// Exporters flatten a nested message into keys such as "pose.x".
		if path := member.field.GetPath(); len(member.head) > 1 && len(member.head) == len(path.steps) && m.Table == nil {
			member.literalResult = resultCount
			object.selector.addPath([]step{{key: path.text}}, resultCount)
			resultCount++
		}
	}
	object.results = make([]int, resultCount)
	return object
}

// MapMessage returns the values of the fields that document gives, which are valid until the next call. An error means that
// a cell is an ambiguous number.
func (m *Mapper) MapMessage(document *wire.Document) ([]Value, error) {
	rootKind := document.GetKind(0)
	m.document, m.values, m.buffer, m.err = document, m.values[:0], m.buffer[:0], nil
	m.isText = m.Table != nil || rootKind != jsonparser.Object && rootKind != jsonparser.Array
	m.root.selector.findValues(document, 0, m.root.results)
	for i, plan := range m.root.members {
		result := m.root.getResult(i)
		if result == absent {
			continue
		}
		start := len(m.buffer)
		m.hasConflict = false
		m.appendValue(plan, result)
		m.values = append(m.values, Value{plan.name, m.buffer[start:], m.hasConflict})
	}
	m.collectPaths()
	return m.values, m.err
}

// getResult returns the result of the last search for the member at position, and notes whether its path exists.
func (o *objectPlan) getResult(position int) int {
	plan, result := o.members[position], o.results[position]
	if result == absent && plan.literalResult > 0 {
		result = o.results[plan.literalResult]
	}
	plan.isSearched = true
	plan.isFound = plan.isFound || result != absent && result != unreachable
	return result
}

const nullJSON = "null"

func (m *Mapper) appendValue(plan *valuePlan, result int) {
	switch {
	case result < 0 || m.document.GetKind(result) == jsonparser.Null:
		m.hasConflict = m.hasConflict || result == conflicting
		m.buffer = append(m.buffer, nullJSON...)
	case plan.element != nil && m.document.GetKind(result) == jsonparser.Array:
		m.appendList(plan, result)
	case plan.object != nil:
		m.appendObject(plan.object, result)
	case plan.field.isYaw():
		m.appendYaw(plan, result)
	default:
		m.appendScalar(plan, result)
	}
}

// appendList appends the slice of the array at index. It is null if the array is too short, or if all its elements are skipped.
func (m *Mapper) appendList(plan *valuePlan, index int) {
	start, length, hasSkipped := len(m.buffer), 0, false
	m.buffer = append(m.buffer, '[')
	for position, element := range m.document.IterateChildren(index) {
		if position == plan.slice.end {
			break
		}
		length++
		if position < plan.slice.index {
			continue
		}
		elementStart := len(m.buffer)
		m.buffer = jsonline.AppendComma(m.buffer)
		plan.element.selector.findValues(m.document, element, plan.element.results)
		m.appendValue(plan.element.members[0], plan.element.getResult(0))
		if plan.field.SkipsNaN && isNaN(m.buffer[elementStart:]) {
			m.buffer, hasSkipped = m.buffer[:elementStart], true
		}
	}
	if length < plan.slice.minLength || hasSkipped && len(m.buffer) == start+1 {
		m.buffer = append(m.buffer[:start], nullJSON...)
		return
	}
	m.buffer = append(m.buffer, ']')
}

// isNaN reports whether element, which may have quotes and a leading comma, is NaN.
func isNaN(element []byte) bool { return bytes.EqualFold(bytes.Trim(element, `,"-`), []byte("nan")) }

func (m *Mapper) appendObject(object *objectPlan, index int) {
	object.selector.findValues(m.document, index, object.results)
	m.buffer = append(m.buffer, '{')
	for i, plan := range object.members {
		if result := object.getResult(i); result != absent {
			m.buffer = append(jsonline.AppendText(jsonline.AppendComma(m.buffer), plan.name), ':')
			m.appendValue(plan, result)
		}
	}
	m.buffer = append(m.buffer, '}')
}

// FeedValues gives values to feeder, as members of its current message.
func (m *Mapper) FeedValues(values []Value, feeder *wire.Feeder) {
	for _, value := range values {
		isEvent := value.Name == OrdersKey || value.Name == OutcomeKey
		switch {
		case value.IsConflicting:
			feeder.MarkConflicting(value.Name)
		case isEvent && m.Table != nil && value.JSON[0] == '"':
			cell, _ := jsonparser.ParseString(value.JSON[1 : len(value.JSON)-1]) // the table wrote it
			feeder.SetCell(value.Name, cell)
		default:
			feeder.SetJSON(value.Name, value.JSON)
		}
	}
}

// FeedMessage maps the JSON payload, and gives its values to feeder as one message. If isSnapshot is set, a fact whose key the
// payload omits becomes unknown, instead of getting no reading.
func (m *Mapper) FeedMessage(payload []byte, feeder *wire.Feeder, isSnapshot bool) error {
	if err := m.payload.Parse(payload); err != nil {
		return err
	}
	values, err := m.MapMessage(&m.payload)
	feeder.StartMessage()
	m.FeedValues(values, feeder)
	for i, plan := range m.root.members {
		if isSnapshot && m.root.getResult(i) == absent {
			feeder.SetJSON(plan.name, []byte(nullJSON))
		}
	}
	return err
}

// ListKeyPaths returns the member keys along each path that m reads, without indexes. Nothing else in a message affects its values.
func (m *Mapper) ListKeyPaths() (keyPaths [][]string) {
	for _, plan := range m.root.members {
		var keys []string
		for _, next := range plan.field.GetPath().steps {
			if next.kind == memberStep {
				keys = append(keys, next.key)
			}
		}
		keyPaths = append(keyPaths, keys)
	}
	return keyPaths
}
