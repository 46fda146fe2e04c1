// Package mcap exports recordings as MCAP files, for Foxglove and PlotJuggler. docs/mcap.md lists the topics.
package mcap

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// libraryName is the header's library field. Its number is the version of the topics and schemas.
const libraryName = "bridle 2"

// Rate is a run's ticks per second, from which an export computes times that start at zero.
type Rate float64

// RecordedTimes exports the ticks' wall-clock times, in place of a rate.
const RecordedTimes Rate = 0

const minRate, maxRate = 0.001, 1_000_000

// Validate fails unless r is from minRate to maxRate.
func (r Rate) Validate() error {
	if r >= minRate && r <= maxRate {
		return nil
	}
	return fmt.Errorf("a rate is from %v to %d ticks a second, not %v", minRate, maxRate, r)
}

// Export writes track as MCAP to out. If the recording is truncated or damaged, it writes a complete file of the ticks
// before that point, and returns the error.
func Export(r *replays.Recording, track int, rate Rate, out io.Writer) (err error) {
	e := &exporter{rate: rate, topicVersions: map[string][]topicVersion{}, scenes: newSceneExporter()}
	if rate == RecordedTimes {
		span, err := r.TimeSpan(track)
		if err != nil {
			return err
		}
		e.logTime = uint64(span.Earliest.UnixNano())
	} else if err := rate.Validate(); err != nil {
		return err
	}
	f, err := newFileWriter(out)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.close()) }()
	e.file = f
	for d, err := range r.Decisions(track) {
		if err == nil {
			err = e.writeTick(d)
		}
		if err != nil || f.err != nil { // f.close returns f.err
			return err
		}
	}
	return nil
}

type exporter struct {
	file          *fileWriter
	rate          Rate
	topicVersions map[string][]topicVersion // by topic
	messageBuffer []byte
	knownFacts    []*core.Fact
	tick          int64
	logTime       uint64 // in nanoseconds
	scenes        *sceneExporter

	policy                                      *runtime.Policy
	facts, decision, orders, outcomes, refusals channelID
	actions                                     map[string]channelID
	variableGroups                              []*wire.VariableGroup
	variableChannels                            []channelID // one for each of variableGroups
}

// topicVersion is one schema of a topic, and its channel.
type topicVersion struct {
	schema  string
	channel channelID
}

// startTick sets the tick and the time of the next messages. A tick with no recorded time keeps that of the previous one.
func (e *exporter) startTick(d runtime.Decision) {
	e.tick = d.Tick()
	if e.rate != RecordedTimes {
		e.logTime = uint64(math.Round(float64(e.tick) * float64(time.Second) / float64(e.rate)))
	} else if recorded, ok := d.Time(); ok {
		e.logTime = uint64(recorded.UnixNano())
	}
}

// findOrAddChannel returns the channel of topic with the schema s. Viewers allow one schema per topic, so each further
// schema gets a topic with a version prefix.
func (e *exporter) findOrAddChannel(topic string, s schema) channelID {
	encoded, versions := runtime.Must(json.Marshal(s)), e.topicVersions[topic]
	if i := slices.IndexFunc(versions, func(v topicVersion) bool { return v.schema == string(encoded) }); i >= 0 {
		return versions[i].channel
	}
	name := topic
	if len(versions) > 0 {
		name = fmt.Sprintf("/v%d%s", len(versions)+1, topic)
	}
	c := e.file.addChannel(name, "bridle"+strings.ReplaceAll(name, "/", "."), encoded)
	e.topicVersions[topic] = append(versions, topicVersion{string(encoded), c})
	return c
}

func (e *exporter) setPolicy(policy *runtime.Policy) error {
	const fixedTopicCount = 8 + 2*(maxLayerTopics+1)
	previous, program := e.policy, policy.Program()
	e.policy = policy
	if previous != nil && previous.HasSameSources(policy) {
		return nil
	}
	if e.file.channelCount+fixedTopicCount+len(program.Actions) > math.MaxUint16 {
		return fmt.Errorf("tick %d would take the export past MCAP's limit of %d channels", e.tick, math.MaxUint16)
	}
	for _, file := range policy.Sources() {
		e.file.addTextAttachment(e.logTime, path.Base(file.Name), file.Text)
	}
	e.facts, e.decision = e.findOrAddChannel("/facts", factsSchema(program.Facts)), e.findOrAddChannel("/decision", decisionSchema)
	e.orders, e.outcomes = e.findOrAddChannel("/orders", eventSchema("status")), e.findOrAddChannel("/outcomes", eventSchema())
	e.refusals, e.actions = e.findOrAddChannel("/refusals", eventSchema("stage", "reason", "subject")), map[string]channelID{}
	for _, action := range program.Actions {
		e.actions[action.Name] = e.findOrAddChannel("/actions/"+action.Name, fieldsSchema(action.Params))
	}
	e.variableGroups = wire.ListVariableGroups(program)
	e.variableChannels = nil
	for _, group := range e.variableGroups {
		e.variableChannels = append(e.variableChannels, e.findOrAddChannel("/"+group.Name, fieldsSchema(group.Fields)))
	}
	return nil
}

func (e *exporter) writeTick(d runtime.Decision) error {
	e.startTick(d)
	if d.Policy() != e.policy {
		if err := e.setPolicy(d.Policy()); err != nil {
			return err
		}
	}
	e.writeFacts(d)
	e.writeVariables(d)
	for _, answer := range d.Orders() {
		e.writeJSON(e.orders, eventMessage{Tick: e.tick, Text: answer.Text, Status: string(answer.Status)})
	}
	for _, recorded := range d.Events() {
		if outcome := recorded.Outcome(); outcome != "" {
			e.writeJSON(e.outcomes, eventMessage{Tick: e.tick, Text: outcome})
		}
	}
	for _, r := range d.Refusals() {
		e.writeJSON(e.refusals, eventMessage{Tick: e.tick, Text: r.Cited(), Stage: string(r.Stage), Reason: string(r.Reason), Subject: r.Subject})
	}
	e.writeJSON(e.decision, newDecisionMessage(d))
	e.writeArgs(d.Command())
	for command := range d.Alongside() {
		e.writeArgs(command)
	}
	e.scenes.writeTick(e.file, e.logTime, d)
	return nil
}

func newDecisionMessage(d runtime.Decision) decisionMessage {
	main := d.Command()
	s := decisionMessage{
		Tick: d.Tick(), Goal: main.Goal, Option: main.Option, Action: main.Action,
		Alongside: []string{}, Admissible: append([]string{}, d.Admissible()...),
		Activation: main.Activation, Started: slices.AppendSeq([]int64{}, d.Started()), Halted: slices.AppendSeq([]int64{}, d.Halted()),
	}
	if goal := d.Policy().Program().Goal(main.Goal); goal != nil {
		s.GoalNumber = goal.Index + 1
	}
	if main.List != nil {
		s.Object = main.ObjectName()
	}
	for command := range d.Alongside() {
		s.Alongside = append(s.Alongside, command.Goal)
	}
	return s
}

// writeFacts omits unknown facts, because a schema cannot allow null.
func (e *exporter) writeFacts(d runtime.Decision) {
	e.knownFacts = e.knownFacts[:0]
	for _, fact := range e.policy.Program().Facts {
		if core.Known(d.Report()[fact.Slot]) {
			e.knownFacts = append(e.knownFacts, fact)
		}
	}
	e.messageBuffer = jsonline.AppendFacts(e.messageBuffer[:0], e.knownFacts, d.Report())
	e.writeMessage(e.facts, e.messageBuffer)
}

func (e *exporter) writeVariables(d runtime.Decision) {
	if e.variableGroups == nil {
		return
	}
	evaluator := d.Evaluator()
	for i, group := range e.variableGroups {
		e.messageBuffer = jsonline.AppendObject(e.messageBuffer[:0], group.Fields, group.ReadValues(evaluator))
		e.writeMessage(e.variableChannels[i], e.messageBuffer)
	}
}

func (e *exporter) writeArgs(command actuators.Command) {
	e.messageBuffer = wire.AppendArgs(e.messageBuffer[:0], command)
	e.writeMessage(e.actions[command.Action], e.messageBuffer)
}

func (e *exporter) writeJSON(c channelID, value any) {
	e.writeMessage(c, runtime.Must(json.Marshal(value)))
}

func (e *exporter) writeMessage(c channelID, message []byte) {
	e.file.addMessage(c, e.logTime, message)
}
