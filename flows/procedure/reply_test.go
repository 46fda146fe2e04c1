package procedure

import (
	"strings"
	"testing"

	"github.com/bridle/bridle/runtime"
)

const chargeAndShip = `output shipped: bool
	task charge by external { retry 1  on declined { fail unpaid } }
	task ship { writes shipped = true }`

func TestOnlyAWellFormedSuccessCompletesAStep(t *testing.T) {
	for _, c := range []struct {
		reply   any
		failure string
	}{
		{`{"failure":402}`, "error"},
		{`{"failure":"declined","detail":{"code":51}}`, "unpaid"},
		{`{"Failure":"declined","score":NaN}`, "unpaid"},
		{`{"failure":{"name":"declined"}}`, "error"},
		{`{"failure":true}`, "error"},
		{`{"failure":"declined","failure":null}`, "error"},
		{`{"error":"card declined"}`, "error"},
		{`{"failure":"decl`, "error"},
		{`{} {"failure":"declined"}`, "error"},
		{"null", "error"},
		{"[]", "error"},
		{&Failure{Detail: "it has no name"}, "error"},
		{`{"failure":null,"error":false,"receipt":7}`, ""},
		{"\n", ""},
	} {
		var requests []Request
		result := runAndReplay(t, chargeAndShip, "", &Host{Tools: map[string]Tool{"charge": newScriptedTool(&requests, c.reply)}})
		if result.Failure != c.failure || (result.Status == Completed) != (c.failure == "") {
			t.Errorf("%v: %s %s %s", c.reply, result.Status, result.Failure, result.Outputs)
		}
		if requests[0].Key != requests[len(requests)-1].Key {
			t.Errorf("%v: the retry has a new idempotency key, so it could charge twice", c.reply)
		}
	}
}

func TestAStepMayWriteAnArtifactNamedError(t *testing.T) {
	host := &Host{Tools: map[string]Tool{AnyTool: newScriptedTool(new([]Request), `{"error":3}`)}}
	result := runAndReplay(t, "output error: int 0..9  task measure by external { writes error }", "", host)
	if string(result.Outputs) != `{"error":3}` {
		t.Errorf("%+v", result)
	}
}

func TestUndeclaredFieldsAreNotLogged(t *testing.T) {
	const body = `input cart: list 2 { name: text }  output cards: list 2 { last: int 0..9999 }
		task look_up by external { writes cards  retry 3 }
		decision route by model { option fast { } }`
	host := &Host{
		Tools: map[string]Tool{"look_up": newScriptedTool(new([]Request),
			`{"token":"secret","cards":[`, `{"token":"secret"}`, `{"token":"secret","Cards":"[{\"last\":1234,\"number\":\"secret\"}]"}`)},
		Model: newScriptedTool(new([]Request), `{"ranking":["fast"],"reasoning":"secret"}`),
	}
	result := runAndReplay(t, body, `{"cart":[{"name":"bolt","note":"secret"}],"user":"secret"}`, host)
	if string(result.Outputs) != `{"cards":[{"last":1234}]}` {
		t.Fatalf("%+v", result)
	}
	for _, entry := range runtime.Must(ReadLog(result.Log)).Entries {
		if strings.Contains(string(entry.Data)+entry.Detail, "secret") {
			t.Errorf("the %s entry has an undeclared field: %s %s", entry.Event, entry.Data, entry.Detail)
		}
	}
}
