package wire

import (
	"iter"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/facts"
)

// Document is a validated JSON text whose values are addressed by index. The root has the index zero.
type Document struct{ scanner scanner }

// Parse replaces the content of d with text, which d refers to until the next call. It accepts NaN and Infinity.
func (d *Document) Parse(text []byte) error { return d.scanner.scan(text) }

// GetKind returns the type of the value at index.
func (d *Document) GetKind(index int) jsonparser.ValueType {
	return jsonparser.ValueType(d.scanner.tokens[index].kind)
}

// GetJSON returns the JSON text of the value at index.
func (d *Document) GetJSON(index int) []byte {
	v := &d.scanner.tokens[index]
	if v.hasKind(jsonparser.String) {
		return d.scanner.text[v.start-1 : v.end+1]
	}
	return d.scanner.getText(v)
}

// GetContent returns the unescaped content of the string at index, and the JSON text of any other value.
func (d *Document) GetContent(index int) []byte {
	v := &d.scanner.tokens[index]
	if v.hasKind(jsonparser.String) {
		return unescape(d.scanner.getText(v))
	}
	return d.scanner.getText(v)
}

// GetKey returns the unescaped key of the member at index.
func (d *Document) GetKey(index int) []byte { return d.scanner.getKey(&d.scanner.tokens[index]) }

// IterateChildren yields the position and the index of each member or element of the value at index.
func (d *Document) IterateChildren(index int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		tokens := d.scanner.tokens
		for position, child := 0, index+1; child < int(tokens[index].nextIndex) && yield(position, child); position++ {
			child = int(tokens[child].nextIndex)
		}
	}
}

// SetJSON is SetMember for the complete JSON text of a value. Invalid text is a value of the wrong type.
func (f *Feeder) SetJSON(key string, text []byte) {
	if f.scanner.scan(text) != nil {
		f.SetMember(key, text, jsonparser.Unknown)
		return
	}
	f.feedMember([]byte(key), 0)
}

// MarkConflicting makes the fact named key unknown, because one message gives it twice with different values.
func (f *Feeder) MarkConflicting(key string) {
	if fact := f.getProgram().Fact(key); fact != nil {
		f.lastReadings[fact.Index] = messageReading{f.messageNumber, facts.Unknown(facts.Conflicting)}
		f.setReading(fact, facts.Unknown(facts.Conflicting))
	}
}
