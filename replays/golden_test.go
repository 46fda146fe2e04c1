package replays

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/runtime"
)

var update = flag.Bool("update", false, "rewrite the golden files of the current format version")

// CI runs this test on arm64 and on wasm as well.
func TestGoldenRunReplaysExactly(t *testing.T) {
	const tickCount, path = 13000, "testdata/v2.replay"
	run := newTestRun(1)
	data := recordRuns(t, tickCount, 999, run)
	if *update {
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	golden := openTestFile(path)
	if actual, expected := runtime.Must(openBytes(data)).Tracks(), golden.Tracks(); !slices.Equal(actual, expected) {
		t.Errorf("this machine records %v, and the golden file holds %v", actual, expected)
	}
	for _, r := range []*Recording{golden, openTestFile("testdata/v1.replay")} {
		if verifiedCount, err := r.Verify(); verifiedCount != tickCount || err != nil {
			t.Fatalf("%d ticks of format version %d verified: %v", verifiedCount, r.formatVersion, err)
		}
	}
	for firstTick := int64(0); firstTick < tickCount; firstTick += SnapshotEvery {
		player := runtime.Must(golden.Seek(0, firstTick))
		for _, expected := range run.traces[firstTick:] {
			if d := runtime.Must(player.Next()); !slices.Equal(d.AppendTrace(nil), expected) {
				t.Fatalf("from the snapshot at %d, tick %d differs", firstTick, d.Tick())
			}
		}
		if rules := player.Agent().Memory().Rules(); len(rules) == 0 || rules[0].Cited[0].Run != "shift.replay" {
			t.Errorf("from the snapshot at %d, the learned rules are %v", firstTick, rules)
		}
	}
}

// release1Answer is the part of an exported answer that release 1 has too, without the wording of its refusals.
type release1Answer struct {
	Tick                                   int64
	Admissible, Outcomes                   []string
	Goal, Option, Action                   string
	Object, Args, Alongside, Orders, Facts any
}

func parseAnswers(t *testing.T, lines []byte) (answers []release1Answer) {
	for line := range bytes.Lines(lines) {
		var answer release1Answer
		if err := json.Unmarshal(line, &answer); err != nil {
			t.Fatal(err)
		}
		answers = append(answers, answer)
	}
	return answers
}

// Release 1 wrote each NAME.replay, and exported it as NAME.jsonl. Their policies decide differently today.
func TestRelease1RecordingsKeepTheirMeanings(t *testing.T) {
	// The value is the number of ticks that change under today's meanings. The rounded and the unreadable input is not recorded.
	for name, changedTickCount := range map[string]int64{
		"since": 1, "last": 1, "vital_argument": 1, "vital_cap": 1, "vital_option_guard": 1, "division": 1, "duplicate_key": 1,
		"retarget": 1, "rounding": 0, "unreadable": 0, "late_outcome": 0,
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", "release1", name)
			r, expected := openTestFile(path+".replay"), parseAnswers(t, runtime.Must(os.ReadFile(path+".jsonl")))
			if tickCount, err := r.Verify(); r.formatVersion != 1 || tickCount != int64(len(expected)) || err != nil {
				t.Fatalf("%d of %d ticks of format version %d verified: %v", tickCount, len(expected), r.formatVersion, err)
			}
			var exported bytes.Buffer
			if err := r.ExportJSONL(0, &exported); err != nil || !reflect.DeepEqual(parseAnswers(t, exported.Bytes()), expected) {
				t.Errorf("got %s, %v; expected %v", &exported, err, expected)
			}
			current := runtime.Must(runtime.LoadUnproven(name, runtime.Must(r.At(0, 0)).Policy().Source()))
			for policy, expectedCount := range map[*runtime.Policy]int64{nil: 0, current: changedTickCount} {
				summary, err := r.WhatIf(0, WhatIfOptions{Policy: policy}, func(Change) error { return nil })
				if err != nil || summary.Changed != expectedCount {
					t.Errorf("with today's meanings %t: got %+v, %v; expected %d changed ticks", policy != nil, summary, err, expectedCount)
				}
			}
		})
	}
}

func TestGoldenScenesOpenInEachFormatVersion(t *testing.T) {
	const tickCount, currentPath = 25, "testdata/v2_scenes.replay"
	if *update {
		_, data := recordLamp(t, tickCount, true)
		if err := os.WriteFile(currentPath, data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range []string{"testdata/release1/scenes.replay", currentPath} {
		r := openTestFile(path)
		if verifiedCount, err := r.Verify(); verifiedCount != tickCount || err != nil {
			t.Errorf("%s: %d ticks verified: %v", path, verifiedCount, err)
		}
		var world counterWorld
		player := NewWorldPlayer(&world)
		for tick := tickCount; tick >= 0; tick-- {
			if err := player.Seek(r, int64(tick)); err != nil || world.sum != computeSumBefore(tick) {
				t.Errorf("%s: before tick %d the sum is %d: %v", path, tick, world.sum, err)
			}
		}
	}
}

// Release 1 took the snapshot at the end of scenes.replay, with a pending outcome. Its own agent made the expected decisions.
func TestRelease1SnapshotRestoresItsWholeState(t *testing.T) {
	policy := runtime.Must(runtime.Load("shift.bridle", shiftSource))
	agent := runtime.Must(policy.Restore(runtime.Must(os.ReadFile("testdata/release1/shift.snapshot"))))
	if standing := agent.Standing(); len(standing) != 1 || standing[0].Text != "keep under 1.5" {
		t.Errorf("the standing orders are %v", standing)
	}
	for tick := int64(25); tick < 30; tick++ {
		d := runtime.Must(agent.Tick())
		// The held facts admit DELIVER, the memory avoids its first option, and the history keeps WARN.
		if actual := fmt.Sprint(d.Explain().Actions); d.Tick() != tick || actual != "[DELIVER.careful → drive(speed: 1.2) WARN.beep → beep]" {
			t.Errorf("tick %d: got %s", d.Tick(), actual)
		}
		if isStale := strings.Contains(fmt.Sprint(d.Refusals()), "person is stale"); isStale != (tick == 29) {
			t.Errorf("tick %d has the refusals %v", tick, d.Refusals())
		}
		if hasOutcome := slices.ContainsFunc(d.Events(), func(e runtime.Event) bool { return e.Outcome() == "done" && !e.IsRefused }); hasOutcome != (tick == 25) {
			t.Errorf("tick %d has the events %v", tick, d.Events())
		}
	}
}

func TestARelease1RecordingCanBeFollowedAndSealed(t *testing.T) {
	data, path := runtime.Must(os.ReadFile("testdata/v1.replay")), filepath.Join(t.TempDir(), "run.replay")
	if err := os.WriteFile(path, data[:len(data)/4], 0o666); err != nil {
		t.Fatal(err)
	}
	r := runtime.Must(Open(path))
	defer r.Close() //nolint:errcheck // it is only read
	if err := os.WriteFile(path, data[:len(data)-20], 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := runtime.Must(r.Grown()).At(0, 12999)
	if err := errors.Join(err, Seal(path)); err != nil {
		t.Fatal(err)
	}
	if tickCount, err := openTestFile(path).Verify(); tickCount != 13000 || err != nil {
		t.Errorf("%d ticks verified: %v", tickCount, err)
	}
}
