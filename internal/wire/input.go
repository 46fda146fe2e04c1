package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/bridle/bridle/internal/sheet"
)

// Format is the encoding of a stream of facts.
type Format string

// With Detect, the input is CSV if its first line is a header, and else JSON Lines.
const (
	Detect    Format = ""
	JSONLines Format = "jsonl"
	CSV       Format = "csv"
)

// LineError is the error of one unreadable line. Reading can continue after it.
type LineError = sheet.LineError

// Input feeds an agent from a stream, one tick at a time.
type Input struct {
	feeder *Feeder
	lines  *Lines
	format Format
	csv    *csvInput
}

// NewInput returns an Input that reads format from in, starting at the first call of Next.
func NewInput(in io.Reader, format Format, feeder *Feeder) *Input {
	input := &Input{feeder: feeder, lines: NewLines(in), format: format}
	feeder.WarnOfInvalidValues(input.lines.GetLocation, false)
	feeder.AcceptSettings()
	return input
}

// Next gives the agent the next tick's input. It returns io.EOF after the last.
func (in *Input) Next() error {
	if in.csv != nil {
		return in.csv.feedNextRow()
	}
	if !in.lines.NextNonBlank() {
		return in.lines.GetFinalError()
	}
	if err := in.lines.CheckIsText(); err != nil {
		return err
	}
	if in.format == Detect {
		in.format = JSONLines
		if !bytes.ContainsAny(in.lines.Text, "{[") && newCSVInput(in.feeder, in.lines.Lines).namedColumnCount > 0 {
			in.format = CSV
		}
	}
	if in.format == CSV {
		return in.startCSV()
	}
	if err := in.feedLine(); err != nil {
		return in.lines.NewRecordError(err)
	}
	return nil
}

// AddLostOrdersNote extends cause, which made a record unreadable, with the loss of its orders.
func AddLostOrdersNote(cause error) error { return fmt.Errorf("%w; no order on it was taken", cause) }

func (in *Input) feedLine() error {
	if in.lines.TooLong {
		in.feeder.markUnreadable(in.feeder.getProgram().Facts)
		return sheet.ErrTooLong
	}
	if err := in.feeder.Feed(in.lines.GetJSON()); err != nil {
		return ExplainJSONError(in.lines.GetJSON(), err)
	}
	return nil
}

// ExplainJSONError returns the likely reason for err, which is why line is not a JSON object.
func ExplainJSONError(line []byte, err error) error {
	syntaxErr, isSyntaxErr := errors.AsType[*json.SyntaxError](err)
	switch text := bytes.TrimSpace(line); {
	case bytes.HasPrefix(text, []byte("[")) || string(text) == "{":
		return errors.New("each tick must be one JSON object on one line, as jq -c writes them")
	case !bytes.HasPrefix(text, []byte("{")) && bytes.ContainsAny(text, sheet.Delimiters) && !bytes.Contains(text, []byte(`":`)):
		return errors.New("it is not a JSON object: for a table whose first line is not its header, pass --format csv")
	case isSyntaxErr && syntaxErr.Offset < int64(len(line)):
		return fmt.Errorf("%w, near byte %d", err, syntaxErr.Offset)
	}
	return err
}

// startCSV skips any title lines, reads the header, and feeds the first row.
func (in *Input) startCSV() error {
	for range sheet.MaxTitleLines {
		if s := newCSVInput(in.feeder, in.lines.Lines); s.namedColumnCount > 0 {
			if err := s.bindColumns(); err != nil {
				return err
			}
			in.csv = s
			in.feeder.WarnOfInvalidValues(in.lines.GetLocation, true)
			return s.feedNextRow()
		}
		if !in.lines.NextNonBlank() {
			break
		}
	}
	return errors.Join(fmt.Errorf("there is no header: a row near the top must name the policy's facts, such as %s", in.feeder.listKeys()[0]), in.lines.Err())
}
