package wire

import (
	"slices"
	"strconv"
	"strings"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

// The members of an order and of an outcome that are given as objects.
var (
	orderMembers   = []string{"text", "issuer", "overrides"}
	outcomeMembers = []string{"name", "activation"}
)

// feedEach calls feed with the scanned value at index or, if that is an array, with each of its elements. It skips nulls.
func (f *Feeder) feedElements(index int, feed func(index int)) {
	if v := &f.scanner.tokens[index]; !v.hasKind(jsonparser.Array) {
		if !v.hasKind(jsonparser.Null) {
			feed(index)
		}
		return
	}
	for element, v := range f.scanner.iterateChildren(index) {
		if !v.hasKind(jsonparser.Null) {
			feed(element)
		}
	}
}

// readText returns the content of a string, and the JSON text of any other value.
func (f *Feeder) readText(v *token) string {
	if v.hasKind(jsonparser.String) {
		return string(unescape(f.scanner.getText(v)))
	}
	return string(f.scanner.getText(v))
}

// readMembers returns the members of the value at index that are not null, by name. If the object lacks names[0], that
// member is the whole JSON text, so that the refusal or the warning shows it.
func (f *Feeder) readMembers(index int, key string, names []string) map[string]string {
	members := map[string]string{names[0]: f.readText(&f.scanner.tokens[index])}
	for _, v := range f.scanner.iterateChildren(index) {
		switch name := f.scanner.getKey(v); {
		case !slices.Contains(names, string(name)):
			f.warnUndeclared(fieldName, key, name, func() []string { return names })
		case !v.hasKind(jsonparser.Null):
			members[string(name)] = f.readText(v)
		}
	}
	return members
}

func (f *Feeder) feedOrder(index int) {
	if v := &f.scanner.tokens[index]; !v.hasKind(jsonparser.Object) {
		f.agent.Order(f.readText(v))
		return
	}
	members := f.readMembers(index, ordersKey, orderMembers)
	request := orders.Request{Text: members["text"], Issuer: members["issuer"]}
	request.Owner, request.Override = members["overrides"]
	f.agent.Submit(request)
}

func (f *Feeder) feedOutcome(index int) {
	if v := &f.scanner.tokens[index]; !v.hasKind(jsonparser.Object) {
		f.reportOutcome(f.readText(v), f.agent.Outcome)
		return
	}
	members := f.readMembers(index, outcomeKey, outcomeMembers)
	text, isCited := members["activation"]
	if !isCited {
		f.reportOutcome(members["name"], f.agent.Outcome)
		return
	}
	// A value that is not an integer is treated as an activation that is not running.
	activation, ok := fixed.Parse(text, 0)
	if !ok || !activation.IsExact() {
		activation.Cut = 0
	}
	f.reportOutcome(members["name"], func(name string) bool { return f.agent.OutcomeOf(activation.Cut, name) })
}

func (f *Feeder) reportOutcome(name string, report func(string) bool) {
	if strings.TrimSpace(name) != "" && !report(name) {
		f.warnUndeclared(outcomeName, "", []byte(name), f.agent.Policy().Outcomes)
	}
}

// appendOrderMembers appends the members of the order that answer refers to, inside an open object.
func appendOrderMembers(line []byte, answer orders.Answer) []byte {
	line = jsonline.AppendText(append(line, `"text":`...), answer.Text)
	if answer.Issuer != "" {
		line = jsonline.AppendText(append(line, `,"issuer":`...), answer.Issuer)
	}
	if answer.Overrides != nil {
		line = jsonline.AppendText(append(line, `,"overrides":`...), *answer.Overrides)
	}
	return line
}

func appendOrderAnswer(line []byte, answer orders.Answer) []byte {
	line = appendOrderMembers(append(line, '{'), answer)
	line = jsonline.AppendName(append(line, `,"status":`...), string(answer.Status))
	if answer.LapsesAfter != 0 {
		line = strconv.AppendInt(append(line, `,"lapses_after":`...), answer.LapsesAfter, 10)
	}
	return append(line, '}')
}

// appendOrderInput appends the order that answer refers to, in the input format.
func appendOrderInput(line []byte, answer orders.Answer) []byte {
	if answer.Issuer == "" && answer.Overrides == nil {
		return jsonline.AppendText(line, answer.Text)
	}
	return append(appendOrderMembers(append(line, '{'), answer), '}')
}

func listOutcomes(d runtime.Decision) (outcomes []runtime.Event) {
	for _, event := range d.Events() {
		if event.Outcome() != "" {
			outcomes = append(outcomes, event)
		}
	}
	return outcomes
}

// appendOutcome appends the outcome in event, in the input format.
func appendOutcome(line []byte, event runtime.Event) []byte {
	if event.Activation <= 0 {
		return jsonline.AppendText(line, event.Outcome())
	}
	line = jsonline.AppendText(append(line, `{"name":`...), event.Outcome())
	return append(strconv.AppendInt(append(line, `,"activation":`...), event.Activation, 10), '}')
}
