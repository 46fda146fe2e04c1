// Package mapping selects the values of facts in nested messages and in tables, for "bridle run", "serve" and "query".
// See docs/data.md.
package mapping

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/buger/jsonparser"
)

// maxPathSteps bounds the recursion over a path.
const maxPathSteps = 100

// Path selects a value: "pose.x", "ranges[0]", "ranges[10:20]", `["a key"]`, or "." for the root. The zero Path selects nothing.
type Path struct {
	text  string
	steps []step
}

type stepKind uint8

const (
	memberStep stepKind = iota
	elementStep
	sliceStep
)

// step selects a member by its key, an element by its index, or the elements from index up to end.
type step struct {
	kind  stepKind
	key   string
	index int
	end   int // noEnd if the slice extends to the end of the array
	// minLength is the length below which an array does not contain the slice.
	minLength int
}

const noEnd = -1

var (
	stepPattern     = regexp.MustCompile(`^(?:\[(\d{1,9})]|\[(\d{0,9}):(\d{0,9})]|\[\*?]|\["([^"]*)"]|\['([^']*)']|([^.[]+))`)
	plainKeyPattern = regexp.MustCompile(`^[\pL\pN_/%$@-]+$`)
)

// ParsePath parses and validates text.
func ParsePath(text string) (Path, error) {
	if text == "" {
		return Path{}, errors.New(`a field's path cannot be empty: "." is the whole message`)
	}
	path := Path{text: text}
	for rest := strings.TrimLeft(text, "."); rest != ""; {
		match := stepPattern.FindStringSubmatch(rest)
		if match == nil {
			return Path{}, fmt.Errorf(`%.80q is not a path: write one such as "pose.x", "ranges[0]" or "ranges[10:20]", with indexes from zero`, text)
		}
		next := parseStep(match)
		switch {
		case next.kind == sliceStep && next.end != noEnd && next.end <= next.index:
			return Path{}, fmt.Errorf("%.80q is not a path: the slice %s is empty, because its end is excluded", text, match[0])
		case len(path.steps) == maxPathSteps:
			return Path{}, fmt.Errorf("%.80q is not a path: it has more than %d steps", text, maxPathSteps)
		}
		path.steps = append(path.steps, next)
		rest = strings.TrimLeft(rest[len(match[0]):], ".")
	}
	return path, nil
}

// parseStep converts a match of stepPattern, which admits only numbers that fit an int.
func parseStep(match []string) step {
	whole, index, start, end := match[0], match[1], match[2], match[3]
	if whole[0] != '[' || whole[1] == '"' || whole[1] == '\'' {
		return step{key: match[4] + match[5] + match[6]}
	}
	if index != "" {
		element := step{kind: elementStep}
		element.index, _ = strconv.Atoi(index)
		return element
	}
	slice := step{kind: sliceStep, end: noEnd}
	slice.index, _ = strconv.Atoi(start)
	if end != "" {
		slice.end, _ = strconv.Atoi(end)
	}
	if start != "" {
		slice.minLength = max(slice.index, slice.end)
	}
	return slice
}

// NewPath is ParsePath for a constant. It panics if text is invalid.
func NewPath(text string) Path {
	path, err := ParsePath(text)
	if err != nil {
		panic(err)
	}
	return path
}

// newMemberPath returns the path of the root's member key.
func newMemberPath(key string) Path { return Path{key, []step{{key: key}}} }

// AppendKey returns the text of the path of the member key, given that of its object. The root's text is empty.
func AppendKey(parent, key string) string {
	switch {
	case strings.Contains(key, `"`):
		return parent + "['" + key + "']"
	case !plainKeyPattern.MatchString(key):
		return parent + `["` + key + `"]`
	case parent == "":
		return key
	}
	return parent + "." + key
}

// UnmarshalText parses and validates a path.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	return err
}

// String returns the text of p, which is empty for the zero Path.
func (p Path) String() string { return p.text }

// FindValue returns the value at p in the well-formed JSON document. Its type is NotExist if there is none, or if p has a slice.
func (p Path) FindValue(document []byte) ([]byte, jsonparser.ValueType) {
	keys := make([]string, 0, 4)
	for _, next := range p.steps {
		switch next.kind {
		case memberStep:
			keys = append(keys, next.key)
		case elementStep:
			keys = append(keys, "["+strconv.Itoa(next.index)+"]")
		case sliceStep:
			return nil, jsonparser.NotExist
		}
	}
	value, valueType, _, err := jsonparser.Get(document, keys...)
	if err != nil || p.text == "" {
		return nil, jsonparser.NotExist
	}
	return value, valueType
}
