package scenario

import (
	"errors"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/sample"
	"github.com/bridle/bridle/runtime"
)

func readCourierFile(extension string) string {
	return string(runtime.Must(os.ReadFile("../../examples/courier/courier." + extension)))
}

func TestGeneratedScenariosPassWithTheSameCoverage(t *testing.T) {
	sources := []string{`agent a
enum Sky { clear, unknown }
fact sky: Sky
action wait
action go uses legs
fallback wait
goal BLIND when not known(sky) { go }
goal GUESS when sky == unknown and since(sky==clear)==3 { go }`, `agent b
fact n: int 0..9
param pace: int 1..3 = 1
state heat: int 0..9 = 0 next default(n, heat)
action wait
action go uses legs
fallback wait
goal JOB when heat > pace sequence { a: go timeout 3 retry 1, repeat 2 { b: go when n > 4, c: go for pace } }
goal IDLE when n < 9 random { a: go, b: go weight 9, c: go when n > 0 }`}
	for seed := range uint64(40) {
		sources = append(sources, sample.Policy(rand.New(rand.NewPCG(seed, 8)), sample.Medium, 0))
	}
	for _, source := range sources {
		policy, err := runtime.Load("drawn", source)
		if err != nil && !slices.Contains(sources[:2], source) {
			continue
		}
		generatedCoverage, actualCoverage := NewCoverage(policy), NewCoverage(policy)
		text := runtime.Must(Generate(policy, generatedCoverage))
		results, err := Run(policy, core.Source{Text: text}, actualCoverage)
		for _, result := range results {
			if !result.Passed {
				err = result.Failure
			}
		}
		if err != nil || len(actualCoverage.ListUncovered()) != len(generatedCoverage.ListUncovered()) {
			t.Fatalf("%v, with %d cases open in place of %d\n%s\n%s", err, len(actualCoverage.ListUncovered()), len(generatedCoverage.ListUncovered()), source, text)
		}
	}
}

func TestAScenarioErrorNamesItsCause(t *testing.T) {
	policy := runtime.Must(runtime.Load("courier", readCourierFile("bridle")))
	for line, expected := range map[string]string{
		"set person = 1,5":                    "with a point and no comma",
		"set person = 1,5, battery = 3":       "with a point and no comma",
		"expect action drive(speed: 1,5)":     "with a point and no comma",
		"Set battery = 5":                     "lower case: write set",
		"set carrying = TRUE":                 "lower case: write true",
		"set Battery = 5":                     "did you mean battery? Letter case matters",
		"set zone = Dock":                     "did you mean dock? Letter case matters",
		"expect deliver":                      "did you mean DELIVER? Letter case matters",
		"order ‘halt’":                        `put a phrase between " and "`,
		"set parcels = [{ id: 1, id: 2 }]":    "id is given twice",
		"expect not FETCH for 10000":          "id cannot be 10000",
		"tick 10000001":                       "from 1 to 10000000",
		strings.Repeat("#", core.MaxSource+1): "larger than 8 MiB",
	} {
		_, err := Run(policy, core.Source{Text: "scenario \"s\"\n" + line}, NewCoverage(policy))
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.40s gives %v, expected %q", line, err, expected)
		}
	}
}

func FuzzScenarios(f *testing.F) {
	policy, longTickPattern := runtime.Must(runtime.Load("courier", readCourierFile("bridle"))), regexp.MustCompile(`tick\D*\d{4}`)
	f.Add(readCourierFile("scenarios"), []byte{})
	f.Add(runtime.Must(Generate(policy, NewCoverage(policy))), []byte{})
	f.Add(`scenario "past"
after doing FETCH.lift for 7, done FETCH, failed WARN, since(person < 3) = 4
set parcels = [{ id: 7, distance: unknown, zone: dock }], person = unknown
outcome done WARN
order "dance" refused
tick 3
expect not FETCH.drive for 7
expect not admissible YIELD, CHARGE
expect refusal no_evidence
expect action drive(speed: unknown)`, []byte{})
	f.Fuzz(func(t *testing.T, text string, edits []byte) {
		text = sample.Edit(text, edits)
		if longTickPattern.MatchString(text) {
			return
		}
		results, err := Run(policy, core.Decode("fuzz", text), NewCoverage(policy))
		if _, hasPosition := errors.AsType[core.Problems](err); err != nil && !hasPosition {
			t.Fatal(err)
		}
		for _, result := range results {
			if !result.Passed && (result.Failure.Line < 1 || result.Failure.Hint == "") {
				t.Fatalf("%+v has no place or no hint", result.Failure)
			}
		}
	})
}
