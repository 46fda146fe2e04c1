package mqtt

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/paho"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/runtime"
)

var courierPolicy = runtime.Must(runtime.Load("courier.bridle", runtime.Must(os.ReadFile("../../examples/courier/courier.bridle"))))

// FuzzReadings gives a payload to a flat topic and to a mapped one.
func FuzzReadings(f *testing.F) {
	for _, seed := range []string{
		`{"seq":1,"battery":80,"carrying":true,"zone":"floor","person":NaN,"parcels":[{"id":1,"distance":2,"zone":"dock"}],"outcome":"bump"}`,
		`{"h":[{"n":2,"at":1e9}],"a":{"b":[0,"dock",[4.5]],"c":false},"p":[],"e":["done"]}`, `{"h":[{"n":2,"at":"2001-09-09T01:46:40Z"}]}`,
		`{"orders":"halt"}`, `{"order\u0073":"halt"}`, `{"order\\u0073":"halt"}`, "80", `"\ud800"`,
	} {
		f.Add([]byte(seed))
	}
	dialect := runtime.Must(Mapping{Readings: []ReadingMapping{{}, {
		Source{Sequence: mapping.NewPath("h[0].n"), Time: mapping.NewPath("h[0].at")},
		mapping.Fields{"battery": {Path: mapping.NewPath(".")}, "carrying": {Path: mapping.NewPath("a.c")}, "zone": {Path: mapping.NewPath("a.b[1]")}, "person": {Path: mapping.NewPath("a.b[2][0]")}, "parcels": {Path: mapping.NewPath("p")}, "outcome": {Path: mapping.NewPath("e")}},
	}}}.NewDialect(courierPolicy))
	f.Fuzz(func(t *testing.T, payload []byte) {
		payload, err := mapping.NormalizePayload(payload, true)
		if err != nil {
			return
		}
		agent, now := courierPolicy.NewAgent(), time.Unix(1e9, 0)
		adapter := dialect.NewAdapter(RobotContext{Name: "r", Agent: agent, Log: slog.New(slog.DiscardHandler)})
		for i, source := range dialect.ListSources() {
			var tracker mapping.FreshnessTracker
			_ = source.acceptMessage(&tracker, mapping.Arrival{Payload: payload, Time: now, SilenceTimeout: time.Second})
			_ = adapter.ApplyMessage(i, payload, now)
			adapter.SendCommands(TickResult{Decision: runtime.Must(agent.Tick()), Sequence: tracker.SequenceText, Publish: func(_ string, command []byte) {
				if !json.Valid(command) || len(agent.Standing()) > 0 {
					t.Fatalf("the command is %s, under the orders %v", command, agent.Standing())
				}
			}})
		}
	})
}

func FuzzOrders(f *testing.F) {
	for _, seed := range []string{"halt", `"halt"`, `{"text":"cancel all","issuer":"a","overrides":""}`, `{"id":[7],"text":"keep under 1","expires":4e9}`, `{"ID":"a","Text":"halt","Expires":"2001-09-09T01:46:40Z"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		config := Config{Prefix: "bridle", Supervisors: []string{"a"}}
		request, _ := config.parseOrderMessage(&paho.Publish{Topic: "bridle/orders/r1/a", Payload: payload})
		result := courierPolicy.NewAgent().Submit(request.toAgentRequest())
		answer := request.newAnswer()
		answer.Refusal = result.Refusal
		if text := mustMarshal(answer.Answer); len(text) > 64<<10 {
			t.Fatalf("the answer has %d bytes", len(text))
		}
	})
}

// FuzzJournal decodes data as a file, and as the body of a file with a valid checksum.
func FuzzJournal(f *testing.F) {
	agent := courierPolicy.NewAgent()
	for _, order := range []string{"halt", "keep under 0.5", "stay out of dock", "fetch first"} {
		agent.Order(order)
	}
	f.Add(stored.Marshal(journal{
		RobotName: "r1", Standing: agent.SaveOrders(), Answered: answerHistory{{`"a"`, "halt", "accepted", "night-shift", nil, false}},
		Snapshot: agent.Snapshot(), ReservedActivation: 1000, SaveID: "id",
	}))
	f.Add(runtime.Must(os.ReadFile("testdata/r1.orders")))
	f.Add([]byte("\x81\xa8standing\xdd\x7f\xff\xff\xff"))
	f.Add(append([]byte("\x81\xa8standing\xdc\x10\x00"), bytes.Repeat([]byte{0x80}, 0x1000)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		allocated.AtMost(t, 1<<20+1024*len(data), func() {
			for _, file := range [][]byte{data, journalFormat.Encode(msgpack.RawMessage(data))} {
				var j journal
				if journalFormat.Decode(file, &j) != nil {
					continue
				}
				if agent, err := j.resumeAgent(courierPolicy); err == nil {
					runtime.Must(agent.Tick())
				}
			}
		})
	})
}
