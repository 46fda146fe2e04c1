package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/flows/library"
	"github.com/bridle/bridle/flows/propose"
)

type compileFlags struct {
	dataFlags
	modelFlags
	libraryFlags
	outputFileFlags
	output
	kind, policyFile, name string
	tools                  []string
	maxDrafts              int
	shouldKeep             bool
}

func newFlowCompileCommand() *cobra.Command {
	var f compileFlags
	cmd := &cobra.Command{
		Use:   "compile TEXT|FILE",
		Short: "Print the prompt for a flow, or have a model draft it until it is admitted",
		Long: "Print the prompt from which a model can write a flow. With --endpoint, send it there, and show the model each\n" +
			"draft's diagnostics until one is admitted or --budget is exhausted. A procedure in a FILE of prose must cite it, and\n" +
			"is tried on scenarios whose results the model states from the prose alone.",
		Example: `  bridle flow compile "the total of the approved invoices" --data invoices.csv
  bridle flow compile returns.txt --endpoint "$URL" --model "$MODEL" --out returns.flow`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFilesByExtension([]string{"txt", "md"}),
		RunE:              func(cmd *cobra.Command, args []string) error { return f.compileFlow(cmd.Context(), args[0]) },
	}
	f.dataFlags.addFlags(cmd)
	f.modelFlags.addFlags(cmd)
	f.libraryFlags.addFlags(cmd)
	f.outputFileFlags.addFlags(cmd)
	f.output.addFlags(cmd)
	cmd.Flags().StringVar(&f.kind, "kind", "", "write a `query|procedure|policy` (default query with --data, and else procedure)")
	cmd.Flags().StringVar(&f.policyFile, "policy", "", "show the model the facts, actions and orders of the policy in `FILE`")
	cmd.Flags().StringArrayVar(&f.tools, "tool", nil, "list the tool `NAME` in the prompt (repeatable)")
	cmd.Flags().IntVar(&f.maxDrafts, "budget", 5, "ask for at most `N` drafts")
	cmd.Flags().BoolVar(&f.shouldKeep, "keep", false, "sign the admitted draft into the library")
	cmd.Flags().StringVar(&f.name, "name", "", "with --keep, the `NAME` of a query or a policy")
	registerFlagCompletions(cmd, "kind", "query", "procedure", "policy")
	cobra.CheckErr(cmd.MarkFlagFilename("policy", "bridle"))
	return cmd
}

func (f *compileFlags) buildSpecification(text string) (specification propose.Specification, err error) {
	specification = propose.Specification{Kind: library.Kind(f.kind), Text: text, Tools: f.tools, Find: f.openLibrary().FindProcedure}
	if f.kind == "" {
		specification.Kind = []library.Kind{library.Procedure, library.Query}[min(len(f.tableArguments), 1)]
	}
	switch {
	case specification.Kind.Validate() != nil:
		return specification, usagef("--kind is query, procedure or policy, not %q", f.kind)
	case f.maxDrafts < 1:
		return specification, usagef("--budget is at least 1")
	case specification.Kind == library.Query && f.tableArguments == nil:
		return specification, usagef("a query is written for its columns: pass --data FILE")
	case f.shouldKeep && (f.endpoint == "" || specification.Kind == library.Query && f.name == ""):
		return specification, usagef("--keep needs --endpoint, and for a query --name")
	}
	err = specification.LoadTextFile()
	if err == nil && f.policyFile != "" {
		specification.Agent, err = loadPolicy(f.policyFile)
	}
	if err == nil {
		specification.Tables, err = f.parseNamedTables()
	}
	specification.Callable = library.SelectProcedures(f.openLibrary().List())
	return specification, err
}

func (f *compileFlags) compileFlow(ctx context.Context, text string) error {
	specification, err := f.buildSpecification(text)
	if err != nil {
		return err
	}
	inputs := append([]string{text, f.policyFile}, f.tableArguments...)
	model, err := f.parseModel()
	err = errors.Join(err, f.validateOutputPath(inputs...))
	if err != nil {
		return err
	}
	if model == nil {
		prompt, err := specification.BuildPrompt(ctx)
		if err != nil {
			return err
		}
		return f.emitResult("the prompt", map[string]string{"prompt": prompt}, prompt, inputs)
	}
	compiled, err := propose.Compile(ctx, specification, *model, f.maxDrafts, func(draft *propose.CompileResult) {
		fmt.Fprintf(os.Stderr, "Draft %d. %s\n", draft.Drafts, draft.FormatFeedback())
	})
	if err != nil {
		return err
	}
	for _, unchecked := range compiled.Unchecked {
		warn("not checked against the prose: " + unchecked)
	}
	if !compiled.Accepted {
		return errors.Join(f.print(compiled, ""), fmt.Errorf("--budget is exhausted: none of %s was accepted", formatCount(compiled.Drafts, "draft")))
	}
	if err := f.emitResult("the draft", compiled, compiled.Source, inputs); err != nil || !f.shouldKeep {
		return err
	}
	d := compiled.Flow.Draft
	if d.Kind != library.Procedure && f.name != "" {
		d.Name = f.name
	}
	flow, err := f.keepDraft(ctx, d, f.force)
	if err == nil {
		fmt.Fprintf(os.Stderr, "%s is signed and kept as %s\n", flow.Name, flow.File)
	}
	return err
}

// emitResult writes text to --out, or else prints it. With --json, it prints value.
func (f *compileFlags) emitResult(description string, value any, text string, inputs []string) error {
	if f.outputPath == "" {
		return f.print(value, text)
	}
	return errors.Join(f.writeOutput(description, text, inputs...), f.print(value, ""))
}
