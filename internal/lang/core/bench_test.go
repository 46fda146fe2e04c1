package core_test

import (
	"math/rand/v2"
	"testing"

	"github.com/bridle/bridle/internal/sample"
	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/runtime"
)

// BenchmarkExplain measures the reference evaluator, Readings and Quote.
func BenchmarkExplain(b *testing.B) {
	policy := runtime.Must(runtime.Load("policy", workload.Large().Policy("")))
	agent := policy.NewAgent()
	sample.Readings(rand.New(rand.NewPCG(1, 2)), policy.Program(), agent.Readings())
	decision := runtime.Must(agent.Tick())
	for b.ReportAllocs(); b.Loop(); {
		decision.Explain()
	}
}
