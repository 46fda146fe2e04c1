// Package jsonline appends a policy's values to a line of JSON.
package jsonline

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"strconv"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// AppendComma appends a comma, unless line ends with an opening bracket or brace.
func AppendComma(line []byte) []byte {
	if last := line[len(line)-1]; last == '[' || last == '{' {
		return line
	}
	return append(line, ',')
}

// AppendName appends an identifier of a policy, which needs no escaping, as a string. It appends null if name is empty.
func AppendName(line []byte, name string) []byte {
	if name == "" {
		return append(line, "null"...)
	}
	return append(append(append(line, '"'), name...), '"')
}

// isUnescapedWord reports whether the first eight bytes of text need no escaping. Each term sets the top bit of a byte that does.
func isUnescapedWord(text string) bool {
	const ones = 0x0101010101010101
	word := binary.LittleEndian.Uint64([]byte(text[:8]))
	return (word|(word-ones*' ')|((word^ones*'"')-ones)|((word^ones*'\\')-ones))&(ones*0x80) == 0
}

// AppendText appends text as a JSON string.
func AppendText(line []byte, text string) []byte {
	start, copiedCount, i := len(line), 0, 0
	line = append(line, '"')
	for i+8 <= len(text) && isUnescapedWord(text[i:]) {
		i += 8
	}
	for ; i < len(text); i++ {
		if c := text[i]; c < ' ' || c > '~' {
			return appendEscaped(line[:start], text)
		} else if c == '"' || c == '\\' {
			line, copiedCount = append(append(line, text[copiedCount:i]...), '\\'), i
		}
	}
	return append(append(line, text[copiedCount:]...), '"')
}

func appendEscaped(line []byte, text string) []byte {
	out := bytes.NewBuffer(line)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // encoding a string to a buffer cannot fail
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// AppendKey appends name as the key of the next member of an open object.
func AppendKey(line []byte, name string) []byte {
	return append(AppendName(AppendComma(line), name), ':')
}

// AppendValue appends v, which has the type t, or null if v is unknown.
func AppendValue(line []byte, t *core.Type, v int64) []byte {
	switch {
	case !core.Known(v):
		return append(line, "null"...)
	case t.Kind == core.Member:
		return AppendName(line, t.Enum.Members[v])
	case t.Kind == core.ID:
		return t.IDs.Decode(v).Append(line)
	case t.Kind == core.Bool:
		return strconv.AppendBool(line, v != 0)
	}
	return fixed.Append(line, v, t.Scale)
}

// AppendObject appends an object that maps the name of each of fields to the corresponding element of values.
func AppendObject(line []byte, fields []*core.Field, values []int64) []byte {
	line = append(line, '{')
	for i, field := range fields {
		line = AppendValue(AppendKey(line, field.Name), &field.Type, values[i])
	}
	return append(line, '}')
}

// AppendFact appends the value that fact has in report.
func AppendFact(line []byte, fact *core.Fact, report []int64) []byte {
	if v := report[fact.Slot]; !fact.IsList() || !core.Known(v) {
		return AppendValue(line, &fact.Type, v)
	}
	line = append(line, '[')
	for row := range fact.Len(report) {
		if fact.Element != nil {
			line = AppendValue(AppendComma(line), &fact.Element.Type, fact.Object(report, row)[0])
		} else {
			line = AppendObject(AppendComma(line), fact.Fields, fact.Object(report, row))
		}
	}
	return append(line, ']')
}

// AppendFacts appends the values that facts have in report, as one object.
func AppendFacts(line []byte, facts []*core.Fact, report []int64) []byte {
	line = append(line, '{')
	for _, fact := range facts {
		line = AppendFact(AppendKey(line, fact.Name), fact, report)
	}
	return append(line, '}')
}

// AppendFactsAsInput is AppendFacts for a line that must give the same report when it is read. To a truncated list
// it adds a copy of its worst object, which "keep" drops again.
func AppendFactsAsInput(line []byte, facts []*core.Fact, report []int64) []byte {
	line = append(line, '{')
	for _, fact := range facts {
		line = AppendFact(AppendKey(line, fact.Name), fact, report)
		if fact.IsTruncated(report) {
			line = append(AppendObject(AppendComma(line[:len(line)-1]), fact.Fields, fact.Object(report, fact.FindWorstRow(report))), ']')
		}
	}
	return append(line, '}')
}
