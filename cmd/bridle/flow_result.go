package main

import (
	"time"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/lang/procedurelang"
)

func (p *textBuilder) writeLogEntries(entries []procedure.Entry) {
	for _, entry := range entries {
		summary := entry.Name
		switch {
		case entry.Event == procedure.Asked:
			summary = "under the key " + entry.Key
		case entry.Event == procedure.Committed, entry.Event == procedure.Answered:
			summary = string(entry.Data)
		case entry.Detail != "":
			summary += " (" + entry.Detail + ")"
		}
		p.addLinef("%s  %-9s %-20s %.300s", time.UnixMilli(entry.Time).UTC().Format(time.DateTime), entry.Event, entry.Step, formatCell(summary))
	}
}

func (p *textBuilder) writeRunResult(result *procedure.Result) {
	switch result.Status {
	case procedure.Completed:
		p.addLinef("%s completed: %s", result.Procedure, result.Outputs)
	case procedure.Refused:
		p.addLinef("%s refused its inputs: %s", result.Procedure, formatCell(result.Detail))
	case procedure.Failed:
		p.addLinef("%s failed with %s at %s", result.Procedure, result.Failure, result.Step)
		if result.Detail != "" {
			p.addLinef("  %s", formatCell(result.Detail))
		}
	default:
		p.addLinef("%s is waiting at %s", result.Procedure, result.Step)
		if result.Waiting != nil {
			p.writeRequest(result.Waiting)
		}
	}
	if len(result.Unadmitted) > 0 {
		p.addLinef("  a model's answer, which nothing has admitted, may be in: %v", result.Unadmitted)
	}
}

func (p *textBuilder) writeRequest(request *procedure.Request) {
	if request.Reason != "" {
		p.addLinef("  refused: %s", formatCell(request.Reason))
	}
	if request.Asks != "" {
		p.addLinef("  %s", formatCell(request.Asks))
	}
	if string(request.Reads) != "{}" {
		p.addLinef("  %s", request.Reads)
	}
	if request.Phrases != nil {
		p.addLinef("  say one of: %q", request.Phrases)
	} else if request.Lane == procedurelang.ByExternal && request.AwaitsInput {
		p.addLinef("  signal an object with: %s", encodeJSON(request.Writes))
	}
	if !request.Deadline.IsZero() {
		p.addLinef("  until %s", request.Deadline.Format(time.RFC3339))
	}
}

// printRunResult prints label and the result of a run. A waiting run has exit status 0.
func (o *output) printRunResult(label string, result *procedure.Result) error {
	var text textBuilder
	text.WriteString(label)
	text.writeRunResult(result)
	if result.Status == procedure.Waiting {
		text.addLinef("  resume it with: bridle flow resume %s", result.Log)
	}
	return o.printOutcome(result, text.String(), result.Status == procedure.Completed || result.Status == procedure.Waiting)
}
