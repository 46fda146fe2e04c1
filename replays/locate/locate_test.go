package locate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

var (
	idlePolicy = runtime.Must(runtime.Load("idle.bridle", "agent idle\nfact ready: bool\naction wait\ngoal WAIT when ready { wait }\nfallback wait\n"))
	berlin     = runtime.Must(time.LoadLocation("Europe/Berlin"))
)

// tickRun is tickCount ticks at 10 Hz from startTime.
type tickRun struct {
	startTime string
	tickCount int
}

// recordFile records runs of agent, under the name robot, into the file called name in directory.
func recordFile(t *testing.T, directory, name, robot string, agent *runtime.Agent, runs ...tickRun) {
	t.Helper()
	err := os.MkdirAll(directory, 0o777)
	w := runtime.Must(replays.Create(filepath.Join(directory, name), false))
	err = errors.Join(err, w.Record(robot, agent))
	for _, run := range runs {
		for i := range run.tickCount {
			agent.SetTime(runtime.Must(time.Parse(time.RFC3339, run.startTime)).Add(time.Duration(i) * 100 * time.Millisecond))
			runtime.Must(agent.Tick())
		}
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
}

// createStateDirectory has a rotation, a restart, a second day, the repeated hour of autumn, a clock that is set back, and an empty file.
func createStateDirectory(t *testing.T) string {
	state := t.TempDir()
	directory, agent := filepath.Join(state, "recordings", "r%2E1"), idlePolicy.NewAgent()
	recordFile(t, directory, "000001.replay", "r.1", agent, tickRun{"2027-01-08T13:00:20Z", 18000})
	recordFile(t, directory, "000002-cut.replay", "r.1", agent, tickRun{"2027-01-08T13:30:20Z", 100})
	agent = idlePolicy.NewAgent()
	recordFile(t, directory, "000003.replay", "r.1", agent, tickRun{"2027-01-08T13:40:00Z", 100})
	recordFile(t, directory, "000004.replay", "r.1", agent, tickRun{"2027-01-09T13:09:59Z", 100})
	recordFile(t, directory, "000005.replay", "r.1", agent, tickRun{"2027-10-31T00:29:59Z", 20})
	recordFile(t, directory, "000006.replay", "r.1", agent, tickRun{"2027-10-31T01:29:59Z", 20})
	recordFile(t, directory, "000007.replay", "r.1", agent, tickRun{"2027-11-01T08:00:00Z", 50}, tickRun{"2027-11-01T08:00:03Z", 50})
	recordFile(t, filepath.Join(state, "recordings", "r2"), "000001.replay", "r2", idlePolicy.NewAgent())
	if err := os.WriteFile(filepath.Join(directory, "000008.replay"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return state
}

func formatResult(location Location, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(filepath.Base(location.Path), " ", location.Tick, ".")
}

func TestByTime(t *testing.T) {
	state := createStateDirectory(t)
	for text, expected := range map[string]string{
		"14:03":                        "000001.replay 1600.",
		"１４：０３":                        "000001.replay 1600.",
		"2:03 PM":                      "000001.replay 1600.",
		"13:03z":                       "000001.replay 1600.",
		"14:25:05,25":                  "000001.replay 14852.",
		"2027-01-08T08:33:00-04:30":    "000001.replay 1600.",
		"2027-01-08 14:00":             "000001.replay 0.",
		"1799413380":                   "000001.replay 1600.",
		"1799413380150":                "000001.replay 1601.",
		"2027-01-08T13:30:19.95Z":      "000001.replay 17999.",
		"2027-01-08T13:30:20Z":         "000002-cut.replay 18000.",
		"14:40:01":                     "000003.replay 10.",
		"2027-01-09 14:10":             "000004.replay 110.",
		"2027-10-31 02:30 +0100":       "000006.replay 230.",
		"2027-11-01T08:00:06Z":         "000007.replay 320.",
		"2027-01-08 14:35":             "(tick 18099 of",
		"14:35":                        "no tick was recorded at 14:35",
		"14:10":                        "is ambiguous: give the date",
		"2027-10-31 02:30":             "is ambiguous: give the date",
		"2027-11-01T08:00:04Z":         "the clock passed it more than once",
		"2027-03-28 02:30":             "does not exist",
		"08/01/2027 14:03":             "the day or the month may come first",
		"25:00":                        "out of range",
		"2027-02-30 10:00":             "out of range",
		"noon":                         "is not a time",
		"9999999999999999999":          "out of range",
		"2027-01-08T13:00:19.999999Z ": "the first after it is at",
	} {
		var location Location
		q, err := ParseTime(text, berlin)
		if err == nil {
			location, err = ByTime(state, "r.1", q)
		}
		if actual := formatResult(location, err); !strings.Contains(actual, expected) {
			t.Errorf("%s: got %s, expected %s", text, actual, expected)
		}
	}
	for text, expected := range map[string]string{
		"2027-01-08T13:03:00Z": "000001.replay 1600.", "2027-01-08T13:03:00.01Z": "000001.replay 1601.",
		"2027-01-08T13:35:00Z": "000003.replay 0.", "2027-01-01T00:00:00Z": "no tick was recorded",
	} {
		if actual := formatResult(ByTime(state, "r.1", AtOrAfter(runtime.Must(time.Parse(time.RFC3339, text))))); !strings.Contains(actual, expected) {
			t.Errorf("at or after %s: got %s, expected %s", text, actual, expected)
		}
	}
	for _, test := range [][2]string{
		{formatResult(ByTick(state, "r.1", 18050)), "000002-cut.replay 18050."},
		{formatResult(ByTick(filepath.Join(state, "recordings"), "r.1", 5)), "tick 5 is ambiguous"},
		{formatResult(ByTick(state, "r.1", 99999)), "the highest is 18099"},
		{formatResult(Newest(filepath.Join(state, "recordings", "r%2E1"), "")), "000007.replay 240."},
		{formatResult(Newest(state, "")), "name one of the 2 agents"},
		{formatResult(Newest(state, "r3")), `no recording of "r3"`},
		{formatResult(ByTime(state, "r2", At(time.Unix(1, 0)))), "no wall-clock times"},
	} {
		if !strings.Contains(test[0], test[1]) {
			t.Errorf("got %s, expected %s", test[0], test[1])
		}
	}
}

func FuzzParseTime(f *testing.F) {
	for _, seed := range []string{"14:03", "2 pm", "2027-01-08T14:03:05.25+01:00", "1799413380.5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if q, err := ParseTime(text, berlin); err == nil && (q.precision <= 0 || len(q.listInstants(time.Unix(0, 0), time.Unix(1, 0))) > 6) {
			t.Errorf("%q gives %+v", text, q)
		}
	})
}
