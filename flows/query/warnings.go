package query

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/querylang"
)

// cellWarning is a warning about a column, which is given once, at the first row that has its cause.
type cellWarning struct {
	column int
	cause  string
	text   string
}

func (s *source) addWarning(c *querylang.Cell, cell, cause string) {
	if !slices.ContainsFunc(s.warnings, func(w cellWarning) bool { return w.column == c.Column && w.cause == cause }) {
		text := fmt.Sprintf("%s, row %d: %s has %.80q, %s", s.table.getDisplayName(), s.rowsRead, c.Name, cell, cause)
		s.warnings = append(s.warnings, cellWarning{c.Column, cause, text})
	}
}

// observeOffset warns if timeOfDay, which date(x) discards, has another UTC offset than the first cell of its column.
func (s *source) observeOffset(c *querylang.Cell, timeOfDay string) {
	value, ok := calendar.ParseTimeOfDay(timeOfDay)
	if !ok || value.Zone != calendar.Offset {
		return
	}
	if format := &s.formats[c.Column]; format.firstOffsetMinutes == nil {
		format.firstOffsetMinutes = new(value.OffsetMinutes)
	} else if *format.firstOffsetMinutes != value.OffsetMinutes {
		s.addWarning(c, timeOfDay, `with another UTC offset than earlier rows: date(x) takes each day as written, and truncate(x, "day") takes it in UTC`)
	}
}

// collectWarnings returns the warnings about the cells that were read, and about the query's percentages.
func (j *execution) collectWarnings() []string {
	warnings := j.variantDetectors.collectWarnings()
	for _, s := range j.sources {
		for _, warning := range s.warnings {
			warnings = append(warnings, warning.text)
		}
	}
	for _, stage := range j.query.Stages {
		for _, reducer := range stage.Reducers {
			if !reducer.Percent.IsZero() && reducer.Percent.Cmp(fixed.NewDecimal(1, 0)) < 0 {
				warnings = append(warnings, fmt.Sprintf("percentile takes a percentage from 0 to 100, so %s is near the minimum", reducer.Percent))
			}
		}
	}
	return warnings
}
