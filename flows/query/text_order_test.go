package query

import (
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/lang/querylang"
)

func TestNumbersAndTimestampsAreOrderedByValue(t *testing.T) {
	const (
		battery    = "step,seconds_left\n1,nan\n2,nan\n3,nan\n4,9.5\n5,10.5\n"
		monthFirst = "time,event\n12/31/2026 23:59:58,first\n01/01/2027 00:00:02,second\n"
		offsets    = "time,event\n2027-01-05T10:30:00+02:00,first\n2027-01-05T09:00:00Z,second\n"
	)
	for _, c := range []struct{ table, pipeline, expected string }{
		{battery, "max(seconds_left)", `"10.5"`},
		{battery, "mean(seconds_left), missing(seconds_left)", `[{"mean":"10.0","missing":"3"}]`},
		{"{\"vx\":1.0}\n{\"vx\":NaN}\n{\"vx\":3.0}", "mean(vx), missing(vx)", `[{"mean":"2.0","missing":"1"}]`},
		{"x\n" + strings.Repeat("nan\n", sampleRows) + "9.5\n10.5\n", "max(x)", `"10.5"`},
		{"x\nn/a\nn/a\nn/a\n9.5\n10.5\n", `filter(x != "n/a") | max(x)`, `"10.5"`},
		{"x\nrun 9\nrun 10\n", `max(extract(x, "[0-9]+"))`, `"10"`},
		{"x\nn/a\n10\n9\n", "group(x) | count", `[{"x":"9","count":"1"},{"x":"10","count":"1"},{"x":"n/a","count":"1"}]`},
		{"x\n9:05\n10:05\n", "max(x)", `"10:05"`},
		{monthFirst, "top(1, time) | max(event)", `"second"`},
		{monthFirst, "min(time)", `"2026-12-31 23:59:58"`},
		{monthFirst, "group(time) | max(event)", `[{"time":"2026-12-31 23:59:58","max":"first"},{"time":"2027-01-01 00:00:02","max":"second"}]`},
		{monthFirst, `filter(time >= "2027-01-01") | max(event)`, `"second"`},
		{offsets, "top(1, time)", `[{"time":"2027-01-05T09:00:00Z","event":"second"}]`},
		{offsets, "min(trim(time))", `"2027-01-05T10:30:00+02:00"`},
		{offsets, "group(event) | last: max(time) | top(1) | max(event)", `"second"`},
		{offsets, `filter(time > "2027-01-05T09:45:00+01:00") | max(event), count`, `[{"max":"second","count":"1"}]`},
		{"a,b\n2027-01-05T10:00:00+02:00,2027-01-05T09:00:00Z\n", "sum(tally(a < b))", `"1"`},
		{"x\n2027-01-05T10:00:00.5Z\n2027-01-05T10:00:00Z\n", "max(x)", `"2027-01-05T10:00:00.5Z"`},
		{"x\n1/13/2027 11:00 AM\n1/13/2027 1:00 PM\n", "max(x)", `"2027-01-13 1:00 PM"`},
		{"x\n2027-01-04 00:00\n2027-01-05 00:00\n2027-01-05 09:00\n", "max(x)", `"2027-01-05 09:00"`},
		{"x,event\n01/02/2027 9:00,first\n01/02/2027 10:00,second\n", "top(1, x)", `[{"x":"01/02/2027 10:00","event":"second"}]`},
		{"x\n" + strings.Repeat("01/02/2027\n", sampleRows) + "01/13/2027\n", "min(x)", `"2027-01-02"`},
	} {
		if answer := runQuery(t, "rows | "+c.pipeline, writeTable(t, "t", c.table)); summarizeAnswer(answer) != c.expected {
			t.Errorf("%s over %.50q = %s (%s), expected %s", c.pipeline, c.table, summarizeAnswer(answer), answer.Reason, c.expected)
		}
	}
}

func TestValuesWithNoOrderAreRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct{ table, pipeline, cause string }{
		{"x\nn/a\nn/a\nn/a\n9.5\n", "max(x)", `"9.5", which is a number, against "n/a"`},
		{"x\n" + strings.Repeat("none\n", sampleRows) + "9.5\n", "top(1, x)", "which is a number"},
		{"x\nnone\nnone\nnone\n9.5\n", "group(x) | count | min(x)", "which is a number"},
		{"x\n$9\n$10\n", "max(x)", "unsupported or ambiguous format"},
		{"x\n9 kg\n10 kg\n", "max(x)", "unsupported or ambiguous format"},
		{"x\n12/31/26 23:59\n01/01/27 00:00\n", "max(x)", "unsupported or ambiguous format"},
		{"x\n01/02/2027 9:00\n02/01/2027 9:00\n", "top(1, x)", "--dates"},
		{"x\n01/02/2027 9:00\n", "max(x)", "--dates"},
		{"x\n2027-01-05T10:00:00Z\n2027-01-05T11:00:00\n", "max(x)", "row 2 (line 3)"},
		{"x\n2027-01-05T10:00:00Z\n", `filter(x > "2027-01-05 09:00")`, "only one of these timestamps has a UTC offset"},
	} {
		if answer := runQuery(t, "rows | "+c.pipeline, writeTable(t, "t.csv", c.table)); answer.Status != Refused || !strings.Contains(answer.Reason, c.cause) {
			t.Errorf("%s over %.50q = %s (%s), expected %s", c.pipeline, c.table, summarizeAnswer(answer), answer.Reason, c.cause)
		}
	}
}

func TestTheLargestAllowedProductsStayWithinTheDecimalRange(t *testing.T) {
	product := func(column string) string { return strings.Repeat(column+" * ", querylang.MaxFactors/2-1) + column }
	table := writeTable(t, "t.csv", "a,b\n9e399,1e-400\n1e-400,9e399\n")
	for _, expression := range []string{product("a") + " * " + product("a"), product("a") + " / (" + product("b") + ")"} {
		if answer := runQuery(t, "rows | mean("+expression+")", table); answer.Status != Derived {
			t.Errorf("%s: %s", answer.Status, answer.Reason)
		}
	}
}
