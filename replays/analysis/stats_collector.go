package analysis

import (
	"slices"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

// maxBatchChanges is the number of changes of goal at which a batch is emitted.
const maxBatchChanges = 1 << 14

// A goal number is one more than the goal's index in its policy. Zero is the fallback, or an idle alongside lane.
type goalChange struct {
	tick             int64
	lane, goalNumber int32
}

// admission is the first tick of a batch on which a goal is admissible.
type admission struct {
	tick                       int64
	goalNumber, mainGoalNumber int32
}

// choiceBatch describes consecutive ticks under one policy.
type choiceBatch struct {
	program            *core.Program
	firstTick, endTick int64
	// initialGoals holds the goal number of each lane on the first tick.
	initialGoals     []int32
	changes          []goalChange
	refusals         refusalCounter
	admissions       []admission
	unknownArguments []UnknownArgument
}

// choiceCollector collects the changes of goal and the refusals of one segment.
type choiceCollector struct {
	emit     func(*choiceBatch)
	newBatch func() *choiceBatch
	policy   *runtime.Policy
	batch    *choiceBatch // nil until the next tick
	goals    []int32      // the goal number of each lane on the last tick
	admitted goals.Set    // the goals in batch.admissions

	sampleInterval, nextSampleTick int64

	countsByID    []*RefusalCount // indexed by the IDs of Decision.AppendRefusalIDs, within the batch
	idBuffer      []int
	refusalBuffer []refusals.Refusal
}

func (c *choiceCollector) Event(runtime.Event) {}

func (c *choiceCollector) Readings(*facts.Readings) {}

func getGoalNumber(d runtime.Decision, lane int) int32 {
	return int32(d.GoalIndex(lane) + 1)
}

func (c *choiceCollector) Tick(d runtime.Decision) error {
	if c.batch == nil || d.Policy() != c.policy || len(c.batch.changes) >= maxBatchChanges {
		c.startBatch(d)
	}
	batch := c.batch
	for lane, previous := range c.goals {
		if number := getGoalNumber(d, lane); number != previous {
			batch.changes = append(batch.changes, goalChange{batch.endTick, int32(lane), number})
			c.goals[lane] = number
		}
	}
	for i, word := range d.Admitted() {
		if word&^c.admitted[i] != 0 {
			c.addAdmissions(d)
		}
	}
	if batch.endTick == c.nextSampleTick {
		batch.unknownArguments = countUnknownArguments(batch.unknownArguments, d)
		c.nextSampleTick += c.sampleInterval
	}
	batch.endTick++
	var isComplete bool
	c.idBuffer, isComplete = d.AppendRefusalIDs(c.idBuffer[:0])
	if !isComplete || len(c.idBuffer) > 0 {
		c.countRefusals(d, isComplete)
	}
	return nil
}

func (c *choiceCollector) startBatch(d runtime.Decision) {
	c.Flush()
	c.policy = d.Policy()
	c.goals = c.goals[:0]
	for lane := range c.policy.Program().Lanes {
		c.goals = append(c.goals, getGoalNumber(d, lane))
	}
	c.batch = c.newBatch()
	*c.batch = choiceBatch{program: c.policy.Program(), firstTick: d.Tick(), endTick: d.Tick(), initialGoals: slices.Clone(c.goals), changes: c.batch.changes[:0]}
	clear(c.countsByID)
	c.admitted = goals.NewSet(len(c.policy.Program().Goals))
	c.nextSampleTick = (d.Tick() + c.sampleInterval - 1) / c.sampleInterval * c.sampleInterval
}

// addAdmissions records the admissible goals of d that are new in the batch.
func (c *choiceCollector) addAdmissions(d runtime.Decision) {
	for index := range d.Admitted().All {
		if !c.admitted.Has(index) {
			c.admitted.Add(index)
			c.batch.admissions = append(c.batch.admissions, admission{d.Tick(), int32(index + 1), c.goals[0]})
		}
	}
}

// countRefusals counts the refusals of d. It formats them only if c.idBuffer is not complete, or has an ID that is new in the batch.
func (c *choiceCollector) countRefusals(d runtime.Decision, isComplete bool) {
	isKnown := isComplete
	for _, id := range c.idBuffer {
		isKnown = isKnown && id < len(c.countsByID) && c.countsByID[id] != nil
	}
	if isKnown {
		for _, id := range c.idBuffer {
			c.countsByID[id].Count++
		}
		return
	}
	c.refusalBuffer = d.AppendRefusals(c.refusalBuffer[:0])
	for i, r := range c.refusalBuffer {
		count := c.batch.refusals.add(RefusalCount{Stage: r.Stage, Reason: r.Reason, Subject: r.Subject, Count: 1, FirstTick: d.Tick(), Detail: r.Detail})
		if isComplete && len(c.idBuffer) == len(c.refusalBuffer) {
			id := c.idBuffer[i]
			c.countsByID = append(c.countsByID, make([]*RefusalCount, max(id+1-len(c.countsByID), 0))...)
			c.countsByID[id] = count
		}
	}
}

func (c *choiceCollector) Flush() {
	if c.batch != nil {
		c.emit(c.batch)
		c.batch = nil
	}
}

// maxRefusalKinds bounds the distinct refusals that are counted with their subjects, which may be operators' texts.
const maxRefusalKinds = 10_000

type refusalKey struct {
	stage   refusals.Stage
	reason  refusals.Reason
	subject string
}

// refusalCounter counts refusals by stage, reason and subject.
type refusalCounter struct {
	counts []*RefusalCount // in order of first occurrence
	byKey  map[refusalKey]*RefusalCount
}

// add adds added to the count with the same key, and returns that.
func (c *refusalCounter) add(added RefusalCount) *RefusalCount {
	key := refusalKey{added.Stage, added.Reason, added.Subject}
	count := c.byKey[key]
	if count == nil && len(c.counts) >= maxRefusalKinds {
		key.subject = ""
		count = c.byKey[key]
	}
	if count != nil {
		count.Count += added.Count
		return count
	}
	if c.byKey == nil {
		c.byKey = map[refusalKey]*RefusalCount{}
	}
	count = new(added)
	count.Subject = key.subject
	c.byKey[key] = count
	c.counts = append(c.counts, count)
	return count
}
