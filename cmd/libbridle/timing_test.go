package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// nullValue encodes null in a vector. The programs in testdata use the same value.
const nullValue = -9999

// benchmarkCase is one benchmark configuration. A vector holds the integers, the booleans, and the objects of the list "seen".
type benchmarkCase struct {
	workload.Workload
	name           string
	rules          string // inserted before the workload's declarations
	orders         []string
	objects        int
	unknownPercent int // in percent
	recorded       bool
	maxRatios      map[string]float64
}

func listBenchmarkCases() []benchmarkCase {
	const steer = "action steer(speed: int -9999..9999, turn: decimal -99.0..99.0) uses wheels\n"
	small, maxRatios := workload.Small(), map[string]float64{"c/go": 3, "py-bound/py-empty": 6}
	ordered := benchmarkCase{Workload: small, name: "orders"}
	for i := range 200 {
		ordered.rules += fmt.Sprintf("order \"rule r%d\" forbids work when N%d == %[1]d\n", i, 1+3*(i%5))
		ordered.orders = append(ordered.orders, fmt.Sprint("rule r", i))
	}
	return []benchmarkCase{
		{Workload: small, name: "small", maxRatios: maxRatios},
		{Workload: small, name: "arithmetic", maxRatios: map[string]float64{"c/go": 3, "py-bound/py-empty": 7}, rules: steer + "goal STEER { steer(speed: N2 + 3 * N1 - N0, turn: (N1 - N4) / 20.0) }\n"},
		{Workload: small, name: "list", objects: 16, rules: steer + "fact seen: list 16 key id { id: int 0..99, distance: int 0..999 }\n" +
			"goal CHASE for s in seen by min s.distance { steer(speed: s.distance, turn: 0) when s.distance > N0 }\n"},
		{Workload: small, name: "unknown", unknownPercent: 5},
		ordered,
		{Workload: small, name: "memory", rules: "learn from bump within 20 by B0\n"},
		{Workload: small, name: "recorded", recorded: true},
		{Workload: workload.Large(), name: "large"},
	}
}

func (l benchmarkCase) generateVectors() [][]int {
	rng, vectors := rand.New(rand.NewPCG(9, 9)), l.Random()
	for i, vector := range vectors {
		for fact := range vector {
			if rng.IntN(100) < l.unknownPercent {
				vector[fact] = nullValue
			}
		}
		for id := range l.objects {
			vectors[i] = append(vectors[i], id, rng.IntN(1000))
		}
	}
	return vectors
}

// BenchmarkHosts times a tick from Go, C and Python: giving the facts, deciding, and reading an argument.
// Each iteration is a round in which each host gives the best of its passes over the vectors.
func BenchmarkHosts(b *testing.B) {
	program := compileProgram(b, "testdata/timing.c")
	for _, l := range listBenchmarkCases() {
		b.Run(l.name, func(b *testing.B) {
			rounds := map[string][]float64{}
			for b.Loop() {
				times := l.measureRound(b, program)
				for hostAPI, nanoseconds := range times {
					rounds[hostAPI+"-ns"] = append(rounds[hostAPI+"-ns"], nanoseconds)
				}
				for hostAPI, base := range map[string]string{"c": "go", "py-bound": "py-empty", "py-named": "py-empty"} {
					rounds[hostAPI+"/"+base] = append(rounds[hostAPI+"/"+base], times[hostAPI]/times[base])
				}
			}
			b.ReportMetric(0, "ns/op")
			for unit, values := range rounds {
				median := slices.Sorted(slices.Values(values))[len(values)/2]
				b.ReportMetric(median, unit)
				if l.maxRatios[unit] > 0 && median > l.maxRatios[unit] {
					b.Errorf("%s is %.1f, and should be at most %.0f", unit, median, l.maxRatios[unit])
				}
			}
		})
	}
}

// measureRound returns the nanoseconds that a tick takes through each host API.
func (l benchmarkCase) measureRound(b *testing.B, program string) map[string]float64 {
	header, rest, _ := strings.Cut(l.Policy(""), "\n")
	source, path, recording := header+"\n"+l.rules+rest, filepath.Join(b.TempDir(), "load.bridle"), ""
	runtime.Must(path, os.WriteFile(path, []byte(source), 0o600))
	agent, orders := runtime.Must(runtime.Load(path, source)).NewAgent(), slices.Concat(workload.Orders, l.orders)
	for _, order := range orders {
		runtime.Must(order, agent.Order(order).Err())
	}
	if l.recorded {
		recording = path + ".replay"
		writer := runtime.Must(replays.Create(path+".go.replay", false))
		runtime.Must(writer, writer.Record("go", agent))
		defer func() { runtime.Must(writer, writer.Close()) }()
	}
	vectors, input := l.generateVectors(), new(strings.Builder)
	for _, vector := range vectors {
		fmt.Fprintln(input, strings.Trim(fmt.Sprint(vector), "[]"))
	}
	goNanoseconds, expected := timeTicks(l.newGoTicker(agent), vectors)
	times := map[string]float64{"go": goNanoseconds}
	args := append([]string{path, fmt.Sprint(l.Ints), fmt.Sprint(len(l.Facts) - l.Ints), fmt.Sprint(l.objects), recording}, orders...)
	hostOutput := runCommand(b, newCommand(b, program, args...), input.String()) +
		runCommand(b, newPythonCommand(b, append([]string{"testdata/timing.py"}, args...)...), input.String())
	for line := range strings.Lines(hostOutput) {
		hostAPI, nanoseconds, sum := "", 0.0, int64(0)
		runtime.Must(fmt.Sscan(line, &hostAPI, &nanoseconds, &sum))
		times[hostAPI] = nanoseconds
		if sum != expected && hostAPI != "py-empty" {
			b.Fatalf("the speeds add up to %d in %s, and to %d in Go", sum, hostAPI, expected)
		}
	}
	return times
}

func timeTicks(tick func([]int) int64, vectors [][]int) (nanoseconds float64, sum int64) {
	const passes = 20
	nanoseconds = math.Inf(1)
	for range passes {
		start := time.Now()
		sum = 0
		for _, vector := range vectors {
			sum += tick(vector)
		}
		nanoseconds = min(nanoseconds, float64(time.Since(start))/float64(len(vectors)))
	}
	return nanoseconds, sum
}

func (l benchmarkCase) newGoTicker(agent *runtime.Agent) func(vector []int) int64 {
	type object struct{ ID, Distance int }
	var ints []runtime.Int
	var bools []runtime.Bool
	for _, fact := range l.Facts {
		if fact.Bool {
			bools = append(bools, runtime.Must(agent.Policy().Bool(fact.Name)))
		} else {
			ints = append(ints, runtime.Must(agent.Policy().Int(fact.Name)))
		}
	}
	var list runtime.List[object]
	seen := make([]object, l.objects)
	if l.objects > 0 {
		list = runtime.Must(runtime.BindList[object](agent.Policy(), "seen"))
	}
	return func(vector []int) int64 {
		for i, v := range vector[:len(ints)] {
			if v != nullValue {
				ints[i].Set(agent, v)
			}
		}
		for i, v := range vector[len(ints):][:len(bools)] {
			if v != nullValue {
				bools[i].Set(agent, v != 0)
			}
		}
		if rest := vector[len(ints)+len(bools):]; len(seen) > 0 {
			for i := range seen {
				seen[i] = object{rest[2*i], rest[2*i+1]}
			}
			list.Set(agent, seen)
		}
		if args := runtime.Must(agent.Tick()).Command().Values; len(args) > 0 {
			return args[0]
		}
		return 0
	}
}
