package query

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/lang/querylang"
)

// elementSelector identifies an array element that a query names. Only those become columns, since an array may be long.
type elementSelector struct {
	arrayPath string // normalised
	index     int
}

var indexPattern = regexp.MustCompile(`\[(\d+)\]`)

// listElementSelectors returns a selector for each index in names.
func listElementSelectors(names []string) (selectors []elementSelector) {
	for _, name := range names {
		for _, match := range indexPattern.FindAllStringSubmatchIndex(name, -1) {
			if index, err := strconv.Atoi(name[match[2]:match[3]]); err == nil {
				selectors = append(selectors, elementSelector{querylang.NormalizeColumnName(name[:match[0]]), index})
			}
		}
	}
	return selectors
}

// findSelectedIndexes returns the indexes that the query names in the array of the given column.
func (o *objectFlattener) findSelectedIndexes(column int) []int {
	indexes, isCached := o.indexesByColumn[column]
	if !isCached && o.selectors != nil {
		path := querylang.NormalizeColumnName(o.names[column])
		for _, selector := range o.selectors {
			if strings.HasSuffix("."+path, "."+selector.arrayPath) {
				indexes = append(indexes, selector.index)
			}
		}
		o.indexesByColumn[column] = indexes
	}
	return indexes
}

// flattenArray sets the cells of the array at o.path: its text, its selected elements and its length.
func (o *objectFlattener) flattenArray(array []byte) error {
	err := o.setCell(string(array))
	if err != nil {
		return err
	}
	indexes, count := o.findSelectedIndexes(o.lastColumn), 0
	_, syntaxErr := jsonparser.ArrayEach(array, func(element []byte, kind jsonparser.ValueType, _ int, _ error) {
		if err == nil && slices.Contains(indexes, count) {
			err = o.flattenMember([]byte("["+strconv.Itoa(count)+"]"), element, kind, 0)
		}
		count++
	})
	o.path = append(o.path, ".count"...)
	return errors.Join(syntaxErr, err, o.setCell(strconv.Itoa(count)))
}
