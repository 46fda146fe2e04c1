package memory

import (
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// Progress is the per-run state of a memory: the run name, and the trials to which a failure can still be attributed.
type Progress struct {
	Run    string       `msgpack:"run"`
	Trials []SavedTrial `msgpack:"trials"`
}

// SavedTrial is the latest trial of a stream, with names in place of indices.
type SavedTrial struct {
	Goal        string             `msgpack:"goal"`
	Values      []refusals.Reading `msgpack:"values"`
	IsUntracked bool               `msgpack:"nowhere"`
	Option      string             `msgpack:"option"`
	Object      int64              `msgpack:"object"`
	Available   []string           `msgpack:"available"`
	Offered     []string           `msgpack:"offered"`
	Began       int64              `msgpack:"began"`
	Last        int64              `msgpack:"last"`
	Open        bool               `msgpack:"open"`
	Chargeable  bool               `msgpack:"chargeable"`
}

func listOptionNames(goal *core.Goal, set uint64) (names []string) {
	for option := range iterateSet(set) {
		names = append(names, goal.Options[option].Name)
	}
	return names
}

func buildOptionSet(goal *core.Goal, names []string) (set uint64) {
	for _, name := range names {
		if option := core.Find(goal.Options, name); option != nil {
			set |= 1 << option.Index
		}
	}
	return set
}

// SaveProgress returns the state of this run.
func (m *Memory) SaveProgress() Progress {
	progress := Progress{Run: m.runNames[len(m.runNames)-1]}
	for _, current := range m.trials {
		if current.table == nil {
			continue
		}
		goal := current.table.Goal
		saved := SavedTrial{
			Goal: goal.Name, IsUntracked: current.situation == untracked, Option: goal.Options[current.option].Name, Object: current.object,
			Available: listOptionNames(goal, current.available), Offered: listOptionNames(goal, current.offered),
			Began: current.startTick, Last: current.lastTick, Open: current.isOpen, Chargeable: current.isAttributable,
		}
		if !saved.IsUntracked {
			saved.Values = m.describeValues(goal, current.table.getKey(current.situation))
		} else if !m.plan.program.Release1 && isKeyKnown(current.table.untrackedKey) {
			saved.Values = m.describeValues(goal, current.table.untrackedKey)
		}
		progress.Trials = append(progress.Trials, saved)
	}
	return progress
}

// Resume restores progress before tick. It skips the trials whose goal or option the policy does not have.
func (m *Memory) Resume(progress Progress, tick int64) {
	m.BeginRun(progress.Run)
	for _, saved := range progress.Trials {
		goal := m.plan.program.Goal(saved.Goal)
		if goal == nil || goal.Learn == nil || core.Find(goal.Options, saved.Option) == nil ||
			saved.Began < 0 || saved.Began > saved.Last || saved.Last >= tick || saved.Last-saved.Began >= core.MaxTicks {
			continue
		}
		table, situation := m.tables[goal.Index], untracked
		if !saved.IsUntracked {
			if ref, reason := m.locateSituation(saved.Goal, saved.Values); reason == "" {
				situation = ref.situation
			}
		}
		if key, reason := m.parseKey(goal, saved.Values); situation == untracked && reason == "" {
			table.untrackedKey = key
		}
		option := core.Find(goal.Options, saved.Option).Index
		m.trials[table.streamIndex] = trial{
			selection{option, table, situation, buildOptionSet(goal, saved.Available) | 1<<option, saved.Object},
			buildOptionSet(goal, saved.Offered) | 1<<option, saved.Began, saved.Last, saved.Open, saved.Chargeable,
		}
	}
}

// FinishRun closes all trials before tick, and returns the evidence.
func (m *Memory) FinishRun(tick int64) Saved {
	for i := range m.trials {
		m.trials[i].endAttribution(tick)
	}
	return m.Save()
}
