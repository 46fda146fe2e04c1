//go:build unix

package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/memory/store"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

var runKillCount = flag.Int("run-kills", 4, "the number of runs to kill at random times")

// bumpLine starts a trial of the courier, and reports that the previous one failed.
const bumpLine = `{"battery":80,"carrying":true,"zone":"floor","person":4.2,"parcels":[],"outcome":"bump"}` + "\n"

// bumpLineReader repeats bumpLine indefinitely.
type bumpLineReader struct{}

func (bumpLineReader) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(bumpLine, len(p)/len(bumpLine))), nil
}

// runFiles holds the paths of a run's output files.
type runFiles struct{ directory, record, memory string }

func newRunFiles(t *testing.T) runFiles {
	directory := t.TempDir()
	return runFiles{directory, filepath.Join(directory, "run.replay"), filepath.Join(directory, "run.memory")}
}

func (f runFiles) listFlags() []string {
	return []string{"--record", f.record, "--memory", f.memory, "--force"}
}

func (f runFiles) verifyRecording() (ticks int64, err error) {
	err = withRecording(f.record, func(r *replays.Recording) error { ticks, err = r.Verify(); return err })
	return ticks, err
}

func (f runFiles) countTrials(t *testing.T) (sum int64) {
	contents, err := store.Read(f.memory)
	if err != nil {
		t.Fatal(err)
	}
	for _, situation := range contents.Evidence.Situations {
		for _, counts := range situation.Options {
			sum += counts.Trials
		}
	}
	return sum
}

// assertComplete checks that the recording has its end frame, and that the memory has a trial for each tick.
func (f runFiles) assertComplete(t *testing.T) {
	t.Helper()
	if ticks, err := f.verifyRecording(); err != nil || ticks == 0 || f.countTrials(t) != ticks {
		t.Errorf("the recording has %d ticks, and the memory %d trials: %v", ticks, f.countTrials(t), err)
	}
}

func waitUntilTrue(t *testing.T, description string, isReady func() bool) {
	t.Helper()
	for start := time.Now(); !isReady(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("timeout waiting for", description)
		}
	}
}

// runShell runs script with lineCount copies of bumpLine as its input, and returns its output, its error output and its exit status.
func runShell(t *testing.T, lineCount int, script string, args ...string) (out, messages string, status int) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), need.Program(t, "sh"), append([]string{"-c", script, "sh"}, args...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(strings.Repeat(bumpLine, lineCount)), &stdout, &stderr
	_ = cmd.Run()
	return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
}

const runCourier = "bridle run " + courierPolicy + ` "$@"`

func TestAKilledRunKeepsItsTicksAndItsLearning(t *testing.T) {
	t.Parallel()
	f := newRunFiles(t)
	p := startPiped(t, f.listFlags()...)
	for range 50 {
		p.assertAnswer(t, bumpLine, "DELIVER")
	}
	waitUntilTrue(t, "the files", func() bool { ticks, _ := f.verifyRecording(); return ticks == 50 && f.countTrials(t) == 50 })
	_ = p.Process.Kill()
	_ = p.Wait()
	if ticks, err := f.verifyRecording(); ticks != 50 || !errors.Is(err, replays.ErrCut) {
		t.Errorf("%d ticks verify: %v", ticks, err)
	}
}

func TestARunKilledAtAnyMomentLeavesFilesThatOpen(t *testing.T) {
	t.Parallel()
	f, rng := newRunFiles(t), rand.New(rand.NewPCG(9, 9))
	var previousTrialCount int64
	for range *runKillCount {
		p := startPiped(t, f.listFlags()...)
		p.assertAnswer(t, bumpLine, "DELIVER")
		// Half the runs are killed as they close their files.
		if rng.IntN(2) == 0 {
			_ = p.in.Close()
			time.Sleep(time.Duration(rng.IntN(8000)) * time.Microsecond)
		}
		for deadline := time.Now().Add(time.Duration(rng.IntN(1200)) * time.Millisecond); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			if _, err := io.WriteString(p.in, bumpLine); err != nil || !p.out.Scan() {
				break
			}
		}
		_ = p.Process.Kill()
		_ = p.Wait()
		if _, err := f.verifyRecording(); err != nil && !errors.Is(err, replays.ErrCut) || f.countTrials(t) < previousTrialCount {
			t.Fatalf("%d trials are left of %d, and the recording: %v", f.countTrials(t), previousTrialCount, err)
		}
		previousTrialCount = f.countTrials(t)
	}
	_, _, status := runShell(t, 1, runCourier, f.listFlags()...)
	if entries, _ := os.ReadDir(f.directory); status != 0 || len(entries) != 3 {
		t.Errorf("the next run ended with %d, and left %v", status, entries)
	}
}

func TestARunContinuesAnsweringOnAFullDisk(t *testing.T) {
	t.Parallel()
	f := newRunFiles(t)
	runShell(t, 5, runCourier, f.listFlags()...)
	out, messages, status := runShell(t, 20000, "ulimit -f 0; "+runCourier, f.listFlags()...)
	if status != 1 || strings.Count(out, `"goal":"DELIVER"`) != 20000 || f.countTrials(t) != 5 {
		t.Errorf("exit status %d after %d answers, and the memory has %d trials", status, strings.Count(out, "\n"), f.countTrials(t))
	}
	for _, expected := range []string{"goes on unrecorded", "writing the recording: write " + f.record, "saving the memory: write " + f.memory + ": file too large"} {
		if !strings.Contains(messages, expected) {
			t.Errorf("%q is not in %q", expected, messages)
		}
	}
}

func TestAClosedPipeStillClosesTheFiles(t *testing.T) {
	t.Parallel()
	f := newRunFiles(t)
	if out, messages, _ := runShell(t, 50000, runCourier+" | head -1", f.listFlags()...); strings.Count(out, "\n") != 1 || messages != "" {
		t.Errorf("got %q and %q", out, messages)
	}
	f.assertComplete(t)
	for _, command := range []string{"export", "export --to csv", "whatif --order halt --json"} {
		if _, messages, _ := runShell(t, 0, "bridle "+command+` "$1" | head -c 1`, f.record); messages != "" {
			t.Errorf("%s: got %q", command, messages)
		}
	}
}

func TestASignalClosesTheFilesWhileTheOutputIsBlocked(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		f := newRunFiles(t)
		p := startPiped(t, f.listFlags()...)
		go func() { _, _ = io.Copy(p.in, bumpLineReader{}) }()
		waitUntilTrue(t, "a full pipe", func() bool { ticks, _ := f.verifyRecording(); return ticks > 300 })
		_ = p.Process.Signal(signal)
		if p.Wait() != nil {
			t.Errorf("the process state is %v", p.ProcessState)
		}
		f.assertComplete(t)
	}
}

func TestAnInterruptedRunOverAFileFails(t *testing.T) {
	t.Parallel()
	// Only the first answer is read, so the run is blocked on its output when the signal arrives.
	script := `cat > "$1.jsonl"; mkfifo "$1.out"; bridle run ` + courierPolicy + ` "$1.jsonl" > "$1.out" & exec < "$1.out"; read -r first; kill $!; wait $!`
	if _, messages, status := runShell(t, 5000, script, newRunFiles(t).record); status != 1 || !strings.Contains(messages, "interrupted after ") {
		t.Errorf("got %d and %q", status, messages)
	}
}

func TestForceDoesNotOverwriteARecordingInProgress(t *testing.T) {
	t.Parallel()
	f, other := newRunFiles(t), newRunFiles(t)
	runShell(t, 1, runCourier, other.listFlags()...)
	p := startPiped(t, f.listFlags()...)
	p.assertAnswer(t, bumpLine, "DELIVER")
	for _, script := range []string{"bridle run " + courierPolicy + ` --force --record "$1"`, `bridle export "$2" --to csv --force --out "$1"`} {
		if _, messages, status := runShell(t, 1, script, f.record, other.record); status != 1 || !strings.Contains(messages, "another process is writing it") {
			t.Errorf("%s: got %d and %q", script, status, messages)
		}
	}
	p.assertAnswer(t, bumpLine, "DELIVER")
	_ = p.in.Close()
	if p.Wait() != nil {
		t.Errorf("the process state is %v", p.ProcessState)
	}
	f.assertComplete(t)
}

func TestConcurrentProcessesEachAddTrialsToOneMemory(t *testing.T) {
	t.Parallel()
	f := newRunFiles(t)
	_, messages, _ := runShell(t, 100, `cat > "$1.jsonl"; for n in 1 2 3 4; do bridle run `+courierPolicy+` "$1.jsonl" --memory "$1" & done; wait`, f.memory)
	if f.countTrials(t) != 400 || messages != "" {
		t.Errorf("the memory has %d of 400 trials: %s", f.countTrials(t), messages)
	}
}

func TestAnExportThatDoesNotFinishLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	f := newRunFiles(t)
	runShell(t, 40000, runCourier+" > /dev/null", "--record", f.record)
	out, temporaryPath := filepath.Join(f.directory, "out.csv"), filepath.Join(f.directory, ".out.csv.draft")
	export := fmt.Sprintf("bridle export %s --force --out %s", f.record, out)
	_ = os.WriteFile(out, []byte("old"), 0o666)
	assertUnchanged := func(cause string) {
		t.Helper()
		if actual := runtime.Must(os.ReadFile(out)); string(actual) != "old" {
			t.Fatalf("after %s it holds %d bytes", cause, len(actual))
		}
	}
	if _, messages, status := runShell(t, 0, "ulimit -f 9; "+export); status != 1 || !strings.Contains(messages, out+": file too large") {
		t.Errorf("got %d and %q", status, messages)
	}
	assertUnchanged("a full disk")
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		cmd := exec.Command("bridle", strings.Fields(export)[1:]...)
		_ = cmd.Start()
		waitUntilTrue(t, "the draft", func() bool { info, err := os.Stat(temporaryPath); return err == nil && info.Size() > 0 })
		_ = cmd.Process.Signal(syscall.SIGSTOP)
		_, messages, _ := runShell(t, 0, export)
		_, _ = cmd.Process.Signal(signal), cmd.Process.Signal(syscall.SIGCONT)
		if cmd.Wait() == nil || !strings.Contains(messages, "another process is writing it") {
			t.Errorf("the process state is %v, and a second export said %q", cmd.ProcessState, messages)
		}
		assertUnchanged(signal.String())
	}
	runShell(t, 0, export)
	if entries, _ := os.ReadDir(f.directory); len(entries) != 2 || bytes.Count(runtime.Must(os.ReadFile(out)), []byte("\n")) != 40001 {
		t.Errorf("the last export left %v", entries)
	}
}

func TestARecordingDoesNotReplaceWhatStandardInputReads(t *testing.T) {
	t.Parallel()
	f := newRunFiles(t)
	_, messages, status := runShell(t, 1, `cat > "$1"; bridle run `+courierPolicy+` --force --record "$1" < "$1"`, f.record)
	if status != 1 || !strings.Contains(messages, "also an input") || string(runtime.Must(os.ReadFile(f.record))) != bumpLine {
		t.Errorf("got %d and %q", status, messages)
	}
}
