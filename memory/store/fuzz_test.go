package store

import (
	"hash/crc32"
	"os"
	"testing"

	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/runtime"
)

const situationPolicy = `agent a enum Zone { floor, dock } fact zone: Zone held fact load: int 0..3 held action rest action go uses legs
goal GO { quick: go, slow: go, other: go } fallback rest learn from bump within 2 by zone, load > 1`

func runWithFailures(agent *runtime.Agent, tickCount int, onDecision func(runtime.Decision)) {
	feeder := wire.NewFeeder(agent, func(string) {})
	for tick := range tickCount {
		_ = feeder.Feed([]byte([]string{`{"zone":"floor","load":0}`, `{"zone":"dock","load":3}`}[tick/6%2]))
		d := runtime.Must(agent.Tick())
		onDecision(d)
		if d.Command().Option == "quick" {
			agent.Outcome("bump")
		}
	}
}

// The input is decoded both as a file, and as a body with a valid checksum. Any accepted contents must support Remember,
// Merge and Strike.
func FuzzFile(f *testing.F) {
	policy := runtime.Must(runtime.Load("p", situationPolicy))
	trainedAgent := policy.NewAgent()
	runWithFailures(trainedAgent, 900, func(runtime.Decision) {})
	f.Add(stored.Marshal(Contents{"a", trainedAgent.Memory(), []StruckRule{{"id", "sentence", "time"}}}))
	f.Add(runtime.Must(os.ReadFile("testdata/v1.memory")))
	f.Add([]byte("\x81\xa6struck\xdd\x7f\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		allocated.AtMost(t, 8<<20+len(data)<<12, func() {
			var c Contents
			wrapped := stored.Marshal([]any{format.Name, format.Version, data, crc32.ChecksumIEEE(data)})
			if format.Decode(data, &c) != nil && format.Decode(wrapped, &c) != nil {
				return
			}
			agent := policy.NewAgent()
			for _, unused := range agent.Remember(c.Evidence, "run") {
				_ = unused.String()
			}
			before := agent.Memory()
			runWithFailures(agent, 12, func(d runtime.Decision) {
				if d.Explain().Goal("GO").Fate != runtime.Chosen {
					t.Error("the memory left the goal no option")
				}
			})
			merged := memory.Merge(c.Evidence, before, agent.Memory())
			for _, rule := range merged.Rules() {
				merged.Strike(rule.ID)
			}
			if err := format.Decode(format.Encode(Contents{Evidence: merged}), &c); err != nil {
				t.Error(err)
			}
		})
	})
}
