package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/expr-lang/expr"

	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/runtime"
)

// worldState holds typical facts of a game or a robot: floats, names, small integers, an optional reading, and a list.
type worldState struct {
	X, Y, Fuel   int
	Speed, Range float64
	Zone         string
	Heat         int32
	Signal       *int
	Things       []worldObject
}

type worldObject struct {
	ID, Distance int
	Size         float64
	Hostile      bool
}

const worldPreamble = `agent shape
enum Zone { floor, dock, freezer, yard }
fact X: int -100..100
fact Y: int -100..100
fact Fuel: int 0..1000
fact Speed: decimal 0.00..10.00
fact Range: decimal 0.00..50.00
fact Zone: Zone
fact Heat: int 0..100
fact Signal: int 0..100
fact Things: list %d key ID { ID: int 0..9999, Distance: int 0..500, Size: decimal 0.0..9.9, Hostile: bool }
action wait
action move(speed: int 0..9) uses motion
fallback wait
order "avoid {n: int 0..999}" forbids motion when Fuel == n
`

// policyShape is a kind of policy that the tables were not tuned on. Each guard generates four goals, with N from 1 to 4.
type policyShape struct {
	name        string
	guards      [][2]string // in Bridle, and in expr if that differs
	goalHeader  string      // of each goal, before its guard
	objectCount int
	orderCount  int
}

var listGuards = [][2]string{
	{"any(t in Things when t.Hostile and t.Distance < N * 10)", "any(Things, .Hostile and .Distance < N * 10)"},
	{"count(t in Things when t.Size > N + 0.05) > 5", "count(Things, .Size > N + 0.05) > 5"},
}

var shapes = []policyShape{
	{name: "decimals-and-enums", guards: [][2]string{
		{"Speed > N.005 and Zone == dock or Range < N.505", `Speed > N.005 and Zone == "dock" or Range < N.505`},
		{"Zone in { floor, yard } and Heat > N * 15", `Zone in ["floor", "yard"] and Heat > N * 15`},
	}},
	{name: "arithmetic", guards: [][2]string{{"X * X + Y * Y < Fuel * N"}, {"abs(X - Y) + N * 9 > max(Fuel - 900, X)"}, {"Fuel - N * X > 2 * Y + 500"}}},
	{name: "unknowns", guards: [][2]string{
		{"Signal > N * 20 or Fuel < N * 50", "Signal != nil and Signal > N * 20 or Fuel < N * 50"},
		{"not known(Signal) and X > N * 10", "Signal == nil and X > N * 10"},
	}},
	{name: "folds", guards: listGuards, objectCount: 16},
	{name: "objects", goalHeader: "for t in Things by min t.Distance", objectCount: 16, guards: [][2]string{
		{"t.Hostile and t.Distance < N * 15 and t.Size > 1.05", "any(Things, .Hostile and .Distance < N * 15 and .Size > 1.05)"},
		{"not t.Hostile and t.Distance < Fuel - N * 200", "any(Things, not .Hostile and .Distance < Fuel - N * 200)"},
	}},
	{name: "100-orders", guards: [][2]string{{"X > N * 10 and Y < N * 10"}, {"Fuel < N * 100 or Heat > 90 + N"}}, orderCount: 100},
}

func (s policyShape) expandGuards(language int) (all []string) {
	for n := range 4 {
		for _, guard := range s.guards {
			text := guard[language]
			if text == "" {
				text = guard[0]
			}
			all = append(all, strings.ReplaceAll(text, "N", fmt.Sprint(n+1)))
		}
	}
	return all
}

func (s policyShape) generateWorlds() []worldState {
	rng, all := rand.New(rand.NewPCG(4, 4)), make([]worldState, workload.Vectors)
	for i := range all {
		all[i] = worldState{
			X: rng.IntN(201) - 100, Y: rng.IntN(201) - 100, Fuel: rng.IntN(1001), Heat: rng.Int32N(101),
			Speed: float64(rng.IntN(1001)) / 100, Range: float64(rng.IntN(5001)) / 100, Zone: []string{"floor", "dock", "freezer", "yard"}[rng.IntN(4)],
		}
		if rng.IntN(3) > 0 {
			all[i].Signal = new(rng.IntN(101))
		}
		for id := range s.objectCount - rng.IntN(s.objectCount/2+1) {
			all[i].Things = append(all[i].Things, worldObject{id, rng.IntN(501), float64(rng.IntN(100)) / 10, rng.IntN(2) == 0})
		}
	}
	return all
}

func (s policyShape) newAgent(tb testing.TB) *runtime.Agent {
	source := fmt.Sprintf(worldPreamble, max(s.objectCount, 1))
	for i, guard := range s.expandGuards(0) {
		source += fmt.Sprintf("goal G%d %s when %s { move(speed: 1) }\n", i, s.goalHeader, guard)
	}
	agent := runtime.Must(runtime.Load(s.name, source)).NewAgent()
	for n := range s.orderCount {
		check(tb, agent.Order(fmt.Sprint("avoid ", n)).Err())
	}
	return agent
}

func (s policyShape) newBridleDecider(tb testing.TB) decider {
	agent, worlds := s.newAgent(tb), s.generateWorlds()
	binding := runtime.Must(runtime.Bind[worldState](agent.Policy()))
	return func(vector int) uint64 { return getAdmissibleMask(binding.Tick(agent, &worlds[vector])) }
}

// newExprDecider uses prebuilt map environments, which are expr's faster kind. It evaluates each guard, and each order's condition once.
func (s policyShape) newExprDecider(tb testing.TB) decider {
	var envs []map[string]any
	for _, w := range s.generateWorlds() {
		env := map[string]any{"X": w.X, "Y": w.Y, "Fuel": w.Fuel, "Speed": w.Speed, "Range": w.Range, "Zone": w.Zone, "Heat": int(w.Heat), "Things": w.Things}
		envs = append(envs, env)
		if w.Signal != nil {
			env["Signal"] = *w.Signal
		}
	}
	types := map[string]any{}
	for name, value := range envs[0] {
		if name != "Signal" {
			types[name] = value
		}
	}
	guards := s.expandGuards(1)
	goalCount := len(guards)
	for n := range s.orderCount {
		guards = append(guards, fmt.Sprint("Fuel == ", n))
	}
	decide := compileExprGuards(tb, guards, envs, expr.Env(types), expr.AllowUndefinedVariables())
	return func(vector int) uint64 { return decide(vector) & (1<<goalCount - 1) }
}

func (s policyShape) newCheckedDeciders(tb testing.TB) (peer, bridle decider) {
	peer, bridle = s.newExprDecider(tb), s.newBridleDecider(tb)
	checkAgreement(tb, bridle, peer)
	return peer, bridle
}

func TestExprAgreesOnEveryShape(t *testing.T) {
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) { s.newCheckedDeciders(t) })
	}
}

// BenchmarkShapes divides expr's time by Bridle's.
func BenchmarkShapes(b *testing.B) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			peer, bridle := s.newCheckedDeciders(b)
			compare(b, "ratio", measureVectors(peer), measureVectors(bridle))
		})
	}
}
