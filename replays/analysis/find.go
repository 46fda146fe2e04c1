// Package analysis searches and summarises recordings. docs/recordings.md describes the results.
package analysis

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// AllTracks selects every agent of the recording, in place of one track.
const AllTracks = -1

const (
	// maxBatchValues is the number of input values at which a batch is emitted.
	maxBatchValues = 1 << 16
	// maxCachedConditions bounds the policies for which a search keeps its compiled condition.
	maxCachedConditions = 64
	noTime              = -1
)

// Range is the consecutive ticks of one agent from From to To, inclusive.
type Range struct {
	Agent string `json:"agent"`
	From  int64  `json:"from"`
	To    int64  `json:"to"`
	// FromTime and ToTime are the wall-clock times of those two ticks, or zero.
	FromTime time.Time `json:"from_time,omitzero"`
	ToTime   time.Time `json:"to_time,omitzero"`
}

func selectTracks(r *replays.Recording, track int) (first, end int) {
	if track == AllTracks {
		return 0, len(r.Tracks())
	}
	return track, track + 1
}

var errStopped = errors.New("the caller has stopped the search")

// Find calls yield with each longest range of the ticks of track on which condition is known to be true, in order, until yield returns false.
// condition is an expression of the policy's language, and is true exactly where the same guard would be. It is not true under a policy in whose
// scope it is invalid, and if that is every policy the error is of type runtime.Problems.
// If r is truncated or damaged, Find yields the ranges before that point, and returns the error.
func Find(ctx context.Context, r *replays.Recording, track int, condition string, yield func(Range) bool) error {
	s := &search{text: condition, tracks: r.Tracks(), yield: yield, track: -1, conditions: map[*runtime.Policy]compiledCondition{}}
	scan := replays.Scan[*inputBatch]{NewCollector: s.newCollector, NeedsDecisions: s.needsDecisions, Consume: s.consumeBatch}
	scan.FirstTrack, scan.EndTrack = selectTracks(r, track)
	if err := s.checkCondition(r, scan.FirstTrack, scan.EndTrack); err != nil {
		return err
	}
	err := scan.Run(ctx, r)
	if errors.Is(err, errStopped) {
		return nil
	} else if ctx.Err() == nil {
		_ = s.closeRange() // there is nothing left to stop
	}
	return err
}

type compiledCondition struct {
	condition *runtime.Condition // nil if err is set
	err       error
}

// search is the state of one call of Find.
type search struct {
	text   string
	tracks []replays.Track
	yield  func(Range) bool

	conditionMutex sync.Mutex
	conditions     map[*runtime.Policy]compiledCondition
	batchPool      sync.Pool

	// Only the consumer accesses the fields below.
	track            int
	condition        *runtime.Condition
	matcher          *runtime.Matcher
	isInRange        bool
	from, to         int64
	fromTime, toTime int64 // in Unix nanoseconds, or noTime
}

func (s *search) compileCondition(policy *runtime.Policy) (*runtime.Condition, error) {
	s.conditionMutex.Lock()
	defer s.conditionMutex.Unlock()
	compiled, ok := s.conditions[policy]
	if !ok {
		if len(s.conditions) == maxCachedConditions {
			clear(s.conditions)
		}
		compiled.condition, compiled.err = policy.CompileCondition(s.text)
		s.conditions[policy] = compiled
	}
	return compiled.condition, compiled.err
}

func (s *search) needsDecisions(policy *runtime.Policy) bool {
	condition, err := s.compileCondition(policy)
	return err == nil && condition.NeedsDecisions()
}

// checkCondition fails unless the condition is valid under the first policy of one of the tracks, or under the last policy of the first.
func (s *search) checkCondition(r *replays.Recording, firstTrack, endTrack int) (firstErr error) {
	isValidAt := func(track int, tick int64) bool {
		player, err := r.Seek(track, tick)
		if player != nil {
			_, err = s.compileCondition(player.Agent().Policy())
		}
		firstErr = cmp.Or(firstErr, err)
		return err == nil
	}
	for track := firstTrack; track < endTrack; track++ {
		if isValidAt(track, 0) || track == firstTrack && isValidAt(track, s.tracks[track].End) {
			return nil
		}
	}
	return cmp.Or(firstErr, r.Fault())
}

// inputBatch holds the inputs of a condition on consecutive ticks.
type inputBatch struct {
	condition *runtime.Condition // nil if it is invalid under the ticks' policy
	firstTick int64
	// restartCount is the number of restarts directly before the first tick.
	restartCount int
	// values holds each tick's time, followed by its inputs.
	values []int64
}

// inputCollector copies the condition's inputs from the ticks of one segment.
type inputCollector struct {
	search       *search
	agent        *runtime.Agent
	emit         func(*inputBatch)
	policy       *runtime.Policy
	condition    *runtime.Condition
	batch        *inputBatch // nil until the next tick
	restartCount int
}

func (s *search) newCollector(agent *runtime.Agent, emit func(*inputBatch)) replays.Collector {
	return &inputCollector{search: s, agent: agent, emit: emit}
}

func (c *inputCollector) Event(event runtime.Event) {
	if event.Kind == runtime.RestartEvent {
		c.Flush()
		c.restartCount++
	}
}

func (c *inputCollector) Readings(*facts.Readings) {
	if policy := c.agent.Policy(); policy != c.policy {
		c.Flush()
		c.policy = policy
		c.condition, _ = c.search.compileCondition(policy) // an invalid condition matches no tick
	}
	if c.condition != nil {
		c.condition.ReportLanes(c.agent)
	}
}

func (c *inputCollector) Tick(d runtime.Decision) error {
	if c.batch == nil {
		c.startBatch(d.Tick())
	}
	unixNano := int64(noTime)
	if annotation := d.Annotation(); annotation != nil && annotation.HasTime {
		unixNano = annotation.UnixNano
	}
	c.batch.values = append(c.batch.values, unixNano)
	if c.condition != nil {
		c.batch.values = c.condition.AppendInputs(c.batch.values, d)
	}
	if len(c.batch.values) >= maxBatchValues {
		c.Flush()
	}
	return nil
}

func (c *inputCollector) startBatch(tick int64) {
	batch, ok := c.search.batchPool.Get().(*inputBatch)
	if !ok {
		batch = &inputBatch{}
	}
	*batch = inputBatch{condition: c.condition, firstTick: tick, restartCount: c.restartCount, values: batch.values[:0]}
	c.batch = batch
	c.restartCount = 0
}

func (c *inputCollector) Flush() {
	if c.batch != nil {
		c.emit(c.batch)
		c.batch = nil
	}
}

func (s *search) consumeBatch(track int, batch *inputBatch) error {
	defer s.batchPool.Put(batch)
	if track != s.track || batch.condition == nil {
		if err := s.closeRange(); err != nil {
			return err
		}
		s.track = track
		s.condition = nil
		s.matcher = nil
	}
	if batch.condition == nil {
		return nil
	}
	if batch.condition != s.condition {
		s.condition = batch.condition
		s.matcher = batch.condition.NewMatcher(s.matcher, batch.firstTick)
	}
	for range batch.restartCount {
		s.matcher.SkipGap()
	}
	for tick, values := batch.firstTick, batch.values; len(values) > 0; tick++ {
		unixNano := values[0]
		var isTrue bool
		isTrue, values = s.matcher.MatchTick(values[1:])
		if isTrue {
			s.extendRange(tick, unixNano)
		} else if s.isInRange && s.closeRange() != nil {
			return errStopped
		}
	}
	return nil
}

func (s *search) extendRange(tick, unixNano int64) {
	if !s.isInRange {
		s.isInRange = true
		s.from = tick
		s.fromTime = unixNano
	}
	s.to = tick
	s.toTime = unixNano
}

// closeRange yields the open range, if there is one.
func (s *search) closeRange() error {
	wasInRange := s.isInRange
	s.isInRange = false
	if wasInRange && !s.yield(Range{s.tracks[s.track].Name, s.from, s.to, convertTime(s.fromTime), convertTime(s.toTime)}) {
		return errStopped
	}
	return nil
}

func convertTime(unixNano int64) time.Time {
	if unixNano == noTime {
		return time.Time{}
	}
	return time.Unix(0, unixNano).UTC()
}
