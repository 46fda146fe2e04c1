package fixed

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
)

func TestParseRoundsHalfToEven(t *testing.T) {
	for text, expected := range map[string]int64{
		"0.125": 12, "0.135": 14, "-0.125": -12, "0.1250000000000000000000001": 13, "2.675": 268, "1e2": 10000, "5E-3": 0, "15e-3": 2,
		"+.5": 50, "7.": 700, "0.0000000001e8": 1, "1e999999999999": Limit + 1, "-1e400": -Limit - 1, "0e999999999": 0, "9e-999999999": 0,
	} {
		if p, ok := Parse(text, 2); !ok || p.Rounded() != expected {
			t.Errorf("%s: got %d, %v, expected %d", text, p.Rounded(), ok, expected)
		}
	}
	for _, text := range []string{"", "-", ".", "1.2.3", "1e", "e5", "1,5", "0x10", "NaN", " 1"} {
		if _, ok := Parse(text, 2); ok {
			t.Errorf("%q was read as a number", text)
		}
	}
}

func TestTextAndFloatsAgreeWithExactArithmetic(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		text, scale := fmt.Sprintf("%de%d", (rng.Int64N(2e6)-1e6)*5, -rng.IntN(7)), rng.IntN(6)
		exact, _ := new(big.Rat).SetString(text)
		exact.Mul(exact, big.NewRat(Unit(scale), 1))
		parsed, _ := Parse(text, scale)
		actual := parsed.Rounded()
		difference := new(big.Rat).Sub(exact, big.NewRat(actual, 1))
		if comparison := difference.Abs(difference).Cmp(big.NewRat(1, 2)); comparison > 0 || comparison == 0 && actual%2 != 0 {
			t.Fatalf("%s at scale %d is %d", text, scale, actual)
		}
		f, _ := strconv.ParseFloat(text, 64)
		if fromFloat, _ := ParseFloat(f, scale); fromFloat.Rounded() != actual {
			t.Fatalf("%s at scale %d is %d as text and %d as a float", text, scale, actual, fromFloat.Rounded())
		}
		if reparsed, _ := Parse(Format(actual, scale), scale); reparsed.Cut != actual || !reparsed.IsExact() {
			t.Fatalf("%d at scale %d is written %s", actual, scale, Format(actual, scale))
		}
	}
	if _, ok := ParseFloat(math.NaN(), 2); ok {
		t.Error("NaN was read as a number")
	}
}

func TestLn(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 10000 {
		n := rng.Int64()>>rng.IntN(63) + 1
		if actual := float64(Ln(n)) / float64(OneNat); math.Abs(actual-math.Log(float64(n))) > 1e-9 {
			t.Fatalf("ln %d is %v", n, actual)
		}
	}
}

// FuzzNumeral compares Parse and ParseDecimal with big.Rat.
func FuzzNumeral(f *testing.F) {
	for _, text := range []string{"0.125", "-2.675e1", "+.5", "7.", "1e999999999999", "2305843009213693951.5", "1,5", "0.0000000000000000000001e22"} {
		f.Add(text, uint8(2))
	}
	numeral := regexp.MustCompile(`^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?0*(\d+))?$`)
	f.Fuzz(func(t *testing.T, text string, digits uint8) {
		scale := int(digits % (MaxScale + 1))
		parsed, ok := Parse(text, scale)
		decimal, isDecimal := ParseDecimal(text)
		match := numeral.FindStringSubmatch(text)
		if ok != (match != nil) || isDecimal && !ok || isDecimal && len(decimal.String()) > 2*MaxDigits+2 {
			t.Fatalf("%q is read: %v and %v", text, ok, isDecimal)
		}
		if !ok || len(match[1]) > 3 {
			return
		}
		exact, _ := new(big.Rat).SetString(text)
		if formatted, _ := new(big.Rat).SetString(decimal.String()); isDecimal && formatted.Cmp(exact) != 0 {
			t.Fatalf("%q is the decimal %s", text, decimal)
		}
		exact.Mul(exact, big.NewRat(Unit(scale), 1))
		if truncated := new(big.Int).Quo(exact.Num(), exact.Denom()); truncated.CmpAbs(big.NewInt(Limit)) > 0 {
			if parsed.Cut != int64(truncated.Sign())*(Limit+1) {
				t.Fatalf("%q at scale %d is %d, and not saturated", text, scale, parsed.Cut)
			}
			return
		}
		difference := new(big.Rat).Sub(exact, big.NewRat(parsed.Rounded(), 1))
		if comparison := difference.Abs(difference).Cmp(big.NewRat(1, 2)); comparison > 0 || comparison == 0 && parsed.Rounded()%2 != 0 || exact.IsInt() != parsed.IsExact() {
			t.Fatalf("%q at scale %d is %+v", text, scale, parsed)
		}
	})
}
