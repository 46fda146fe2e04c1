package querylang

import (
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// The checks of a query that the front end makes.
const (
	CheckVocabulary  = "vocabulary"
	CheckColumns     = "columns"
	CheckTypes       = "types"
	CheckDeterminism = "determinism"
)

// The limits of a query.
const (
	MaxSource = 64 << 10
	MaxRows   = 100_000 // result rows, and the maximum count of top
	// MaxFactors bounds the number of values that are multiplied, divided or concatenated into one, and so its length.
	// It keeps every exponent within the range of fixed.Decimal.
	MaxFactors = 100
)

// The verbs and reducers that a query may use.
var (
	Verbs    = []string{"rows", "filter", "join", "group", "top"}
	Reducers = []string{"count", "distinct", "sum", "mean", "median", "percentile", "min", "max", "missing"}
)

// Error describes the check that a query failed.
type Error struct {
	Check    string
	Problems core.Problems
	// Column is set if a column's cells are not of the kind that the query needs.
	Column *Cell
}

func (f *Error) Error() string { return f.Problems.Error() }

// Column holds the properties of a column, inferred from the first rows of its table.
type Column struct {
	Name         string
	Kind         core.Kind           // the kind of every non-empty cell, or Invalid if all are empty
	MajorityKind core.Kind           // the kind of at least half of the non-empty cells
	Has          [core.Date + 1]bool // the kinds that occur in any cell
	TimeType                         // of at least half of the non-empty cells
	HasNonTimes  bool                // a cell does not have the TimeType
}

// TableSchema is a table's name and columns.
type TableSchema struct {
	Name    string
	Columns []Column
}

// Cell is a column that a query reads, as one type, into a slot of the row.
type Cell struct {
	Table, Column int
	core.Field
	DisplayOnly  bool // the cell is only output, so its text is not converted
	HasTimeOfDay bool // the cell is a date that may be followed by a time of day
	// IsInferredNumber is set if the cell is a number only because the first rows are, so it may be an identifier.
	IsInferredNumber bool
	// IsLenient is set if a cell that is not a number is missing, and no error.
	IsLenient bool
	// TimeType is set for a time that the query orders or computes with. It is read as ISO 8601 if Type is text, and as seconds if
	// Type is a number.
	TimeType
}

// Query is a checked pipeline. Table 0 gives the rows, and each join has a further table.
type Query struct {
	core.Source
	Store  *core.Store
	Cells  []*Cell
	Stages []*Stage
	Slots  int
	Output []*core.Field
	Single bool // the result is a scalar
}

// Stage is one step after rows. A group and its reducers are one stage, with the verb "reduce".
type Stage struct {
	Verb string
	Text string

	Value *core.Expr // filter's condition, join's key in the row, or what top ranks by
	Table int
	Other *core.Expr // join's key in its table
	Keep  int
	Least bool

	Keys, Reducers []*Reducer
}

// Reducer computes a derived column. A group key is a Reducer with an empty Verb.
type Reducer struct {
	core.Field
	Verb    string
	Of      *core.Expr    // nil for a plain count
	Percent fixed.Decimal // from 0 to 100, for the verb percentile, to which median is lowered
}

// NormalizeColumnName returns name in lower case, without spaces, hyphens or underscores.
func NormalizeColumnName(name string) string {
	return strings.Join(core.Words(strings.ReplaceAll(name, "-", " ")), "")
}
