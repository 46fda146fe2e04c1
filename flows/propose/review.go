package propose

import (
	"context"
	"errors"
	"fmt"

	"github.com/bridle/bridle/flows/library"
	"github.com/bridle/bridle/flows/procedure"
)

// Report is the result of admission.
type Report struct {
	Kind     library.Kind       `json:"kind"`
	Name     string             `json:"name,omitempty"`
	Admitted bool               `json:"admitted"`
	Errors   procedure.Problems `json:"errors,omitempty"`
	Warnings procedure.Problems `json:"warnings,omitempty"`

	// For a query: the check that failed and its reason, or else the checks that passed.
	Check  string   `json:"check,omitempty"`
	Reason string   `json:"reason,omitempty"`
	Checks []string `json:"checks,omitempty"`

	Proved      int                    `json:"proved"`
	Assumptions []procedure.Assumption `json:"assumptions,omitempty"`
	Burdens     []Burden               `json:"burdens,omitempty"`
	Tools       []procedure.ToolSchema `json:"tools,omitempty"`

	// For a procedure that is checked against prose.
	Uncovered   []Passage    `json:"uncovered,omitempty"`
	Obligations []Obligation `json:"obligations,omitempty"`

	Flow *library.Flow `json:"-"`
}

// Review admits or refuses draft. If prose is not empty, a procedure must also cite it. A defect of the draft is in the report,
// never in the error.
func Review(ctx context.Context, draft library.Draft, find procedure.Finder, prose string) (*Report, error) {
	flow, err := library.Admit(ctx, draft, find)
	report := &Report{Kind: draft.Kind, Name: draft.Name}
	if refused, ok := errors.AsType[library.RefusalError](err); ok {
		report.Errors, report.Check, report.Reason = refused.Problems, refused.Check, refused.Reason
		return report, nil
	} else if errors.As(err, &report.Errors) {
		return report, nil
	} else if err != nil {
		return nil, err
	}
	report = NewReport(flow)
	if flow.Procedure != nil && prose != "" {
		report.checkProse(flow.Procedure.Program(), prose)
		report.Admitted = report.Errors == nil
	}
	return report, nil
}

// NewReport returns the report for an admitted flow.
func NewReport(flow *library.Flow) *Report {
	report := &Report{Kind: flow.Kind, Name: flow.Name, Admitted: true, Flow: flow}
	switch p := flow.Procedure; {
	case p != nil:
		report.Proved, report.Assumptions, report.Warnings, report.Burdens = p.Proved, p.Assumptions, p.FindWarnings(), computeBurdens(p.Program())
		report.Tools = p.ListToolSchemas()
	case flow.Policy != nil:
		report.Proved, report.Warnings = len(flow.Policy.Program().Invariants), flow.Policy.Warnings()
	case flow.Answer != nil:
		report.Checks = flow.Answer.Checks
	}
	return report
}

// FormatDiagnostics returns the reasons why the draft was refused.
func (r *Report) FormatDiagnostics() string {
	if r.Errors != nil {
		return r.Errors.Error()
	}
	return r.Reason
}

// ListAdvice returns suggested improvements to an admitted draft.
func (r *Report) ListAdvice() (advice []string) {
	for _, burden := range r.Burdens {
		if burden.Overloaded != "" {
			advice = append(advice, burden.Overloaded)
		}
	}
	for _, p := range r.Uncovered {
		advice = append(advice, fmt.Sprintf("no step cites passage %d: %.100s", p.Number, p.Text))
	}
	for _, obligation := range r.Obligations {
		if obligation.Concern != "" && obligation.Holds == nil {
			advice = append(advice, fmt.Sprintf("line %d: %s: %s", obligation.Line, obligation.Claim, obligation.Concern))
		}
	}
	return advice
}
