package rosmsg

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/internal/wire"
)

const separator = "\n=====\nMSG: "

// decodeHex returns the JSON of the message in hexDigits, or else the error's text.
func decodeHex(definition string, encoding Encoding, hexDigits string, keyPaths ...[]string) string {
	data, _ := hex.DecodeString(strings.ReplaceAll(hexDigits, " ", ""))
	schema, err := ParseSchema("demo/msg/Root", definition, encoding)
	if err != nil {
		return err.Error()
	}
	if keyPaths != nil {
		schema = schema.Select(keyPaths)
	}
	text, err := schema.AppendJSON(nil, data)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func TestMessagesDecode(t *testing.T) {
	for _, test := range []struct {
		encoding                        Encoding
		definition, hexDigits, expected string
	}{
		{CDR, "uint8 a\r\nfloat64 b 1.5 # m\r\nint8 C=1", "00010000 07ffffffffffffff 000000000000f83f", `{"a":7,"b":1.5}`},
		{CDR, "float64[] a\nint16 b", "00000000 00000000 fffe", `{"a":[],"b":-2}`},
		{CDR, "string s\nbuiltin_interfaces/msg/Time t", "00010000 04000000c3a4ff00 0100000002000000", `{"s":"ä\ufffd","t":{"sec":1,"nanosec":2}}`},
		{CDR, "", "00010000 00", "{}"},
		{CDR, "wstring w", "00010000 00000000", `{"w":""}`},
		{ROS1, "Header header\nbyte b\nfloat32[] f" + separator + "std_msgs/Header\ntime stamp\nstring frame_id", "0100000002000000 0100000061 ff 01000000cdcccc3d",
			`{"header":{"stamp":{"secs":1,"nsecs":2},"frame_id":"a"},"b":-1,"f":[0.1]}`},
	} {
		if actual := decodeHex(test.definition, test.encoding, test.hexDigits); actual != test.expected {
			t.Errorf("%q gives %s, expected %s", test.definition, actual, test.expected)
		}
	}
}

func TestASelectionSkipsTheOtherFields(t *testing.T) {
	const definition = "string s\nPair[] p\nPair q" + separator + "demo/Pair\nuint8[] a\nuint8 b"
	actual := decodeHex(definition, CDR, "00010000 0200000061000000 01000000 0200000001020300 0000000004", []string{"p", "b"}, []string{"q"}, []string{"absent"})
	if expected := `{"p":[{"b":3}],"q":{"a":[],"b":4}}`; actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}

func TestAnInvalidMessageOrTypeIsRefusedWithLittleMemory(t *testing.T) {
	// Each level has two members of the next, so a walk of the whole type would not end.
	createChain := func(depth int) (definition string) {
		for i := range depth {
			definition += fmt.Sprintf("T%d a\nT%[1]d b%sdemo/T%[1]d\n", i, separator)
		}
		return definition
	}
	for _, test := range []struct {
		encoding                        Encoding
		definition, hexDigits, expected string
	}{
		{CDR, "float64[] a", "00010000 ffffffff", "declares a length of 4294967295"},
		{CDR, "string a", "00000000 7fffffff", "declares a length"},
		{CDR, "string[2000000000] a", "00010000 00000000", "shorter than its type"},
		{CDR, "uint8[99999999999] a", "", "too long"},
		{CDR, "uint8[<=1] a", "00010000 02000000 0102", "its type allows 1"},
		{CDR, "uint8 a", "00010000 010203040506070809", "does not match its type"},
		{CDR, "bool a", "00010000 02", "does not match its type"},
		{CDR, "uint8 a", "00030000 01", "only plain CDR"},
		{CDR, "wstring w", "00010000 01000000 61000000", "wstring"},
		{CDR, "Root[] children", "", "contains itself"},
		{CDR, "Missing a", "", "does not define the type Missing"},
		{CDR, "int8 a\n---\nint8 b", "", "a service"},
		{CDR, "int8", "", "not a field or a constant"},
		{CDR, createChain(maxNesting), "", "nested more than"},
		{CDR, createChain(60), "00010000 0000", "shorter than its type"},
		{ROS1, createChain(60), "", "decodes to more than"},
	} {
		allocated.AtMost(t, 1<<20, func() {
			if actual := decodeHex(test.definition, test.encoding, test.hexDigits); !strings.Contains(actual, test.expected) {
				t.Errorf("%.60q gives %.200s, expected %s", test.definition, actual, test.expected)
			}
		})
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add("string s\nP[<=2] p\nfloat32[2] f"+separator+"demo/P\nint64 a\nbool B=1", []byte("\x00\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xc0\x7f\x00\x00\x80\xff"), false)
	f.Add("time t\nstring[] s", make([]byte, 12), true)
	f.Fuzz(func(t *testing.T, definition string, data []byte, isROS1 bool) {
		schema, err := ParseSchema("demo/Root", definition, map[bool]Encoding{true: ROS1}[isROS1])
		if err != nil {
			return
		}
		var document wire.Document
		if example := schema.BuildExample(); example != nil && document.Parse(example) != nil {
			t.Fatalf("the example %s is not JSON", example)
		}
		if text, err := schema.AppendJSON(nil, data); err == nil && document.Parse(text) != nil {
			t.Fatalf("%s is not JSON", text)
		}
	})
}
