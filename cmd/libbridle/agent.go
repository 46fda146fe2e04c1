package main

// #include "internal.h"
import "C"

import (
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/memory/store"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// agent holds a runtime agent, its open files, and the C memory from which the host reads its decisions.
type agent struct {
	mu        sync.Mutex
	isTicking atomic.Bool
	core      *runtime.Agent // nil once it is freed
	policy    *policy

	recording     *replays.Writer
	recordingPath string
	memory        *store.File
	feeder        *wire.Feeder
	warnings      []string

	readingWriter readingWriter
	lastDecision  runtime.Decision
	hasDecision   bool // lastDecision is valid
	view          decisionView
	lineBuffer    []byte
	answer        cArray[byte]
}

func newAgent(p *policy, core *runtime.Agent) C.bridle_agent {
	return C.bridle_agent{opaque: newHandle(&agent{core: core, policy: p})}
}

// callOnAgent stores in out the result of produce, which runs with the agent locked.
func callOnAgent[T any](handle C.bridle_agent, out *T, produce func(*agent) (T, error)) C.bridle_status {
	return runExport(out, func() (none T, _ error) {
		a, err := findHandle[agent]("agent", handle.opaque)
		if err != nil {
			return none, err
		}
		return callLocked(a, produce)
	})
}

func callLocked[T any](a *agent, produce func(*agent) (T, error)) (none T, _ error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.core == nil {
		return none, newInvalidHandleError("agent")
	}
	return produce(a)
}

func runOnAgent(handle C.bridle_agent, action func(*agent) error) C.bridle_status {
	return callOnAgent(handle, new(any), func(a *agent) (any, error) { return nil, action(a) })
}

func runWithText(handle C.bridle_agent, description string, text *C.const_char, action func(*agent, string) error) C.bridle_status {
	return runOnAgent(handle, func(a *agent) error {
		copied, err := copyText(description, text)
		if err != nil {
			return err
		}
		return action(a, copied)
	})
}

//export bridle_agent_new
func bridle_agent_new(handle C.bridle_policy, out *C.bridle_agent) C.bridle_status {
	return callOnPolicy(handle, out, func(p *policy) (C.bridle_agent, error) { return newAgent(p, p.NewAgent()), nil })
}

//export bridle_agent_free
func bridle_agent_free(handle C.bridle_agent) C.bridle_status {
	if handle.opaque == 0 {
		return C.BRIDLE_OK
	}
	return runOnAgent(handle, func(a *agent) (err error) {
		deleteHandle(handle.opaque)
		a.core = nil
		a.view.free()
		a.answer.free()
		if a.recording != nil {
			err = a.recording.Close()
		}
		if a.memory != nil {
			err = errors.Join(err, a.memory.Save())
		}
		return err
	})
}

//export bridle_record
func bridle_record(handle C.bridle_agent, path *C.const_char, overwrite C.bool) C.bridle_status {
	return runWithText(handle, "the path", path, func(a *agent, path string) (err error) {
		if a.recording != nil {
			return misuseError{runtime.ErrRecorded}
		}
		a.recording, err = replays.Create(path, bool(overwrite))
		if err != nil {
			return err
		}
		a.recordingPath = filepath.Clean(path)
		return a.recording.Record(a.policy.Name(), a.core)
	})
}

//export bridle_remember
func bridle_remember(handle C.bridle_agent, path *C.const_char) C.bridle_status {
	return runWithText(handle, "the path", path, func(a *agent, path string) error {
		if a.memory != nil {
			return newMisuseError("the agent already has a memory file")
		}
		// The host may change its working directory before the memory is saved.
		path, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		file, err := store.Open(path, a.policy.Policy)
		if err != nil {
			return err
		}
		file.Teach(a.core, a.recordingPath)
		a.memory, a.hasDecision = file, false
		return nil
	})
}

//export bridle_save_memory
func bridle_save_memory(handle C.bridle_agent) C.bridle_status {
	return runOnAgent(handle, func(a *agent) error {
		if a.memory == nil {
			return newMisuseError("the agent has no memory file")
		}
		return a.memory.Save()
	})
}
