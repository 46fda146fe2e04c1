package library

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/runtime"
)

// The release 1 binary wrote testdata/release1, with the key of writeZeroSeedKey. It must never be regenerated.
func copyRelease1Library(t *testing.T) Library {
	l := newLibrary(t)
	requireNoError(t, os.CopyFS(l.Directory, os.DirFS("testdata/release1")))
	writeZeroSeedKey(t, l.KeyFile)
	return l
}

func TestTheRelease1LibraryVerifiesAndRuns(t *testing.T) {
	l := copyRelease1Library(t)
	flows := map[string]*Flow{}
	for _, listing := range l.List() {
		if listing.Flow == nil {
			t.Fatal(listing.Refusal)
		}
		flows[listing.Name] = listing.Flow
	}
	for _, c := range [][3]string{
		{"square", `{"x":7}`, `{"y":49}`},
		{"sum_of_squares", `{"a":3,"b":4}`, `{"sum":25}`},
		{"split", `{"total":7,"people":2}`, `{"share":3,"remainder":1,"percent":0.0,"even":true,"tip_share":2}`},
	} {
		script := procedure.Script{Answers: map[string][]procedure.Answer{"confirm": {{Phrase: "tip 5"}}}}
		if result := runtime.Must(flows[c[0]].Procedure.Run(t.Context(), procedure.Start{Inputs: []byte(c[1])}, script)); string(result.Outputs) != c[2] {
			t.Errorf("%s: %+v", c[0], result)
		}
	}
	if decision := runtime.Must(flows["gate"].Decide([]byte(`{"near":true}`))); !strings.Contains(string(decision), `"goal":"OPEN"`) {
		t.Errorf("%s", decision)
	}
	tables := flows["approved_total"].Tables
	if len(tables) != 1 || tables[0].Decimal != "point" || tables[0].Dates != "dmy" {
		t.Fatalf("%+v", tables)
	}
	tables[0].Path = examplesDirectory + "invoices.csv"
	if answer := runtime.Must(flows["approved_total"].Ask(t.Context(), tables)); answer.Value != "1600.45" {
		t.Errorf("%+v", answer)
	}
}

func TestARelease1FlowKeepsItsMeaningsUntilItIsKeptAgain(t *testing.T) {
	l := copyRelease1Library(t)
	for _, isRelease1 := range []bool{true, false} {
		script := procedure.Script{Answers: map[string][]procedure.Answer{"measure": {{Phrase: "measured"}}, "read": {{Values: []byte(`{"reading":0.95}`)}}}}
		logPath := filepath.Join(t.TempDir(), "level.log")
		runtime.Must(runtime.Must(l.LoadProcedure("level")).Run(t.Context(), procedure.Start{Log: logPath}, script))
		result := runtime.Must(runtime.Must(procedure.ReadLog(logPath)).Replay(t.Context()))
		if isHigh := string(result.Outputs) == `{"is_high":true}`; isHigh != isRelease1 {
			t.Errorf("isRelease1 = %v: got %s", isRelease1, result.Outputs)
		}
		// In release 1, 90 / 100 is 0, and 0.95 rounds to 1.0.
		for _, facts := range []string{`{"health":90,"obstacle":2}`, `{"health":10,"obstacle":0.95}`} {
			decision := runtime.Must(runtime.Must(l.Open("ratio")).Decide([]byte(facts)))
			if strings.Contains(string(decision), `"goal":"RETREAT"`) != isRelease1 {
				t.Errorf("isRelease1 = %v: %s gives %s", isRelease1, facts, decision)
			}
		}
		for _, name := range []string{"level", "ratio"} {
			runtime.Must(l.Keep(t.Context(), runtime.Must(l.Open(name)).Draft, true))
		}
	}
}

func TestAMixOfVersionsIsRefusedOnlyForARelease1Division(t *testing.T) {
	l := copyRelease1Library(t)
	runtime.Must(l.DrawProcedure("split"))
	runtime.Must(l.Keep(t.Context(), runtime.Must(l.Open("square")).Draft, true))
	result := runtime.Must(runtime.Must(l.LoadProcedure("sum_of_squares")).Run(t.Context(), procedure.Start{Inputs: []byte(`{"a":3,"b":4}`)}, procedure.Script{}))
	if string(result.Outputs) != `{"sum":25}` {
		t.Errorf("%+v", result)
	}
	caller := procedure.Source{File: "caller.flow", Text: "procedure caller\ntask divide { calls split  passes total = 7, people = 2 }"}
	if _, err := l.Keep(t.Context(), Draft{Kind: Procedure, Source: caller}, false); err == nil || !strings.Contains(err.Error(), "split was signed by release 1") {
		t.Errorf("got %v", err)
	}
}
