// Package refusals defines the value with which a stage reports a rejected fact, goal, option or order.
package refusals

import (
	"fmt"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
)

// Stage is one of the six steps of a tick.
type Stage string

// The stages, in order.
const (
	Facts      Stage = "facts"
	Admissible Stage = "admissible"
	Objective  Stage = "objective"
	Projection Stage = "projection"
	Memory     Stage = "memory"
	Action     Stage = "action"
)

// Reason is the kind of a refusal.
type Reason string

// The complete set of reasons.
const (
	NoEvidence      Reason = "no_evidence"      // a value is unknown
	GuardFalse      Reason = "guard_false"      // a rule's condition is false
	Unmappable      Reason = "unmappable"       // a text matches no order of the policy
	Forbidden       Reason = "forbidden"        // an order or another choice excludes it
	Unsatisfiable   Reason = "unsatisfiable"    // a demand cannot be met
	Condemned       Reason = "condemned"        // a learned rule excludes it
	InvariantFailed Reason = "invariant_failed" // it would break an invariant
)

// Reasons lists every Reason.
var Reasons = []Reason{NoEvidence, GuardFalse, Unmappable, Forbidden, Unsatisfiable, Condemned, InvariantFailed}

// Reading is a value that a rule read, under its name in the policy.
type Reading = core.Reading

// Position is a source location in a policy.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// At returns the position of span in program.
func At(program *core.Program, span core.Span) Position {
	return Position{program.GetFileName(span), span.Line, span.Column}
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Refusal describes what a stage rejected, with the rule and the values that caused it.
type Refusal struct {
	Stage   Stage     `json:"stage"`
	Reason  Reason    `json:"reason"`
	Subject string    `json:"subject,omitempty"` // the fact, goal, option or order
	Detail  string    `json:"detail"`
	Rule    Position  `json:"rule,omitzero"`
	Values  []Reading `json:"values,omitempty"`
	// Suggestions holds the nearest phrases to an unmappable order.
	Suggestions []string `json:"suggestions,omitempty"`
}

// Cited returns Detail, followed by Values in parentheses.
func (r Refusal) Cited() string {
	if len(r.Values) == 0 {
		return r.Detail
	}
	return r.Detail + " (" + Join(r.Values) + ")"
}

// Join formats readings as comma-separated "name = value" pairs.
func Join(readings []Reading) string {
	texts := make([]string, len(readings))
	for i, r := range readings {
		texts[i] = r.Name + " = " + r.Value
	}
	return strings.Join(texts, ", ")
}

func (r Refusal) Error() string { return string(r.Reason) + ": " + r.Cited() }
