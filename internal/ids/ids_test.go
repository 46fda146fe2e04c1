package ids

import (
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"
)

func FuzzParse(f *testing.F) {
	for _, text := range []string{"0", "-0", "+7", "7.0", "7.5", "9e18", "", "-", ".", "18446744073709551615", "18446744073709551616", "-9223372036854775808", "-9223372036854775809"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, ok := Parse(text)
		if expected, isInteger := new(big.Int).SetString(text, 10); isInteger {
			if ok != (expected.IsInt64() || expected.IsUint64()) || ok && id.String() != expected.String() {
				t.Errorf("Parse(%q) = %v, %v", text, id, ok)
			}
		} else if ok {
			if number, isNumber := new(big.Rat).SetString(text); !isNumber || number.RatString() != id.String() {
				t.Errorf("Parse(%q) = %v", text, id)
			}
		}
	})
}

// listCollidingIDs returns an id for each prefix of a large id, all with the same first choice of code.
func listCollidingIDs(low uint64) (all []ID) {
	for prefix := range int64(1 << prefixBitCount) {
		if id := Join(firstLargeCode|int64(low&lowMask), prefix); id.getPrefix() == uint64(prefix) {
			all = append(all, id)
		}
	}
	return all
}

func TestDistinctIDsHaveDistinctCodes(t *testing.T) {
	table, rng := &Table{}, rand.New(rand.NewPCG(1, 2))
	all := []ID{FromInt(-1), FromUint(math.MaxUint64), FromInt(math.MinInt64), FromUint(1 << 63), FromInt(MinCode), FromInt(MinCode - 1), FromInt(1 << 60), FromInt(1<<60 - 1)}
	for _, low := range []uint64{0, 1, lowMask, rng.Uint64()} {
		all = append(all, listCollidingIDs(low)...)
	}
	byCode := map[int64]ID{}
	for _, id := range all {
		code := table.Intern(id)
		if other, isTaken := byCode[code]; isTaken && other != id || code < MinCode || code > MaxCode {
			t.Fatalf("%v has the code %d, as does %v", id, code, other)
		}
		byCode[code] = id
		if decoded, joined := table.Decode(code), Join(code, ComputeSuffix(code, id)); decoded != id || joined != id {
			t.Errorf("%v is decoded as %v, and joined as %v", id, decoded, joined)
		}
	}
}

func TestRecordedFormIsStable(t *testing.T) {
	if id := Join(1849490742888294524, 6); id != FromUint(9000000000000000002) {
		t.Errorf("the recorded id is read as %v", id)
	}
}

func TestHolderReleasesOnlyUnusedIDs(t *testing.T) {
	table, rng := &Table{}, rand.New(rand.NewPCG(1, 2))
	holder, rootID := table.NewHolder(), FromUint(math.MaxUint64)
	roots, previous := []int64{holder.Encode(rootID), holder.Encode(rootID)}, rootID
	for range 10_000 {
		id, previousCode := FromUint(rng.Uint64()), roots[1]
		roots[1] = holder.Encode(id)
		holder.Sweep(roots)
		if table.Decode(roots[0]) != rootID || table.Decode(roots[1]) != id || table.Decode(previousCode) != previous || table.Len() > 4*minSweepInterval {
			t.Fatalf("an id in use was released, or the table has too many: %d", table.Len())
		}
		previous = id
	}
	for deadline := time.Now().Add(time.Minute); table.Len() > 0; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("%d ids outlive their holder", table.Len())
		}
	}
}
