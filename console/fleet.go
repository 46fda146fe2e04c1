// Package console serves the operators' web console. Fleet follows the messages of package fleetapi, from a broker or from
// the demo, and Server gives browsers its state and takes their orders. See docs/console.md.
package console

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/fleetapi"
)

// refreshInterval is the period at which the statuses that depend on elapsed time are recomputed.
const refreshInterval = 100 * time.Millisecond

// Transport carries the messages of package fleetapi. *mqtt.Client implements it.
type Transport interface {
	// Run delivers messages to subscriber until ctx is done.
	Run(ctx context.Context, subscriber mqtt.Subscriber) error
	// Publish sends one message. An error that wraps mqtt.ErrNotPublished means that nobody receives it.
	Publish(topic string, payload []byte) error
}

// fleetSettings is the part of a fleetapi.FleetState that changes only when a server restarts.
type fleetSettings struct {
	policyName  string
	phrases     []string
	groups      map[string][]string
	supervisors []string
}

// Fleet is the console's copy of a fleet's state. It is safe for concurrent use.
type Fleet struct {
	transport Transport
	prefix    string
	clientID  string
	log       *slog.Logger
	audit     auditCache

	mutex sync.Mutex
	// version increases with each change. A browser whose copy is older than resetVersion needs the complete state.
	version, resetVersion int64
	// changeSignal is closed, and replaced, on each change.
	changeSignal chan struct{}

	settings        fleetSettings
	groupsByRobot   map[string][]string
	connectionError string // empty while connected
	connectionCount int
	shares          map[string]*share
	link            linkView
	robots          map[string]*robot
	ordersByIssuer  map[string]*orderHistory
	pendingQueries  map[string]chan fleetapi.Reply
}

// NewFleet returns an empty fleet that follows the topics under prefix.
func NewFleet(transport Transport, prefix string, log *slog.Logger) *Fleet {
	f := &Fleet{
		transport: transport, prefix: prefix, clientID: rand.Text(), log: log,
		version: 1, resetVersion: 1, changeSignal: make(chan struct{}), connectionError: "The console is connecting to the broker.",
		shares: map[string]*share{}, robots: map[string]*robot{},
		ordersByIssuer: map[string]*orderHistory{}, pendingQueries: map[string]chan fleetapi.Reply{},
	}
	f.refreshLink(time.Now())
	return f
}

// Run follows the fleet until ctx is done or the transport fails.
func (f *Fleet) Run(ctx context.Context) error {
	result := make(chan error, 1)
	go func() { result <- f.transport.Run(ctx, f) }()
	ticker := time.NewTicker(refreshInterval)
	defer ticker.Stop()
	for {
		select {
		case err := <-result:
			return err
		case now := <-ticker.C:
			f.mutex.Lock()
			f.refreshLink(now)
			for _, r := range f.robots {
				if r.view.Status != f.classifyRobot(r, now) {
					f.refreshRobot(r, now)
				}
			}
			f.mutex.Unlock()
		}
	}
}

// incrementVersion wakes the waiting browsers, and returns the new version. The caller holds f.mutex.
func (f *Fleet) incrementVersion() int64 {
	close(f.changeSignal)
	f.changeSignal = make(chan struct{})
	f.version++
	return f.version
}

// ListFilters implements mqtt.Subscriber. The frequent retained topics have QoS 0, because a broker limits its queue at QoS 1.
func (f *Fleet) ListFilters() map[string]byte {
	filters := map[string]byte{fleetapi.FormatTopic(f.prefix, fleetapi.RepliesTopic, f.clientID): 0}
	for kind, qos := range map[fleetapi.Kind]byte{
		fleetapi.StatusTopic: 0, fleetapi.FleetTopic: 0, fleetapi.RobotsTopic: 0, fleetapi.PositionsTopic: 0,
		fleetapi.AnswersTopic: 1, fleetapi.AuditTopic: 1,
	} {
		filters[fleetapi.FormatTopic(f.prefix, kind, "+")] = qos
	}
	return filters
}

// HandleConnect implements mqtt.Subscriber. It discards the state, which the retained messages then restore.
func (f *Fleet) HandleConnect() {
	f.log.Info("the console is connected")
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.connectionError = ""
	f.connectionCount++
	clear(f.shares)
	clear(f.robots)
	f.resetVersion = f.incrementVersion()
	f.refreshLink(time.Now())
}

// HandleDisconnect implements mqtt.Subscriber.
func (f *Fleet) HandleDisconnect(cause error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	message := "The link to the broker is down, so no order can be sent (" + cause.Error() + ")."
	if message != f.connectionError {
		f.log.Warn("the console has no connection, and retries", "error", cause)
	}
	f.connectionError = message
	f.refreshLink(time.Now())
}

// HandleMessage implements mqtt.Subscriber. It ignores a malformed message, except that a robot's removes the robot.
func (f *Fleet) HandleMessage(topic string, payload []byte, isRetained bool) {
	kind, name, _ := strings.Cut(strings.TrimPrefix(topic, f.prefix+"/"), "/")
	now := time.Now()
	switch fleetapi.Kind(kind) {
	case fleetapi.StatusTopic:
		applyMessage(f, payload, func(status fleetapi.Status) { f.setStatus(status, isRetained, now) })
	case fleetapi.FleetTopic:
		applyMessage(f, payload, func(state fleetapi.FleetState) { f.setFleetState(name, state, now) })
	case fleetapi.RobotsTopic:
		if !applyMessage(f, payload, func(state fleetapi.RobotState) { f.setRobotState(name, state, isRetained, now) }) {
			f.removeRobot(name)
		}
	case fleetapi.PositionsTopic:
		applyMessage(f, payload, func(positions fleetapi.Positions) { f.setPositions(name, positions) })
	case fleetapi.AnswersTopic:
		applyMessage(f, payload, func(answer fleetapi.Answer) { f.addAnswer(name, answer) })
	case fleetapi.AuditTopic:
		applyMessage(f, payload, f.audit.addEntries)
	case fleetapi.RepliesTopic:
		applyMessage(f, payload, f.deliverReply)
	}
}

// applyMessage decodes payload and, if it is valid, calls apply with f.mutex held.
func applyMessage[Message any](f *Fleet, payload []byte, apply func(Message)) (isValid bool) {
	var message Message
	if json.Unmarshal(payload, &message) != nil {
		return false
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	apply(message)
	return true
}

func (f *Fleet) setFleetState(shareName string, state fleetapi.FleetState, now time.Time) {
	f.getOrAddShare(shareName).fleetState = state
	f.refreshSettings(now)
	f.incrementVersion()
	for _, r := range f.robots {
		if r.state.Share == shareName && len(r.state.Standing) > 0 {
			f.refreshRobot(r, now)
		}
	}
}

// refreshSettings adopts the settings of the share that started last.
func (f *Fleet) refreshSettings(now time.Time) {
	var newest *share
	for _, name := range slices.Sorted(maps.Keys(f.shares)) {
		if s := f.shares[name]; s.fleetState.Share != "" && (newest == nil || s.status.StartTime.After(newest.status.StartTime)) {
			newest = s
		}
	}
	if newest == nil {
		return
	}
	state := newest.fleetState
	settings := fleetSettings{state.Policy, state.Phrases, state.Groups, state.Supervisors}
	if reflect.DeepEqual(settings, f.settings) {
		return
	}
	f.settings = settings
	f.groupsByRobot = map[string][]string{}
	for _, group := range slices.Sorted(maps.Keys(settings.groups)) {
		for _, name := range settings.groups[group] {
			f.groupsByRobot[name] = append(f.groupsByRobot[name], group)
		}
	}
	for _, r := range f.robots {
		f.refreshRobot(r, now)
	}
	f.resetVersion = f.incrementVersion()
}

// getSettings returns the current settings, which the caller must not modify.
func (f *Fleet) getSettings() fleetSettings {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.settings
}

// isGroup reports whether target is a group or fleetapi.All.
func (s fleetSettings) isGroup(target string) bool {
	_, isListed := s.groups[target]
	return isListed || target == fleetapi.All
}

// listMembers returns the sorted names of the robots that target addresses.
func (f *Fleet) listMembers(target string) []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	switch {
	case target == fleetapi.All:
		return slices.Sorted(maps.Keys(f.robots))
	case f.settings.isGroup(target):
		return slices.Sorted(slices.Values(f.settings.groups[target]))
	}
	return []string{target}
}

func (f *Fleet) publishJSON(topic string, message any) error {
	payload, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return f.transport.Publish(topic, payload)
}
