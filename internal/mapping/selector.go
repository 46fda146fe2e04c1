package mapping

import (
	"bytes"
	"strings"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/wire"
)

// The results of a search that are not the index of a value.
const (
	// absent is the result if an object omits a key of the path.
	absent = -1 - iota
	// nullParent is the result if the path leads through null.
	nullParent
	// unreachable is the result if the path leads through a value of another type, or past the end of an array.
	unreachable
	// conflicting is the result if a key of the path occurs twice, and the two lead to different values.
	conflicting
)

// selector is a trie of paths that have no slices. It finds all their values in one pass over a document.
type selector struct {
	pathIndexes []int // of the paths that end at this node
	subtree     []int // the indexes of the paths that end at this node or below it
	members     map[string]*selector
	elements    map[int]*selector
	ignoresCase bool
	// visitCount and lastVisit detect a repeated key: lastVisit is the parent's visitCount when this node was last reached.
	visitCount, lastVisit uint64
}

// addPath adds the path with the given steps, whose result has the position pathIndex.
func (s *selector) addPath(steps []step, pathIndex int) {
	s.subtree = append(s.subtree, pathIndex)
	switch {
	case len(steps) == 0:
		s.pathIndexes = append(s.pathIndexes, pathIndex)
	case steps[0].kind == elementStep:
		getOrAddChild(&s.elements, steps[0].index, s.ignoresCase).addPath(steps[1:], pathIndex)
	case s.ignoresCase:
		getOrAddChild(&s.members, strings.ToLower(steps[0].key), true).addPath(steps[1:], pathIndex)
	default:
		getOrAddChild(&s.members, steps[0].key, false).addPath(steps[1:], pathIndex)
	}
}

func getOrAddChild[Key comparable](children *map[Key]*selector, key Key, ignoresCase bool) *selector {
	if *children == nil {
		*children = map[Key]*selector{}
	}
	if (*children)[key] == nil {
		(*children)[key] = &selector{ignoresCase: ignoresCase}
	}
	return (*children)[key]
}

// findValues stores the result of each path in results, starting from the value at index.
func (s *selector) findValues(document *wire.Document, index int, results []int) {
	kind := document.GetKind(index)
	defaultResult := unreachable
	if kind == jsonparser.Null {
		defaultResult = nullParent
	}
	if s.members != nil && kind == jsonparser.Object {
		s.setResults(results, absent)
		for _, child := range s.elements {
			child.setResults(results, defaultResult)
		}
		s.visitMembers(document, index, results)
	} else {
		s.setResults(results, defaultResult)
	}
	if s.elements != nil && kind == jsonparser.Array {
		for position, element := range document.IterateChildren(index) {
			if child := s.elements[position]; child != nil {
				child.findValues(document, element, results)
			}
		}
	}
	for _, pathIndex := range s.pathIndexes {
		results[pathIndex] = index
	}
}

func (s *selector) setResults(results []int, result int) {
	for _, pathIndex := range s.subtree {
		results[pathIndex] = result
	}
}

func (s *selector) visitMembers(document *wire.Document, index int, results []int) {
	s.visitCount++
	for _, member := range document.IterateChildren(index) {
		key := document.GetKey(member)
		if s.ignoresCase {
			key = bytes.ToLower(key)
		}
		switch child := s.members[string(key)]; {
		case child == nil:
		case child.lastVisit == s.visitCount:
			child.mergeRepeatedValue(document, member, results)
		default:
			child.lastVisit = s.visitCount
			child.findValues(document, member, results)
		}
	}
}

// mergeRepeatedValue searches the value at index, whose key has occurred before, and marks each result that differs as conflicting.
func (s *selector) mergeRepeatedValue(document *wire.Document, index int, results []int) {
	earlierResults := make([]int, len(s.subtree))
	for i, pathIndex := range s.subtree {
		earlierResults[i] = results[pathIndex]
	}
	s.findValues(document, index, results)
	for i, pathIndex := range s.subtree {
		if !isSameResult(document, earlierResults[i], results[pathIndex]) {
			results[pathIndex] = conflicting
		}
	}
}

func isSameResult(document *wire.Document, a, b int) bool {
	if a < 0 || b < 0 {
		return a == b
	}
	return document.GetKind(a) == document.GetKind(b) && bytes.Equal(document.GetContent(a), document.GetContent(b))
}
