package bench

import (
	"testing"

	"github.com/bridle/bridle/internal/workload"
)

type scenario struct {
	name string
	workload.Workload
	vectors [][]int
}

func listScenarios() (all []scenario) {
	for _, w := range []workload.Workload{workload.Small(), workload.Large()} {
		all = append(all, scenario{w.Name + "/random", w, w.Random()}, scenario{w.Name + "/smooth", w, w.Smooth()})
	}
	return all
}

// checkAgainstGo compares decide with the compiled Go on every vector.
func (s scenario) checkAgainstGo(tb testing.TB, decide decider) {
	checkAgreement(tb, decide, newIfChainEngine(tb, s.Workload, s.vectors))
}

func checkAgreement(tb testing.TB, decide, reference decider) {
	for vector := range workload.Vectors {
		if actual, expected := decide(vector), reference(vector); actual != expected {
			tb.Fatalf("vector %d: the admissible set is %b, expected %b", vector, actual, expected)
		}
	}
}

func (s scenario) runBenchmark(b *testing.B, decide decider) {
	s.checkAgainstGo(b, decide)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		decide(i % workload.Vectors)
	}
}

func TestEveryEngineGivesTheSameAdmissibleSets(t *testing.T) {
	for _, s := range listScenarios() {
		for _, engine := range engines {
			t.Run(s.name+"/"+engine.name, func(t *testing.T) { s.checkAgainstGo(t, engine.prepare(t, s.Workload, s.vectors)) })
		}
		t.Run(s.name+"/held", func(t *testing.T) { s.checkAgainstGo(t, s.newHeldDecider(t)) })
	}
}

func BenchmarkTick(b *testing.B) {
	for _, s := range listScenarios() {
		for _, engine := range engines {
			b.Run(s.name+"/"+engine.name, func(b *testing.B) { s.runBenchmark(b, engine.prepare(b, s.Workload, s.vectors)) })
		}
		b.Run(s.name+"/held", func(b *testing.B) { s.runBenchmark(b, s.newHeldDecider(b)) })
		b.Run(s.name+"/learning", func(b *testing.B) { s.runBenchmark(b, s.newLearningDecider(b)) })
		b.Run(s.name+"/recorded", s.benchmarkRecording)
	}
}
