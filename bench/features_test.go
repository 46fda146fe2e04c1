package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

const learnDeclaration = "learn from bump within 20 by B0, B1\n"

// newLearningDecider enables memory in every goal, and reports a failure on one tick in 64.
func (s scenario) newLearningDecider(tb testing.TB) decider {
	agent := newAgent(tb, s.Workload, s.Policy("")+learnDeclaration)
	decide := newBindingDecider(agent, s.Workload, s.vectors)
	return func(vector int) uint64 {
		if vector%64 == 0 {
			agent.Outcome("bump")
		}
		return decide(vector)
	}
}

// newHeldDecider declares every fact as held, and sets only the changed facts, through their handles.
func (s scenario) newHeldDecider(tb testing.TB) decider {
	return newIncrementalDecider(newAgent(tb, s.Workload, s.Policy("held")), s.Workload, s.vectors[workload.Vectors-1], listChanges(s))
}

func newIncrementalDecider(agent *runtime.Agent, w workload.Workload, initial []int, changes [][2][]factChange) decider {
	ints, bools := bindHandles(agent, w)
	setAllFacts(agent, ints, bools, initial)
	return func(vector int) uint64 {
		setChangedInts(agent, ints, changes[vector][0])
		setChangedBools(agent, bools, changes[vector][1])
		return getAdmissibleMask(agent.Tick())
	}
}

type factChange struct {
	fact  uint16
	value int16
}

// listChanges lists, for each vector, the integers and the booleans that differ from the previous vector.
func listChanges(s scenario) [][2][]factChange {
	changes := make([][2][]factChange, workload.Vectors)
	buffer := make([]factChange, 0, workload.Vectors*len(s.Facts))
	for i, vector := range s.vectors {
		previous := s.vectors[(i+workload.Vectors-1)%workload.Vectors]
		for kind, facts := range [2][2]int{{0, s.Ints}, {s.Ints, len(vector)}} {
			startIndex := len(buffer)
			for fact := facts[0]; fact < facts[1]; fact++ {
				if vector[fact] != previous[fact] {
					buffer = append(buffer, factChange{uint16(fact - facts[0]), int16(vector[fact])})
				}
			}
			changes[i][kind] = buffer[startIndex:]
		}
	}
	return changes
}

// Inlining these loops into the closure would cause register spills.
//
//go:noinline
func setChangedInts(agent *runtime.Agent, ints []runtime.Int, changes []factChange) {
	for _, c := range changes {
		ints[c.fact].Set(agent, int(c.value))
	}
}

//go:noinline
func setChangedBools(agent *runtime.Agent, bools []runtime.Bool, changes []factChange) {
	for _, c := range changes {
		bools[c.fact].Set(agent, c.value != 0)
	}
}

func (s scenario) benchmarkRecording(b *testing.B) {
	agent, path := newAgent(b, s.Workload, s.Policy("")), filepath.Join(b.TempDir(), "run.replay")
	recording := runtime.Must(replays.Create(path, false))
	check(b, recording.Record("agent", agent))
	s.runBenchmark(b, newBindingDecider(agent, s.Workload, s.vectors))
	check(b, recording.Close())
	b.ReportMetric(float64(runtime.Must(os.Stat(path)).Size())/float64(agent.Ticks()), "bytes/tick")
}
