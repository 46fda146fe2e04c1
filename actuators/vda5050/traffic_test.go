package vda5050

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var seedCount = flag.Int("seeds", 1, "the number of seeds of the traffic simulation")

const (
	lineTable = `paths = [["a", "b", "c"]]
nodes = { a = { x = 0, y = 0 }, b = { x = 5, y = 0 }, c = { x = 10, y = 0 } }`
	sidingTable = `paths = [["a", "b", "c"], ["b", "s"]]
nodes = { a = { x = 0, y = 0 }, b = { x = 5, y = 0 }, c = { x = 10, y = 0 }, s = { x = 5, y = 5 } }`
	bypassTable = `paths = [["a", "p", "q", "r", "b", "c"], ["r", "s", "c"]]
nodes = { a = { x = 0, y = 0 }, p = { x = 1, y = 0 }, q = { x = 2, y = 0 }, r = { x = 3, y = 0 }, b = { x = 5, y = 0 }, c = { x = 10, y = 0 }, s = { x = 5, y = 5 } }`
	starTable = `paths = [["a", "j", "k", "c"], ["b", "j", "p"], ["q", "j", "r"], ["j", "s"]]
nodes = { j = { x = 0, y = 0 }, a = { x = -4, y = 0 }, k = { x = 4, y = 0 }, c = { x = 8, y = 0 }, b = { x = 0, y = 4 }, p = { x = 0, y = -4 }, q = { x = 4, y = 4 }, r = { x = -4, y = 4 }, s = { x = 4, y = -4 } }`
	loopTable = `paths = [["j", "c"]]
one_way = [["a", "p", "q", "j", "r", "b", "s", "k", "a"]]
nodes = { a = { x = 0, y = 0 }, p = { x = 4, y = 0 }, q = { x = 8, y = 0 }, j = { x = 12, y = 0 }, c = { x = 16, y = 0 }, r = { x = 12, y = 4 }, b = { x = 8, y = 4 }, s = { x = 4, y = 4 }, k = { x = 0, y = 4 } }`
	gridTable = `paths = [["a", "p", "q"], ["r", "j", "s"], ["b", "k", "c"], ["a", "r", "b"], ["p", "j", "k"], ["q", "s", "c"]]
nodes = { a = { x = 0, y = 0 }, p = { x = 4, y = 0 }, q = { x = 8, y = 0 }, r = { x = 0, y = 4 }, j = { x = 4, y = 4 }, s = { x = 8, y = 4 }, b = { x = 0, y = 8 }, k = { x = 4, y = 8 }, c = { x = 8, y = 8 } }`
)

// expectNodes compares the last nodes of the vehicles with expected.
func (s *fleetSimulation) expectNodes(expected ...string) {
	s.t.Helper()
	for i, v := range s.vehicles {
		if v.lastNodeID != expected[i] {
			s.t.Fatalf("%s is at %s, expected %s", v.name, v.lastNodeID, expected[i])
		}
	}
}

func TestADockIsReleasedToOneVehicleAtATime(t *testing.T) {
	s := newFleetSimulation(t, lineTable, [2]string{"a", "b"}, [2]string{"c", "c"})
	first, second := s.vehicles[0], s.vehicles[1]
	s.runTicks(1)
	second.target = "b"
	s.runTicks(40)
	s.expectNodes("b", "c")
	if reason, alert := second.adapter.GetWaitReason(), second.adapter.GetAlert(); reason != "v2 waits for b, which v1 holds." || alert != "" {
		t.Fatalf("the reason is %q, and the alert is %q", reason, alert)
	}
	first.target = "a"
	s.runTicks(20)
	s.expectNodes("a", "b")
}

func TestASilentVehicleKeepsItsNodesAcrossARestart(t *testing.T) {
	s := newFleetSimulation(t, sidingTable, [2]string{"a", "c"}, [2]string{"s", "s"})
	first, second := s.vehicles[0], s.vehicles[1]
	s.runTicks(1)
	first.isSilent, second.target = true, "a" // no state has confirmed the order
	s.runTicks(40)
	s.restartAdapters()
	s.runTicks(400)
	s.expectNodes("c", "s")
	first.isSilent = false
	s.runTicks(20)
	s.expectNodes("c", "a")
}

func TestTheNodesOfALostOrderAreFreedAfterAProbe(t *testing.T) {
	s := newFleetSimulation(t, lineTable, [2]string{"a", "b"}, [2]string{"c", "c"})
	first, second := s.vehicles[0], s.vehicles[1]
	s.runTicks(1)
	first.orderID, first.nodes, first.target, second.target = "", nil, "a", "b"
	s.runTicks(8)
	s.expectNodes("a", "c")
	s.runTicks(20)
	s.expectNodes("a", "b")
}

func TestGrantsWaitForTheFirstStateOfAKnownVehicle(t *testing.T) {
	s := newFleetSimulation(t, lineTable, [2]string{"a", "a"}, [2]string{"b", "b"})
	s.vehicles[1].isSilent = true
	s.runTicks(1)
	s.vehicles[0].target = "b"
	s.runTicks(8)
	s.vehicles[1].isSilent = false
	s.runTicks(20)
	s.expectNodes("a", "b")
}

func TestNoNodeIsReleasedUnlessItsReservationIsSaved(t *testing.T) {
	s := newFleetSimulation(t, lineTable, [2]string{"a", "c"})
	s.vehicles[0].adapter.StatePathPrefix = filepath.Join(s.stateDirectory, "missing", "v1")
	s.runTicks(20)
	s.expectNodes("a")
}

func TestARouteAvoidsAStationaryVehicle(t *testing.T) {
	for _, isBlockedLater := range []bool{false, true} {
		table := bypassTable
		s := newFleetSimulation(t, table, [2]string{"a", "c"}, [2]string{"b", "b"})
		if isBlockedLater {
			// With one-way edges, v1 has not yet claimed b when v2 enters it.
			table = strings.Replace(table, `paths = [["a", "p", "q", "r", "b", "c"], `, `one_way = [["a", "p", "q", "r", "b"]]`+"\n"+`paths = [["b", "c"], `, 1)
			s = newFleetSimulation(t, table, [2]string{"a", "c"}, [2]string{"c", "b"})
		}
		s.runTicks(60)
		s.expectNodes("c", "b")
		if actual := fmt.Sprint(s.vehicles[0].visitedNodeIDs); actual != "[p q r s c]" {
			t.Errorf("v1 visited %s", actual)
		}
	}
}

func TestVehiclesThatSwapNodesUseASiding(t *testing.T) {
	s := newFleetSimulation(t, sidingTable, [2]string{"a", "c"}, [2]string{"c", "a"})
	s.runTicks(60)
	s.expectNodes("c", "a")
}

func TestADeadlockIsReportedUntilItEnds(t *testing.T) {
	s := newFleetSimulation(t, lineTable, [2]string{"a", "c"}, [2]string{"c", "a"})
	s.runTicks(8)
	if actual := s.vehicles[0].adapter.GetAlert(); actual != "Deadlock: v1 waits for c, which v2 holds; v2 waits for a, which v1 holds." || s.vehicles[1].adapter.GetAlert() == "" {
		t.Fatalf("the alerts are %q and %q", actual, s.vehicles[1].adapter.GetAlert())
	}
	s.vehicles[1].agent.Order("halt")
	s.runTicks(2)
	if actual := s.vehicles[0].adapter.GetAlert() + s.vehicles[1].adapter.GetAlert(); actual != "" {
		t.Fatalf("the alert %q remains", actual)
	}
}

func TestFleetsMakeProgressThroughLostMessagesAndRestarts(t *testing.T) {
	const maxTickCount, minArrivalCount = 4000, 3
	for name, table := range map[string]string{"star": starTable, "loop": loopTable, "grid": gridTable} {
		for seed := range *seedCount {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				t.Parallel()
				s := newFleetSimulation(t, table, [2]string{"p", "a"}, [2]string{"q", "c"}, [2]string{"r", "a"}, [2]string{"s", "c"}, [2]string{"b", "a"})
				s.rng, s.faultRate = rand.New(rand.NewPCG(uint64(seed), 2)), 0.1
				arrivalCounts := make([]int, len(s.vehicles))
				for tick := 0; slices.Min(arrivalCounts) < minArrivalCount; tick++ {
					if tick == maxTickCount {
						for _, v := range s.vehicles {
							t.Logf("%s is at %s, with the target %s: %s", v.name, v.lastNodeID, v.target, v.adapter.GetWaitReason())
						}
						t.Fatalf("after %d ticks, the arrival counts are %v", tick, arrivalCounts)
					}
					if s.rng.IntN(100) == 0 {
						s.restartAdapters()
					}
					s.runTicks(1)
					for i, v := range s.vehicles {
						if v.lastNodeID == v.target && v.edgeNodeIDs == nil {
							v.target = map[string]string{"a": "c", "c": "a"}[v.target]
							arrivalCounts[i]++
						}
					}
				}
			})
		}
	}
}

func TestASavedReservationIsRestoredOrRefused(t *testing.T) {
	golden, err := os.ReadFile("testdata/v1.reserved")
	if err != nil {
		t.Fatal(err)
	}
	restoreFile := func(table string, data []byte) (*dialect, error) {
		directory := t.TempDir()
		if err := os.WriteFile(filepath.Join(directory, "v1.reserved"), data, 0o600); err != nil {
			t.Fatal(err)
		}
		_, d, err := restoreDialect(tableHeader+table, directory)
		return d, err
	}
	if d, err := restoreFile(sidingTable, golden); err != nil || fmt.Sprint(d.traffic.entries[0].reservation) != "{v1 a [a] [b] [b s] order 1}" {
		t.Fatal(err, d.traffic.entries)
	}
	if _, err := restoreFile(lineTable, golden); !strings.Contains(fmt.Sprint(err), `holds the node "s", which the layout lacks`) {
		t.Fatal(err)
	}
	for size := range golden {
		if _, err := restoreFile(sidingTable, golden[:size]); err == nil {
			t.Fatalf("a file truncated to %d bytes is accepted", size)
		}
	}
}
