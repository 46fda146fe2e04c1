package orders_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

var phrasePolicy = runtime.Must(runtime.Load("phrasebook", `agent phrasebook
enum Zone { café, Straße, cold_room, bay_2 }
enum Echo { a, a_a, a_a_a }
action stop
action go(speed: decimal 0.0..2.0, to: Zone) uses legs
goal GO { go(speed: 2.0, to: café) }
fallback stop
order "don't move", "arre`+"\u0302"+`t" forbids legs
order "keep under {n}" caps go.speed at n
order "stay out of {z: Zone}" forbids go when go.to == z
order "skip {a: int 0..99}-{b: int -9..99}" forbids go when a < b
order "go on" demands GO
order "{b: Echo} {c: Echo} {d: Echo} {e: Echo} {f: Echo} {g: Echo} {h: Echo} {i: Echo} {j: Echo} {k: Echo} {l: Echo} {m: Echo} {n: Echo} {o: Echo} {p: Echo} {q: Echo} {r: Echo} {s: Echo} {t: Echo} {u: Echo} {v: Echo} {w: Echo} end" forbids go
`))

// applyOrder sends text to a new agent, and returns the standing order's text or the refusal message.
func applyOrder(text string) string {
	agent := phrasePolicy.NewAgent()
	if err := agent.Order(text).Err(); err != nil {
		return err.Error()
	}
	runtime.Must(agent.Tick())
	for _, standing := range agent.Standing() {
		return standing.Text
	}
	return ""
}

var expectedByInput = map[string]string{
	"DON’T  MOVE!":                 "don't move",
	"\ufeffdo not\u00a0move.\r\n":  "don't move",
	"don´t\tmove":                  "don't move",
	"don't\u200b move\u200e":       "don't move",
	"ｄｏｎｔ　ｍｏｖｅ！":                   "don't move",
	"ARRÊT":                        "arrêt",
	"arre\u0302t":                  "arrêt",
	"stay out of CAFE\u0301":       "stay out of café",
	"stay out of STRASSE":          "stay out of Straße",
	"stay out of Cold Room":        "stay out of cold room",
	"stay out of bay2":             "stay out of bay 2",
	"keep under\u202f.5":           "keep under 0.5",
	"skip 3 - −4":                  "skip 3--4",
	"keep under 0,5":               "keep under 0.5",
	"keep under 1,500":             "with a point and no comma",
	"arret":                        `the nearest: "arrêt"`,
	strings.Repeat("a ", 400):      "is not an order",
	strings.Repeat(" ", 1e6) + "x": "at most 1000 bytes",
}

func TestOrderTextIsNormalized(t *testing.T) {
	for text, expected := range expectedByInput {
		if actual := applyOrder(text); actual != expected && (!strings.HasPrefix(actual, "unmappable") || !strings.Contains(actual, expected)) {
			t.Errorf("%.40q gives %.200q, expected %q", text, actual, expected)
		}
	}
}

// FuzzOrder checks that an accepted order is restored from a snapshot, and that "cancel" with the same text removes it.
func FuzzOrder(f *testing.F) {
	for text := range expectedByInput {
		f.Add(text[:min(len(text), orders.MaxText+1)])
	}
	f.Add("cancel keep under 99999999999999999999.5")
	f.Add("go on._")
	f.Fuzz(func(t *testing.T, text string) {
		agent := phrasePolicy.NewAgent()
		answer := agent.Order(text)
		runtime.Must(agent.Tick())
		if isRefused := answer.Err() != nil; isRefused || len(agent.Standing()) == 0 {
			if isRefused != (answer.Status == orders.Refused) || len(agent.Standing()) != 0 {
				t.Fatalf("the answer is %+v, and the standing orders are %v", answer, agent.Standing())
			}
			return
		}
		restored, err := phrasePolicy.Restore(agent.Snapshot())
		if err != nil || !reflect.DeepEqual(restored.Standing()[0].Holes(), agent.Standing()[0].Holes()) {
			t.Fatalf("%q is not restored from the snapshot: %v", text, err)
		}
		if err := agent.Order("cancel " + text).Err(); err != nil && len("cancel "+text) <= orders.MaxText {
			t.Fatal(err)
		}
	})
}
