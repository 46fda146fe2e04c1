package play

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/memory/store"
	"github.com/bridle/bridle/remote"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// SessionConfig names the policy and the files of a run. An empty path means no file.
type SessionConfig struct {
	Policy        *runtime.Policy
	RecordingPath string
	Overwrite     bool // allows an existing file at RecordingPath to be replaced
	MemoryPath    string
	// Params and Seed are given to each agent.
	Params map[string]string
	Seed   uint64
	// SeedName, unless it is empty, is combined with Seed instead of the track's name.
	SeedName string
	// Warn receives the problems that do not end the run. Any goroutine may call it.
	Warn func(message string)
}

// Session is the resources of one run: its recording, its memory file and its order socket.
type Session struct {
	config       SessionConfig
	writer       *replays.Writer // nil without a recording
	agentCount   int
	listener     *remote.Listener
	orderHandler atomic.Pointer[OrderHandler]

	memoryFile   *store.File // nil without a memory file
	saveMutex    sync.Mutex  // serialises the saves
	warnOnce     sync.Once   // for a failed autosave
	stopAutosave func()
}

// OpenSession opens the memory file and creates the recording.
func OpenSession(config SessionConfig) (s *Session, err error) {
	s = &Session{config: config, stopAutosave: func() {}}
	if config.MemoryPath != "" {
		s.memoryFile, err = store.Open(config.MemoryPath, config.Policy)
		if err != nil {
			return nil, err
		}
		if !CanLearn(config.Policy) {
			config.Warn(fmt.Sprintf("%s has no learn line, so it learns nothing", config.Policy.File()))
		}
	}
	if config.RecordingPath == "" {
		return s, nil
	}
	// The memory file exists by now, so a link or another spelling of its path is detected.
	memoryInfo, _ := os.Stat(config.MemoryPath)
	if recordingInfo, err := os.Stat(config.RecordingPath); err == nil && os.SameFile(memoryInfo, recordingInfo) {
		return nil, fmt.Errorf("%s is also an input of this command, as its memory file: write to another file", config.RecordingPath)
	}
	s.writer, err = replays.Create(config.RecordingPath, config.Overwrite)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// CanLearn reports whether policy has a learn line.
func CanLearn(policy *runtime.Policy) bool { return len(policy.Program().Learns) > 0 }

// NewAgent returns an agent that starts from the memory file, and is recorded as the track trackName.
func (s *Session) NewAgent(trackName string) (*runtime.Agent, error) {
	policy := s.config.Policy
	agent := policy.NewAgent()
	runName := "" // cited by learned rules
	if s.writer != nil {
		if err := s.writer.Record(trackName, agent); err != nil {
			return nil, err
		}
		runName = filepath.Clean(s.config.RecordingPath)
		if trackName != policy.Name() {
			runName += ", " + trackName
		}
	}
	if err := agent.SetParams(s.config.Params); err != nil {
		return nil, err
	}
	if policy.HasRandomDraws() {
		agent.SetSeed(s.config.Seed, cmp.Or(s.config.SeedName, trackName))
	}
	s.agentCount++
	if s.memoryFile != nil {
		for _, unused := range s.memoryFile.Teach(agent, runName) {
			if s.agentCount == 1 {
				s.config.Warn("set aside, and kept in the memory file: " + unused.String())
			}
		}
	} else if CanLearn(policy) {
		agent.Remember(memory.Saved{}, runName)
	}
	return agent, nil
}

// NewAgentWithOrders returns an agent that has no files and has accepted each order in texts. The error has all refusals.
func NewAgentWithOrders(policy *runtime.Policy, texts []string) (*runtime.Agent, error) {
	agent := policy.NewAgent()
	return agent, giveOrders(orderHandlerFor(agent), texts)
}

// Close ends the recording and saves the memory. The agents must have stopped. It returns runErr joined with each error
// of closing that runErr does not already contain.
func (s *Session) Close(runErr error) error {
	addError := func(err error) {
		switch {
		case err == nil, errors.Is(runErr, err):
		case errors.Is(runErr, syscall.EPIPE):
			runErr = err // the command exits silently on EPIPE, which would hide err
		default:
			runErr = errors.Join(runErr, err)
		}
	}
	s.StopAutosave()
	if s.listener != nil {
		addError(s.listener.Close())
	}
	if s.writer != nil {
		addError(s.writer.Close())
	}
	if s.memoryFile != nil {
		addError(s.memoryFile.Save())
	}
	return runErr
}
