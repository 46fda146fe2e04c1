package fixed

import (
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/cockroachdb/apd/v3"
)

func mustParseDecimal(t *testing.T, text string) Decimal {
	t.Helper()
	value, ok := ParseDecimal(text)
	if !ok {
		t.Fatalf("ParseDecimal(%q) failed", text)
	}
	return value
}

func TestDecimalQuotientsHaveTheExpectedScale(t *testing.T) {
	for _, c := range [][3]string{
		{"1", "4", "0.25"}, {"1.000", "16", "0.0625"}, {"1.0000", "0.32", "3.125"}, {"10", "0.5", "20"}, {"0", "0.5", "0"},
		{"-2", "3", "-0.6666666666666666666666666667"}, {"1e30", "4", "250000000000000000000000000000"},
		{"30000000000000000000.00", "3", "10000000000000000000.00"},
	} {
		if actual := mustParseDecimal(t, c[0]).Div(mustParseDecimal(t, c[1])).String(); actual != c[2] {
			t.Errorf("%s / %s = %s, expected %s", c[0], c[1], actual, c[2])
		}
	}
}

func TestDecimalArithmeticMatchesBigRat(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	generateOperand := func() (Decimal, *big.Rat) {
		text := strconv.FormatInt(rng.Int64()>>rng.IntN(64)*int64(rng.IntN(3)-1), 10) + "e" + strconv.Itoa(rng.IntN(40)-30)
		rational, _ := new(big.Rat).SetString(text)
		return mustParseDecimal(t, text), rational
	}
	for range 5000 {
		a, x := generateOperand()
		b, y := generateOperand()
		scale := rng.IntN(MaxScale)
		rounded, _ := new(big.Rat).SetString(x.FloatString(scale))
		expected := []*big.Rat{new(big.Rat).Add(x, y), new(big.Rat).Sub(x, y), new(big.Rat).Mul(x, y), rounded, x}
		for i, actual := range []Decimal{a.Add(b), a.Sub(b), a.Mul(b), a.Round(scale), a.Reduce()} {
			if rational, _ := new(big.Rat).SetString(actual.String()); rational.Cmp(expected[i]) != 0 || a.Cmp(b) != x.Cmp(y) {
				t.Fatalf("operation %d on %s and %s with scale %d = %s, expected %s", i, a, b, scale, actual, expected[i])
			}
		}
	}
}

// BenchmarkDecimal measures the work of a query on one cell: parse, compare and add.
func BenchmarkDecimal(b *testing.B) {
	b.Run("int64", func(b *testing.B) {
		var sum Decimal
		for b.Loop() {
			if value, ok := ParseDecimal("1240.50"); ok && value.Cmp(sum) != 0 {
				sum = sum.Add(value).Add(value)
			}
		}
	})
	b.Run("apd", func(b *testing.B) {
		var sum, value apd.Decimal
		for b.Loop() {
			if _, _, err := value.SetString("1240.50"); err == nil && value.Cmp(&sum) != 0 {
				mustCompute(exactContext.Add(&sum, &sum, &value))
				mustCompute(exactContext.Add(&sum, &sum, &value))
			}
		}
	})
}
