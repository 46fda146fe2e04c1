package main

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/flows/procedure"
)

func newFlowScenariosCommand() *cobra.Command {
	var f outputFileFlags
	var libraryOptions libraryFlags
	cmd := &cobra.Command{
		Use:               "scenarios PROCEDURE|NAME",
		Short:             "Generate scenarios that cover every branch",
		Long:              "Generate scenarios that cover every branch, as JSON. Fill in each \"expect\" from the prose alone, and run flow test.",
		Example:           "  bridle flow scenarios returns.flow --out returns.scenarios.json",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFilesByExtension(procedureExtensions),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runUntilInterrupted(cmd.Context(), func() error {
				p, err := libraryOptions.openLibrary().LoadProcedure(args[0])
				err = errors.Join(err, f.validateOutputPath(args[0]))
				if err != nil {
					return err
				}
				scenarios, uncovered, err := p.GenerateScenarios(cmd.Context())
				if errors.Is(err, context.Canceled) {
					return errInterrupted
				}
				for _, branch := range uncovered {
					warn("no scenario takes " + branch)
				}
				text, _ := json.MarshalIndent(nonNilSlice(scenarios), "", "  ") // scenarios always encode
				return errors.Join(f.writeOutput(formatCount(len(scenarios), "scenario"), string(text)+"\n", args[0]), err)
			})
		},
	}
	libraryOptions.addFlags(cmd)
	f.addFlags(cmd)
	cmd.Flags().Bool("json", true, "scenarios are always JSON")
	return cmd
}

func newFlowTestCommand() *cobra.Command {
	var out output
	var libraryOptions libraryFlags
	cmd := &cobra.Command{
		Use:               "test PROCEDURE|NAME SCENARIOS",
		Short:             "Dry-run scenarios, and trace each disagreement to its predicate",
		Example:           "  bridle flow test returns.flow returns.cases.json",
		ValidArgsFunction: completeFilesByExtension(procedureExtensions, []string{"json"}),
		Args:              cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := libraryOptions.openLibrary().LoadProcedure(args[0])
			if err != nil {
				return err
			}
			source, err := procedure.ReadSource(args[1])
			if err != nil {
				return err
			}
			scenarios, err := procedure.ParseScenarios(source)
			if err != nil {
				return err
			}
			verdicts, err := p.RunScenarios(cmd.Context(), scenarios)
			if err != nil {
				return err
			}
			return out.printVerdicts(verdicts)
		},
	}
	out.addFlags(cmd)
	libraryOptions.addFlags(cmd)
	return cmd
}

func (o *output) printVerdicts(verdicts []procedure.Verdict) error {
	var text textBuilder
	failureCount := 0
	for _, verdict := range verdicts {
		if verdict.Differences != nil {
			failureCount++
			text.addLinef("%s: %s", verdict.Scenario, strings.Join(verdict.Differences, "; "))
		}
		for _, suspect := range verdict.Suspects {
			text.addLinef("  %s", suspect)
		}
	}
	text.addLinef("%d of %s gave the expected result", len(verdicts)-failureCount, formatCount(len(verdicts), "scenario"))
	return o.printOutcome(verdicts, text.String(), failureCount == 0)
}
