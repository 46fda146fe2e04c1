package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/runtime"
)

// values is one tick's facts, or one object's fields.
type values = map[string]any

// TestAllHostsGiveTheSameAnswers gives the same facts to "bridle run", Go, C and Python.
func TestAllHostsGiveTheSameAnswers(t *testing.T) {
	program, bridle := compileProgram(t, "testdata/host.c"), filepath.Join(t.TempDir(), "bridle")
	runCommand(t, newCommand(t, "go", "build", "-o", bridle, "../bridle"), "")
	courier := filepath.Join(repositoryRoot, "examples/courier/courier.bridle")
	for name, c := range map[string]struct {
		policy   string
		ticks    []values
		illTyped bool // Go's handles cannot be given such values
	}{
		"small":       {writeSmallPolicy(t), generateSmallTicks(), false},
		"courier":     {courier, generateCourierTicks(false), false},
		"wrong types": {courier, generateCourierTicks(true), true},
	} {
		t.Run(name, func(t *testing.T) {
			var lines, readings strings.Builder
			for _, tick := range c.ticks {
				fmt.Fprintf(&lines, "%s\n", runtime.Must(json.Marshal(tick)))
				fmt.Fprintf(&readings, "%stick - -\n", formatReadings("", tick))
			}
			expected := slices.Collect(strings.Lines(runCommand(t, newCommand(t, bridle, "run", c.policy), lines.String())))
			if !c.illTyped {
				assertSameAnswers(t, "Go", runInGo(c.policy, c.ticks), expected)
			}
			assertSameAnswers(t, "Python", slices.Collect(strings.Lines(runCommand(t, newPythonCommand(t, "testdata/host.py", c.policy), lines.String()))), expected)
			var answers []string
			for pair := range slices.Chunk(slices.Collect(strings.Lines(runCommand(t, newCommand(t, program, c.policy), readings.String()))), 2) {
				answers = append(answers, pair[0])
				if !reflect.DeepEqual(parseCommands(pair[0]), parseCommands(pair[1])) {
					t.Fatalf("C's structs hold\n%sand its JSON\n%s", pair[1], pair[0])
				}
			}
			assertSameAnswers(t, "C", answers, expected)
		})
	}
}

func assertSameAnswers(t *testing.T, host string, actual, expected []string) {
	t.Helper()
	if len(actual) != len(expected) || len(actual) == 0 {
		t.Fatalf("%s gives %d answers, and bridle run %d", host, len(actual), len(expected))
	}
	for i := range expected {
		if actual[i] != expected[i] {
			t.Fatalf("%s answers\n%sand bridle run\n%s", host, actual[i], expected[i])
		}
	}
}

type commands struct {
	Tick, Activation     int
	Started, Halted      []int
	Goal, Option, Action string
	Object               any
	Args                 values
	Alongside            []commands
}

func parseCommands(line string) (c commands) {
	return *runtime.Must(&c, json.Unmarshal([]byte(line), &c))
}

func writeSmallPolicy(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "small.bridle")
	return runtime.Must(path, os.WriteFile(path, []byte(workload.Small().Policy("")), 0o600))
}

func generateSmallTicks() (ticks []values) {
	w := workload.Small()
	for _, vector := range w.Random() {
		tick := values{}
		for i, fact := range w.Facts {
			tick[fact.Name] = vector[i]
			if fact.Bool {
				tick[fact.Name] = vector[i] != 0
			}
		}
		ticks = append(ticks, tick)
	}
	ticks[0]["orders"], ticks[100]["orders"] = workload.Orders[0], workload.Orders[1]
	return ticks
}

// generateCourierTicks has facts that are missing, null, out of range, over capacity, and at a rounding boundary.
func generateCourierTicks(wrongTypes bool) (ticks []values) {
	rng := rand.New(rand.NewPCG(6, 6))
	pick := func(from ...any) any { return from[rng.IntN(len(from))] }
	for range 5000 {
		parcels := []values{}
		for id := range []int{0, 1, 2, 3, 3, 16, 17}[rng.IntN(7)] {
			parcels = append(parcels, values{"id": id, "distance": 10 * rng.IntN(52), "zone": pick("floor", "dock", "freezer")})
		}
		tick := values{
			"battery": rng.IntN(105), "carrying": rng.IntN(2) == 0, "parcels": parcels,
			"zone":   pick("floor", "dock", "freezer", "Dock", "roof"),
			"person": pick(1.495, 1.485, 1e300, -0.25, 60*rng.Float64(), 6*rng.Float64()),
		}
		name := []string{"battery", "carrying", "zone", "person", "parcels"}[rng.IntN(5)]
		switch rng.IntN(16) {
		case 0:
			delete(tick, name)
		case 1:
			tick[name] = nil
		case 2:
			tick["orders"] = pick("halt", "cancel all", "cancel all", "keep under 0.75", "stay out of freezer", "fetch first", "dance")
		case 3:
			tick["outcome"] = pick("bump", "done", "failed WARN")
		case 4, 5, 6, 7:
			delete(tick, "parcels")
		}
		if wrongTypes && rng.IntN(3) == 0 {
			tick[name] = pick(true, 1, 0, 20.5, 1<<62, "80", []values{}, []values{{"id": true}}, []values{{"id": 1, "zone": "dock"}})
		}
		ticks = append(ticks, tick)
	}
	return ticks
}

// formatReadings writes values as testdata/host.c reads them.
func formatReadings(prefix string, input values) (text string) {
	for _, name := range slices.Sorted(maps.Keys(input)) {
		objects, isList := input[name].([]values)
		if !isList {
			text += fmt.Sprintf("%[1]T %[2]s %[1]v\n", input[name], prefix+name)
			continue
		}
		text += "list " + name + " -\n"
		for i := 0; i < len(objects) && name == "parcels"; i++ {
			text += "object parcels -\n" + formatReadings("parcels.", objects[i])
		}
	}
	return text
}

func runInGo(path string, ticks []values) (answers []string) {
	policy := runtime.Must(runtime.Load(path, runtime.Must(os.ReadFile(path))))
	agent := policy.NewAgent()
	for _, tick := range ticks {
		for name, value := range tick {
			setInGo(agent, name, value)
		}
		answers = append(answers, string(wire.AppendAnswer(nil, runtime.Must(agent.Tick()), false)))
	}
	return answers
}

func setInGo(agent *runtime.Agent, name string, value any) {
	type parcel struct {
		ID, Distance int
		Zone         string
	}
	p := agent.Policy()
	switch v := value.(type) {
	case int:
		runtime.Must(p.Int(name)).Set(agent, v)
	case float64:
		runtime.Must(p.Float(name)).Set(agent, v)
	case bool:
		runtime.Must(p.Bool(name)).Set(agent, v)
	case []values:
		var parcels []parcel
		runtime.Must(runtime.BindList[parcel](p, name)).Set(agent, *runtime.Must(&parcels, json.Unmarshal(runtime.Must(json.Marshal(v)), &parcels)))
	case string:
		map[string]func(){
			"orders":  func() { agent.Order(v) },
			"outcome": func() { agent.Outcome(v) },
			"zone":    func() { runtime.Must(p.Enum(name)).Set(agent, v) },
		}[name]()
	case nil:
		map[string]func(*runtime.Agent){
			"battery": runtime.Must(p.Int("battery")).Forget, "carrying": runtime.Must(p.Bool("carrying")).Forget,
			"zone": runtime.Must(p.Enum("zone")).Forget, "person": runtime.Must(p.Float("person")).Forget,
			"parcels": runtime.Must(runtime.BindList[parcel](p, "parcels")).Forget,
		}[name](agent)
	}
}
