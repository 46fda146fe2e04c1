package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bridle/bridle/bench/handwritten"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// realPolicy is a policy of testdata, on the facts of a recording, beside the same rules in Go and in Lua.
type realPolicy struct {
	name                string
	facts               []json.RawMessage // of each tick
	admissible          []uint64          // on each tick, as Bridle finds it
	bridle, handwritten decider
}

var realPolicyLoaders = map[string]func(testing.TB) realPolicy{
	"fighter": func(tb testing.TB) realPolicy {
		return loadRealPolicy(tb, "fighter", "testdata/e1m5.replay", handwritten.NewFighter().Tick)
	},
	"warehouse": func(tb testing.TB) realPolicy {
		return loadRealPolicy(tb, "warehouse", "testdata/warehouse.replay", handwritten.NewPicker().Tick)
	},
	"courier": func(tb testing.TB) realPolicy {
		return loadRealPolicy(tb, "courier", recordCourier(tb), handwritten.NewCourier().Tick)
	},
}

func readRecordedFacts(tb testing.TB, path string) (all []json.RawMessage) {
	recording := runtime.Must(replays.Open(path))
	var exported bytes.Buffer
	check(tb, recording.ExportJSONL(0, &exported))
	check(tb, recording.Close())
	for line := range bytes.Lines(exported.Bytes()) {
		var answer struct{ Facts json.RawMessage }
		check(tb, json.Unmarshal(line, &answer))
		all = append(all, answer.Facts)
	}
	return all
}

func loadPolicyFile(name string) *runtime.Policy {
	return runtime.Must(runtime.Load(name, runtime.Must(os.ReadFile(filepath.Join("testdata", name+".bridle")))))
}

// loadRealPolicy fails unless tickByHand gives Bridle's admissible set on every tick.
func loadRealPolicy[T any](tb testing.TB, name, recording string, tickByHand func(*T) uint64) realPolicy {
	p := realPolicy{name: name, facts: readRecordedFacts(tb, recording)}
	policy := loadPolicyFile(name)
	agent, binding, ticks := policy.NewAgent(), runtime.Must(runtime.Bind[T](policy)), make([]T, len(p.facts))
	p.bridle = func(tick int) uint64 { return getAdmissibleMask(binding.Tick(agent, &ticks[tick])) }
	p.handwritten = func(tick int) uint64 { return tickByHand(&ticks[tick]) }
	for tick, facts := range p.facts {
		check(tb, json.Unmarshal(facts, &ticks[tick]))
		p.admissible = append(p.admissible, p.bridle(tick))
		if got := p.handwritten(tick); got != p.admissible[tick] {
			tb.Fatalf("tick %d of %s, on %s: Go admits %b, and Bridle %b", tick, name, facts, got, p.admissible[tick])
		}
	}
	return p
}

// measure returns the median time of a tick, over passes through the recording, as the Lua scripts do.
func (p realPolicy) measure(decide decider) measurement {
	pass := newTimer(len(p.facts), func() {
		for tick := range p.facts {
			decide(tick)
		}
	})
	return func() float64 {
		times := make([]float64, 41)
		for i := range times {
			times[i] = pass()
		}
		return median(times)
	}
}

func formatLua(value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if value[key] != nil {
				parts = append(parts, key+"="+formatLua(value[key]))
			}
		}
	case []any:
		for _, item := range value {
			parts = append(parts, formatLua(item))
		}
	default:
		return string(runtime.Must(json.Marshal(value)))
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// measureLuaJIT runs the policy's script, which fails unless it gives Bridle's admissible set on every tick.
func (p realPolicy) measureLuaJIT(tb testing.TB) measurement {
	luajit, path := need.Program(tb, "luajit"), filepath.Join(tb.TempDir(), "ticks.lua")
	var tables bytes.Buffer
	for tick, text := range p.facts {
		var facts map[string]any
		check(tb, json.Unmarshal(text, &facts))
		facts["expected"] = p.admissible[tick]
		fmt.Fprintln(&tables, formatLua(facts))
	}
	check(tb, os.WriteFile(path, tables.Bytes(), 0o600))
	return func() float64 {
		command := exec.Command(luajit, p.name+".lua", path)
		command.Dir = "testdata"
		output, err := command.CombinedOutput()
		if err != nil {
			tb.Fatalf("%v: %s", err, output)
		}
		return runtime.Must(strconv.ParseFloat(strings.TrimSpace(string(output)), 64))
	}
}

func TestThePeersAgreeOnTheRealPolicies(t *testing.T) {
	for name, load := range realPolicyLoaders {
		t.Run(name, func(t *testing.T) {
			p := load(t)
			if distinct := len(slices.Compact(slices.Sorted(slices.Values(p.admissible)))); distinct < 5 {
				t.Errorf("the recording has only %d admissible sets", distinct)
			}
			if allocations := testing.AllocsPerRun(1, func() { p.measure(p.bridle)() }); allocations > 10 {
				t.Errorf("41 passes allocated %v times", allocations)
			}
			p.measureLuaJIT(t)()
		})
	}
}

// BenchmarkPolicy divides the time of the first engine in each name by that of the second.
func BenchmarkPolicy(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(realPolicyLoaders)) {
		p := realPolicyLoaders[name](b)
		b.Run(name+"/luajit:bridle", func(b *testing.B) { compare(b, "ratio", p.measureLuaJIT(b), p.measure(p.bridle)) })
		b.Run(name+"/bridle:go", func(b *testing.B) { compare(b, "ratio", p.measure(p.bridle), p.measure(p.handwritten)) })
	}
}
