package facts

import "github.com/bridle/bridle/internal/lang/core"

// column is the slots of a single value, or those of one field in all objects of a list.
type column struct {
	fact  *Fact
	field *Field
}

// listColumns returns the columns of program whose field isIncluded accepts.
func listColumns(program *core.Program, isIncluded func(*Field) bool) (all []column) {
	for _, fact := range program.Facts {
		for _, field := range fact.ListValueFields() {
			if isIncluded(field) {
				all = append(all, column{fact, field})
			}
		}
	}
	return all
}

func (c column) getCapacity() int {
	if c.fact.IsList() {
		return c.fact.Capacity()
	}
	return 1
}

func (c column) countRows(slots []int64) int {
	if c.fact.IsList() {
		return c.fact.Len(slots)
	}
	return 1
}

func (c column) getSlot(row int) int {
	if c.fact.IsList() {
		return c.fact.Slot + 1 + row*len(c.fact.Fields) + c.field.Slot
	}
	return c.fact.Slot
}
