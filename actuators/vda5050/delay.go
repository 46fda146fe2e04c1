package vda5050

import "time"

const (
	// maxExtraDelay is how much longer than usual a state may take to arrive.
	maxExtraDelay = 3 * time.Second
	// clockStepInterval is how long a larger offset must stay constant to count as a step of the vehicle's clock.
	clockStepInterval = time.Second
	// driftDivisor limits the accepted drift between the two clocks to one part in this many.
	driftDivisor = 1000
)

// delayDetector finds the states that a vehicle queued during an outage and sent afterwards. It needs
// no synchronised clocks: it compares each offset, the arrival time minus the timestamp, with the usual one.
type delayDetector struct {
	lastTimestamp  time.Time
	baselineOffset time.Duration
	baselineTime   time.Time
	// candidateOffset is a larger offset that has been constant since candidateTime.
	candidateOffset time.Duration
	candidateTime   time.Time
}

// isDelayed records a state that arrived at now, and reports whether it is late. A missing or unchanged timestamp is not checked.
func (d *delayDetector) isDelayed(timestampText string, now time.Time) bool {
	timestamp, err := time.Parse(time.RFC3339, timestampText)
	if err != nil || timestamp.Equal(d.lastTimestamp) {
		return false
	}
	offset := now.Sub(timestamp)
	baseline := d.baselineOffset + now.Sub(d.baselineTime)/driftDivisor
	switch {
	case d.baselineTime.IsZero():
		baseline = offset
	case offset-maxExtraDelay <= baseline:
	case d.candidateTime.IsZero() || (offset-d.candidateOffset).Abs() > clockStepInterval:
		d.candidateOffset, d.candidateTime = offset, now
		return true
	case now.Sub(d.candidateTime) < clockStepInterval:
		return true
	default:
		baseline = offset
	}
	*d = delayDetector{lastTimestamp: timestamp, baselineOffset: min(offset, baseline), baselineTime: now}
	return false
}
