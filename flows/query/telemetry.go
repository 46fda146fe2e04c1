package query

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/bag"
	"github.com/bridle/bridle/internal/telemetry"
)

// isBag reports whether t.Path is a bag. A directory that also has run logs is one only if t selects something from it.
func (t Table) isBag() bool {
	if !bag.IsBag(t.Path) {
		return false
	}
	logPaths, _ := procedure.ListLogs(t.Path) // a file has none
	return len(logPaths) == 0 || len(t.Selection.Topics) > 0 || t.Selection.IsMapped()
}

func (r *openTable) getTelemetryOptions() telemetry.Options {
	warn := r.table.Warn
	if warn == nil {
		warn = func(string) {}
	}
	return telemetry.Options{Selection: r.table.Selection, Decimal: r.table.Decimal, Warn: warn}
}

// openBag opens the bag at the table's path, which has a row for each message on the selected topics.
func (r *openTable) openBag(ctx context.Context) error {
	opened, err := bag.Open(r.table.Path)
	if err != nil {
		return err
	}
	source, err := telemetry.NewBagSource(opened, r.getTelemetryOptions())
	if err != nil {
		return errors.Join(err, opened.Close())
	}
	r.closers = append(r.closers, source.Close)
	r.inputs = []Input{}
	r.readSource(ctx, source, func() (err error) {
		for _, path := range source.Paths {
			input, hashErr := hashFile(ctx, path)
			r.inputs, err = append(r.inputs, input), errors.Join(err, hashErr)
		}
		return err
	})
	return nil
}

func hashFile(ctx context.Context, path string) (Input, error) {
	file, err := os.Open(path)
	if err != nil {
		return Input{}, err
	}
	hasher := sha256.New()
	_, err = io.Copy(hasher, contextReader{ctx, file})
	return Input{path, hex.EncodeToString(hasher.Sum(nil))}, errors.Join(err, file.Close())
}

// openMappedText reads in, which is JSON or a table, through the table's mapping.
func (r *openTable) openMappedText(ctx context.Context, in io.Reader) {
	source := telemetry.NewTextSource(in, r.getTelemetryOptions())
	r.readSource(ctx, delimiterObserver{source, r}, func() error { return nil })
}

// delimiterObserver copies the delimiter of a text, which is known after its first record, to the table.
type delimiterObserver struct {
	*telemetry.TextSource
	table *openTable
}

func (o delimiterObserver) ReadRecord() (*telemetry.Record, error) {
	record, err := o.TextSource.ReadRecord()
	o.table.delimiter = o.GetDelimiter()
	return record, err
}

// readSource makes the records of source the table's rows, and calls finish after the last.
func (r *openTable) readSource(ctx context.Context, source telemetry.Source, finish func() error) {
	r.recordReader = newObjectFlattener(func(yield func(jsonRow, error) bool) {
		for text, err := range telemetry.IterateRows(source) {
			err = errors.Join(err, ctx.Err())
			if !yield(jsonRow{text: text}, err) || err != nil {
				return
			}
		}
		if err := finish(); err != nil {
			yield(jsonRow{}, err)
		}
	}, r)
}
