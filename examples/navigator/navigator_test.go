package main

import (
	"slices"
	"testing"

	"github.com/bridle/bridle/runtime"
)

var recoveryOrder = []string{"clear", "spin", "wait", "back_up"}

// monitor checks a run from its commands and readings alone.
type monitor struct {
	*testing.T
	goalNumber, attemptCount, recoveryCount int
	isLatched, isRecovering                 bool
	lastRecovery                            int64 // its activation
	goalTicks                               map[string]int
}

func (m *monitor) checkTick(simulated *robot, decision runtime.Decision) {
	command := decision.Command()
	m.goalTicks[command.Goal]++
	m.isLatched = simulated.Estop || m.isLatched && !simulated.EstopReset
	if m.isLatched != (command.Goal == "ESTOP") {
		m.Fatalf("tick %d: the command is %v while the latch is %v", decision.Tick(), command, m.isLatched)
	}
	if simulated.GoalNumber != m.goalNumber {
		m.goalNumber, m.attemptCount, m.recoveryCount, m.isRecovering = simulated.GoalNumber, 0, 0, false
	}
	if command.Goal == "FOLLOW" {
		m.isRecovering = false
	}
	if command.Goal != "RECOVER" || command.Activation == m.lastRecovery {
		return
	}
	if !m.isRecovering {
		m.attemptCount++
	}
	m.isRecovering, m.lastRecovery = true, command.Activation
	// An interrupted recovery starts again, and keeps its turn.
	switch index := slices.Index(recoveryOrder, command.Option); {
	case index == m.recoveryCount%len(recoveryOrder):
		m.recoveryCount++
	case m.recoveryCount == 0 || index != (m.recoveryCount-1)%len(recoveryOrder):
		m.Fatalf("tick %d: recovery %d of a goal is %s", decision.Tick(), m.recoveryCount+1, command.Option)
	}
	if m.attemptCount > 6 {
		m.Fatalf("tick %d: goal %d has had %d retries", decision.Tick(), m.goalNumber, m.attemptCount)
	}
}

func TestNavigatorRecoversInTurnAndReachesMostGoals(t *testing.T) {
	goalTicks, reachedCount, abortedCount := map[string]int{}, 0, 0
	for seed := range uint64(20) {
		m := &monitor{T: t, goalTicks: goalTicks}
		simulated := runtime.Must(simulate(policy.NewAgent(), seed, 20*60*ticksPerSecond, m.checkTick))
		reachedCount += simulated.reachedCount
		abortedCount += simulated.abortedCount
	}
	for _, goal := range []string{"ESTOP", "DOCK", "ABORT", "RECOVER", "CLEAR_LOCAL", "FOLLOW"} {
		if goalTicks[goal] == 0 {
			t.Errorf("%s was never chosen", goal)
		}
	}
	if reachedCount < 4*abortedCount {
		t.Errorf("%d goals were reached, and %d aborted", reachedCount, abortedCount)
	}
}
