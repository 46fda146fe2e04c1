package mqtttest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bridle/bridle/memory/store"
)

// Process is a program that the test started, and that ends with it.
type Process struct {
	*exec.Cmd
	Output LogBuffer
}

// StartProcess starts command. Its output is logged if the test fails.
func StartProcess(t testing.TB, command ...string) *Process {
	t.Helper()
	p := &Process{Cmd: exec.Command(command[0], command[1:]...)}
	p.Stdout, p.Stderr = &p.Output, &p.Output
	RequireNoError(t, p.Start())
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("%s wrote:\n%s", filepath.Base(command[0]), &p.Output)
		}
	})
	return p
}

// Kill sends SIGKILL, and waits for the process.
func (p *Process) Kill() {
	// The process may have exited already, and its status is not used.
	_ = p.Process.Kill()
	_ = p.Wait()
}

// Interrupt sends SIGINT, and waits for the process.
func (p *Process) Interrupt() error {
	if err := p.Process.Signal(os.Interrupt); err != nil {
		return err
	}
	return p.Wait()
}

// Wait waits for the process, and kills it after Timeout.
func (p *Process) Wait() error {
	defer time.AfterFunc(Timeout, func() { _ = p.Process.Kill() }).Stop()
	return p.Cmd.Wait()
}

// NewCommand returns a command whose timeout allows for an uncached build on a loaded machine.
func NewCommand(t testing.TB, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 8*Timeout)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, program, args...)
}

// CountFailures returns the total number of failures in the memory file at path.
func CountFailures(t testing.TB, path string) (count int64) {
	t.Helper()
	contents, err := store.Read(path)
	RequireNoError(t, err)
	for _, situation := range contents.Evidence.Situations {
		for _, option := range situation.Options {
			count += option.Failures
		}
	}
	return count
}

// LogBuffer is a text buffer that is safe for concurrent use.
type LogBuffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (l *LogBuffer) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(p)
}

func (l *LogBuffer) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.String()
}

// Contains reports whether text has been written.
func (l *LogBuffer) Contains(text string) bool { return strings.Contains(l.String(), text) }
