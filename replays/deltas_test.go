package replays

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bridle/bridle/internal/stored"
)

// listDeltas is the reference for deltaEncoder: it returns the integers of the array for a change from previous to current.
func listDeltas(deltas, previous, current []int64) []int64 {
	lastIndex := 0
	for i, v := range current {
		if v != previous[i] {
			deltas, lastIndex = append(deltas, int64(i-lastIndex), v-previous[i]), i
		}
	}
	return deltas
}

func TestDeltasMatchTheMsgpackLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	boundaries := []int64{math.MinInt64, math.MaxInt64}
	for shift := range 63 {
		boundaries = append(boundaries, 1<<shift, 1<<shift-1, -1<<shift, -1<<shift-1)
	}
	for _, length := range []int{1, 7, 8, 63, 64, 65, 300, 70_000} {
		var encoder deltaEncoder
		encoder.resetVector(length)
		current, decoded := make([]int64, length), make([]int64, length)
		for _, changeCount := range []int{0, 1, 2, length / 4, 3 * length, 1} {
			for range changeCount {
				current[rng.IntN(length)] += boundaries[rng.IntN(len(boundaries))]
			}
			split := rng.IntN(length)
			encoder.updateValues(0, current[:split])
			encoder.updateValues(split, current[split:])
			actual := encoder.finishTick()
			if expected := stored.Marshal(listDeltas([]int64{}, decoded, current)); !bytes.Equal(actual, expected) {
				t.Fatalf("length %d: got %.60x, expected %.60x", length, actual, expected)
			}
			if rest, ok := applyDeltas(decoded, actual); !ok || len(rest) != 0 || !slices.Equal(decoded, current) {
				t.Fatalf("length %d: %.60x does not decode", length, actual)
			}
		}
	}
}

func FuzzApplyDeltas(f *testing.F) {
	f.Add(stored.Marshal([]int64{1, -200, 2, math.MinInt64, 0, 70_000}))
	f.Add([]byte("\x92\x01\xd1\xff"))
	f.Add([]byte("\x92\xc0\x01"))
	f.Add([]byte("\xdd\xff\xff\xff\xfe"))
	f.Fuzz(func(t *testing.T, data []byte) {
		actual, expected := make([]int64, 8), make([]int64, 8)
		rest, ok := applyDeltas(actual, data)
		if !ok {
			return
		}
		var deltas []int64
		expectedRest, err := stored.UnmarshalFirst(data, &deltas)
		var index int64
		for delta := range slices.Chunk(deltas, 2) {
			index += delta[0]
			expected[index] += delta[1]
		}
		if err != nil || len(rest) != len(expectedRest) || !slices.Equal(actual, expected) {
			t.Errorf("got %v, expected %v: %v", actual, expected, err)
		}
	})
}
