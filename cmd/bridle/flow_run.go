package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/flows/library"
	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/flows/query"
)

type flowRunFlags struct {
	hostFlags
	tableFlags
	libraryFlags
	inputs                  []string
	logPath, id             string
	eachTable, eachPipeline string
}

func newFlowRunCommand() *cobra.Command {
	var f flowRunFlags
	cmd := &cobra.Command{
		Use:   "run FILE|NAME [TABLE...]",
		Short: "Admit a procedure and run it, or call a flow of the library",
		Long: "Admit a procedure and run it, until it ends or has to wait. With --log, the run can be resumed after a crash.\n" +
			"A NAME is a flow of the library. A query answers over TABLE, and a policy decides once on --input.",
		Example: `  bridle flow run sum_of_squares.flow --input a=3 --input b=4
  bridle flow run returns.flow --each claims.csv --query 'rows | filter(seal_broken)' --log runs --tool 'look_up=python3 shop.py'`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeFilesByExtension(flowExtensions, tableExtensions, tableExtensions, tableExtensions),
		RunE:              func(cmd *cobra.Command, args []string) error { return f.runFlow(cmd.Context(), args[0], args[1:]) },
	}
	f.hostFlags.addFlags(cmd)
	f.tableFlags.addFlags(cmd)
	f.libraryFlags.addFlags(cmd)
	cmd.Flags().StringArrayVar(&f.inputs, "input", nil, "give an input as `NAME=VALUE`, or several as a JSON object or its file (repeatable)")
	cmd.Flags().StringVar(&f.logPath, "log", "", "log the run into `FILE`, or resume the run that it holds; with --each, a directory")
	cmd.Flags().StringVar(&f.id, "id", "", "start each idempotency key with `ID` (default random)")
	cmd.Flags().StringVar(&f.eachTable, "each", "", "start a run for each row of `TABLE`")
	cmd.Flags().StringVar(&f.eachPipeline, "query", "rows", "with --each, take the rows of this `PIPELINE`")
	cobra.CheckErr(cmd.MarkFlagFilename("each", tableExtensions...))
	return cmd
}

func (f *flowRunFlags) parseInputs() (map[string]json.RawMessage, error) {
	inputs := map[string]json.RawMessage{}
	for _, input := range f.inputs {
		name, value, hasName := strings.Cut(input, "=")
		switch {
		case strings.HasPrefix(strings.TrimSpace(input), "{"):
		case hasName:
			inputs[name], _ = json.Marshal(value) // a string always encodes
			continue
		default:
			source, err := procedure.ReadSource(input)
			if err != nil {
				return nil, usagef("--input takes NAME=VALUE, a JSON object or a file: %w", err)
			}
			input = source.Text
		}
		if err := json.Unmarshal([]byte(input), &inputs); err != nil || inputs == nil {
			return nil, usagef("--input %.60q is not a JSON object: %w", input, cmp.Or(err, errors.New("it is null")))
		}
	}
	return inputs, nil
}

func (f *flowRunFlags) runFlow(ctx context.Context, name string, tables []string) error {
	inputs, err := f.parseInputs()
	if err != nil {
		return err
	}
	draft, find, err := f.openLibrary().LocateFlow(name)
	if err != nil {
		return err
	}
	flow, err := awaitResult(ctx, func() (*library.Flow, error) { return draft.PrepareFlow(find) })
	switch {
	case err != nil:
		return err
	case flow.Procedure == nil && (f.eachTable != "" || f.logPath != ""):
		return usagef("%s is a %s, and --each and --log are for a procedure", name, flow.Kind)
	case flow.Policy != nil:
		return f.runPolicy(flow, inputs)
	case flow.Procedure == nil:
		return f.runQuery(ctx, flow, tables)
	}
	p := flow.Procedure
	if f.eachTable != "" {
		return f.runForEachRow(ctx, p, inputs, append([]string{f.eachTable}, tables...))
	} else if len(tables) > 0 {
		return usagef("a procedure takes its inputs from --input, or from the rows of --each")
	}
	if err := p.ValidateInputNames(slices.Collect(maps.Keys(inputs))); err != nil {
		return err
	}
	return f.executeRun(ctx, f.logPath, func(ctx context.Context, host *procedure.Host) (*procedure.Result, error) {
		return f.openLibrary().RunProcedure(ctx, p, procedure.Start{Inputs: encodeJSON(inputs), Log: f.logPath, ID: f.id}, host)
	})
}

func (f *flowRunFlags) runPolicy(flow *library.Flow, inputs map[string]json.RawMessage) error {
	for name, value := range inputs {
		// NAME=VALUE is parsed as a string, but the fact may be a number or a boolean.
		if text := ""; json.Unmarshal(value, &text) == nil && json.Valid([]byte(text)) {
			inputs[name] = []byte(text)
		}
	}
	decision, err := flow.Decide(encodeJSON(inputs))
	if err != nil {
		return err
	}
	return f.print(decision, string(decision))
}

// runQuery answers the query in flow. files replace its first stored tables.
func (f *flowRunFlags) runQuery(ctx context.Context, flow *library.Flow, files []string) error {
	tables, err := f.parseTables(files)
	if err != nil {
		return err
	}
	answer, err := awaitResult(ctx, func() (*query.Answer, error) { return flow.Ask(ctx, flow.OverrideTables(tables)) })
	if err != nil {
		return err
	}
	return f.printAnswer(answer)
}

func encodeJSON(value any) []byte {
	text, _ := json.Marshal(value) // callers pass only values that encode
	return text
}

// runForEachRow starts a run for each row. A log is named after its row, so repeating the command resumes the runs.
func (f *flowRunFlags) runForEachRow(ctx context.Context, p *procedure.Procedure, sharedInputs map[string]json.RawMessage, tables []string) error {
	if f.id != "" {
		return usagef("--id is for a single run: with --each, every run has an id of its own")
	}
	host, err := f.newSharedHost()
	if err == nil {
		err = host.CheckRequirements(p)
	}
	if err != nil {
		return err
	}
	answer, err := f.runPipeline(ctx, f.eachPipeline, tables)
	if err != nil {
		return err
	}
	rows, hasRows := answer.Value.([]query.Row)
	if !hasRows {
		return errors.Join(f.printAnswer(answer), errors.New("the query gives no rows to run"))
	}
	for _, warning := range answer.Warnings {
		warn(warning)
	}
	starts, err := query.PrepareRuns(p, rows, sharedInputs, f.logPath)
	if err != nil {
		return err
	}
	labels := make([]string, len(starts))
	for i := range labels {
		labels[i] = fmt.Sprint("row ", i+1)
	}
	return f.executeRuns(labels, func(i int) (*procedure.Result, error) { return f.openLibrary().RunProcedure(ctx, p, starts[i], host) })
}
