package main

import (
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"strings"
	"time"

	"github.com/bridle/bridle/play"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/remote"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/viewer"
	webpage "github.com/bridle/bridle/viewer/page"
	"github.com/bridle/bridle/viewer/window"
)

// The limits of a PNG.
const (
	minFrameSide     = 200     // points
	maxFrameSide     = 8192    // pixels
	maxTimelineTicks = 250_000 // ticks
)

type viewFlags struct {
	tickFlags
	isTickSet  bool
	png, html  string
	size       string
	scale      int
	policyFile string
	force      bool
}

func viewCommand() *cobra.Command {
	var f viewFlags
	cmd := &cobra.Command{
		Use:   "view FILE|STATE_DIRECTORY",
		Short: "Replay a recording, panel by panel",
		Long:  "Open a recording in a window, and follow it if it is still being written.\n--png and --html need no display. Given the log of a procedure's run, draw its path.",
		Example: `  bridle view run.replay
  bridle view run.replay --tick 120 --png tick-120.png
  bridle view fleet.state --agent r1 --at 14:03`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: recordingFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			f.isTickSet = cmd.Flags().Changed("tick") || cmd.Flags().Changed("at")
			if isRunLog(args[0]) {
				return f.viewRunLog(cmd.Context(), args[0])
			}
			path, err := f.resolve(cmd, args[0])
			if err != nil {
				return err
			}
			return f.run(cmd.Context(), path)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.agent, "agent", "", "start with the agent of this `NAME`, and not the first")
	flags.Int64Var(&f.tick, "tick", 0, "pause at this tick, counted from 0")
	f.addTimeFlag(cmd)
	flags.StringVar(&f.png, "png", "", "open no window, and write that tick's frame to `FILE`")
	flags.StringVar(&f.size, "size", "1440x900", "the frame's `WIDTHxHEIGHT`")
	flags.IntVar(&f.scale, "scale", 1, "multiply that size, as a HiDPI screen does")
	flags.StringVar(&f.html, "html", "", "open no window, and write a page that opens at that tick to `FILE`")
	flags.StringVar(&f.policyFile, "policy", "", "play branches with the policy in `FILE`")
	flags.BoolVar(&f.force, "force", false, "replace an output file that exists")
	cmd.MarkFlagsMutuallyExclusive("png", "html", "policy")
	cobra.CheckErr(errors.Join(cmd.MarkFlagFilename("png", "png"), cmd.MarkFlagFilename("html", "html"), cmd.MarkFlagFilename("policy", "bridle")))
	registerFlagCompletions(cmd, "size", "1280x720", "1440x900", "1920x1080")
	registerFlagCompletions(cmd, "scale", "1", "2")
	registerFlagCompletions(cmd, "tick")
	registerFlagCompletions(cmd, "agent")
	return cmd
}

func (f *viewFlags) run(ctx context.Context, path string) error {
	if _, _, err := f.parseFrameSize(); err != nil {
		return err
	}
	if f.policyFile != "" {
		if _, err := loadPolicy(f.policyFile); err != nil {
			return err
		}
	}
	return withRecording(path, func(recording *replays.Recording) error {
		track, err := f.findTrack(recording)
		switch {
		case err != nil:
			return err
		case f.png != "":
			return writeAtomically(ctx, f.png, f.force, path, func(out io.Writer) error { return f.writePNG(out, recording, path, track) })
		case f.html != "":
			return writeAtomically(ctx, f.html, f.force, path, func(out io.Writer) error { return writePage(out, recording, track, f.tick) })
		}
		return f.openWindow(ctx, recording, path, track)
	})
}

// openWindow listens for "bridle order" only once there is a branch to receive the orders.
func (f *viewFlags) openWindow(ctx context.Context, recording *replays.Recording, path string, track int) error {
	var v *viewer.Viewer
	var listener *remote.Listener
	options := viewer.Options{PolicyFile: f.policyFile, LoadPolicy: loadPolicy, OnBranch: func(path string) {
		printBranchPath(path)
		if listener == nil {
			listener = play.Listen("branch", v.GiveRemoteOrder, warn)
		}
	}}
	err := window.Window{Start: func() (*viewer.Viewer, error) {
		v = viewer.Open(recording, path, track, options)
		if f.isTickSet {
			v.PauseAt(f.tick)
		}
		return v, nil
	}}.Show(ctx)
	if errors.Is(err, window.ErrNoDisplay) {
		return fmt.Errorf("%w; --png FILE and --html FILE need none", err)
	}
	if listener != nil {
		err = errors.Join(err, listener.Close())
	}
	return err
}

// findTrack returns the track to show, and checks that it contains the tick.
func (f *viewFlags) findTrack(recording *replays.Recording) (track int, err error) {
	if tracks := recording.Tracks(); len(tracks) == 0 {
		return recording.Find("")
	} else if f.agent != "" {
		track, err = recording.Find(f.agent)
		if err != nil {
			return 0, usagef("--agent: %w", err)
		}
	}
	if !f.isTickSet {
		f.tick = recording.Tracks()[track].First
	}
	if f.isTickSet || f.png != "" {
		_, err = recording.At(track, f.tick)
	}
	return track, err
}

// parseFrameSize returns --size multiplied by --scale, in pixels.
func (f *viewFlags) parseFrameSize() (width, height int, err error) {
	_, err = fmt.Sscanf(strings.ReplaceAll(strings.ToLower(f.size), "×", "x")+"\n", "%dx%d\n", &width, &height)
	if err != nil || f.scale < 1 || min(width, height) < minFrameSide || max(width, height) > maxFrameSide/f.scale {
		return 0, 0, usagef("--size is like 1440x900, with each side at least %d, and at most %d once multiplied by --scale", minFrameSide, maxFrameSide)
	}
	return width * f.scale, height * f.scale, nil
}

func (f *viewFlags) writePNG(out io.Writer, recording *replays.Recording, path string, track int) error {
	width, height, _ := f.parseFrameSize() // run has validated it
	if readErr := recording.Fault(); readErr != nil && !recording.IsBeingWritten() {
		warn(readErr.Error() + ", after this tick")
	}
	v := viewer.Open(recording, path, track, viewer.Options{})
	// A long timeline is only sampled, and the frame states that.
	if t := recording.Tracks()[track]; t.End-t.First <= maxTimelineTicks {
		v.ReadTimeline(time.Hour)
	} else {
		v.ReadTimeline(0)
	}
	v.PauseAt(f.tick)
	if v.Err() != nil {
		return v.Err()
	}
	frame := viewer.NewCanvas(width, height, float64(f.scale))
	v.Draw(frame)
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(out, frame.Image())
}

func exportHTML(recording *replays.Recording, track int, out io.Writer) error {
	return writePage(out, recording, track, recording.Tracks()[track].First)
}

func writePage(out io.Writer, recording *replays.Recording, track int, tick int64) error {
	t := recording.Tracks()[track]
	if first, end := webpage.TickRange(recording, track, tick); end-first < t.End-t.First {
		warn(fmt.Sprintf("a page has room for ticks %d to %d of %d; for others, use: bridle view FILE --tick N --html PAGE", first, end-1, t.End-1))
	}
	return webpage.Write(out, recording, track, tick)
}
