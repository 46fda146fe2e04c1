package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

const pageSize = 256

// pagedArray is an unbounded array that starts with zero values. It grows without copying, so millions of groups create no
// garbage.
type pagedArray[T any] []*[pageSize]T

func (p *pagedArray[T]) getPointer(i int32) *T {
	for int(i/pageSize) >= len(*p) {
		*p = append(*p, new([pageSize]T))
	}
	return &(*p)[i/pageSize][uint32(i)%pageSize]
}

// valueColumn stores one value per group, in a third of the memory of a core.Datum. An unset value is missing.
type valueColumn struct {
	cells pagedArray[packedValue]
	texts pagedArray[string]
	large pagedArray[fixed.Decimal]
}

// packedValue has no pointer, so the garbage collector does not scan it.
type packedValue struct {
	coefficient    int64
	scale          int32
	representation uint8
}

const (
	missingForm = iota
	smallForm
	largeForm
	textForm
)

func (c *valueColumn) setValue(i int32, value *core.Datum) {
	switch coefficient, scale, fitsInt64 := value.Number.GetCoefficient(); {
	case !value.Known:
		*c.cells.getPointer(i) = packedValue{}
	case value.Text != "":
		c.cells.getPointer(i).representation, *c.texts.getPointer(i) = textForm, strings.Clone(value.Text) // a substring would retain its entire input line
	case fitsInt64:
		*c.cells.getPointer(i) = packedValue{coefficient, int32(scale), smallForm}
	default:
		c.cells.getPointer(i).representation, *c.large.getPointer(i) = largeForm, value.Number
	}
}

func (c *valueColumn) getValue(i int32) core.Datum {
	switch cell := c.cells.getPointer(i); cell.representation {
	case smallForm:
		return core.NewNumberDatum(fixed.NewDecimal(cell.coefficient, int(cell.scale)))
	case largeForm:
		return core.NewNumberDatum(*c.large.getPointer(i))
	case textForm:
		return core.NewTextDatum(*c.texts.getPointer(i))
	}
	return core.Datum{}
}

// compareGroups compares the values of groups i and j.
func (c *valueColumn) compareGroups(i, j int32) int {
	return compareValues(c.getValue(i), c.getValue(j))
}

// getSortPrefix returns an order-preserving 64-bit prefix of the value of group i. It skips the first sharedBytes of a text.
func (c *valueColumn) getSortPrefix(i int32, sharedBytes int) (prefix uint64) {
	const scale = 4
	switch value := c.getValue(i); {
	case value.Text != "":
		var bytes [sortPrefixSize]byte
		copy(bytes[:], value.Text[min(sharedBytes, len(value.Text)):])
		for _, b := range bytes {
			prefix = prefix<<8 | uint64(b)
		}
	case value.Known:
		prefix = uint64(value.Number.Fixed(scale)) + 1<<63
	}
	return prefix
}

const sortPrefixSize = 8

// sortGroups sorts groups by their values. Texts that spell numbers or times sort by value, before other texts.
func (c *valueColumn) sortGroups(groups []int32) {
	spellsValue := func(group int32) bool { return newSortKey(c.getValue(group).Text).class != plainTextClass }
	if c.texts == nil || !slices.ContainsFunc(groups, spellsValue) {
		c.sortByPrefix(groups, 0)
		return
	}
	type keyedGroup struct {
		key   sortKey
		group int32
	}
	keyed := make([]keyedGroup, len(groups))
	for i, group := range groups {
		keyed[i].group = group
		if value := c.getValue(group); value.Known {
			keyed[i].key = newSortKey(value.Text)
		}
	}
	slices.SortFunc(keyed, func(a, b keyedGroup) int {
		if result := a.key.compare(b.key); result != 0 {
			return result
		}
		return c.compareGroups(a.group, b.group)
	})
	for i := range keyed {
		groups[i] = keyed[i].group
	}
}

// sortByPrefix sorts groups whose texts have their first sharedBytes in common. It sorts contiguous prefixes, since a lookup
// for each comparison would miss the cache.
func (c *valueColumn) sortByPrefix(groups []int32, sharedBytes int) {
	const minPrefixSortSize, maxSharedBytes = 8, 128
	if len(groups) < minPrefixSortSize || sharedBytes > maxSharedBytes || sharedBytes > 0 && c.texts == nil {
		slices.SortFunc(groups, c.compareGroups)
		return
	}
	type prefixedGroup struct {
		prefix uint64
		group  int32
	}
	prefixed := make([]prefixedGroup, len(groups))
	for i, group := range groups {
		prefixed[i] = prefixedGroup{c.getSortPrefix(group, sharedBytes), group}
	}
	slices.SortFunc(prefixed, func(a, b prefixedGroup) int { return cmp.Compare(a.prefix, b.prefix) })
	for i := range prefixed {
		groups[i] = prefixed[i].group
	}
	forEachEqualRun(groups, func(i, j int) bool { return prefixed[i].prefix == prefixed[j].prefix }, func(equalGroups []int32) {
		if slices.ContainsFunc(equalGroups, func(group int32) bool { return c.compareGroups(group, equalGroups[0]) != 0 }) {
			c.sortByPrefix(equalGroups, sharedBytes+sortPrefixSize)
		}
	})
}

// forEachEqualRun calls visit with each run of two or more adjacent groups that are equal. areEqual takes indexes into groups.
func forEachEqualRun(groups []int32, areEqual func(i, j int) bool, visit func([]int32)) {
	for start, end := 0, 1; start < len(groups); start, end = end, end+1 {
		for end < len(groups) && areEqual(start, end) {
			end++
		}
		if end-start > 1 {
			visit(groups[start:end])
		}
	}
}

// compareValues is a total order on values of one type, with a missing value first.
func compareValues(a, b core.Datum) int {
	if !a.Known || !b.Known {
		return int(core.Truth(a.Known) - core.Truth(b.Known))
	}
	return a.Compare(b)
}

// makeIndexes returns 0 to count-1.
func makeIndexes(count int32) []int32 {
	indexes := make([]int32, count)
	for i := range count {
		indexes[i] = i
	}
	return indexes
}
