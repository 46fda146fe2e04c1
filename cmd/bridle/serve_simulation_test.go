//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/runtime"
)

var (
	faultCount = flag.Int("fault-count", 60, "the minimum number of faults that TestServeFaultSimulation injects")
	faultSeed  = flag.Uint64("fault-seed", 1, "the random seed of TestServeFaultSimulation")

	simulatedIssuers = []string{"day-shift", "night-shift"}
)

const simulatedPolicy = `agent amr
fact estop: bool fresh 5
fact estop_reset: bool fresh 5
action stop
action hold uses brake
action drive(speed: decimal 0.0..2.0) uses motion
vital goal ESTOP when estop or since(estop) < since(estop_reset and not estop) { hold }
goal DELIVER { drive(speed: 2.0) }
fallback stop
order "halt" forbids motion
order "keep under {n}" caps drive.speed at n
`

// simulatedMapping has long timeouts, so that only the order of the readings can reveal a late one.
const simulatedMapping = `policy = 'amr.bridle'
supervisors = ['supervisor']
tick = '20ms'
silence = '1h'
metrics = 'off'
broker.max_delay = '20s'
[[readings]]
topic = 'robots/{robot}/facts'
sequence = 'seq'
time = 'time'
`

const (
	simulatedRobotCount = 4
	orderRetryInterval  = 200 * time.Millisecond
	// maxExtraFaults bounds the faults that are added to faultCount until each required situation has occurred.
	maxExtraFaults = 300
)

// simulatedRobot publishes one robot's readings and its issuers' orders.
type simulatedRobot struct {
	safetyOracle
	name     string
	readings []string // a reading's sequence number is its index plus one
	// pressStepCount and resetStepCount are the numbers of readings for which each button stays pressed.
	pressStepCount, resetStepCount int
	lastOrderIDs                   map[string]int // by issuer, so that the issuers' IDs collide
	lastOrderTime                  time.Time
}

// faultSimulation runs the real command against a real broker. The seed fixes the random generator, but not the timing.
type faultSimulation struct {
	*mqtttest.Client
	t                *testing.T
	rng              *rand.Rand
	broker           *mqtttest.Broker
	server           *mqtttest.Process
	mappingPath      string
	robots           []*simulatedRobot
	nextMessageIndex int
	counts           map[string]int
}

func newFaultSimulation(t *testing.T) *faultSimulation {
	broker, directory := mqtttest.NewBroker(t), t.TempDir()
	s := &faultSimulation{
		Client: broker.NewClient(), t: t, rng: rand.New(rand.NewPCG(*faultSeed, 0)), broker: broker,
		mappingPath: filepath.Join(directory, "fleet.toml"), counts: map[string]int{},
	}
	mqtttest.RequireNoError(t, os.WriteFile(s.mappingPath, []byte(simulatedMapping), 0o600))
	mqtttest.RequireNoError(t, os.WriteFile(filepath.Join(directory, "amr.bridle"), []byte(simulatedPolicy), 0o600))
	for i := range simulatedRobotCount {
		oracle := safetyOracle{restrictions: map[restriction]bool{}, counts: s.counts}
		s.robots = append(s.robots, &simulatedRobot{safetyOracle: oracle, name: fmt.Sprint("r", i), lastOrderIDs: map[string]int{}})
	}
	s.startServer()
	return s
}

func (s *faultSimulation) startServer() {
	s.server = mqtttest.StartProcess(s.t, "bridle", "serve", s.mappingPath, "--broker", s.broker.URL())
}

// checkMessages gives each new command and answer to its robot's oracle.
func (s *faultSimulation) checkMessages() {
	for _, message := range s.ListMessages(s.nextMessageIndex, "") {
		s.nextMessageIndex++
		for _, r := range s.robots {
			var err error
			switch message.Topic {
			case "robots/" + r.name + "/command":
				err = r.checkCommand(message.Payload)
			case "bridle/answers/" + r.name, "bridle/answers/all":
				err = r.checkAnswer(message.Payload)
			}
			if err != nil {
				s.t.Fatalf("seed %d, %s: %v\n%s", *faultSeed, message.Topic, err, message.Payload)
			}
		}
	}
}

// runStep publishes a reading for each robot, and retries the unanswered orders.
func (s *faultSimulation) runStep() {
	s.checkMessages()
	for _, r := range s.robots {
		sequence := len(r.readings) + 1
		if r.resetStepCount > 0 {
			r.recordReset(sequence)
		}
		r.readings = append(r.readings, fmt.Sprintf(`{"seq":%d,"time":%q,"estop":%t,"estop_reset":%t}`,
			sequence, time.Now().Format(time.RFC3339Nano), r.pressStepCount > 0, r.resetStepCount > 0))
		r.pressStepCount, r.resetStepCount = max(r.pressStepCount-1, 0), max(r.resetStepCount-1, 0)
		s.publishReading(r, r.readings[sequence-1])
		if time.Since(r.lastOrderTime) > orderRetryInterval {
			for _, order := range r.pendingOrders {
				s.publishOrder(r, order)
			}
		}
	}
}

func (s *faultSimulation) publishReading(r *simulatedRobot, payload string) {
	s.Publish("robots/"+r.name+"/facts", payload)
}

func (s *faultSimulation) publishOrder(r *simulatedRobot, order simulatedOrder) {
	r.lastOrderTime = time.Now()
	s.Publish("bridle/orders/"+order.addressee+"/"+order.Issuer, string(runtime.Must(json.Marshal(order))))
}

// sendOrder gives or cancels target for robots, which is one robot or all, unless an earlier order about target is unanswered.
func (s *faultSimulation) sendOrder(robots []*simulatedRobot, target restriction, isCancellation bool) {
	for _, r := range robots {
		if slices.ContainsFunc(r.pendingOrders, func(order simulatedOrder) bool { return order.target == target }) {
			return
		}
	}
	order := simulatedOrder{Text: target.text, Issuer: target.issuer, target: target, addressee: robots[0].name}
	if isCancellation {
		order.Text = "cancel " + target.text
		if s.rng.IntN(4) == 0 {
			order.Issuer, order.Overrides = "supervisor", &target.issuer
		}
	}
	robots[0].lastOrderIDs[order.Issuer]++
	order.ID = robots[0].lastOrderIDs[order.Issuer]
	if len(robots) > 1 {
		s.counts[ordersToAll]++
		// The oracles match an answer by its ID, so a negative one keeps it apart from the robots' own.
		order.addressee, order.ID = "all", -s.counts[ordersToAll]
	}
	for _, r := range robots {
		r.recordOrder(order)
	}
	s.publishOrder(robots[0], order)
	s.counts["orders"]++
}

// performRandomActions presses buttons and sends orders.
func (s *faultSimulation) performRandomActions() {
	for _, r := range s.robots {
		switch s.rng.IntN(10) {
		case 0:
			r.pressStepCount = 1 + s.rng.IntN(8)
		case 1, 2:
			r.resetStepCount = 1 + s.rng.IntN(8)
		case 3, 4, 5, 6, 7:
			text := []string{haltOrder, haltOrder, capOrder}[s.rng.IntN(3)]
			robots := []*simulatedRobot{r}
			if s.rng.IntN(6) == 0 {
				robots = s.robots
			}
			s.sendOrder(robots, restriction{simulatedIssuers[s.rng.IntN(len(simulatedIssuers))], text}, s.rng.IntN(3) > 0)
		}
	}
}

// injectFault injects a random fault, and returns its kind. The kind is empty if that fault is not yet possible.
func (s *faultSimulation) injectFault() (kind string) {
	r := s.robots[s.rng.IntN(len(s.robots))]
	lastReading := r.readings[len(r.readings)-1]
	switch choice := s.rng.IntN(20); {
	case choice < 3:
		s.server.Kill()
		s.checkMessages()
		for _, robot := range s.robots {
			robot.recordKill()
		}
		s.startServer()
		return "server kill"
	case choice < 4:
		s.broker.Kill()
		s.broker.Start()
		s.Reconnect()
		return "broker restart"
	case choice < 7:
		s.publishReading(r, lastReading)
		return "duplicated reading"
	case choice < 11:
		// An old reset is the late reading that could release the latch.
		s.publishReading(r, r.readings[[]int{max(r.lastResetSequence-1, 0), s.rng.IntN(len(r.readings))}[s.rng.IntN(2)]])
		return "late reading"
	case choice < 14:
		s.publishReading(r, lastReading[:s.rng.IntN(len(lastReading))])
		return "malformed reading"
	case choice < 16:
		const cancellation = `{"issuer":"day-shift","text":"cancel all"}`
		s.Publish("bridle/orders/"+r.name+"/day-shift", cancellation[:1+s.rng.IntN(len(cancellation)-1)])
		return "malformed order"
	case len(r.answeredOrders) > 0:
		s.publishOrder(r, r.answeredOrders[len(r.answeredOrders)-1-s.rng.IntN(min(len(r.answeredOrders), 10))])
		return "late duplicate of an order"
	}
	return ""
}

// runUntilServed runs steps until each robot has had a command for a new reading.
func (s *faultSimulation) runUntilServed() {
	startSequence := len(s.robots[0].readings)
	mqtttest.WaitUntil(s.t, "each robot is served", func() bool {
		s.runStep()
		return !slices.ContainsFunc(s.robots, func(r *simulatedRobot) bool { return r.lastCommandSequence <= startSequence })
	})
}

// requireRecovery lifts every restriction and latch, and waits until each robot drives at full speed.
func (s *faultSimulation) requireRecovery() {
	mqtttest.WaitUntil(s.t, "every restriction is cancelled", func() bool {
		s.runStep()
		for _, r := range s.robots {
			for target := range r.restrictions {
				s.sendOrder([]*simulatedRobot{r}, target, true)
			}
		}
		return !slices.ContainsFunc(s.robots, func(r *simulatedRobot) bool { return len(r.restrictions)+len(r.pendingOrders) > 0 })
	})
	startIndex := s.CountMessages()
	for _, r := range s.robots {
		mqtttest.WaitUntil(s.t, r.name+" drives at full speed", func() bool {
			r.resetStepCount = 1
			s.runStep()
			commands := s.ListMessages(startIndex, "robots/"+r.name+"/command")
			return slices.ContainsFunc(commands, func(command mqtttest.Message) bool { return strings.Contains(command.Payload, `"speed":2.0`) })
		})
	}
	s.counts["recoveries of the whole fleet"]++
}

func (s *faultSimulation) listMissingSituations() []string {
	return slices.DeleteFunc(slices.Clone(requiredSituations), func(situation string) bool { return s.counts[situation] > 0 })
}

func TestServeFaultSimulation(t *testing.T) {
	t.Parallel()
	const faultsPerRecovery = 50
	s := newFaultSimulation(t)
	s.runUntilServed()
	for injectedCount := 0; injectedCount < *faultCount || len(s.listMissingSituations()) > 0; {
		if injectedCount > *faultCount+maxExtraFaults {
			t.Fatalf("the run is vacuous: it has no %q", s.listMissingSituations())
		}
		s.performRandomActions()
		for range s.rng.IntN(10) {
			s.runStep()
			time.Sleep(time.Duration(s.rng.IntN(10_000)) * time.Microsecond)
		}
		kind := s.injectFault()
		if kind == "" {
			continue
		}
		injectedCount++
		s.counts["fault: "+kind]++
		// Otherwise the next fault can occur during a startup or a reconnection.
		if s.rng.IntN(4) > 0 {
			s.runUntilServed()
		}
		if injectedCount%faultsPerRecovery == 0 {
			s.requireRecovery()
		}
	}
	s.requireRecovery()
	mqtttest.RequireNoError(t, s.server.Interrupt())
	s.checkMessages()
	for _, name := range slices.Sorted(maps.Keys(s.counts)) {
		t.Logf("%6d %s", s.counts[name], name)
	}
}
