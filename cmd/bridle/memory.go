package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/memory/store"
)

func newMemoryCommand() *cobra.Command {
	var out output
	var strike string
	cmd := &cobra.Command{
		Use:   "memory FILE",
		Short: "Show the counts, and the learned rules",
		Example: `  bridle demo --hazard centre --attempts 4 --memory fleet.memory
  bridle memory fleet.memory
  bridle memory fleet.memory --strike 2f6dcd08`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFilesByExtension([]string{"memory"}),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("strike") {
				return runUntilInterrupted(cmd.Context(), func() error { return printMemory(args[0], out) })
			}
			struck, err := store.Strike(args[0], strike)
			if err != nil {
				return err
			}
			return out.print(struck, "Struck, with its evidence: "+struck.Sentence+"\n")
		},
	}
	out.addFlags(cmd)
	cmd.Flags().StringVar(&strike, "strike", "", "remove the rule with this `ID`, and log that in the file")
	registerFlagCompletions(cmd, "strike")
	return cmd
}

func printMemory(path string, out output) error {
	contents, err := store.Read(path)
	if err != nil {
		return err
	}
	situations, rules := contents.Evidence.Situations, contents.Evidence.Rules()
	var text textBuilder
	text.addLinef("The memory of %s: %s, %s.", cmp.Or(contents.Agent, "no agent yet"), formatCount(len(situations), "situation"), formatCount(len(rules), "rule"))
	for _, situation := range situations {
		text.addLinef("\n%s", situation.Name())
		for _, counts := range situation.Options {
			text.addLinef("  %-16s failed in %d of %s, over %s", counts.Option, counts.Failures, formatCount(counts.Trials, "trial"), formatCount(counts.Ticks, "tick"))
		}
	}
	for _, rule := range rules {
		text.addLinef("\nRule %s: %s", rule.ID, rule.Sentence)
		text.addCitations(rule.Cited)
	}
	for _, struck := range contents.Struck {
		text.addLinef("\nStruck on %s: %s", struck.Time, struck.Sentence)
	}
	return out.print(struct {
		Agent      string             `json:"agent"`
		Situations []memory.Situation `json:"situations"`
		Rules      []memory.Rule      `json:"rules"`
		Struck     []store.StruckRule `json:"struck"`
	}{contents.Agent, nonNilSlice(situations), nonNilSlice(rules), nonNilSlice(contents.Struck)}, text.String())
}

func (p *textBuilder) addCitations(citations []memory.Citation) {
	for len(citations) > 0 {
		var ticks []string
		run := citations[0].Run
		for ; len(citations) > 0 && citations[0].Run == run; citations = citations[1:] {
			ticks = append(ticks, fmt.Sprintf("%d→%d", citations[0].Began, citations[0].Failed))
		}
		p.addLinef("  %s, ticks chosen→failed: %s", cmp.Or(run, "an unrecorded run"), strings.Join(ticks, " "))
	}
}
