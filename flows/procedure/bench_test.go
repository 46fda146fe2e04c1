package procedure

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/prove"
	"github.com/bridle/bridle/runtime"
)

// generateChain returns a body in which each step reads the output of the previous one.
func generateChain(stepCount int) string {
	var body strings.Builder
	body.WriteString("input v0: int 0..99\n")
	for i := range stepCount {
		fmt.Fprintf(&body, "artifact v%d: int 0..99\ntask t%[1]d { reads v%d  writes v%[1]d = clamp(v%[2]d + 1, 0, 99) }\n", i+1, i)
	}
	return body.String()
}

// generateDecisionList returns a body with one decision for each value of its input.
func generateDecisionList(stepCount int) string {
	var body strings.Builder
	body.WriteString("input v0: int 0..9999  output z: int 0..9999\ntask begin { writes z = 0 }\n")
	for i := range stepCount {
		fmt.Fprintf(&body, "decision d%d { reads v0  when v0 == %[1]d { task t%[1]d { writes z = %[1]d } } }\n", i)
	}
	return body.String()
}

func BenchmarkAdmit(b *testing.B) {
	for _, stepCount := range []int{300, 3000} {
		for _, c := range [][2]string{{"chain", generateChain(stepCount)}, {"ladder", generateDecisionList(stepCount)}} {
			b.Run(fmt.Sprint(c[0], "/", stepCount), func(b *testing.B) {
				for b.ReportAllocs(); b.Loop(); {
					runtime.Must(loadBody(c[1]))
				}
			})
		}
	}
}

// BenchmarkLog writes two log entries per loop iteration.
func BenchmarkLog(b *testing.B) {
	for _, rounds := range []int{10_000, 100_000} {
		p := runtime.Must(loadBody(fmt.Sprintf(`output n: int 0..%d  task begin { writes n = 0 }
			loop counting at most %[1]d { reads n  while n < %[1]d  invariant n >= 0  do { task add { reads n  writes n = n + 1 } } }`, rounds)))
		run := func(b *testing.B) string {
			return runtime.Must(p.Run(b.Context(), Start{Log: filepath.Join(b.TempDir(), "run.log")}, &Host{})).Log
		}
		b.Run(fmt.Sprint("run/", rounds), func(b *testing.B) {
			for b.ReportAllocs(); b.Loop(); {
				run(b)
			}
		})
		b.Run(fmt.Sprint("resume/", rounds), func(b *testing.B) {
			log := run(b)
			for b.ReportAllocs(); b.Loop(); {
				runtime.Must(Resume(b.Context(), log, &Host{}))
			}
		})
	}
}

func TestProofCostIsLinearInDecisions(t *testing.T) {
	const threeArmDecision = "decision e%d { reads v0  when v0 < %[1]d { task a%[1]d { writes z = 1 } }  when v0 > 9%[1]d { task b%[1]d { writes z = 2 } } }\n"
	countProofSteps := func(decisions int) int64 {
		body := generateDecisionList(decisions)
		for i := range decisions {
			body += fmt.Sprintf(threeArmDecision, i)
		}
		p, budget := runtime.Must(loadBody(body)), prove.NewBudget(prove.MaxSteps)
		r := p.newProver(p.program, budget)
		r.checkClaim = r.proveClaim
		r.tracePaths()
		return prove.MaxSteps - budget.GetRemainingSteps()
	}
	if smallCount, largeCount := countProofSteps(30), countProofSteps(300); largeCount > 12*smallCount {
		t.Errorf("ten times the decisions take %d steps, up from %d", largeCount, smallCount)
	}
}
