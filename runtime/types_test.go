package runtime_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/runtime"
)

const typesHeader = "agent types\naction wait\naction drive uses motion\nfallback wait\n"

func loadTypesPolicy(tb testing.TB, source string) *runtime.Policy {
	tb.Helper()
	policy, err := runtime.Load("types.bridle", []byte(typesHeader+source))
	if err != nil {
		tb.Fatal(err)
	}
	return policy
}

func TestTypeErrors(t *testing.T) {
	for source, expected := range map[string]string{
		"fact r: list 4 int 0..9\ngoal G when any(v in r when v.x > 1) { drive }": "v is a plain value",
		"fact r: list 4 int 0..9\ngoal G when r > 1 { drive }":                    "min(v for v in r)",
		"fact r: list 4 key v int 0..9":                                           "the values of r have no fields",
		"fact r: list 4 decimal":                                                  "r needs a range",
		"enum E { a = 1, b = 1 }":                                                 "1 already stands for a",
		`enum E { a = "B", b }`:                                                   `"B" already stands for b`,
		"enum E { else a, else b }":                                               "a already stands for every other value",
		"enum E { a = 1.5 }":                                                      "1.5 cannot be the value of a member",
		"fact a: id\ngoal G when a < 5 { drive }":                                 "a is id, but a number is needed",
		"fact a: id\ngoal G when a == 18446744073709551616 { drive }":             "18446744073709551616 is not an id",
		"fact a: id\nfact b: int 0..9\ngoal G when a == b { drive }":              "a is id, but b is int",
		"fact a: id 0..9":                                                         "has no range",
		"fact a: int 0..9223372036854775807":                                      "write a: id",
		"fact l: list 2 keep min a { a: id }":                                     "a is an id, which has no order",
		"fact a: id\ngoal G { drive\nwait }\nlearn from failed within 3 by a":     "a is an id",
		"enum E { a = b }":                                                        "a text in quotes or a number",
	} {
		if _, err := runtime.Load("types.bridle", []byte(typesHeader+source)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q gives %v, expected %q", source, err, expected)
		}
	}
}

const scanPolicy = "fact ranges: list 360 decimal 0.00..30.00 or more\ngoal GO when min(r for r in ranges) >= 1 { drive }"

func checkFloatList[Float float32 | float64](t *testing.T, bitSize int) {
	t.Helper()
	policy, rng := loadTypesPolicy(t, scanPolicy), rand.New(rand.NewPCG(1, 2))
	agent, list, fact := policy.NewAgent(), runtime.Must(runtime.BindList[Float](policy, "ranges")), policy.Program().Fact("ranges")
	for range 200 {
		readings, expected := []Float{Float(math.Inf(1)), 1e30}, []int64{360, 3000, 3000}
		for len(readings) < 360 {
			reading := Float([]float64{rng.Float64() * 31, float64(rng.IntN(31000)) / 1000, 0.98 + rng.Float64()/25}[rng.IntN(3)])
			readings = append(readings, reading)
			expected = append(expected, facts.FromNumeral(fact.Element, strconv.FormatFloat(float64(reading), 'f', -1, bitSize)))
		}
		list.Set(agent, readings)
		if actual := fact.Live(runtime.Must(agent.Tick()).Report()); !slices.Equal(actual, expected) {
			t.Fatalf("%v gives %v, expected %v", readings, actual, expected)
		}
	}
	list.Set(agent, []Float{2, Float(math.NaN())})
	if refusals := runtime.Must(agent.Tick()).Refusals(); len(refusals) != 1 || refusals[0].Detail != "value 2 of ranges is NaN" {
		t.Errorf("the refusals are %v", refusals)
	}
}

func TestFloatListsRoundLikeText(t *testing.T) {
	checkFloatList[float32](t, 32)
	checkFloatList[float64](t, 64)
}

func BenchmarkScanOf360Floats(b *testing.B) {
	type scan struct{ Ranges []float32 }
	policy, rng, readings := loadTypesPolicy(b, scanPolicy), rand.New(rand.NewPCG(1, 2)), scan{}
	for range 360 {
		readings.Ranges = append(readings.Ranges, rng.Float32()*30)
	}
	agent, binding := policy.NewAgent(), runtime.Must(runtime.Bind[scan](policy))
	for b.Loop() {
		runtime.Must(binding.Tick(agent, &readings))
	}
}

func TestOpenEnumBindings(t *testing.T) {
	type status struct {
		Code   int
		Faults []string
	}
	policy := loadTypesPolicy(t, `enum Fault { off_grid = "Off-grid", low = 101, else other }
fact code: Fault
fact faults: list 4 Fault
goal GO when code == other and not any(f in faults when f == off_grid) { drive }`)
	agent, binding := policy.NewAgent(), runtime.Must(runtime.Bind[status](policy))
	for expected, cases := range map[string][]status{"drive": {{0, nil}, {1, []string{"Lamp worn"}}}, "wait": {{101, nil}, {2, []string{"x", "Off-grid"}}, {2, []string{"OFF_GRID"}}}} {
		for _, readings := range cases {
			if action := runtime.Must(binding.Tick(agent, &readings)).Command().Action; action != expected {
				t.Errorf("%v gives %s, expected %s", readings, action, expected)
			}
		}
	}
	readings := status{7, []string{"Lamp worn", "Off-grid"}}
	if count := testing.AllocsPerRun(10, func() { runtime.Must(binding.Tick(agent, &readings)) }); count != 0 {
		t.Errorf("a tick with undeclared values allocates %v times", count)
	}
	binding.Set(agent, &status{})
	runtime.Must(policy.Int("code")).Set(agent, 1)
	if goal := runtime.Must(agent.Tick()).Goal(); goal != "GO" {
		t.Error("the number 1 was read as the member with that index")
	}
}
