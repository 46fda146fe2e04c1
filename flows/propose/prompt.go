// Package propose has a model draft flows. It builds the prompt, reviews each draft, and returns the diagnostics to the model.
// docs/library.md describes it.
package propose

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/bridle/bridle/flows/library"
	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/flows/query"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/runtime"
)

//go:embed prompts
var prompts embed.FS

// Specification describes the flow to draft.
type Specification struct {
	Kind library.Kind
	Text string
	// Prose marks Text as a written procedure, which each step must cite.
	Prose  bool
	Tables []query.Table
	// Agent is the policy whose facts, actions and phrases the flow may use.
	Agent *runtime.Policy
	Tools []string
	// Callable lists the procedures that the flow may call, and Find resolves their sources.
	Callable []*procedure.Procedure
	Find     procedure.Finder
}

// LoadTextFile replaces w.Text with the content of the file that it names, if there is one.
// A procedure that is specified by a file must cite that prose.
func (w *Specification) LoadTextFile() error {
	if info, err := os.Stat(w.Text); err != nil || info.IsDir() {
		return nil //nolint:nilerr // the text is not a path
	}
	source, err := procedure.ReadSource(w.Text)
	w.Text, w.Prose = source.Text, w.Kind == library.Procedure
	return err
}

type textBuilder struct{ strings.Builder }

func (s *textBuilder) writeLine(format string, args ...any) {
	fmt.Fprintf(&s.Builder, format+"\n", args...)
}

// BuildPrompt returns the prompt for the flow. It includes the names and types of each table's columns, but no cell.
func (w Specification) BuildPrompt(ctx context.Context) (string, error) {
	if err := w.Kind.Validate(); err != nil {
		return "", err
	}
	var builder textBuilder
	builder.writeLine("Write a Bridle %s. Reply with only its text, in one block of code. Nothing runs until it is admitted.\n", w.Kind)
	builder.writeLine("%s", runtime.Must(prompts.ReadFile("prompts/"+string(w.Kind)+".txt")))
	builder.Write(runtime.Must(prompts.ReadFile("prompts/expressions.txt")))
	if w.Kind != library.Policy {
		builder.writeLine(`- if C then A else B. A text is in double quotes. tally counts true conditions, and matches tests a whole text.`)
		dialect := syntax.ProcedureDialect
		if w.Kind == library.Query {
			dialect = syntax.QueryDialect
		}
		builder.writeLine("- The other functions: %s.", strings.Join(slices.Sorted(maps.Values(syntax.ListFunctions(dialect))), ", "))
	}
	if err := w.writeContext(ctx, &builder); err != nil {
		return "", err
	}
	if !w.Prose {
		builder.writeLine("\nWhat is wanted:\n%s", w.Text)
		return builder.String(), nil
	}
	builder.writeLine("\nThe written procedure follows, in numbered passages. Give each step a line such as: cites 2, 4..6. A branch may cite")
	builder.writeLine("before its block. Cover every passage that says what to do, and split a step that has much to decide or to read.")
	builder.writeLine("%s", formatPassages(splitPassages(w.Text)))
	return builder.String(), nil
}

func (w Specification) writeContext(ctx context.Context, builder *textBuilder) error {
	for i, table := range w.Tables {
		columns, err := query.DescribeColumns(ctx, table)
		if err != nil {
			return err
		}
		builder.writeLine("\nThe columns of %s%s:\n- %s", cmp.Or(table.Name, table.GetStem()), []string{", which gives the rows", ""}[min(i, 1)], strings.Join(columns, "\n- "))
	}
	if w.Agent != nil {
		program := w.Agent.Program()
		builder.writeLine("\nThe agent has these facts, actions and orders:")
		for _, fact := range program.Facts {
			switch {
			case fact.Element != nil:
				builder.writeLine("- fact %s, as a list of up to %d such values", formatFields(fact.Element), fact.Capacity())
			case fact.IsList():
				builder.writeLine("- fact %s: list %d { %s }", fact.Name, fact.Capacity(), formatFields(fact.Fields...))
			default:
				builder.writeLine("- fact %s", formatFields(&fact.Field))
			}
		}
		for _, action := range program.Actions {
			builder.writeLine("- action %s(%s), with the effects %v", action.Name, formatFields(action.Params...), action.Effects)
		}
		builder.writeLine("- orders: %q", w.Agent.Phrases())
	}
	if w.Kind != library.Procedure {
		return nil
	}
	if w.Tools != nil {
		builder.writeLine("\nThe tools: %s", strings.Join(w.Tools, ", "))
	}
	for _, p := range w.Callable {
		builder.writeLine("\nIt may call %s: %s", p.Name(), p.Program().Description)
		for _, artifact := range slices.Concat(p.Program().Role(procedurelang.RoleInput), p.Program().Role(procedurelang.RoleOutput)) {
			builder.writeLine("- %s %s: %s", artifact.Role, artifact.Name, artifact.Declared)
		}
	}
	return nil
}

func formatFields(fields ...*core.Field) string {
	texts := make([]string, len(fields))
	for i, f := range fields {
		texts[i] = f.Name + ": " + f.Type.Name()
		if f.Type.Enum != nil {
			texts[i] += " (" + strings.Join(f.Type.Enum.Members, ", ") + ")"
		} else if f.Type.Kind == core.Number {
			texts[i] += " " + f.Type.Range()
		}
	}
	return strings.Join(texts, ", ")
}
