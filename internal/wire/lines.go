package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/bridle/bridle/internal/bom"
	"github.com/bridle/bridle/internal/sheet"
)

// RecordError is the error of one unreadable array element or message. Reading can continue after it.
type RecordError struct {
	Location string
	Cause    error
}

func (e *RecordError) Error() string {
	return fmt.Sprintf("%s cannot be read: %v", e.Location, e.Cause)
}

// IsRecoverable reports whether reading can continue after err.
func IsRecoverable(err error) bool {
	return errors.As(err, new(*LineError)) || errors.As(err, new(*RecordError))
}

// Lines reads the lines of a text. If the text is a JSON array of objects, each element is one line.
type Lines struct {
	*sheet.Lines
	splitter *arraySplitter
}

// NewLines returns a reader of in, positioned before the first line.
func NewLines(in io.Reader) *Lines {
	splitter := &arraySplitter{in: bom.NewReader(in)}
	return &Lines{sheet.NewLines(splitter), splitter}
}

// GetLocation names the current line or element.
func (l *Lines) GetLocation() string { return l.FormatLocation(l.Number) }

// FormatLocation names the line or the element with the given number.
func (l *Lines) FormatLocation(number int) string {
	if l.splitter.isArray {
		return fmt.Sprintf("element %d of the array", number)
	}
	return fmt.Sprintf("line %d", number)
}

// GetJSON returns the current line without a byte-order mark, which in concatenated files can start any line.
func (l *Lines) GetJSON() []byte { return bytes.TrimPrefix(l.Text, []byte("\ufeff")) }

// NewRecordError returns the error for the current line, which cannot be read because of cause.
func (l *Lines) NewRecordError(cause error) error {
	if bytes.Contains(l.Text, []byte(ordersKey)) {
		cause = AddLostOrdersNote(cause)
	}
	return &RecordError{Location: l.GetLocation(), Cause: cause}
}

// unsupportedFormats lists binary files that users pass by mistake, each line of which would become an unreadable tick.
var unsupportedFormats = []struct{ prefix, message string }{
	{"\x92\xb0bridle recording", "this is a recording, not facts: bridle whatif runs one through another policy"},
	{"PK\x03\x04", "this is a workbook or a zip archive: save the facts as CSV"},
	{"\x1f\x8b", "this is compressed: pipe it in through gunzip"},
	{"\x89MCAP", "a bag cannot come through a pipe: name its file"},
}

// CheckIsText returns an error if the current line is the start of a known binary format.
func (l *Lines) CheckIsText() error {
	for _, unsupported := range unsupportedFormats {
		if l.Number == 1 && bytes.HasPrefix(l.Text, []byte(unsupported.prefix)) {
			return errors.New(unsupported.message)
		}
	}
	return nil
}
