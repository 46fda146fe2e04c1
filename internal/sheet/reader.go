// Package sheet reads CSV as spreadsheets export it: any common delimiter and line ending, a title above the header, padding,
// decimal commas and local date formats.
package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// Delimiters lists the supported cell delimiters.
	Delimiters = ",;\t|"
	// MaxTitleLines is the number of leading rows that are searched for the header.
	MaxTitleLines = 20
	// maxRowLines bounds the lines of one row with quoted line breaks.
	maxRowLines = 1000
)

// LineError reports a line that cannot be parsed. Reading can continue with the next line.
type LineError struct {
	Line  int
	Cause error
}

func (u *LineError) Error() string {
	return fmt.Sprintf("line %d cannot be read: %v", u.Line, u.Cause)
}

// ErrTooLong is the cause for a line longer than MaxLine.
var ErrTooLong = fmt.Errorf("it is longer than %d MiB", MaxLine>>20)

var (
	errQuote   = errors.New("a quote on it is never closed, or has text right after it")
	errLongRow = fmt.Errorf("a quote on it is not closed within %d lines and %d MiB", maxRowLines, MaxLine>>20)
)

// Reader reads the rows below a header. It never blocks for input beyond the current row.
type Reader struct {
	Delimiter rune
	Header    []string
	Line      int // the first line of the most recent row

	lines             *Lines
	row               []string
	csvReader         *csv.Reader
	pending           []byte   // the part of the current line that csvReader has not consumed
	rowBytes          int      // bytes of the row so far
	continuationLines [][]byte // the row's lines after its first
}

// SplitLine splits line at delimiter with lenient quoting, for header detection.
func SplitLine(line []byte, delimiter rune) []string {
	reader := csv.NewReader(bytes.NewReader(line))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, true, delimiter != '\t'
	cells, _ := reader.Read() // an invalid line gives no cells
	return trimCells(cells)
}

func trimCells(cells []string) []string {
	for i, cell := range cells {
		if cell != "" && (cell[0]-'!' > '~'-'!' || cell[len(cell)-1]-'!' > '~'-'!') {
			cells[i] = strings.TrimSpace(cell)
		}
	}
	return cells
}

// NewReader returns a reader of the rows after the current line of lines, which is the end of the header.
func NewReader(lines *Lines, delimiter rune, header []string) *Reader {
	r := &Reader{Delimiter: delimiter, Header: header, Line: lines.Number, lines: lines}
	r.csvReader = csv.NewReader(lineAdapter{r})
	r.csvReader.Comma, r.csvReader.FieldsPerRecord, r.csvReader.ReuseRecord, r.csvReader.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
	return r
}

// lineAdapter supplies csv.Reader with at most one line per Read.
type lineAdapter struct{ *Reader }

func (r lineAdapter) Read(p []byte) (int, error) {
	if len(r.pending) == 0 {
		if r.rowBytes > MaxLine || len(r.continuationLines) == maxRowLines-1 {
			return 0, errLongRow
		}
		if !r.lines.Next() {
			return 0, r.lines.GetFinalError()
		}
		r.continuationLines = append(r.continuationLines, bytes.Clone(r.lines.Text))
		r.bufferLine()
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

func (r *Reader) bufferLine() {
	r.pending = append(append(r.pending[:0], r.lines.Text...), '\n')
	r.rowBytes += len(r.pending)
}

// IsNonBlank reports whether cell has a character other than white space.
func IsNonBlank(cell string) bool { return strings.TrimSpace(cell) != "" }

// Next returns a row of trimmed cells, one for each header cell. It skips empty rows and repeated headers. The slice is valid
// until the next call. After the last row it returns io.EOF.
func (r *Reader) Next() ([]string, error) {
	for {
		row, err := r.readRecord()
		if err != nil {
			return nil, err
		}
		if row[0] == "" && !slices.ContainsFunc(row, IsNonBlank) || slices.Equal(row, r.Header) {
			continue
		}
		if len(row) == len(r.Header) {
			return row, nil
		}
		width := min(len(row), len(r.Header))
		if slices.ContainsFunc(r.Header[width:], IsNonBlank) || slices.ContainsFunc(row[width:], IsNonBlank) {
			return nil, &LineError{r.Line, r.newWidthError(row)}
		}
		return append(row[:width], r.Header[width:]...), nil
	}
}

func (r *Reader) newWidthError(row []string) error {
	err := fmt.Errorf("it has %d cells, and the header has %d", len(row), len(r.Header))
	if joined := strings.Join(row, ","); r.Delimiter == ',' && len(r.Header) == 1 && isValue(joined) {
		return fmt.Errorf("%w: if %s is one number, write it with a decimal point", err, joined)
	}
	return err
}

func (r *Reader) readRecord() ([]string, error) {
	if !r.lines.Next() {
		return nil, r.lines.GetFinalError()
	}
	r.Line = r.lines.Number
	if r.lines.TooLong {
		return nil, &LineError{r.Line, ErrTooLong}
	}
	// Concatenated files have a byte-order mark at the start of each part.
	r.lines.Text = bytes.TrimPrefix(r.lines.Text, []byte("\ufeff"))
	// Most lines have no quotes, and splitting those takes half the time.
	if bytes.IndexByte(r.lines.Text, '"') < 0 {
		line, start := string(r.lines.Text), 0
		r.row = r.row[:0]
		for i := range len(line) {
			if line[i] == byte(r.Delimiter) {
				r.row, start = append(r.row, line[start:i]), i+1
			}
		}
		r.row = append(r.row, line[start:])
		return trimCells(r.row), nil
	}
	r.rowBytes, r.continuationLines = 0, nil
	r.bufferLine()
	row, err := r.csvReader.Read()
	switch {
	case errors.Is(err, csv.ErrBareQuote) && r.continuationLines == nil:
		return SplitLine(r.lines.Text, r.Delimiter), nil // as in 6" gap
	case errors.Is(err, csv.ErrQuote) || errors.Is(err, csv.ErrBareQuote):
		err = errQuote
	case !errors.Is(err, errLongRow):
		return trimCells(row), err
	}
	// The lines that the unclosed quote consumed are parsed again as separate rows.
	r.lines.unreadLines(r.continuationLines)
	return nil, &LineError{r.Line, err}
}
