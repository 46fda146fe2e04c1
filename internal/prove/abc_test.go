package prove_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/internal/sample"
	"github.com/bridle/bridle/runtime"
)

var largePolicyCount = flag.Int("large-policies", 12, "the number of random policies on which verdicts are compared with ABC's")

var abcVerdictPattern = regexp.MustCompile(`Property proved|was asserted in frame|Property UNDECIDED`)

// runABC runs each of scripts on the export of policy, and returns the verdict of its pdr, and the CPU time of all.
func runABC(t testing.TB, policy *runtime.Policy, scripts ...string) (verdicts []string, cpuTime time.Duration) {
	t.Helper()
	program, directory := need.Program(t, "berkeley-abc"), t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, "model.aig"), runtime.Must(policy.ExportAIGER()), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), program, "-q", "read model.aig; "+strings.Join(scripts, "; read model.aig; "))
	command.Dir = directory
	output, err := command.CombinedOutput()
	names := map[string]string{"Property proved": runtime.Proved, "was asserted in frame": runtime.False, "Property UNDECIDED": runtime.Unproven}
	for _, match := range abcVerdictPattern.FindAllString(string(output), -1) {
		verdicts = append(verdicts, names[match])
	}
	if err != nil || len(verdicts) != len(scripts) {
		t.Fatalf("ABC gave %d verdicts, not %d: %v\n%s", len(verdicts), len(scripts), err, output)
	}
	return verdicts, command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}

// compareWithABC counts the pairs of verdicts on the assertions of policy, and reports those that disagree.
func compareWithABC(t *testing.T, policy *runtime.Policy, counts map[string]int) {
	t.Helper()
	verdicts, err := policy.Prove()
	// The export has the assertions first.
	slices.SortStableFunc(verdicts, func(a, b runtime.Verdict) int {
		return int(core.Truth(b.Kind == "assert") - core.Truth(a.Kind == "assert"))
	})
	scripts := make([]string, len(verdicts))
	for i := range scripts {
		for other := range verdicts {
			if other != i {
				scripts[i] += fmt.Sprintf("zeropo -N %d; ", other)
			}
		}
		scripts[i] += "pdr -F 40 -T 1" // a limit only leaves ABC undecided, which contradicts no verdict
	}
	abcVerdicts, _ := runABC(t, policy, scripts...)
	for i, verdict := range verdicts {
		counts["all"]++
		counts[verdict.Verdict]++
		counts["ABC "+abcVerdicts[i]]++
		if verdict.Verdict == runtime.Unproven {
			t.Logf("%s is unproven: %v\n%s", verdict.Name, err, policy.Source())
		} else if abcVerdicts[i] != runtime.Unproven && abcVerdicts[i] != verdict.Verdict {
			t.Errorf("%s is %s, and ABC says %s: %v\n%s", verdict.Name, verdict.Verdict, abcVerdicts[i], err, policy.Source())
		}
	}
}

func TestVerdictsAgreeWithABCOnRandomPolicies(t *testing.T) {
	counts := map[string]int{}
	forEachTemporalPolicy(t, *largePolicyCount, sample.Wide, 2, func(_ uint64, policy, _ *runtime.Policy) bool {
		compareWithABC(t, policy, counts)
		return true
	})
	t.Log(counts)
	if 20*counts[runtime.Unproven] > counts["all"] || counts["ABC proved"] == 0 || counts["ABC false"] == 0 {
		t.Error("fewer than 95% of the assertions are decided, or ABC never gave one of its verdicts")
	}
}

// loadShippedPolicies returns the policies of the simulators and the examples, without their proofs.
func loadShippedPolicies() (policies []*runtime.Policy) {
	for _, pattern := range []string{"../../sim/*/*.bridle", "../../examples/*/*.bridle"} {
		for _, path := range runtime.Must(filepath.Glob(pattern)) {
			policies = append(policies, runtime.Must(policyfile.LoadUnproven(path)))
		}
	}
	return policies
}

func TestVerdictsAgreeWithABCOnShippedPolicies(t *testing.T) {
	counts := map[string]int{}
	for _, policy := range loadShippedPolicies() {
		if program := policy.Program(); len(program.Assertions)+len(program.Invariants) > 0 {
			compareWithABC(t, policy, counts)
		}
	}
	t.Log(counts)
	if counts[runtime.Proved] != counts["all"] || counts["ABC proved"] == 0 {
		t.Error("a shipped invariant is not proved, or ABC proved none")
	}
}

// BenchmarkProofsOverTime loads policies with all their proofs, and reports the CPU time of ABC on their exports beside that.
func BenchmarkProofsOverTime(b *testing.B) {
	policies := append(loadShippedPolicies(),
		runtime.Must(runtime.LoadUnproven("2000 goals and steps", sample.LargeTemporalPolicy(2000))),
		runtime.Must(runtime.LoadUnproven("counterexample of 600 ticks", timerPolicy+"invariant i: assert duration(doing CHASE) < 600")),
		runtime.Must(runtime.LoadUnproven("bound of 10 minutes", timerPolicy+"invariant i: assert duration(doing CHASE) <= 10 min")))
	for _, policy := range policies {
		if len(policy.Program().Assertions)+len(policy.Program().Invariants) == 0 {
			continue
		}
		b.Run(strings.TrimPrefix(policy.File(), "../../"), func(b *testing.B) {
			var verdicts []runtime.Verdict
			for b.Loop() {
				verdicts, _ = runtime.Must(runtime.LoadSources(policy.Sources())).Prove()
			}
			if slices.ContainsFunc(verdicts, func(v runtime.Verdict) bool { return v.Verdict == runtime.Unproven }) {
				b.Fatalf("a verdict is unproven: %v", verdicts)
			}
			abcVerdicts, cpuTime := runABC(b, policy, "pdr -T 5")
			b.ReportMetric(float64(cpuTime.Milliseconds()), "abc-ms")
			b.ReportMetric(float64(core.Truth(abcVerdicts[0] == runtime.Unproven)), "abc-timeouts")
		})
	}
}
