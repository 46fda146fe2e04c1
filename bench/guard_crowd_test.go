//go:build unix

package bench

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/examples/stealth/world"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

const (
	guardTickCount = 600
)

var stealthFiles = os.DirFS(filepath.Join("..", "examples", "stealth"))

// guardInput is the input of one guard on one tick, with the status of the command that it chose.
type guardInput struct {
	facts  world.GuardFacts
	status actuators.Status
}

func (input guardInput) clone() guardInput {
	facts := &input.facts
	facts.Enemies, facts.Noises, facts.Covers = slices.Clone(facts.Enemies), slices.Clone(facts.Noises), slices.Clone(facts.Covers)
	return input
}

// guardTrace is the record of one guard in one mission.
type guardTrace struct {
	name      string
	seed      uint64
	params    map[string]int
	inputs    []guardInput
	decisions []string
}

// guardCrowd is a workload of guards, each of which replays one trace.
type guardCrowd struct {
	policy       *runtime.Policy
	binding      runtime.Binding[world.GuardFacts]
	traces       []*guardTrace
	traceIndexes []int          // by guard
	inputs       [][]guardInput // by tick, then by trace
}

func formatDecision(decision runtime.Decision) string {
	var text strings.Builder
	for _, command := range decision.Commands() {
		fmt.Fprintf(&text, "%s %s;", command.Goal, command)
	}
	return text.String()
}

// recordMission plays one mission, and returns the traces of the plain guards that survive it.
func recordMission(tb testing.TB, policies *world.Policies, seed uint64) (traces []*guardTrace) {
	w := runtime.Must(world.New(policies, world.Options{Seed: seed, IsAutoplay: true}))
	if seed%2 == 0 {
		check(tb, w.OrderSquad("follow me"))
	}
	for _, guard := range w.Guards {
		traces = append(traces, &guardTrace{name: guard.Name(), seed: seed, params: guard.Params})
	}
	for range guardTickCount {
		for range world.StepsPerTick {
			check(tb, w.Step(world.Input{}))
		}
		for i, guard := range w.Guards {
			if guard.Role != world.Guard || !guard.IsAlive() {
				continue
			}
			decision, _ := guard.Agent.LastDecision()
			traces[i].inputs = append(traces[i].inputs, guardInput{guard.Facts, guard.Status}.clone())
			traces[i].decisions = append(traces[i].decisions, formatDecision(decision))
		}
	}
	return slices.DeleteFunc(traces, func(trace *guardTrace) bool { return len(trace.inputs) < guardTickCount })
}

// newGuardCrowd records traceCount traces. The first guards get one each, and the others a random one.
func newGuardCrowd(tb testing.TB, guardCount, traceCount int) *guardCrowd {
	c := &guardCrowd{policy: runtime.Must(runtime.LoadFS(stealthFiles, "guard.bridle"))}
	c.binding = runtime.Must(runtime.Bind[world.GuardFacts](c.policy))
	policies := runtime.Must(world.LoadPolicies(stealthFiles))
	for seed := uint64(0); len(c.traces) < traceCount; seed++ {
		c.traces = append(c.traces, recordMission(tb, policies, seed)...)
	}
	c.traces = c.traces[:traceCount]
	rng := rand.New(rand.NewPCG(1, 2))
	c.traceIndexes = rng.Perm(traceCount)
	for len(c.traceIndexes) < guardCount {
		c.traceIndexes = append(c.traceIndexes, rng.IntN(traceCount))
	}
	// Each tick's inputs are copied to adjacent memory, as those of the Lua script are.
	for tick := range guardTickCount {
		inputs := make([]guardInput, traceCount)
		for i, trace := range c.traces {
			inputs[i] = trace.inputs[tick].clone()
		}
		c.inputs = append(c.inputs, inputs)
	}
	return c
}

func (c *guardCrowd) newAgents(tb testing.TB) []*runtime.Agent {
	agents := make([]*runtime.Agent, len(c.traceIndexes))
	for i, traceIndex := range c.traceIndexes {
		trace := c.traces[traceIndex]
		agents[i] = c.policy.NewAgent()
		agents[i].SetSeed(trace.seed, trace.name)
		for _, name := range slices.Sorted(maps.Keys(trace.params)) {
			check(tb, agents[i].SetParam(name, trace.params[name]))
		}
	}
	return agents
}

// replay runs every tick of every agent. If onDecision is not nil, it gets each decision.
func (c *guardCrowd) replay(agents []*runtime.Agent, onDecision func(trace *guardTrace, tick int, decision runtime.Decision)) {
	for tick, inputs := range c.inputs {
		for i, agent := range agents {
			input := &inputs[c.traceIndexes[i]]
			decision := runtime.Must(c.binding.Tick(agent, &input.facts))
			if onDecision != nil {
				onDecision(c.traces[c.traceIndexes[i]], tick, decision)
			}
			switch input.status {
			case actuators.Done:
				agent.Outcome("done")
			case actuators.Failed:
				agent.Outcome("failed")
			default:
			}
		}
	}
}

// checkDecisions fails unless a replay of each trace makes the decisions of the game.
func (c *guardCrowd) checkDecisions(tb testing.TB) {
	c.replay(c.newAgents(tb)[:len(c.traces)], func(trace *guardTrace, tick int, decision runtime.Decision) {
		if actual := formatDecision(decision); actual != trace.decisions[tick] {
			tb.Fatalf("%s of seed %d, tick %d: the replay decides %s but the game %s", trace.name, trace.seed, tick, actual, trace.decisions[tick])
		}
	})
}

// readCPUTime returns the CPU time of the process in nanoseconds. The Lua script's os.clock measures the same.
func readCPUTime(tb testing.TB) float64 {
	var usage syscall.Rusage
	check(tb, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano() + usage.Stime.Nano())
}

// measureBridle replays new agents. It returns the nanoseconds per tick of a guard, and the live bytes per guard afterwards.
func (c *guardCrowd) measureBridle(tb testing.TB) (nanoseconds, bytesPerGuard float64) {
	heapBefore := measureLiveHeap()
	agents := c.newAgents(tb)
	start := readCPUTime(tb)
	c.replay(agents, nil)
	nanoseconds = (readCPUTime(tb) - start) / float64(len(agents)*guardTickCount)
	bytesPerGuard = (measureLiveHeap() - heapBefore) / float64(len(agents))
	goruntime.KeepAlive(agents)
	goruntime.KeepAlive(c)
	return nanoseconds, bytesPerGuard
}

func formatLuaList[T any](items []T, formatItem func(index int, item T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = formatItem(i, item)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func formatLuaLocation(_ int, l world.Location) string {
	return fmt.Sprintf("{x=%d,y=%d,distance=%d}", l.X, l.Y, l.Distance)
}

func formatLuaNoise(_ int, n world.Noise) string {
	return fmt.Sprintf("{x=%d,y=%d,distance=%d,is_alarm=%t}", n.X, n.Y, n.Distance, n.IsAlarm)
}

// writeLuaInputs writes the file that guard_crowd.lua reads, and returns its path.
func (c *guardCrowd) writeLuaInputs(tb testing.TB) string {
	luaStatuses := map[actuators.Status]int{actuators.Done: 1, actuators.Failed: 2, actuators.Running: 3}
	var text bytes.Buffer
	fmt.Fprintln(&text, formatLuaList(c.traces, func(_ int, t *guardTrace) string {
		return fmt.Sprintf("{seed=%dULL,start_x=%d,start_y=%d,end_x=%d,end_y=%d}",
			core.HashValues(t.seed, t.name), t.params["start_x"], t.params["start_y"], t.params["end_x"], t.params["end_y"])
	}))
	fmt.Fprintln(&text, formatLuaList(c.traceIndexes, func(_, traceIndex int) string { return fmt.Sprint(traceIndex + 1) }))
	for tick, inputs := range c.inputs {
		fmt.Fprintln(&text, formatLuaList(inputs, func(i int, input guardInput) string {
			return fmt.Sprintf("{health=%d,enemies=%s,noises=%s,covers=%s,status=%d,expected=%q}", input.facts.Health,
				formatLuaList(input.facts.Enemies, formatLuaLocation), formatLuaList(input.facts.Noises, formatLuaNoise),
				formatLuaList(input.facts.Covers, formatLuaLocation), luaStatuses[input.status], c.traces[i].decisions[tick])
		}))
	}
	path := filepath.Join(tb.TempDir(), "inputs.lua")
	check(tb, os.WriteFile(path, text.Bytes(), 0o600))
	return path
}

// measureGuardTree runs the behaviour tree on the inputs at path. It fails unless the tree makes the decisions of the game.
func measureGuardTree(tb testing.TB, path string) (nanoseconds, bytesPerGuard float64) {
	command := exec.Command(need.Program(tb, "luajit"), "guard_crowd.lua", path)
	command.Dir = "testdata"
	output, err := command.CombinedOutput()
	if err == nil {
		_, err = fmt.Sscan(string(output), &nanoseconds, &bytesPerGuard)
	}
	if err != nil {
		tb.Fatalf("%v: %s", err, output)
	}
	return nanoseconds, bytesPerGuard
}

func TestGuardCrowd(t *testing.T) {
	c := newGuardCrowd(t, 500, 80)
	t.Run("traces cover every behaviour", func(t *testing.T) {
		for _, expected := range []string{
			"TAKE_COVER move", "TAKE_COVER bandage", "ATTACK aim", "ATTACK fire", "CHASE", "WATCH", "SEARCH move", "SEARCH turn",
			"GIVE_UP", "yawn", "smoke", "PATROL move", "PATROL turn", "CALL_HELP",
		} {
			if !slices.ContainsFunc(c.traces, func(trace *guardTrace) bool { return strings.Contains(strings.Join(trace.decisions, ""), expected) }) {
				t.Errorf("no decision contains %q", expected)
			}
		}
	})
	t.Run("replay decides as the game", func(t *testing.T) { c.checkDecisions(t) })
	t.Run("behaviour tree decides as the game", func(t *testing.T) { measureGuardTree(t, c.writeLuaInputs(t)) })
}

// BenchmarkGuardCrowd divides the time of a guard's tick in LuaJIT by that in Bridle, in a crowd of 10,000.
func BenchmarkGuardCrowd(b *testing.B) {
	c := newGuardCrowd(b, 10_000, 250)
	c.checkDecisions(b)
	var bridleBytes, luaBytes float64
	measureBridle := func() (nanoseconds float64) {
		nanoseconds, bridleBytes = c.measureBridle(b)
		return nanoseconds
	}
	b.Run("luajit:bridle", func(b *testing.B) {
		path := c.writeLuaInputs(b)
		compare(b, "ratio", func() (nanoseconds float64) {
			nanoseconds, luaBytes = measureGuardTree(b, path)
			return nanoseconds
		}, measureBridle)
		b.ReportMetric(bridleBytes, "bytes/agent")
		b.ReportMetric(luaBytes, "lua-bytes/agent")
	})
	// For profiles.
	b.Run("alone", func(b *testing.B) {
		var times []float64
		for b.Loop() {
			times = append(times, measureBridle())
		}
		b.ReportMetric(median(times), "ns/op")
		b.ReportMetric(bridleBytes, "bytes/agent")
	})
}
