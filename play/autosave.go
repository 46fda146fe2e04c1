package play

import (
	"context"
	"sync"
	"time"
)

const (
	// autosaveInterval is about the most learning that a kill loses.
	autosaveInterval = time.Second
	// After a slow save, the next is delayed by slowSaveFactor times its duration, up to maxAutosaveInterval.
	slowSaveFactor      = 20
	maxAutosaveInterval = time.Minute
)

// StartAutosave saves the memory file periodically on a new goroutine, if the session has one. The caller must hold
// agentLock while an agent ticks. changeCount is called under agentLock, and a save is skipped if its result is unchanged.
func (s *Session) StartAutosave(agentLock sync.Locker, changeCount func() int64) {
	if s.memoryFile == nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	s.stopAutosave = func() {
		cancel()
		running.Wait()
	}
	running.Go(func() {
		savedCount, interval := int64(0), autosaveInterval
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(interval):
			}
			agentLock.Lock()
			count := changeCount()
			agentLock.Unlock()
			start := time.Now()
			if count != savedCount && s.trySaveMemory(agentLock) {
				savedCount = count
			}
			interval = min(max(autosaveInterval, slowSaveFactor*time.Since(start)), maxAutosaveInterval)
		}
	})
}

// StopAutosave waits for a save in progress, and starts no more. The caller must not hold the agent lock.
func (s *Session) StopAutosave() { s.stopAutosave() }

// saveMemory holds agentLock while it reads the agents' memories, and not while it writes the file.
func (s *Session) saveMemory(agentLock sync.Locker) error {
	if s == nil || s.memoryFile == nil {
		return nil
	}
	s.saveMutex.Lock()
	defer s.saveMutex.Unlock()
	agentLock.Lock()
	write := s.memoryFile.Gather()
	agentLock.Unlock()
	return write()
}

// trySaveMemory reports whether saveMemory succeeded. It warns of the first failure.
func (s *Session) trySaveMemory(agentLock sync.Locker) bool {
	err := s.saveMemory(agentLock)
	if err != nil {
		s.warnOnce.Do(func() { s.config.Warn(err.Error() + ": the run goes on, and will try again") })
	}
	return err == nil
}
