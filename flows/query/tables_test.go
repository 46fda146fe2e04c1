package query

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/runtime"
)

// invalidTables maps each table whose sum would be wrong to the cause that its refusal must name.
var invalidTables = map[string]string{
	"name,amount\na,10\nb,20\n,30\n":                                                "row of totals",
	"name;amount\na;10,5\nb;20\nGesamt;30,5\n":                                      "row of totals",
	"id,name,amount\n1,a,10\n2,b,20\n,Total,30\n":                                   "row of totals",
	"id,name,amount\n1,a,10\n2,b,20\nTotal (2 rows),all,30\n":                       "row of totals",
	"name,amount,share\na,10,33%\nb,20,67%\nTOTAL:,31,100%\n":                       "row of totals",
	"name,amount\na,10\nb,20\nTotal,30\nAverage,15\n":                               "row of totals",
	"name,amount\na,10\nTotal,10\nExported today\n":                                 "row of totals",
	"name;amount\na;1,200\nb;2,5\nc;1,234.50\n":                                     "both decimal points and decimal commas",
	"name,am\xf6unt\na,1\n":                                                         "not UTF-8",
	"name;amount\n" + strings.Repeat("a;5\n", sampleRows) + "b;1,234\nc;1,234.50\n": "both decimal points and decimal commas",
}

func TestATableThatWouldMisleadIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range invalidTables {
		if answer := runQuery(t, "rows | sum(amount)", writeTable(t, "t.csv", text)); answer.Status != Refused || !strings.Contains(answer.Reason, cause) {
			t.Errorf("%.60q: %s %s", text, summarizeAnswer(answer), answer.Reason)
		}
	}
	for _, text := range []string{"a,10\nb,20\nc,30", "a,10\nb,20\n,30\nc,0", ",10\nb,20\n,30", "a,10\nb,15\nTotal Energies,35"} {
		if answer := runQuery(t, "rows | sum(amount)", writeTable(t, "t.csv", "name,amount\n"+text)); summarizeAnswer(answer) != `"60"` {
			t.Errorf("%q: %s %s", text, summarizeAnswer(answer), answer.Reason)
		}
	}
	if answer := runQuery(t, "rows", writeTable(t, "t.csv", "name\nCaf\xe9\n")); !strings.Contains(answer.Reason, "not UTF-8") {
		t.Errorf("%s %s", summarizeAnswer(answer), answer.Reason)
	}
}

func TestTextsThatDifferOnlyInCaseOrSpacingGetAWarning(t *testing.T) {
	table, other := writeTable(t, "t.csv", "status,name\nopen,Café Sülz\nOpen,Café\u00a0Sülz\nOPEN,b\nshut,b\n"), writeTable(t, "other.csv", "state\nShut\n")
	for text, expected := range map[string]string{
		`group(name) | count`:                                  `"Café\u00a0Sülz"`,
		`filter(text(status) == "open") | count`:               "",
		`distinct(status)`:                                     `"Open"`,
		`join(other, name == state) | count`:                   "Sülz",
		`filter(status == "shut") | count`:                     "",
		`filter(lower(status) == "open") | count`:              "",
		`filter(status in { "open", "Open", "OPEN" }) | count`: "",
	} {
		answer := runQuery(t, "rows | "+text, table, other)
		if actual := strings.Join(answer.Warnings, "\n"); !answer.IsAdmitted() || !strings.Contains(actual, expected) || (actual == "") != (expected == "") {
			t.Errorf("%s: %s", text, actual)
		}
	}
	if answer := runQuery(t, "rows | join(other, state) | count", writeTable(t, "t.csv", "state\nshut\n"), other); len(answer.Warnings) != 1 {
		t.Error(answer.Warnings)
	}
	if answer := runQuery(t, "rows | sum(n)", writeTable(t, "t.jsonl", "{\"n\":1}\n{\"N\":2}\n")); len(answer.Warnings) != 1 {
		t.Error(answer.Warnings)
	}
}

func TestAVariantOfALiteralIsRefusedWithItsRow(t *testing.T) {
	table := writeTable(t, "t.csv", "status\nopen\nOpen\nshut\n")
	for condition, expected := range map[string]string{
		`status == "open"`:  `row 2 (line 3): status is "Open", which differs from "open"`,
		`status != "Shut"`:  `row 3 (line 4): status is "shut", which differs from "Shut"`,
		`status == "shut."`: `differs from "shut."`,
	} {
		if answer := runQuery(t, "rows | filter("+condition+") | count", table); answer.Status != Refused || !strings.Contains(answer.Reason, expected) {
			t.Errorf("%s: %s %s", condition, answer.Status, answer.Reason)
		}
	}
}

func formatSequence(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestExceedingALimitIsRefused(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	rows := "a,b\n" + formatSequence("%d,1\n", 101)
	for _, c := range []struct{ query, text, expected string }{
		{"count", formatSequence("c%d,", maxColumns) + "z\n", "more than 16384 columns"},
		{"count", "{" + formatSequence(`"c%d":1,`, maxColumns) + `"z":1}`, "more than 16384 columns"},
		{"count", `{"` + strings.Repeat("n", maxNameBytes+1) + `":1}`, "longer than 1024 bytes"},
		{"count", nested(maxNesting), ""},
		{"count", nested(maxNesting + 1), "nested more than 64 deep"},
		{"count", `[{"a":"` + strings.Repeat("x", 17<<20) + `"}]`, "longer than 16 MiB"},
		{"filter(a >= 0)", "a\n" + formatSequence("%d\n", 100_001), "more than 100000 rows"},
		{"filter(a > 0) | group(a) | count", rows, ""},
		{"group(a) | count", rows, "more than 100 groups"},
		{"distinct(a)", "a\n" + formatSequence("%d\n", 100), "more than 100 groups and distinct values"},
		{strings.Repeat("group(a: a * a) | count | ", 6) + "max(a)", "a\n99\n", ""},
		{strings.Repeat("group(a: a * a) | count | ", 40) + "max(a)", "a\n99\n", "one value out of more than 100"},
		{strings.Repeat("group(b) | a: sum(a * a) | ", 9) + "max(a)", rows, "one value out of more than 100"},
		{strings.Repeat("group(a: text(a, a)) | count | ", 40) + "count", "a\nx\n", "one value out of more than 100"},
		{"join(t, a) | count", rows, "too many to join"},
		{"join(t, b) | join(t, b) | join(t, b) | join(t, b) | count", "a,b\n" + formatSequence("%d,1\n", 100), "adds more than 5000 rows"},
	} {
		j := &execution{primary: buildCompiledStage, reference: buildReferenceStage, limits: limits{maxRetained: 100, maxFanOut: 5000}}
		answer := runtime.Must(j.execute(t.Context(), Question{Text: "rows | " + c.query, Tables: []Table{writeTable(t, "t", c.text)}}))
		if !strings.Contains(answer.Reason, c.expected) || (answer.Status == Derived) != (c.expected == "") {
			t.Errorf("%s over %.20q: %s %s", c.query, c.text, answer.Status, answer.Reason)
		}
	}
}

func TestANamedPipeIsReadOnce(t *testing.T) {
	in, out, err := os.Pipe()
	path := fmt.Sprint("/dev/fd/", in.Fd())
	if _, missing := os.Stat(path); err != nil || missing != nil {
		t.Skip("this system gives a pipe no name")
	}
	go func() { _, _ = out.WriteString(strings.Repeat("{\"a\":1}\n", 2*sampleRows)); _ = out.Close() }()
	if answer := runQuery(t, "rows | sum(b)", Table{Path: path}); answer.Status != Unmappable || in.Close() != nil {
		t.Errorf("%s %s", answer.Status, answer.Reason)
	}
}

func TestATableSavedAgainStartsTheSameRuns(t *testing.T) {
	p := runtime.Must(procedure.Load(procedure.Source{Text: "procedure pay  input due_on: date  input price: decimal 0.0..9999.0  milestone paid"}, nil))
	logDirectory := t.TempDir()
	starts := func(text string) string {
		rows, _ := runQuery(t, "rows", writeTable(t, "t.csv", text)).Value.([]Row)
		return string(runtime.Must(json.Marshal(runtime.Must(PrepareRuns(p, rows, nil, logDirectory)))))
	}
	originalRuns := starts("id,due_on,price\na,2027-01-31,1200.5\nb,2027-02-01,3\nc,soon,3\n")
	if resavedRuns := starts("Claims\r\nPrice;ID;Due On\r\n1.200,5;a;31/01/2027\r\n3;b;01/02/2027\r\n3;c;soon\r\n"); resavedRuns != originalRuns {
		t.Errorf("%s\n%s", originalRuns, resavedRuns)
	}
}

func TestGroupsKeepKeysAndSumsOfEveryForm(t *testing.T) {
	const largeNumber = "123456789012345678901234567890"
	rows := "n,s,x\n" + formatSequence("%d,filler,0\n", 3*pageSize) + "-1.0,a long name,1.5\n-1,a long name," + largeNumber + "\n-1,a long name,-" + largeNumber + "\n-1,a,2\n-1,,0.25\n" +
		"-" + largeNumber + ",a,2305843009213693951\n-" + largeNumber + ".0,a,2305843009213693951\n,a,\n"
	answer := runQuery(t, "rows | group(n, s) | sum(x), max(x), distinct(x), missing(x) | filter(s != \"filler\" or not known(s))", writeTable(t, "t.csv", rows))
	found, _ := answer.Value.([]Row)
	var actual []any
	for _, r := range found {
		actual = append(actual, r.Values)
	}
	expected := "[[<nil> a <nil> <nil> 0 1] [-" + largeNumber + " a 4611686018427387902 2305843009213693951 1 0] " +
		"[-1 <nil> 0.25 0.25 1 0] [-1 a 2 2 1 0] [-1.0 a long name 1.5 " + largeNumber + " 3 0]]"
	if fmt.Sprint(actual) != expected {
		t.Errorf("%s %s: %v", answer.Status, answer.Reason, actual)
	}
}

// A different log name would start a finished run again.
func TestRunLogsKeepTheNamesThatRelease1Gave(t *testing.T) {
	p := runtime.Must(procedure.Load(procedure.Source{Text: "procedure pay  input price: decimal 0.0..9999.0 optional  milestone paid"}, nil))
	rows, _ := runQuery(t, "rows", writeTable(t, "t.csv", "id;price;score\na;nan;1,50\nb;2,5;nan\n")).Value.([]Row)
	var names []string
	for _, start := range runtime.Must(PrepareRuns(p, rows, nil, t.TempDir())) {
		names = append(names, filepath.Base(start.Log))
	}
	slices.Sort(names)
	if !slices.Equal(names, []string{"pay-5ea7b2fadf1fb375.log", "pay-76bd9d467e3e7b99.log"}) {
		t.Error(names)
	}
}

func TestALeadingZeroAfterTheSampleIsNotDropped(t *testing.T) {
	table := writeTable(t, "t.csv", "code,rank\n"+strings.Repeat("123,1\n", sampleRows)+"0123,2\n")
	for pipeline, expected := range map[string]string{
		"distinct(code)": "REFUSED", "group(code) | count": "REFUSED", "distinct(text(code))": `"2"`, "distinct(code + 0)": `"1"`,
		"top(1, rank)": `[{"code":"0123","rank":"2"}]`,
	} {
		if answer := runQuery(t, "rows | "+pipeline, table); summarizeAnswer(answer) != expected {
			t.Errorf("%s = %s (%s), expected %s", pipeline, summarizeAnswer(answer), answer.Reason, expected)
		}
	}
}
