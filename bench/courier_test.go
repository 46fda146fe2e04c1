package bench

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bridle/bridle/bench/handwritten"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

type parcel = handwritten.Destination[handwritten.CourierZone]

// courierWorld is a corridor with the dock at position 0, up to 16 parcels and one person who walks at random.
type courierWorld struct {
	facts           handwritten.CourierFacts
	random          *rand.Rand
	position        int
	parcelPositions []int // by ID
}

func (w *courierWorld) step(decision runtime.Decision) {
	const corridorLength, ticksPerPercent = 60, 6
	f, command, target := &w.facts, decision.Command(), 0
	if command.Goal == "FETCH" {
		target = w.parcelPositions[command.Object]
	}
	switch {
	case command.Action == "lift":
		f.Carrying, f.Parcels = true, slices.DeleteFunc(f.Parcels, func(p parcel) bool { return p.ID == int(command.Object) })
	case command.Action == "drive" && w.position != target:
		w.position += max(-1, min(target-w.position, 1))
	case command.Goal == "DELIVER":
		f.Carrying = false
	case command.Goal == "CHARGE":
		f.Battery++
	}
	if decision.Tick()%ticksPerPercent == 0 {
		f.Battery = max(f.Battery-1, 0)
	}
	if len(f.Parcels) < 16 && w.random.IntN(50) == 0 {
		f.Parcels = append(f.Parcels, parcel{ID: len(w.parcelPositions), Zone: handwritten.CourierZone(w.random.IntN(3))})
		w.parcelPositions = append(w.parcelPositions, w.random.IntN(corridorLength))
	}
	for i := range f.Parcels {
		offset := w.parcelPositions[f.Parcels[i].ID] - w.position
		f.Parcels[i].Distance = max(offset, -offset)
	}
	f.Zone, f.Person = handwritten.CourierZone(w.position*3/corridorLength), min(math.Abs(f.Person+w.random.NormFloat64()/2), 20)
}

// recordCourier records 4,000 ticks of the courier in a seeded courierWorld, and returns the recording's path.
func recordCourier(tb testing.TB) string {
	policy, path := loadPolicyFile("courier"), filepath.Join(tb.TempDir(), "courier.replay")
	agent, binding, recording := policy.NewAgent(), runtime.Must(runtime.Bind[handwritten.CourierFacts](policy)), runtime.Must(replays.Create(path, false))
	check(tb, recording.Record("courier", agent))
	world := courierWorld{facts: handwritten.CourierFacts{Battery: 100, Person: 10, Parcels: []parcel{}}, random: rand.New(rand.NewPCG(1, 2))}
	for range 4000 {
		world.step(runtime.Must(binding.Tick(agent, &world.facts)))
	}
	check(tb, recording.Close())
	return path
}
