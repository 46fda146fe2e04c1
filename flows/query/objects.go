package query

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/sheet"
)

// jsonRow is the valid JSON text of one row.
type jsonRow struct {
	text []byte
	line int
}

// objectFlattener converts each object to a row. A nested member becomes "a.b", and an array also gives "a.count".
type objectFlattener struct {
	pull        func() (jsonRow, error, bool)
	names       []string
	indexByName map[string]int
	cells       []string
	path        []byte
	depth       int
	lastColumn  int // the column that was last set

	selectors       []elementSelector
	indexesByColumn map[int][]int // caches findSelectedIndexes
	expectedNames   []string
	isNamedByPath   map[string]bool // caches isPathNamed
}

func newObjectFlattener(rows iter.Seq2[jsonRow, error], r *openTable) *objectFlattener {
	pull, stop := iter.Pull2(rows)
	r.closers = append(r.closers, func() error { stop(); return nil })
	return &objectFlattener{
		pull: pull, indexByName: map[string]int{}, selectors: listElementSelectors(r.expectedNames), indexesByColumn: map[int][]int{},
		expectedNames: r.expectedNames, isNamedByPath: map[string]bool{},
	}
}

func (o *objectFlattener) getColumnNames() []string { return o.names }

func (o *objectFlattener) readRow() ([]string, int, error) {
	row, err, hasMore := o.pull()
	clear(o.cells)
	switch {
	case !hasMore:
		return nil, 0, io.EOF
	case err != nil:
	case row.text[0] != '{':
		err = &sheet.LineError{Line: row.line, Cause: errors.New("it is not a JSON object")}
	default:
		o.path, o.depth, o.lastColumn = o.path[:0], 0, -1
		err = jsonparser.ObjectEach(row.text, o.flattenMember)
	}
	return o.cells, row.line, err
}

func (o *objectFlattener) flattenMember(key, value []byte, kind jsonparser.ValueType, _ int) (err error) {
	parentLength := len(o.path)
	defer func() { o.path = o.path[:parentLength] }()
	o.path = append(o.path, key...)
	switch kind {
	case jsonparser.Object:
		o.depth++
		if o.depth >= maxNesting {
			return fmt.Errorf("its objects are nested more than %d deep", maxNesting)
		}
		if err := o.flattenStamp(value); err != nil {
			return err
		}
		o.path = append(o.path, '.')
		err = jsonparser.ObjectEach(value, o.flattenMember)
		o.depth--
		return err
	case jsonparser.Null:
		return o.setCell("")
	case jsonparser.String:
		var text string
		text, err = jsonparser.ParseString(value)
		if err != nil {
			return fmt.Errorf("%.80q is not Unicode text", o.path)
		}
		return o.setCell(text)
	case jsonparser.Array:
		return o.flattenArray(value)
	default:
		return o.setCell(string(value))
	}
}

// findColumn returns the column index for o.path, and adds the column if it is new. It first tries the column after the
// previous one.
func (o *objectFlattener) findColumn() (int, error) {
	if next := o.lastColumn + 1; next < len(o.names) && o.names[next] == string(o.path) {
		return next, nil
	}
	index, exists := o.indexByName[string(o.path)]
	switch {
	case exists:
		return index, nil
	case len(o.names) == maxColumns:
		return 0, errTooManyColumns
	case len(o.path) > maxNameBytes:
		return 0, fmt.Errorf("the name %.40q… is longer than %d bytes", o.path, maxNameBytes)
	}
	index, name := len(o.names), string(o.path)
	o.indexByName[name], o.names, o.cells = index, append(o.names, name), append(o.cells, "")
	return index, nil
}

func (o *objectFlattener) setCell(cell string) error {
	index, err := o.findColumn()
	if err != nil {
		return err
	}
	if o.cells[index] != "" && o.cells[index] != cell {
		return fmt.Errorf("it gives %s twice", o.path)
	}
	o.cells[index], o.lastColumn = cell, index
	return nil
}
