//go:build unix

package bench

import (
	"fmt"
	"regexp"
	goruntime "runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
	"github.com/bridle/bridle/internal/sample"
	policytest "github.com/bridle/bridle/internal/scenario"
	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
)

// addInvariants adds 20 true invariants. Ten are looser than one goal's guard, and ten are about
// every goal, under a safety condition that all guards share. None repeats a guard verbatim.
func addInvariants(w workload.Workload) string {
	source := regexp.MustCompile(`(?m)^(goal \w+ when) (.*) \{`).ReplaceAllString(w.Policy(""), "$1 safe and ($2) {")
	source += "let safe = N1 + N4 > 100 and N2 < N5\n"
	for i := range 10 {
		weakerGuard := make(workload.Guard, len(w.Guards[i]))
		for j, group := range w.Guards[i] {
			for _, c := range group[1:] {
				if c.Op != "" && c.Op[0] == '<' {
					c.Value += 3
				} else {
					c.Value -= 3
				}
				weakerGuard[j] = append(weakerGuard[j], c)
			}
		}
		source += fmt.Sprintf("invariant loose%d: never G%[1]d when not (%s)\n", i, w.Condition(weakerGuard))
		source += fmt.Sprintf("invariant all%d: never motion when N4 + N1 < %d or N2 - N5 > %[1]d\n", i, 90-i)
	}
	return source
}

// BenchmarkLoad parses, checks, compiles and proves.
func BenchmarkLoad(b *testing.B) {
	for _, policy := range [][2]string{
		{"fighter", fighter.Policy().Source()},
		{"large-20-invariants", addInvariants(workload.Large())},
		{"large-times-ten", workload.Scaled("huge", 10).Policy("")},
	} {
		for _, job := range policyJobs[:2] {
			b.Run(policy[0]+"/"+job.name, func(b *testing.B) {
				b.ReportMetric(measureCost(b, job.prepare(policy[1])).seconds*1e3, "cpu-ms/op")
			})
		}
	}
}

// policyJobs lists the operations that the CLI commands perform on a policy.
var policyJobs = []struct {
	name    string
	prepare func(source string) func()
}{
	{"load", func(source string) func() {
		return func() { runtime.Must(runtime.Load("policy", source)) }
	}},
	{"warnings", func(source string) func() {
		policy := runtime.Must(runtime.LoadUnproven("policy", source))
		return func() {
			if warnings := policy.Warnings(); strings.Contains(warnings.Error(), "past its limit") {
				panic(warnings)
			}
		}
	}},
	{"fmt", func(source string) func() {
		return func() { runtime.Must(policylang.Format(core.Decode("policy", source))) }
	}},
	{"test", func(source string) func() {
		policy := runtime.Must(runtime.LoadUnproven("policy", source))
		steps := "scenario \"everything\"\n"
		for _, fact := range policy.Program().Facts {
			if !fact.IsList() {
				steps += fmt.Sprintf("set %s = %s\n", fact.Name, fact.Type.Format(fact.Type.Max))
			}
		}
		steps += "tick 10\nexpect not refusal unmappable\n"
		return func() { runtime.Must(policytest.Run(policy, core.Source{Text: steps}, policytest.NewCoverage(policy))) }
	}},
}

type policyCost struct{ seconds, bytes float64 }

// measureCost returns the CPU time and the allocated bytes of one run of job. CPU time is insensitive to other processes.
func measureCost(b *testing.B, job func()) policyCost {
	readUsage := func() policyCost {
		var usage syscall.Rusage
		var memory goruntime.MemStats
		goruntime.ReadMemStats(&memory)
		if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
			b.Fatal("getrusage failed")
		}
		return policyCost{float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9, float64(memory.TotalAlloc)}
	}
	goruntime.GC()
	before := readUsage()
	for range b.N {
		job()
	}
	after := readUsage()
	return policyCost{(after.seconds - before.seconds) / float64(b.N), (after.bytes - before.bytes) / float64(b.N)}
}

// BenchmarkPolicyGrowth reports the time and memory ratios of each job on a policy of ten times the size.
func BenchmarkPolicyGrowth(b *testing.B) {
	pairs := [][3]string{{"large", addInvariants(workload.Large()), addInvariants(workload.Scaled("huge", 10))}}
	for _, shape := range sample.Shapes {
		pairs = append(pairs, [3]string{shape.Name, shape.Policy(shape.BaseSize), shape.Policy(10 * shape.BaseSize)})
	}
	for _, job := range policyJobs {
		for _, pair := range pairs {
			b.Run(job.name+"/"+pair[0], func(b *testing.B) {
				// Ten runs at the base size give the garbage collector as much work as one run at the large size.
				runOnce := job.prepare(pair[1])
				base := measureCost(b, func() {
					for range 10 {
						runOnce()
					}
				})
				large := measureCost(b, job.prepare(pair[2]))
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(large.seconds*1e3, "large-cpu-ms")
				b.ReportMetric(10*large.seconds/base.seconds, "x-time")
				b.ReportMetric(10*large.bytes/base.bytes, "x-memory")
			})
		}
	}
}
