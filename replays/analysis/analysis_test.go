package analysis

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/sample"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

var seedCount = flag.Uint64("seeds", 9, "the number of random policies")

var courierSource = string(runtime.Must(os.ReadFile("../../examples/courier/courier.bridle")))

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openBytes(data []byte) *replays.Recording {
	return runtime.Must(replays.NewRecording(bytes.NewReader(data), int64(len(data))))
}

// recordAgents records agentCount agents of source for tickCount ticks. It calls prepareTick before each tick of each.
func recordAgents(t testing.TB, source string, agentCount, tickCount int, prepareTick func(*runtime.Agent)) []byte {
	var file bytes.Buffer
	w, policy := replays.NewWriter(&file), runtime.Must(runtime.LoadUnproven("test.bridle", source))
	agents := make([]*runtime.Agent, agentCount)
	for i := range agents {
		agents[i] = policy.NewAgent()
		requireNoError(t, w.Record(fmt.Sprint("r", i), agents[i]))
	}
	for range tickCount {
		for _, agent := range agents {
			prepareTick(agent)
			runtime.Must(agent.Tick())
		}
	}
	requireNoError(t, w.Close())
	return file.Bytes()
}

// newRandomInput returns a prepareTick with random readings, orders and outcomes.
func newRandomInput(rng *rand.Rand, orders []string) func(*runtime.Agent) {
	return func(agent *runtime.Agent) {
		sample.Readings(rng, agent.Policy().Program(), agent.Readings())
		switch n := rng.IntN(100); {
		case n < 2:
			agent.Order(orders[rng.IntN(len(orders))])
		case n < 10:
			agent.Outcome([]string{"bump", "done", "failed"}[rng.IntN(3)])
		case n == 10:
			agent.Abstain("the sensors are silent")
		}
	}
}

// exportedTick is a line of ExportJSONL.
type exportedTick struct {
	Tick       int64
	Goal       string
	Admissible []string
	Alongside  []struct{ Goal string }
	Refusals   []struct{ Stage, Reason, Subject string }
	Facts      map[string]any
}

func exportTicks(t *testing.T, r *replays.Recording, track int) (ticks []exportedTick) {
	var exported bytes.Buffer
	requireNoError(t, r.ExportJSONL(track, &exported))
	for line := range bytes.Lines(exported.Bytes()) {
		var tick exportedTick
		requireNoError(t, json.Unmarshal(line, &tick))
		ticks = append(ticks, tick)
	}
	return ticks
}

// listRanges is the reference for Find: it returns the ranges of the indexes of ticks that satisfy isTrue.
func listRanges(agent string, ticks []exportedTick, isTrue func(i int) bool) (ranges []Range) {
	for i, tick := range ticks {
		switch last := len(ranges) - 1; {
		case !isTrue(i):
		case last >= 0 && ranges[last].To == tick.Tick-1:
			ranges[last].To++
		default:
			ranges = append(ranges, Range{Agent: agent, From: tick.Tick, To: tick.Tick})
		}
	}
	return ranges
}

func findRanges(t *testing.T, r *replays.Recording, condition string) (ranges []Range, err error) {
	err = Find(t.Context(), r, AllTracks, condition, func(found Range) bool {
		ranges = append(ranges, found)
		return true
	})
	return ranges, err
}

func TestFindAgreesWithTheExport(t *testing.T) {
	prepareTick := newRandomInput(rand.New(rand.NewPCG(1, 2)), []string{"halt", "cancel all", "fetch first"})
	swapped := runtime.Must(runtime.Load("swapped.bridle", "fact spare: bool\n"+courierSource))
	r := openBytes(recordAgents(t, courierSource, 2, replays.SnapshotEvery+500, func(agent *runtime.Agent) {
		if agent.Ticks() == 3000 {
			requireNoError(t, agent.Swap(swapped))
		}
		prepareTick(agent)
	}))
	tracks := [][]exportedTick{exportTicks(t, r, 0), exportTicks(t, r, 1)}
	isLow := func(tick exportedTick) bool {
		battery, isKnown := tick.Facts["battery"].(float64)
		return isKnown && battery < 5
	}
	for condition, isTrue := range map[string]func(ticks []exportedTick, i int) bool{
		"battery < 5":         func(ticks []exportedTick, i int) bool { return isLow(ticks[i]) },
		"not known(carrying)": func(ticks []exportedTick, i int) bool { return ticks[i].Facts["carrying"] == nil },
		"doing DELIVER":       func(ticks []exportedTick, i int) bool { return i > 0 && ticks[i-1].Goal == "DELIVER" },
		"done DELIVER and not doing DELIVER or doing FETCH": func(ticks []exportedTick, i int) bool { return i > 0 && ticks[i-1].Goal == "FETCH" },
		"doing WARN":             func(ticks []exportedTick, i int) bool { return i > 0 && len(ticks[i-1].Alongside) > 0 },
		"spare":                  func(ticks []exportedTick, i int) bool { return ticks[i].Facts["spare"] == true },
		"since(battery < 5) < 9": func(ticks []exportedTick, i int) bool { return slices.ContainsFunc(ticks[max(i-8, 0):i+1], isLow) },
		"clear and zone == dock": func(ticks []exportedTick, i int) bool {
			person, _ := ticks[i].Facts["person"].(float64)
			return person >= 1.5 && ticks[i].Facts["zone"] == "dock"
		},
		"count(parcels) > 2": func(ticks []exportedTick, i int) bool {
			parcels, _ := ticks[i].Facts["parcels"].([]any)
			return len(parcels) > 2
		},
	} {
		var expected []Range
		for track, ticks := range tracks {
			expected = append(expected, listRanges(fmt.Sprint("r", track), ticks, func(i int) bool { return isTrue(ticks, i) })...)
		}
		if actual, err := findRanges(t, r, condition); err != nil || len(expected) < 2 || !slices.Equal(actual, expected) {
			t.Errorf("%s: got %d ranges, expected %d: %v", condition, len(actual), len(expected), err)
		}
	}
}

// computeDirectly is the reference for ComputeStats. It returns each count by a description of what it counts.
func computeDirectly(tracks ...[]exportedTick) map[string]float64 {
	counts, durations := map[string]float64{}, map[string][]float64{}
	for _, ticks := range tracks {
		var previousGoals []string
		for i := range ticks {
			tick := &ticks[i]
			if tick.Goal == "" {
				tick.Goal = FallbackName
			}
			goals := []string{tick.Goal}
			for _, command := range tick.Alongside {
				goals = append(goals, command.Goal)
			}
			for _, goal := range goals {
				counts["ticks "+goal]++
				if !slices.Contains(previousGoals, goal) {
					counts["starts "+goal]++
					durations[goal] = append(durations[goal], 0)
				}
				durations[goal][len(durations[goal])-1]++
			}
			previousGoals = goals
			for _, refusal := range tick.Refusals {
				counts[fmt.Sprint("refusal ", refusal)]++
			}
			if i >= 2 && ticks[i-2].Goal == tick.Goal && ticks[i-1].Goal != tick.Goal {
				counts[fmt.Sprint("oscillation ", min(tick.Goal, ticks[i-1].Goal), " ", max(tick.Goal, ticks[i-1].Goal))]++
			}
		}
	}
	for goal, sorted := range durations {
		slices.Sort(sorted)
		counts["median "+goal] = (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
	}
	return counts
}

func listCounts(stats *Stats) map[string]float64 {
	counts := map[string]float64{}
	for _, goal := range append(slices.Clone(stats.Goals), stats.Fallback) {
		if !slices.Contains(stats.NeverRan, goal.Name) && (goal.Name != FallbackName || goal.Ticks > 0) {
			counts["ticks "+goal.Name] = float64(goal.Ticks)
			counts["starts "+goal.Name] = float64(goal.Starts)
			counts["median "+goal.Name] = goal.MedianDuration
		}
	}
	for _, r := range stats.Refusals {
		counts[fmt.Sprintf("refusal {%s %s %s}", r.Stage, r.Reason, r.Subject)] = float64(r.Count)
	}
	for _, o := range stats.Oscillations {
		counts[fmt.Sprint("oscillation ", min(o.Goals[0], o.Goals[1]), " ", max(o.Goals[0], o.Goals[1]))] = float64(o.Count)
	}
	return counts
}

// The first guards of each policy are searched for too, and compared with the reference evaluator.
func TestRandomPoliciesAgreeWithTheExport(t *testing.T) {
	for seed := range *seedCount {
		rng := rand.New(rand.NewPCG(seed, 6))
		source := sample.Policy(rng, sample.Medium, 1)
		policy, err := runtime.LoadUnproven("test.bridle", source)
		if err != nil {
			continue
		}
		r := openBytes(recordAgents(t, source, 1+int(seed%2), []int{replays.SnapshotEvery + 50, 300, 300}[seed%3], newRandomInput(rng, sample.Orders)))
		var tracks [][]exportedTick
		for track := range r.Tracks() {
			tracks = append(tracks, exportTicks(t, r, track))
		}
		stats, err := ComputeStats(t.Context(), r, AllTracks)
		if actual, expected := listCounts(stats), computeDirectly(tracks...); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Fatalf("seed %d: got\n%v\nexpected\n%v\n%v", seed, actual, expected, err)
		}
		for _, goal := range policy.Program().Goals[:min(len(policy.Goals()), 4)] {
			if goal.Loop == nil && goal.Guard.Span.End != 0 {
				requireGuardIsFound(t, r, tracks, goal.Index, policy.Program().Quote(goal.Guard.Span))
			}
		}
	}
}

func requireGuardIsFound(t *testing.T, r *replays.Recording, tracks [][]exportedTick, goalIndex int, guard string) {
	var expected []Range
	for track, ticks := range tracks {
		var truths []bool
		for d, err := range r.Decisions(track) {
			requireNoError(t, err)
			truths = append(truths, d.Evaluator().Value(d.Policy().Program().Goals[goalIndex].Guard) == 1)
		}
		expected = append(expected, listRanges(fmt.Sprint("r", track), ticks, func(i int) bool { return truths[i] })...)
	}
	if actual, err := findRanges(t, r, guard); err != nil || !slices.Equal(actual, expected) {
		t.Fatalf("%s: got %d ranges, expected %d: %v", guard, len(actual), len(expected), err)
	}
}

const flickerSource = `agent flicker
fact range: int 0..100
fact seen: bool
fact contacts: list 2 key id { id: int 0..9, hostile: bool }
action act
let near = range < 10
goal ATTACK when range > 90 or near { act }
goal LOOK when seen { act }
goal CHASE for c in contacts when c.hostile { act }
goal BLINK when range == 77 and not doing BLINK { act }
goal REST when range == 66 and since(doing PATROL) < 1 { act }
goal PATROL { act }
fallback act
order "halt" forbids PATROL
`

func recordLines(t *testing.T, lines ...string) []byte {
	return recordAgents(t, flickerSource, 1, len(lines), func(agent *runtime.Agent) {
		requireNoError(t, wire.NewFeeder(agent, func(warning string) { t.Error(warning) }).Feed([]byte(lines[agent.Ticks()])))
	})
}

func TestAnOscillationHasItsComparisonAndARemedy(t *testing.T) {
	for _, test := range []struct{ outer, middle, expected string }{
		{`{"range":10}`, `{"range":9}`, "range < 10|false on tick 0 (range = 10), and true on tick 1 (range = 9)|add hysteresis"},
		{`{"range":9}`, `{}`, "range < 10|true on tick 0 (range = 9), and unknown on tick 1 (range = unknown)|range is unknown on some ticks"},
		{`{"seen":true}`, `{"seen":false}`, "|hold it for some ticks with since(seen) < 5"},
		{`{"contacts":[{"id":3,"hostile":false}]}`, `{"contacts":[{"id":1,"hostile":false},{"id":3,"hostile":true}]}`, "c.hostile|false on tick 0"},
		{`{"range":77}`, `{"range":77}`, "|doing BLINK reads the previous choice"},
		{`{"orders":"cancel all"}`, `{"orders":"halt"}`, "|PATROL is forbidden on tick 1"},
	} {
		stats, err := ComputeStats(t.Context(), openBytes(recordLines(t, test.outer, test.middle, test.outer)), 0)
		if err != nil || len(stats.Oscillations) != 1 {
			t.Fatalf("%s: got %+v: %v", test.middle, stats, err)
		}
		if o := stats.Oscillations[0]; !strings.Contains(o.Comparison+"|"+o.Detail+"|"+o.Remedy, test.expected) {
			t.Errorf("got %+v, expected %s", o, test.expected)
		}
	}
}

func TestAnOscillationCitesTheComparisonThatEndedItsMiddleGoal(t *testing.T) {
	stats := runtime.Must(ComputeStats(t.Context(), openBytes(recordLines(t, `{"range":50}`, `{"range":66}`, `{"range":66}`)), 0))
	if o := stats.Oscillations[0]; o.Comparison != "since(doing PATROL) < 1" || !strings.Contains(o.Remedy, "choosing REST undoes its own guard") {
		t.Errorf("got %+v", o)
	}
}

func TestStatsExplainGoalsThatDidNotRun(t *testing.T) {
	const source = `agent guard
fact x: int 0..9
fact posts: list 2 { x: int 0..9, is_free: bool }
action move(x: int 0..9)
let last_x = last(x when x > 8)
goal SEARCH when x == 1 { move(x: last_x) }
goal HOLD for p in posts when p.is_free { move(x: div(9, p.x)) }
goal WATCH when x >= 2 { move(x: 0) }
goal CHASE when x >= 3 { move(x: 0) }
goal ESCORT on demand { move(x: 0) }
fallback move(x: 0)
order "escort" demands ESCORT
`
	lines := []string{`{"x":0}`, `{"x":1}`, `{"x":1}`, `{"x":2,"posts":[{"x":0,"is_free":false},{"x":0,"is_free":true}]}`, `{"x":3}`}
	computeStats := func(tickCount int) *Stats {
		return runtime.Must(ComputeStats(t.Context(), openBytes(recordAgents(t, source, 1, tickCount, func(agent *runtime.Agent) {
			requireNoError(t, wire.NewFeeder(agent, func(string) {}).Feed([]byte(lines[agent.Ticks()%5])))
		})), 0))
	}
	stats := computeStats(5)
	expected := "[{CHASE r0 4 WATCH}] [{SEARCH move 2 r0 1 last_x is unknown, and last_x is not updated, since x > 8 is false test.bridle:5:5} " +
		"{HOLD move 1 r0 3 div(9, p.x) is unknown test.bridle:7:51}]"
	if actual := fmt.Sprint(stats.NeverChosen, stats.UnknownArguments); actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
	stats = computeStats(15_000)
	if stats.SampleInterval != 3 || stats.UnknownArguments[0].Count != 2000 {
		t.Errorf("got %+v at an interval of %d, expected 2000 ticks at an interval of 3", stats.UnknownArguments, stats.SampleInterval)
	}
}

func TestFindReportsAnInvalidConditionAndATruncatedRecording(t *testing.T) {
	data := recordLines(t, `{"range":1}`, `{"range":50}`, `{"range":2}`)
	for condition, expected := range map[string]string{
		"rnage < 5": "condition:1:1: there is no fact or let rnage", "range": "a condition is needed", "": "is empty", "near near": "the end of the condition",
	} {
		if _, err := findRanges(t, openBytes(data), condition); !errors.As(err, new(runtime.Problems)) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %s", condition, err, expected)
		}
	}
	if ranges, err := findRanges(t, openBytes(data[:len(data)-20]), "near"); len(ranges) != 2 || !errors.Is(err, replays.ErrCut) {
		t.Errorf("got %v, %v", ranges, err)
	}
	callCount := 0
	err := Find(t.Context(), openBytes(data), 0, "near", func(Range) bool {
		callCount++
		return false
	})
	if err != nil || callCount != 1 {
		t.Errorf("a stopped search yields %d ranges: %v", callCount, err)
	}
}

func TestRelease1RecordingsAreSearched(t *testing.T) {
	r := runtime.Must(replays.Open("../testdata/v1.replay"))
	defer r.Close() //nolint:errcheck // it is only read
	ticks := exportTicks(t, r, 0)
	expected := listRanges("agent 1", ticks, func(i int) bool { return i > 0 && ticks[i-1].Goal == "DELIVER" })
	if actual, err := findRanges(t, r, "since(doing DELIVER) == 0"); err != nil || !slices.Equal(actual, expected) {
		t.Errorf("got %d ranges, expected %d: %v", len(actual), len(expected), err)
	}
	if stats, err := ComputeStats(t.Context(), r, 0); err != nil || !reflect.DeepEqual(listCounts(stats), computeDirectly(ticks)) {
		t.Errorf("got %v, expected %v: %v", listCounts(stats), computeDirectly(ticks), err)
	}
}

func FuzzFind(f *testing.F) {
	r := openBytes(recordAgents(f, courierSource, 1, 50, newRandomInput(rand.New(rand.NewPCG(1, 2)), []string{"halt"})))
	for _, seed := range []string{"battery < 5", "last(battery when clear) / 3 > since(done FETCH)", "any(p in parcels when doing p)", "goal X {"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, condition string) {
		if _, err := findRanges(t, r, condition); err != nil && !errors.As(err, new(runtime.Problems)) {
			t.Error(err)
		}
	})
}

const patrolSource = `agent patrol
tick 100 ms
param limit: int 0..9 = 5
fact level: int 0..9
state total: int 0..20 = 0 next if default(level > limit, false) then total + 1 else total - 1
action act uses motion
action wait
goal ROUND when total > 3 sequence { first: act for 3, second: act timeout 2 retry 1 }
goal IDLE random { yawn: wait for 2, stretch: wait for 1 }
fallback wait
order "halt" forbids motion
`

// Each condition is searched for, and compared with the same condition as the guard of an added goal of a live agent.
func TestFindKnowsStateParamsAndSequences(t *testing.T) {
	record := func(source string) *replays.Recording {
		rng := rand.New(rand.NewPCG(3, 4))
		prepareTick := newRandomInput(rng, []string{"halt for 9 ticks"})
		return openBytes(recordAgents(t, source, 1, 2*replays.SnapshotEvery+200, func(agent *runtime.Agent) {
			if agent.Ticks()%5000 == 100 {
				requireNoError(t, agent.SetParam("limit", 2+agent.Ticks()/5000))
			}
			prepareTick(agent)
		}))
	}
	r := record(patrolSource)
	conditions := []string{
		"total > limit", "changed(total) and previous(total) == 4", "duration(doing ROUND) > 1 s", "times(doing IDLE.yawn since doing ROUND) > 2",
		"done ROUND.first", "failed ROUND or previous(level) == level", "since(done ROUND) == 3",
	}
	probedSource := patrolSource
	for i, condition := range conditions {
		probedSource += fmt.Sprintf("alongside PROBE%d when %s { wait }\n", i, condition)
	}
	ticks := exportTicks(t, record(probedSource), 0)
	for probeIndex, condition := range conditions {
		probe := fmt.Sprint("PROBE", probeIndex)
		isAbstention := func(tick int64) bool { return len(ticks[tick].Admissible) == 0 } // a guard is then not evaluated
		expected := listRanges("r0", ticks, func(i int) bool { return slices.Contains(ticks[i].Admissible, probe) })
		found, err := findRanges(t, r, condition)
		actual := listRanges("r0", ticks, func(i int) bool {
			tick := int64(i)
			return !isAbstention(tick) && slices.ContainsFunc(found, func(r Range) bool { return r.From <= tick && tick <= r.To })
		})
		if err != nil || len(expected) < 2 || !slices.Equal(actual, expected) {
			t.Errorf("%s: got %d ranges, expected %d: %v", condition, len(actual), len(expected), err)
		}
	}
	if stats, err := ComputeStats(t.Context(), r, 0); err != nil || !reflect.DeepEqual(listCounts(stats), computeDirectly(exportTicks(t, r, 0))) {
		t.Errorf("got %v, expected %v: %v", listCounts(stats), computeDirectly(exportTicks(t, r, 0)), err)
	}
}

func TestFindComparesLargeIDs(t *testing.T) {
	const source = "agent hunter\nfact target: id\naction wait\ngoal WAIT { wait }\nfallback wait\n"
	targets := []string{"9000000000000000001", "9000000000000000002", "9000000000000000002", "18446744073709551615"}
	r := openBytes(recordAgents(t, source, 1, len(targets), func(agent *runtime.Agent) {
		requireNoError(t, wire.NewFeeder(agent, func(warning string) { t.Error(warning) }).Feed([]byte(`{"target":`+targets[agent.Ticks()]+`}`)))
	}))
	for condition, expected := range map[string]Range{
		"target == 9000000000000000002": {Agent: "r0", From: 1, To: 2}, "target == previous(target)": {Agent: "r0", From: 2, To: 2},
	} {
		if actual, err := findRanges(t, r, condition); err != nil || !slices.Equal(actual, []Range{expected}) {
			t.Errorf("%s: got %v, expected %v: %v", condition, actual, expected, err)
		}
	}
}
