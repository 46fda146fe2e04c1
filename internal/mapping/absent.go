package mapping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/internal/wire"
)

const (
	maxKnownPaths  = 10000
	maxPathBytes   = 1024
	maxSuggestions = 3
)

// pathSet holds the paths that exist in some messages. [0] stands for every element of an array.
type pathSet struct {
	paths   []string
	isAdded map[string]bool
}

func (s *pathSet) addPaths(document *wire.Document, index int, path string) {
	if len(s.paths) >= maxKnownPaths || len(path) > maxPathBytes {
		return
	}
	if s.isAdded == nil {
		s.isAdded = map[string]bool{"": true}
	}
	if !s.isAdded[path] {
		s.isAdded[path] = true
		s.paths = append(s.paths, path)
	}
	for _, child := range document.IterateChildren(index) {
		if document.GetKind(index) == jsonparser.Array {
			s.addPaths(document, child, path+"[0]")
			break
		}
		s.addPaths(document, child, AppendKey(path, string(document.GetKey(child))))
	}
}

// collectPaths keeps the paths of the current message as suggestions, if it is among the first and a mapped path is absent.
func (m *Mapper) collectPaths() {
	m.messageCount++
	if m.messageCount <= m.SampleCount && m.Table == nil && len(m.listAbsentPaths()) > 0 {
		m.knownPaths.addPaths(m.document, 0, "")
	}
}

// AbsentPath is a mapped path that no message has had.
type AbsentPath struct {
	// Name is the fact, or LIST.FIELD.
	Name string
	Path string
	// listPath is the path of the list, if Path starts at its objects.
	listPath string
	// Nearest lists the existing paths that are most like Path.
	Nearest []string
}

func (a AbsentPath) String() string {
	if len(a.Nearest) == 0 {
		return fmt.Sprintf("%s for %s", a.Path, a.Name)
	}
	return fmt.Sprintf("%s for %s (the nearest: %s)", a.Path, a.Name, strings.Join(a.Nearest, ", "))
}

// JoinAbsentPaths formats absentPaths for a message.
func JoinAbsentPaths(absentPaths []AbsentPath) string {
	var texts []string
	for _, absentPath := range absentPaths {
		texts = append(texts, absentPath.String())
	}
	return strings.Join(texts, "; ")
}

func (m *Mapper) listAbsentPaths() (absentPaths []AbsentPath) {
	for _, plan := range m.root.members {
		path := plan.field.GetPath().text
		for plan.isFound && plan.element != nil {
			plan = plan.element.members[0]
		}
		if plan.isAbsent() {
			absentPaths = append(absentPaths, AbsentPath{Name: plan.name, Path: path})
		}
		if plan.object == nil {
			continue
		}
		for _, item := range plan.object.members {
			if item.isAbsent() {
				absentPaths = append(absentPaths, AbsentPath{Name: plan.name + "." + item.name, Path: item.field.GetPath().text, listPath: path})
			}
		}
	}
	return absentPaths
}

func (p *valuePlan) isAbsent() bool { return p.isExpected && p.isSearched && !p.isFound }

// ListAbsentPaths returns the mapped paths that no message so far has had, apart from that of outcomes.
func (m *Mapper) ListAbsentPaths() []AbsentPath {
	absentPaths := m.listAbsentPaths()
	for i, absentPath := range absentPaths {
		candidates := m.knownPaths.paths
		if m.Table != nil {
			candidates = m.Table.header
		} else if absentPath.listPath != "" {
			candidates = listElementPaths(candidates, absentPath.listPath)
		}
		absentPaths[i].Nearest = FindNearest(absentPath.Path, candidates)
	}
	return absentPaths
}

// listElementPaths returns those of paths that are inside an element of the array at listPath, relative to that element.
func listElementPaths(paths []string, listPath string) (elementPaths []string) {
	arrayPath, _, _ := strings.Cut(strings.TrimLeft(listPath, "."), "[")
	for _, path := range paths {
		if rest, isInside := strings.CutPrefix(path, arrayPath+"[0]."); isInside {
			elementPaths = append(elementPaths, rest)
		}
	}
	return elementPaths
}

// FindNearest returns the candidates that are most like path. Those that end in the same keys come first, as pose.pose.position.x
// does for position.x, and then those with the smallest edit distance.
func FindNearest(path string, candidates []string) []string {
	const maxRanked = 500
	keys := splitColumnName(path)
	countCommonSuffix := func(candidate string) (count int) {
		other := splitColumnName(candidate)
		for count < min(len(keys), len(other)) && keys[len(keys)-1-count] == other[len(other)-1-count] {
			count++
		}
		return count
	}
	nearest := spell.Nearest(path, candidates, maxRanked)
	if len(nearest) > 1 {
		// A likely typo keeps the first position.
		_, isTypo := spell.Likely(path, nearest[:1])
		rest := nearest[map[bool]int{true: 1}[isTypo]:]
		slices.SortStableFunc(rest, func(a, b string) int { return cmp.Compare(countCommonSuffix(b), countCommonSuffix(a)) })
	}
	return nearest[:min(len(nearest), maxSuggestions)]
}
