package mapping

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/wire"
)

// maxColumnIndex is the greatest number in a column's name that is read as the index of an element.
const maxColumnIndex = 16383

// Table encodes the rows of a CSV file as messages. A path selects one column, or the columns whose names start with it, which
// become an object or an array. Dots, slashes and brackets in a name are equivalent, and letter case is ignored.
type Table struct {
	header []string
	style  sheet.Style
	// columnKeys holds each name split into keys. With rostopic's headers, it also splits ranges0 into ranges and 0.
	columnKeys [][]string
	// prefixes lists the keys that may precede a path in a column's name.
	prefixes [][]string
	// bindings has the columns of each bound path, or nil. A row's message is an object whose keys are these positions.
	bindings   []*columnNode
	boundCount int
	cell       wire.Document
	err        error
}

// columnNode is a column, or a group of columns with a common prefix.
type columnNode struct {
	column   int
	keys     []string // in the order of the header, or of their indexes if isArray is set
	children map[string]*columnNode
	isArray  bool
}

var (
	trailingIndexPattern = regexp.MustCompile(`^(.*\D)(\d+)$`)
	rostopicPrefix       = []string{"field"}
)

// splitColumnName returns the keys of name in lower case. A name with a space or a parenthesis, such as "Speed (m/s)", is one key.
func splitColumnName(name string) []string {
	if strings.ContainsAny(name, " (") {
		return []string{strings.ToLower(name)}
	}
	return strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return strings.ContainsRune(`./[]"`, c) })
}

// NewTable returns the encoder of the rows below header. A path also matches a name that starts with topic, as PlotJuggler writes them.
func NewTable(header []string, style sheet.Style, topic string) *Table {
	t := &Table{header: header, style: style, prefixes: [][]string{splitColumnName(topic), nil, rostopicPrefix}}
	for _, name := range header {
		t.columnKeys = append(t.columnKeys, splitColumnName(name))
	}
	// rostopic writes an index without brackets. A number is an index only if the same name also occurs with 0.
	firstElements := map[string]bool{}
	for i, keys := range t.columnKeys {
		if len(keys) == 0 || keys[0] != rostopicPrefix[0] {
			continue
		}
		t.columnKeys[i] = nil
		for _, key := range keys {
			match := trailingIndexPattern.FindStringSubmatch(key)
			if match != nil && (match[2] == "0" || firstElements[match[1]]) {
				firstElements[match[1]] = true
				t.columnKeys[i] = append(t.columnKeys[i], match[1], match[2])
			} else {
				t.columnKeys[i] = append(t.columnKeys[i], key)
			}
		}
	}
	return t
}

// GetBoundColumnCount returns the number of columns that the paths of the table's mapper select.
func (t *Table) GetBoundColumnCount() int { return t.boundCount }

// GetBindingError returns an error if a path of the table's mapper selects two columns for one value.
func (t *Table) GetBindingError() error { return t.err }

// bindPath selects the columns of path, and returns the steps to its value in a row's message. If isName is set, path is the name
// of a fact, which matches a column as it does without a mapping.
func (t *Table) bindPath(path Path, isName bool) []step {
	steps := []step{{key: strconv.Itoa(len(t.bindings))}}
	node := t.findColumn(path.text, func(name string) bool { return name == path.text })
	// The rest of the path applies to the JSON text in a cell, or to the array that a group of columns forms.
	headLength := len(path.steps)
	if sliceIndex := slices.IndexFunc(path.steps, isSlice); sliceIndex >= 0 && node == nil {
		headLength = sliceIndex
	}
	if headLength == 0 {
		node = t.findColumns(path.text, nil)
	}
	for length := headLength; node == nil && length > 0; length-- {
		node = t.findColumns(path.text, path.steps[:length])
		if node != nil && node.children != nil && length < headLength {
			node = nil
			break
		} else if node != nil {
			headLength = length
		}
	}
	if node == nil && (isName || len(path.steps) == 1) {
		normalized := querylang.NormalizeColumnName(path.text)
		node = t.findColumn(path.text, func(name string) bool { return querylang.NormalizeColumnName(name) == normalized })
	}
	t.bindings = append(t.bindings, node)
	return append(steps, path.steps[headLength:]...)
}

// findColumn returns the column whose name satisfies isMatch, or nil.
func (t *Table) findColumn(path string, isMatch func(string) bool) *columnNode {
	column := slices.IndexFunc(t.header, isMatch)
	if column < 0 {
		return nil
	}
	if other := slices.IndexFunc(t.header[column+1:], isMatch); other >= 0 {
		t.reportAmbiguity(path, column, column+1+other)
	}
	t.boundCount++
	return &columnNode{column: column}
}

func (t *Table) reportAmbiguity(path string, first, second int) {
	t.err = cmp.Or(t.err, fmt.Errorf("the columns %q and %q both match %s: rename or remove one", t.header[first], t.header[second], path))
}

// findColumns returns the tree of the columns whose names start with steps, after the first prefix with which any does, or nil.
func (t *Table) findColumns(path string, steps []step) *columnNode {
	var pathKeys []string
	for _, next := range steps {
		if next.kind == elementStep {
			next.key = strconv.Itoa(next.index)
		}
		pathKeys = append(pathKeys, splitColumnName(next.key)...)
	}
	for _, prefix := range t.prefixes {
		expected := slices.Concat(prefix, pathKeys)
		var root *columnNode
		for column, keys := range t.columnKeys {
			if !hasPrefix(keys, expected) {
				keys = splitColumnName(t.header[column]) // without the indexes of rostopic
			}
			if len(keys) > 0 && hasPrefix(keys, expected) && len(keys) <= maxPathSteps {
				root = t.addColumn(root, keys[len(expected):], column, path)
			}
		}
		if root != nil {
			root.sortElements()
			return root
		}
	}
	return nil
}

func hasPrefix(keys, prefix []string) bool {
	return len(keys) >= len(prefix) && slices.Equal(keys[:len(prefix)], prefix)
}

// addColumn adds column at keys below node, which may be nil, and returns the node.
func (t *Table) addColumn(node *columnNode, keys []string, column int, path string) *columnNode {
	switch {
	case node == nil && len(keys) == 0:
		t.boundCount++
		return &columnNode{column: column}
	case node == nil:
		node = &columnNode{column: column, children: map[string]*columnNode{}}
	case node.children == nil || len(keys) == 0:
		t.reportAmbiguity(path, node.column, column)
		return node
	}
	if node.children[keys[0]] == nil {
		node.keys = append(node.keys, keys[0])
	}
	node.children[keys[0]] = t.addColumn(node.children[keys[0]], keys[1:], column, path)
	return node
}

// sortElements turns each group whose keys are all indexes into an array. An index that has no column gets an empty key.
func (n *columnNode) sortElements() {
	keysByIndex := map[int]string{}
	for key, child := range n.children {
		child.sortElements()
		if index, err := strconv.Atoi(key); err == nil && index >= 0 && index <= maxColumnIndex {
			keysByIndex[index] = key
		}
	}
	n.isArray = len(n.keys) > 0 && len(keysByIndex) == len(n.keys)
	if n.isArray {
		n.keys = make([]string, slices.Max(slices.Collect(maps.Keys(keysByIndex)))+1)
		for index, key := range keysByIndex {
			n.keys[index] = key
		}
	}
}

// AppendRow appends the message for row. An empty cell is omitted, or null if a later element of its array is not empty.
func (t *Table) AppendRow(message []byte, row []string) ([]byte, error) {
	t.err = nil
	message = append(message, '{')
	for i, node := range t.bindings {
		message = t.appendMember(message, strconv.Itoa(i), node, row)
	}
	return append(message, '}'), t.err
}

func (t *Table) appendMember(message []byte, key string, node *columnNode, row []string) []byte {
	withKey := append(jsonline.AppendText(jsonline.AppendComma(message), key), ':')
	if withValue := t.appendNode(withKey, node, row); len(withValue) > len(withKey) {
		return withValue
	}
	return message
}

// appendNode appends the value of node, or nothing if node is nil or all its cells are empty.
func (t *Table) appendNode(message []byte, node *columnNode, row []string) []byte {
	if node == nil {
		return message
	} else if node.children == nil {
		return t.appendCell(message, node.column, row[node.column])
	}
	brackets := "{}"
	if node.isArray {
		brackets = "[]"
	}
	start := len(message)
	message = append(message, brackets[0])
	end := len(message) // of the last value that is not empty
	for _, key := range node.keys {
		if !node.isArray {
			message = t.appendMember(message, key, node.children[key], row)
			end = len(message)
			continue
		}
		message = jsonline.AppendComma(message)
		if withValue := t.appendNode(message, node.children[key], row); len(withValue) > len(message) {
			message, end = withValue, len(withValue)
		} else {
			message = append(message, nullJSON...)
		}
	}
	if end == start+1 {
		return message[:start]
	}
	return append(message[:end], brackets[1])
}

func (t *Table) appendCell(message []byte, column int, cell string) []byte {
	switch {
	case cell == "":
		return message
	case !utf8.ValidString(cell):
		t.err = cmp.Or(t.err, fmt.Errorf("its %s cell is not UTF-8 text: save the file as CSV UTF-8", t.header[column]))
	case (cell[0] == '[' || cell[0] == '{') && t.cell.Parse([]byte(cell)) == nil:
		return append(message, cell...)
	}
	return jsonline.AppendText(message, cell)
}

// ListUnboundPaths returns the mapped paths that select no column of m.Table, each with the nearest names.
func (m *Mapper) ListUnboundPaths() (absentPaths []AbsentPath) {
	for i, plan := range m.root.members {
		if path := plan.field.GetPath().text; plan.isExplicit && plan.isExpected && m.Table.bindings[i] == nil {
			absentPaths = append(absentPaths, AbsentPath{Name: plan.name, Path: path, Nearest: FindNearest(path, m.Table.header)})
		}
	}
	return absentPaths
}
