package procedure

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

var update = flag.Bool("update", false, "rewrite the golden log")

// newScriptedTool returns a tool that gives answers in order and appends to requests. A nil answer blocks until the timeout.
func newScriptedTool(requests *[]Request, answers ...any) Tool {
	return Tool{"a test", func(ctx context.Context, request *Request) (json.RawMessage, error) {
		*requests = append(*requests, *request)
		switch answer := answers[min(len(*requests), len(answers))-1].(type) {
		case error:
			return nil, answer
		case string:
			return []byte(answer), nil
		}
		<-ctx.Done()
		return nil, ctx.Err()
	}}
}

func runAndReplay(t *testing.T, body, inputs string, host *Host) *Result {
	t.Helper()
	path := filepath.Join(t.TempDir(), "run.log")
	result := runtime.Must(runtime.Must(loadBody(body)).Run(t.Context(), Start{Inputs: []byte(inputs), Log: path, ID: "r"}, host))
	if replayed := runtime.Must(runtime.Must(ReadLog(path)).Replay(t.Context())); replayed.Status != result.Status || string(replayed.Outputs) != string(result.Outputs) {
		t.Errorf("the replay gives %+v", replayed)
	}
	return result
}

func TestRetriesKeepTheirKeyUntilAnAnswerIsRejected(t *testing.T) {
	var requests []Request
	tool := newScriptedTool(&requests, errors.New("down"), nil, `{"n": 12}`, "<html>", `{"n": 3}`, `{"n": "7", "secret": 1}`)
	result := runAndReplay(t, "output n: int 0..9\ntask get by external { writes n  ensures n > 5  retry 5  timeout 200 milliseconds }", "",
		&Host{Tools: map[string]Tool{"get": tool}})
	var actual []string
	for _, request := range requests {
		actual = append(actual, request.Key+" "+request.Reason)
	}
	expected := []string{
		"r/get/1.1 ", "r/get/1.1 down", "r/get/1.1 there was no answer in 200ms", `r/get/1.2 n is "12", and must be int 0..9`,
		`r/get/1.2 "<html>" is not a JSON object`, "r/get/1.3 n > 5 is false (n = 3)",
	}
	if !slices.Equal(actual, expected) || string(result.Outputs) != `{"n":7}` {
		t.Errorf("%q, %s", actual, result.Outputs)
	}
	if commits := slices.DeleteFunc(result.Entries, func(entry Entry) bool { return entry.Event != Committed }); len(commits) != 1 ||
		string(commits[0].Data) != `{"wrote":{"n":7},"versions":{"n":1}}` {
		t.Errorf("%+v", commits)
	}
}

func TestFailures(t *testing.T) {
	const body = `output n: int 0..9
		task begin { writes n = 1 }
		task get by external { writes n  retry 1  on sold_out { fail no_stock }  on rejected { } }`
	for _, c := range []struct {
		answer   any
		expected string
		calls    int
	}{
		{&Failure{Name: "sold_out"}, "failed no_stock ", 1},
		{&Failure{Name: "made_up"}, "failed error ", 2},
		{`{"n": 2.5}`, `completed  {"n":1}`, 2},
		{`{}`, `completed  {"n":1}`, 2},
	} {
		var requests []Request
		result := runAndReplay(t, body, "", &Host{Tools: map[string]Tool{AnyTool: newScriptedTool(&requests, c.answer)}})
		if actual := fmt.Sprintf("%s %s %s", result.Status, result.Failure, result.Outputs); actual != c.expected || len(requests) != c.calls {
			t.Errorf("%v: %s after %d calls", c.answer, actual, len(requests))
		}
	}
}

func TestACalleesFailureCanBeHandled(t *testing.T) {
	const body = `input a: int 0..99  output sum: int 0..1000
		task add { reads a  calls sum_of_squares  passes a, b = 4  writes sum  on unbounded { task cap { writes sum = 1000 } } }`
	for inputs, expected := range map[string]string{`{"a":3}`: `{"sum":25}`, `{"A":"40"}`: `{"sum":1000}`, `{"a":100}`: "", `{}`: ""} {
		if result := runAndReplay(t, body, inputs, &Host{}); string(result.Outputs) != expected || (result.Status == Refused) != (expected == "") {
			t.Errorf("%s: %+v", inputs, result)
		}
	}
}

func TestListsAndMissingValuesAreDecoded(t *testing.T) {
	const body = `input owners: list 3 { name: text, share: decimal 0.0..100.0 } optional  output held: decimal 0.0..300.0 optional
		task add { reads owners  writes held = sum(o.share for o in owners when lower(o.name) != "state") }`
	for inputs, expected := range map[string]string{
		`{"owners":[{"name":"a","share":25},{"Name":"State","share":"50"},{"name":"b","share":0.54}]}`: `{"held":25.5}`,
		`{"owners":"[]"}`: `{"held":0.0}`, `{"owners":"None"}`: `{"held":null}`, `{"owners":NaN}`: `{"held":null}`,
		`{"owners":[{"name":"a"}]}`: "owners has an invalid item 1: share is missing", `{"owners":[1,2,3,4]}`: "owners has 4 items, and may have 3",
	} {
		if result := runAndReplay(t, body, inputs, &Host{}); string(result.Outputs)+result.Detail != expected {
			t.Errorf("%s: %s%s", inputs, result.Outputs, result.Detail)
		}
	}
}

func TestAModelRanksOptionsAndCannotAddOne(t *testing.T) {
	const body = `input urgent: bool  output way: text
		decision route by model { reads urgent  retry 1
			option air when urgent { task a { writes way = "air" } }
			option rail { task b { writes way = "rail" } }
			option sea { task c { writes way = "sea" } } }`
	var requests []Request
	result := runAndReplay(t, body, `{"urgent":false}`, &Host{Model: newScriptedTool(&requests, `{"ranking":["air"]}`, `{"ranking":["air","rocket","sea","rail"]}`)})
	answered := result.Entries[slices.IndexFunc(result.Entries, func(entry Entry) bool { return entry.Event == Answered })]
	if string(result.Outputs) != `{"way":"sea"}` || result.ModelCalls != 2 || !slices.Equal(requests[0].Options, []string{"rail", "sea"}) || answered.Name != "a test" {
		t.Errorf("%+v", result)
	}
}

func TestAnOutputThatNothingAdmittedIsMarked(t *testing.T) {
	result := runAndReplay(t, "output a: text  output b: int 0..9\ntask m by model { writes a, b }\ntask c { reads b  admits b when b > 1 }", "",
		&Host{Model: newScriptedTool(new([]Request), `{"a":"x","b":2}`)})
	if !slices.Equal(result.Unadmitted, []string{"a"}) {
		t.Errorf("%+v", result)
	}
}

func TestWaitsPersistAcrossProcesses(t *testing.T) {
	const body = `task sign by human { hears "yes"  timeout 300 milliseconds  on timeout { fail unsigned } }`
	first := runAndReplay(t, "wait cool { for 50 milliseconds }\n"+body, "", &Host{MaxSleep: time.Second})
	if first.Step != "sign" || first.Entries[2].Time-first.Entries[1].Time < 50 {
		t.Fatalf("%+v", first)
	}
	time.Sleep(time.Until(first.Waiting.Deadline) + time.Millisecond)
	lateHost := &Host{ReadPhrase: func(context.Context, *Request) (string, error) { return "yes", nil }}
	if result := runtime.Must(Resume(t.Context(), first.Log, lateHost)); result.Failure != "unsigned" {
		t.Errorf("%+v", result)
	}
	if result := runAndReplay(t, "wait long { for 2 days }", "", &Host{MaxSleep: time.Second}); result.Status != Waiting || time.Until(result.Waiting.Deadline) < 47*time.Hour {
		t.Errorf("%+v", result)
	}
}

func TestACommandGetsValuesOnlyOnItsInput(t *testing.T) {
	need.Program(t, "sh")
	const body = "input name: text  output key: text  output reads: text\ntask say by external { reads name  writes key, reads  timeout 5 seconds }"
	result := runAndReplay(t, body, `{"name":"$(echo x); '"}`, &Host{Tools: map[string]Tool{"say": Command("say", `test "$BRIDLE_IDEMPOTENCY_KEY" = r/say/1.1 && cat`)}})
	if string(result.Outputs) != `{"key":"r/say/1.1","reads":"{\"name\":\"$(echo x); '\"}"}` {
		t.Errorf("%s %s", result.Outputs, result.Detail)
	}
	result = runAndReplay(t, "task nap by external { timeout 50 milliseconds }", "", &Host{Tools: map[string]Tool{"nap": Command("nap", "sleep 600; true")}})
	if result.Failure != "timeout" {
		t.Errorf("%+v", result)
	}
}

func TestNothingStartsWithoutItsTools(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.log")
	_, err := loadExample("returns").Run(t.Context(), Start{Log: path}, &Host{})
	if _, lookupErr := os.Stat(path); err == nil || !strings.Contains(err.Error(), "look_up") || lookupErr == nil {
		t.Error(err)
	}
}

// newClinicHost returns a host for every lane of the care pathway.
func newClinicHost() *Host {
	type order struct{ Order string }
	return &Host{
		Tools: map[string]Tool{AnyTool: Func(func(_ context.Context, key string, _ struct{}) (order, error) {
			return order{fmt.Sprint("ORD-", len(key))}, nil
		})},
		Model:      newScriptedTool(new([]Request), `{"summary":"Below the threshold."}`),
		ReadSignal: func(context.Context, *Request) (json.RawMessage, error) { return []byte(`{"screening":21}`), nil },
		ReadPhrase: func(_ context.Context, request *Request) (string, error) {
			if request.Attempt == 1 {
				return "go on", nil
			}
			return map[string]string{"recommend_assessment": "Assess!", "proctor": "scored  64", "recommend_plan": "plan care"}[request.Step], nil
		},
	}
}

const (
	golden          = "testdata/care_pathway.log"
	carePlanOutputs = `{"summary":"Below the threshold.","outcome":"care_plan"}`
)

func TestTheCarePathwayRunsAcrossLanes(t *testing.T) {
	start := Start{Inputs: []byte(`{"patient":"P-000123"}`), ID: "golden"}
	if *update {
		start.Log, _ = golden, os.Remove(golden)
	}
	result, lanes := runtime.Must(loadExample("care_pathway").Run(t.Context(), start, newClinicHost())), map[string]bool{}
	for _, entry := range result.Entries[1 : len(result.Entries)-1] {
		lanes[entry.Lane] = true
	}
	if string(result.Outputs) != carePlanOutputs || len(result.Unadmitted) != 0 || len(lanes) != 4 {
		t.Errorf("%+v across %v", result, lanes)
	}
}

func TestTheGoldenLogReplaysAndResumesFromAnyByte(t *testing.T) {
	logBytes := runtime.Must(os.ReadFile(golden))
	expected := runtime.Must(ParseLog(logBytes))
	if result := runtime.Must(expected.Replay(t.Context())); string(result.Outputs) != carePlanOutputs {
		t.Fatalf("%+v", result)
	}
	path := filepath.Join(t.TempDir(), "run.log")
	for size := 0; size <= len(logBytes); size++ {
		log, err := ParseLog(logBytes[:size])
		if errors.Is(err, ErrNotStarted) {
			continue
		} else if err != nil || !slices.EqualFunc(log.Entries, expected.Entries[:len(log.Entries)], Entry.equals) {
			t.Fatalf("cut at %d: %v", size, err)
		}
		// In a log with fewer entries, the wait step has already timed out.
		if size%97 != 0 || len(log.Entries) < 10 {
			continue
		}
		if err := os.WriteFile(path, logBytes[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		if result := runtime.Must(Resume(t.Context(), path, newClinicHost())); string(result.Outputs) != carePlanOutputs || len(runtime.Must(ReadLog(path)).Entries) != len(expected.Entries) {
			t.Fatalf("cut at %d: %+v", size, result)
		}
	}
}

func TestADamagedOrForgedLogIsRefused(t *testing.T) {
	logBytes := runtime.Must(os.ReadFile(golden))
	for index := 0; index < len(logBytes); index += 13 {
		corrupted := slices.Clone(logBytes)
		corrupted[index] ^= 1
		if _, err := ParseLog(corrupted); err == nil {
			t.Fatalf("a change at byte %d is not detected", index)
		}
	}
	// A modified answer with valid checksums does not reproduce the committed values.
	path := filepath.Join(t.TempDir(), "forged.log")
	journal := runtime.Must(replays.OpenJournal(path))
	for _, entry := range runtime.Must(ParseLog(logBytes)).Entries {
		if entry.Event == Answered {
			entry.Data = []byte(strings.Replace(string(entry.Data), `"screening":21`, `"screening":29`, 1))
		}
		if err := journal.Append(stored.Marshal(entry)); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := runtime.Must(ReadLog(path)).Replay(t.Context()); journal.Close() != nil || err == nil || !strings.Contains(err.Error(), "committed screening_result") {
		t.Error(err)
	}
}

func TestALogBelongsToOneRunAndOneProcess(t *testing.T) {
	p, start := runtime.Must(loadBody("input n: int 0..9\ntask a by external { }")), Start{Inputs: []byte(`{"n":1}`), Log: filepath.Join(t.TempDir(), "run.log")}
	calls := 0
	host := &Host{Tools: map[string]Tool{"a": {Call: func(ctx context.Context, _ *Request) (json.RawMessage, error) {
		if _, err := Resume(ctx, start.Log, &Host{}); err == nil || !strings.Contains(err.Error(), "another process") {
			t.Error(err)
		}
		calls++
		return nil, nil
	}}}}
	runtime.Must(p.Run(t.Context(), start, host))
	runtime.Must(p.Run(t.Context(), start, host))
	start.Inputs = []byte(`{"n":2}`)
	if _, err := p.Run(t.Context(), start, host); err == nil || calls != 1 {
		t.Errorf("%d calls: %v", calls, err)
	}
}

func TestADisagreementIsTracedToItsPredicate(t *testing.T) {
	reference := loadExample("returns")
	for old, mutation := range map[string]string{"claimed) > 30": "claimed) >= 30", "signs >= 2": "signs > 2", "price > 500": "price >= 500"} {
		source := runtime.Must(ReadSource(examplesDirectory + "returns.flow"))
		source.Text = strings.Replace(source.Text, old, mutation, 1)
		mutated, traced := runtime.Must(Load(source, nil)), false
		scenarios, _, err := mutated.GenerateScenarios(t.Context())
		for _, scenario := range scenarios {
			// The reference procedure supplies the expected results.
			referenceResult := runtime.Must(reference.Run(t.Context(), Start{Inputs: scenario.Inputs}, scenario.Script))
			scenario.Expect = &Expectation{Status: referenceResult.Status, Outputs: runtime.Must(parseObject(referenceResult.Outputs))}
			traced = traced || slices.ContainsFunc(runtime.Must(mutated.RunScenario(t.Context(), scenario)).Suspects, func(p Predicate) bool { return strings.Contains(p.Rule, mutation) })
			if verdict := runtime.Must(reference.RunScenario(t.Context(), scenario)); verdict.Differences != nil {
				t.Errorf("%+v", verdict)
			}
		}
		if !traced {
			t.Errorf("no scenario of %d leads to %s: %v", len(scenarios), mutation, err)
		}
	}
}

func TestAFailingCommandFailsItsStepWithTheCause(t *testing.T) {
	need.Program(t, "yes")
	for line, expected := range map[string]string{
		"yes":           "larger than 16 MiB",
		"kill -KILL $$": "signal: killed",
		"yes noise | head -n 9999 >&2; echo KeyError >&2; exit 3": "KeyError",
	} {
		result := runAndReplay(t, "task get by external { }", "", &Host{Tools: map[string]Tool{"get": Command("get", line)}})
		if result.Status != Failed || !strings.Contains(result.Detail, expected) {
			t.Errorf("%s: %s %.200s", line, result.Status, result.Detail)
		}
	}
}

func TestALogHasABoundedSize(t *testing.T) {
	r := runtime.Must(loadBody("milestone one")).newRun(t.Context(), &Host{}, discardWriter{})
	r.logBytes = maxLogBytes
	if _, err := r.executeFromHeader(logHeader{}); err == nil || !strings.Contains(err.Error(), "512 MiB") {
		t.Error(err)
	}
}
