package analysis

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// FallbackName stands for the fallback among the names of goals.
const FallbackName = "fallback"

// maxExplainedOscillations bounds the oscillations whose cause is looked for, since each takes a seek.
const maxExplainedOscillations = 20

// Stats summarises the ticks of one or more agents.
type Stats struct {
	Agents int   `json:"agents"`
	Ticks  int64 `json:"ticks"`
	// Goals has every goal of the recorded policies, in file order.
	Goals    []GoalStats `json:"goals"`
	Fallback GoalStats   `json:"fallback"`
	NeverRan []string    `json:"never_ran"`
	// NeverChosen holds the goals of NeverRan that were admissible on some tick, apart from those on demand.
	NeverChosen []UnchosenGoal `json:"never_chosen"`
	// SampleInterval is the number of ticks from one check for UnknownArguments to the next.
	SampleInterval int64 `json:"sample_interval"`
	// UnknownArguments, Refusals and Oscillations are sorted by descending count.
	UnknownArguments []UnknownArgument `json:"unknown_arguments"`
	Refusals         []RefusalCount    `json:"refusals"`
	Oscillations     []Oscillation     `json:"oscillations"`
}

// GoalStats counts the ticks on which a goal ran, and its starts: those on which it had not run on the tick before.
type GoalStats struct {
	Name        string  `json:"name"`
	IsAlongside bool    `json:"alongside,omitempty"`
	Ticks       int64   `json:"ticks"`
	Share       float64 `json:"share"` // of all ticks, from 0 to 1
	Starts      int64   `json:"starts"`
	// MedianDuration is the median number of ticks from a start to the next tick without the goal, or to the end of the recording.
	MedianDuration float64 `json:"median_duration"`
}

// RefusalCount counts the refusals with one stage, reason and subject.
type RefusalCount struct {
	Stage   refusals.Stage  `json:"stage"`
	Reason  refusals.Reason `json:"reason"`
	Subject string          `json:"subject,omitempty"`
	Count   int64           `json:"count"`
	// Agent, FirstTick and Detail are those of the first.
	Agent     string `json:"agent"`
	FirstTick int64  `json:"first_tick"`
	Detail    string `json:"detail"`
}

// Oscillation counts the runs of three ticks whose main goals are A, B, A or B, A, B.
type Oscillation struct {
	// Goals holds A and B of the first run.
	Goals [2]string `json:"goals"`
	Count int64     `json:"count"`
	// Agent and FirstTick locate the middle tick of the first run, which Cause describes.
	Agent     string `json:"agent"`
	FirstTick int64  `json:"first_tick"`
	Cause

	track int
}

// ComputeStats summarises track, or AllTracks together. If r is truncated or damaged, it returns the
// statistics of the ticks before that point with the error.
func ComputeStats(ctx context.Context, r *replays.Recording, track int) (*Stats, error) {
	c := &statsCounter{tracks: r.Tracks(), track: -1, byName: map[string]*goalCounter{}}
	c.findOrAddGoal(FallbackName)
	scan := replays.Scan[*choiceBatch]{NewCollector: c.newCollector, Consume: c.consumeBatch}
	scan.FirstTrack, scan.EndTrack = selectTracks(r, track)
	c.sampleInterval = computeSampleInterval(c.tracks[scan.FirstTrack:scan.EndTrack])
	err := cmp.Or(scan.Run(ctx, r), r.Fault())
	c.finishTrack()
	stats := c.summarize()
	stats.Agents = scan.EndTrack - scan.FirstTrack
	for i := 0; i < min(len(stats.Oscillations), maxExplainedOscillations) && ctx.Err() == nil; i++ {
		var causeErr error
		stats.Oscillations[i].Cause, causeErr = findCause(r, &stats.Oscillations[i])
		err = cmp.Or(err, causeErr)
	}
	return stats, err
}

// shortDurationLimit is the duration below which a histogram uses an array, and not a map.
const shortDurationLimit = 64

// goalCounter accumulates the runs of the goals with one name.
type goalCounter struct {
	GoalStats
	index          int // in statsCounter.goals
	startTick      int64
	shortDurations [shortDurationLimit]int64
	// longDurations has fewer entries than the square root of twice the ticks.
	longDurations map[int64]int64
	// oscillations is indexed by the index of the other goal.
	oscillations   []*Oscillation
	firstAdmission *UnchosenGoal // nil until the goal is admissible
}

func (g *goalCounter) finishRun(endTick int64) {
	duration := endTick - g.startTick
	g.Ticks += duration
	g.Starts++
	if duration < shortDurationLimit {
		g.shortDurations[duration]++
	} else {
		g.longDurations[duration]++
	}
}

func (g *goalCounter) computeMedianDuration() float64 {
	counts := maps.Clone(g.longDurations)
	for duration, count := range g.shortDurations {
		counts[int64(duration)] = count
	}
	var sum, rank int64 // of the two middle durations, which are one if Starts is odd
	for _, duration := range slices.Sorted(maps.Keys(counts)) {
		for _, middleRank := range []int64{(g.Starts - 1) / 2, g.Starts / 2} {
			if rank <= middleRank && middleRank < rank+counts[duration] {
				sum += duration
			}
		}
		rank += counts[duration]
	}
	return float64(sum) / 2
}

// statsCounter is the state of one call of ComputeStats.
type statsCounter struct {
	tracks         []replays.Track
	batchPool      sync.Pool
	sampleInterval int64

	// Only the consumer accesses the fields below.
	tickCount        int64
	goals            []*goalCounter // the fallback first
	byName           map[string]*goalCounter
	refusals         refusalCounter
	unknownArguments []UnknownArgument
	oscillations     []*Oscillation

	track   int
	endTick int64
	// running holds the goal of each lane, or nil for an idle alongside lane.
	running []*goalCounter
	// previousMain is the main goal before running[0], or nil.
	previousMain *goalCounter
	byNumber     []*goalCounter // under the current batch's policy
}

func (c *statsCounter) newCollector(_ *runtime.Agent, emit func(*choiceBatch)) replays.Collector {
	return &choiceCollector{emit: emit, sampleInterval: c.sampleInterval, newBatch: func() *choiceBatch {
		if batch, ok := c.batchPool.Get().(*choiceBatch); ok {
			return batch
		}
		return &choiceBatch{}
	}}
}

func (c *statsCounter) findOrAddGoal(name string) *goalCounter {
	if c.byName[name] == nil {
		c.byName[name] = &goalCounter{GoalStats: GoalStats{Name: name}, index: len(c.goals), longDurations: map[int64]int64{}}
		c.goals = append(c.goals, c.byName[name])
	}
	return c.byName[name]
}

// getGoal returns the goal that has goalNumber in lane, or nil if the lane is idle.
func (c *statsCounter) getGoal(lane, goalNumber int32) *goalCounter {
	if lane > 0 && goalNumber == 0 {
		return nil
	}
	return c.byNumber[goalNumber]
}

func (c *statsCounter) consumeBatch(track int, batch *choiceBatch) error {
	defer c.batchPool.Put(batch)
	if track != c.track {
		c.finishTrack()
		c.track = track
	}
	c.byNumber = append(c.byNumber[:0], c.goals[0])
	for _, goal := range batch.program.Goals {
		counter := c.findOrAddGoal(goal.Name)
		counter.IsAlongside = goal.Lane != 0
		c.byNumber = append(c.byNumber, counter)
	}
	initial := make([]*goalCounter, len(batch.initialGoals))
	for lane, number := range batch.initialGoals {
		initial[lane] = c.getGoal(int32(lane), number)
	}
	c.replaceRunning(initial, batch.firstTick)
	for _, change := range batch.changes {
		previous, next := c.running[change.lane], c.getGoal(change.lane, change.goalNumber)
		if change.lane == 0 {
			c.countOscillation(next, change.tick)
		}
		if previous != nil {
			previous.finishRun(change.tick)
		}
		if next != nil {
			next.startTick = change.tick
		}
		c.running[change.lane] = next
	}
	for _, count := range batch.refusals.counts {
		count.Agent = c.tracks[track].Name
		c.refusals.add(*count)
	}
	for _, count := range batch.unknownArguments {
		count.Agent = c.tracks[track].Name
		c.unknownArguments = addUnknownArgument(c.unknownArguments, count)
	}
	for _, first := range batch.admissions {
		if goal := c.byNumber[first.goalNumber]; goal.firstAdmission == nil && !batch.program.Goals[first.goalNumber-1].OnDemand {
			goal.firstAdmission = &UnchosenGoal{goal.Name, c.tracks[track].Name, first.tick, c.byNumber[first.mainGoalNumber].Name}
		}
	}
	c.tickCount += batch.endTick - batch.firstTick
	c.endTick = batch.endTick
	return nil
}

// replaceRunning makes next the goals that run from tick on. A goal in both continues its run, even if a swap has moved it to another lane.
func (c *statsCounter) replaceRunning(next []*goalCounter, tick int64) {
	if len(next) > 0 && len(c.running) > 0 && next[0] != c.running[0] {
		c.countOscillation(next[0], tick)
	}
	for _, goal := range c.running {
		if goal != nil && !slices.Contains(next, goal) {
			goal.finishRun(tick)
		}
	}
	for _, goal := range next {
		if goal != nil && !slices.Contains(c.running, goal) {
			goal.startTick = tick
		}
	}
	c.running = next
}

func (c *statsCounter) finishTrack() {
	c.replaceRunning(nil, c.endTick)
	c.previousMain = nil
}

// countOscillation is called before the main goal changes to next on tick.
func (c *statsCounter) countOscillation(next *goalCounter, tick int64) {
	middle := c.running[0]
	isOscillation := next == c.previousMain && middle.startTick == tick-1
	c.previousMain = middle
	if !isOscillation {
		return
	}
	owner, otherIndex := c.goals[max(next.index, middle.index)], min(next.index, middle.index)
	if owner.oscillations == nil {
		owner.oscillations = make([]*Oscillation, owner.index)
	}
	if owner.oscillations[otherIndex] == nil {
		owner.oscillations[otherIndex] = &Oscillation{Goals: [2]string{next.Name, middle.Name}, Agent: c.tracks[c.track].Name, FirstTick: tick - 1, track: c.track}
		c.oscillations = append(c.oscillations, owner.oscillations[otherIndex])
	}
	owner.oscillations[otherIndex].Count++
}

func (c *statsCounter) summarize() *Stats {
	stats := &Stats{Ticks: c.tickCount, Goals: []GoalStats{}, NeverRan: []string{}, Refusals: []RefusalCount{}, Oscillations: []Oscillation{}}
	stats.NeverChosen = []UnchosenGoal{}
	stats.SampleInterval = c.sampleInterval
	stats.UnknownArguments = append([]UnknownArgument{}, c.unknownArguments...)
	slices.SortStableFunc(stats.UnknownArguments, func(a, b UnknownArgument) int { return cmp.Compare(b.Count, a.Count) })
	for _, goal := range c.goals {
		goal.Share = float64(goal.Ticks) / float64(max(c.tickCount, 1))
		goal.MedianDuration = goal.computeMedianDuration()
	}
	stats.Fallback = c.goals[0].GoalStats
	for _, goal := range c.goals[1:] {
		stats.Goals = append(stats.Goals, goal.GoalStats)
		if goal.Ticks == 0 {
			stats.NeverRan = append(stats.NeverRan, goal.Name)
		}
		if goal.Ticks == 0 && goal.firstAdmission != nil {
			stats.NeverChosen = append(stats.NeverChosen, *goal.firstAdmission)
		}
	}
	for _, count := range c.refusals.counts {
		stats.Refusals = append(stats.Refusals, *count)
	}
	for _, oscillation := range c.oscillations {
		stats.Oscillations = append(stats.Oscillations, *oscillation)
	}
	slices.SortStableFunc(stats.Refusals, func(a, b RefusalCount) int { return cmp.Compare(b.Count, a.Count) })
	slices.SortStableFunc(stats.Oscillations, func(a, b Oscillation) int { return cmp.Compare(b.Count, a.Count) })
	return stats
}
