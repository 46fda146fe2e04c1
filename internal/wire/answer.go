// Package wire reads facts from JSON Lines and CSV, and writes decisions in the same formats.
package wire

import (
	"strconv"
	"sync"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

var refusalBufferPool = sync.Pool{New: func() any { return new([]refusals.Refusal) }}

// AppendAnswer appends d as one line of JSON, with its report if withFacts is set.
func AppendAnswer(line []byte, d runtime.Decision, withFacts bool) []byte {
	program := d.Policy().Program()
	line = strconv.AppendInt(append(line, `{"tick":`...), d.Tick(), 10)
	line = append(line, `,"admissible":[`...)
	for goal := range d.Admitted().All {
		line = jsonline.AppendName(jsonline.AppendComma(line), program.Goals[goal].Name)
	}
	main := d.Command()
	line = appendCommand(append(line, "],"...), main)
	prefix := `,"alongside":[{`
	for command := range d.Alongside() {
		line, prefix = append(appendActivation(appendCommand(append(line, prefix...), command), command), '}'), ",{"
	}
	if prefix == ",{" {
		line = append(line, ']')
	}
	line = appendList(append(line, `,"orders":`...), d.Orders(), appendOrderAnswer)
	if outcomes := listOutcomes(d); outcomes != nil {
		line = appendList(append(line, `,"outcomes":`...), outcomes, appendOutcome)
	}
	buffer := refusalBufferPool.Get().(*[]refusals.Refusal) //nolint:forcetypeassert // the pool holds no other type
	*buffer = d.AppendRefusals((*buffer)[:0])
	line = appendList(append(line, `,"refusals":`...), *buffer, appendRefusal)
	refusalBufferPool.Put(buffer)
	line = AppendTransitions(appendActivation(line, main), d)
	if withFacts {
		line = jsonline.AppendFacts(append(line, `,"facts":`...), program.Facts, d.Report())
	}
	return append(line, "}\n"...)
}

func appendCommand(line []byte, c actuators.Command) []byte {
	line = jsonline.AppendName(append(line, `"goal":`...), c.Goal)
	line = jsonline.AppendName(append(line, `,"option":`...), c.Option)
	switch {
	case c.List == nil:
	case c.IsObjectUnsigned:
		line = strconv.AppendUint(append(line, `,"object":`...), uint64(c.Object), 10)
	case c.List.Key == nil || c.List.Key.Type.Kind == core.ID:
		line = strconv.AppendInt(append(line, `,"object":`...), c.Object, 10)
	default:
		line = jsonline.AppendValue(append(line, `,"object":`...), &c.List.Key.Type, c.Object)
	}
	line = jsonline.AppendName(append(line, `,"action":`...), c.Action)
	return AppendArgs(append(line, `,"args":`...), c)
}

func appendActivation(line []byte, c actuators.Command) []byte {
	return strconv.AppendInt(append(line, `,"activation":`...), c.Activation, 10)
}

// AppendTransitions appends the members "started" and "halted" to an open object that is not empty.
func AppendTransitions(line []byte, d runtime.Decision) []byte {
	line = append(line, `,"started":[`...)
	for activation := range d.Started() {
		line = strconv.AppendInt(jsonline.AppendComma(line), activation, 10)
	}
	line = append(line, `],"halted":[`...)
	for activation := range d.Halted() {
		line = strconv.AppendInt(jsonline.AppendComma(line), activation, 10)
	}
	return append(line, ']')
}

// AppendArgs appends the arguments of c as a JSON object.
func AppendArgs(line []byte, c actuators.Command) []byte {
	return jsonline.AppendObject(line, c.Params, c.Values)
}

// AppendExternalArgs is AppendArgs for a message to a device: see AppendArg.
func AppendExternalArgs(line []byte, c actuators.Command) []byte {
	line = append(line, '{')
	for i, param := range c.Params {
		line = AppendArg(jsonline.AppendKey(line, param.Name), c, i)
	}
	return append(line, '}')
}

// AppendArg appends the argument of c at index i as a JSON value, for a message to a device. An enum's member has its external value.
func AppendArg(line []byte, c actuators.Command, i int) []byte {
	t := &c.Params[i].Type
	if t.Enum == nil {
		return jsonline.AppendValue(line, t, c.Values[i])
	}
	value := t.Enum.GetExternalValue(int(c.Values[i]))
	if value.IsNumber {
		return append(line, value.Text...)
	}
	return jsonline.AppendText(line, value.Text)
}

func appendList[T any](line []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	line = append(line, '[')
	for _, item := range items {
		line = appendItem(jsonline.AppendComma(line), item)
	}
	return append(line, ']')
}

// appendRefusal gives the same bytes as encoding/json, faster. Refusals are most of the output when facts are often unknown.
func appendRefusal(line []byte, r refusals.Refusal) []byte {
	line = jsonline.AppendName(append(line, `{"stage":`...), string(r.Stage))
	line = jsonline.AppendName(append(line, `,"reason":`...), string(r.Reason))
	if r.Subject != "" {
		line = jsonline.AppendText(append(line, `,"subject":`...), r.Subject)
	}
	line = jsonline.AppendText(append(line, `,"detail":`...), r.Detail)
	if r.Rule != (refusals.Position{}) {
		line = jsonline.AppendText(append(line, `,"rule":{"file":`...), r.Rule.File)
		line = strconv.AppendInt(append(line, `,"line":`...), int64(r.Rule.Line), 10)
		line = append(strconv.AppendInt(append(line, `,"column":`...), int64(r.Rule.Column), 10), '}')
	}
	if len(r.Values) > 0 {
		line = appendList(append(line, `,"values":`...), r.Values, appendReading)
	}
	if len(r.Suggestions) > 0 {
		line = appendList(append(line, `,"suggestions":`...), r.Suggestions, jsonline.AppendText)
	}
	return append(line, '}')
}

func appendReading(line []byte, r refusals.Reading) []byte {
	line = jsonline.AppendText(append(line, `{"name":`...), r.Name)
	return append(jsonline.AppendText(append(line, `,"value":`...), r.Value), '}')
}
