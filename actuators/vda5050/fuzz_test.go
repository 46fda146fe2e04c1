package vda5050

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

// FuzzStates gives two messages to a vehicle that has just been sent an order. In them, ORDER stands for its ID.
func FuzzStates(f *testing.F) {
	const rest = `"version":"2.0.0","serialNumber":"v","orderId":"ORDER","orderUpdateId":0,"lastNodeSequenceId":2,"edgeStates":[],"driving":true,` +
		`"operatingMode":"AUTOMATIC","batteryState":{"batteryCharge":50,"charging":false,"reach":5},"safetyState":{"eStop":"NONE","fieldViolation":false}}`
	f.Add([]byte(`{"lastNodeId":"N-2","nodeStates":[{"nodeId":"c","sequenceId":4,"released":true},{"nodeId":"d","sequenceId":6}],`+
		`"actionStates":[{"actionId":"ORDER-drop","actionStatus":"WAITING"}],"errors":[],"loads":[{}],`+rest),
		[]byte(`{"lastNodeId":"d","nodeStates":[],"actionStates":[],"loads":[],"agvPosition":{"x":7.5,"y":0.1,"mapId":"hall","positionInitialized":true},`+
			`"paused":false,"errors":[{"errorLevel":"FATAL","errorReferences":[{"referenceKey":"orderId","referenceValue":"ORDER"}]}],`+rest))
	f.Add([]byte(`{"connectionState":"CONNECTIONBROKEN"}`), []byte(`[]`))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		env := newFixture(t)
		env.expectTick(0, "a N-2 c (d)")
		for _, message := range [][]byte{first, second} {
			payload, err := wire.NormalizeJSON(bytes.ReplaceAll(message, []byte("ORDER"), []byte(env.lastOrder.OrderID)))
			if err != nil {
				continue
			}
			_ = env.adapter.ApplyMessage(connectionSource, payload, env.now)
			_ = env.adapter.ApplyMessage(stateSource, payload, env.now)
			env.now = env.now.Add(2 * time.Second)
			env.adapter.SendCommands(mqtt.TickResult{Decision: runtime.Must(env.Tick()), Time: env.now, Publish: func(_ string, sent []byte) {
				var order orderMessage
				if err := json.Unmarshal(sent, &order); err != nil || order.OrderID != "" && (len(order.Edges) != len(order.Nodes)-1 || order.OrderUpdateID < 0) {
					t.Fatalf("it is sent %s", sent)
				}
			}})
		}
	})
}
