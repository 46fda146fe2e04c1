package draft

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/mappingfile"
	"github.com/bridle/bridle/internal/bag"
	"github.com/bridle/bridle/internal/bagtest"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/internal/telemetry"
	"github.com/bridle/bridle/runtime"
)

func ignoreWarning(string) {}

// loadDraft returns the policy of drafted, and the options that apply its mapping.
func loadDraft(t *testing.T, drafted Draft) (*runtime.Policy, telemetry.Options) {
	t.Helper()
	policy, err := runtime.Load(PolicyName, string(drafted.Policy))
	if err != nil {
		t.Fatalf("%v\n%s", err, drafted.Policy)
	}
	file, err := mappingfile.LoadReadings(bagtest.WriteFile(t, t.TempDir(), MappingName, drafted.Mapping))
	selection := telemetry.Selection{Readings: file.Readings}
	if err := errors.Join(err, selection.Validate(policy.Program())); err != nil {
		t.Fatalf("%v\n%s", err, drafted.Mapping)
	}
	return policy, telemetry.Options{Selection: selection, Program: policy.Program(), Warn: func(message string) { t.Error(message) }}
}

// runDraft feeds each record of source to policy, and returns the details of the refusals of the last tick.
func runDraft(t *testing.T, policy *runtime.Policy, source telemetry.Source) (details []string) {
	t.Helper()
	agent := policy.NewAgent()
	input := telemetry.NewInput(source, telemetry.Clock{}, agent, func(message string) { t.Error(message) })
	for {
		if err := input.Next(); errors.Is(err, io.EOF) {
			return details
		} else if err != nil {
			t.Fatal(err)
		}
		details = nil
		for _, refusal := range runtime.Must(agent.Tick()).Refusals() {
			details = append(details, refusal.Detail)
		}
	}
}

func TestADraftDeclaresWhatATextHasAndReadsIt(t *testing.T) {
	for _, test := range []struct {
		text, timePath string
		expected       []string
	}{
		{
			`{"pose":{"x":-0.12345,"q":{"x":0,"y":0,"z":0,"w":1}},"twist":{"x":1},"isOn":true,"mode":"Off-grid!?","ranges":[1,NaN,Infinity],"handle":9000000000000000002}` + "\n" +
				`{"pose":{"x":2.0001,"q":{"x":0,"y":0,"z":1,"w":0}},"twist":{"x":"7"},"isOn":false,"mode":"stop","ranges":[2.5],"handle":1,"note":"` + strings.Repeat("long ", 20) + `"}`,
			"", []string{
				"fact pose_x: decimal -0.124..2.001\n", "fact yaw: decimal -3.142..3.142\n", "fact twist_x: int 1..7\n", "fact is_on: bool\n", `mode_stop = "stop"`,
				"fact ranges: list 3 decimal 1.0..2.5 or more\n", "fact handle: id\n", "# Not drafted: note\n",
			},
		},
		{
			`[{"header":{"stamp":{"sec":1,"nanosec":0}},"when":1,"state":"a","速度":2,"a.b":3,"machines":[{"kind":"sewing","setting":{"speed":250},"tag":1},{"kind":"7 up","setting":{"speed":0}}]}]`,
			"header.stamp", []string{"tick 100 ms\n", "fact a_b: int 3..3 held\n", "fact machines: list 2 { kind: Kind, speed: int 0..250 } held\n", "machines[:].tag"},
		},
		{
			"Exported by a tool\n\n__time;/scan/ranges[0];/scan/ranges[1];Speed (m/s);Door Open\n1,0;1;2;0,5;yes\n1,5;;;;no\n2,0;3;4;1,25;no\n",
			"__time", []string{"fact ranges: list 2 int 1..4 fresh 20\n", "fact speed_m_s: decimal 0.50..1.25 fresh 20\n", "fact door_open: bool fresh 10\n"},
		},
		{"Time (ms),speed\n0,1\n100,2\n", `["time (ms)"]`, []string{"fact speed: int 1..2 fresh 2\n"}},
		{"t,time\n21,morning\n20,noon\n", "", []string{"fact t: int 20..21\n", "fact time: Time\n"}},
		{"%time,field.header.seq,field.ranges0,field.ranges1\n0,1,1,2\n100000000,2,1,3\n", "%time", []string{"fact ranges: list 2 int 1..3 fresh 2\n"}},
	} {
		drafted, err := Build(bagtest.WriteFile(t, t.TempDir(), "data", []byte(test.text)), telemetry.Options{Warn: ignoreWarning})
		if err != nil || drafted.TimePath != test.timePath {
			t.Fatalf("%s gives the time %q, and %v", test.text, drafted.TimePath, err)
		}
		for _, expected := range test.expected {
			if !strings.Contains(string(drafted.Policy), expected) {
				t.Errorf("there is no %q in\n%s", expected, drafted.Policy)
			}
		}
		policy, options := loadDraft(t, drafted)
		if details := runDraft(t, policy, telemetry.NewTextSource(strings.NewReader(test.text), options)); details != nil {
			t.Errorf("%v\n%s\n%s", details, drafted.Policy, drafted.Mapping)
		}
	}
}

func TestAStrayCellCostsNeitherAColumnNorTheTime(t *testing.T) {
	for text, expectedWarning := range map[string]string{
		"time,speed\n,m/s\n1,5\n2,7\n3,6\n":      "line 2 cannot be read",
		"time,speed\n0,#DIV/0!\n1,5\n2,7\n3,6\n": `speed is drafted as a number, so a text such as "#DIV/0!"`,
	} {
		var warnings []string
		drafted, err := Build(bagtest.WriteFile(t, t.TempDir(), "data", []byte(text)), telemetry.Options{Warn: func(message string) { warnings = append(warnings, message) }})
		if err != nil || drafted.TimePath != "time" || !strings.Contains(string(drafted.Policy), "fact speed: int 5..7 fresh 20") ||
			len(warnings) != 1 || !strings.Contains(warnings[0], expectedWarning) {
			t.Errorf("%q gives the time %q, the error %v, the warnings %q and\n%s", text, drafted.TimePath, err, warnings, drafted.Policy)
		}
	}
}

func TestTheBagsThatROS2WroteGiveDraftsThatReadThem(t *testing.T) {
	for _, name := range []string{"talker", "cdr_test_0", "rewriter_b_0", "topics_and_services"} {
		path, options := need.Data(t, filepath.Join("rosbag2", name+".mcap")), telemetry.Options{Warn: ignoreWarning}
		if name == "topics_and_services" {
			options.Topics = []string{"/parameter_events"}
		}
		drafted, err := Build(path, options)
		if err != nil {
			t.Fatal(name, err)
		}
		policy, options := loadDraft(t, drafted)
		source := runtime.Must(telemetry.NewBagSource(runtime.Must(bag.Open(path)), options))
		runDraft(t, policy, source)
		if err := source.Close(); err != nil {
			t.Error(err)
		}
	}
}

// FuzzDraft checks that any text gives an error, or a policy and a mapping that load.
func FuzzDraft(f *testing.F) {
	f.Add(`{"a":{"if":1e13,"B":["x","X","\u0000\""]},"2":[{"id":true,"e":"else"}],"k'\"":1e-9}`)
	f.Add("t,a/b,a,min\n1,2,x y,3\n")
	f.Fuzz(func(t *testing.T, text string) {
		if drafted, err := Build(bagtest.WriteFile(t, t.TempDir(), "data", []byte(text)), telemetry.Options{Warn: ignoreWarning}); err == nil {
			loadDraft(t, drafted)
		}
	})
}
