package query

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

const (
	nestedRows = `{"pose":{"position":{"x":1.5}},"ranges":[4,5],"status":[{"level":2,"in":{"m":[[1,7]]}}]}` + "\n" + `{"ranges":[9]}`
	offsetRows = "time,speed\n2027-01-05T23:30:10-02:00,1\n2027-01-06T01:30:50.5Z,2\n2027-01-06T03:45:00+01:00,4\n"
	localRows  = "time,speed\n31.01.2027 23:59:58,1\n01.02.2027 00:00:02,2\n"
	clockRows  = "start,end\n9:05,10:00\n1:30 PM,14:00:30\n"
)

func TestQueriesOnTelemetry(t *testing.T) {
	for _, c := range []struct{ file, table, pipeline, expected string }{
		{"t.jsonl", nestedRows, "max(pose.position.x)", `"1.5"`},
		{"t.jsonl", nestedRows, "sum(ranges[0]), missing(ranges[1]), max(ranges.count)", `[{"sum":"13","missing":"1","max":"2"}]`},
		{"t.jsonl", nestedRows, "max(Status[0].level + status[0].in.m[0][1])", `"9"`},
		{"t.jsonl", nestedRows, `max(column("ranges[1]"))`, `"5"`},
		{"t.jsonl", nestedRows, "max(ranges[2])", "UNMAPPABLE"},
		{"t.csv", "__time,/odom/pose/position/x,/scan/ranges[3]\n1.5,2,3\n", "max(time + odom.pose.position.x + ranges[3])", `"6.5"`},
		{"t.csv", "%time,field.pose.position.x\n1799143201000000000,2\n", "max(timestamp(time / 1000000000)), sum(pose.position.x)", `[{"max":"2027-01-05T10:00:01Z","sum":"2"}]`},
		{"t.csv", "step,vx\n1,1.0\n2,nan\n3,3.0\n4,-inf\n", "mean(vx), missing(vx)", `[{"mean":"2.0","missing":"2"}]`},
		{"t.jsonl", "{\"vx\":1}\n{\"vx\":Infinity}\n{\"vx\":-Infinity}", "sum(vx), missing(vx)", `[{"sum":"1","missing":"2"}]`},
		{"t.json", `[{"vx":-1,"note":"\" NaN "},{"vx":NaN},{"vx":-Infinity}]`, "sum(vx), missing(vx), max(note)", `[{"sum":"-1","missing":"2","max":"\" NaN "}]`},
		{"t.json", "{\"rows\": [\n{\"vx\": NaN\n}, {\"vx\": 2}]}", "sum(vx)", `"2"`},
		{"t.csv", "level\nINF\nINF\n", "group(level) | count", `[{"level":"INF","count":"2"}]`},
		{"t.csv", "time,speed\n2027-01-05T10:00:01Z,1\n2027-01-05T10:00:05Z,2\n", `filter(time > "2027-01-05T10:00:03Z") | count`, `"1"`},
		{"t.csv", offsetRows, `filter(time == "2027-01-06T01:30:10Z") | sum(speed)`, `"1"`},
		{"t.csv", offsetRows, `filter(time in { "2027-01-06T01:30:10Z", "2027-01-06T02:45Z" }) | sum(speed)`, `"5"`},
		{"t.csv", offsetRows, `filter(time + 60 >= "2027-01-06T01:31:30Z") | sum(speed)`, `"6"`},
		{"t.csv", offsetRows, "first: min(time), last: max(time) | max(last - first)", `"4490"`},
		{"t.csv", offsetRows, "min(time - 0.25)", `"2027-01-06T01:30:09.75Z"`},
		{"t.csv", offsetRows, `group(m: truncate(time, "minute")) | count`, `[{"m":"2027-01-06T01:30:00Z","count":"2"},{"m":"2027-01-06T02:45:00Z","count":"1"}]`},
		{"t.csv", offsetRows, `group(d: truncate(time, "day", "-02:00")) | count`, `[{"d":"2027-01-05T00:00:00-02:00","count":"2"},{"d":"2027-01-06T00:00:00-02:00","count":"1"}]`},
		{"t.csv", offsetRows, `group(h: truncate(time, "hour")) | count | filter(h > "2027-01-06T01:00Z") | max(hour(h))`, `"2"`},
		{"t.csv", offsetRows, `filter(time_of_day(time, "+08:00") < "10:00") | count`, `"2"`},
		{"t.csv", localRows, `max(time - "2027-01-31 23:59"), min(month(time)), min(time_of_day(time))`, `[{"max":"62","min":"1","min(time_of_day(time))":"00:00:02"}]`},
		{"t.csv", localRows, `max(timestamp(time, "+01:00"))`, `"2027-01-31T23:00:02Z"`},
		{"t.csv", clockRows, `filter(start > "9:30") | sum(end - start), max(hour(start))`, `[{"sum":"1830","max":"13"}]`},
		{"t.csv", "day,time\n13.01.2027,9:05\n", `max(timestamp(text(date(day), " ", time)))`, `"2027-01-13T09:05:00Z"`},
		{"t.csv", "id;x\na;1,5\nb;n/a\nc;2\n", "sum(number(x)), missing(number(x))", `[{"sum":"3.5","missing":"1"}]`},
		{"t.csv", "note\n9.5 kg\n10 kg\nlost\n", `sum(number(extract(note, "([0-9.]+) kg")))`, `"19.5"`},
		{"t.csv", "x\n4\n1\n\n3\n2\n", "median(x), low: percentile(x, 0), high: percentile(x, 99.9)", `[{"median":"2.5","low":"1","high":"3.997"}]`},
		{"t.csv", "x\n4\n", "filter(x > 4) | median(x)", "NO_EVIDENCE"},
		{"t.jsonl", `{"header":{"stamp":{"sec":1799143200,"nanosec":250000000}},"seen":"2027-01-05T10:00:01Z"}`, "max(seen - header.stamp), min(stamp), sum(stamp.sec)", `[{"max":"0.75","min":"2027-01-05T10:00:00.25Z","sum":"1799143200"}]`},
		{"t.csv", "x\n-7\n", "max(x % 3), min(div(x, 2))", `[{"max":"2","min":"-4"}]`},
	} {
		if answer := runQuery(t, "rows | "+c.pipeline, writeTable(t, c.file, c.table)); summarizeAnswer(answer) != c.expected {
			t.Errorf("%s over %.50q = %s (%s), expected %s", c.pipeline, c.table, summarizeAnswer(answer), answer.Reason, c.expected)
		}
	}
}

func TestInvalidQueriesOnTelemetryNameTheCause(t *testing.T) {
	for _, c := range []struct{ table, pipeline, cause string }{
		{"alice,10\nbob,20\n", "count", "has no header"},
		{"alice,10\nbob,20\n", "sum(amount)", "has no header"},
		{offsetRows, `filter(time > "09:00")`, "time_of_day(x)"},
		{offsetRows, "max(hour(tmie))", "there is no column tmie"},
		{offsetRows, "max(time + time)", "not defined"},
		{offsetRows, "max(time) - min(time)", "max(last - first)"},
		{offsetRows, `max(truncate(time, "7 minutes"))`, "must divide a day"},
		{offsetRows, `max(hour(time, "CET"))`, "not a UTC offset"},
		{offsetRows, "percentile(speed, 101)", "outside 0..100"},
		{"ranges\n\"[10,1]\"\n\"[9,2]\"\n", "min(ranges)", "cannot order the array [10,1]"},
		{offsetRows, "max(speed[-1])", "an integer from 0"},
		{localRows, `max(hour(time, "+01:00"))`, "has no UTC offset"},
		{"time\n46392.5\n", "max(hour(time))", "serial days"},
		{"time\n12/31/26 9:00\n", `group(truncate(time, "day")) | count`, "needs a time such as"},
		{clockRows + "soon,9:00\n", "sum(end - start)", "is not a time of day"},
		{"time\n01/02/2027 9:00\n", `group(truncate(time, "day")) | count`, "--dates"},
	} {
		if answer := runQuery(t, "rows | "+c.pipeline, writeTable(t, "t.csv", c.table)); answer.IsAdmitted() || !strings.Contains(answer.Reason, c.cause) {
			t.Errorf("%s over %.50q = %s (%s), expected %s", c.pipeline, c.table, summarizeAnswer(answer), answer.Reason, c.cause)
		}
	}
}

func TestAnAnswerThatMayMisleadGetsOneWarning(t *testing.T) {
	for _, c := range []struct{ table, pipeline, warning string }{
		{"x\n1\ninf\n-inf\n", "max(x)", `row 2: x has "inf"`},
		{offsetRows, "group(date(time)) | count", `row 2: time has "01:30:50.5Z"`},
		{offsetRows, "percentile(speed, 0.95)", "from 0 to 100"},
	} {
		if answer := runQuery(t, "rows | "+c.pipeline, writeTable(t, "t.csv", c.table)); len(answer.Warnings) != 1 || !strings.Contains(answer.Warnings[0], c.warning) {
			t.Errorf("%s: got warnings %q, expected %s", c.pipeline, answer.Warnings, c.warning)
		}
	}
}

func FuzzNonFiniteQuoter(f *testing.F) {
	f.Add(`[NaN,-Infinity,-1,null,"a\\","\" NaN ",Infinity]`)
	f.Fuzz(func(t *testing.T, text string) {
		whole := runtime.Must(io.ReadAll(transform.NewReader(strings.NewReader(text), &nonFiniteQuoter{})))
		bytewise := runtime.Must(io.ReadAll(transform.NewReader(iotest.OneByteReader(strings.NewReader(text)), &nonFiniteQuoter{})))
		if string(whole) != string(bytewise) || strings.ReplaceAll(string(whole), `"`, "") != strings.ReplaceAll(text, `"`, "") {
			t.Errorf("got %q in one read, and %q byte by byte", whole, bytewise)
		}
	})
}

func TestEverySpellingOfATableGivesTheSameAnswer(t *testing.T) {
	const pipeline = `rows | filter(time > "2027-01-13 13:00") | group(h: truncate(time, "hour")) | median(speed), max(time - "2027-01-13")`
	const expected = `[{"h":"2027-01-13T13:00:00","median":"2.5","max":"48600"},{"h":"2027-01-14T09:00:00","median":"3.5","max":"119107"}]`
	for _, layout := range []string{
		time.DateTime, "2006-01-02T15:04:05", "2006/01/02 15:04:05", "02.01.2006 15:04:05", "2/1/2006 15:04:05", "1/2/2006 3:04:05 PM",
		"2 Jan 2006 15:04:05", "January 2, 2006 15:04:05", "Mon, 02 Jan 2006 15:04:05", "20060102T150405", time.ANSIC,
	} {
		for i, delimiter := range []string{",", ";", "\t", "|"} {
			text := "Time" + delimiter + "Speed\n"
			for row, isoText := range []string{"2027-01-13 12:59:59", "2027-01-13 13:30:00", "2027-01-14 09:05:07"} {
				text += fmt.Sprintf("%q%s%d%s5\n", runtime.Must(time.Parse(time.DateTime, isoText)).Format(layout), delimiter, row+1, []string{".", ",", ".", "."}[i])
			}
			for _, variant := range []string{
				text, strings.ToUpper(text), strings.ToLower(text), strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), "\ufeff" + text,
				runtime.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
			} {
				if answer := runQuery(t, pipeline, Table{Name: "t", Stream: strings.NewReader(variant)}); summarizeAnswer(answer) != expected {
					t.Errorf("%q: got %s (%s)", variant, summarizeAnswer(answer), answer.Reason)
				}
			}
		}
	}
}

func TestTimesAndPercentilesMatchPython(t *testing.T) {
	python, args := need.Program(t, "python3"), []string{"testdata/telemetry.py"}
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 11))
		generateTime := func() string {
			// The range includes a leap day.
			instant := time.Date(2028, 2, 28, 0, 0, 0, 0, time.UTC).Add(time.Duration(rng.Int64N(3*86_400_000)) * time.Millisecond)
			return instant.In(time.FixedZone("", (rng.IntN(97)-48)*15*60)).Format("2006-01-02T15:04:05.000-07:00")
		}
		text := "start,end,x\n"
		for range 1 + rng.IntN(300) {
			text += fmt.Sprintf("%s,%s,%d.%d\n", generateTime(), generateTime(), rng.IntN(40)-20, rng.IntN(4))
		}
		args = append(args, writeTable(t, "t.csv", text).Path)
	}
	answers := strings.Split(string(runtime.Must(exec.Command(python, args...).Output())), "\n")
	for seed, path := range args[1:] {
		expectSameRows(t, fmt.Sprint("seed ", seed), runQuery(t, `rows | group(bucket: truncate(start, "6 hours", "+05:30")) |
			median(x), p95: percentile(x, 95), eighth: percentile(x, 12.5), elapsed: sum(end - start), earlier: sum(tally(start < end)),
			months: sum(month(end)), days: sum(day(end, "-08:00")), hours: sum(hour(end)), minutes: sum(minute(end)), seconds: sum(second(end)),
			mornings: sum(tally(time_of_day(end, "+01:00") < "12:00")), last: max(truncate(end, "minute"))`, Table{Path: path}), answers[seed])
	}
}
