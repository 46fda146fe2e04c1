package telemetry

import (
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/mapping"
)

// selectReading returns the selection of one [[readings]] table, which maps the fact a of the topic /a. An empty path is not set.
func selectReading(sequencePath, timePath string) Selection {
	ordering := &mapping.Ordering{}
	if sequencePath != "" {
		ordering.Sequence = mapping.NewPath(sequencePath)
	}
	if timePath != "" {
		ordering.Time = mapping.NewPath(timePath)
	}
	return Selection{Readings: []mapping.Reading{{Topic: "/a", Facts: parseSelection("a=v").Fields, Ordering: ordering}}}
}

func TestABagsMessagesMustRiseInSequence(t *testing.T) {
	policy := loadPolicy("fact a: int 0..9 held")
	requireEqual(t, runBag(t, policy, selectReading("h.n", ""), time.Second,
		newMessage("/a", 0, `{"h":{"n":5},"v":1}`), newMessage("/a", 100, `{"h":{"n":5},"v":1}`), newMessage("/a", 200, `{"h":{"n":4},"v":2}`),
		newMessage("/a", 300, `{"h":{"n":6},"v":3}`), newMessage("/a", 400, `{"v":4}`)), "1 1 ? 3 ?!")
	requireEqual(t, runBag(t, policy, selectReading("", ""), time.Second, newMessage("/a", 0, `{"seq":2,"v":1}`), newMessage("/a", 100, `{"seq":1,"v":2}`)), "1 ?")
}

func TestDuplicatesDoNotEndASilence(t *testing.T) {
	const text = `{"seq":1,"v":1}`
	requireEqual(t, runBag(t, loadPolicy("fact a: int 0..9 held"), selectReading("", ""), 150*millisecond,
		newMessage("/a", 0, text), newMessage("/a", 100, text), newMessage("/a", 200, text), newMessage("/a", 300, `{"seq":2,"v":2}`)), "1 1 ?! 2")
}

func TestAMessagesTimeMustRiseAndBeNearItsLogTime(t *testing.T) {
	requireEqual(t, runBag(t, loadPolicy("fact a: int 0..9 held"), selectReading("", "stamp"), time.Second,
		newMessage("/a", 0, `{"stamp":{"sec":3600,"nanosec":0},"v":1}`), newMessage("/a", 100, `{"stamp":3599.9,"v":2}`),
		newMessage("/a", 200, `{"stamp":"1970-01-01T01:00:00.2Z","v":3}`), newMessage("/a", 300, `{"stamp":3602,"v":4}`)), "1 ? 3 ?")
}

func TestRowsMustRiseInSequenceAndTime(t *testing.T) {
	policy := loadPolicy("fact a: int 0..9 held")
	flat := selectReading("n", "")
	flat.Readings[0].Facts = nil
	for _, test := range []struct {
		selection      Selection
		text, expected string
	}{
		{selectReading("n", ""), "n,v,other\n2,1,a\n2,1,b\n,,c\n1,2,d\n3,3,e\n", "1 1 1 ? 3"},
		{selectReading("", "t"), "t;v\n1,5;1\n1,25;2\n2;3\n", "1 ? 3"},
		{flat, `{"n":2,"a":1}` + "\n" + `{"n":1,"a":2}`, "1 ?"},
		{selectReading("n", ""), "m,v\n1,1\n", "the table has no column n for its sequence"},
	} {
		if transcript, _ := runText(policy, test.text, Options{Selection: test.selection}); transcript != test.expected && !strings.HasPrefix(transcript, test.expected+" (the nearest") {
			t.Errorf("%q gives %s, expected %s", test.text, transcript, test.expected)
		}
	}
}

func TestAReadingWithTicksMakesATickAtItsOwnTime(t *testing.T) {
	selection := selectReading("", "")
	selection.Readings[0].TriggersTick, selection.Time = true, new(parseSelection("t=t").Fields["t"])
	transcript, times := runText(loadPolicy("fact a: int 0..9"), "t,v\n0,1\n0.01,2\n0.13,3\n0.4,4\n", Options{Selection: selection})
	requireEqual(t, transcript, "1 2 3 ? ? 4")
	var offsets []string
	for _, tickTime := range times {
		offsets = append(offsets, tickTime.Sub(times[0]).String())
	}
	requireEqual(t, strings.Join(offsets, " "), "0s 10ms 130ms 280ms 380ms 400ms")
}
