package replays

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
)

const lineEnd = "}\n"

// ExportJSONL writes track to out as the answers of "bridle run", each with its facts, variables, time and shapes.
// If the recording is truncated or damaged, it writes the ticks before that point, and returns the error.
func (r *Recording) ExportJSONL(track int, out io.Writer) (err error) {
	w := bufio.NewWriterSize(out, 64<<10)
	defer func() { err = errors.Join(err, w.Flush()) }()
	var lastBackground *shapes.Background
	var policy *runtime.Policy
	var groups []*wire.VariableGroup
	for d, err := range r.Decisions(track) {
		if err != nil {
			return err
		}
		if d.Policy() != policy {
			policy = d.Policy()
			groups = wire.ListVariableGroups(policy.Program())
		}
		line := wire.AppendAnswer(w.AvailableBuffer(), d, true)
		line = appendAnnotation(wire.AppendVariables(line[:len(line)-len(lineEnd)], groups, d), d, lastBackground)
		if _, err := w.Write(append(line, lineEnd...)); err != nil {
			return nil // Flush returns the error
		}
		lastBackground = d.Background()
	}
	return nil
}

// appendAnnotation adds the time and the shapes of d to the open object in line, and its background unless that is lastBackground.
func appendAnnotation(line []byte, d runtime.Decision, lastBackground *shapes.Background) []byte {
	if tickTime, ok := d.Time(); ok {
		line = append(tickTime.UTC().AppendFormat(append(line, `,"time":"`...), time.RFC3339Nano), '"')
	}
	if list := d.Shapes(); list != nil {
		line = fmt.Appendf(line, ",%q:%s", shapes.DrawKey, runtime.Must(json.Marshal(list)))
	}
	if background := d.Background(); background != nil && background != lastBackground {
		line = fmt.Appendf(line, ",%q:%s", shapes.BackgroundKey, runtime.Must(json.Marshal(background)))
	}
	return line
}

// ExportCSV is ExportJSONL for CSV, with a row for each tick.
func (r *Recording) ExportCSV(track int, out io.Writer) (err error) {
	w := wire.NewCSVWriter(out)
	// A swap can add facts, so a first pass collects the columns.
	for d, err := range r.Decisions(track) {
		if err == nil {
			w.AddColumns(d.Policy())
		}
	}
	defer func() { err = errors.Join(err, w.Flush()) }()
	for d, err := range r.Decisions(track) {
		if err != nil {
			return err
		}
		if w.WriteRow(d) != nil {
			return nil // Flush returns the error
		}
	}
	return nil
}
