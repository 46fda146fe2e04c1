package mqtt

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/wire"
)

// readingMessage is a message on one of a robot's sources.
type readingMessage struct {
	sourceIndex int
	payload     []byte
	isRetained  bool
	arrivalTime time.Time
	link        *link
	// broadcast is nil unless the topic has no {robot}.
	broadcast *broadcastResult
}

func (r *robot) enqueueReading(message readingMessage) {
	select {
	case r.inbox <- message:
	default:
		r.hasOverflowed.Store(true)
		r.fleet.metrics.readings.WithLabelValues("overflow").Inc()
	}
}

// handleOverflow makes all facts unknown if the inbox dropped a message. It first handles
// the queued messages, which are older than the dropped one and must not restore any fact.
func (r *robot) handleOverflow() {
	if !r.hasOverflowed.Swap(false) {
		return
	}
	for range len(r.inbox) {
		r.handleReading(<-r.inbox)
	}
	r.lockAgent()
	defer r.unlockAgent()
	r.markSilent("the robot sent readings faster than they could be processed")
}

// handleReading applies or rejects message, and reports whether it triggers a tick.
func (r *robot) handleReading(message readingMessage) bool {
	r.lockAgent()
	defer r.unlockAgent()
	source, isBroadcast := &r.fleet.sources[message.sourceIndex], message.broadcast != nil
	r.checkSilence(message.arrivalTime)
	if isBroadcast && !r.isReporting.Load() {
		return false
	}
	err := r.applyReading(message, source)
	r.pulses.ObserveReadings()
	switch {
	case errors.Is(err, ErrOffline):
		r.markSilent(err.Error())
		return false
	case source.IsNotification && (err == nil || errors.Is(err, errRetained) || errors.Is(err, errRetainedDeleted)):
		return false
	case !isBroadcast:
		r.fleet.reportReading(err, source, r.Name, r.Log)
	}
	if err == nil && !isBroadcast {
		r.markReporting(message)
	}
	cause, isInvalidating := mapping.ClassifyRejection(err)
	if isInvalidating {
		r.invalidateFacts(source.FactNames, cause)
	}
	if cause == facts.Unreadable {
		r.abstainReason = fmt.Sprintf("a message on %s cannot be read: %v", source.Topic.Expand(r.Name), err)
	}
	return source.TriggersTick && (err == nil || cause == facts.Unreadable)
}

// reportReading counts a reading whose result is err, and logs it if it was rejected.
func (f *Fleet) reportReading(err error, source *Source, robotName string, log *slog.Logger) {
	switch staleErr, isStale := errors.AsType[*mapping.StaleError](err); {
	case err == nil:
		f.metrics.acceptedReadings.Inc()
	case isStale:
		f.metrics.readings.WithLabelValues(staleErr.Label).Inc()
		log.Warn("a reading is rejected as "+staleErr.Label, "topic", source.Topic.Expand(robotName), "cause", err)
	default:
		f.metrics.readings.WithLabelValues("unreadable").Inc()
		log.Warn("a reading cannot be read, so its facts are unknown", "topic", source.Topic.Expand(robotName), "error", err)
	}
}

var errTooLarge = fmt.Errorf("it is larger than %d MiB", MaxPayloadSize>>20)

func (r *robot) applyReading(message readingMessage, source *Source) error {
	if message.broadcast != nil {
		return r.applyBroadcast(message)
	}
	payload, err := r.fleet.acceptReading(message, source, &r.trackers[message.sourceIndex], !r.isReporting.Load())
	if err != nil {
		return err
	}
	return r.adapter.ApplyMessage(message.sourceIndex, payload, time.Now())
}

// acceptReading returns the payload of message as JSON if it is current and well-formed, and then records it in tracker.
func (f *Fleet) acceptReading(message readingMessage, source *Source, tracker *mapping.FreshnessTracker, isRobotSilent bool) ([]byte, error) {
	switch {
	case len(message.payload) == 0 && (message.isRetained || source.IsNotification):
		return nil, errRetainedDeleted
	case message.isRetained && source.Time.String() == "":
		return nil, errRetained
	case len(message.payload) > MaxPayloadSize:
		return nil, errTooLarge
	case f.isLate(message):
		return nil, ErrLate
	}
	payload, err := mapping.NormalizePayload(message.payload, source.AcceptsPlainText)
	if err != nil {
		return nil, err
	}
	return payload, source.acceptMessage(tracker, mapping.Arrival{Payload: payload, Time: time.Now(), SilenceTimeout: f.config.Silence.Duration, IsRobotSilent: isRobotSilent})
}

func (f *Fleet) isLate(message readingMessage) bool {
	return !message.link.checkHealth() || time.Since(message.arrivalTime) > f.endpoint.maxDelay
}

func (r *robot) markReporting(message readingMessage) {
	r.lastReadingTime, r.lastReadingLink = message.arrivalTime, message.link
	if r.oldestPendingTime.IsZero() {
		r.oldestPendingTime = message.arrivalTime
	}
	if sequence := r.trackers[message.sourceIndex].SequenceText; sequence != "" {
		r.lastSequence = sequence
	}
	if !r.isReporting.Swap(true) {
		r.fleet.metrics.reportingRobots.Inc()
		r.Log.Info("the robot is reporting")
	}
	if r.needsBroadcastFacts {
		r.needsBroadcastFacts = false
		r.copyBroadcastFacts(message.link)
	}
}

// checkSilence marks the robot as silent if the link of its last reading has closed, or that reading is too old at now.
func (r *robot) checkSilence(now time.Time) {
	timeout := max(r.fleet.config.Silence.Duration, r.adapter.GetMinSilenceTimeout())
	switch {
	case !r.isReporting.Load():
	case !r.lastReadingLink.checkHealth():
		r.markSilent("the link to the broker was lost, and the robot has not reported since")
	case now.Sub(r.lastReadingTime) > timeout:
		r.markSilent(fmt.Sprintf("the robot has been silent for more than %v", timeout))
	}
}

// markSilent makes all facts unknown, held ones included, because their updates may have been lost.
func (r *robot) markSilent(reason string) {
	r.silenceReason = reason
	if !r.isReporting.Swap(false) {
		return
	}
	r.fleet.metrics.reportingRobots.Dec()
	r.Log.Info("the robot is not reporting", "cause", reason)
	r.oldestPendingTime, r.idleStartTime = time.Time{}, time.Now()
	r.invalidateFacts(nil, facts.NotGiven)
}

// invalidateFacts makes the facts in factNames unknown, or all facts if it is empty, and resets the adapter.
func (r *robot) invalidateFacts(factNames []string, cause facts.Cause) {
	wire.InvalidateFacts(r.Agent, factNames, cause)
	r.adapter.InvalidateState()
	r.needsBroadcastFacts = true
}
