package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/flows/query"
	"github.com/bridle/bridle/internal/telemetry"
)

// tableFlags give the number and date formats of a table whose cells are ambiguous.
type tableFlags struct {
	decimal, dates string
	// selection applies to the first table. Only the query command has flags for it.
	selection telemetry.Selection
}

func (f *tableFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.decimal, "decimal", "", "numbers have a decimal `point|comma`, where the table does not show it")
	cmd.Flags().StringVar(&f.dates, "dates", "", "dates such as 01/02/2027 are `dmy|mdy`, where the table does not show it")
	registerFlagCompletions(cmd, "decimal", "point", "comma")
	registerFlagCompletions(cmd, "dates", "dmy", "mdy")
}

func (f *tableFlags) validate() error {
	if !slices.Contains([]string{"", "point", "comma"}, f.decimal) || !slices.Contains([]string{"", "dmy", "mdy"}, f.dates) {
		return usagef("--decimal is point or comma, and --dates is dmy or mdy")
	}
	return nil
}

// parseTables parses args, each of the form FILE or NAME=FILE. A dash is standard input.
func (f *tableFlags) parseTables(args []string) (tables []query.Table, err error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	isWarned := map[string]bool{} // a query may read a table twice
	warnOnce := func(message string) {
		if !isWarned[message] {
			isWarned[message] = true
			warn(sanitizeMessage(message))
		}
	}
	for i, arg := range args {
		table := query.Table{Path: arg, Decimal: f.decimal, Dates: f.dates, Warn: warnOnce}
		if i == 0 {
			table.Selection = f.selection
		}
		if _, err := os.Stat(arg); err != nil && strings.Contains(arg, "=") {
			table.Name, table.Path, _ = strings.Cut(arg, "=")
		}
		if table.Path == "-" {
			table.Name, table.Stream = "standard input", os.Stdin
		}
		tables = append(tables, table)
	}
	return tables, nil
}

// runPipeline answers the pipeline in text over files, and over any file that a join names.
func (f *tableFlags) runPipeline(ctx context.Context, text string, files []string) (*query.Answer, error) {
	if info, err := os.Stat(text); err == nil && info.Mode().IsRegular() && text != "rows" {
		return nil, usagef("the pipeline comes first, and then the file; a query in a file runs with bridle flow run")
	}
	if len(files) > 1 && !strings.Contains(text, "join") {
		return nil, usagef("a query reads one table, and others only through join: for several runs' logs, name their directory")
	}
	tables, err := f.parseTables(slices.Concat(files, query.FindJoinedFiles(text)))
	if err != nil {
		return nil, err
	}
	return awaitResult(ctx, func() (*query.Answer, error) {
		return query.Ask(ctx, query.Question{File: "query", Text: text, Tables: tables})
	})
}

// awaitResult returns the result of work, or errInterrupted as soon as ctx is cancelled.
func awaitResult[T any](ctx context.Context, work func() (*T, error)) (*T, error) {
	var value *T
	err := runUntilInterrupted(ctx, func() (err error) { value, err = work(); return err })
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	return value, err
}

func newQueryCommand() *cobra.Command {
	var tables tableFlags
	var selection mappingFlags
	var out output
	cmd := &cobra.Command{
		Use:   "query PIPELINE [FILE] [TABLE...]",
		Short: "Answer a question over rows",
		Long: "Answer a question over CSV, JSON, JSON Lines, a bag, a recording, or the logs of runs. With no FILE, read\n" +
			"standard input. A pipeline starts with rows, and goes on with filter, join, group and top, and the\n" +
			"reducers count, distinct, sum, mean, median, percentile, min, max and missing.\nEach TABLE, as FILE or NAME=FILE, is for join.",
		Example: `  bridle query 'rows | filter(status == "approved") | sum(amount)' invoices.csv
  bridle query 'rows | join(customers, customer == id) | group(region) | count | top(3)' invoices.csv customers.csv
  bridle query 'rows | max(twist.twist.linear.x)' yesterday.mcap --topic /odom`,
		Args: cobra.MinimumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return tableExtensions, cobra.ShellCompDirectiveFilterFileExt
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				args = append(args, "-")
			}
			var err error
			tables.selection, _, err = selection.parseSelection()
			if err != nil {
				return err
			} else if err := tables.selection.Validate(nil); err != nil {
				return selection.nameOrigin(err)
			}
			answer, err := tables.runPipeline(cmd.Context(), args[0], args[1:])
			if err != nil {
				return err
			}
			return out.printAnswer(answer)
		},
	}
	tables.addFlags(cmd)
	selection.addMappingFlags(cmd)
	out.addFlags(cmd)
	return cmd
}

// printAnswer prints a query's answer. It returns errReported if the answer has no value.
func (o *output) printAnswer(answer *query.Answer) error {
	var text textBuilder
	switch rows, hasRows := answer.Value.([]query.Row); {
	case o.json:
	case hasRows:
		text.writeTable(rows)
		text.addLinef("\n%s: %s", answer.Status, formatCount(len(rows), "row"))
	case answer.Status == query.Derived:
		text.addLinef("%s: %s", answer.Status, formatCell(answer.Value))
	case answer.Problems != nil && answer.Row == 0:
		text.addLinef("%s by the %s check:\n%s", answer.Status, answer.Check, sanitizeMessage(answer.FormatReason()))
	case answer.Check != "":
		text.addLinef("%s by the %s check: %s", answer.Status, answer.Check, sanitizeMessage(answer.Reason))
	default:
		text.addLinef("%s: %s", answer.Status, sanitizeMessage(answer.Reason))
	}
	for _, step := range answer.Derivation {
		line := fmt.Sprintf("  %s → %s", strings.Join(strings.Fields(step.Step), " "), formatCount(step.RowsOut, "row"))
		if step.Missing > 0 {
			line += fmt.Sprintf(" (%d had a missing value)", step.Missing)
		}
		if len(step.Inputs) == 1 {
			line += fmt.Sprintf("  [%s, sha256 %.16s…]", step.Inputs[0].Name, step.Inputs[0].SHA256)
		} else if len(step.Inputs) > 1 {
			line += fmt.Sprintf("  [%d files, whose hashes --json lists]", len(step.Inputs))
		}
		text.addLinef("%s", line)
	}
	if answer.IsAdmitted() {
		text.addLinef("  %d checks passed, and no model was called", len(answer.Checks))
	}
	for _, warning := range answer.Warnings {
		warn(sanitizeMessage(warning))
	}
	return o.printOutcome(answer, text.String(), answer.Status == query.Derived)
}

// printOutcome prints value or text, and returns errReported unless success is set.
func (o *output) printOutcome(value any, text string, success bool) error {
	err := o.print(value, text)
	if err == nil && !success {
		return errReported
	}
	return err
}

func (p *textBuilder) writeTable(rows []query.Row) {
	table := tabwriter.NewWriter(&p.Builder, 0, 0, 2, ' ', 0)
	writeRow := func(cells []string) { _, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) } // writing to a strings.Builder cannot fail
	cells := make([]string, len(rows[0].Columns))
	for i, name := range rows[0].Columns {
		cells[i] = formatCell(name)
	}
	writeRow(cells)
	for _, row := range rows {
		for i, value := range row.Values {
			cells[i] = formatCell(value)
		}
		writeRow(cells)
	}
	_ = table.Flush()
}

// sanitizeMessage replaces the control characters in message, except newlines and tabs.
func sanitizeMessage(message string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\n' && c != '\t' {
			return unicode.ReplacementChar
		}
		return c
	}, message)
}

// formatCell formats value for a terminal. It quotes a text that has control characters.
func formatCell(value any) string {
	if value == nil {
		return "(missing)"
	}
	text := fmt.Sprint(value)
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
