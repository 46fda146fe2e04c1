package procedure

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

const goldenLog = "testdata/care_pathway.log"

const maxAllocatedBytes = 128 << 20

// checkRunInvariants runs a script. No proved claim may fail, and the log must replay.
func checkRunInvariants(t *testing.T, p *Procedure, s Script) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second) // loops may be long
	defer cancel()
	result, err := p.Run(ctx, Start{Inputs: s.Inputs}, s)
	if err != nil {
		return
	}
	if result.Failure == string(refusals.InvariantFailed) {
		t.Errorf("%s: %s", mustMarshal(s), result.Detail)
	}
	var entries [][]byte
	for _, entry := range result.Entries {
		entries = append(entries, stored.Marshal(entry))
	}
	if replayed, err := runtime.Must(decodeLog(entries)).Replay(t.Context()); err != nil || replayed.Status != result.Status || !bytes.Equal(replayed.Outputs, result.Outputs) {
		t.Errorf("%s replays as %+v, %v", mustMarshal(s), replayed, err)
	}
}

func FuzzProcedure(f *testing.F) {
	for _, body := range []string{
		generateChain(2), generateDecisionList(2),
		`input a: int 0..9  output y: int 0..100  task s { reads a  calls square  passes x = a  writes y }`,
		`output n: int 0..9  task b { writes n = 0 }  loop l at most 3 { reads n  while n < 2  invariant n >= 0  do { task i { reads n  writes n = n + 1 } } on exhausted { fail long } }`,
		`input d: date optional  output t: text  task h by human { reads d  asks "On {d}?"  hears "say {t}"  hears "no" writes t = text(1.5, "x")  timeout 1 days }`,
		`input xs: list 2 { v: decimal 0.0..9.0 }  artifact m: bool  task g by model { reads xs  writes m  retry 1 }  task ok { reads m, xs  admits m when m and sum(x.v for x in xs) > 1 }`,
		`enum E { p, q }  input e: E  decision d by model { reads e  option one when e == p { finish }  otherwise { wait w { for 5 minutes } } }`,
		`fact near: int 0..9  output n: int 0..9  task go by agent { reads near  orders "halt"  until near < 2  writes n = near  timeout 5 ticks  on timeout { fail far } }`,
	} {
		runtime.Must(loadBody(body))
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		p, err := loadBody(body)
		if err != nil {
			return
		}
		scenarios, _, _ := p.GenerateScenarios(t.Context())
		for _, scenario := range scenarios {
			checkRunInvariants(t, p, scenario.Script)
		}
	})
}

// FuzzScenarios covers every external input of a run: inputs, answers, phrases and signals.
func FuzzScenarios(f *testing.F) {
	var procedures []*Procedure
	for i, name := range []string{"returns", "care_pathway", "inspection_round"} {
		procedures = append(procedures, loadExample(name))
		scenarios, _, _ := procedures[i].GenerateScenarios(f.Context())
		for _, scenario := range scenarios[:2] {
			scenario.Expect = &Expectation{Status: Completed, Outputs: map[string]json.RawMessage{"amount": []byte("1")}}
			f.Add(string(mustMarshal([]Scenario{scenario})), uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, text string, selector uint8) {
		scenarios, _ := ParseScenarios(Source{Text: text})
		for _, scenario := range scenarios {
			allocated.AtMost(t, maxAllocatedBytes, func() {
				p := procedures[int(selector)%len(procedures)]
				_, _ = p.RunScenario(t.Context(), scenario) // it may have no expectation
				checkRunInvariants(t, p, scenario.Script)
			})
		}
	})
}

// FuzzLogEntry replaces one entry with arbitrary bytes, bypassing the frame checksums.
func FuzzLogEntry(f *testing.F) {
	golden := runtime.Must(replays.ReadJournal(runtime.Must(os.ReadFile(goldenLog))))
	for index, entry := range golden {
		f.Add(entry, uint8(index))
	}
	f.Add([]byte("\x81\xa4data\xc6\xff\xff\xff\xff"), uint8(1))
	f.Fuzz(func(t *testing.T, entry []byte, index uint8) {
		entries := append([][]byte{}, golden...)
		entries[int(index)%len(entries)] = entry
		allocated.AtMost(t, maxAllocatedBytes, func() {
			if log, err := decodeLog(entries); err == nil {
				if result, err := log.Replay(t.Context()); err == nil && len(result.Entries) != len(entries) {
					t.Errorf("%d of %d entries were replayed", len(result.Entries), len(entries))
				}
			}
		})
	})
}

// A rejected file is not modified, and an accepted one yields only entries that were written.
func FuzzLogFile(f *testing.F) {
	golden := runtime.Must(os.ReadFile(goldenLog))
	writtenArtifacts, path := runtime.Must(ParseLog(golden)).Entries, filepath.Join(f.TempDir(), "run.log")
	f.Add(golden)
	f.Add(golden[:len(golden)/2])
	f.Fuzz(func(t *testing.T, data []byte) {
		allocated.AtMost(t, maxAllocatedBytes, func() {
			log, err := ParseLog(data)
			for i := 0; err == nil && i < len(log.Entries); i++ {
				if !log.Entries[i].equals(writtenArtifacts[i]) {
					t.Errorf("entry %d is %+v", i, log.Entries[i])
				}
			}
			if err == nil || log != nil {
				return
			}
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := Resume(t.Context(), path, &Host{}); err == nil || !bytes.Equal(runtime.Must(os.ReadFile(path)), data) {
				t.Errorf("it was resumed or changed: %v", err)
			}
		})
	})
}
