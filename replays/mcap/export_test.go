package mcap_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/replays/mcap"
	"github.com/bridle/bridle/runtime"
)

var update = flag.Bool("update", false, "rewrite the golden file")

const roverPolicy = `agent rover
enum Zone { floor, dock }
fact battery: int 0..100
fact person: decimal 0.00..50.00
fact parcels: list 4 key id { id: int 0..99, zone: Zone, heavy: bool }
action stop
action drive(speed: decimal 0.0..2.0, to: Zone) uses motion
action beep uses sound
goal CHARGE when battery < 20 { drive(speed: 1.0, to: dock) }
goal FETCH for p in parcels { drive(speed: 2.0, to: p.zone) }
alongside WARN when person < 3 { beep }
fallback stop
order "keep under {n}" caps drive.speed at n
`

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recordRover records roverPolicy on lines of JSON facts. A line that is a policy is swapped in.
func recordRover(t *testing.T, lines ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	writer, agent := replays.NewWriter(&out), runtime.Must(runtime.Load("fleet/rover.bridle", roverPolicy)).NewAgent()
	requireNoError(t, writer.Record("rover", agent))
	feeder := wire.NewFeeder(agent, func(warning string) { t.Error(warning) })
	for _, messageBuffer := range lines {
		if strings.HasPrefix(messageBuffer, "agent") {
			requireNoError(t, agent.Swap(runtime.Must(runtime.Load("next.bridle", messageBuffer))))
			continue
		}
		requireNoError(t, feeder.Feed([]byte(messageBuffer)))
		runtime.Must(agent.Tick())
	}
	requireNoError(t, writer.Close())
	return out.Bytes()
}

func export(recording []byte, out io.Writer) error { return exportAt(10, recording, out) }

func exportAt(rate mcap.Rate, recording []byte, out io.Writer) error {
	return mcap.Export(runtime.Must(replays.NewRecording(bytes.NewReader(recording), int64(len(recording)))), 0, rate, out)
}

type fileContents struct {
	Chunks      int
	Attachments []struct{ Name, Text string }
	Topics      map[string][]struct {
		Time  int64
		Value map[string]any
	}
	DataEnd int
	DataCRC uint32
}

// readWithMCAPCore opens a file with @mcap/core.
func readWithMCAPCore(t *testing.T, file []byte) (c fileContents) {
	t.Helper()
	node := need.Program(t, "node")
	if _, err := os.Stat("testdata/node_modules/@mcap/core"); err != nil {
		need.Missing(t, "run npm install in replays/mcap/testdata to run this test")
	}
	path := filepath.Join(t.TempDir(), "run.mcap")
	requireNoError(t, os.WriteFile(path, file, 0o600))
	reader := exec.Command(node, "testdata/read.js", path)
	reader.Stderr = t.Output()
	out, err := reader.Output()
	requireNoError(t, err)
	requireNoError(t, json.Unmarshal(out, &c))
	if sum := crc32.ChecksumIEEE(file[:c.DataEnd]); c.DataCRC != sum {
		t.Errorf("the data section's checksum is %x, expected %x", c.DataCRC, sum)
	}
	return c
}

func exportAndRead(t *testing.T, lines ...string) fileContents {
	t.Helper()
	var file bytes.Buffer
	requireNoError(t, export(recordRover(t, lines...), &file))
	return readWithMCAPCore(t, file.Bytes())
}

// assertMessages compares the messages of topic with expected. Each is its time in milliseconds, and its JSON with sorted
// keys.
func (c fileContents) assertMessages(t *testing.T, topic string, expected ...string) {
	t.Helper()
	var got []string
	for _, m := range c.Topics[topic] {
		got = append(got, fmt.Sprintf("%d %s", m.Time/1e6, runtime.Must(json.Marshal(m.Value))))
	}
	if !reflect.DeepEqual(got, expected) {
		t.Errorf("%s holds\n%s\nexpected\n%s", topic, strings.Join(got, "\n"), strings.Join(expected, "\n"))
	}
}

var sampleLines = []string{
	`{"battery":80,"person":2.5,"parcels":[{"id":7,"zone":"floor","heavy":true}],"orders":["keep under 0.5"]}`,
	`{"battery":10,"parcels":[],"outcome":"done"}`,
	`{"battery":50,"person":9,"parcels":[]}`,
}

func TestTopics(t *testing.T) {
	c := exportAndRead(t, sampleLines...)
	c.assertMessages(t, "/facts",
		`0 {"battery":80,"parcels":[{"heavy":true,"id":7,"zone":"floor"}],"person":2.5}`,
		`100 {"battery":10,"parcels":[]}`,
		`200 {"battery":50,"parcels":[],"person":9}`)
	c.assertMessages(t, "/decision",
		`0 {"action":"drive","activation":1,"admissible":["FETCH","WARN"],"alongside":["WARN"],"goal":"FETCH","goal_number":2,"halted":[],"object":"7","option":"drive","started":[1,2],"tick":0}`,
		`100 {"action":"drive","activation":3,"admissible":["CHARGE"],"alongside":[],"goal":"CHARGE","goal_number":1,"halted":[2],"object":"","option":"drive","started":[3],"tick":1}`,
		`200 {"action":"stop","activation":4,"admissible":[],"alongside":[],"goal":"","goal_number":0,"halted":[3],"object":"","option":"","started":[4],"tick":2}`)
	c.assertMessages(t, "/actions/drive", `0 {"speed":0.5,"to":"floor"}`, `100 {"speed":0.5,"to":"dock"}`)
	c.assertMessages(t, "/actions/beep", `0 {}`)
	c.assertMessages(t, "/orders", `0 {"status":"accepted","text":"keep under 0.5","tick":0}`)
	c.assertMessages(t, "/outcomes", `100 {"text":"done","tick":1}`)
	c.assertMessages(t, "/refusals", `100 {"reason":"no_evidence","stage":"facts","subject":"person","text":"person was not given","tick":1}`)
	if len(c.Attachments) != 1 || c.Attachments[0].Name != "rover.bridle" || c.Attachments[0].Text != roverPolicy {
		t.Errorf("the attachments are %v, expected the policy", c.Attachments)
	}
}

func TestSwapThatChangesASchemaStartsATopic(t *testing.T) {
	wider := roverPolicy + "fact wet: bool\n"
	c := exportAndRead(t, `{"battery":1}`, wider, `{"battery":2,"wet":true}`, roverPolicy, `{"battery":3}`)
	c.assertMessages(t, "/facts", `0 {"battery":1}`, `200 {"battery":3}`)
	c.assertMessages(t, "/v2/facts", `100 {"battery":2,"wet":true}`)
	if len(c.Topics["/actions/drive"]) != 3 || len(c.Attachments) != 3 {
		t.Errorf("there are %d drives and %d attachments, expected 3 of each", len(c.Topics["/actions/drive"]), len(c.Attachments))
	}
}

func TestTheRateSetsTheTimes(t *testing.T) {
	var file bytes.Buffer
	requireNoError(t, exportAt(35, recordLongRun(t), &file))
	if got := readWithMCAPCore(t, file.Bytes()).Topics["/decision"][70].Time; got != 2e9 {
		t.Errorf("at 35 ticks a second, tick 70 is at %d ns", got)
	}
	for _, rate := range []float64{0, -10, math.NaN(), math.Inf(1)} {
		if exportAt(mcap.Rate(rate), recordRover(t), io.Discard) == nil {
			t.Errorf("the rate %v is taken", rate)
		}
	}
}

func TestNoTicks(t *testing.T) {
	if c := exportAndRead(t); len(c.Topics) != 0 {
		t.Errorf("there are topics: %v", c.Topics)
	}
}

func recordLongRun(t *testing.T) []byte {
	t.Helper()
	lines := make([]string, 3*replays.SnapshotEvery)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"battery":%d,"person":5,"parcels":[]}`, i%101)
	}
	return recordRover(t, lines...)
}

func TestCutRecordingGivesAWholeFileOfManyChunks(t *testing.T) {
	recording := recordLongRun(t)
	var file bytes.Buffer
	if err := export(recording[:len(recording)*9/10], &file); !errors.Is(err, replays.ErrCut) {
		t.Fatalf("the error is %v, expected ErrCut", err)
	}
	c := readWithMCAPCore(t, file.Bytes())
	if ticks := len(c.Topics["/facts"]); c.Chunks < 2 || ticks < replays.SnapshotEvery || ticks != len(c.Topics["/decision"]) {
		t.Fatalf("there are %d chunks, %d reports and %d decisions", c.Chunks, ticks, len(c.Topics["/decision"]))
	}
	for i, m := range c.Topics["/facts"] {
		if m.Value["battery"] != float64(i%101) || m.Time != int64(i)*1e8 {
			t.Fatalf("tick %d is %v", i, m)
		}
	}
}

func TestFullDiskIsAnError(t *testing.T) {
	in, out := io.Pipe()
	in.CloseWithError(iotest.ErrTimeout)
	if err := export(recordLongRun(t), out); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("the error is %v", err)
	}
}

// The golden file is compared by its decoded contents, because zstd's output changes between versions.
func TestGolden(t *testing.T) {
	const golden = "testdata/v2.mcap"
	var file bytes.Buffer
	requireNoError(t, export(recordRover(t, sampleLines...), &file))
	if *update {
		requireNoError(t, os.WriteFile(golden, file.Bytes(), 0o600))
	}
	got, expected := readWithMCAPCore(t, file.Bytes()), readWithMCAPCore(t, runtime.Must(os.ReadFile(golden)))
	if !reflect.DeepEqual(got.Topics, expected.Topics) || !reflect.DeepEqual(got.Attachments, expected.Attachments) {
		t.Errorf("the export holds\n%v\nand %s holds\n%v", got, golden, expected)
	}
}

func TestStateParamsAndStepsHaveTopics(t *testing.T) {
	const declarations = `param limit: decimal 0.0..9.0 = 1.5
state total: int 0..99 = 0 next total + 2
goal DOCK sequence { approach: stop for 1, align: beep }
`
	c := exportAndRead(t, roverPolicy+declarations, `{"battery":50,"parcels":[]}`, `{"battery":50,"parcels":[]}`)
	c.assertMessages(t, "/state", `0 {"total":2}`, `100 {"total":4}`)
	c.assertMessages(t, "/params", `0 {"limit":1.5}`, `100 {"limit":1.5}`)
	c.assertMessages(t, "/steps", `0 {"DOCK":"approach"}`, `100 {"DOCK":"align"}`)
}
