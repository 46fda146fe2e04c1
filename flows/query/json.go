package query

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/buger/jsonparser"
	"golang.org/x/text/transform"

	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/wire"
)

// iterateJSONLines yields one value per line. From the first line that is not a complete value, it uses the slower stream
// decoder.
func iterateJSONLines(in io.Reader) iter.Seq2[jsonRow, error] {
	return func(yield func(jsonRow, error) bool) {
		lines := bufio.NewReaderSize(in, 64<<10)
		for number := 1; ; number++ {
			line, err := lines.ReadSlice('\n')
			text := bytes.Trim(line, " \t\r\n")
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
				yield(jsonRow{}, err)
				return
			}
			isValid := len(text) == 0 || json.Valid(text)
			if !isValid {
				// Python writes NaN, which is not JSON.
				standardText, syntaxErr := wire.NormalizeJSON(text)
				text, isValid = standardText, syntaxErr == nil && json.Valid(standardText)
			}
			if !isValid || errors.Is(err, bufio.ErrBufferFull) {
				newJSONStream(io.MultiReader(bytes.NewReader(bytes.Clone(line)), lines), number).iterateValues(yield)
				return
			}
			if len(text) > 0 && !yield(jsonRow{text, number}, nil) || err != nil {
				return
			}
		}
	}
}

// jsonStream decodes JSON values of bounded size, and tracks the line number for errors.
type jsonStream struct {
	in             io.Reader
	decoder        *json.Decoder
	line           int
	remainingBytes int // the size limit that is left for the current value
	limitErr       error
	text           json.RawMessage
}

var errLongDocument = fmt.Errorf("it is one object of more than %d GiB: save its rows as an array, or as JSON Lines", maxDocumentBytes>>30)

func newJSONStream(in io.Reader, line int) *jsonStream {
	s := &jsonStream{in: transform.NewReader(in, &nonFiniteQuoter{}), line: line, remainingBytes: sheet.MaxLine, limitErr: sheet.ErrTooLong}
	s.decoder = json.NewDecoder(s)
	return s
}

func (s *jsonStream) Read(p []byte) (int, error) {
	if s.remainingBytes < 0 {
		return 0, s.limitErr
	}
	n, err := s.in.Read(p)
	s.line, s.remainingBytes = s.line+bytes.Count(p[:n], []byte{'\n'}), s.remainingBytes-n
	return n, err
}

func (s *jsonStream) wrapError(err error) error {
	if s.remainingBytes >= 0 {
		err = fmt.Errorf("it is not JSON: %w", err)
	}
	buffered, _ := io.ReadAll(s.decoder.Buffered()) // reading from memory cannot fail
	return &sheet.LineError{Line: s.line - bytes.Count(bytes.TrimLeft(buffered, ", \t\r\n"), []byte{'\n'}), Cause: err}
}

func (s *jsonStream) decodeNext() (jsonRow, error) {
	if err := s.decoder.Decode(&s.text); err != nil {
		return jsonRow{}, s.wrapError(err)
	}
	s.remainingBytes, s.limitErr = sheet.MaxLine, sheet.ErrTooLong
	return jsonRow{text: s.text}, nil
}

// yieldValues yields values up to a closing bracket or EOF. It returns false if the iteration must stop.
func (s *jsonStream) yieldValues(yield func(jsonRow, error) bool) bool {
	for s.decoder.More() {
		if value, err := s.decodeNext(); !yield(value, err) || err != nil {
			return false
		}
	}
	return true
}

func (s *jsonStream) expectEOF(yield func(jsonRow, error) bool) {
	if _, err := s.decoder.Token(); err == nil {
		yield(jsonRow{}, s.wrapError(errors.New("there is trailing data after the last row")))
	} else if !errors.Is(err, io.EOF) {
		yield(jsonRow{}, s.wrapError(err))
	}
}

// iterateValues yields a sequence of top-level values.
func (s *jsonStream) iterateValues(yield func(jsonRow, error) bool) {
	if s.yieldValues(yield) {
		s.expectEOF(yield)
	}
}

// iterateArray yields the elements of a top-level array.
func (s *jsonStream) iterateArray(yield func(jsonRow, error) bool) {
	_, _ = s.decoder.Token()
	if !s.yieldValues(yield) { // the caller has checked the opening bracket
		return
	}
	if _, err := s.decoder.Token(); err != nil {
		yield(jsonRow{}, s.wrapError(io.ErrUnexpectedEOF))
		return
	}
	s.expectEOF(yield)
}

// iterateDocument is iterateValues, except that it unwraps a single object such as {"invoices": […]}.
func (s *jsonStream) iterateDocument(yield func(jsonRow, error) bool) {
	s.remainingBytes, s.limitErr = maxDocumentBytes, errLongDocument
	first, err := s.decodeNext()
	if rows := findWrappedRows(first.text); rows != nil && !s.decoder.More() {
		newJSONStream(bytes.NewReader(rows), 1).iterateArray(yield)
	} else if yield(first, err) && err == nil {
		s.iterateValues(yield)
	}
}

// findWrappedRows returns the array of objects in the object in text, or nil unless there is exactly one.
func findWrappedRows(text []byte) (rows []byte) {
	arrayCount := 0
	_ = jsonparser.ObjectEach(text, func(_, value []byte, kind jsonparser.ValueType, _ int) error { // a value that is not an object has no rows
		if kind == jsonparser.Array && bytes.HasPrefix(bytes.TrimSpace(value[1:]), []byte("{")) {
			rows, arrayCount = value, arrayCount+1
		}
		return nil
	})
	if arrayCount != 1 {
		return nil
	}
	return rows
}
