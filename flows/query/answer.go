// Package query evaluates pipelines of a fixed set of operations over tables. Each answer includes its derivation, and must
// pass seven checks. docs/queries.md describes the language.
package query

import (
	"bytes"
	"encoding/json"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
)

// Status is the outcome of a query.
type Status string

// Only a derived answer has a value.
const (
	Derived    Status = "DERIVED"
	NoEvidence Status = "NO_EVIDENCE" // no row has a value
	Unmappable Status = "UNMAPPABLE"  // the query names an unknown column or operation
	Refused    Status = "REFUSED"     // a cell cannot be read, or another check failed
)

// The admission checks that execute the query.
const (
	checkRecomputation = "recomputation"
	checkAbstention    = "abstention"
	checkSensitivity   = "sensitivity"
)

// Checks names the seven admission checks, in execution order.
var Checks = []string{
	querylang.CheckVocabulary, querylang.CheckColumns, querylang.CheckTypes, querylang.CheckDeterminism, checkAbstention, checkSensitivity, checkRecomputation,
}

// Answer is the result of a query, or its refusal.
type Answer struct {
	Status Status `json:"status"`
	// Value is a string (a number, a date or a text), a bool, a []Row, or nil.
	Value  any    `json:"value"`
	Reason string `json:"reason,omitempty"`
	// Check is the name of the failed check, if any. Location is the cell or the row that could not be read.
	Check string `json:"check,omitempty"`
	Location
	Problems core.Problems `json:"problems,omitempty"`
	// Warnings describes data that may give an unintended answer.
	Warnings   []string `json:"warnings,omitempty"`
	Query      string   `json:"query"`
	Derivation []Step   `json:"derivation"`
	Checks     []string `json:"checks,omitempty"` // all seven, once they have passed
	ModelCalls int      `json:"model_calls"`
}

// Location identifies a row or a cell of a table. Row 1 is the first below the header.
type Location struct {
	Table  string `json:"table,omitempty"`
	Row    int64  `json:"row,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column string `json:"column,omitempty"`
}

// IsAdmitted reports whether the query passed every check.
func (a *Answer) IsAdmitted() bool { return a.Checks != nil }

// FormatReason returns the reason why the answer has no value, with its position in the query if it has one.
func (a *Answer) FormatReason() string {
	if a.Problems != nil && a.Row == 0 {
		return a.Problems.Error()
	}
	return a.Reason
}

// Step is one step of a derivation.
type Step struct {
	Step    string `json:"step"`
	RowsIn  int64  `json:"rows_in"`
	RowsOut int64  `json:"rows_out"`
	// Missing counts the rows on which a value that the step needed was missing.
	Missing int64   `json:"missing,omitempty"`
	Inputs  []Input `json:"inputs,omitempty"`
}

// Input is a file that a step read.
type Input struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// Row is a row of an answer. In JSON it is an object, with its columns in order.
type Row struct {
	Columns []string
	Values  []any // each a string, a bool or nil

	// For a column that comes from a table, these hold the cell's original text and the column's format.
	rawCells []string
	formats  []*columnFormat
}

// MarshalJSON keeps the order of the columns.
func (r Row) MarshalJSON() ([]byte, error) {
	out := bytes.NewBufferString("{")
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for i, name := range r.Columns {
		if i > 0 {
			out.WriteByte(',')
		}
		if err := encoder.Encode(name); err != nil {
			return nil, err
		}
		out.WriteByte(':')
		if err := encoder.Encode(r.Values[i]); err != nil {
			return nil, err
		}
	}
	return append(out.Bytes(), '}'), nil
}

func toOutputValue(t core.Type, value core.Datum) any {
	switch {
	case !value.Known:
		return nil
	case t.Kind == core.Bool:
		return value.IsTrue()
	}
	return t.FormatUnquoted(value)
}
