package console

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
)

// discardingTransport accepts every message. The tests deliver the servers' messages themselves.
type discardingTransport struct{ lastPayload string }

func (*discardingTransport) Run(context.Context, mqtt.Subscriber) error { return nil }

func (d *discardingTransport) Publish(_ string, payload []byte) error {
	d.lastPayload = string(payload)
	return nil
}

func newConnectedFleet(transport Transport) *Fleet {
	f := NewFleet(transport, "site/a", slog.New(slog.DiscardHandler))
	f.HandleConnect()
	return f
}

func deliverStatus(f *Fleet, share string, epoch int, isRetained bool) {
	f.HandleMessage("site/a/status/"+share, fmt.Appendf(nil, `{"state":"online","share":%q,"epoch":%d}`, share, epoch), isRetained)
}

func TestAShareIsLiveOnlyWhileItsHeartbeatArrives(t *testing.T) {
	f := newConnectedFleet(nil)
	expectLink := func(hasError bool, expectedShares string) {
		t.Helper()
		if actual := fmt.Sprint(f.link.Shares); actual != expectedShares || (f.link.Error != "") != hasError {
			t.Errorf("the link is %+v, expected the shares %s", f.link, expectedShares)
		}
	}
	expectLink(true, "[]")
	deliverStatus(f, "1of1", 1, true)
	expectLink(true, "[{1of1 not responding}]")
	deliverStatus(f, "2of2", 2, false)
	expectLink(false, "[{1of2 offline} {2of2 online}]")
	f.refreshLink(time.Now().Add(heartbeatTimeout + time.Millisecond))
	expectLink(true, "[{1of2 offline} {2of2 not responding}]")
}

func TestRobotStatusAndSentence(t *testing.T) {
	for members, expected := range map[string]string{
		`"goal":"GO"`: "working ",
		`"goal":"GO","cause":"wait","reason":"agv1 waits for dock."`:            "waiting agv1 waits for dock.",
		`"goal":"GO","cause":"wait","reason":"waits","alert":"Deadlock: agv1."`: "alert Deadlock: agv1.",
		`"cause":"order","reason":"an order stops it"`:                          "held An order stops it.",
		`"cause":"no_goal","reason":"no goal applies"`:                          "idle No goal applies.",
		`"cause":"invariant","reason":"it would break one"`:                     "stuck It would break one.",
		`"silent":true,"cause":"silent","reason":"no reading"`:                  "silent No reading.",
		`"goal":"GO","share":"2of3"`:                                            "stale Its state is unknown, because there is no link to its server, 2of3.",
	} {
		f := newConnectedFleet(nil)
		deliverStatus(f, "1of1", 1, false)
		f.HandleMessage("site/a/robots/r1", []byte(`{"share":"1of1","time":"2020-01-01T00:00:00Z",`+members+"}"), true)
		if view := f.robots["r1"].view; fmt.Sprint(view.Status, " ", view.Reason) != expected {
			t.Errorf("%s gives %+v, expected %q", members, view, expected)
		}
	}
}

func TestAnUpdateHoldsOnlyTheChanges(t *testing.T) {
	f := newConnectedFleet(nil)
	f.HandleMessage("site/a/robots/r1", []byte("{}"), false)
	cursor := f.waitForUpdate(t.Context(), "", "").Cursor
	f.HandleMessage("site/a/robots/r2", []byte("{}"), false)
	if u := f.waitForUpdate(t.Context(), cursor, ""); u.IsComplete || len(u.Robots) != 1 {
		t.Errorf("after a change: %+v", u)
	}
	if u := newConnectedFleet(nil).waitForUpdate(t.Context(), cursor, ""); !u.IsComplete {
		t.Errorf("after a restart: %+v", u)
	}
	f.HandleMessage("site/a/robots/r2", nil, false)
	if u := f.waitForUpdate(t.Context(), cursor, ""); !u.IsComplete || len(u.Robots) != 1 || u.Robots[0].Name != "r1" {
		t.Errorf("after a removal: %+v", u)
	}
}

func TestAnOrderIsPendingUntilEveryShareAnswers(t *testing.T) {
	transport := &discardingTransport{}
	f, user := newConnectedFleet(transport), User{"day-shift", Operator}
	for text, expectedStatus := range map[string]string{"halt": "partial", "cancel halt": "accepted"} {
		if _, err := f.sendOrder(user, orderRequest{ID: "7", Target: "all", Text: text}); err != nil {
			t.Fatal(err)
		}
		if hasExpiry := strings.Contains(transport.lastPayload, "expires"); hasExpiry != (text != "halt") {
			t.Errorf("the message is %s: only a cancellation expires", transport.lastPayload)
		}
		const accepted = `"status":"accepted","robots":3,`
		for _, step := range []struct{ members, expectedStatus string }{
			{accepted + `"id":"7","issuer":"day-shift","share":"1of2"`, "pending"},
			{accepted + `"id":"7","issuer":"day-shift","share":"1of2"`, "pending"},
			{accepted + `"id":"8","issuer":"day-shift","share":"2of2"`, "pending"},
			{accepted + `"id":"7","issuer":"night-shift","share":"2of2"`, "pending"},
			{accepted + `"id":"7","issuer":"day-shift","share":"2of2","refused":["r9"],"refusal":{"detail":"no"}`, expectedStatus},
		} {
			f.HandleMessage("site/a/answers/all", []byte("{"+step.members+"}"), false)
			view := f.buildUpdate(0, user.Issuer).Orders[0]
			if view.Status != step.expectedStatus || view.Status != "pending" && view.AcceptedCount != 5 {
				t.Errorf("%s, after %s: %+v, expected %s", text, step.members, view, step.expectedStatus)
			}
		}
	}
}

func TestTheTrailHasOneRowForEachEvent(t *testing.T) {
	f := newConnectedFleet(nil)
	for _, members := range []string{
		`"time":"2020-01-01T00:00:00.0Z","kind":"order","id":7,"share":"1of2","target":"all","status":"accepted"`,
		`"time":"2020-01-01T00:00:00.1Z","kind":"order","id":7,"share":"2of2","target":"all","status":"refused","refused":["r3"],"cause":"full"`,
		`"time":"2020-01-01T00:01:00.0Z","kind":"lapse","share":"1of2","target":"all","status":"lapsed"`,
		`"time":"2020-01-01T00:01:00.1Z","kind":"lapse","share":"1of2","target":"r1","status":"lapsed"`,
		`"time":"2020-01-01T00:01:00.2Z","kind":"lapse","share":"1of2","target":"r2","status":"lapsed"`,
		`"time":"2020-01-01T00:02:00.0Z","kind":"lapse","share":"1of2","target":"r1","status":"lapsed"`,
	} {
		f.HandleMessage("site/a/audit/1of2", []byte(`[{"text":"halt",`+members+"}]"), false)
	}
	page, _ := f.audit.selectEntries(auditFilter{limit: 3}, f.getSettings())
	var rows []string
	for _, view := range page.Entries {
		rows = append(rows, view.Target+" "+view.Status+" "+view.Detail)
	}
	const expected = "r1 lapsed |all lapsed Lapsed for r1, r2.|all accepted Refused by r3: full"
	if actual := strings.Join(rows, "|"); actual != expected || page.HasMore {
		t.Errorf("the rows are %q, expected %q", actual, expected)
	}
}

func FuzzHandleMessage(f *testing.F) {
	f.Add("status/1of2", `{"state":"online","share":"1of2"}`)
	f.Add("fleet/1of1", `{"share":"1of1","groups":{"dock":["r1"]},"standing":[{"text":"halt","target":"dock"}]}`)
	f.Add("robots/r1", `{"goal":null,"cause":"order","reason":"é","standing":[{"text":"halt"}]}`)
	f.Add("positions/1of1", `{"r1":{"x":1,"y":2}}`)
	f.Add("audit/1of1", `[{"text":"halt","refused":["r1"],"status":"accepted"}]`)
	f.Add("answers/all", `{"id":"7","share":"0of0","refused":null}`)
	f.Fuzz(func(t *testing.T, topic, payload string) {
		fleet := newConnectedFleet(&discardingTransport{})
		if _, err := fleet.sendOrder(User{Role: Operator}, orderRequest{ID: "7", Target: "all", Text: "halt"}); err != nil {
			t.Fatal(err)
		}
		fleet.HandleMessage("site/a/"+topic, []byte(payload), false)
		fleet.buildUpdate(0, "")
		fleet.audit.selectEntries(auditFilter{limit: 1}, fleet.getSettings())
	})
}

func FuzzParseTokenFile(f *testing.F) {
	golden, err := os.ReadFile("testdata/version1.tokens")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(golden)
	f.Add([]byte("version = 1\n[[tokens]]\nissuer = 'a/b'\nrole = 'admin'"))
	f.Fuzz(func(t *testing.T, text []byte) {
		records, _ := parseTokenFile(text)
		for _, record := range records {
			if record.Validate() != nil || len(record.Digest) != len(hashToken("")) {
				t.Errorf("the record %+v is accepted", record)
			}
		}
	})
}
