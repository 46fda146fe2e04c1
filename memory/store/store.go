// Package store keeps a memory in a file between runs. Any number of processes may use one file concurrently: each adds what
// it has learned.
package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/bridle/bridle/internal/filelock"
	"github.com/bridle/bridle/internal/replace"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/runtime"
)

var format = stored.Format{Name: "bridle memory", Version: 2}

const (
	// MaxFileBytes is the size of the largest memory file.
	MaxFileBytes = 1 << 30
	// MaxStruckRules bounds the log of struck rules.
	MaxStruckRules = 1000
	// LockTimeout is how long a save waits for other processes.
	LockTimeout = 30 * time.Second
)

// Contents is the decoded contents of a memory file.
type Contents struct {
	Agent    string       `msgpack:"agent"`
	Evidence memory.Saved `msgpack:"evidence"`
	Struck   []StruckRule `msgpack:"struck"`
}

// StruckRule records that an operator removed a rule.
type StruckRule struct {
	ID       string `json:"id" msgpack:"id"`
	Sentence string `json:"sentence" msgpack:"sentence"`
	Time     string `json:"time" msgpack:"time"` // RFC 3339
}

// Read reads a memory file. An empty file is an empty memory.
func Read(path string) (contents Contents, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return contents, err
	case !info.Mode().IsRegular():
		return contents, fmt.Errorf("%s is a directory or a device, and a memory is a file", path)
	case info.Size() > MaxFileBytes:
		return contents, fmt.Errorf("%s is larger than %d MiB, so it is not a %s", path, MaxFileBytes>>20, format.Name)
	}
	data, err := os.ReadFile(path)
	if err != nil || len(data) == 0 {
		return contents, err
	}
	if err := format.Decode(data, &contents); err != nil {
		return contents, fmt.Errorf("%s: %w", path, err)
	}
	return contents, nil
}

func readIfExists(path string) (Contents, error) {
	contents, err := Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return contents, nil
	}
	return contents, err
}

// acquireLock locks the memory file at path, and waits up to LockTimeout for other processes.
func acquireLock(path string) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(context.Background(), LockTimeout)
	defer cancel()
	l := filelock.New(filelock.ResolveSymlinks(path) + ".lock")
	_, err := l.TryLockContext(ctx, 2*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("another process has held %s for %v", l.Path(), LockTimeout)
	}
	return l, err
}

// updateFile applies change to the file at path under its lock, and replaces the file atomically.
func updateFile(path string, change func(*Contents) error) (err error) {
	l, err := acquireLock(path)
	if err != nil {
		return err
	}
	defer l.Close() //nolint:errcheck // nothing was written to it
	contents, err := readIfExists(path)
	if err == nil {
		err = change(&contents)
	}
	if err != nil {
		return err
	}
	data := format.Encode(contents)
	if len(data) > MaxFileBytes {
		return fmt.Errorf("%s would be larger than %d MiB", path, MaxFileBytes>>20)
	}
	return replace.File(path, data)
}

// Strike removes the rule id from the file at path, and appends it to the file's log of struck rules.
func Strike(path, id string) (struck StruckRule, err error) {
	if _, err := Read(path); err != nil {
		return struck, err
	}
	err = updateFile(path, func(c *Contents) error {
		rule, ok := c.Evidence.Strike(id)
		if !ok {
			return fmt.Errorf("%s has no rule %q", path, id)
		}
		struck = StruckRule{id, rule.Sentence, time.Now().UTC().Format(time.RFC3339)}
		c.Struck = append(c.Struck[max(len(c.Struck)-MaxStruckRules+1, 0):], struck)
		return nil
	})
	return struck, err
}

// File is a memory file, with the agents that have started from it.
type File struct {
	path, agentName string
	evidence        memory.Saved // the file's evidence at the last read or write
	baseline        memory.Saved // the file's evidence when the learners had their baseline memories
	learners        []learner
}

type learner struct {
	agent           *runtime.Agent
	policy          *runtime.Policy // the agent's policy at the last save
	baseline, saved memory.Saved    // the agent's memory at File.baseline, and at the last save
}

// Open reads the memory of a policy's agents, and creates the file if there is none.
func Open(path string, policy *runtime.Policy) (*File, error) {
	// Reading first creates no lock file beside a file of another format, and lets a run start on a full disk.
	contents, err := readIfExists(path)
	f := &File{path: path, agentName: policy.Name(), evidence: contents.Evidence, baseline: contents.Evidence}
	switch {
	case err != nil:
		return nil, err
	case contents.Agent == "":
		return f, f.Save()
	}
	l, err := acquireLock(path) // checks that the directory is writable
	if err != nil {
		return nil, err
	}
	return f, errors.Join(f.claimForAgent(&contents), l.Close())
}

func (f *File) claimForAgent(c *Contents) error {
	if c.Agent != "" && c.Agent != f.agentName {
		return fmt.Errorf("%s is the memory of the agent %s, and the policy is for %s", f.path, c.Agent, f.agentName)
	}
	c.Agent = f.agentName
	return nil
}

// Teach gives agent the file's evidence, as Agent.Remember does. It returns the evidence that agent's policy cannot use,
// which stays in the file.
func (f *File) Teach(agent *runtime.Agent, runName string) []memory.UnusedEvidence {
	unused := agent.Remember(f.evidence, runName)
	initial := agent.Memory()
	f.learners = append(f.learners, learner{agent, agent.Policy(), initial, initial})
	return unused
}

// Save adds to the file what the agents have learned since Teach or the last Save. They must not be ticking.
func (f *File) Save() error { return f.Gather()() }

// Gather is the first step of Save: it reads the agents' memories, so they must not be ticking. It returns the second step,
// which writes the file while they may tick. That must return before f is used again.
func (f *File) Gather() (save func() error) {
	current, isSwapped := make([]learner, len(f.learners)), false
	for i, l := range f.learners {
		current[i] = learner{l.agent, l.agent.Policy(), l.baseline, l.agent.Memory()}
		isSwapped = isSwapped || current[i].policy != l.policy
	}
	return func() error {
		var evidence memory.Saved
		baseline := f.baseline
		err := updateFile(f.path, func(c *Contents) error {
			// Each save merges from the same baseline, so that the result does not depend on when the earlier saves ran. The
			// baseline moves only if the file has evidence that it and the agents lack: another writer's, or what a swap dropped.
			if isSwapped || !bytes.Equal(stored.Marshal(c.Evidence), stored.Marshal(f.evidence)) {
				baseline = c.Evidence
				for i, l := range f.learners {
					current[i].baseline = l.saved
				}
			}
			evidence = baseline
			for _, l := range current {
				evidence = memory.Merge(evidence, l.baseline, l.saved)
			}
			c.Evidence = evidence
			return f.claimForAgent(c)
		})
		if err != nil {
			return fmt.Errorf("saving the memory: %w", err)
		}
		f.evidence, f.baseline, f.learners = evidence, baseline, current
		return nil
	}
}
