package query

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/allocated"
)

// checkQueryInvariants fails if the two implementations differ, or if allocation is out of proportion to the input.
func checkQueryInvariants(t *testing.T, text, table string) {
	allocated.AtMost(t, 64<<20+100_000*len(text)+10_000*len(table), func() { runAndEncode(t, text, table) })
}

func runAndEncode(t *testing.T, text, table string) {
	j := &execution{primary: buildCompiledStage, reference: buildReferenceStage, limits: limits{maxRetained: 1000, maxFanOut: 1000}}
	answer, err := j.execute(t.Context(), Question{Text: text, Tables: []Table{
		{Name: "t", Stream: strings.NewReader(table)}, {Name: "u", Stream: strings.NewReader("id,region\n1,north\n2,south\n2,\n")},
	}})
	if err != nil || answer.Status == "" || answer.Check == checkRecomputation || answer.Check == checkAbstention {
		t.Fatalf("%+v, %v", answer, err)
	}
	if _, err := json.Marshal(answer); err != nil {
		t.Fatal(err)
	}
}

func FuzzPipeline(f *testing.F) {
	for _, text := range []string{
		`filter(status in { "approved", "x" } and not amount > 100 or known(issued)) | sum(amount * unit_price / 3), mean(-amount), missing(id)`,
		`group(m: month(issued), status) | n: count, distinct(amount), min(status), max(issued) | filter(n > 0) | top(2, min n)`,
		`join(u, id) | group(region) | sum(round(clamp(amount, 0, 100), 1)) | top(1)`,
		`max(if matches(status, "a.*") then text(id, lower(status)) else default(extract(status, "(e.)"), trim(upper(status))))`,
		`filter(days(date("2027-01-01"), date(issued)) < length(status) + tally(starts(status, "a"), contains(status, "p"))) | top(3, column("Unit Price"))`,
		`join("u", id + 1 == u.id) | min(min(amount, 1e3)), count(*)`,
	} {
		f.Add("rows | " + text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkQueryInvariants(t, text, invoices) })
}

func FuzzTable(f *testing.F) {
	pipelines := []string{"rows", "rows | sum(amount)", "rows | group(name) | count, mean(amount), max(amount) | top(2)", "rows | join(u, id) | max(date(issued))"}
	tables := []string{
		invoices, "Title\r\n\r\nid;name;amount;issued\r\n1;\"a;b\";1.234,50;31.01.2027 10:00\r\n",
		"{\"id\":1,\"name\":{\"a\":[1,2]},\"amount\":1e3}\n\n{\"amount\":\"2\",\n\"name\":\"\\u00e9\"}", `[{"amount":null},{"amount":2.5,"name":true}]`,
	}
	for text := range invalidTables {
		tables = append(tables, text[:min(len(text), 100)])
	}
	for _, table := range tables {
		for selector := range pipelines {
			f.Add(table, uint8(selector))
		}
	}
	f.Fuzz(func(t *testing.T, table string, selector uint8) {
		checkQueryInvariants(t, pipelines[int(selector)%len(pipelines)], table)
	})
}
