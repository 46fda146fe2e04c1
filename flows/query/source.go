package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/internal/sheet"
)

// Columns and their types are inferred from a sample of leading rows, bounded by count and by size.
const (
	sampleRows        = 1000
	sampleBytes       = 16 << 20
	cellOverheadBytes = 16 // the memory of a cell, excluding its text
)

// row has a value for each slot of a query.
type row []core.Datum

type record struct {
	cells []string
	line  int
}

// source is an open table whose sample has been read.
type source struct {
	*openTable
	heading           querylang.TableSchema
	formats           []columnFormat
	sample            []record
	sampleErr         error // the error or EOF that ended the sample early
	rowsRead          int64 // the number of rows decoded so far
	warnings          []cellWarning
	totals            totalRowDetector
	variantDetectors  variantDetectors
	assumedDateOrders map[columnID]sheet.DateOrder
}

// rowError reports a row or a cell that cannot be parsed.
type rowError struct {
	Location
	cause error
}

func (u *rowError) Error() string {
	where := fmt.Sprintf("%s, row %d", u.Table, u.Row)
	if u.Line != 0 {
		where += fmt.Sprintf(" (line %d)", u.Line)
	}
	return fmt.Sprintf("%s: %v", where, u.cause)
}

// openSource opens table and reads its sample. With scanAllRows, it first reads every row, to find columns that start after the
// sample.
func openSource(ctx context.Context, table Table, expected []string, scanAllRows bool) (*source, error) {
	var columnSamples [][]string // the leading non-empty cells of each column
	size := 0
	collectSamples := func(cells []string) {
		columnSamples = append(columnSamples, make([][]string, max(len(cells)-len(columnSamples), 0))...)
		for i, cell := range cells {
			size += len(cell) + cellOverheadBytes
			if cell != "" && len(columnSamples[i]) < sampleRows {
				columnSamples[i] = append(columnSamples[i], cell)
			}
		}
	}
	r, err := table.open(ctx, expected)
	if err != nil {
		return nil, err
	}
	s := &source{openTable: r}
	for s.sampleErr == nil && (scanAllRows || len(s.sample) < sampleRows && size < sampleBytes) {
		var next record
		next.cells, next.line, s.sampleErr = r.readRow()
		if s.sampleErr == nil {
			collectSamples(next.cells)
			if !scanAllRows {
				s.sample = append(s.sample, record{slices.Clone(next.cells), next.line})
			}
		}
	}
	names := r.getColumnNames()
	if scanAllRows {
		r.close()
		s, err = openSource(ctx, table, expected, false)
		if err != nil {
			return nil, err
		}
	}
	collectSamples(make([]string, len(names)))
	s.heading, s.formats = querylang.TableSchema{Name: table.getDisplayName()}, make([]columnFormat, len(names))
	for i, name := range names {
		s.formats[i] = inferFormat(table, r.delimiter, columnSamples[i])
		s.heading.Columns = append(s.heading.Columns, s.formats[i].inferColumn(name, columnSamples[i]))
		s.formats[i].inputKind = cmp.Or(s.heading.Columns[i].Kind, core.Text)
		if slices.ContainsFunc(columnSamples[i], isNonFinite) {
			s.formats[i].inputKind = core.Text
		}
	}
	return s, nil
}

// mayHaveMoreColumns reports whether rows after the sample could add columns, and the table can be read again.
func (s *source) mayHaveMoreColumns() bool {
	return s.delimiter == 0 && s.sampleErr == nil && !s.isStream
}

// decodeNextRow parses cells of the next row into their slots in destination. After the last row it returns io.EOF.
func (s *source) decodeNextRow(destination row, cells []*querylang.Cell) (err error) {
	var next record
	s.rowsRead++
	switch {
	case s.rowsRead <= int64(len(s.sample)):
		next = s.sample[s.rowsRead-1]
	case s.sampleErr != nil:
		err = s.sampleErr
	default:
		next.cells, next.line, err = s.readRow()
	}
	if err != nil {
		return cmp.Or(s.totals.errIfLast, s.wrapRowError(s.rowsRead, err))
	}
	if err := s.decodeRecord(destination, cells, next); err != nil || s.delimiter == 0 {
		return err
	}
	immediateErr, errIfLast := s.totals.checkRow(next.cells, destination, cells)
	s.totals.errIfLast = nil
	if errIfLast != nil {
		s.totals.errIfLast = &rowError{Location{s.table.getDisplayName(), s.rowsRead, next.line, ""}, errIfLast}
	} else if immediateErr != nil {
		return &rowError{Location{s.table.getDisplayName(), s.rowsRead, next.line, ""}, immediateErr}
	}
	return nil
}

func (s *source) wrapRowError(number int64, err error) error {
	location := Location{Table: s.table.getDisplayName(), Row: number}
	if rowErr, ok := errors.AsType[*sheet.LineError](err); ok {
		location.Line, err = rowErr.Line, rowErr.Cause
	} else if errors.Is(err, io.EOF) {
		return io.EOF
	}
	return &rowError{location, err}
}

func (s *source) decodeRecord(destination row, cells []*querylang.Cell, sourceRecord record) (err error) {
	for _, c := range cells {
		text := ""
		if c.Column < len(sourceRecord.cells) {
			text = sourceRecord.cells[c.Column]
		}
		if c.HasTimeOfDay {
			var timeOfDay string
			text, timeOfDay = sheet.SplitTimestamp(text)
			s.observeOffset(c, timeOfDay)
		}
		if c.DisplayOnly {
			destination[c.Slot] = core.NewTextDatum(text)
			continue
		}
		destination[c.Slot], err = s.parseCell(c, text)
		if s.variantDetectors != nil {
			for _, detector := range s.variantDetectors[c.Slot] {
				if err == nil {
					err = detector.observeText(c.Name, destination[c.Slot].Text)
				}
			}
		}
		if err != nil {
			name := s.heading.Columns[c.Column].Name
			return &rowError{Location{s.table.getDisplayName(), s.rowsRead, sourceRecord.line, name}, fmt.Errorf("%s is %.80q, which %w", name, text, err)}
		}
	}
	return nil
}

// parseCell parses text as the value of c, with the date order that is assumed for its column, if any.
func (s *source) parseCell(c *querylang.Cell, text string) (core.Datum, error) {
	if c.IsInferredNumber && hasLeadingZero(text) {
		return core.Datum{}, errLeadingZero
	}
	format := &s.formats[c.Column]
	if s.assumedDateOrders != nil && (c.Zone != 0 || c.Type.Kind == core.Date) {
		format = &columnFormat{dateOrder: cmp.Or(s.assumedDateOrders[columnID{s.table.getDisplayName(), s.heading.Columns[c.Column].Name}], format.dateOrder)}
	}
	if c.Zone != 0 {
		return format.parseTimestamp(c, text)
	}
	value, err := format.parseValue(c.Type.Kind, text)
	if !value.Known && isInfinity(text) {
		s.addWarning(c, text, "and an infinity counts as missing")
	}
	if c.IsLenient && errors.Is(err, errNotNumber) {
		return core.Datum{}, nil
	}
	return value, err
}

// DescribeColumns returns the name and the inferred type of each column of table, as in "amount: decimal".
func DescribeColumns(ctx context.Context, table Table) ([]string, error) {
	s, err := openSource(ctx, table, nil, false)
	if err != nil {
		return nil, table.wrapError(err)
	}
	defer s.close()
	var columns []string
	for _, c := range s.heading.Columns {
		kind := map[core.Kind]string{core.Invalid: "empty", core.Bool: "bool", core.Number: "decimal", core.Text: "text", core.Date: "date"}[c.Kind]
		if c.IsTimeOfDay {
			kind = "time of day"
		} else if c.Zone != 0 {
			kind = map[calendar.Zone]string{calendar.Local: "timestamp with no UTC offset", calendar.Offset: "timestamp with a UTC offset"}[c.Zone]
		}
		columns = append(columns, c.Name+": "+kind)
	}
	return columns, nil
}
