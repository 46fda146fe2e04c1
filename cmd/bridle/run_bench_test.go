package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// factStream is a policy, and a generator of the JSON members of one input line.
type factStream struct {
	policy          string
	generateMembers func(*rand.Rand) []string
}

func newWorkloadStream(w workload.Workload) factStream {
	return factStream{w.Policy(""), func(rng *rand.Rand) (members []string) {
		for _, fact := range w.Facts {
			var value any = fact.Min + rng.IntN(fact.Max-fact.Min+1)
			if fact.Bool {
				value = value == 1
			}
			members = append(members, fmt.Sprintf("%q:%v", fact.Name, value))
		}
		return members
	}}
}

func newCourierStream() factStream {
	zones := []string{"floor", "dock", "freezer"}
	return factStream{string(runtime.Must(os.ReadFile(courierPolicy))), func(rng *rand.Rand) []string {
		parcels := make([]string, rng.IntN(9))
		for i := range parcels {
			parcels[i] = fmt.Sprintf(`{"id":%d,"distance":%d,"zone":%q}`, 1000*i+rng.IntN(1000), rng.IntN(500), zones[rng.IntN(3)])
		}
		return []string{
			fmt.Sprint(`"battery":`, rng.IntN(101)), fmt.Sprint(`"carrying":`, rng.IntN(2) == 0), fmt.Sprintf(`"zone":%q`, zones[rng.IntN(3)]),
			fmt.Sprintf(`"person":%.3f`, 30*rng.Float64()), `"parcels":[` + strings.Join(parcels, ",") + "]",
		}
	}}
}

// newFighterStream repeats the facts of a recorded DOOM level.
func newFighterStream(b *testing.B) factStream {
	const directory = "../../bench/testdata/"
	var ticks []string
	err := withRecording(directory+"e1m5.replay", func(r *replays.Recording) error {
		for d, err := range r.Decisions(0) {
			if err != nil {
				return err
			}
			object := jsonline.AppendFacts(nil, d.Policy().Program().Facts, d.Report())
			ticks = append(ticks, string(object[1:len(object)-1]))
		}
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
	tick := -1
	return factStream{string(runtime.Must(os.ReadFile(directory + "fighter.bridle"))), func(*rand.Rand) []string {
		tick++
		return []string{ticks[tick%len(ticks)]}
	}}
}

func (s factStream) mapMembers(transform func(*rand.Rand, []string) []string) factStream {
	return factStream{s.policy, func(rng *rand.Rand) []string { return transform(rng, s.generateMembers(rng)) }}
}

// addOccasionally adds one of choices to one line in meanInterval.
func (s factStream) addOccasionally(meanInterval int, choices ...string) factStream {
	return s.mapMembers(func(rng *rand.Rand, members []string) []string {
		if rng.IntN(meanInterval) > 0 {
			return members
		}
		return append(members, choices[rng.IntN(len(choices))])
	})
}

// writeFiles writes the policy and lineCount lines of facts, and returns their paths.
func (s factStream) writeFiles(b *testing.B, lineCount int) (policy, facts string) {
	var text bytes.Buffer
	rng := rand.New(rand.NewPCG(4, 7))
	for range lineCount {
		fmt.Fprintf(&text, "{%s}\n", strings.Join(s.generateMembers(rng), ","))
	}
	policy, facts = filepath.Join(b.TempDir(), "policy.bridle"), filepath.Join(b.TempDir(), "facts.jsonl")
	if os.WriteFile(policy, []byte(s.policy), 0o666) != nil || os.WriteFile(facts, text.Bytes(), 0o666) != nil {
		b.Fatal("cannot write the inputs")
	}
	return policy, facts
}

// addUnknowns makes a sixth of members missing, null or out of range.
func addUnknowns(rng *rand.Rand, members []string) []string {
	for _, i := range rng.Perm(len(members))[:(len(members)+5)/6] {
		key, _, _ := strings.Cut(members[i], ":")
		members[i] = []string{"", key + ":null", key + ":99999"}[rng.IntN(3)]
	}
	return slices.DeleteFunc(members, func(member string) bool { return member == "" })
}

func addUndeclaredKeys(rng *rand.Rand, members []string) []string {
	return append([]string{`"time":"2027-03-04T10:11:12Z"`, fmt.Sprintf(`"pose":{"x":%.2f,"y":%.2f}`, rng.Float64(), rng.Float64()), `"robot":"r7"`}, members...)
}

func shuffleMembers(rng *rand.Rand, members []string) []string {
	rng.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return members
}

func buildCommand(b *testing.B) string {
	program := filepath.Join(b.TempDir(), "bridle")
	runtime.Must(exec.Command("go", "build", "-o", program, ".").Output())
	return program
}

// measureCommand runs program with its output discarded, and returns its elapsed time and its CPU time.
func measureCommand(b *testing.B, program string, args ...string) (wall, cpu time.Duration) {
	cmd, start := exec.Command(program, args...), time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatal(args, err)
	}
	return time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// BenchmarkRun alternates with jq, which only copies the same lines. The goal is to be three times as fast.
func BenchmarkRun(b *testing.B) {
	jq, program := need.Program(b, "jq"), buildCommand(b)
	small, large, courier := newWorkloadStream(workload.Small()), newWorkloadStream(workload.Large()), newCourierStream()
	orders := []string{
		`"orders":["keep under 0.5"]`, `"orders":["keep under 1.25","stay out of freezer"]`, `"orders":["no deliveries"]`, `"orders":["fetch first"]`, `"orders":["cancel all"]`,
	}
	files := []string{"--force", "--record", filepath.Join(b.TempDir(), "run.replay"), "--memory", filepath.Join(b.TempDir(), "run.memory")}
	for _, c := range []struct {
		name      string
		stream    factStream
		lineCount int
		flags     []string
	}{
		{"fighter", newFighterStream(b), 20_000, nil},
		{"small", small, 100_000, nil},
		{"large", large, 10_000, nil},
		{"courier", courier, 100_000, nil},
		{"small/unknowns", small.mapMembers(addUnknowns), 100_000, nil},
		{"large/unknowns", large.mapMembers(addUnknowns), 10_000, nil},
		{"courier/unknowns", courier.mapMembers(addUnknowns), 100_000, nil},
		{"courier/undeclared", courier.mapMembers(addUndeclaredKeys), 100_000, nil},
		{"large/shuffled", large.mapMembers(shuffleMembers), 10_000, nil},
		{"courier/some-orders", courier.addOccasionally(10, orders...), 100_000, nil},
		{"courier/all-orders", courier.addOccasionally(1, orders...), 100_000, nil},
		{"large/recorded", large, 10_000, files[:3]},
		{"courier/recorded-memory", courier.addOccasionally(20, `"outcome":"bump"`), 100_000, files},
	} {
		b.Run(strings.ReplaceAll(c.name, "/", "-"), func(b *testing.B) {
			policy, facts := c.stream.writeFiles(b, c.lineCount)
			cpu := compareCommands(b, "jq", append([]string{program, "run", policy, facts}, c.flags...), []string{jq, "-c", ".", facts})
			b.ReportMetric(float64(cpu.Nanoseconds())/float64(c.lineCount), "cpu-ns/line")
		})
	}
}
