package runtime

import (
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
	"github.com/bridle/bridle/orders"
)

// This file migrates what format version 1 stores. policylang.CheckRelease1 lowers its policies.

func loadRelease1(file string, source []byte) (*Policy, error) {
	return compileChecked(policylang.CheckRelease1(core.Decode(file, source)))
}

// MigrateRelease1 returns the event that means what e meant in format version 1.
func (e Event) MigrateRelease1() Event {
	switch e.Kind {
	case DoneEvent, FailedEvent:
		e.Activation = LastChoice
	case SwapEvent:
		e.Release1 = true
	default:
	}
	return e
}

// migrateRelease1State numbers the commands that were running, from above any number that a run of that length could have used.
func migrateRelease1State(s *state) {
	s.Activations = &savedActivations{Last: min(max(s.Ticks, 0), maxCount>>14) * int64(1+min(len(s.Lanes), core.MaxGoals))}
	for _, saved := range s.Lanes {
		if !saved.Done && !saved.Failed {
			s.Activations.Last++
			s.Activations.Running = append(s.Activations.Running, savedActivation{Number: s.Activations.Last, Goal: saved.Goal})
		}
	}
	for i, event := range s.Pending {
		s.Pending[i] = event.MigrateRelease1()
	}
}

// exemptFromChecks removes from saved orders what a swap compares. Release 1 has already accepted a swap in its recordings.
func exemptFromChecks(all []orders.Saved) []orders.Saved {
	for i := range all {
		all[i].Forbids, all[i].Caps, all[i].Demands = nil, nil, ""
	}
	return all
}
