package mapping

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"strconv"
	"time"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/facts"
)

// DefaultSequenceKey is checked in every message that has it, unless Ordering.Sequence is set.
const DefaultSequenceKey = "seq"

var (
	defaultSequencePath = NewPath(DefaultSequenceKey)
	payloadHashSeed     = maphash.MakeSeed()
)

// Ordering names the fields that order the messages of a topic. Each may be the zero Path.
type Ordering struct{ Sequence, Time Path }

// GetSequencePath returns o.Sequence, or the default if that is not set.
func (o Ordering) GetSequencePath() Path {
	if o.Sequence.text == "" {
		return defaultSequencePath
	}
	return o.Sequence
}

// StaleError is the reason why a message is not accepted as current.
type StaleError struct {
	// Label is the result in logs and metrics.
	Label   string
	Message string
	// IsRedundant is set if the message cannot contain a new value, so the known facts remain valid.
	IsRedundant bool
}

func (e *StaleError) Error() string { return e.Message }

var (
	errDuplicate  = &StaleError{"repeated", "it is a duplicate of the last accepted message", true}
	errOutOfOrder = &StaleError{"repeated", "its sequence number or time is not above that of the last accepted message", false}
	// ErrLate is the error for a message that is too old to use.
	ErrLate error = &StaleError{"old", "it was delayed in transit, or the robot's clock is wrong", false}
)

// ClassifyRejection reports whether err, the result of a reading, makes the facts of its topic unknown, and with which cause.
func ClassifyRejection(err error) (cause facts.Cause, isInvalidating bool) {
	if staleErr, isStale := errors.AsType[*StaleError](err); isStale || err == nil {
		return facts.NotGiven, isStale && !staleErr.IsRedundant
	}
	return facts.Unreadable, true
}

// Scalar is a JSON value as jsonparser returns it. The zero Scalar is an absent value.
type Scalar struct {
	Text []byte
	Kind jsonparser.ValueType
}

// FindScalar returns the value at p in the JSON text document.
func (p Path) FindScalar(document []byte) Scalar {
	text, kind := p.FindValue(document)
	return Scalar{text, kind}
}

// Arrival is a message, with the values of its Ordering.
type Arrival struct {
	// Payload identifies a duplicate.
	Payload             []byte
	Sequence, Timestamp Scalar
	// Time is the receiver's clock. If it is zero, no message is late and no topic is silent.
	Time time.Time
	// SilenceTimeout is also the tolerance for Timestamp.
	SilenceTimeout time.Duration
	IsRobotSilent  bool
}

// FreshnessTracker describes the last accepted message of one robot on one topic.
type FreshnessTracker struct {
	// SequenceText is the sequence number in its original text, or empty.
	SequenceText string
	// Timestamp is the value of Ordering.Time, or zero.
	Timestamp      time.Time
	sequenceNumber float64
	acceptTime     time.Time
	payloadHash    uint64
	// restartNumber is the last sequence number that was rejected while the topic was silent.
	// A higher one after it means that the publisher has restarted.
	restartNumber    float64
	hasRestartNumber bool
}

// AcceptMessage records message as the newest of its topic, or returns the reason why it is not.
func (t *FreshnessTracker) AcceptMessage(ordering Ordering, message Arrival) error {
	timestamp, err := ParseTimeField(ordering.Time, message.Timestamp)
	switch {
	case err != nil:
		return err
	case !timestamp.IsZero() && !message.Time.IsZero() && message.Time.Sub(timestamp).Abs() > message.SilenceTimeout:
		return ErrLate
	case !timestamp.IsZero() && (timestamp.Before(t.Timestamp) || timestamp.Equal(t.Timestamp) && ordering.Sequence.text == ""):
		err = errOutOfOrder
	default:
		err = t.acceptSequence(ordering.Sequence, message.Sequence, message.IsRobotSilent || message.Time.Sub(t.acceptTime) > message.SilenceTimeout)
	}
	payloadHash := maphash.Bytes(payloadHashSeed, message.Payload)
	switch {
	case err == nil:
		t.Timestamp, t.acceptTime, t.payloadHash = timestamp, message.Time, payloadHash
	case payloadHash == t.payloadHash:
		return errDuplicate
	}
	return err
}

func (t *FreshnessTracker) acceptSequence(field Path, value Scalar, isTopicSilent bool) error {
	if field.text == "" && value.Kind != jsonparser.Number {
		return nil
	}
	if value.Kind == jsonparser.NotExist {
		return fmt.Errorf("it has no field %s, for its sequence", field.text)
	}
	number, err := strconv.ParseFloat(string(value.Text), 64)
	if err != nil || value.Kind != jsonparser.Number {
		return fmt.Errorf("its field %s is not a number", field.text)
	}
	hasRestarted := isTopicSilent && t.hasRestartNumber && number > t.restartNumber && number != t.sequenceNumber
	if t.SequenceText != "" && number <= t.sequenceNumber && !hasRestarted {
		t.restartNumber, t.hasRestartNumber = number, isTopicSilent
		return errOutOfOrder
	}
	t.SequenceText, t.sequenceNumber, t.hasRestartNumber = string(value.Text), number, false
	return nil
}

// ParseTimeField reads value, which is at field, as RFC 3339, Unix seconds or a ROS time. For the zero Path, it returns the zero time.
func ParseTimeField(field Path, value Scalar) (time.Time, error) {
	if field.text == "" {
		return time.Time{}, nil
	}
	text := string(value.Text)
	if value.Kind == jsonparser.NotExist {
		return time.Time{}, fmt.Errorf("it has no field %s, for its time", field.text)
	}
	if value.Kind == jsonparser.Object {
		if seconds, isStamp := ParseStamp(value.Text); isStamp {
			text = seconds.String()
		}
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(seconds) < 1e11 {
		return time.UnixMicro(int64(seconds * 1e6)), nil
	}
	timestamp, err := time.Parse(time.RFC3339, text)
	if err != nil || timestamp.IsZero() {
		return timestamp, fmt.Errorf("its field %s is neither Unix seconds nor an RFC 3339 time with a zone", field.text)
	}
	return timestamp, nil
}
