package sample

import (
	"math"
	"math/rand/v2"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
)

// Readings sets random readings for one tick. Some are missing, null or out of range, and some lists exceed their capacity.
func Readings(rng *rand.Rand, program *core.Program, readings *facts.Readings) {
	generateValue := func(field *core.Field) int64 {
		fieldType := field.Type
		if fieldType.Kind == core.ID {
			return readings.FromID(field, []ids.ID{ids.FromInt(-1), ids.FromUint(math.MaxUint64), ids.FromUint(1 << 63), ids.FromUint(rng.Uint64())}[rng.IntN(4)])
		}
		if fieldType.Max-fieldType.Min > 20 && rng.IntN(2) == 0 {
			return min(max(rng.Int64N(8)-3, fieldType.Min), fieldType.Max) // near the literals
		}
		return fieldType.Min + rng.Int64N(fieldType.Max-fieldType.Min+1)
	}
	for _, fact := range program.Facts {
		switch n := rng.IntN(24); {
		case n < 2:
		case n == 2:
			readings.Set(fact, facts.Unknown(facts.Null))
		case fact.IsList():
			list := readings.List(fact)
			for range rng.IntN(fact.Capacity() + 2) {
				var object []int64
				for _, field := range fact.Fields {
					object = append(object, generateValue(field))
				}
				list.Add(object)
			}
		case n == 3:
			readings.Set(fact, facts.FromFixed(&fact.Field, fact.Type.Max+1))
		default:
			readings.Set(fact, generateValue(&fact.Field))
		}
	}
}
