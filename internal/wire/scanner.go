package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"

	"github.com/buger/jsonparser"
)

// MaxNesting is the maximum nesting depth of a JSON text.
const MaxNesting = 1000

// scanner validates and tokenizes a JSON text in one pass. It also accepts unquoted NaN and Infinity, as Python writes them.
// jsonparser does not validate, and with a separate validation pass "bridle run" misses its speed goal: see BenchmarkScan.
type scanner struct {
	text      []byte
	tokens    []token // in pre-order
	isTooDeep bool
}

// token holds the byte offsets of a JSON value and of its key. Those of a key or a string exclude the quotes.
type token struct {
	key, keyEnd, start, end int32
	nextIndex               int32 // of the first token that is not a descendant
	kind                    uint8 // a jsonparser.ValueType
}

func (v *token) hasKind(kind jsonparser.ValueType) bool { return v.kind == uint8(kind) }

func (s *scanner) getText(v *token) []byte { return s.text[v.start:v.end] }
func (s *scanner) getKey(v *token) []byte  { return unescape(s.text[v.key:v.keyEnd]) }

// iterateChildren yields the members or the elements of the token at index, with their indexes.
func (s *scanner) iterateChildren(index int) func(func(int, *token) bool) {
	return func(yield func(int, *token) bool) {
		for i := index + 1; i < int(s.tokens[index].nextIndex) && yield(i, &s.tokens[i]); {
			i = int(s.tokens[i].nextIndex)
		}
	}
}

func unescape(text []byte) []byte {
	if bytes.IndexByte(text, '\\') >= 0 {
		if decoded, err := jsonparser.Unescape(text, nil); err == nil {
			return decoded
		}
	}
	return text
}

// NormalizeJSON returns text with NaN and Infinity in quotes, or else its syntax error.
func NormalizeJSON(text []byte) ([]byte, error) {
	var s scanner
	if err := s.scan(text); err != nil {
		return text, err
	}
	return s.quoteNonFinite(), nil
}

func (s *scanner) scan(text []byte) error {
	if len(text) > math.MaxInt32-1 {
		return fmt.Errorf("it is longer than %d bytes", math.MaxInt32-1)
	}
	s.text, s.tokens, s.isTooDeep = text, s.tokens[:0], false
	switch end := s.scanValue(s.skipWhitespace(0), 0, 0, MaxNesting); {
	case end != invalidOffset && s.skipWhitespace(end) == len(text):
		return nil
	case s.isTooDeep:
		return fmt.Errorf("it nests more than %d deep", MaxNesting)
	}
	if err := json.Unmarshal(s.quoteNonFinite(), new(json.RawMessage)); err != nil {
		return err
	}
	return fmt.Errorf("%.20q is not JSON", text)
}

// quoteNonFinite returns the text with quotes around each NaN and Infinity that has been scanned.
func (s *scanner) quoteNonFinite() (text []byte) {
	var copiedCount int32
	for _, v := range s.tokens {
		if v.hasKind(jsonparser.Number) && s.text[v.end-1] > '9' {
			text, copiedCount = fmt.Appendf(text, `%s"%s"`, s.text[copiedCount:v.start], s.getText(&v)), v.end
		}
	}
	if text == nil {
		return s.text
	}
	return append(text, s.text[copiedCount:]...)
}

// Each scan method below takes a byte offset, and returns the offset after what it has read, or else invalidOffset.
const invalidOffset = -1

// getByte returns the byte at offset i, or 0 if i is out of range.
func (s *scanner) getByte(i int) byte {
	if uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

func (s *scanner) skipWhitespace(i int) int {
	for c := s.getByte(i); c <= ' ' && (c == ' ' || c == '\t' || c == '\n' || c == '\r'); c = s.getByte(i) {
		i++
	}
	return i
}

func (s *scanner) scanValue(i, key, keyEnd, remainingDepth int) (end int) {
	kind, quoteWidth := jsonparser.Number, 0
	switch s.getByte(i) {
	case '{':
		return s.scanContainer(token{key: int32(key), keyEnd: int32(keyEnd), start: int32(i), kind: uint8(jsonparser.Object)}, '}', remainingDepth)
	case '[':
		return s.scanContainer(token{key: int32(key), keyEnd: int32(keyEnd), start: int32(i), kind: uint8(jsonparser.Array)}, ']', remainingDepth)
	case '"':
		kind, quoteWidth, end = jsonparser.String, 1, s.scanString(i)
	case 't':
		kind, end = jsonparser.Boolean, s.scanLiteral(i, "true")
	case 'f':
		kind, end = jsonparser.Boolean, s.scanLiteral(i, "false")
	case 'n':
		kind, end = jsonparser.Null, s.scanLiteral(i, "null")
	default:
		end = s.scanNumber(i)
	}
	if end != invalidOffset {
		s.tokens = append(s.tokens, token{int32(key), int32(keyEnd), int32(i + quoteWidth), int32(end - quoteWidth), int32(len(s.tokens) + 1), uint8(kind)})
	}
	return end
}

func (s *scanner) scanContainer(v token, closingByte byte, remainingDepth int) int {
	s.isTooDeep = remainingDepth == 0
	if s.isTooDeep {
		return invalidOffset
	}
	index, i := len(s.tokens), s.skipWhitespace(int(v.start)+1)
	s.tokens = append(s.tokens, v)
	for hasNext := s.getByte(i) != closingByte; hasNext; {
		var key, keyEnd int
		if closingByte == '}' {
			key, keyEnd = i+1, s.scanString(i)-1
			i = s.skipWhitespace(keyEnd + 1)
			if s.getByte(i) != ':' {
				return invalidOffset
			}
			i = s.skipWhitespace(i + 1)
		}
		i = s.skipWhitespace(s.scanValue(i, key, keyEnd, remainingDepth-1))
		hasNext = s.getByte(i) == ','
		if hasNext {
			i = s.skipWhitespace(i + 1)
		}
	}
	if s.getByte(i) != closingByte {
		return invalidOffset
	}
	s.tokens[index].end, s.tokens[index].nextIndex = int32(i+1), int32(len(s.tokens))
	return i + 1
}

func (s *scanner) scanLiteral(i int, literal string) int {
	if end := i + len(literal); end <= len(s.text) && string(s.text[i:end]) == literal {
		return end
	}
	return invalidOffset
}

func (s *scanner) scanString(i int) int {
	if s.getByte(i) != '"' {
		return invalidOffset
	}
	text := s.text
	for i++; uint(i) < uint(len(text)) && text[i] >= ' '; {
		switch text[i] {
		case '"':
			return i + 1
		case '\\':
			i = s.scanEscape(i + 1)
		default:
			i++
		}
	}
	return invalidOffset
}

func (s *scanner) scanEscape(i int) int {
	switch s.getByte(i) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 1
	case 'u':
		for range 4 {
			i++
			if s.getByte(i)-'0' > 9 && s.getByte(i)|0x20-'a' > 5 {
				return invalidOffset
			}
		}
		return i + 1
	}
	return invalidOffset
}

func (s *scanner) scanNumber(i int) int {
	if s.getByte(i) == '-' {
		i++
	}
	switch s.getByte(i) {
	case 'N':
		return s.scanLiteral(i, "NaN")
	case 'I':
		return s.scanLiteral(i, "Infinity")
	case '0':
		i++
	default:
		i = s.scanDigits(i)
	}
	if s.getByte(i) == '.' {
		i = s.scanDigits(i + 1)
	}
	if s.getByte(i)|0x20 == 'e' {
		i++
		if s.getByte(i) == '+' || s.getByte(i) == '-' {
			i++
		}
		i = s.scanDigits(i)
	}
	return i
}

func (s *scanner) scanDigits(start int) int {
	i := start
	for s.getByte(i)-'0' <= 9 {
		i++
	}
	if i == start {
		return invalidOffset
	}
	return i
}
