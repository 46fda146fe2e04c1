package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

const (
	// maxGapTicks bounds the ticks between two records, since a longer gap is a wrong time or unit.
	maxGapTicks = 1_000_000
	// maxTime is in the year 2116. Differences of times within it do not overflow.
	maxTime = 1 << 62
)

// Clock tells how records become ticks.
type Clock struct {
	// TickPeriod is zero if each record is one tick.
	TickPeriod time.Duration
	// SilenceTimeout is how long there may be no record before all facts become unknown. Zero means no limit.
	SilenceTimeout time.Duration
	// EndTime, in Unix nanoseconds, is the time up to which ticks continue after the last record.
	EndTime int64
}

// Input feeds an agent from a source, one tick at a time. With a tick period, it treats the records as "bridle serve" treats messages.
type Input struct {
	source Source
	clock  Clock
	agent  *runtime.Agent
	feeder *wire.Feeder
	pulses wire.PulseTracker
	warn   func(string)

	// pending is a record that has been read, and belongs to a later tick.
	pending  *Record
	isAtEnd  bool
	isSilent bool
	// isTriggered is set if a record has caused the current tick.
	isTriggered bool
	// tickTime is the time of the next tick, lastTime that of the last readable record, and acceptTime that of the last that was
	// not stale. They are valid if isStarted is set.
	tickTime, lastTime, acceptTime int64
	isStarted                      bool
}

// NewInput returns the input that feeds agent from source. warn receives the first invalid value of each fact,
// and the first stale record of each reading.
func NewInput(source Source, clock Clock, agent *runtime.Agent, warn func(string)) *Input {
	feeder := wire.NewFeeder(agent, warn)
	feeder.WarnOfInvalidValues(source.GetLocation, false)
	return &Input{source: source, clock: clock, agent: agent, feeder: feeder, pulses: wire.NewPulseTracker(agent), warn: warn}
}

// Next gives the agent the next tick's input. It returns io.EOF after the last. After an error that wire.IsRecoverable accepts,
// there is a tick too.
func (in *Input) Next() error {
	if in.clock.TickPeriod == 0 {
		record, err := in.source.ReadRecord()
		if err != nil {
			return err
		}
		_, err = in.feedRecord(record)
		return err
	}
	hasFed, err := in.feedDueRecords()
	if err != nil && !wire.IsRecoverable(err) {
		return err
	}
	hasEnded := in.tickTime > in.clock.EndTime || in.isGapTooLong(in.clock.EndTime)
	if in.isAtEnd && !hasFed && (!in.isStarted || hasEnded) {
		return io.EOF
	}
	if in.isStarted {
		in.checkSilence(in.tickTime)
		in.agent.SetTime(time.Unix(0, in.tickTime))
		in.tickTime += int64(in.clock.TickPeriod)
		if in.isTriggered {
			in.tickTime += int64(in.clock.TickPeriod / 2) // the next record may be that late, as under "bridle serve"
		}
	}
	if in.isSilent && err == nil {
		in.agent.Abstain(fmt.Sprintf("the robot has been silent for more than %v", in.clock.SilenceTimeout))
	}
	in.pulses.MaskOverwrittenFacts()
	return err
}

// FinishTick must follow each tick, with its decision.
func (in *Input) FinishTick(decision runtime.Decision) {
	if in.clock.TickPeriod != 0 {
		in.pulses.FinishTick(decision)
	}
}

// feedDueRecords feeds the records up to in.tickTime, and each unreadable one that directly follows them. It stops after
// one that triggers a tick, and moves in.tickTime to it. Of the recoverable errors, it returns the first.
func (in *Input) feedDueRecords() (hasFed bool, recordErr error) {
	in.isTriggered = false
	for !in.isAtEnd && !in.isTriggered {
		if in.pending == nil {
			if err := in.readPending(); err != nil {
				return hasFed, err
			}
			continue
		}
		record := in.pending
		if record.HasTime && record.Time > in.tickTime {
			break
		}
		if record.HasTime && record.Err == nil {
			in.checkSilence(record.Time)
			in.lastTime = record.Time
		}
		triggersTick, err := in.feedRecord(record)
		if triggersTick && record.HasTime {
			in.tickTime, in.isTriggered = record.Time, true
		}
		recordErr = cmp.Or(recordErr, err)
		in.pulses.ObserveReadings()
		in.pending, hasFed = nil, true
	}
	return hasFed, recordErr
}

// readPending sets in.pending, or in.isAtEnd.
func (in *Input) readPending() error {
	record, err := in.source.ReadRecord()
	switch {
	case errors.Is(err, io.EOF):
		in.isAtEnd = true
		return nil
	case err != nil:
		return err
	case !record.HasTime:
	case record.Time >= maxTime:
		return fmt.Errorf("%s has a time after the year 2115", in.source.GetLocation())
	case !in.isStarted:
		in.tickTime, in.lastTime, in.acceptTime, in.isStarted = record.Time, record.Time, record.Time, true
	case record.Time < in.lastTime:
		return fmt.Errorf("%s has the time %s, which is before that of an earlier row: sort the rows by time", in.source.GetLocation(), formatTime(record.Time))
	case in.isGapTooLong(record.Time):
		return fmt.Errorf("%s comes %v after the previous one, which is more than %d ticks: check its time and the unit, or pass a longer --tick",
			in.source.GetLocation(), time.Duration(record.Time-in.lastTime), maxGapTicks)
	}
	in.pending = record
	return nil
}

func (in *Input) isGapTooLong(nextTime int64) bool {
	return (nextTime-in.lastTime)/int64(in.clock.TickPeriod) > maxGapTicks
}

// checkSilence makes all facts unknown, held ones included, if the last accepted record is too old at now.
func (in *Input) checkSilence(now int64) {
	if timeout := in.clock.SilenceTimeout; timeout > 0 && now-in.acceptTime > int64(timeout) && !in.isSilent {
		in.isSilent = true
		wire.InvalidateFacts(in.agent, nil, facts.NotGiven)
	}
}

// feedRecord gives the agent the values of record. Where that is stale or unreadable, it makes its facts unknown instead.
// recordErr is the reason why it is unreadable.
func (in *Input) feedRecord(record *Record) (triggersTick bool, recordErr error) {
	in.feeder.StartMessage()
	var isAccepted, isRejected bool
	for _, b := range record.bindings {
		if record.Err == nil && b.isSkipped {
			continue
		}
		err := record.Err
		if err == nil && b.ordering != nil {
			err = in.checkOrdering(record, b)
		}
		cause, isInvalidating := mapping.ClassifyRejection(err)
		if err == nil {
			b.FeedValues(b.values, in.feeder)
		} else if isInvalidating && len(b.factNames) > 0 {
			wire.InvalidateFacts(in.agent, b.factNames, cause)
		}
		if cause == facts.Unreadable {
			recordErr = cmp.Or(recordErr, err)
		}
		isAccepted, isRejected = isAccepted || err == nil, isRejected || err != nil
		triggersTick = triggersTick || b.triggersTick && (err == nil || cause == facts.Unreadable)
	}
	if record.HasTime && (isAccepted || !isRejected) {
		in.acceptTime, in.isSilent = record.Time, false
	}
	return triggersTick, cmp.Or(record.Err, recordErr)
}

// checkOrdering returns a mapping.StaleError if record is not current by the sequence and the time of b, and a wire.RecordError
// if it lacks them.
func (in *Input) checkOrdering(record *Record, b *binding) error {
	arrival := b.ordering.arrival
	if record.HasTime && in.clock.SilenceTimeout > 0 {
		arrival.Time, arrival.SilenceTimeout, arrival.IsRobotSilent = time.Unix(0, record.Time), in.clock.SilenceTimeout, in.isSilent
	}
	err := b.ordering.tracker.AcceptMessage(b.ordering.ordering, arrival)
	switch cause, isInvalidating := mapping.ClassifyRejection(err); {
	case cause == facts.Unreadable:
		return &wire.RecordError{Location: in.source.GetLocation(), Cause: err}
	case isInvalidating && !b.hasWarned:
		b.hasWarned = true
		in.warn(fmt.Sprintf("%s is rejected by the mapping's sequence or time, as serve would, so its facts are unknown: %v", in.source.GetLocation(), err))
	}
	return err
}
