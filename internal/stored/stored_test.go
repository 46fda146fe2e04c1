package stored

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/bridle/bridle/internal/allocated"
)

type sample struct {
	Name  string
	Data  []byte
	Items []sample
}

func TestDeepNestingIsRefusedBeforeTheStackOverflows(t *testing.T) {
	data := append([]byte("\x81\xa1x"), bytes.Repeat([]byte{0x91}, 20<<20)...)
	if err := Unmarshal(data, new(sample)); !errors.Is(err, errTooDeep) {
		t.Errorf("got %v", err)
	}
}

// skipValue must agree with the library on where a value ends, and allocation must be bounded by the input size.
func FuzzUnmarshal(f *testing.F) {
	long := strings.Repeat("x", 300)
	f.Add(Marshal(sample{long, []byte(long), []sample{{Name: long[:40], Data: []byte{1}}}}))
	f.Add(Marshal([]any{1, -1, 200, -200, 1 << 15, -1 << 20, 1 << 31, math.MinInt64, uint64(1) << 63, 1.5, float32(1.5), true, nil, make([]int, 20)}))
	for _, oversizedHeader := range []string{"\xa4Name\xdb", "\xa4Data\xc6", "\xa5Items\xdd", "\xa1x\xdf", "\xa1x\xc9"} {
		f.Add([]byte("\x81" + oversizedHeader + "\x7f\xff\xff\xff"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		allocated.AtMost(t, 1<<20+256*len(data), func() { _ = Unmarshal(data, new(sample)) })
		rest, err := skipValue(data, MaxDepth)
		if err != nil {
			return
		}
		in := bytes.NewReader(data)
		if err := msgpack.NewDecoder(in).Skip(); err != nil || in.Len() != len(rest) {
			t.Errorf("%d bytes are left, and the library leaves %d: %v", len(rest), in.Len(), err)
		}
	})
}

func TestParseStreamHeader(t *testing.T) {
	format := Format{Name: "log", Version: 2}
	for prefix, expected := range map[string]string{
		"\x92\xa3log\x01frames": "1 <nil>",
		"\x92\xa3log\x02":       "2 <nil>",
		"\x92\xa3log\x03":       "0 this log has version 3, and this build reads up to version 2: upgrade Bridle",
		"\x92\xa3log\x00":       "0 there is no such version",
		"\x92\xa3log":           "0 unexpected EOF",
		"":                      "0 unexpected EOF",
		"\x92\xa3map\x01":       "0 the data has another format",
	} {
		if actual := fmt.Sprint(format.ParseStreamHeader([]byte(prefix))); actual != expected {
			t.Errorf("%q: got %q, expected %q", prefix, actual, expected)
		}
	}
}
