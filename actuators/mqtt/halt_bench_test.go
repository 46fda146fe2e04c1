package mqtt_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/runtime"
)

var haltCount = flag.Int("halts", 10, "how many times BenchmarkHaltAll halts the fleet")

// haltRound holds the observations of one order to halt. Each round has its own issuer.
type haltRound struct {
	mutex        sync.Mutex
	issuer       []byte // as a JSON string, or nil between rounds
	journalPath  string
	stopTimes    map[int]time.Time // by robot index: the arrival of the first command under the order
	stateTimes   map[string]time.Time
	lateDrives   int
	wasSavedLate bool
}

func (r *haltRound) observeCommand(robotIndex int, command []byte) {
	now := time.Now()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.issuer == nil {
		return
	}
	if bytes.Contains(command, r.issuer) {
		if len(r.stopTimes) == 0 {
			journal, _ := os.ReadFile(r.journalPath) // a missing file fails the next check
			r.wasSavedLate = !bytes.Contains(journal, bytes.Trim(r.issuer, `"`))
		}
		r.stopTimes[robotIndex] = now
	}
	if !r.stopTimes[robotIndex].IsZero() && bytes.Contains(command, []byte(driveAction)) {
		r.lateDrives++
	}
}

func (r *haltRound) observeState(message *packets.Publish) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.issuer != nil && r.stateTimes[message.Topic].IsZero() && bytes.Contains(message.Payload, r.issuer) && !bytes.Contains(message.Payload, []byte(driveAction)) {
		r.stateTimes[message.Topic] = time.Now()
	}
}

func (r *haltRound) start(issuer, journalPath string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.issuer, r.journalPath, r.stopTimes, r.stateTimes = fmt.Appendf(nil, "%q", issuer), journalPath, map[int]time.Time{}, map[string]time.Time{}
}

// tryFinish ends the round if robotCount robots have stopped and published their states.
func (r *haltRound) tryFinish(robotCount int) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.stopTimes) == robotCount && len(r.stateTimes) == robotCount {
		r.issuer = nil
	}
	return r.issuer == nil
}

func findLongestDelay[Key comparable](startTime time.Time, times map[Key]time.Time) (longest time.Duration) {
	for _, arrivalTime := range times {
		longest = max(longest, arrivalTime.Sub(startTime))
	}
	return longest
}

// BenchmarkHaltAll times "halt" to all, from the operator to the last robot's first command under it, and to the last robot's state.
func BenchmarkHaltAll(b *testing.B) {
	var round haltRound
	l := startLoadedFleet(b, mqtttest.BuildBridle(b), *loadRobots, round.observeCommand)
	operator := runtime.Must(dialSubscriber(l.broker.Address, "operator", "bridle/robots/+"))
	go receiveMessages(operator, round.observeState)
	delays := map[string][]time.Duration{}
	for i := range *haltCount {
		// The varying pause makes some orders arrive while the journals of the previous cancellation are being written.
		time.Sleep(time.Second + time.Duration(i%5)*410*time.Millisecond)
		issuer := fmt.Sprintf("operator-%03d", i)
		round.start(issuer, filepath.Join(l.directory, "fleet.state", "orders", "1of1.groups"))
		startTime := time.Now()
		runtime.Must((&packets.Publish{Topic: "bridle/orders/all/" + issuer, Payload: []byte("halt")}).WriteTo(operator))
		time.Sleep(time.Second)
		mqtttest.WaitUntil(b, "every robot has halted", func() bool { return round.tryFinish(*loadRobots) })
		if round.lateDrives > 0 || round.wasSavedLate {
			b.Fatalf("%d commands drove under the order; obeyed before it was saved: %t", round.lateDrives, round.wasSavedLate)
		}
		delays["stop"] = append(delays["stop"], findLongestDelay(startTime, round.stopTimes))
		delays["state"] = append(delays["state"], findLongestDelay(startTime, round.stateTimes))
		runtime.Must((&packets.Publish{Topic: "bridle/orders/all/" + issuer, Payload: []byte("cancel halt")}).WriteTo(operator))
	}
	l.requireUnbrokenLink(b)
	b.ReportMetric(0, "ns/op")
	for name, values := range delays {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2].Seconds()*1000, name+"-p50-ms")
		b.ReportMetric(values[len(values)-1].Seconds()*1000, name+"-max-ms")
	}
}
