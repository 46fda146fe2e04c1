package runtime_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bridle/bridle/runtime"
)

// These tests compare policies with a direct interpreter over exact rationals, which shares nothing with the lowering.

// trace holds the readings of x, y and z on each tick so far.
type trace [][3]int64

// testExpr is an expression's source and its value on the last tick of a trace. Nil is unknown, and a condition is 0 or 1.
type testExpr struct {
	source   string
	evaluate func(trace) *big.Rat
}

const maxSinceTicks = 1<<31 - 1

func boolToRat(isTrue bool) *big.Rat {
	if isTrue {
		return big.NewRat(1, 1)
	}
	return new(big.Rat)
}

func floorRat(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())) }

func newFactExpr(index int) testExpr {
	return testExpr{string("xyz"[index]), func(t trace) *big.Rat { return big.NewRat(t[len(t)-1][index], 1) }}
}

func newLiteralExpr(text string) testExpr {
	return testExpr{text, func(trace) *big.Rat { value, _ := new(big.Rat).SetString(text); return value }}
}

func divide(a, b *big.Rat, transformQuotient func(*big.Rat) *big.Rat) *big.Rat {
	if b.Sign() == 0 {
		return nil
	}
	return transformQuotient(new(big.Rat).Quo(a, b))
}

var operations = map[string]func(a, b *big.Rat) *big.Rat{
	"(%s + %s)":   func(a, b *big.Rat) *big.Rat { return new(big.Rat).Add(a, b) },
	"(%s - %s)":   func(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) },
	"(%s * %s)":   func(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) },
	"(%s / %s)":   func(a, b *big.Rat) *big.Rat { return divide(a, b, func(q *big.Rat) *big.Rat { return q }) },
	"div(%s, %s)": func(a, b *big.Rat) *big.Rat { return divide(a, b, floorRat) },
	"(%s %% %s)": func(a, b *big.Rat) *big.Rat {
		return divide(a, b, func(q *big.Rat) *big.Rat { return q.Sub(a, q.Mul(floorRat(q), b)) })
	},
	"min(%s, %s)":  func(a, b *big.Rat) *big.Rat { return slices.MinFunc([]*big.Rat{a, b}, (*big.Rat).Cmp) },
	"max(%s, %s)":  func(a, b *big.Rat) *big.Rat { return slices.MaxFunc([]*big.Rat{a, b}, (*big.Rat).Cmp) },
	"abs(%s - %s)": func(a, b *big.Rat) *big.Rat { return new(big.Rat).Abs(new(big.Rat).Sub(a, b)) },
	"%s < %s":      func(a, b *big.Rat) *big.Rat { return boolToRat(a.Cmp(b) < 0) },
	"%s <= %s":     func(a, b *big.Rat) *big.Rat { return boolToRat(a.Cmp(b) <= 0) },
	"%s > %s":      func(a, b *big.Rat) *big.Rat { return boolToRat(a.Cmp(b) > 0) },
	"%s >= %s":     func(a, b *big.Rat) *big.Rat { return boolToRat(a.Cmp(b) >= 0) },
	"%s == %s":     func(a, b *big.Rat) *big.Rat { return boolToRat(a.Cmp(b) == 0) },
	"%s != %s":     func(a, b *big.Rat) *big.Rat { return boolToRat(a.Cmp(b) != 0) },
}

var (
	arithmeticFormats = []string{"(%s + %s)", "(%s - %s)", "(%s * %s)", "(%s / %s)", "(%s / %s)", "div(%s, %s)", "(%s %% %s)", "min(%s, %s)", "max(%s, %s)", "abs(%s - %s)"}
	comparisonFormats = []string{"%s < %s", "%s <= %s", "%s > %s", "%s >= %s", "%s == %s", "%s != %s"}
)

func chooseRandom[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func newBinaryExpr(format string, a, b testExpr) testExpr {
	return testExpr{fmt.Sprintf(format, a.source, b.source), func(t trace) *big.Rat {
		left, right := a.evaluate(t), b.evaluate(t)
		if left == nil || right == nil {
			return nil
		}
		return operations[format](left, right)
	}}
}

func generateComparison(rng *rand.Rand, a, b testExpr) testExpr {
	formats := comparisonFormats
	if strings.Contains(a.source+b.source, "/") {
		formats = formats[:4]
	}
	return newBinaryExpr(chooseRandom(rng, formats...), a, b)
}

// newHistoryExpr is last(value when condition) or, if value is nil, since(condition).
func newHistoryExpr(condition testExpr, value *testExpr) testExpr {
	source := "since(" + condition.source + ")"
	if value != nil {
		source = "last(" + value.source + " when " + condition.source + ")"
	}
	return testExpr{source, func(t trace) *big.Rat {
		for length := len(t); length > 0; length-- {
			switch truth := condition.evaluate(t[:length]); {
			case truth == nil:
				return nil
			case truth.Sign() != 0 && value != nil:
				return value.evaluate(t[:length])
			case truth.Sign() != 0:
				return big.NewRat(int64(len(t)-length), 1)
			}
		}
		if value != nil {
			return nil
		}
		return big.NewRat(maxSinceTicks, 1)
	}}
}

func generateSmallLiteral(rng *rand.Rand) testExpr { return newLiteralExpr(strconv.Itoa(rng.IntN(4))) }

// generateHistoryComparison returns a comparison that has since on at most one side.
func generateHistoryComparison(rng *rand.Rand, depth int) testExpr {
	generateCondition := func() testExpr {
		if depth > 0 && rng.IntN(3) == 0 {
			return generateComparison(rng, newHistoryExpr(generateComparison(rng, newFactExpr(rng.IntN(3)), newLiteralExpr("1")), nil), generateSmallLiteral(rng))
		}
		return generateComparison(rng, newFactExpr(rng.IntN(3)), chooseRandom(rng, newLiteralExpr("1"), newFactExpr(rng.IntN(3))))
	}
	generateLastExpr := func() testExpr { return newHistoryExpr(generateCondition(), new(newFactExpr(rng.IntN(3)))) }
	left := chooseRandom(rng, newHistoryExpr(generateCondition(), nil), newHistoryExpr(generateCondition(), nil), generateLastExpr())
	for range rng.IntN(3) {
		operands := []testExpr{left, chooseRandom(rng, newLiteralExpr("2"), newLiteralExpr("-3"), newLiteralExpr("4"), newFactExpr(0), newHistoryExpr(generateCondition(), nil))}
		first := rng.IntN(2)
		left = newBinaryExpr(chooseRandom(rng, arithmeticFormats...), operands[first], operands[1-first])
	}
	return generateComparison(rng, left, chooseRandom(rng, generateSmallLiteral(rng), generateSmallLiteral(rng), newFactExpr(1), newHistoryExpr(newBinaryExpr("%s > %s", newFactExpr(2), newLiteralExpr("0")), new(newFactExpr(0)))))
}

// loadConditionPolicy returns a policy whose goals YES and NO are admissible while condition is true and false, or nil if it does not load.
func loadConditionPolicy(factRange, condition, declarations string) *runtime.Policy {
	policy, _ := runtime.Load("probe", fmt.Sprintf("agent probe\nfact x: int %[1]s\nfact y: int %[1]s\nfact z: int %[1]s\naction stop\nfallback stop\n%[3]s\n"+
		"goal YES when %[2]s { stop }\ngoal NO when not (%[2]s) { stop }\n", factRange, condition, declarations))
	return policy
}

const missingReading = -99

func tickWithReadings(agent *runtime.Agent, readings [3]int64) (d runtime.Decision, reported *big.Rat) {
	for i, v := range readings {
		if v != missingReading {
			runtime.Must(agent.Policy().Int(string("xyz"[i]))).Set(agent, int(v))
		}
	}
	d = runtime.Must(agent.Tick())
	if isTrue := slices.Contains(d.Admissible(), "YES"); isTrue || slices.Contains(d.Admissible(), "NO") {
		reported = boolToRat(isTrue)
	}
	return d, reported
}

func isSameValue(a, b *big.Rat) bool {
	return a == nil && b == nil || a != nil && b != nil && a.Cmp(b) == 0
}

// forEachCompletion calls visit with t, with each combination of 0, 1 and 2 in its gaps.
func forEachCompletion(t trace, visit func(trace)) {
	for tick := range t {
		if index := slices.Index(t[tick][:], missingReading); index >= 0 {
			for t[tick][index] = 0; t[tick][index] < 3; t[tick][index]++ {
				forEachCompletion(t, visit)
			}
			t[tick][index] = missingReading
			return
		}
	}
	visit(t)
}

func TestAComparisonOnHistoryHoldsInEveryCompletionOfTheGaps(t *testing.T) {
	policyCount, knownAfterGap, unknownAfterGap := 0, 0, 0
	for seed := uint64(0); policyCount < 2**runtime.SeedCount; seed++ {
		rng := rand.New(rand.NewPCG(seed, 8))
		comparison := generateHistoryComparison(rng, 1)
		policy := loadConditionPolicy("0..2", comparison.source, "")
		if policy == nil {
			continue // it could need more than 18 digits, or multiplies a quotient by its divisor
		}
		policyCount++
		agent, gapCount := policy.NewAgent(), 0
		var inputTrace trace
		for range 12 {
			readings := [3]int64{rng.Int64N(3), rng.Int64N(3), rng.Int64N(3)}
			if gapCount < 3 && rng.IntN(4) == 0 {
				readings[rng.IntN(3)], gapCount = missingReading, gapCount+1
			}
			inputTrace = append(inputTrace, readings)
			_, reported := tickWithReadings(agent, readings)
			if gapCount > 0 && reported == nil {
				unknownAfterGap++
				continue
			}
			knownAfterGap += min(gapCount, 1)
			forEachCompletion(inputTrace, func(completed trace) {
				if expected := comparison.evaluate(completed); !isSameValue(reported, expected) {
					t.Fatalf("seed %d: %s is reported as %v after %v, and is %v", seed, comparison.source, reported, completed, expected)
				}
			})
		}
	}
	t.Logf("%d policies: after a gap, %d comparisons were known and %d unknown", policyCount, knownAfterGap, unknownAfterGap)
	if min(knownAfterGap, unknownAfterGap) < policyCount {
		t.Error("too few comparisons were known, or too few unknown, after a gap")
	}
}

func TestSinceOnBothSidesOrdersTheObservedEvents(t *testing.T) {
	rng, agent := rand.New(rand.NewPCG(1, 9)), loadConditionPolicy("0..2", "since(x == 2) < since(y == 2)", "").NewAgent()
	lastSeen := [2]int{-1, -1}
	for tick := range 2000 {
		readings := [3]int64{chooseRandom[int64](rng, 0, 0, 1, 1, 2, missingReading), chooseRandom[int64](rng, 0, 0, 1, 1, 2, missingReading), 0}
		for i := range lastSeen {
			if readings[i] == 2 {
				lastSeen[i] = tick
			}
		}
		expected := boolToRat(lastSeen[0] > lastSeen[1])
		if slices.Contains(readings[:], missingReading) {
			expected = nil
		}
		if _, reported := tickWithReadings(agent, readings); !isSameValue(reported, expected) {
			t.Fatalf("tick %d: the latch is %v, expected %v", tick, reported, expected)
		}
	}
}

func generateArithmetic(rng *rand.Rand, depth int) testExpr {
	if depth == 0 {
		return chooseRandom(rng, newFactExpr(0), newFactExpr(1), newFactExpr(2), newLiteralExpr(chooseRandom(rng, "2", "-3", "0.7", "1.25", "0", "10")))
	}
	a, b := generateArithmetic(rng, depth-1), generateArithmetic(rng, rng.IntN(depth))
	if rng.IntN(10) > 0 {
		return newBinaryExpr(chooseRandom(rng, arithmeticFormats...), a, b)
	}
	return testExpr{"default(" + a.source + ", " + b.source + ")", func(t trace) *big.Rat {
		if value := a.evaluate(t); value != nil {
			return value
		}
		return b.evaluate(t)
	}}
}

func TestArithmeticIsExactAndAnArgumentIsRoundedOnce(t *testing.T) {
	policyCount := 0
	for seed := range uint64(4 * *runtime.SeedCount) {
		rng := rand.New(rand.NewPCG(seed, 10))
		value := generateArithmetic(rng, 1+rng.IntN(3))
		comparison := generateComparison(rng, value, generateArithmetic(rng, rng.IntN(2)))
		policy := loadConditionPolicy(chooseRandom(rng, "-9..9", "0..9", "1..9", "-9..-1"), comparison.source,
			"action show(value: decimal -99999999.00..99999999.00) uses screen\ngoal SHOW { show(value: "+value.source+") }")
		if policy == nil {
			continue
		}
		policyCount++
		bounds := policy.Program().Fact("x").Type
		for range 30 {
			var readings [3]int64
			for i := range readings {
				readings[i] = bounds.Min + rng.Int64N(bounds.Max-bounds.Min+1)
			}
			d, reported := tickWithReadings(policy.NewAgent(), readings)
			if expected := comparison.evaluate(trace{readings}); !isSameValue(reported, expected) {
				t.Fatalf("seed %d: %s is %v for %v, expected %v", seed, comparison.source, reported, readings, expected)
			}
			exact := value.evaluate(trace{readings})
			if (exact != nil) != (d.Goal() == "SHOW") {
				t.Fatalf("seed %d: %s is %v for %v, and the goal is %q", seed, value.source, exact, readings, d.Goal())
			}
			if exact != nil && new(big.Int).Quo(new(big.Int).Mul(exact.Num(), big.NewInt(100)), exact.Denom()).Int64() != d.Command().Fixed("value", 2) {
				t.Fatalf("seed %d: %s is %v for %v, and the command is %v", seed, value.source, exact, readings, d.Command())
			}
		}
	}
	if policyCount < 3**runtime.SeedCount {
		t.Errorf("only %d policies loaded", policyCount)
	}
}

func TestQuotientsRankAndFoldExactly(t *testing.T) {
	policy := runtime.Must(runtime.Load("rank", `agent rank
fact items: list 200 { top: int -50..50, bottom: int -9..9 }
action stop
action take(least: decimal -50.000..50.000) uses hands
fallback stop
goal TAKE for i in items by min i.top / i.bottom { take(least: min(j.top / j.bottom for j in items when j.bottom != 0)) }`))
	type item struct{ Top, Bottom int64 }
	list, rng := runtime.Must(runtime.BindList[item](policy, "items")), rand.New(rand.NewPCG(1, 11))
	for range 500 {
		items := []item{{50, 1}}
		for range chooseRandom(rng, 2, 5, 199) {
			items = append(items, item{rng.Int64N(21) + 5 - 30*rng.Int64N(2)*int64(len(items)/150), rng.Int64N(19) - 9*rng.Int64N(2)})
			items[len(items)-1].Bottom = min(items[len(items)-1].Bottom, 9)
		}
		bestIndex, minRatio := 0, big.NewRat(50, 1)
		for i, it := range items {
			if it.Bottom != 0 && big.NewRat(it.Top, it.Bottom).Cmp(minRatio) < 0 {
				bestIndex, minRatio = i, big.NewRat(it.Top, it.Bottom)
			}
		}
		agent := policy.NewAgent()
		list.Set(agent, items)
		command := runtime.Must(agent.Tick()).Command()
		if command.Object != int64(bestIndex) || command.Fixed("least", 3) != minRatio.Num().Int64()*1000/minRatio.Denom().Int64() {
			t.Fatalf("%v for object %d of %v, expected %v for object %d", command, command.Object, items, minRatio, bestIndex)
		}
	}
}

func TestRoundingNeverCrossesAThreshold(t *testing.T) {
	fartherNeighbourCount, unknownCount := 0, 0
	for seed := range uint64(*runtime.SeedCount) {
		rng := rand.New(rand.NewPCG(seed, 12))
		source := "agent probe\nfact v: decimal -1.0..1.0\nlet alias = v\naction stop\naction show(value: decimal -1.0..1.0) uses screen\nfallback stop\ngoal SHOW { show(value: v) }\n"
		var comparisons []func(*big.Rat) bool
		for i := range 1 + rng.IntN(5) {
			format, constant := chooseRandom(rng, comparisonFormats[:4]...), newLiteralExpr(strconv.FormatFloat(float64(rng.IntN(41)-20)*chooseRandom(rng, 0.01, 0.02, 0.025), 'f', 3, 64))
			source += fmt.Sprintf("let c%d = %s\ngoal G%[1]d when %[3]s { stop }\n", i, constant.source, fmt.Sprintf(format, chooseRandom(rng, "v", "alias"), chooseRandom(rng, constant.source, fmt.Sprint("c", i))))
			comparisons = append(comparisons, func(v *big.Rat) bool { return operations[format](v, constant.evaluate(nil)).Sign() != 0 })
		}
		policy := runtime.Must(runtime.Load("probe", source+"invariant ignored: never G0 when v > 0.513 and false"))
		agent, handle := policy.NewAgent(), runtime.Must(policy.Float("v"))
		for thousandths := int64(-600); thousandths <= 600; thousandths += 5 {
			reading := big.NewRat(thousandths, 1000)
			floorTenths := floorRat(big.NewRat(thousandths, 100)).Num().Int64()
			candidates := []int64{floorTenths, floorTenths + 1}
			if remainder := thousandths - 100*floorTenths; remainder > 50 || remainder == 50 && floorTenths%2 != 0 {
				slices.Reverse(candidates)
			}
			expected := slices.IndexFunc(candidates, func(tenths int64) bool {
				return !slices.ContainsFunc(comparisons, func(predicate func(*big.Rat) bool) bool {
					return predicate(big.NewRat(tenths, 10)) != predicate(reading)
				})
			})
			noise := 0.0
			if thousandths%100 == 0 {
				noise = chooseRandom(rng, -0.00009, 0.00009)
			}
			handle.Set(agent, float64(thousandths)/1000+noise)
			switch d := runtime.Must(agent.Tick()); {
			case expected < 0 && (d.Goal() != "" || !strings.Contains(d.Refusals()[0].Detail, "more digits")):
				t.Fatalf("seed %d: %v gives %v, expected a refusal\n%s", seed, reading, d.Command(), source)
			case expected < 0:
				unknownCount++
			case d.Goal() != "SHOW" || d.Command().Fixed("value", 1) != candidates[expected]:
				t.Fatalf("seed %d: %v gives %v, expected %d tenths\n%s", seed, reading, d.Command(), candidates[expected], source)
			default:
				fartherNeighbourCount += expected
			}
		}
	}
	if min(fartherNeighbourCount, unknownCount) < 100 {
		t.Errorf("%d readings went to the farther neighbour and %d were unknown, so the test is too weak", fartherNeighbourCount, unknownCount)
	}
}
