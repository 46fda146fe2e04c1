package telemetry

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/foxglove/mcap/go/mcap"
	"golang.org/x/text/encoding/unicode"

	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/internal/bagtest"
	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

const millisecond = time.Millisecond

func loadPolicy(declarations string) *runtime.Policy {
	return runtime.Must(runtime.Load("test.bridle", "agent test\n"+declarations+"\naction stop\naction go uses motion\ngoal GO { go }\nfallback stop\norder \"halt\" forbids motion\n"))
}

// parseSelection parses assignments of the form NAME=FIELD. The name --time sets the time.
func parseSelection(assignments ...string) Selection {
	selection := Selection{Fields: mapping.Fields{}}
	for _, assignment := range assignments {
		name, text, _ := strings.Cut(assignment, "=")
		if field := runtime.Must(mapping.ParseField(text)); name == timeName {
			selection.Time = &field
		} else {
			selection.Fields[name] = field
		}
	}
	return selection
}

// runSource returns the facts of each tick, with ? for an unknown one and ! after a tick that stops, and then any error.
func runSource(policy *runtime.Policy, source Source, clock Clock) (transcript string, times []time.Time) {
	agent := policy.NewAgent()
	input := NewInput(source, clock, agent, func(string) {})
	var ticks []string
	for len(ticks) < 1000 {
		err := input.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if wire.IsRecoverable(err) {
			agent.Abstain(err.Error())
		} else if err != nil {
			ticks = append(ticks, err.Error())
			break
		}
		decision := runtime.Must(agent.Tick())
		input.FinishTick(decision)
		var values []string
		for _, fact := range policy.Program().Facts {
			values = append(values, strings.Replace(string(jsonline.AppendFact(nil, fact, decision.Report())), "null", "?", 1))
		}
		tickTime, _ := decision.Time()
		ticks, times = append(ticks, strings.Join(values, ",")+map[string]string{"stop": "!"}[decision.Command().Action]), append(times, tickTime.UTC())
	}
	return strings.Join(ticks, " "), times
}

func runText(policy *runtime.Policy, text string, options Options) (transcript string, times []time.Time) {
	var clock Clock
	if options.Time != nil {
		clock.TickPeriod = 100 * millisecond
	}
	options.Program, options.Warn = policy.Program(), func(string) {}
	return runSource(policy, NewTextSource(strings.NewReader(text), options), clock)
}

func runBag(t *testing.T, policy *runtime.Policy, selection Selection, silenceTimeout time.Duration, messages ...bagtest.Message) string {
	t.Helper()
	path := bagtest.WriteFile(t, t.TempDir(), "test.mcap", bagtest.Encode(t, mcap.WriterOptions{Chunked: true, ChunkSize: 100}, messages...))
	source, err := OpenBag(path, Options{Selection: selection, Program: policy.Program(), Warn: func(string) {}})
	if err != nil {
		return err.Error()
	}
	defer source.Close() //nolint:errcheck // it is only read
	transcript, _ := runSource(policy, source, Clock{TickPeriod: 100 * millisecond, SilenceTimeout: silenceTimeout, EndTime: source.EndTime})
	return transcript
}

func newMessage(topic string, milliseconds time.Duration, text string) bagtest.Message {
	return bagtest.Message{Topic: topic, Time: time.Hour + milliseconds*millisecond, JSON: text}
}

func requireEqual(t *testing.T, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}

func TestATickSeesTheMessagesUpToItsTimeAndASilentTopicGoesStale(t *testing.T) {
	policy := loadPolicy("fact a: int 0..9 fresh 1\nfact b: int 0..9 held")
	messages := []bagtest.Message{
		newMessage("/camera", 0, "{}"), newMessage("/a", 30, "1"), newMessage("/a", 100, "2"), newMessage("/a", 130, "3"),
		newMessage("/b", 131, `{"v":[4]}`), newMessage("/camera", 640, "{}"),
	}
	selection := parseSelection("a=/a", "b=/b/v[0]")
	requireEqual(t, runBag(t, policy, selection, 0, messages...), "1,? 3,? 3,4 ?,4 ?,4 ?,4 ?,4")
	requireEqual(t, runBag(t, policy, selection, 0, messages[:5]...), "1,? 3,? 3,4")
	requireEqual(t, runBag(t, policy, selection, 300*millisecond, append(messages, newMessage("/a", 700, "5"))...), "1,? 3,? 3,4 ?,4 ?,4 ?,?! ?,?! 5,?")
}

func TestAPulseBetweenTicksIsNotLost(t *testing.T) {
	policy := loadPolicy("fact pressed: bool event\nfact level: bool held")
	actual := runBag(t, policy, parseSelection("pressed=/bumper", "level=/bumper"), 0,
		newMessage("/bumper", 0, "false"), newMessage("/bumper", 10, "true"), newMessage("/bumper", 20, "false"), newMessage("/other", 200, "0"))
	requireEqual(t, actual, "false,false true,? false,false")
}

func TestAnUnreadableMessageMakesTheFactsOfItsTopicUnknown(t *testing.T) {
	policy := loadPolicy("fact a: int 0..9 held\nfact b: int 0..9 held")
	actual := runBag(t, policy, parseSelection("a=/a", "b=/b"), 0, newMessage("/a", 0, "1"), newMessage("/b", 0, "2"), newMessage("/a", 100, "{"), newMessage("/b", 200, "3"))
	requireEqual(t, actual, "1,2 ?,2! ?,3")
}

func TestTopicsAreResolved(t *testing.T) {
	policy := loadPolicy("fact a: int 0..9")
	messages := []bagtest.Message{newMessage("/r1/odom", 0, `{"a":1}`), newMessage("/r2/odom", 0, `{"a":2}`), newMessage("/r2/odom/raw", 0, `{"a":3}`)}
	template := []mapping.Reading{{Topic: "{robot}/odom", Facts: parseSelection("a=a").Fields}}
	for _, test := range []struct {
		selection Selection
		expected  string
	}{
		{Selection{Readings: template, Robot: "r2"}, "2"},
		{Selection{Readings: template}, "choose one with --robot"},
		{Selection{Readings: template, Fields: parseSelection("a=/r2/odom/raw.a").Fields}, "3"},
		{Selection{Topics: []string{"r1/odom"}}, "1"},
		{Selection{Readings: []mapping.Reading{{Topic: "site/robots/{robot}/r2/odom"}}}, "2"},
		{Selection{Topics: []string{"/r2/odom"}, Fields: parseSelection("a=a * 2").Fields}, "4"},
		{Selection{Topics: []string{"/r1/odm"}}, "(the nearest: /r1/odom,"},
		{parseSelection("a=a"), "names no topic"},
		{Selection{}, "The topics are /r1/odom, /r2/odom, /r2/odom/raw"},
	} {
		if actual := runBag(t, policy, test.selection, 0, messages...); actual != test.expected && (len(test.expected) == 1 || !strings.Contains(actual, test.expected)) {
			t.Errorf("%+v gives %s, expected %s", test.selection, actual, test.expected)
		}
	}
}

func TestEachSpellingOfATimedTableGivesTheSameTicks(t *testing.T) {
	policy := loadPolicy("enum Mode { auto, manual }\nfact x: decimal 0.0..9999.0 fresh 1\nfact mode: Mode held\nfact ok: bool held")
	const expected = `0.5,"auto",true 0.5,"auto",true 1234.5,"auto",false!`
	const table = "time,/pose/x,mode,ok,orders\n%s,0.5,auto,true,\n%s,1234.5,,false,halt\n"
	const lines = `{"time":%s,"pose":{"x":0.5},"mode":"auto","ok":true}` + "\n" + `{"time":%s,"pose":{"x":"1234.5"},"ok":false,"orders":"halt"}` + "\n"
	canonical := fmt.Sprintf(table, "2027-01-15T10:00:00Z", "2027-01-15T10:00:00.15Z")
	for _, text := range []string{
		canonical, strings.ToUpper(canonical), strings.ReplaceAll(canonical, "\n", "\r"), "\ufeffA title\r\n\r\n" + strings.ReplaceAll(canonical, ",", "\t"),
		runtime.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(canonical)),
		"Time;Pose.X;Mode;OK;Orders\n15.01.2027 10:00:00;0,5;Auto;yes;\n15.01.2027 10:00:00,15;1.234,5;;no;halt\n",
		fmt.Sprintf(table, "2027-01-15 11:00:00+01:00", "2027-01-15T05:00:00.150-0500"),
		fmt.Sprintf(table, "1/15/2027 10:00 AM", "1/15/2027 10:00:00.15 AM"),
		fmt.Sprintf(table, "1800007200", "1.80000720015e9"),
		fmt.Sprintf(table, "1800007200000", "1800007200150"),
		fmt.Sprintf(table, "1800007200000000", "1800007200150000"),
		fmt.Sprintf(lines, "1800007200000000000", `"1800007200150000000"`),
		fmt.Sprintf(lines, `{"sec":1800007200,"nanosec":0}`, `{"secs":1800007200,"nsecs":150000000}`),
		"[" + strings.Replace(fmt.Sprintf(lines, `"2027-01-15T10:00:00Z"`, `"2027-01-15T10:00:00.15Z"`), "\n", ",\n", 1) + "]",
	} {
		actual, times := runText(policy, text, Options{Selection: parseSelection("--time=time", "x=pose.x")})
		if actual != expected || times[2] != time.Date(2027, 1, 15, 10, 0, 0, 2e8, time.UTC) {
			t.Errorf("%q gives %s at %v", text, actual, times)
		}
	}
}

func TestTimesAreReadInTheirUnitOrRefusedWithTheCause(t *testing.T) {
	policy := loadPolicy("fact x: int 0..9999 held")
	for _, test := range []struct{ field, text, expected string }{
		{"t", "t,x\n0,1\n0.30000000000000004,2", "1 1 1 2"},
		{"t", "t,x\n-0.1,1\n0,2", "1 2"},
		{"t", "t,x\n23:59:59.9,1\n00:00:00,2", "1 2"},
		{"t / 1000", "t,x\n0,1\n100,2", "1 2"},
		{"time_ms", "time_ms,x\n0,1\n100,2", "1 2"},
		{"Time (ms)", "Time (ms),x\n0,1\n100,2", "1 2"},
		{"%time", "%time,field.x\n0,1\n100000000,2", "1 2"},
		{"t", "t,x\n0,1\n0.1,2\nlater,3\n0.2,\n0.3,4", "1 ?! ? 4"},
		{"t", "t,x\n2027-01-05 10:00,1\n2027-01-05T10:00:01Z,2", "?!"},
		{"t", "t,x\n1,1\n0.9,2", "line 3 has the time 1970-01-01T00:00:00.9Z, which is before that of an earlier row: sort the rows by time"},
		{"t", "t,x\n0,1\n1800007200,2", "line 3 comes 500002h0m0s after the previous one, which is more than 1000000 ticks: check its time and the unit, or pass a longer --tick"},
		{"t", "t,x\n01/02/2027 10:00,1", "line 2: the time 01/02/2027 10:00 may have its day or its month first: pass --dates dmy or --dates mdy"},
		{"t", "t,x\n46402.41666,1\n46402.41668,2", "line 3: the time 46402.41668 may be in seconds or in a spreadsheet's days: write --time 'COLUMN * 1' for seconds, or save the column as dates"},
		{"t * 1", "t,x\n46402.41666,1\n46402.41668,2", "1 2"},
		{"t", "t,x\n46402.4,1\n46402.5,2", "1 2"},
		{"tim", "time,x\n0,1", "the table has no column tim for --time (the nearest: time, x)"},
	} {
		actual, _ := runText(policy, test.text, Options{Selection: parseSelection("--time=" + test.field)})
		requireEqual(t, actual, test.expected)
	}
	actual, times := runText(policy, "t;x\n01/02/2027 10:00;1.234", Options{Selection: parseSelection("--time=t"), Dates: sheet.DayFirst, Decimal: "comma"})
	requireEqual(t, fmt.Sprint(actual, " ", times[0].Month()), "1234 February")
	actual, _ = runText(policy, "t;x\n0;1.234", Options{Selection: parseSelection("--time=t")})
	requireEqual(t, actual, "?!")
}

func TestAFactThatNoRowHasGetsAWarning(t *testing.T) {
	policy := loadPolicy("fact battery: int 0..9\nfact bumper: bool event")
	for _, text := range []string{`{"t":0,"batery":1}`, "t,batery\n0,1"} {
		var warnings []string
		options := Options{Selection: parseSelection("--time=t"), Program: policy.Program(), Warn: func(message string) { warnings = append(warnings, message) }}
		runSource(policy, NewTextSource(strings.NewReader(text), options), Clock{TickPeriod: time.Second})
		requireEqual(t, strings.Join(warnings, "\n"), "no row has the path battery for battery (the nearest: batery, t)")
	}
}

func FuzzText(f *testing.F) {
	f.Add("t,a.x,m[0].s.v,q.x,q.y,q.z,q.w\n0,1,2,0,0,0,1\n0.2,n/a,,,,,", true)
	f.Add(`[{"t":{"sec":1},"a":{"x":"2"},"m":[{"s":{"v":NaN}}],"q":[0,0,1,0],"orders":"halt"}]`, false)
	policy := loadPolicy("fact x: int 0..9 held\nfact m: list 2 { v: int 0..9 }\nfact heading: decimal -4.0..4.0")
	f.Fuzz(func(t *testing.T, text string, isTimed bool) {
		selection := parseSelection("--time=t", "x=a.x * 2", "m.v=s.v", "heading=yaw(q)")
		if !isTimed {
			selection.Time = nil
		}
		allocated.AtMost(t, 16<<20+len(text)<<16, func() { runText(policy, text, Options{Selection: selection}) })
	})
}
