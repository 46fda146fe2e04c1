package mqtt

import (
	"slices"

	"github.com/bridle/bridle/internal/mapping"
)

// Source is a topic on which robots report, with the fields that order its messages.
type Source struct {
	Topic Topic `toml:"topic"`
	// Sequence is the field with an increasing number.
	Sequence mapping.Path `toml:"sequence"`
	// Time is the field with the reading's timestamp.
	Time mapping.Path `toml:"time"`
	// TriggersTick makes each reading cause a tick.
	TriggersTick bool `toml:"ticks"`
	// FactNames lists the facts that a message can set. If it is empty, a message can set any fact.
	FactNames []string `toml:"-"`
	// AcceptsPlainText makes a message that is not JSON a string.
	AcceptsPlainText bool `toml:"-"`
	// IsNotification marks a topic whose messages do not reset the silence timeout.
	IsNotification bool `toml:"-"`
	// IsOptional lets the fleet run if the broker refuses the subscription.
	IsOptional bool `toml:"-"`

	// soleRobot is the robot that reports on a topic without {robot}, or empty.
	soleRobot string
}

// assignSoleRobot gives sources to the only one of robotNames, if none of their topics has {robot}.
func assignSoleRobot(sources []Source, robotNames []string) {
	if len(robotNames) == 1 && !slices.ContainsFunc(sources, func(source Source) bool { return !source.isBroadcast() }) {
		for i := range sources {
			sources[i].soleRobot = robotNames[0]
		}
	}
}

// isBroadcast reports whether the readings of s are for every robot.
func (s *Source) isBroadcast() bool { return s.soleRobot == "" && s.Topic.isBroadcast() }

// matchRobot returns the robot that a message on topic is from, and whether that is a topic of s.
func (s *Source) matchRobot(topic string) (string, bool) {
	if s.soleRobot != "" {
		return s.soleRobot, topic == string(s.Topic)
	}
	return s.Topic.matchRobot(topic)
}

func (s *Source) getOrdering() mapping.Ordering {
	return mapping.Ordering{Sequence: s.Sequence, Time: s.Time}
}

// acceptMessage records message, whose Payload is JSON, in tracker as the newest of s, or returns the reason why it is not.
func (s *Source) acceptMessage(tracker *mapping.FreshnessTracker, message mapping.Arrival) error {
	ordering := s.getOrdering()
	message.Sequence, message.Timestamp = ordering.GetSequencePath().FindScalar(message.Payload), s.Time.FindScalar(message.Payload)
	return tracker.AcceptMessage(ordering, message)
}

var (
	errRetained        = &mapping.StaleError{Label: "retained", Message: "it has the retain flag, so its age is unknown"}
	errRetainedDeleted = &mapping.StaleError{Label: "retained", Message: "it is the empty message that deletes a retained one", IsRedundant: true}
)

// ErrLate is the error for a message that is too old to use.
var ErrLate = mapping.ErrLate
