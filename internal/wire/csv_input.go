package wire

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/internal/sheet"
)

// csvInput feeds an agent from the rows of a CSV file.
type csvInput struct {
	feeder           *Feeder
	rows             *sheet.Reader
	keys             []string // for each column, its input key, or empty
	namedColumnCount int      // of the columns that have a key
	facts            []*core.Fact
	isExport         bool // CSVWriter wrote the file, so its other columns get no warning
}

// newCSVInput parses the current line as a header, with the delimiter that matches the most input keys.
func newCSVInput(feeder *Feeder, lines *sheet.Lines) *csvInput {
	keys := map[string]string{}
	for _, key := range feeder.listKeys() {
		keys[querylang.NormalizeColumnName(key)] = key
	}
	best := &csvInput{}
	for _, delimiter := range sheet.Delimiters {
		s := &csvInput{feeder: feeder, rows: sheet.NewReader(lines, delimiter, sheet.SplitLine(lines.Text, delimiter))}
		s.isExport = slices.Contains(s.rows.Header, "admissible") && slices.Contains(s.rows.Header, "refusals")
		for _, name := range s.rows.Header {
			key := strings.TrimSpace(name)
			// In an export, a column such as drive.speed must not match a fact drive_speed.
			if feeder.getProgram().Fact(key) == nil && s.isExport && key != ordersKey && key != outcomeKey {
				key = ""
			} else if feeder.getProgram().Fact(key) == nil {
				key = keys[querylang.NormalizeColumnName(name)]
			}
			s.keys, s.namedColumnCount = append(s.keys, key), s.namedColumnCount+int(core.Truth(key != ""))
		}
		if s.namedColumnCount > best.namedColumnCount {
			best = s
		}
	}
	return best
}

func (s *csvInput) bindColumns() error {
	for i, key := range s.keys {
		switch name := strings.TrimSpace(s.rows.Header[i]); {
		case key != "" && slices.Contains(s.keys[:i], key):
			return fmt.Errorf("line %d: two columns are named %s: remove one", s.rows.Line, key)
		case key == "" && name != "" && !s.isExport:
			s.feeder.warnUndeclared(factName, "", []byte(name), s.feeder.listKeys)
		}
		s.facts = append(s.facts, s.feeder.getProgram().Fact(key))
	}
	return nil
}

func (s *csvInput) feedNextRow() error {
	err := s.feedRow()
	if _, ok := errors.AsType[*LineError](err); ok {
		s.feeder.markUnreadable(s.facts)
	}
	return err
}

func (s *csvInput) feedRow() error {
	s.feeder.StartMessage()
	row, err := s.rows.Next()
	if lineErr, ok := errors.AsType[*LineError](err); ok && slices.Contains(s.keys, ordersKey) {
		return &LineError{Line: lineErr.Line, Cause: AddLostOrdersNote(lineErr.Cause)}
	} else if err != nil {
		return err
	}
	// An ambiguous number makes the row's facts unreadable, but its orders and outcomes are still applied.
	err = s.normalizeNumbers(row)
	for i, cell := range row {
		if cell != "" && (err == nil || s.facts[i] == nil) {
			s.feeder.feedCell(s.keys[i], s.facts[i], cell)
		}
	}
	return err
}

// normalizeNumbers rewrites the numbers in row with a decimal point and no thousands separator.
func (s *csvInput) normalizeNumbers(row []string) error {
	for i, fact := range s.facts {
		if s.keys[i] != "" && !utf8.ValidString(row[i]) {
			return &LineError{Line: s.rows.Line, Cause: fmt.Errorf("its %s cell is not UTF-8 text: save the file as CSV UTF-8", s.keys[i])}
		}
		if fact == nil || fact.Type.Kind != core.Number || fact.IsList() {
			continue
		}
		normalized, err := sheet.GetDefaultStyle(s.rows.Delimiter).NormalizeReading(row[i], fact.Type.Scale)
		if err != nil {
			return &LineError{Line: s.rows.Line, Cause: fmt.Errorf("%s is %s, which %w", fact.Name, row[i], err)}
		}
		row[i] = normalized
	}
	return nil
}

var nullSpellings = []string{"null", "none", "na", "n/a", "#n/a", "unknown"}

// IsNullCell reports whether cell is one of the spellings of a missing value.
func IsNullCell(cell string) bool { return slices.Contains(nullSpellings, strings.ToLower(cell)) }

// IsMissingValue reports whether cell, which gives field reading, spells a missing value and no declared member.
func IsMissingValue(field *core.Field, cell string, reading int64) bool {
	if field.Type.Kind != core.Member || !core.Known(reading) {
		return !core.Known(reading) && IsNullCell(cell)
	}
	_, isMember := core.FindMember(field.Type.Enum, cell)
	return !isMember && (IsNullCell(cell) || strings.EqualFold(cell, "nan"))
}

// SetCell reads the non-empty cell of a table as the value of key. A number must have a decimal point.
func (f *Feeder) SetCell(key, cell string) { f.feedCell(key, f.getProgram().Fact(key), cell) }

func (f *Feeder) feedCell(key string, fact *core.Fact, cell string) {
	isJSON := (cell[0] == '[' || cell[0] == '{') && f.scanner.scan([]byte(cell)) == nil
	switch {
	case fact != nil && fact.IsList() && isJSON:
		f.feedFact(fact, 0)
	case fact != nil:
		f.setReading(fact, f.parseCell(fact, cell))
	case key == ordersKey && isJSON:
		f.feedElements(0, f.feedOrder)
	case key == outcomeKey && isJSON:
		f.feedElements(0, f.feedOutcome)
	case key == ordersKey:
		forEachText(cell, func(text string) { f.agent.Order(text) })
	case key == outcomeKey:
		forEachText(cell, func(name string) { f.reportOutcome(name, f.agent.Outcome) })
	}
}

func (f *Feeder) parseCell(fact *core.Fact, cell string) int64 {
	v := facts.Unknown(facts.WrongType)
	if !fact.IsList() {
		v = f.agent.Readings().FromText(&fact.Field, cell)
	}
	switch {
	case IsMissingValue(&fact.Field, cell, v):
		return facts.Unknown(facts.Null)
	case core.Known(v):
		return v
	}
	return f.reportInvalidValue(v, fact, &fact.Field, []byte(cell), false)
}

// forEachText calls use with each of the texts in cell, which have semicolons or line breaks between them.
func forEachText(cell string, visit func(string)) {
	for text := range strings.FieldsFuncSeq(cell, func(c rune) bool { return c == ';' || c == '\n' }) {
		if sheet.IsNonBlank(text) {
			visit(strings.TrimSpace(text))
		}
	}
}
