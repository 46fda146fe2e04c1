package mqtt

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/auditlog"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/replace"
	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/memory/store"
	"github.com/bridle/bridle/runtime"
)

// discardAll, in Config.DiscardedState, discards all saved state but the orders.
const discardAll = "all"

// restoreState reads the journals, and starts each robot that has orders. It fails if any journal or the memory file is unreadable.
func (f *Fleet) restoreState() (err error) {
	if f.config.MemoryFile != "" {
		if _, err := store.Open(f.config.MemoryFile, f.policy); err != nil {
			return err
		}
	}
	directory := f.getOrdersDirectory()
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return err
	}
	replace.SyncDirectory(directory)
	if err := f.restoreReservations(); err != nil {
		return err
	}
	f.existingRecordings, err = f.listExistingRecordings()
	if err != nil {
		return err
	}
	f.auditLog, err = auditlog.Open(f.config.StateDirectory, f.config.Share.String())
	if err != nil {
		return err
	}
	if err := f.auditInitialOrders(); err != nil {
		return err
	}
	if err := f.restoreGroupJournals(); err != nil {
		return err
	}
	entries, err := os.ReadDir(directory)
	for _, entry := range entries {
		if path := filepath.Join(directory, entry.Name()); filepath.Ext(path) == journalExtension {
			if err := f.restoreRobot(path); err != nil {
				return fmt.Errorf("%s: %w (to drop that robot's orders and history, remove the file)", path, err)
			}
		}
	}
	return err
}

func (f *Fleet) restoreRobot(path string) error {
	var j journal
	data, err := os.ReadFile(path)
	if err == nil {
		err = journalFormat.Decode(data, &j)
	}
	switch {
	case err != nil:
		return err
	case filepath.Base(path) != j.getFileName():
		return fmt.Errorf("it holds the orders of %q, which belong in %s", j.RobotName, j.getFileName())
	case !f.config.Share.Contains(j.RobotName) || !f.config.allowsRobot(j.RobotName):
		return nil
	}
	if err := f.config.validateRobotName(j.RobotName); err != nil {
		f.log.Warn("the robot of "+path+" is not served", "error", err)
		return nil
	}
	if err := f.loadLatestRevision(&j); err != nil {
		return err
	}
	if err := f.migrateJournal(&j); err != nil {
		return err
	}
	f.lastSequence = max(f.lastSequence, j.Sequence)
	f.restoreBroadcastTimestamps(&j)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !j.hasOrders() {
		f.inactiveJournals[strings.ToLower(j.RobotName)] = j
		return nil
	}
	if _, err := f.addRobot(j); f.ctx.Err() == nil {
		return err
	}
	return nil
}

// migrateJournal verifies that the policy can take over j, and saves j again if that discards any history.
func (f *Fleet) migrateJournal(j *journal) error {
	agent, err := f.policy.NewAgentUnder(j.Standing)
	if err != nil || j.Snapshot == nil {
		return err
	}
	if slices.Contains(f.config.DiscardedState, discardAll) {
		f.log.Info("the saved history is discarded", "robot", j.RobotName)
		return f.saveMigratedJournal(j, agent)
	}
	discardedState := f.config.DiscardedState
	if j.TickPeriod == f.policy.TickPeriod() {
		discardedState = append(slices.Clip(discardedState), "tick") // the policy may now declare the period that the mapping file set
	}
	agent, changes, err := f.policy.RestoreDiscarding(j.Snapshot, discardedState...)
	if err != nil {
		return fmt.Errorf("%w; --discard NAME accepts the loss of that history, and --discard all keeps only the orders", err)
	}
	if len(changes.Names()) > 0 {
		f.log.Info("the policy's history has changed", "robot", j.RobotName, "dropped", changes.Dropped, "restarted", changes.Restarted)
	} else if _, err := f.policy.Restore(j.Snapshot); err == nil {
		return nil
	}
	return f.saveMigratedJournal(j, agent)
}

// saveMigratedJournal saves agent as the state of j. The save has a new time, so it first accounts for the downtime.
func (f *Fleet) saveMigratedJournal(j *journal, agent *runtime.Agent) error {
	shortenPermissions(agent, f.countDowntimeTicks(j))
	return j.save(f.getOrdersDirectory(), agent)
}

// resumeAgent returns the agent of j after a restart, or a new agent if j has never been saved.
func (j *journal) resumeAgent(policy *runtime.Policy) (agent *runtime.Agent, err error) {
	switch {
	case j.Snapshot != nil:
		agent, err = policy.Restore(j.Snapshot)
	case j.hasOrders():
		agent, err = policy.NewAgentUnder(j.Standing)
	default:
		return policy.NewAgent(), nil
	}
	if err != nil {
		return nil, err
	}
	for _, fact := range policy.Program().Facts {
		if fact.Event {
			agent.Readings().Replace(fact, core.Unknown) // a tick after the snapshot may have consumed the event
		}
	}
	agent.Restart(j.ReservedActivation)
	if len(policy.Program().Learns) > 0 {
		agent.Remember(memory.Saved{}, "") // only the memory file carries evidence across a restart
	}
	return agent, nil
}
