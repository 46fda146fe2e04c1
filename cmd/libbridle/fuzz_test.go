//go:build cgo

package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"unicode/utf8"
	"unsafe"

	"github.com/bridle/bridle/runtime"
)

// A test cannot import C, so it names cgo's types itself.
type (
	cChar   = _Ctype_char
	cSize   = _Ctype_size_t
	cPolicy = _Ctype_bridle_policy
	cAgent  = _Ctype_bridle_agent
	cStatus = _Ctype_bridle_status
)

const statusInternal = 6

func TestPanicBecomesAStatus(t *testing.T) {
	var none []int
	result := 1
	if status := runExport(&result, func() (int, error) { return none[result], nil }); status != statusInternal || result != 0 {
		t.Errorf("the status is %d and the result %d, expected %d and 0", status, result, statusInternal)
	}
}

var courierSource = string(runtime.Must(os.ReadFile("../../examples/courier/courier.bridle")))

func toCString(text string) *cChar { return (*cChar)(unsafe.Pointer(&append([]byte(text), 0)[0])) }

// checkStatus reports whether status is BRIDLE_OK, and fails the test if it is BRIDLE_INTERNAL.
func checkStatus(t testing.TB, status cStatus) bool {
	t.Helper()
	if status == statusInternal {
		t.Fatal("a call gave BRIDLE_INTERNAL")
	}
	return status == 0
}

func loadPolicy(t testing.TB, source string) (p cPolicy, loaded bool) {
	t.Cleanup(func() { bridle_policy_free(p) })
	loaded = checkStatus(t, bridle_policy_load(toCString("fuzz.bridle"), toCString(source), cSize(len(source)), &p))
	return p, loaded
}

func createAgent(t testing.TB, p cPolicy) (a cAgent) {
	if !checkStatus(t, bridle_agent_new(p, &a)) {
		t.Fatal("there is no agent")
	}
	return a
}

// assertTicksAndFree checks that a tick of a gives valid JSON, and frees a.
func assertTicksAndFree(t *testing.T, a cAgent) {
	t.Helper()
	var empty uint64
	answer := bridle_tick_packet(a, _Ctype_const_pointer(unsafe.Pointer(&empty)))
	if answer == nil {
		t.Fatal("the agent gives no answer")
	}
	for line := range bytes.Lines(borrowText((*byte)(unsafe.Pointer(answer)))) {
		if !json.Valid(line) || !utf8.Valid(line) {
			t.Fatalf("the answer has %q", line)
		}
	}
	if !checkStatus(t, bridle_agent_free(a)) {
		t.Fatal("the agent cannot be freed")
	}
}

// FuzzTexts gives one text to each call on an agent that takes any.
func FuzzTexts(f *testing.F) {
	for _, seed := range []string{
		`{"battery":80,"carrying":true,"zone":"fl\u006for","person":NaN,"parcels":[{"id":1,"distance":4e0,"zone":"dock"}]}`,
		`{"orders":["halt","keep under 0.5",7],"outcome":"bump","\ud800":null}`, "Keep under 1.5!", "cancel all", "failed WARN", "parcels.id", "\xff", "",
	} {
		f.Add(seed)
	}
	p, _ := loadPolicy(f, courierSource)
	f.Fuzz(func(t *testing.T, text string) {
		a := createAgent(t, p)
		checkStatus(t, bridle_policy_fact(p, toCString(text), new(_Ctype_bridle_fact)))
		checkStatus(t, bridle_feed_json(a, toCString(text), cSize(len(text)), nil))
		checkStatus(t, bridle_order(a, toCString(text)))
		checkStatus(t, bridle_outcome(a, toCString(text)))
		if len(text)%4 == 0 {
			checkStatus(t, bridle_abstain(a, toCString(text)))
		}
		assertTicksAndFree(t, a)
	})
}

func FuzzPolicyLoad(f *testing.F) {
	f.Add(courierSource)
	f.Add("agent a fact l: list 2 { x: bool } action r action g(b: bool) uses e goal G for o in l { g(b: o.x) } fallback r")
	f.Fuzz(func(t *testing.T, source string) {
		if p, loaded := loadPolicy(t, source); loaded {
			a := createAgent(t, p)
			checkStatus(t, bridle_tick(a, nil, 0, new(*_Ctype_const_decision)))
			assertTicksAndFree(t, a)
		}
	})
}

// FuzzPacket takes three bytes for each reading: its fact, its kind and its value.
func FuzzPacket(f *testing.F) {
	f.Add([]byte{1, 3, 80, 2, 2, 0, 3, 5, 0, 4, 4, 9, 5, 6, 0, 5, 7, 0, 6, 3, 1, 7, 3, 0, 8, 5, 0})
	p, _ := loadPolicy(f, courierSource)
	const enum = 5
	member := cNames.intern("dock")
	f.Fuzz(func(t *testing.T, input []byte) {
		count := len(input) / 3
		packet := make([]uint64, 2+2*count)
		packet[0] = uint64(count)
		for i := range count {
			fact, kind, value := uint32(input[3*i]%10), uint32(input[3*i+1]%9), input[3*i+2]
			packet[1+i] = binary.NativeEndian.Uint64(binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(nil, fact), kind))
			packet[1+count+i] = uint64(int8(value)) << (value / 128 * 55)
			if kind == enum {
				packet[1+count+i] = uint64(uintptr(unsafe.Pointer(member))) * uint64(1-value%2)
			}
		}
		a := createAgent(t, p)
		bridle_tick_packet(a, _Ctype_const_pointer(unsafe.Pointer(&packet[0])))
		if state := runtime.Must(findHandle[agent]("agent", a.opaque)); !state.hasDecision || len(state.lastDecision.Events()) > 0 && strings.Contains(state.lastDecision.Events()[0].Text, "a bug") {
			t.Fatal("the tick has panicked")
		}
		assertTicksAndFree(t, a)
	})
}
