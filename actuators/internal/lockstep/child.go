package lockstep

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/bridle/bridle/internal/scratch"
)

var errUnsupported = errors.New("real game engines can be driven only on Linux; `bridle demo` runs everywhere")

// FindProgram returns the absolute path of the executable name. installHint completes the error message if it is
// missing.
func FindProgram(name, installHint string) (string, error) {
	if runtime.GOOS != "linux" {
		return "", errUnsupported
	}
	for _, candidate := range []string{name, "/usr/games/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("%s is not installed: on Debian, %s", name, installHint)
}

// Child is an engine process with dummy video and audio drivers. The process and its temporary directory are removed
// when the parent exits.
type Child struct {
	// HomeDirectory is the process's temporary working and home directory.
	HomeDirectory string
	// Exited is closed after the process exits.
	Exited chan struct{}

	name                string
	cmd                 *exec.Cmd
	output              tailBuffer
	removeHomeDirectory func()
}

// NewChild prepares a process for Start. The caller must call Close.
func NewChild(program string, args ...string) (child *Child, err error) {
	child = &Child{Exited: make(chan struct{}), name: filepath.Base(program), cmd: exec.Command(program, args...)} //nolint:noctx // startProcess kills it when the parent exits
	child.HomeDirectory, child.removeHomeDirectory, err = scratch.CreateDirectory(os.TempDir())
	if err != nil {
		return nil, err
	}
	child.cmd.Dir, child.cmd.Stdout, child.cmd.Stderr = child.HomeDirectory, &child.output, &child.output
	child.cmd.Env = []string{"HOME=" + child.HomeDirectory, "SDL_VIDEODRIVER=dummy", "SDL_AUDIODRIVER=dummy"}
	child.cmd.WaitDelay = pollInterval // a wrapper script's child may keep the output pipe open
	return child, nil
}

// Start starts the process.
func (c *Child) Start() error {
	if err := startProcess(c.cmd, c.Exited); err != nil {
		return fmt.Errorf("starting %s: %w", c.name, err)
	}
	return nil
}

// Kill terminates the process if it is running, and waits for it to exit.
func (c *Child) Kill() {
	if c.cmd.Process != nil {
		_ = c.cmd.Process.Kill() // fails if the process has already exited
		<-c.Exited
	}
}

// Close terminates the process and removes HomeDirectory.
func (c *Child) Close() {
	c.Kill()
	c.removeHomeDirectory()
}

// OutputContains reports whether the last 4 KiB of the exited process's output contain text.
func (c *Child) OutputContains(text string) bool { return strings.Contains(string(c.output), text) }

// ExitError describes how the process ended: its signal, or its exit status and last two lines of output.
func (c *Child) ExitError() error {
	state := c.cmd.ProcessState
	if !state.Exited() {
		return fmt.Errorf("%s was terminated by a %s", c.name, state)
	}
	lines := strings.FieldsFunc(string(c.output), func(r rune) bool { return r == '\n' })
	if len(lines) == 0 {
		return fmt.Errorf("%s exited with status %d and no output", c.name, state.ExitCode())
	}
	return fmt.Errorf("%s exited with status %d; last output: %q", c.name, state.ExitCode(), strings.Join(lines[max(0, len(lines)-2):], " / "))
}

// tailBuffer is a writer that retains the last 4 KiB.
type tailBuffer []byte

func (t *tailBuffer) Write(data []byte) (int, error) {
	const capacity = 4096
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-capacity):]
	return len(data), nil
}
