package query

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/auditlog"
	"github.com/bridle/bridle/internal/bom"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/telemetry"
	"github.com/bridle/bridle/replays"
)

// sniffBytes is the number of leading bytes from which a table's format is detected.
const sniffBytes = 1 << 10

// Table is a source of rows: a CSV, JSON or JSON Lines file, a bag, a recording, a run log, or a directory of run logs.
type Table struct {
	Name string // used in the query and in its answer; by default, Path
	Path string
	// Stream, if set, is read instead of Path.
	Stream io.Reader
	// Decimal is "point" or "comma", and Dates is "dmy" or "mdy". They resolve ambiguous cells.
	Decimal, Dates string
	// Selection gives the topics of a bag, and the paths that become the columns.
	Selection telemetry.Selection
	// Warn, unless it is nil, receives the warnings about a bag or a mapping. It may receive one more than once.
	Warn func(message string)
}

func (t Table) getDisplayName() string { return cmp.Or(t.Name, t.Path) }

// GetStem returns the table's name without directory and extension, which is its name in a join.
func (t Table) GetStem() string {
	base := filepath.Base(t.getDisplayName())
	return strings.TrimSuffix(base, filepath.Ext(base))
}

// recordReader reads the rows of one file format. Columns may be added between rows, and a row may omit trailing columns.
type recordReader interface {
	getColumnNames() []string
	// readRow returns cells that are valid until the next call, and their line number or zero. It ends with io.EOF.
	readRow() (cells []string, line int, err error)
}

// openTable is a table that is open for reading.
type openTable struct {
	recordReader
	table     Table
	delimiter rune // zero unless it is CSV
	isStream  bool // set for a pipe, which cannot be read twice
	hasher    hash.Hash
	inputs    []Input
	closers   []func() error
	// expectedNames lists the columns that the query names.
	expectedNames []string
}

type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func (t Table) open(ctx context.Context, expected []string) (*openTable, error) {
	r := &openTable{table: t, hasher: sha256.New(), expectedNames: expected}
	err := r.open(ctx, expected)
	if err != nil {
		r.close()
	}
	return r, err
}

func (r *openTable) open(ctx context.Context, expected []string) error {
	in := r.table.Stream
	r.isStream = in != nil
	if in == nil && r.table.isBag() {
		return r.openBag(ctx)
	} else if len(r.table.Selection.Topics) > 0 {
		return errors.New("it is not a bag file or a bag's directory, so it has no topics")
	}
	if in == nil {
		info, err := os.Stat(r.table.Path)
		if err == nil && info.IsDir() && hasAuditLogs(r.table.Path) {
			return r.openAuditEntries(auditlog.Read(r.table.Path))
		} else if err == nil && info.IsDir() {
			return r.openLogs(true)
		}
		r.isStream = err == nil && !info.Mode().IsRegular()
		file, err := os.Open(r.table.Path)
		if err != nil {
			return err
		}
		in, r.closers = file, append(r.closers, file.Close)
	}
	buffered := bufio.NewReaderSize(io.TeeReader(contextReader{ctx, in}, r.hasher), 64<<10)
	start, err := buffered.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if auditlog.IsLog(start) {
		return r.openAuditEntries(auditlog.ReadFile(r.table.Path))
	}
	if replays.IsRecording(start) || replays.IsJournal(start) {
		return r.openStored(ctx, buffered, replays.IsJournal(start))
	}
	if r.table.Selection.IsMapped() {
		r.openMappedText(ctx, buffered)
		return nil
	}
	return r.openText(buffered, start, expected)
}

var errTooManyColumns = fmt.Errorf("the table has more than %d columns", maxColumns)

func (r *openTable) openText(in io.Reader, start []byte, expected []string) error {
	text, _ := io.ReadAll(bom.NewReader(bytes.NewReader(start))) // start may end inside a character, which does not matter
	text, extension := bytes.TrimSpace(text), strings.ToLower(filepath.Ext(r.table.Path))
	isJSON := len(text) == 0 && len(start) < sniffBytes || slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension) ||
		extension != ".csv" && extension != ".tsv" && bytes.IndexAny(text, "{[") == 0
	switch {
	case bytes.HasPrefix(start, []byte("PK\x03\x04")), bytes.IndexByte(text, 0) >= 0:
		return errors.New("it is not text: save it as CSV in UTF-8")
	case isJSON && bytes.HasPrefix(text, []byte("[")):
		r.recordReader = newObjectFlattener(newJSONStream(bom.NewReader(in), 1).iterateArray, r)
	case isJSON && extension == ".json" && len(text) > 0:
		r.recordReader = newObjectFlattener(newJSONStream(bom.NewReader(in), 1).iterateDocument, r)
	case isJSON:
		r.recordReader = newObjectFlattener(iterateJSONLines(bom.NewReader(in)), r)
	default:
		rows, err := sheet.Open(in, expected)
		if err != nil {
			return err
		} else if len(rows.Header) > maxColumns {
			return errTooManyColumns
		}
		r.recordReader, r.delimiter = csvRecords{rows}, rows.Delimiter
	}
	return nil
}

func (r *openTable) close() {
	for _, closeResource := range slices.Backward(r.closers) {
		_ = closeResource() // it was only read
	}
}

// listInputs returns the files that were read, with their hashes. Call it after the last row.
func (r *openTable) listInputs() []Input {
	if r.inputs != nil {
		return r.inputs
	}
	return []Input{{r.table.getDisplayName(), hex.EncodeToString(r.hasher.Sum(nil))}}
}

type csvRecords struct{ *sheet.Reader }

func (c csvRecords) getColumnNames() []string { return c.Header }

func (c csvRecords) readRow() ([]string, int, error) {
	cells, err := c.Next()
	return cells, c.Line, err
}

// wrapError starts err with the name of t, unless it already does.
func (t Table) wrapError(err error) error {
	if strings.HasPrefix(err.Error(), t.getDisplayName()+" is ") {
		return err
	}
	return fmt.Errorf("%s: %w", t.getDisplayName(), err)
}
