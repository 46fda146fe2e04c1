package wire

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

var courier = runtime.Must(runtime.LoadUnproven("courier.bridle", runtime.Must(os.ReadFile("../../examples/courier/courier.bridle"))))

// runInput runs text as "bridle run" does, calls visit with each decision, and returns the warnings.
func runInput(policy *runtime.Policy, text string, format Format, visit func(runtime.Decision)) (warnings []string) {
	agent := policy.NewAgent()
	input := NewInput(strings.NewReader(text), format, NewFeeder(agent, func(w string) { warnings = append(warnings, w) }))
	for {
		err := input.Next()
		if IsRecoverable(err) {
			agent.Abstain(err.Error())
		} else if err != nil {
			return warnings
		}
		visit(runtime.Must(agent.Tick()))
	}
}

func formatAnswers(policy *runtime.Policy, text string) string {
	var lines []byte
	runInput(policy, text, Detect, func(d runtime.Decision) { lines = AppendAnswer(lines, d, true) })
	return string(lines)
}

func formatCSV(policy *runtime.Policy, text string) string {
	var out strings.Builder
	table := NewCSVWriter(&out)
	table.AddColumns(policy)
	runInput(policy, text, Detect, func(d runtime.Decision) { _ = table.WriteRow(d) })
	_ = table.Flush()
	return out.String()
}

// The scanner must accept what encoding/json accepts, and find the same values.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{
		` {"a" : [1, -0.5e+3, true, false, null, {}, [ ]], "\u00e9\n\"": {"b": "\\"}} `, `[NaN,-Infinity,"NaN"]`, `[1,]`, `{"a":1,}`, `01`, `1.e3`, `"\u12g4"`,
		`{"a"}`, "\"\t\"", `[NaNa]`, `-`, "1\x00", `"` + strings.Repeat(`\"NaN`, 50),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var s scanner
		switch err := s.scan(text); {
		case err != nil && json.Valid(text) && !s.isTooDeep:
			t.Fatalf("JSON was refused: %v", err)
		case err == nil && !json.Valid(s.quoteNonFinite()):
			t.Fatalf("%q was accepted as JSON", s.quoteNonFinite())
		case err != nil || !json.Valid(text):
			return
		}
		var items []json.RawMessage
		if json.Unmarshal(text, &items) != nil {
			return
		}
		for _, item := range s.iterateChildren(0) {
			if actual := s.getText(item); !bytes.Equal(actual, items[0]) && `"`+string(actual)+`"` != string(items[0]) {
				t.Fatalf("got %q, expected %q", actual, items[0])
			}
			items = items[1:]
		}
		if len(items) > 0 {
			t.Fatalf("%q were skipped", items)
		}
	})
}

// formulaPattern matches a cell that a spreadsheet would evaluate, if it split the table at semicolons or tabs.
var formulaPattern = regexp.MustCompile(`[;\t\r\n]"*[-=+@]`)

// Any input gets answers that are JSON, and a table that holds no formula.
func FuzzInput(f *testing.F) {
	for _, seed := range []string{
		`{"battery":80,"carrying":true,"zone":"floor","person":4.2,"parcels":[{"id":1,"distance":1e1,"zone":"Dock","x":1}],"orders":["keep under 0.5","=1;=2\n@3\t+4"]}`,
		`{"battery":"80","person":NaN,"parcels":[1],"outcome":["bump","-1;-2",{}],"orders":"fetch first","\u007aone":null}` + "\n[\r{\n=x",
		"Title\n\nBattery;Carrying;ZONE;person;parcels;orders;outcome\n80;yes;floor;4,25;[];\"halt\ncancel all\";done\n1.234;n/a;;;\"[{\"\"id\"\":1}]\";[null];",
		"battery,person\n80,\"1,234\"\n\"8\n", "\xff\xfeb\x00a\x00t\x00t\x00e\x00r\x00y\x00\n\x001\x00",
	} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, asCSV bool) {
		format := map[bool]Format{true: CSV}[asCSV]
		var out strings.Builder
		table := NewCSVWriter(&out)
		table.AddColumns(courier)
		allocated.AtMost(t, 4<<20+len(text)<<14, func() {
			runInput(courier, text, format, func(d runtime.Decision) {
				var answer struct{ Refusals []refusals.Refusal }
				if err := json.Unmarshal(AppendAnswer(nil, d, true), &answer); err != nil || len(answer.Refusals) != len(d.Refusals()) {
					t.Fatalf("%s: %v", AppendAnswer(nil, d, true), err)
				}
				_ = table.WriteRow(d)
			})
		})
		_ = table.Flush()
		if formulaPattern.MatchString(out.String()) {
			t.Fatalf("there is a formula in %q", out.String())
		}
		for _, cell := range slices.Concat(runtime.Must(csv.NewReader(strings.NewReader(out.String())).ReadAll())...) {
			if formulaPattern.MatchString("\n" + cell) {
				t.Fatalf("%q is a formula", cell)
			}
		}
	})
}

func TestARefusalIsWrittenAsEncodingJSONWritesIt(t *testing.T) {
	full := refusals.Refusal{
		Stage: refusals.Facts, Reason: refusals.NoEvidence, Subject: `a\"b"`, Detail: "\"x\" < é\n\xff\u2028",
		Rule: refusals.Position{File: `C:\p`, Line: 1, Column: 2}, Values: []refusals.Reading{{Name: "a", Value: "b"}, {}}, Suggestions: []string{"x", "y"},
	}
	for field, fieldValue := range reflect.ValueOf(full).Fields() {
		if fieldValue.IsZero() {
			t.Errorf("%s is not covered", field.Name)
		}
	}
	for _, r := range []refusals.Refusal{full, {Stage: refusals.Action, Reason: refusals.Forbidden}} {
		var expected bytes.Buffer
		encoder := json.NewEncoder(&expected)
		encoder.SetEscapeHTML(false)
		if actual := appendRefusal(nil, r); encoder.Encode(r) != nil || string(actual)+"\n" != expected.String() {
			t.Errorf("got %s, expected %s", actual, &expected)
		}
	}
}

func TestATableReadsBackAndItsNegativeNumbersStayNumbers(t *testing.T) {
	policy := runtime.Must(runtime.Load("p", `agent a fact drive_speed: decimal -9.000..9.000 fact goal: int -9..9 action rest
		action drive(speed: decimal -9.000..9.000) uses legs goal GO { drive(speed: drive_speed) } fallback rest order "halt" forbids legs`))
	const lines = `{"drive_speed":-1.234,"goal":-3,"orders":["a;=b"],"outcome":"-x"}`
	table := formatCSV(policy, lines)
	if !strings.HasSuffix(table, ",-1.234,-1.234,-3,1\n") || formatAnswers(policy, table) != formatAnswers(policy, lines) {
		t.Errorf("%s reads back as %s", table, formatAnswers(policy, table))
	}
}

func TestAnOrderOnAnUnreadableLineIsAppliedOrReportedLost(t *testing.T) {
	policy := runtime.Must(runtime.Load("p", `agent a fact x: int 0..9999 action rest action go uses legs goal GO { go } fallback rest order "halt" forbids legs`))
	for text, isApplied := range map[string]bool{"x;orders\n1.234;halt": true, "x;orders\n1;halt;2": false, `{"orders":["halt"],"x":`: false} {
		agent := policy.NewAgent()
		err := NewInput(strings.NewReader(text), Detect, NewFeeder(agent, func(string) {})).Next()
		if err == nil || (len(agent.Standing()) == 1) != isApplied || strings.Contains(err.Error(), "no order on it was taken") == isApplied {
			t.Errorf("%q: got %v, with %v standing", text, err, agent.Standing())
		}
	}
}

func TestTheFirstInvalidValueOfEachFactGetsAWarning(t *testing.T) {
	for text, expected := range map[string]string{
		`{"battery":"80 %"}` + "\n" + `{"battery":true}`: `line 1: battery is "80 %", which makes battery unknown: it takes a number`,
		`[{}, {"carrying":"true"}]`:                      `element 2 of the array: carrying is "true", which makes carrying unknown: it takes true or false, with no quotes`,
		`{"carrying":1}`:                                 `line 1: carrying is 1, which makes carrying unknown: it takes true or false`,
		`{"parcels":{"id":1}}`:                           `line 1: parcels is {"id":1}, which makes parcels unknown: it takes a JSON array of objects`,
		`{"parcels":[{"zone":"freezr"}]}`:                `line 1: parcels.zone is "freezr", which makes parcels unknown: it takes a member of Zone, such as freezer`,
		"battery\nn/a\n80 %":                             `line 3: battery is "80 %", which makes battery unknown: it takes a number`,
	} {
		if actual := runInput(courier, text, Detect, func(runtime.Decision) {}); !slices.Equal(actual, []string{expected}) {
			t.Errorf("%s: got %q", text, actual)
		}
	}
}

func TestEquivalentSpellingsGiveTheSameAnswers(t *testing.T) {
	const canonical = `{"zone":"dock","person":2.5,"outcome":["bump","done DELIVER"]}` + "\n"
	for _, text := range []string{
		"\ufeff" + canonical + "\r\n\ufeff" + canonical,
		canonical + strings.Replace(canonical, "2.5", `" 2.50"`, 1),
		"[" + strings.TrimSpace(canonical) + "," + strings.TrimSpace(canonical) + "]",
		"\ufeff\r\n[\r\n" + strings.ReplaceAll(canonical, ",", ",\r\n") + `,{"x":"\"],{\\",` + canonical[1:] + "]\r\n",
		canonical + ` { "outcome" : [" Bump.", "DONE deliver", null, ""], "person" : 25E-1, "\u007aone" : "Dock" } `,
	} {
		if actual := formatAnswers(courier, text); actual != formatAnswers(courier, canonical+canonical) {
			t.Errorf("%q gives %s", text, actual)
		}
	}
}

// BenchmarkScan compares scanner with validation by encoding/json followed by a traversal with jsonparser.
func BenchmarkScan(b *testing.B) {
	objects := make([]string, 16)
	for i := range objects {
		objects[i] = fmt.Sprintf(`{"id":%d,"kind":"ammo","distance":%d,"exposed":true}`, 37*i, 211*i)
	}
	line := []byte(`{"health":100,"route":true,"supplies":[` + strings.Join(objects, ",") + "]}")
	b.Run("scanner", func(b *testing.B) {
		var s scanner
		for b.Loop() {
			if err := s.scan(line); err != nil {
				b.Fatal(err)
			}
		}
	})
	var visitMember func(_, text []byte, kind jsonparser.ValueType, _ int) error
	visitMember = func(_, text []byte, kind jsonparser.ValueType, _ int) (err error) {
		if kind == jsonparser.Array {
			_, err = jsonparser.ArrayEach(text, func(element []byte, _ jsonparser.ValueType, _ int, _ error) {
				_ = jsonparser.ObjectEach(element, visitMember) // the line is valid
			})
		}
		return err
	}
	b.Run("libraries", func(b *testing.B) {
		for b.Loop() {
			if !json.Valid(line) || jsonparser.ObjectEach(line, visitMember) != nil {
				b.Fatal("the line is not valid JSON")
			}
		}
	})
}

func TestLimits(t *testing.T) {
	createNestedLine := func(depth int) string {
		return `{"x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	if strings.Contains(formatAnswers(courier, createNestedLine(MaxNesting)), "cannot be read") || !strings.Contains(formatAnswers(courier, createNestedLine(MaxNesting+1)), "nests more than 1000 deep") {
		t.Error("the nesting limit is not MaxNesting")
	}
	var keys strings.Builder
	for i := range 2 * MaxWarnings {
		_, _ = io.WriteString(&keys, `{"`+string(rune(0x4e00+i))+`":1}`+"\n")
	}
	if actual := runInput(courier, keys.String(), Detect, func(runtime.Decision) {}); len(actual) != MaxWarnings || !strings.Contains(actual[len(actual)-1], "no warning") {
		t.Errorf("there were %d warnings", len(actual))
	}
}
