package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// maxArrayPrefix bounds the white space that may precede the first element of an array of ticks.
const maxArrayPrefix = 4 << 10

var errUnclosedArray = errors.New("the array of ticks has no closing bracket: the input is truncated")

// arraySplitter rewrites a JSON array of objects as JSON Lines, and passes any other text through unchanged.
// It does not validate, so a malformed element spoils only its own line, and the array may contain NaN.
type arraySplitter struct {
	in                    io.Reader
	isDetected, isArray   bool
	depth                 int // of brackets and braces; zero outside the array
	isInString, isEscaped bool
}

func (s *arraySplitter) Read(buffer []byte) (int, error) {
	if !s.isDetected {
		if err := s.detectArray(); err != nil {
			return 0, err
		}
	}
	byteCount, err := s.in.Read(buffer)
	for i := 0; i < byteCount && s.depth > 0; i++ {
		buffer[i] = s.translateByte(buffer[i])
	}
	if s.depth > 0 && errors.Is(err, io.EOF) {
		err = errUnclosedArray
	}
	return byteCount, err
}

// detectArray reads up to the first two characters that are not white space, and consumes the opening bracket of an array.
func (s *arraySplitter) detectArray() error {
	var prefix, significant []byte
	var next [1]byte
	s.isDetected = true
	for len(prefix) < maxArrayPrefix && (len(significant) == 0 || string(significant) == "[") {
		if _, err := io.ReadFull(s.in, next[:]); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		prefix = append(prefix, next[0])
		significant = append(significant, bytes.TrimSpace(next[:])...)
	}
	s.isArray = slices.Contains([]string{"[{", "[]"}, string(significant))
	if s.isArray {
		prefix, s.depth = significant[1:], 1
	}
	s.in = io.MultiReader(bytes.NewReader(prefix), s.in)
	return nil
}

// translateByte returns a line feed for the end of an element, a space for any other line break, and otherwise c.
func (s *arraySplitter) translateByte(c byte) byte {
	switch {
	case c == '\n' || c == '\r':
		s.isInString, s.isEscaped = false, false // a string cannot span lines
		return ' '
	case s.isInString:
		s.isInString = s.isEscaped || c != '"'
		s.isEscaped = !s.isEscaped && c == '\\'
	case c == '"':
		s.isInString = true
	case c == '{' || c == '[':
		s.depth++
	case s.depth == 1 && c == ']':
		s.depth = 0
		return '\n'
	case s.depth == 1 && c == ',':
		return '\n'
	case s.depth > 1 && (c == '}' || c == ']'):
		s.depth--
	}
	return c
}
