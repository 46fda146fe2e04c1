package runtime_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/bridle/bridle/runtime"
)

const turretPolicy = `fact targets: list 4 key id { id: id, distance: int 0..100 }
fact marked: bool
fact leader: id held
param spared: id = 0
let nearest = best c in targets by min c.distance
action aim(at: id, before: id, marked: id, leader: id) uses turret
goal AIM for t in targets by min t.distance when t.id != spared {
  aim(at: t.id, before: default(previous(nearest.id), 0), marked: default(last(nearest.id when marked), 0), leader: leader)
}
order "spare {n: id}" forbids aim when aim.at == n`

type turretTarget struct {
	ID       uint64
	Distance int
}

type turretReadings struct {
	Targets []turretTarget
	Marked  bool
	Leader  *int64
}

func TestIDsStayExactAndBoundedInALongRun(t *testing.T) {
	const orderedID, paramID = uint64(math.MaxUint64), uint64(1<<63 + 5)
	policy, rng := loadTypesPolicy(t, turretPolicy), rand.New(rand.NewPCG(1, 2))
	agent, binding := policy.NewAgent(), runtime.Must(runtime.Bind[turretReadings](policy))
	if err := agent.SetParam("spared", paramID); err != nil || agent.Order("spare "+strconv.FormatUint(orderedID, 10)).Err() != nil {
		t.Fatal("the param or the order is refused", err)
	}
	readings := turretReadings{Targets: make([]turretTarget, 2), Marked: true, Leader: new(int64(math.MinInt64))}
	var previousID, markedID uint64
	tick := func() {
		id := rng.Uint64()
		readings.Targets[0], readings.Targets[1] = turretTarget{id ^ 1<<63, 9}, turretTarget{id, 3}
		if readings.Marked {
			markedID = id
		}
		c := runtime.Must(binding.Tick(agent, &readings)).Command()
		if c.Action != "aim" || uint64(c.Object) != id || c.ID("at") != id || c.ID("before") != previousID || c.ID("marked") != markedID || int64(c.ID("leader")) != math.MinInt64 {
			t.Fatalf("tick %d gives %v for the id %d", agent.Ticks(), c, id)
		}
		previousID, readings.Marked, readings.Leader = id, false, nil
	}
	for range 20_000 {
		tick()
	}
	if allocationCount, idCount := testing.AllocsPerRun(5000, tick), policy.Program().IDs.Len(); allocationCount != 0 || idCount > 200 {
		t.Errorf("a tick allocates %v times, and the table has %d ids", allocationCount, idCount)
	}
	for range 2 {
		// A policy that is loaded again has an empty table, as in another process.
		agent = runtime.Must(loadTypesPolicy(t, turretPolicy).Restore(agent.Snapshot()))
		for range 200 {
			tick()
		}
	}
	readings.Targets = []turretTarget{{orderedID, 1}, {paramID, 2}, {7, 3}}
	if d := runtime.Must(binding.Tick(agent, &readings)); d.Command().ObjectName() != "7" || d.ID("spared") != paramID {
		t.Errorf("the object is %s, and the param is %d", d.Command().ObjectName(), d.ID("spared"))
	}
}

func TestIDHandleDistinguishesSigns(t *testing.T) {
	policy := loadTypesPolicy(t, "fact who: id\ngoal GO when who == -1 { drive }")
	agent, handle := policy.NewAgent(), runtime.Must(policy.ID("who"))
	handle.SetSigned(agent, -1)
	signedGoal := runtime.Must(agent.Tick()).Goal()
	handle.Set(agent, math.MaxUint64)
	if unsignedGoal := runtime.Must(agent.Tick()).Goal(); signedGoal != "GO" || unsignedGoal != "" {
		t.Errorf("-1 gives %q, and 2^64-1 gives %q", signedGoal, unsignedGoal)
	}
}

func BenchmarkTickWithNewIDs(b *testing.B) {
	policy, rng := loadTypesPolicy(b, turretPolicy), rand.New(rand.NewPCG(1, 2))
	agent, binding := policy.NewAgent(), runtime.Must(runtime.Bind[turretReadings](policy))
	readings := turretReadings{Targets: make([]turretTarget, 4), Leader: new(int64(1))}
	for b.Loop() {
		readings.Targets[agent.Ticks()%4].ID = rng.Uint64()
		runtime.Must(binding.Tick(agent, &readings))
	}
}
