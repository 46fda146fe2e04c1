package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/flows/library"
	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/flows/propose"
	"github.com/bridle/bridle/flows/query"
)

// dataFlags name the tables of a query.
type dataFlags struct {
	tableFlags
	tableArguments []string
}

func (f *dataFlags) addFlags(cmd *cobra.Command) {
	f.tableFlags.addFlags(cmd)
	cmd.Flags().StringArrayVar(&f.tableArguments, "data", nil, "a query's table, as `FILE` or NAME=FILE; the first gives the rows (repeatable)")
	cobra.CheckErr(cmd.MarkFlagFilename("data", tableExtensions...))
}

// parseNamedTables returns the --data tables. A table with no explicit name is named after its file.
func (f *dataFlags) parseNamedTables() ([]query.Table, error) {
	tables, err := f.parseTables(f.tableArguments)
	for i, table := range tables {
		if table.Stream != nil {
			return nil, usagef("--data is read more than once, so it cannot be standard input: name a file")
		} else if _, err := os.Stat(table.Path); err != nil {
			return nil, err
		}
		if table.Name == "" {
			tables[i].Name = table.GetStem()
		}
	}
	return tables, err
}

// draftFlags are the flags of the commands that admit a file.
type draftFlags struct {
	dataFlags
	libraryFlags
	output
	prosePath string
}

func (f *draftFlags) addFlags(cmd *cobra.Command) {
	f.dataFlags.addFlags(cmd)
	f.libraryFlags.addFlags(cmd)
	f.output.addFlags(cmd)
	cmd.ValidArgsFunction = completeFilesByExtension(flowExtensions)
	cmd.Flags().StringVar(&f.prosePath, "prose", "", "check a procedure against the prose in `FILE`, which its steps must cite")
}

func (f *draftFlags) reviewDraft(ctx context.Context, draft library.Draft, find procedure.Finder) (report *propose.Report, err error) {
	var prose procedure.Source
	switch {
	case draft.Kind == library.Query && f.tableArguments != nil:
		draft.Tables, err = f.parseNamedTables()
	case draft.Kind == library.Query && (draft.Tables == nil || draft.Tables[0].Path == ""):
		err = usagef("a query is admitted on its data: pass --data FILE")
	case draft.Kind == library.Procedure && f.prosePath != "":
		prose, err = procedure.ReadSource(f.prosePath)
		if err == nil && prose.Text == "" {
			err = fmt.Errorf("%s is empty", f.prosePath)
		}
	}
	if err != nil {
		return nil, err
	}
	return awaitResult(ctx, func() (*propose.Report, error) { return propose.Review(ctx, draft, find, prose.Text) })
}

func newFlowCheckCommand() *cobra.Command {
	var f draftFlags
	cmd := &cobra.Command{
		Use:     "check FILE|NAME",
		Short:   "Admit or refuse a procedure, a query or a policy",
		Example: "  bridle flow check returns.flow --prose returns.txt",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			draft, find, err := f.openLibrary().LocateFlow(args[0])
			if err != nil {
				return err
			}
			report, err := f.reviewDraft(cmd.Context(), draft, find)
			if err != nil {
				return err
			}
			return f.printAdmissionReport(args[0], report)
		},
	}
	f.addFlags(cmd)
	return cmd
}

func (o *output) printAdmissionReport(path string, report *propose.Report) error {
	var text textBuilder
	switch {
	case !report.Admitted:
		text.addLinef("%s is refused", path)
		if !o.json {
			fmt.Fprintln(os.Stderr, sanitizeMessage(report.FormatDiagnostics()))
		}
	case report.Kind == library.Query:
		text.addLinef("%s is admitted by the checks: %s", path, strings.Join(report.Checks, ", "))
	default:
		text.addLinef("%s is admitted: %s proved, %s", path, formatCount(report.Proved, "claim"), formatCount(len(report.Warnings), "warning"))
		text.writeAdmissionDetails(report)
	}
	for _, warning := range report.Warnings {
		warning.Message = "warning: " + warning.Message
		if !o.json {
			fmt.Fprintln(os.Stderr, warning)
		}
	}
	return o.printOutcome(report, text.String(), report.Admitted)
}

func (p *textBuilder) writeAdmissionDetails(report *propose.Report) {
	for i, a := range report.Assumptions {
		if i == 0 {
			p.addLinef("\nThe proofs assume what each run checks")
		}
		p.addLinef("  %s: %s, checked %s", a.Where, a.Claim, a.Checked)
	}
	for i, burden := range report.Burdens {
		if i == 0 {
			p.addLinef("\n%-26s %9s %7s %4s %4s", "Burden", "branching", "context", "live", "cost")
		}
		p.addLinef("  %-24s %9d %7d %4d %4d", burden.Step, burden.Branching, burden.Context, burden.Live, burden.Cost)
	}
	for i, obligation := range report.Obligations {
		if i == 0 {
			p.addLinef("\nObligations, for a reviewer to check against their passages")
		}
		p.addLinef("  line %d, %s %v: %s", obligation.Line, obligation.Kind, obligation.Passages, obligation.Claim)
	}
	if advice := report.ListAdvice(); advice != nil {
		p.addLinef("\nAdvice\n  %s", strings.Join(advice, "\n  "))
	}
}
