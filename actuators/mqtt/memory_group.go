package mqtt

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridle/bridle/memory/store"
)

const (
	// memorySaveInterval bounds the evidence that is lost if the process is killed.
	memorySaveInterval = 5 * time.Second
	// memoryGroupSize trades the time for which a save blocks a tick against the number of writes.
	memoryGroupSize = 32
)

// memoryGroup is a set of robots whose memories are saved together. Their ticks block during the copy, but not during the write.
type memoryGroup struct {
	// agentMutex is read-locked by each robot while it uses its agent.
	agentMutex sync.RWMutex
	isDirty    atomic.Bool

	fileMutex sync.Mutex
	file      *store.File // nil until the first call of loadMemory
}

// loadMemory initialises the agent of r from the memory file, if one is configured.
func (g *memoryGroup) loadMemory(r *robot) error {
	f := r.fleet
	if f.config.MemoryFile == "" {
		return nil
	}
	g.fileMutex.Lock()
	defer g.fileMutex.Unlock()
	if g.file == nil {
		file, err := store.Open(f.config.MemoryFile, f.policy)
		if err != nil {
			return err
		}
		g.file = file
	}
	r.lockAgent()
	defer r.unlockAgent()
	for _, skipped := range g.file.Teach(r.Agent, r.recorder.directory) {
		f.log.Warn("not loaded, but kept in the memory file: " + skipped.String())
	}
	return nil
}

func (g *memoryGroup) saveIfDirty() error {
	g.fileMutex.Lock()
	defer g.fileMutex.Unlock()
	if g.file == nil || !g.isDirty.Swap(false) {
		return nil
	}
	g.agentMutex.Lock()
	writeFile := g.file.Gather()
	g.agentMutex.Unlock()
	err := writeFile()
	if err != nil {
		g.isDirty.Store(true) // shutDown retries
	}
	return err
}

func (f *Fleet) saveMemory() error {
	f.mutex.Lock()
	groups := f.memoryGroups
	f.mutex.Unlock()
	for _, group := range groups {
		if err := group.saveIfDirty(); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) saveMemoryPeriodically() {
	for sleep(f.ctx, memorySaveInterval) {
		if err := f.saveMemory(); err != nil {
			f.cancel(err)
		}
	}
}
