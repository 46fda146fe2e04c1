package telemetry

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

var (
	typeCount = flag.Int("type-count", 200, "the number of random message types")
	firstSeed = flag.Int("first-seed", 1, "the seed of the first random message type")
)

// runScript runs a script of testdata, and returns its output.
func runScript(t *testing.T, name string, args ...string) []byte {
	t.Helper()
	node := need.Program(t, "node")
	if _, err := os.Stat("testdata/node_modules/@foxglove/rosmsg2-serialization"); err != nil {
		need.Missing(t, "run npm install in internal/telemetry/testdata to run this test")
	}
	script := exec.Command(node, append([]string{"testdata/" + name}, args...)...)
	script.Stderr = t.Output()
	return runtime.Must(script.Output())
}

// readRows returns the rows of the bag at path, with numbers as json.Number.
func readRows(t *testing.T, path string, topics ...string) (rows []map[string]any) {
	t.Helper()
	source, err := OpenBag(path, Options{Selection: Selection{Topics: topics}, Warn: func(message string) { t.Error(message) }})
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close() //nolint:errcheck // it is only read
	for text, err := range IterateRows(source) {
		var row map[string]any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err != nil || decoder.Decode(&row) != nil {
			t.Fatalf("%s: %v", text, err)
		}
		rows = append(rows, row)
	}
	return rows
}

// isEqualToPrinted reports whether actual is the value that write_random.js printed as expected.
func isEqualToPrinted(actual, expected any) bool {
	switch expected := expected.(type) {
	case map[string]any:
		members, isEqual := actual.(map[string]any)
		for key := range expected {
			isEqual = isEqual && isEqualToPrinted(members[key], expected[key])
		}
		return isEqual && len(members) == len(expected)
	case []any:
		elements, isEqual := actual.([]any)
		isEqual = isEqual && len(elements) == len(expected)
		for i := range expected {
			isEqual = isEqual && isEqualToPrinted(elements[i], expected[i])
		}
		return isEqual
	}
	typeName, text, _ := strings.Cut(fmt.Sprint(expected), " ")
	bitCount, isFloat := map[string]int{"float32": 32, "float64": 64}[typeName]
	if !isFloat {
		return fmt.Sprint(actual) == text
	}
	actualValue, err := strconv.ParseFloat(fmt.Sprint(actual), bitCount)
	return err == nil && fmt.Sprint(actualValue) == fmt.Sprint(runtime.Must(strconv.ParseFloat(text, 64)))
}

func TestRandomTypesDecodeToWhatAnIndependentLibraryEncoded(t *testing.T) {
	const messagesPerType = 6
	var topics []string
	for i := range *typeCount {
		topics = append(topics, fmt.Sprint("/seed", *firstSeed+i))
	}
	for _, compression := range []string{"none", "zstd", "lz4"} {
		path := filepath.Join(t.TempDir(), "random.mcap")
		printed := json.NewDecoder(bytes.NewReader(runScript(t, "write_random.js", path, compression, strconv.Itoa(*firstSeed), strconv.Itoa(*typeCount))))
		rows := readRows(t, path, topics...)
		if len(rows) != messagesPerType**typeCount {
			t.Fatalf("%s: there are %d rows", compression, len(rows))
		}
		for _, row := range rows {
			var expected struct{ Topic, Message any }
			err := printed.Decode(&expected)
			topic := row[topicColumn]
			delete(row, topicColumn)
			delete(row, logTimeColumn)
			if err != nil || topic != expected.Topic || !isEqualToPrinted(row, expected.Message) {
				t.Fatalf("%s, %s: got %v, expected %v (%v)", compression, topic, row, expected, err)
			}
		}
	}
}

func TestTheExampleBagIsWhatItsScriptWrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "patrol.mcap")
	runScript(t, "write_patrol.js", path, "lz4", "11.9", "0")
	topics := []string{"/scan", "/odom", "/battery_state"}
	if fmt.Sprint(readRows(t, path, topics...)) != fmt.Sprint(readRows(t, "../../examples/bag/patrol.mcap", topics...)) {
		t.Error("examples/bag/patrol.mcap differs from the output of write_patrol.js")
	}
}

func TestTheBagsThatROS2WroteDecode(t *testing.T) {
	for _, test := range []struct {
		file, topic, member, expected string
		rowCount                      int
	}{
		{"talker.mcap", "/topic", "data", "Hello, world! 0", 10},
		{"talker.mcap", "/rosout", "stamp", "map[nanosec:112130688 sec:1585866235]", 10},
		{"cdr_test_0.mcap", "/test_topic", "int32_value", "123", 3},
		{"cdr_test_0.mcap", "/array_topic", "uint64_values_default", "[0 1 18446744073709551615]", 4},
		{"rewriter_b_0.mcap", "c_strings", "bounded_string_value_default5", `Hello"world!`, 50},
		{"rewriter_b_0.mcap", "a_empty", "log_time", "1970-01-01T00:00:00Z", 25},
		{"topics_and_services.mcap", "/parameter_events", "node", "/introspection_client", 7},
	} {
		rows := readRows(t, need.Data(t, "rosbag2/"+test.file), test.topic)
		if actual := fmt.Sprint(rows[0][test.member]); actual != test.expected || len(rows) != test.rowCount {
			t.Errorf("%s has %d rows on %s, and the first has %s", test.file, len(rows), test.topic, actual)
		}
	}
}
