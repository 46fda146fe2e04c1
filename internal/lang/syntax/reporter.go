package syntax

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// FirstLine is the position of a problem that concerns the whole source.
var FirstLine = core.Span{Line: 1, Column: 1}

// Dialect selects the expression forms that a source may use.
type Dialect uint8

// The dialects. Queries and procedures add texts, dates and functions to the expressions of policies.
const (
	PolicyDialect Dialect = iota
	QueryDialect
	ProcedureDialect
)

// Reporter collects the problems of one source.
type Reporter struct {
	*core.Source
	Problems core.Problems
	stopped  bool
	Dialect  Dialect
	// HasNondeterministicCall is set if a problem is a call of a function such as now or random.
	HasNondeterministicCall bool
	// Symbols is nil except for an editor.
	Symbols *SymbolTable
}

// Report records a problem at span, unless it is a duplicate or ShouldStop is true.
func (r *Reporter) Report(span core.Span, hint, format string, args ...any) {
	if r.ShouldStop() {
		return
	}
	problem := r.Problem(span, fmt.Sprintf(format, args...), hint)
	if !slices.ContainsFunc(r.Problems, func(p core.Problem) bool {
		return p.File == problem.File && p.Line == span.Line && p.Column == span.Column && p.Message == problem.Message
	}) {
		r.Problems = append(r.Problems, problem)
	}
}

// ReportFatal reports a problem and stops further parsing.
func (r *Reporter) ReportFatal(span core.Span, hint, format string, args ...any) {
	r.Report(span, hint, format, args...)
	r.stopped = true
}

// ShouldStop reports whether a fatal problem or MaxErrors problems have been recorded.
func (r *Reporter) ShouldStop() bool {
	if r.IsRecovering() {
		return len(r.Problems) >= maxRecoveredErrors
	}
	return r.stopped || len(r.Problems) >= core.MaxErrors
}

// Err returns the sorted problems, or nil if there are none.
func (r *Reporter) Err() error {
	if len(r.Problems) == 0 {
		return nil
	}
	return r.Problems.Sorted()
}
