package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/replays/analysis"
	"github.com/bridle/bridle/replays/locate"
	"github.com/bridle/bridle/runtime"
)

// maxListedRanges is the number of ranges that the text lists without --all.
const maxListedRanges = 100

type findFlags struct {
	trackFlag
	output
	listsAll bool
}

func newFindCommand() *cobra.Command {
	var f findFlags
	cmd := &cobra.Command{
		Use:   "find FILE CONDITION",
		Short: "List the ticks on which a condition is true",
		Long: "CONDITION is an expression of the policy's language, over its facts, lets, state and history.\n" +
			"As in a guard, \"doing GOAL\" is true on the tick after one that chose GOAL.",
		Example:           "  bridle find run.replay 'health < 25 and not doing FLEE'\n  bridle find run.replay 'since(doing ATTACK) > 100' --json",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: recordingFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.withTracks(args[0], func(r *replays.Recording, track int) error { return f.printRanges(cmd.Context(), r, track, args[1]) })
		},
	}
	f.addFilterFlag(cmd)
	f.output.addFlags(cmd)
	cmd.Flags().BoolVar(&f.listsAll, "all", false, fmt.Sprintf("list every range, and not only the first %d", maxListedRanges))
	return cmd
}

// printRanges prints each range as it is found.
func (f *findFlags) printRanges(ctx context.Context, r *replays.Recording, track int, condition string) error {
	out, isFleet := bufio.NewWriterSize(os.Stdout, ioBufferSize), len(r.Tracks()) > 1
	var rangeCount, tickCount int64
	var agent string
	var jsonPrefix []byte // of the ranges of agent
	err := analysis.Find(ctx, r, track, condition, func(found analysis.Range) bool {
		line := out.AvailableBuffer()
		switch {
		case f.json && rangeCount == 0:
			line = append(line, `{"ranges":[`...)
		case f.json:
			line = append(line, ',')
		case f.listsAll || rangeCount < maxListedRanges:
			line = appendRangeText(line, found, isFleet)
		}
		if f.json {
			if jsonPrefix == nil || found.Agent != agent {
				agent = found.Agent
				jsonPrefix = jsonline.AppendText([]byte(`{"agent":`), agent)
			}
			line = appendRangeJSON(append(line, jsonPrefix...), found)
		}
		rangeCount++
		tickCount += found.To - found.From + 1
		_, err := out.Write(line)
		return err == nil
	})
	if _, isInvalid := errors.AsType[runtime.Problems](err); isInvalid {
		return err
	} else if ctx.Err() != nil {
		return errInterrupted
	}
	_, _ = out.WriteString(f.formatSummary(rangeCount, tickCount)) // Flush returns the error
	return errors.Join(err, out.Flush())
}

func (f *findFlags) formatSummary(rangeCount, tickCount int64) string {
	switch {
	case f.json && rangeCount == 0:
		return `{"ranges":[],"ticks":0}` + "\n"
	case f.json:
		return fmt.Sprintf(`],"ticks":%d}`+"\n", tickCount)
	case rangeCount == 0:
		return "The condition is true on no tick\n"
	}
	summary := fmt.Sprintf("True on %s, in %s", formatCount(tickCount, "tick"), formatCount(rangeCount, "range"))
	if !f.listsAll && rangeCount > maxListedRanges {
		summary += fmt.Sprintf(": these are the first %d, and --all lists the rest", maxListedRanges)
	}
	return summary + "\n"
}

func appendRangeText(line []byte, found analysis.Range, isFleet bool) []byte {
	if isFleet {
		line = fmt.Appendf(line, "%q: ", found.Agent)
	}
	if found.From == found.To {
		line = fmt.Appendf(line, "tick %d", found.From)
	} else {
		line = fmt.Appendf(line, "ticks %d to %d", found.From, found.To)
	}
	if !found.FromTime.IsZero() {
		line = append(append(line, ", from "...), locate.FormatTime(found.FromTime)...)
	}
	return append(line, '\n')
}

// appendRangeJSON appends the members of found after "agent", as encoding/json would. That is too slow for millions of ranges.
func appendRangeJSON(line []byte, found analysis.Range) []byte {
	line = strconv.AppendInt(append(line, `,"from":`...), found.From, 10)
	line = strconv.AppendInt(append(line, `,"to":`...), found.To, 10)
	if !found.FromTime.IsZero() {
		line = append(found.FromTime.AppendFormat(append(line, `,"from_time":"`...), time.RFC3339Nano), '"')
	}
	if !found.ToTime.IsZero() {
		line = append(found.ToTime.AppendFormat(append(line, `,"to_time":"`...), time.RFC3339Nano), '"')
	}
	return append(line, '}')
}
