package mqtt

import (
	"errors"
	"log/slog"
	"time"

	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

// A Dialect defines the topics and the message formats of a fleet's robots.
type Dialect interface {
	// ListSources returns the topics on which robots report.
	ListSources() []Source
	// ListCommandTopics returns the topics on which robots receive commands.
	ListCommandTopics() []Topic
	// GetSilenceTimeout returns the default of the mapping file's silence setting.
	GetSilenceTimeout() time.Duration
	// NewAdapter returns the adapter for one robot.
	NewAdapter(RobotContext) Adapter
}

// RobotContext holds the dependencies of an Adapter.
type RobotContext struct {
	Name  string
	Agent *runtime.Agent
	Share Share
	// Log limits the rate of each warning across the fleet.
	Log *slog.Logger
	// StatePathPrefix is the path, without an extension, of the robot's files in the state directory.
	StatePathPrefix string
}

// NewFeeder returns a feeder for c.Agent that writes its warnings to c.Log.
func (c RobotContext) NewFeeder() *wire.Feeder {
	return wire.NewFeeder(c.Agent, func(warning string) { c.Log.Warn(warning) })
}

// An Adapter converts between one robot's messages and its agent. Its methods are called from one goroutine.
type Adapter interface {
	// ApplyMessage gives the agent the facts and outcomes of payload, which is current and well-formed JSON.
	// An error makes the source's facts unknown.
	ApplyMessage(sourceIndex int, payload []byte, now time.Time) error
	// InvalidateState is called when the robot becomes silent or a message is rejected, so its last state may be out of date.
	InvalidateState()
	// GetMinSilenceTimeout returns a lower bound on the silence timeout in the robot's current state, or zero.
	GetMinSilenceTimeout() time.Duration
	// SendCommands publishes the messages for a tick's decision.
	SendCommands(TickResult)
}

// ErrOffline is the result of ApplyMessage for a message that reports the robot's disconnection.
var ErrOffline = errors.New("the robot has gone offline")

// TickResult is the decision of one tick of one robot, with its timing.
type TickResult struct {
	runtime.Decision
	Time time.Time
	// ExpiryTime is the time after which the robot must not execute the decision.
	ExpiryTime time.Time
	// Sequence is the sequence number of the latest reading, in its original text, or empty.
	Sequence string
	// IsFinal marks the fallback that is sent at shutdown.
	IsFinal bool
	// Publish sends a command or drops it, without blocking. It takes ownership of payload.
	Publish func(topic string, payload []byte)
}
