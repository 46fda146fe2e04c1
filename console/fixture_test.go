package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridle/bridle/internal/browsertest"
	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/runtime"
)

var requireNoError = mqtttest.RequireNoError

func TestMain(m *testing.M) { mqtttest.RunTests(m) }

// fleetFixture is a broker, the processes of "bridle serve" and one of "bridle console".
type fleetFixture struct {
	t                   testing.TB
	program, configPath string
	broker              *mqtttest.Broker
	shares              []*mqtttest.Process
	console             *mqtttest.Process
	url                 string
	tokensByIssuer      map[string]string
}

// startFleet serves testdata/cart.bridle with the further settings of the mapping file. The issuer "chief" is a supervisor.
func startFleet(t testing.TB, program string, shareCount int, settings string) *fleetFixture {
	f := &fleetFixture{
		t: t, program: program, configPath: filepath.Join(t.TempDir(), "fleet.toml"), broker: mqtttest.NewBroker(t),
		shares: make([]*mqtttest.Process, shareCount), tokensByIssuer: map[string]string{},
	}
	config := fmt.Sprintf("policy = %q\nmetrics = 'off'\nsilence = '1m'\nsupervisors = ['chief']\nbroker.url = %q\nbroker.max_delay = '30s'\n%s",
		runtime.Must(filepath.Abs("testdata/cart.bridle")), f.broker.URL(), settings)
	requireNoError(t, os.WriteFile(f.configPath, []byte(config), 0o600))
	for index := range shareCount {
		f.startShare(index)
	}
	for issuer, role := range map[string]string{"day-shift": "operator", "night-shift": "operator", "chief": "supervisor"} {
		token, err := mqtttest.NewCommand(t, program, "console", f.configPath, "--add-token", issuer, "--role", role).Output()
		requireNoError(t, err)
		f.tokensByIssuer[issuer] = strings.TrimSpace(string(token))
	}
	f.console = mqtttest.StartProcess(t, program, "console", f.configPath, "--listen", "127.0.0.1:0")
	f.url = waitForMatch(t, f.console, `http://\S+/\n`)
	for _, share := range f.shares {
		waitForMatch(t, share, "msg=serving")
	}
	return f
}

func (f *fleetFixture) startShare(index int) {
	f.shares[index] = mqtttest.StartProcess(f.t, f.program, "serve", f.configPath, "--share", fmt.Sprintf("%d/%d", index+1, len(f.shares)))
}

// waitForMatch returns the first match of pattern in the output of process.
func waitForMatch(t testing.TB, process *mqtttest.Process, pattern string) (match string) {
	t.Helper()
	mqtttest.WaitUntil(t, "the output matches "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindString(process.Output.String())
		return match != ""
	})
	return strings.TrimSpace(match)
}

// startRobots publishes a reading for each of names once a period, at evenly spaced offsets, until the test or the broker ends.
// The robot called stuckName never reports its battery.
func (f *fleetFixture) startRobots(names []string, stuckName string, period time.Duration) {
	conn, err := net.Dial("tcp", f.broker.Address)
	requireNoError(f.t, err)
	_, err = (&packets.Connect{ProtocolName: "MQTT", ProtocolVersion: 5, CleanStart: true, ClientID: "robots"}).WriteTo(conn)
	requireNoError(f.t, err)
	ctx, cancel := context.WithCancel(f.t.Context())
	var publisher sync.WaitGroup
	f.t.Cleanup(func() {
		cancel()
		_ = conn.Close()
		publisher.Wait()
	})
	publisher.Go(func() {
		startTime := time.Now()
		for count := 0; ctx.Err() == nil; count++ {
			time.Sleep(time.Until(startTime.Add(time.Duration(count) * period / time.Duration(len(names)))))
			index, sequence := count%len(names), count/len(names)
			battery := "80"
			if names[index] == stuckName {
				battery = "null"
			}
			payload := fmt.Appendf(nil, `{"seq":%d,"battery":%s,"x":%d,"y":%d}`, sequence, battery, index%40*10+sequence%8, index*37%250)
			if _, err := (&packets.Publish{Topic: "robots/" + names[index] + "/facts", Payload: payload}).WriteTo(conn); err != nil {
				return
			}
		}
	})
}

// listAuditEntries returns the issuer, target, text and status of each distinct entry that "bridle audit" prints.
func (f *fleetFixture) listAuditEntries() (lines []string) {
	output, err := mqtttest.NewCommand(f.t, f.program, "audit", "--json", strings.TrimSuffix(f.configPath, ".toml")+".state").Output()
	requireNoError(f.t, err)
	for line := range strings.Lines(string(output)) {
		var entry struct{ Issuer, Target, Text, Status string }
		requireNoError(f.t, json.Unmarshal([]byte(line), &entry))
		if text := fmt.Sprint(entry); len(lines) == 0 || lines[len(lines)-1] != text {
			lines = append(lines, text)
		}
	}
	return lines
}

// consolePage operates the console by touch on a phone, and otherwise by keyboard alone.
type consolePage struct {
	*browsertest.Page
	t testing.TB
}

func (f *fleetFixture) openConsole(browser *browsertest.Browser, viewport browsertest.Viewport, issuer string) consolePage {
	page := consolePage{browser.OpenPage(f.t, viewport, f.url+"#token="+f.tokensByIssuer[issuer]), f.t}
	page.WaitForText("#link-state", "Live")
	return page
}

// focusElement taps the first visible element that matches selector, or reaches it with Tab and Shift+Tab.
func (p consolePage) focusElement(selector string) {
	p.t.Helper()
	if p.Viewport.HasTouch {
		p.Click(selector)
		return
	}
	p.tabToElement(selector)
}

func (p consolePage) tabToElement(selector string) {
	p.t.Helper()
	const maxKeyCount = 40
	element := "[...document.querySelectorAll(" + browsertest.Quote(selector) + ")].find(e => e.checkVisibility())"
	p.WaitUntil("Boolean(" + element + ")")
	for range maxKeyCount {
		var position int
		p.Evaluate("document.activeElement.compareDocumentPosition("+element+")", &position)
		const precedingBit = 2
		switch {
		case position == 0:
			return
		case position&precedingBit != 0:
			p.PressKeys("Shift+Tab")
		default:
			p.PressKeys("Tab")
		}
	}
	p.t.Fatalf("the Tab key does not reach %s", selector)
}

func (p consolePage) pressButton(selector string) {
	p.t.Helper()
	p.focusElement(selector)
	if !p.Viewport.HasTouch {
		p.PressKeys("Enter")
	}
}

// selectOption uses keys also on a phone, because the system draws the list of a select element outside the page.
func (p consolePage) selectOption(selector, label string) {
	p.t.Helper()
	p.tabToElement(selector)
	p.TypeText(label)
	p.WaitUntil("document.activeElement.selectedOptions[0].text.startsWith(" + browsertest.Quote(label) + ")")
}

func (p consolePage) sendOrder(text string) {
	p.t.Helper()
	p.focusElement("#order-text")
	p.TypeText(text)
	p.pressButton("#send-order")
}

// waitForAnswer waits until the newest answer contains each of parts.
func (p consolePage) waitForAnswer(parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		p.WaitForText("#answers li:first-child", part)
	}
}

func (p consolePage) waitForCount(filter, expected string) {
	p.t.Helper()
	p.WaitUntil("document.querySelector('[data-filter=" + filter + "] b').textContent === " + browsertest.Quote(expected))
}

// expectTrue fails the test unless the JavaScript expression is true now.
func (p consolePage) expectTrue(expression string) {
	p.t.Helper()
	var isTrue bool
	p.Evaluate(expression, &isTrue)
	if !isTrue {
		p.t.Errorf("%s is false", expression)
	}
}
