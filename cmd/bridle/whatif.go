package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

type whatIfFlags struct {
	trackFlag
	output
	replays.WhatIfOptions
	policyFile string
	params     []string
	all        bool
}

func whatIfCommand() *cobra.Command {
	var f whatIfFlags
	cmd := &cobra.Command{
		Use:   "whatif FILE",
		Short: "Run recorded facts through another policy, order or param, and show what changes",
		Long: "Decide again on the recorded facts, with an edited policy, added orders or other params, and list the\n" +
			"ticks that change and why. The facts stay as recorded: no world is simulated.",
		Example: `  bridle whatif run.replay --policy edited.bridle
  bridle whatif run.replay --order "don't fire" --from 300`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: recordingFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runUntilInterrupted(cmd.Context(), func() (err error) {
				if cmd.Flags().Changed("policy") {
					f.Policy, err = loadPolicy(f.policyFile)
					if err != nil {
						return err
					}
				}
				f.Params, err = parseParamFlags(f.params)
				if err != nil {
					return err
				}
				return f.withTrack(args[0], f.printChanges)
			})
		},
	}
	f.trackFlag.addFlags(cmd)
	f.output.addFlags(cmd)
	cmd.Flags().StringVar(&f.policyFile, "policy", "", "decide with the policy in `FILE`")
	cmd.Flags().StringArrayVar(&f.Orders, "order", nil, "add the order `TEXT` (repeatable)")
	cmd.Flags().StringArrayVar(&f.params, "param", nil, "set a param of the policy, as `NAME=VALUE` (repeatable)")
	cmd.Flags().StringVar(&f.Issuer, "issuer", "", "give the added orders the issuer `NAME`")
	cmd.Flags().Int64Var(&f.From, "from", 0, "make the change just before this `TICK`")
	cmd.Flags().BoolVar(&f.all, "all", false, "list every change, and not only the first ones")
	cobra.CheckErr(cmd.MarkFlagFilename("policy", "bridle"))
	registerFlagCompletions(cmd, "order")
	registerFlagCompletions(cmd, "issuer")
	registerFlagCompletions(cmd, "from")
	cmd.MarkFlagsOneRequired("policy", "order", "param")
	return cmd
}

// printChanges streams the changes, because those of a long recording may not fit in memory.
func (f *whatIfFlags) printChanges(recording *replays.Recording, track int) error {
	const defaultMaxChanges = 20
	if !f.all && !f.json {
		f.MaxReportedChanges = defaultMaxChanges
	}
	out := bufio.NewWriterSize(os.Stdout, ioBufferSize)
	var printer changePrinter = &textChangePrinter{out: out}
	if f.json {
		printer = &jsonChangePrinter{out: out}
	}
	summary, err := recording.WhatIf(track, f.WhatIfOptions, printer.printChange)
	if err != nil && summary.Ticks == 0 {
		return err
	}
	for _, note := range summary.Notes {
		warn(note)
	}
	printer.printSummary(summary)
	return cmp.Or(out.Flush(), err)
}

// changePrinter prints the result of WhatIf to a bufio.Writer, whose Flush returns the first write error.
type changePrinter interface {
	printChange(replays.Change) error
	printSummary(replays.Comparison)
}

type textChangePrinter struct {
	out          *bufio.Writer
	printedCount int64
}

func (p *textChangePrinter) printChange(c replays.Change) error {
	var text textBuilder
	text.addChange(c)
	p.printedCount++
	_, err := p.out.WriteString(text.String())
	return err
}

func (p *textChangePrinter) printSummary(summary replays.Comparison) {
	var text textBuilder
	if summary.ChangeCount > p.printedCount {
		text.addLinef("and %d more: see --all", summary.ChangeCount-p.printedCount)
	}
	text.addLinef("%d of %s change.", summary.Changed, formatCount(summary.Ticks, "tick"))
	_, _ = p.out.WriteString(text.String())
}

// jsonChangePrinter writes one object: the changes, and then the members of the summary.
type jsonChangePrinter struct {
	out       *bufio.Writer
	hasPrefix bool
}

const changesPrefix = `{"changes":[`

func (p *jsonChangePrinter) printChange(c replays.Change) error {
	separator := ","
	if !p.hasPrefix {
		separator, p.hasPrefix = changesPrefix, true
	}
	_, _ = p.out.WriteString(separator)
	_, err := p.out.Write(marshalJSON(c))
	return err
}

func (p *jsonChangePrinter) printSummary(summary replays.Comparison) {
	if !p.hasPrefix {
		_, _ = p.out.WriteString(changesPrefix)
	}
	summary.Notes = nonNilSlice(summary.Notes)
	_, _ = fmt.Fprintf(p.out, "],%s\n", marshalJSON(summary)[1:])
}

func marshalJSON(value any) []byte {
	var text bytes.Buffer
	_ = writeJSON(&text, value) // encoding these types to a buffer cannot fail
	return bytes.TrimSpace(text.Bytes())
}

func (p *textBuilder) addChange(c replays.Change) {
	if c.Tick == c.Last {
		p.addLinef("Tick %d", c.Tick)
	} else {
		p.addLinef("Ticks %d to %d", c.Tick, c.Last)
	}
	p.addMissingActions("-", c.Before, c.After)
	p.addMissingActions("+", c.After, c.Before)
	for _, reason := range c.Why {
		p.addLinef("    %s", reason)
	}
}

func (p *textBuilder) addMissingActions(marker string, actions, others []runtime.Choice) {
	shared := map[string]bool{}
	for _, other := range others {
		shared[other.String()] = true
	}
	for _, action := range actions {
		if !shared[action.String()] {
			p.addLinef("  %s %s", marker, action)
		}
	}
}
