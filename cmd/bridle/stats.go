package main

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/replays/analysis"
)

// maxListedFindings is the number of findings of each kind that the text lists.
const maxListedFindings = 10

func newStatsCommand() *cobra.Command {
	var selected trackFlag
	var out output
	cmd := &cobra.Command{
		Use:               "stats FILE",
		Short:             "Summarise a recording's goals, refusals and oscillations",
		Example:           "  bridle stats run.replay\n  bridle stats fleet.replay --agent r1 --json",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: recordingFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			return selected.withTracks(args[0], func(r *replays.Recording, track int) error {
				stats, err := analysis.ComputeStats(cmd.Context(), r, track)
				if cmd.Context().Err() != nil {
					return errInterrupted
				}
				return errors.Join(err, out.print(stats, formatStats(stats)))
			})
		},
	}
	selected.addFilterFlag(cmd)
	out.addFlags(cmd)
	return cmd
}

func formatStats(stats *analysis.Stats) string {
	var text textBuilder
	text.addLinef("%s of %s\n", formatCount(stats.Ticks, "tick"), formatCount(stats.Agents, "agent"))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	rows := []string{"Goal\tShare\tTicks\tStarts\tMedian duration"}
	for _, goal := range append(nonNilSlice(stats.Goals), stats.Fallback) {
		if goal.IsAlongside {
			goal.Name += " (alongside)"
		}
		if goal.Ticks > 0 {
			rows = append(rows, fmt.Sprintf("%s\t%.1f%%\t%d\t%d\t%v", goal.Name, 100*goal.Share, goal.Ticks, goal.Starts, goal.MedianDuration))
		}
	}
	_, _ = fmt.Fprintln(table, strings.Join(rows, "\n")) // writing to a builder cannot fail
	_ = table.Flush()
	if len(stats.NeverRan) > 0 {
		text.addLinef("\nNever ran: %s\n  for the reasons on a tick: bridle why FILE --tick N --not %s", strings.Join(stats.NeverRan, ", "), stats.NeverRan[0])
	}
	formatTick := func(agent string, tick int64) string {
		if stats.Agents > 1 {
			return fmt.Sprintf("tick %d of %q", tick, agent)
		}
		return fmt.Sprint("tick ", tick)
	}
	addFindings(&text, "Admitted, but never chosen", stats.NeverChosen, func(g analysis.UnchosenGoal) {
		text.addLinef("  %s: first on %s, when %s ran", g.Name, formatTick(g.Agent, g.FirstTick), g.Chosen)
	})
	title := "Blocked by an unknown argument"
	if stats.SampleInterval > 1 {
		title += fmt.Sprintf(", sampling one tick in %d", stats.SampleInterval)
	}
	addFindings(&text, title, stats.UnknownArguments, func(u analysis.UnknownArgument) {
		text.addLinef("  %s.%s: %s, first on %s", u.Goal, u.Option, formatCount(u.Count, "tick"), formatTick(u.Agent, u.FirstTick))
		text.addLinef("    %s  [%s]", u.Detail, u.Rule)
	})
	addFindings(&text, "Refusals", stats.Refusals, func(r analysis.RefusalCount) {
		text.addLinef("  %s, first on %s: %s", formatCount(r.Count, "time"), formatTick(r.Agent, r.FirstTick), r.Detail)
	})
	addFindings(&text, "Oscillations", stats.Oscillations, func(o analysis.Oscillation) {
		text.addLinef("  %s → %s → %[1]s: %[3]s, first on %s", o.Goals[0], o.Goals[1], formatCount(o.Count, "time"), formatTick(o.Agent, o.FirstTick))
		cause := o.Detail
		if o.Comparison != "" {
			cause = o.Comparison + " is " + cause
		}
		if o.Rule.Line != 0 {
			cause += fmt.Sprintf("  [%s]", o.Rule)
		}
		text.addLinef("    %s\n    remedy: %s", cause, o.Remedy)
	})
	return text.String()
}

// addFindings adds a section with the first maxListedFindings of findings, unless there is none.
func addFindings[T any](text *textBuilder, title string, findings []T, addFinding func(T)) {
	if len(findings) > 0 {
		text.addLinef("\n%s", title)
	}
	for _, finding := range findings[:min(len(findings), maxListedFindings)] {
		addFinding(finding)
	}
	if omittedCount := len(findings) - maxListedFindings; omittedCount > 0 {
		text.addLinef("  and %d more: see --json", omittedCount)
	}
}
