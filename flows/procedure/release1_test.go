package procedure

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bridle/bridle/runtime"
)

// release1Directory holds logs that the release 1 binary wrote. They must never be regenerated.
const release1Directory = "testdata/release1/"

// copyRelease1Log copies the log called name to a temporary directory, and returns the copy's path.
func copyRelease1Log(t *testing.T, name string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, runtime.Must(os.ReadFile(release1Directory+name)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func newOperatorHost(phrase string) *Host {
	return &Host{ReadPhrase: func(context.Context, *Request) (string, error) { return phrase, nil }}
}

// Release 1 truncates a quotient of integers, so 7 / 2 is 3 and 7 / 10 * 2.0 is 0.0.
func TestRelease1LogsWithIntegerDivisionReplayAndResume(t *testing.T) {
	const expected = `{"share":3,"remainder":1,"percent":0.0,"even":true,"tip_share":2}`
	completed := runtime.Must(ReadLog(release1Directory + "division.log"))
	if result := runtime.Must(completed.Replay(t.Context())); string(result.Outputs) != expected {
		t.Errorf("the replay gives %+v", result)
	}
	for _, name := range []string{"division.log", "division_waiting.log"} {
		result := runtime.Must(Resume(t.Context(), copyRelease1Log(t, name), newOperatorHost("tip 5")))
		resumed := runtime.Must(ReadLog(result.Log))
		if string(result.Outputs) != expected || !slices.EqualFunc(resumed.Entries, completed.Entries, Entry.equals) {
			t.Errorf("%s resumes to %+v", name, result)
		}
		runtime.Must(resumed.Replay(t.Context()))
	}
}

// The log holds undeclared fields, a rejected reply that is not JSON, and a committed reply with "failure": 402.
func TestARelease1LogWithUnvalidatedRepliesContinues(t *testing.T) {
	host := newOperatorHost("ship")
	host.Tools = map[string]Tool{"check": newScriptedTool(new([]Request), &Failure{Detail: "the tool was called again"})}
	start := Start{Inputs: []byte(`{"items":[{"name":"bolt","colour":"grey"}]}`), Log: copyRelease1Log(t, "undeclared_waiting.log")}
	result := runtime.Must(runtime.Must(LoadFile(release1Directory+"order.flow")).Run(t.Context(), start, host))
	if string(result.Outputs) != `{"stock":[{"count":3}]}` {
		t.Errorf("%+v", result)
	}
}

// Release 1 rounds a reading of 0.95 to 1.0, across the threshold of reading >= 1.
func TestARelease1LogKeepsItsRounding(t *testing.T) {
	if result := runtime.Must(runtime.Must(ReadLog(release1Directory + "rounding.log")).Replay(t.Context())); string(result.Outputs) != `{"is_high":true}` {
		t.Errorf("the replay gives %+v", result)
	}
	script := Script{Answers: map[string][]Answer{"measure": {{Phrase: "measured"}}, "read": {{Values: []byte(`{"reading":0.95}`)}}}}
	p := runtime.Must(LoadFile(release1Directory + "level.flow"))
	for path, expected := range map[string]string{
		copyRelease1Log(t, "rounding_waiting.log"): `{"is_high":true}`,
		filepath.Join(t.TempDir(), "new.log"):      `{"is_high":false}`,
	} {
		result := runtime.Must(p.Run(t.Context(), Start{Log: path}, script))
		replayed := runtime.Must(runtime.Must(ReadLog(path)).Replay(t.Context()))
		if string(result.Outputs) != expected || string(replayed.Outputs) != expected {
			t.Errorf("%s: got %s, and %s in the replay, expected %s", path, result.Outputs, replayed.Outputs, expected)
		}
	}
}
