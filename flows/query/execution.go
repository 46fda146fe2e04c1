package query

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/spell"
)

// Question is a pipeline with the tables that it may read. The first table supplies the rows, and join selects any table by
// name.
type Question struct {
	File, Text string // File appears only in messages
	Tables     []Table
}

// FindJoinedFiles returns the names of the tables that the pipeline in text joins and that are paths of regular files.
func FindJoinedFiles(text string) []string {
	pipeline, queryError := querylang.Parse(core.Source{Text: text})
	if queryError != nil {
		return nil
	}
	return slices.DeleteFunc(pipeline.Tables, func(name string) bool {
		info, err := os.Stat(name)
		return err != nil || !info.Mode().IsRegular()
	})
}

// Ask checks and evaluates question. It returns an error only if a table cannot be opened or ctx is done.
func Ask(ctx context.Context, question Question) (*Answer, error) {
	return askWithDateOrders(ctx, question, nil)
}

// execution is one pass of a query over its tables.
type execution struct {
	primary, reference stageBuilder
	limits
	assumedDateOrders map[columnID]sheet.DateOrder
	canRetryDateOrder bool // the refusal is for an ambiguous date, and every table can be read again

	query            *querylang.Query
	sources          []*source
	joinedRows       [][]row // indexed by table; empty for the first
	variantDetectors variantDetectors
	result           Answer
}

// checkError reports a failed admission check.
type checkError struct{ check, reason string }

func (r checkError) Error() string { return r.reason }

func (j *execution) execute(ctx context.Context, question Question) (*Answer, error) {
	defer j.close()
	answer := &j.result
	answer.Query, answer.Derivation = strings.TrimSpace(question.Text), []Step{}
	err := j.checkQuery(ctx, question)
	if err == nil && j.query != nil {
		err = j.runPipelines()
	}
	if _, isPathError := errors.AsType[*fs.PathError](err); err == nil || isPathError || ctx.Err() != nil {
		return answer, errors.Join(err, ctx.Err())
	}
	answer.Status, answer.Reason = Refused, err.Error()
	if queryError, ok := errors.AsType[*querylang.Error](err); ok {
		answer.Check, answer.Problems, answer.Reason = queryError.Check, queryError.Problems, queryError.Problems[0].Message+"; "+queryError.Problems[0].Hint
	}
	if failed, ok := errors.AsType[checkError](err); ok {
		answer.Check = failed.check
	}
	if rowErr, ok := errors.AsType[*rowError](err); ok {
		answer.Location, answer.Reason = rowErr.Location, rowErr.Error()
		j.canRetryDateOrder = errors.Is(rowErr.cause, sheet.ErrAmbiguousDate) && !slices.ContainsFunc(j.sources, func(s *source) bool { return s.isStream })
	}
	if answer.Check == querylang.CheckVocabulary || answer.Check == querylang.CheckColumns {
		answer.Status = Unmappable
	}
	return answer, nil
}

func (j *execution) close() {
	for _, s := range j.sources {
		s.close()
	}
	j.sources = nil
}

func (q Question) findTable(name string) (Table, error) {
	var names []string
	for _, table := range q.Tables {
		names = append(names, table.GetStem())
		if name == table.getDisplayName() || name == filepath.Base(table.getDisplayName()) || querylang.NormalizeColumnName(name) == querylang.NormalizeColumnName(table.GetStem()) {
			return table, nil
		}
	}
	return Table{}, checkError{querylang.CheckColumns, fmt.Sprintf("there is no table %s; %s", name, spell.Hint(name, names))}
}

// checkQuery parses the query, opens its tables, and runs the checks that need only the column types.
func (j *execution) checkQuery(ctx context.Context, question Question) error {
	pipeline, queryError := querylang.Parse(core.Source{File: question.File, Text: question.Text})
	if queryError != nil {
		return queryError
	}
	if len(question.Tables) == 0 {
		return checkError{querylang.CheckColumns, "there is no table to take the rows from"}
	}
	tables := question.Tables[:1:1]
	for _, name := range pipeline.Tables {
		table, err := question.findTable(name)
		if err != nil {
			return err
		}
		tables = append(tables, table)
	}
	for scanAllRows := false; ; scanAllRows = true {
		var headings []querylang.TableSchema
		for _, table := range tables {
			s, err := openSource(ctx, table, pipeline.Names, scanAllRows)
			if err != nil {
				return table.wrapError(err)
			}
			j.sources, headings = append(j.sources, s), append(headings, s.heading)
		}
		j.query, queryError = pipeline.Check(headings)
		if queryError == nil {
			return nil
		}
		if scanAllRows || queryError.Check != querylang.CheckColumns || !slices.ContainsFunc(j.sources, (*source).mayHaveMoreColumns) {
			return j.diagnoseError(queryError)
		}
		j.close()
	}
}

// diagnoseError adds the cause in the data, such as an empty table or an invalid cell, to a type-checking error.
func (j *execution) diagnoseError(queryError *querylang.Error) error {
	for _, s := range j.sources {
		if len(s.heading.Columns) == 0 && !errors.Is(s.sampleErr, io.EOF) {
			return s.wrapRowError(1, s.sampleErr)
		}
	}
	if s := j.sources[0]; len(s.heading.Columns) == 0 {
		j.result.Status, j.result.Reason = NoEvidence, s.table.getDisplayName()+" is empty"
		return nil
	}
	for _, s := range j.sources {
		for _, c := range s.heading.Columns {
			if queryError.Check == querylang.CheckColumns && !utf8.ValidString(c.Name) {
				return fmt.Errorf("%s: the header %.80q %w", s.table.getDisplayName(), c.Name, errNotUTF8)
			}
		}
	}
	for cell := queryError.Column; cell != nil; {
		if err := j.sources[cell.Table].decodeNextRow(make(row, cell.Slot+1), []*querylang.Cell{cell}); err != nil {
			return errors.Join(queryError, err)
		}
	}
	return queryError
}

func (j *execution) listCells(table int) []*querylang.Cell {
	return slices.DeleteFunc(slices.Clone(j.query.Cells), func(c *querylang.Cell) bool { return c.Table != table })
}

// loadRows reads up to maxRows rows of the table with the given index.
func (j *execution) loadRows(table int, maxRows int64) (rows []row, err error) {
	for cells := j.listCells(table); int64(len(rows)) < maxRows; {
		r := make(row, j.query.Slots)
		if err := j.sources[table].decodeNextRow(r, cells); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (j *execution) loadJoinedTables() (err error) {
	j.joinedRows = make([][]row, len(j.sources))
	for table := 1; table < len(j.sources) && err == nil; table++ {
		j.joinedRows[table], err = j.loadRows(table, j.maxRetained+1)
		if int64(len(j.joinedRows[table])) > j.maxRetained {
			err = fmt.Errorf("%s has more than %d rows, which is too many to join: take the rows from it, and join the smaller table", j.sources[table].table.getDisplayName(), j.maxRetained)
		}
	}
	return err
}

func (j *execution) runPipelines() error {
	j.variantDetectors = newVariantDetectors(j.query)
	for _, s := range j.sources {
		s.variantDetectors, s.assumedDateOrders = j.variantDetectors, j.assumedDateOrders
	}
	if err := j.loadJoinedTables(); err != nil {
		return err
	}
	sample, err := j.loadRows(0, int64(len(j.sources[0].sample)))
	if err == nil {
		err = j.runProbes(sample)
	}
	if err != nil {
		return err
	}
	primary, reference := j.startPipeline(withRankingValidation(j.primary), j.query, j.joinedRows), j.startPipeline(j.reference, j.query, j.joinedRows)
	rowCount, err := j.streamRows(sample, primary, reference)
	if err != nil {
		return err
	} else if !primary.equals(reference.pipelineResult, j.query) {
		return checkError{checkRecomputation, "the reference implementation computed a different answer: this is a bug in Bridle"}
	}
	rows, err := j.buildOutputRows(primary.rows)
	if err == nil {
		j.recordDerivation(rowCount, primary.stats)
		j.setFinalStatus(rowCount, rows)
	}
	return err
}
