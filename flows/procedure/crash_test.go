package procedure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/runtime"
)

const (
	childDirectoryVariable = "BRIDLE_TEST_VICTIM"
	paymentsSource         = `
output total: int 0..999
artifact paid: int 0..20
artifact squared: int 0..400
task begin { writes total = 0 }
loop rounds at most 3 { do {
  task pay by external { reads total  writes paid  ensures paid < 10  retry 2 }
  task raise { reads paid  calls square  passes x = paid  writes squared = y }
  task add { reads total, squared  writes total = total + squared }
  task confirm by human { hears "ok" }
} }`
)

// runPayments runs paymentsSource in directory. The tool appends each call to a file there before it answers.
func runPayments(ctx context.Context, directory string, onCall func()) (*Result, error) {
	calls := runtime.Must(os.OpenFile(filepath.Join(directory, "calls"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600))
	defer calls.Close() //nolint:errcheck // each write is checked
	host := &Host{
		ReadPhrase: func(context.Context, *Request) (string, error) { return "ok", nil },
		Tools: map[string]Tool{"pay": {Call: func(_ context.Context, request *Request) (json.RawMessage, error) {
			runtime.Must(fmt.Fprintln(calls, request.Key, request.Attempt))
			onCall()
			switch {
			case request.Visit == 2 && request.Attempt == 1:
				return []byte(`{"paid":15}`), nil
			case request.Visit == 3 && request.Attempt == 1:
				return nil, errors.New("the line is busy")
			}
			return fmt.Appendf(nil, `{"paid":%d}`, 2*request.Visit), nil
		}}},
	}
	p := runtime.Must(loadBody(paymentsSource))
	onCall()
	return p.Run(ctx, Start{Log: filepath.Join(directory, "run.log"), ID: "r"}, host)
}

func TestMain(m *testing.M) {
	if directory := os.Getenv(childDirectoryVariable); directory != "" {
		runtime.Must(runPayments(context.Background(), directory, func() { fmt.Print(".") }))
		return
	}
	m.Run()
}

func readCalls(directory string) []string {
	text, _ := os.ReadFile(filepath.Join(directory, "calls")) // a missing file means no calls
	return strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' })
}

// startAndKillRun starts a run in a child process, and kills it up to maxDelay after a random one of its calls.
func startAndKillRun(t *testing.T, directory string, rng *rand.Rand, calls int, maxDelay time.Duration) {
	child := exec.Command(runtime.Must(os.Executable()))
	child.Env = append(os.Environ(), childDirectoryVariable+"="+directory)
	progress := runtime.Must(child.StdoutPipe())
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	runtime.Must(io.ReadFull(progress, make([]byte, 1+rng.IntN(calls+1))))
	// Busy-wait, since time.Sleep is too coarse and most steps execute just after a call.
	for start, delay := time.Now(), time.Duration(rng.Int64N(int64(maxDelay))>>rng.IntN(8)); time.Since(start) < delay; {
		continue
	}
	_, _ = child.Process.Kill(), child.Wait() // it may have exited already
}

func TestARunKilledAt200RandomPointsResumesToTheSameEnd(t *testing.T) {
	referenceDirectory, startTime := t.TempDir(), time.Now()
	expected := runtime.Must(runPayments(t.Context(), referenceDirectory, func() {}))
	expectedCalls := readCalls(referenceDirectory)
	maxDelay := min(time.Since(startTime)/time.Duration(len(expectedCalls)), 20*time.Millisecond)
	rng, killPoints, killCount, retryCount := rand.New(rand.NewPCG(200, 1)), map[int]bool{}, 0, 0
	for attemptCount := 0; killCount < 200; attemptCount++ {
		directory := t.TempDir()
		startAndKillRun(t, directory, rng, len(expectedCalls), maxDelay)
		var entriesBeforeKill []Entry
		if log, err := ReadLog(filepath.Join(directory, "run.log")); err == nil {
			entriesBeforeKill = log.Entries
		}
		if attemptCount > 5000 {
			t.Fatal("the runs end before they can be killed")
		} else if len(entriesBeforeKill) == len(expected.Entries) {
			continue
		}
		killCount, killPoints[len(entriesBeforeKill)] = killCount+1, true
		actual, calls := runtime.Must(runPayments(t.Context(), directory, func() {})), readCalls(directory)
		logged := runtime.Must(ReadLog(actual.Log)).Entries
		if string(actual.Outputs) != `{"total":56}` || !slices.EqualFunc(logged, expected.Entries, Entry.equals) {
			t.Fatalf("killed after entry %d: %+v", len(entriesBeforeKill), actual)
		}
		// Only the call in flight may be repeated, and it must have the same key.
		if slices.Equal(calls, expectedCalls) {
			continue
		}
		last := entriesBeforeKill[len(entriesBeforeKill)-1]
		inFlight := slices.Index(expectedCalls, fmt.Sprint(last.Key, " ", last.Attempt))
		retryCount++
		if last.Event != Asked || inFlight < 0 || !slices.Equal(calls, slices.Insert(slices.Clone(expectedCalls), inFlight, expectedCalls[inFlight])) {
			t.Fatalf("killed after %+v, the calls were %q", last, calls)
		}
	}
	t.Logf("%d kills, after %d different entries of %d; %d calls in flight were retried", killCount, len(killPoints), len(expected.Entries), retryCount)
	if len(killPoints) < 6 {
		t.Error("the kills covered too few distinct entries")
	}
}
