package telemetry

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/shapes"
)

// timeName is the name under which a row's time is mapped.
const timeName = "--time"

// TextSource reads JSON Lines, a JSON array or a table. It never blocks for input beyond the current row.
// The topics of the readings are not compared with anything: each reading applies to every row.
type TextSource struct {
	options Options
	lines   *wire.Lines
	rows    *sheet.Reader // nil unless it is a table
	// bindings holds those of the facts. timeBinding is nil unless rows have times.
	bindings    []*binding
	timeBinding *binding
	timeParser  timeParser
	isStarted   bool
	record      Record
	document    wire.Document
	text        []byte
}

// NewTextSource returns the source that reads in, starting at the first call of ReadRecord.
func NewTextSource(in io.Reader, options Options) *TextSource {
	return &TextSource{options: options, lines: wire.NewLines(in)}
}

// GetDelimiter returns the delimiter of a table whose first record has been read, and otherwise zero.
func (s *TextSource) GetDelimiter() rune {
	if s.rows == nil {
		return 0
	}
	return s.rows.Delimiter
}

// GetStyle returns the number format of a table with the given delimiter. decimal is "point", "comma" or empty.
func GetStyle(delimiter rune, decimal string) sheet.Style {
	if decimal == "" {
		return sheet.GetDefaultStyle(delimiter)
	}
	return sheet.Style{DecimalComma: decimal == "comma", IsCertain: true}
}

// createBindings sets the bindings of s, for JSON if header is nil. It returns the number of columns that they select.
func (s *TextSource) createBindings(header []string, delimiter rune) (columnCount int) {
	style := GetStyle(delimiter, s.options.Decimal)
	bind := func(program *core.Program, reading mapping.Reading, defaultNames []string) *binding {
		options := mapping.Options{Program: program, DefaultNames: defaultNames, ExpectsDefaultFacts: true}
		var orderingTable *mapping.Table
		var cellStyle *sheet.Style
		if header != nil {
			options.Table, orderingTable, cellStyle = mapping.NewTable(header, style, reading.Topic), mapping.NewTable(header, style, reading.Topic), &style
		}
		b := newBinding(reading, options)
		if header != nil {
			columnCount += b.Table.GetBoundColumnCount()
		}
		if reading.Ordering != nil && program != nil {
			b.ordering = newOrderingCheck(*reading.Ordering, orderingTable, cellStyle)
		}
		return b
	}
	readings, fields := s.options.mergeFields()
	defaultNames := s.options.listUnmappedFacts(append(readings, mapping.Reading{Facts: fields}))
	hasMappedOutcome := slices.ContainsFunc(readings, func(r mapping.Reading) bool { return slices.Contains(r.Facts.ListNames(), mapping.OutcomeKey) })
	if s.options.Program != nil && !hasMappedOutcome {
		defaultNames = append(defaultNames, mapping.OutcomeKey)
	}
	s.bindings = nil
	for _, reading := range readings {
		if len(reading.Facts) > 0 {
			s.bindings = append(s.bindings, bind(s.options.Program, reading, nil))
			continue
		}
		s.bindings = append(s.bindings, bind(s.options.Program, reading, defaultNames))
		defaultNames = nil
	}
	if s.options.Program != nil {
		defaultNames = append(defaultNames, mapping.OrdersKey)
		if header == nil {
			defaultNames = append(defaultNames, shapes.DrawKey, shapes.BackgroundKey)
		}
	}
	s.bindings = append(s.bindings, bind(s.options.Program, mapping.Reading{Facts: fields}, defaultNames))
	if s.options.Time != nil {
		s.timeBinding = bind(nil, mapping.Reading{Facts: mapping.Fields{timeName: *s.options.Time}}, nil)
		s.timeParser = newTimeParser(*s.options.Time, style, s.options.Dates)
	}
	return columnCount
}

func (s *TextSource) listMappers() (mappers []*mapping.Mapper) {
	for _, b := range s.bindings {
		mappers = append(mappers, b.Mapper)
		if b.ordering != nil {
			mappers = append(mappers, b.ordering.Mapper)
		}
	}
	if s.timeBinding != nil {
		mappers = append(mappers, s.timeBinding.Mapper)
	}
	return mappers
}

// start detects the format from the current line, and reads the header of a table.
func (s *TextSource) start() error {
	s.isStarted = true
	if err := s.lines.CheckIsText(); err != nil {
		return err
	}
	line := bytes.TrimSpace(s.lines.GetJSON())
	isJSON := bytes.IndexAny(line, "{[") == 0 || bytes.Contains(line, []byte(`":`)) || s.document.Parse(line) == nil && line[0] != '"'
	if s.options.Format == wire.JSONLines || s.options.Format == wire.Detect && isJSON {
		s.createBindings(nil, 0)
		return nil
	}
	if err := s.findHeader(); err != nil {
		return err
	}
	columnCount := s.createBindings(s.rows.Header, s.rows.Delimiter)
	var err error
	for _, mapper := range s.listMappers() {
		err = errors.Join(err, mapper.Table.GetBindingError())
		for _, absentPath := range mapper.ListUnboundPaths() {
			err = errors.Join(err, fmt.Errorf("the table has no column %s", absentPath))
		}
	}
	if err == nil && columnCount == 0 {
		return errors.New("there is no header: a row near the top must name the policy's facts")
	}
	return err
}

// findHeader sets s.rows from the first line that has a selected column, with the delimiter that selects the most. If there is no
// such line, the header is the widest of the first lines, so that its names can be suggested.
func (s *TextSource) findHeader() error {
	if s.options.HeaderLine > 0 {
		for s.lines.Number < s.options.HeaderLine {
			if !s.lines.Next() {
				return s.lines.GetFinalError()
			}
		}
		s.rows = sheet.NewReader(s.lines.Lines, s.options.Delimiter, append([]string{}, sheet.SplitLine(s.lines.Text, s.options.Delimiter)...))
		return nil
	}
	bestCount := 0
	for range sheet.MaxTitleLines {
		for _, delimiter := range sheet.Delimiters {
			header := append([]string{}, sheet.SplitLine(s.lines.Text, delimiter)...)
			count := s.createBindings(header, delimiter)
			if s.rows == nil || cmp.Or(count-bestCount, len(header)-len(s.rows.Header)) > 0 {
				s.rows, bestCount = sheet.NewReader(s.lines.Lines, delimiter, header), count
			}
		}
		if bestCount > 0 || !s.lines.NextNonBlank() {
			break
		}
	}
	return s.lines.Err()
}

// ReadRecord implements Source.
func (s *TextSource) ReadRecord() (*Record, error) {
	if s.rows == nil && !s.lines.NextNonBlank() {
		return nil, s.finish(s.lines.GetFinalError())
	}
	if !s.isStarted {
		if err := s.start(); err != nil {
			return nil, err
		}
	}
	s.record = Record{bindings: s.bindings}
	var err error
	if s.rows == nil {
		err = s.mapLine()
	} else {
		err = s.mapRow()
	}
	if err == nil || wire.IsRecoverable(err) {
		s.record.Err = err
		return &s.record, nil
	}
	return nil, s.finish(err)
}

// finish returns err, after the warnings for the end of the input.
func (s *TextSource) finish(err error) error {
	if errors.Is(err, io.EOF) {
		for _, b := range s.bindings {
			b.finish("", s.options.Warn)
		}
	}
	return err
}

func (s *TextSource) mapLine() error {
	if s.lines.TooLong {
		return s.lines.NewRecordError(sheet.ErrTooLong)
	}
	line := s.lines.GetJSON()
	if err := s.document.Parse(line); err != nil {
		return s.lines.NewRecordError(wire.ExplainJSONError(line, err))
	}
	s.record.Document = &s.document
	return s.mapRecord(func(*mapping.Mapper) error { return nil })
}

func (s *TextSource) mapRow() error {
	row, err := s.rows.Next()
	if err != nil {
		return err
	}
	return s.mapRecord(func(mapper *mapping.Mapper) (err error) {
		s.text, err = mapper.Table.AppendRow(s.text[:0], row)
		return cmp.Or(err, s.document.Parse(s.text))
	})
}

// mapRecord reads the time and the values of the current row. prepare makes s.document the message for a mapper.
func (s *TextSource) mapRecord(prepare func(*mapping.Mapper) error) error {
	if s.timeBinding != nil {
		if err := cmp.Or(prepare(s.timeBinding.Mapper), s.readTime()); errors.As(err, new(*ambiguousTimeError)) {
			return fmt.Errorf("%s: %w", s.GetLocation(), err)
		} else if err != nil {
			return s.newRecordError(err)
		}
	}
	for _, b := range s.bindings {
		err := prepare(b.Mapper)
		if err == nil {
			err = b.mapDocument(&s.document, "", s.options.Warn)
		}
		b.isSkipped = len(b.values) == 0
		if err == nil && b.ordering != nil && !b.isSkipped {
			// A row may hold several topics, so only the binding's values tell whether it is a duplicate.
			payload := joinValues(b.ordering.arrival.Payload, b.values)
			err = cmp.Or(prepare(b.ordering.Mapper), b.ordering.readArrival(&s.document, payload))
		}
		if err != nil {
			return s.newRecordError(err)
		}
	}
	return nil
}

// newRecordError returns the error of the current row. It mentions that the row's orders are lost, if it may have any.
func (s *TextSource) newRecordError(cause error) error {
	if s.rows == nil {
		return s.lines.NewRecordError(cause)
	}
	if slices.ContainsFunc(s.rows.Header, func(name string) bool { return bytes.EqualFold([]byte(name), []byte(mapping.OrdersKey)) }) {
		cause = wire.AddLostOrdersNote(cause)
	}
	return &wire.LineError{Line: s.rows.Line, Cause: cause}
}

func (s *TextSource) readTime() error {
	values, err := s.timeBinding.MapMessage(&s.document)
	switch {
	case err != nil:
		return &ambiguousTimeError{err}
	case len(values) == 0 && s.rows == nil && len(s.timeBinding.ListAbsentPaths()) > 0:
		return fmt.Errorf("it has no path %s", s.timeBinding.ListAbsentPaths()[0])
	case len(values) == 0:
		return fmt.Errorf("it has no time in %s", s.options.Time.GetPath())
	case values[0].IsConflicting:
		return fmt.Errorf("it gives %s twice", s.options.Time.GetPath())
	}
	s.record.Time, err = s.timeParser.parseTime(values[0].JSON)
	s.record.HasTime = err == nil
	return err
}

// GetLocation implements Source.
func (s *TextSource) GetLocation() string {
	if s.rows != nil {
		return s.lines.FormatLocation(s.rows.Line)
	}
	return s.lines.GetLocation()
}

// isObject reports whether the root of document is a JSON object.
func isObject(document *wire.Document) bool { return document.GetKind(0) == jsonparser.Object }
