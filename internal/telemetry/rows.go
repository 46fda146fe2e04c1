package telemetry

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/wire"
)

// The columns that each message of a bag gets, unless it has members of those names.
const (
	logTimeColumn = "log_time"
	topicColumn   = "topic"
	// valueColumn holds a message that is not an object.
	valueColumn = "value"
)

// IterateRows yields each record of source as a standard JSON object, which is valid until the next. It has the mapped values, or
// the whole message if nothing is mapped. NaN and the infinities are strings. An error ends the iteration.
func IterateRows(source Source) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var row []byte
		for {
			record, err := source.ReadRecord()
			if errors.Is(err, io.EOF) {
				return
			} else if err == nil {
				err = record.Err
			}
			if err == nil {
				row, err = appendRow(row[:0], record, source)
			}
			standardRow := row
			if err == nil {
				standardRow, err = wire.NormalizeJSON(row)
			}
			if !yield(standardRow, err) || err != nil {
				return
			}
		}
	}
}

func appendRow(row []byte, record *Record, source Source) ([]byte, error) {
	var names []string
	appendMember := func(name string, value []byte) {
		names = append(names, name)
		row = append(append(jsonline.AppendText(jsonline.AppendComma(row), name), ':'), value...)
	}
	row = append(row, '{')
	for _, b := range record.bindings {
		for _, value := range b.values {
			if value.IsConflicting {
				return row, fmt.Errorf("%s gives %s twice", source.GetLocation(), value.Name)
			}
			appendMember(value.Name, value.JSON)
		}
	}
	if document := record.Document; len(record.bindings) == 0 && isObject(document) {
		for _, member := range document.IterateChildren(0) {
			appendMember(string(document.GetKey(member)), document.GetJSON(member))
		}
	} else if len(record.bindings) == 0 {
		appendMember(valueColumn, document.GetJSON(0))
	}
	if record.Topic != "" && !slices.Contains(names, logTimeColumn) {
		appendMember(logTimeColumn, jsonline.AppendText(nil, formatTime(record.Time)))
	}
	if record.Topic != "" && !slices.Contains(names, topicColumn) {
		appendMember(topicColumn, jsonline.AppendText(nil, record.Topic))
	}
	return append(row, '}'), nil
}
