package procedurelang

import (
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// The limits of an AnswerPath.
const (
	maxPathSegments = 64
	maxPathIndex    = 9999
)

// AnswerPath locates a value in the answer of a tool or a signal, as in data.items[0].price.
type AnswerPath struct {
	Text     string
	Segments []PathSegment
}

// PathSegment selects the member Key of an object or, if Key is empty, the element Index of an array.
type PathSegment struct {
	Key   string
	Index int
}

func parseAnswerPath(text string) AnswerPath {
	path := AnswerPath{Text: text}
	for _, part := range strings.FieldsFunc(text, func(c rune) bool { return c == '.' || c == '[' }) {
		segment := PathSegment{Key: part}
		if digits, isIndex := strings.CutSuffix(part, "]"); isIndex {
			index, _ := strconv.Atoi(digits) // the parser has validated it
			segment = PathSegment{Index: index}
		}
		path.Segments = append(path.Segments, segment)
	}
	return path
}

// GetAnswerPath returns the location of an artifact in the step's answer, or of a list's field in one of its objects.
// By default, it is the member with the name of field.
func (s *Statement) GetAnswerPath(field *core.Field) AnswerPath {
	if path, exists := s.AnswerPaths[field]; exists {
		return path
	}
	return AnswerPath{field.Name, []PathSegment{{Key: field.Name}}}
}

// checkFieldPath checks "writes list.field = PATH" in an external step.
func (c *stepChecker) checkFieldPath(item syntax.Argument) {
	listName, fieldName, _ := strings.Cut(item.Name.Text, ".")
	list := core.Find(c.step.Writes, listName)
	if list == nil || !list.IsList() || item.Value == nil {
		c.Report(item.Name.Span, "as in: writes offers = data.offers, offers.price = cost.amount", "%s needs a path, and must follow a write of the list %s", item.Name.Text, listName)
	} else if field := core.Find(list.Fields, fieldName); field == nil {
		c.ReportUndeclared(syntax.Token{Text: fieldName, Span: item.Name.Span}, "field", check.NewNameLister(list.Fields))
	} else {
		c.RecordUse(&list.Field, syntax.Token{Text: listName, Span: item.Name.Span})
		c.RecordUse(field, syntax.Token{Text: fieldName, Span: item.Name.Span})
		c.checkAnswerPath(field, item.Value)
	}
}

// isAnswerPath reports whether n, the value of a write to target, is a path that cannot be mistaken for an expression.
func (c *stepChecker) isAnswerPath(target *core.Field, n *syntax.Node) bool {
	if n.Kind != syntax.PathNode || !n.IsBareName() {
		return n.Kind == syntax.PathNode
	}
	name := n.Path.Name
	return name.Text == target.Name ||
		!name.Is("true", "false") && core.Find(c.step.Reads, name.Text) == nil && c.Lets[name.Text] == nil && c.Members[name.Text] == nil
}

// checkAnswerPath checks "writes target = PATH" in an external step.
func (c *stepChecker) checkAnswerPath(target *core.Field, n *syntax.Node) {
	if !c.isAnswerPath(target, n) {
		c.Report(n.Span, "give its path in the answer, as in result.weight, or compute it in a task by rules", "the value of %s comes from the %s lane", target.Name, c.step.Lane)
		return
	}
	path := parseAnswerPath(n.Path.String())
	for i, segment := range path.Segments {
		if i == maxPathSegments || segment.Index > maxPathIndex {
			c.Report(n.Span, "have the tool select the value", "a path has at most %d segments, and no index above %d", maxPathSegments, maxPathIndex)
			return
		}
	}
	if c.step.AnswerPaths == nil {
		c.step.AnswerPaths = map[*core.Field]AnswerPath{}
	}
	if _, exists := c.step.AnswerPaths[target]; exists {
		c.Report(n.Span, "keep one", "%s has two paths", target.Name)
	}
	c.step.AnswerPaths[target] = path
}
