package mqtt_test

import (
	"bufio"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/buger/jsonparser"
	"github.com/eclipse/paho.golang/packets"

	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/runtime"
)

var (
	loadRobots   = flag.Int("robots", 1000, "the size of BenchmarkFleet's larger fleet")
	loadTick     = flag.Duration("tick", 100*time.Millisecond, "the period of its robots")
	loadDuration = flag.Duration("for", 30*time.Second, "how long BenchmarkFleet measures")
)

// courier is a simulated robot with its own connection. It writes packets directly, to minimise its processor time.
type courier struct {
	name     string
	conn     net.Conn
	isServed atomic.Bool

	mutex         sync.Mutex
	sendTimes     []time.Time     // one for each reading
	latencies     []time.Duration // from each reading to the first command with its sequence number or a higher one
	commandCount  int
	fallbackCount int
}

func (c *courier) connect(address string) (err error) {
	c.conn, err = dialSubscriber(address, c.name, "robots/"+c.name+"/command")
	return err
}

func dialSubscriber(address, clientID, filter string) (net.Conn, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	if _, err := (&packets.Connect{ProtocolName: "MQTT", ProtocolVersion: 5, CleanStart: true, ClientID: clientID}).WriteTo(conn); err != nil {
		return nil, err
	}
	_, err = (&packets.Subscribe{PacketID: 1, Subscriptions: []packets.SubOptions{{Topic: filter}}}).WriteTo(conn)
	return conn, err
}

func (c *courier) publishReading() error {
	c.mutex.Lock()
	seq := len(c.sendTimes)
	c.sendTimes = append(c.sendTimes, time.Now())
	c.mutex.Unlock()
	reading := &packets.Publish{Topic: "robots/" + c.name + "/facts"}
	reading.Payload = fmt.Appendf(nil, `{"seq":%d,"battery":%d,"carrying":%t,"zone":"floor","person":%d.%02d,`+
		`"parcels":[{"id":1,"distance":%d,"zone":"dock"},{"id":2,"distance":40,"zone":"freezer"}]}`,
		seq, 100-seq/10%90, seq/50%2 == 0, 1+seq%9, seq*37%100, seq%60)
	_, err := reading.WriteTo(c.conn)
	return err
}

func receiveMessages(conn net.Conn, onMessage func(*packets.Publish)) {
	for reader := bufio.NewReader(conn); ; {
		packet, err := packets.ReadPacket(reader)
		if err != nil {
			return
		}
		if message, ok := packet.Content.(*packets.Publish); ok {
			onMessage(message)
		}
	}
}

func (c *courier) recordCommand(command []byte) {
	now := time.Now()
	seq, err := jsonparser.GetInt(command, "seq")
	_, goal, _, _ := jsonparser.Get(command, "goal")
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.commandCount++
	if goal != jsonparser.String {
		c.fallbackCount++
	}
	for err == nil && int64(len(c.latencies)) <= seq {
		c.latencies = append(c.latencies, now.Sub(c.sendTimes[len(c.latencies)]))
		c.isServed.Store(true)
	}
}

// courierCounters is a snapshot of a courier's counters.
type courierCounters struct{ sent, commands, fallbacks int }

func snapshotCounters(fleet []*courier) (snapshots []courierCounters) {
	for _, c := range fleet {
		c.mutex.Lock()
		snapshots = append(snapshots, courierCounters{len(c.sendTimes), c.commandCount, c.fallbackCount})
		c.mutex.Unlock()
	}
	return snapshots
}

// publishReadings makes each courier publish once a period, at evenly spaced offsets. The period is 99% of the
// tick's, so that readings drift through every phase of the tick.
func publishReadings(b *testing.B, fleet []*courier, stop *atomic.Bool) {
	start := time.Now()
	for n := 0; !stop.Load(); n++ {
		time.Sleep(time.Until(start.Add(time.Duration(n) * (*loadTick * 99 / 100) / time.Duration(len(fleet)))))
		if err := fleet[n%len(fleet)].publishReading(); err != nil {
			b.Error(err)
			return
		}
	}
}

// BenchmarkFleet times each reading from the robot, through the broker and "bridle serve", back to the robot.
func BenchmarkFleet(b *testing.B) {
	program := mqtttest.BuildBridle(b)
	for _, robotCount := range []int{*loadRobots / 10, *loadRobots} {
		b.Run(fmt.Sprint(robotCount), func(b *testing.B) { measureFleet(b, program, robotCount) })
	}
}

// resourceUsage holds the process's resource use, from its metrics.
type resourceUsage struct{ seconds, resident, ticks float64 }

func readResourceUsage(b *testing.B, log *mqtttest.LogBuffer) (u resourceUsage) {
	text := scrapeMetrics(b, log)
	for name, value := range map[string]*float64{"process_cpu_seconds_total": &u.seconds, "process_resident_memory_bytes": &u.resident, "bridle_ticks_total": &u.ticks} {
		_, rest, _ := strings.Cut(text, "\n"+name+" ")
		runtime.Must(fmt.Sscan(rest, value))
	}
	return u
}

func sumRecordingSizes(directory string) (bytes float64) {
	for _, path := range runtime.Must(filepath.Glob(filepath.Join(directory, "fleet.state/recordings/*/*.replay"))) {
		bytes += float64(runtime.Must(os.Stat(path)).Size())
	}
	return bytes
}

// loadedFleet is "bridle serve" behind a broker, with couriers that report on every tick.
type loadedFleet struct {
	broker       *mqtttest.Broker
	bridle       *mqtttest.Process
	directory    string
	couriers     []*courier
	idleUsage    resourceUsage
	startTime    time.Time
	stopReadings func()
}

// startLoadedFleet returns once every robot is served. onCommand, if not nil, is called with each command on its robot's goroutine.
func startLoadedFleet(b *testing.B, program string, robotCount int, onCommand func(robotIndex int, command []byte)) *loadedFleet {
	l := &loadedFleet{broker: mqtttest.NewBroker(b), directory: b.TempDir(), couriers: make([]*courier, robotCount)}
	config := filepath.Join(l.directory, "fleet.toml")
	policy := runtime.Must(filepath.Abs("../../examples/courier/courier.bridle"))
	requireNoError(b, os.WriteFile(config, fmt.Appendf(nil, "tick = %q\npolicy = %q\nmemory = 'memory'\nbroker.max_delay = %q", *loadTick, policy, 10**loadTick), 0o600))
	l.bridle = mqtttest.StartProcess(b, program, "serve", config, "--broker", l.broker.URL(), "--metrics", ":0")
	mqtttest.WaitUntil(b, "Bridle serves", func() bool { return l.bridle.Output.Contains("msg=serving") })
	l.idleUsage = readResourceUsage(b, &l.bridle.Output)
	for i := range l.couriers {
		c := &courier{name: fmt.Sprint("r", i)}
		l.couriers[i] = c
		requireNoError(b, c.connect(l.broker.Address))
		go receiveMessages(c.conn, func(message *packets.Publish) {
			c.recordCommand(message.Payload)
			if onCommand != nil {
				onCommand(i, message.Payload)
			}
		})
	}
	var stop atomic.Bool
	var publisher sync.WaitGroup
	l.startTime = time.Now()
	publisher.Go(func() { publishReadings(b, l.couriers, &stop) })
	l.stopReadings = func() {
		stop.Store(true)
		publisher.Wait()
	}
	b.Cleanup(l.stopReadings)
	mqtttest.WaitUntil(b, "every robot is served", func() bool {
		return !slices.ContainsFunc(l.couriers, func(c *courier) bool { return !c.isServed.Load() })
	})
	return l
}

func (l *loadedFleet) requireUnbrokenLink(b *testing.B) {
	if l.bridle.Output.Contains("no link to the broker") {
		b.Fatal("the link to the broker was lost, as it is when the broker or Bridle is short of processor time")
	}
}

func measureFleet(b *testing.B, program string, robotCount int) {
	l := startLoadedFleet(b, program, robotCount, nil)
	fleet, bridle, broker, directory := l.couriers, l.bridle, l.broker, l.directory
	before, start, size := snapshotCounters(fleet), readResourceUsage(b, &bridle.Output), sumRecordingSizes(directory)
	time.Sleep(*loadDuration)
	after, end := snapshotCounters(fleet), readResourceUsage(b, &bridle.Output)
	b.ReportMetric((sumRecordingSizes(directory)-size)/(end.ticks-start.ticks), "B/tick")
	b.ReportMetric((end.seconds-start.seconds)*1e6/(end.ticks-start.ticks), "cpu-µs/tick")
	b.ReportMetric((end.resident-l.idleUsage.resident)/1024/float64(robotCount), "KiB/robot")
	time.Sleep(2 * time.Second) // for the last of the measured readings to be answered
	l.stopReadings()
	requireNoError(b, bridle.Interrupt())
	requireNoError(b, broker.Interrupt())
	for unit, p := range map[string]*os.ProcessState{"bridle-cores": bridle.ProcessState, "broker-cores": broker.ProcessState} {
		b.ReportMetric((p.UserTime()+p.SystemTime()).Seconds()/time.Since(l.startTime).Seconds(), unit)
	}
	l.requireUnbrokenLink(b)
	reportLoad(b, fleet, before, after)
}

func reportLoad(b *testing.B, fleet []*courier, before, after []courierCounters) {
	var latencies []time.Duration
	var commands, fallbacks int
	for i, c := range fleet {
		c.mutex.Lock()
		if len(c.latencies) < after[i].sent {
			b.Fatalf("%s has readings that were never answered", c.name)
		}
		latencies = append(latencies, c.latencies[before[i].sent:after[i].sent]...)
		c.mutex.Unlock()
		commands, fallbacks = commands+after[i].commands-before[i].commands, fallbacks+after[i].fallbacks-before[i].fallbacks
		requireNoError(b, c.conn.Close())
	}
	slices.Sort(latencies)
	for unit, index := range map[string]int{"p50-ms": len(latencies) / 2, "p99-ms": len(latencies) * 99 / 100, "max-ms": len(latencies) - 1} {
		b.ReportMetric(latencies[index].Seconds()*1000, unit)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(latencies))/loadDuration.Seconds(), "readings/s")
	b.ReportMetric(float64(commands)/loadDuration.Seconds(), "commands/s")
	b.ReportMetric(100*float64(fallbacks)/float64(commands), "%fallbacks")
}
