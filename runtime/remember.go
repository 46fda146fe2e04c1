package runtime

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/memory"
)

var memoryFormat = stored.Format{Name: "bridle evidence", Version: 1}

// Memory returns what the agent has learned, as if its run ended now.
func (a *Agent) Memory() memory.Saved {
	if a.memory == nil {
		return memory.Saved{}
	}
	// The result includes pending failures, which a must not apply before its next tick.
	branch := a.Branch()
	branch.applyPendingEvents()
	return branch.memory.FinishRun(a.ticks)
}

// Rules returns the learned rules in force. The result never changes, and any goroutine may read it while the agent ticks.
func (a *Agent) Rules() memory.RuleSet { return a.memory.Rules() }

// Branch returns an independent agent in the state of a, as Restore of its Snapshot does. The two share their learned rules
// until the evidence differs.
func (a *Agent) Branch() *Agent {
	branch := Must(a.policy.Restore(a.Snapshot()))
	branch.memory.ShareRules(a.memory)
	return branch
}

// Remember replaces the agent's memory with saved, and returns the evidence that its policy cannot use.
// Later failures cite runName, which should be the path of the recording.
func (a *Agent) Remember(saved memory.Saved, runName string) (unused []memory.UnusedEvidence) {
	_ = a.applyImmediately(Event{Kind: RememberEvent, Text: runName, Data: memoryFormat.Encode(saved)}, func() error {
		a.drainInbox()
		a.memory, unused = a.policy.plan.Load(saved)
		if a.memory != nil {
			a.memory.BeginRun(runName)
		}
		return nil
	})
	return unused
}

func (a *Agent) rememberEncoded(event Event) error {
	var saved memory.Saved
	if err := memoryFormat.Decode(event.Data, &saved); err != nil {
		return err
	}
	a.Remember(saved, event.Text)
	return nil
}

// Strike removes the learned rule with id, and its evidence.
func (a *Agent) Strike(id string) error {
	return a.applyImmediately(Event{Kind: StrikeEvent, Text: id}, func() error {
		a.drainInbox()
		s := a.saveState(a.inbox.latest)
		if _, ok := s.Memory.Strike(id); !ok {
			return fmt.Errorf("there is no learned rule %q", id)
		}
		a.memory, _ = a.policy.plan.Load(s.Memory)
		a.memory.Resume(s.Progress, a.ticks)
		return nil
	})
}

// WithoutLearning returns the policy without its learn lines, as a baseline with no memory.
func (p *Policy) WithoutLearning() *Policy {
	files, offset := p.Sources(), 0
	for i, file := range files {
		for _, learn := range slices.Backward(p.program.Learns) {
			if p.program.FindFileIndex(learn.Span) == i {
				// Every other rule keeps its line number.
				text, start, end := files[i].Text, learn.Span.Start-offset, learn.Span.End-offset
				files[i].Text = text[:start] + strings.Repeat("\n", strings.Count(text[start:end], "\n")) + text[end:]
			}
		}
		offset += len(file.Text) + 1
	}
	if p.program.Release1 {
		return Must(LoadRelease1(files[0].Name, files[0].Text))
	}
	return Must(LoadSources(files))
}
