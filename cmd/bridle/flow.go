package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/replace"
)

func newFlowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "flow",
		Short: "Check, run, draw, propose and keep procedures",
		Example: `  bridle flow check sum_of_squares.flow
  bridle flow run sum_of_squares.flow --input a=3 --input b=4`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		newFlowCheckCommand(), newFlowRunCommand(), newFlowResumeCommand(), newFlowReplayCommand(), newFlowDrawCommand(),
		newFlowScenariosCommand(), newFlowTestCommand(), newFlowCompileCommand(), newFlowKeepCommand(), newFlowListCommand(),
	)
	return cmd
}

// The file extensions that shell completion offers.
var (
	flowExtensions      = []string{"flow", "query", "bridle"}
	procedureExtensions = []string{"flow"}
	logExtensions       = []string{"log"}
	tableExtensions     = []string{"csv", "tsv", "txt", "json", "jsonl", "ndjson", "replay", "log", "mcap"}
)

// outputFileFlags redirect a command's output from standard output to a file.
type outputFileFlags struct {
	outputPath string
	force      bool
}

func (f *outputFileFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.outputPath, "out", "", "write to `FILE` in place of standard output")
	cmd.Flags().BoolVar(&f.force, "force", false, "replace a file that exists")
}

func (f *outputFileFlags) validateOutputPath(inputs ...string) error {
	if f.outputPath == "" {
		return nil
	}
	return checkOutputPath(f.outputPath, f.force, inputs...)
}

// writeOutput writes text to the --out file and reports that on standard error. Without --out, it prints text.
func (f *outputFileFlags) writeOutput(description, text string, inputs ...string) error {
	if f.outputPath == "" {
		_, err := os.Stdout.WriteString(text)
		return err
	}
	if err := f.validateOutputPath(inputs...); err != nil {
		return err
	}
	err := replace.File(f.outputPath, []byte(text))
	if err == nil {
		fmt.Fprintf(os.Stderr, "Wrote %s to %s\n", description, f.outputPath)
	}
	return err
}

func newFlowDrawCommand() *cobra.Command {
	var f outputFileFlags
	var libraryOptions libraryFlags
	cmd := &cobra.Command{
		Use:               "draw PROCEDURE|NAME|LOG",
		Short:             "Draw a procedure with its swimlanes, as SVG",
		Long:              "Draw a procedure with its swimlanes, as SVG. Given a run's log, highlight the path that the run took.",
		Example:           "  bridle flow draw care_pathway.flow --out care_pathway.svg",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFilesByExtension([]string{"flow", "log"}),
		RunE: func(_ *cobra.Command, args []string) error {
			if slices.Contains([]string{".png", ".jpg", ".jpeg", ".pdf"}, strings.ToLower(filepath.Ext(f.outputPath))) {
				return usagef("the diagram is SVG, so give --out a name that ends in .svg")
			}
			svg, err := libraryOptions.openLibrary().DrawProcedure(args[0])
			if err != nil {
				return err
			}
			return f.writeOutput("the diagram", svg, args[0])
		},
	}
	f.addFlags(cmd)
	libraryOptions.addFlags(cmd)
	return cmd
}

func newFlowReplayCommand() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:     "replay LOG",
		Aliases: []string{"verify", "why"},
		Short:   "Replay a run from its log, and show each step",
		Example: `  bridle flow run square.flow --input x=7 --log square.log
  bridle flow replay square.log`,
		ValidArgsFunction: completeFilesByExtension(logExtensions),
		Args:              cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			log, err := procedure.ReadLog(args[0])
			if err != nil {
				return err
			}
			result, err := log.Replay(cmd.Context())
			if err != nil {
				return err
			}
			var text textBuilder
			if !out.json {
				text.writeLogEntries(result.Entries)
				text.writeRunResult(result)
				text.addLinef("All %d entries match the log.", len(result.Entries))
			}
			return out.print(struct {
				*procedure.Result
				Entries []procedure.Entry `json:"entries"`
			}{result, result.Entries}, text.String())
		},
	}
	out.addFlags(cmd)
	return cmd
}
