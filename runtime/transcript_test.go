package runtime_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

var update = flag.Bool("update", false, "rewrite the transcripts and the golden files with the current output")

// A transcript is a policy, a line of dashes, and steps. Each step is followed by its output, indented:
//
//	{...}              a tick's input
//	why GOAL           the last tick's reasons
//	swap OLD => NEW    swap in the policy, with a text replaced
//	restore            continue from a snapshot
//	actuator STATUS    log the actuator's calls, and make it return running, done or failed
//	standing           the active orders
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("there are no transcripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			expected := string(runtime.Must(os.ReadFile(file)))
			source, steps, _ := strings.Cut(expected, "\n---\n")
			p := &transcriptRunner{agent: runtime.Must(runtime.LoadUnproven("policy", source)).NewAgent()}
			p.output.WriteString(source + "\n---\n")
			for line := range strings.Lines(steps) {
				if !strings.HasPrefix(line, "  ") {
					p.output.WriteString(line)
					p.runStep(t, strings.TrimSpace(line))
				}
			}
			checkGoldenFile(t, file, p.output.String())
		})
	}
}

func checkGoldenFile(t *testing.T, file, actual string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(file, []byte(actual), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	expectedLines, actualLines := strings.Split(string(runtime.Must(os.ReadFile(file))), "\n"), strings.Split(actual, "\n")
	for i := range max(len(expectedLines), len(actualLines)) {
		if i >= len(expectedLines) || i >= len(actualLines) || expectedLines[i] != actualLines[i] {
			t.Fatalf("%s:%d differs; after -update, git diff shows how", file, i+1)
		}
	}
}

type transcriptRunner struct {
	agent      *runtime.Agent
	decision   runtime.Decision
	status     actuators.Status
	isAttached bool
	output     strings.Builder
}

func (p *transcriptRunner) printf(format string, args ...any) {
	fmt.Fprintf(&p.output, "  "+format+"\n", args...)
}

func (p *transcriptRunner) logCall(keyword string, c actuators.Command) actuators.Status {
	if c.List != nil {
		p.printf("%s %v for %s", keyword, c, c.ObjectName())
	} else {
		p.printf("%s %v", keyword, c)
	}
	return p.status
}

func (p *transcriptRunner) Start(c actuators.Command) actuators.Status { return p.logCall("start", c) }
func (p *transcriptRunner) Continue(c actuators.Command) actuators.Status {
	return p.logCall("continue", c)
}
func (p *transcriptRunner) Halt(c actuators.Command) { p.logCall("halt", c) }

func (p *transcriptRunner) runStep(t *testing.T, line string) {
	switch keyword, argument, _ := strings.Cut(line, " "); {
	case strings.HasPrefix(line, "{"):
		p.runTick(t, line)
	case keyword == "why":
		goal := p.decision.Explain().Goal(argument)
		p.printf("%s", goal.Fate)
		for _, refusal := range goal.Refusals {
			p.printf("%s: %v [%v]", refusal.Subject, refusal, refusal.Rule)
		}
	case keyword == "swap":
		p.swapPolicy(t, argument)
	case keyword == "restore":
		p.agent, p.isAttached = runtime.Must(p.agent.Policy().Restore(p.agent.Snapshot())), false
	case keyword == "actuator":
		p.status = map[string]actuators.Status{"done": actuators.Done, "failed": actuators.Failed}[argument]
		if !p.isAttached {
			p.isAttached = true
			p.agent.Attach(p)
		}
	case keyword == "standing":
		for _, order := range p.agent.Standing() {
			p.printf("%q", order.Text)
		}
	case keyword != "" && keyword != "#":
		t.Fatalf("there is no step %q", line)
	}
}

func (p *transcriptRunner) runTick(t *testing.T, line string) {
	if err := wire.NewFeeder(p.agent, func(string) {}).Feed([]byte(line)); err != nil {
		t.Fatal(err)
	}
	p.decision = runtime.Must(p.agent.Tick())
	for _, action := range p.decision.Explain().Actions {
		if !p.isAttached {
			p.printf("%v", action)
		}
	}
	for _, refusal := range p.decision.Refusals() {
		p.printf("! %s: %v", refusal.Stage, refusal)
	}
}

func (p *transcriptRunner) swapPolicy(t *testing.T, edits string) {
	source := p.agent.Policy().Source()
	for edit := range strings.SplitSeq(edits, " ; ") {
		old, replacement, _ := strings.Cut(edit, " => ")
		if !strings.Contains(source, old) {
			t.Fatalf("the policy has no %q", old)
		}
		source = strings.ReplaceAll(source, old, replacement)
	}
	policy, err := runtime.LoadUnproven("policy", source)
	if err == nil {
		err = p.agent.Swap(policy)
	}
	if err != nil {
		firstLine, _, _ := strings.Cut(err.Error(), "\n")
		p.printf("refused: %s", firstLine)
	}
}
