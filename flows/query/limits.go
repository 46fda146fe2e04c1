package query

import (
	"fmt"

	"github.com/bridle/bridle/internal/lang/querylang"
)

// The limits on the memory that a table can make a query use. docs/limits.md lists them.
const (
	maxColumns       = 16_384
	maxNameBytes     = 1 << 10 // of a JSON column name, including the names of its parent objects
	maxNesting       = 64      // of objects within one row
	maxDocumentBytes = 1 << 30 // of a .json file that is a single object
)

// limits holds the row limits, which tests lower.
type limits struct {
	maxRetained int64 // rows of a joined table, or groups and retained values of one step
	maxFanOut   int64 // output rows of a join in excess of its input rows
}

var defaultLimits = limits{maxRetained: 5_000_000, maxFanOut: 100_000_000}

var errTooManyRows = fmt.Errorf("the answer has more than %d rows: end the query with top or a reducer", querylang.MaxRows)

func (l limits) newLimitError(stage *querylang.Stage) error {
	if stage.Verb == "join" {
		return fmt.Errorf("%s adds more than %d rows: join on a column that has each value once", stage.Text, l.maxFanOut)
	}
	return fmt.Errorf("%s has more than %d groups and distinct values, or values for a percentile: filter the rows first", stage.Text, l.maxRetained)
}
