// Package referee plays a demo in a second, unmodified engine, and reports the map exits that it reaches.
package referee

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/actuators/internal/lockstep"
)

// Program is the name of the referee's executable.
const Program = "crispy-doom"

// Exit is a completed map and the number of tics spent on it.
type Exit struct {
	Map  wad.MapID `json:"map"`
	Tics int       `json:"ticks"`
}

// Playback runs at thousands of tics a second, so exceeding baseTimeout plus timeoutPerTic for each tic indicates a
// hang.
const (
	baseTimeout   = 20 * time.Second
	timeoutPerTic = 3 * time.Millisecond
)

func findProgram() (string, error) {
	return lockstep.FindProgram(Program, "run `apt install "+Program+"`")
}

// CheckInstalled returns an error if Program is not installed. Callers use it to fail before a game starts.
func CheckInstalled() error {
	_, err := findProgram()
	return err
}

// FindExits plays demo, the contents of a .lmp file, and returns the exits that it reaches.
func FindExits(ctx context.Context, game *wad.Game, demo []byte) ([]Exit, error) {
	program, err := findProgram()
	if err != nil {
		return nil, err
	}
	child, err := lockstep.NewChild(program, append(engine.BuildFileArguments(game), "-timedemo",
		"bridle.lmp", "-nodraw", "-nosound", "-nogui", "-levelstat")...)
	if err != nil {
		return nil, err
	}
	defer child.Close()
	if err := os.WriteFile(filepath.Join(child.HomeDirectory, "bridle.lmp"), demo, 0o600); err != nil {
		return nil, err
	}
	if err := runPlayback(ctx, child, baseTimeout+time.Duration(len(demo)/4)*timeoutPerTic); err != nil {
		return nil, err
	}
	stats, err := os.ReadFile(filepath.Join(child.HomeDirectory, "levelstat.txt"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return parseLevelStats(string(stats)), err
}

// runPlayback runs child for at most timeout. It detects success from the output, because the exit status is 255 on
// success too.
func runPlayback(ctx context.Context, child *lockstep.Child, timeout time.Duration) error {
	if err := child.Start(); err != nil {
		return err
	}
	timeoutCtx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("it was killed after a timeout of %v (hung or suspended)", timeout.Round(time.Second)))
	defer cancel()
	select {
	case <-child.Exited:
	case <-timeoutCtx.Done():
		child.Kill()
	}
	switch {
	case child.OutputContains("gametics"):
		return nil
	case child.OutputContains("cannot -file with the shareware"):
		return fmt.Errorf("%s cannot load a PWAD with the shareware IWAD: use another IWAD, such as Freedoom's", Program)
	}
	return fmt.Errorf("%s did not play the demo to its end: %w", Program, cmp.Or(context.Cause(timeoutCtx), child.ExitError()))
}

// statLinePattern matches the start of a line of levelstat.txt, such as "E1M1 - 0:21.43". An s after the name marks a
// secret exit.
var statLinePattern = regexp.MustCompile(`(?m)^(E\dM\d|MAP\d\d)s? +- +(?:(\d+):)?(\d+):(\d+\.\d+)`)

func parseLevelStats(stats string) []Exit {
	var exits []Exit
	for _, parts := range statLinePattern.FindAllStringSubmatch(stats, -1) {
		id, _ := wad.ParseMapID(parts[1]) // cannot fail: statLinePattern validated every group
		seconds := 0.0
		for _, part := range parts[2:] {
			value, _ := strconv.ParseFloat(part, 64)
			seconds = seconds*60 + value
		}
		exits = append(exits, Exit{id, int(seconds*35 + 0.5)})
	}
	return exits
}
