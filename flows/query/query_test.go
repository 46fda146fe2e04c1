package query

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

const invoices = `id,status,amount,issued,Unit Price
1,approved,1240.50,2027-01-04,2
2,pending,89.99,2027-01-15,3
3,approved,49.99,2027-02-19,4
4,approved,,2027-02-20,5
`

func writeTable(t testing.TB, name, text string) Table {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Table{Name: name, Path: path}
}

func runQuery(t testing.TB, text string, tables ...Table) *Answer {
	t.Helper()
	return runtime.Must(Ask(t.Context(), Question{Text: text, Tables: tables}))
}

// summarizeAnswer returns the answer's value as JSON, or else its status.
func summarizeAnswer(answer *Answer) string {
	if answer.Status != Derived {
		return string(answer.Status)
	}
	return string(runtime.Must(json.Marshal(answer.Value)))
}

func TestAnswers(t *testing.T) {
	table := writeTable(t, "invoices.csv", invoices)
	for text, expected := range map[string]string{
		`filter(status == "approved") | sum(amount)`:       `"1290.49"`,
		`filter(status == "lost") | sum(amount)`:           "NO_EVIDENCE",
		`filter(id == 4) | mean(amount)`:                   "NO_EVIDENCE",
		`filter(status == "lost") | count`:                 `"0"`,
		`filter(not amount > 100) | count`:                 `"2"`,
		`missing(amount)`:                                  `"1"`,
		`count(amount)`:                                    `"3"`,
		`distinct(status)`:                                 `"2"`,
		`sum(amount * unit_price)`:                         `"2950.93"`,
		`max(column("Unit Price") / 3)`:                    `"1.666666666666666666666666667"`,
		`sum(round(amount, 0))`:                            `"1381"`,
		`sum(default(amount, 1))`:                          `"1381.48"`,
		`filter(issued >= "2027-02-01") | min(issued)`:     `"2027-02-19"`,
		`max(days(date("2026-12-31"), issued))`:            `"51"`,
		`filter(matches(status, "app.*d")) | count`:        `"3"`,
		`filter(matches(status, "app")) | count`:           `"0"`,
		`filter(id in { "1", "3" }) | count`:               `"2"`,
		`mean(tally(status == "approved"))`:                `"0.75"`,
		`group(m: month(issued)) | count | filter(m > 1)`:  `[{"m":"2","count":"2"}]`,
		`group(status) | sum(amount) | top(1)`:             `[{"status":"approved","sum":"1290.49"}]`,
		`group(status, year(issued)) | n: count | max(n)`:  `"3"`,
		`top(1, min amount)`:                               `[{"id":"3","status":"approved","amount":"49.99","issued":"2027-02-19","Unit Price":"4"}]`,
		`max(if amount > 99 then "large" else "a little")`: `"large"`,
	} {
		if answer := runQuery(t, "rows | "+text, table); summarizeAnswer(answer) != expected {
			t.Errorf("%s: got %s, expected %s (%s)", text, summarizeAnswer(answer), expected, answer.Reason)
		}
	}
}

func TestDerivationHasCountsAndTheInputsHash(t *testing.T) {
	actual := string(runtime.Must(json.Marshal(runQuery(t, "rows | filter(a > 1) | sum(b)", writeTable(t, "t.csv", "a,b\n1,2\n2,3\n3,\n")).Derivation)))
	expected := `[{"step":"rows","rows_in":3,"rows_out":3,"inputs":[{"name":"t.csv","sha256":"b9eddb32e3855fcd8ad61290e2980aa0a66a83684907f0a28a10c69522e69ede"}]},` +
		`{"step":"filter(a \u003e 1)","rows_in":3,"rows_out":2},{"step":"sum(b)","rows_in":2,"rows_out":1,"missing":1}]`
	if actual != expected {
		t.Errorf("got %s", actual)
	}
}

// newFaultyBuilder wraps buildCompiledStage, and applies change to each row that a reducer emits.
func newFaultyBuilder(change func(stats *stageStats, value *core.Datum)) stageBuilder {
	return func(checkedQuery *querylang.Query, stage *querylang.Stage, joined []row, stats *stageStats, next sink) sink {
		return buildCompiledStage(checkedQuery, stage, joined, stats, sink{func(r row) {
			change(stats, &r[stage.Reducers[0].Slot])
			next.consume(r)
		}, next.flush})
	}
}

func TestEachOfTheSevenChecksRefuses(t *testing.T) {
	var runs int64
	cases := []struct {
		check, text string
		status      Status
		answer      stageBuilder
	}{
		{"vocabulary", "rows | variance(amount)", Unmappable, buildCompiledStage},
		{"vocabulary", `rows | filter(exec("ls")) | count`, Unmappable, buildCompiledStage},
		{"columns", "rows | sum(amont)", Unmappable, buildCompiledStage},
		{"columns", "rows | join(elsewhere, id) | count", Unmappable, buildCompiledStage},
		{"columns", "rows | group(status) | count | filter(amount > 1)", Unmappable, buildCompiledStage},
		{"types", "rows | sum(status)", Refused, buildCompiledStage},
		{"types", "rows | filter(issued > 2027-01-01) | count", Refused, buildCompiledStage},
		{"types", "rows | count | count", Refused, buildCompiledStage},
		{"determinism", "rows | filter(issued < today()) | count", Refused, buildCompiledStage},
		{"determinism", "rows | sum(amount)", Refused, newFaultyBuilder(func(_ *stageStats, value *core.Datum) { runs++; *value = core.NewIntegerDatum(runs) })},
		{"abstention", "rows | sum(amount)", Refused, newFaultyBuilder(func(_ *stageStats, value *core.Datum) { value.Known = true })},
		{"sensitivity", "rows | sum(amount - amount)", Refused, buildCompiledStage},
		{"sensitivity", "rows | max(7)", Refused, buildCompiledStage},
		{"sensitivity", "rows | filter(1 > 2) | count", Refused, buildCompiledStage},
		{"recomputation", "rows | sum(amount)", Refused, newFaultyBuilder(func(_ *stageStats, value *core.Datum) { value.Number = value.Number.Round(1) })},
		{"recomputation", "rows | sum(amount)", Refused, newFaultyBuilder(func(stats *stageStats, _ *core.Datum) { stats.Missing = 0 })},
	}
	untestedChecks := slices.Clone(Checks)
	for _, c := range cases {
		j := &execution{primary: c.answer, reference: buildReferenceStage, limits: defaultLimits}
		a := runtime.Must(j.execute(t.Context(), Question{Text: c.text, Tables: []Table{writeTable(t, "invoices.csv", invoices)}}))
		if a.Check != c.check || a.Status != c.status || a.Value != nil || a.IsAdmitted() {
			t.Errorf("%s: %s by %q: %s", c.text, a.Status, a.Check, a.Reason)
		}
		untestedChecks = slices.DeleteFunc(untestedChecks, func(check string) bool { return check == c.check })
	}
	if len(Checks) != 7 || len(untestedChecks) > 0 {
		t.Errorf("untried: %v", untestedChecks)
	}
}

func TestACellThatCannotBeReadIsRefusedWithItsRow(t *testing.T) {
	for _, validRowCount := range []int{0, 1, 3 * sampleRows} {
		for _, invalidRow := range []string{"x,n/a", "x,1.2.3", "x,1,2", `x,"1`, `x,"1,234"`, "Total,"} {
			answer := runQuery(t, `rows | filter(kind == "y") | sum(amount)`, writeTable(t, "t.csv", "kind,amount\n"+strings.Repeat("y,1\n", validRowCount)+invalidRow+"\ny,2\n"))
			if answer.Status != Refused || answer.Row != int64(validRowCount+1) || answer.Line != validRowCount+2 {
				t.Errorf("%s after %d rows: %s at %+v: %s", invalidRow, validRowCount, answer.Status, answer.Location, answer.Reason)
			}
		}
	}
}

func TestSpreadsheetsGiveTheSameAnswer(t *testing.T) {
	const question = `rows | filter(status == "approved" and issued < "2027-02-20") | sum(amount)`
	german := "ID;Status;Amount;Issued\n1;approved;1.240,50;04.01.2027\n2;pending;89,99;15.01.2027\n3;approved;49,99;19.02.2027\n"
	for name, text := range map[string]string{
		"windows.csv": "\ufeff" + strings.ReplaceAll(invoices, "\n", "\r\n"),
		"mac.csv":     strings.ReplaceAll(invoices, "\n", "\r"),
		"unicode.txt": runtime.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(invoices, ",", "\t"))),
		"titled.csv":  "Invoices,,,,\nExported,2027-03-01,,,\n,,,,\n" + invoices + ",,,,\n",
		"german.csv":  "sep=;\n" + german,
		"us.csv":      "status,amount,issued\napproved,\"1,240.50\",1/4/2027\n approved , 49.99 ,2/19/2027\n",
		"array.json":  `[{"status":"approved","amount":1240.50,"issued":"2027-01-04"},` + "\n" + `{"issued":"2027-02-19","amount":"49.99","status":"approved"}]`,
		"inside.json": `{"count":1,"invoices":[{"status":"approved","amount":1290.49,"issued":"2027-01-04"}]}`,
		"lines.jsonl": `{"status":"approved","amount":1.2405e3,"issued":"2027-01-04"}` + "\n\n" + `{"status":"approved","amount":49.99,"issued":"2027-02-19"}`,
	} {
		if answer := runQuery(t, question, writeTable(t, name, text)); summarizeAnswer(answer) != `"1290.49"` {
			t.Errorf("%s: %s %s", name, summarizeAnswer(answer), answer.Reason)
		}
	}
}

func TestAnAmbiguousCellNamesItsCause(t *testing.T) {
	table := writeTable(t, "t.csv", "day;amount\n01/02/2027;1.234\n")
	for text, option := range map[string]string{"rows | max(day)": "--dates", "rows | sum(amount)": "--decimal"} {
		if answer := runQuery(t, text, table); answer.Status != Refused || !strings.Contains(answer.Reason, option) {
			t.Errorf("%s: %s %s", text, answer.Status, answer.Reason)
		}
	}
	table.Decimal, table.Dates = "comma", "dmy"
	if actual := summarizeAnswer(runQuery(t, "rows | max(day), sum(amount)", table)); actual != `[{"max":"2027-02-01","sum":"1234"}]` {
		t.Error(actual)
	}
}

func TestEmptyAndBrokenFiles(t *testing.T) {
	for text, expected := range map[string]Status{
		"": NoEvidence, "a\n": NoEvidence, "[]": NoEvidence, `[{"a":1}`: Refused, `{"a":1}` + "\n{": Refused, "[1]": Refused,
		`[{"a":1}] 7`: Refused, "PK\x03\x04": Refused, "1,2\n3,4\n": Refused, "a,a\n1,2\n": Unmappable, "a\n1e999999\n": Refused,
	} {
		if answer := runQuery(t, "rows | sum(a)", writeTable(t, "t", text)); answer.Status != expected {
			t.Errorf("%q: %s %s", text, answer.Status, answer.Reason)
		}
	}
}

func TestAKeyAfterTheSampleIsAColumn(t *testing.T) {
	// The command calls Ask from a goroutine that is locked to its thread.
	goruntime.LockOSThread()
	defer goruntime.UnlockOSThread()
	table := writeTable(t, "t.jsonl", strings.Repeat(`{"a":1}`+"\n", 2*sampleRows)+`{"b":{"c":2.5},"d":[1,2]}`)
	if actual := summarizeAnswer(runQuery(t, "rows | sum(b.c + d.count)", table)); actual != `"4.5"` {
		t.Error(actual)
	}
}

func TestARecordingHasARowForEachTick(t *testing.T) {
	policy := runtime.Must(runtime.Load("p", "agent a\nfact n: int 0..99\naction stop\naction go(v: int 0..99) uses legs\ngoal GO when n > 6 { go(v: n) }\nfallback stop"))
	table, n := Table{Path: filepath.Join(t.TempDir(), "run.replay")}, runtime.Must(policy.Int("n"))
	recording, agent := runtime.Must(replays.Create(table.Path, false)), policy.NewAgent()
	if err := recording.Record("a", agent); err != nil {
		t.Fatal(err)
	}
	for i := range 10 {
		n.Set(agent, i)
		runtime.Must(agent.Tick())
	}
	if err := recording.Close(); err != nil {
		t.Fatal(err)
	}
	if actual := summarizeAnswer(runQuery(t, "rows | group(goal) | count, max(n), sum(args.v)", table)); actual !=
		`[{"goal":null,"count":"7","max":"6","sum":null},{"goal":"GO","count":"3","max":"9","sum":"24"}]` {
		t.Error(actual)
	}
}

func TestLeapYears(t *testing.T) {
	var text strings.Builder
	for year := 1896; year < 2105; year++ {
		fmt.Fprintf(&text, "%d-02-28,%d-03-01\n", year, year)
	}
	// 53 years of these are divisible by four, and 1900 and 2100 have no leap day.
	answer := runQuery(t, `rows | filter(days(a, b) == 2 and year(a) == year(b) and day(a) == 28 and month(b) == 3) | count, max(b)`, writeTable(t, "t.csv", "a,b\n"+text.String()))
	if actual := summarizeAnswer(answer); actual != `[{"count":"51","max":"2104-03-01"}]` {
		t.Error(actual)
	}
}

func TestARowOfTotalsIsNotAddedToItsRows(t *testing.T) {
	if answer := runQuery(t, "rows | sum(amount)", writeTable(t, "t.csv", "name,amount\na,10\nb,20\nTotal,30\n")); answer.Status != Refused || answer.Row != 3 || answer.Line != 4 {
		t.Errorf("%s at %+v", summarizeAnswer(answer), answer.Location)
	}
	if actual := summarizeAnswer(runQuery(t, "rows | sum(amount)", writeTable(t, "t.csv", "name,amount\nTotal,1\nTotal,2\nShell,4\n"))); actual != `"7"` {
		t.Error(actual)
	}
}

func TestTheDayOfATimestampAsSpreadsheetsWriteIt(t *testing.T) {
	for cells, expected := range map[string]string{
		"1/31/2027 9:05\n2/3/2027 2:05:59 PM":          `"2027-02-03"`,
		"31.01.2027\n03.02.2027 14:05":                 `"2027-02-03"`,
		"2027-01-30\n2027-01-31\n2027-02-03T14:05:00Z": `"2027-02-03"`,
		"2/3/2027 14:05":                               "REFUSED",
		"2027-01-31 14:05\nsoon":                       "REFUSED",
	} {
		if answer := runQuery(t, "rows | max(date(at))", writeTable(t, "t.csv", "at\n"+cells)); summarizeAnswer(answer) != expected {
			t.Errorf("%q: %s %s", cells, summarizeAnswer(answer), answer.Reason)
		}
	}
}

func TestHintsCanBeFollowed(t *testing.T) {
	table := writeTable(t, "t.csv", "status,Paid?,Unit Price\nopen,yes,1\n,no,2\n")
	for condition, expected := range map[string]string{
		`status == ""`: "not known(x)", "status == null": "not known(x)", "status == approved": `as "approved"`,
		"paid": `column("Paid?")`, "unit_prise > 1": "Unit_Price",
	} {
		if answer := runQuery(t, "rows | filter("+condition+") | count", table); len(answer.Problems) == 0 || !strings.Contains(answer.Problems[0].Hint, expected) {
			t.Errorf("%s: %s %v", condition, summarizeAnswer(answer), answer.Problems)
		}
	}
}
