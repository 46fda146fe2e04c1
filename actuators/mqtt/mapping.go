package mqtt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/runtime"
)

// Mapping binds plain JSON topics to a policy's facts and actions.
type Mapping struct {
	Readings []ReadingMapping `toml:"readings"`
	// Commands is the topic for whole decisions. Nil selects the default, and an empty topic disables it.
	Commands *Topic                   `toml:"commands"`
	Actions  map[string]ActionMapping `toml:"actions"`
}

// ReadingMapping is a topic that carries facts. If Facts is empty, its messages are the flat objects of "bridle run".
type ReadingMapping struct {
	Source
	Facts mapping.Fields `toml:"facts"`
}

// ActionMapping is the topic for one action. If Payload is empty, the arguments are sent as a JSON object.
type ActionMapping struct {
	Topic   Topic  `toml:"topic"`
	Payload string `toml:"payload"`

	template template
}

const (
	defaultReadingTopic Topic = "robots/{robot}/facts"
	defaultCommandTopic Topic = "robots/{robot}/command"
)

// FindAction returns the action of policy with the given name, or an error with a spelling hint.
func FindAction(policy *runtime.Policy, name string) (*core.Action, error) {
	actions := policy.Program().Actions
	if action := core.Find(actions, name); action != nil {
		return action, nil
	}
	return nil, fmt.Errorf("the policy has no action %s; %s", name, spell.Hint(name, core.Names(actions)))
}

// jsonDialect is the Dialect that a Mapping defines.
type jsonDialect struct {
	readings     []ReadingMapping
	commandTopic Topic
	actions      map[string]ActionMapping
}

// NewDialect validates m against policy, and returns its dialect.
func (m Mapping) NewDialect(policy *runtime.Policy) (Dialect, error) {
	d := &jsonDialect{readings: m.Readings, commandTopic: *cmp.Or(m.Commands, new(defaultCommandTopic)), actions: map[string]ActionMapping{}}
	if len(d.readings) == 0 {
		d.readings = []ReadingMapping{{Source: Source{Topic: defaultReadingTopic}}}
	}
	err := m.validateFacts(policy)
	for _, name := range slices.Sorted(maps.Keys(m.Actions)) {
		if actionErr := d.addAction(policy, name, m.Actions[name]); actionErr != nil {
			err = errors.Join(err, fmt.Errorf("actions.%s: %w", name, actionErr))
		}
	}
	for _, action := range policy.Program().Actions {
		switch _, isMapped := m.Actions[action.Name]; {
		case isMapped:
		case d.commandTopic == "":
			err = errors.Join(err, fmt.Errorf("with commands off, %s needs a topic: add [actions.%[1]s]", action.Name))
		case len(m.Actions) > 0 && action == policy.Program().Fallback.Action:
			err = errors.Join(err, fmt.Errorf("other actions have topics, so the fallback needs one to stop them: add [actions.%s]", action.Name))
		}
	}
	return d, err
}

// ListReadings returns each [[readings]] table of m.
func (m Mapping) ListReadings() (readings []mapping.Reading) {
	for _, reading := range m.Readings {
		readings = append(readings, mapping.Reading{Topic: string(reading.Topic), Facts: reading.Facts, Ordering: new(reading.getOrdering()), TriggersTick: reading.TriggersTick})
	}
	return readings
}

func (m Mapping) validateFacts(policy *runtime.Policy) (err error) {
	for _, reading := range m.Readings {
		err = errors.Join(err, reading.Facts.Validate(policy.Program()))
	}
	if len(m.Readings) == 0 {
		return nil
	}
	return errors.Join(err, mapping.CheckCoverage(policy.Program(), m.ListReadings()))
}

func (d *jsonDialect) addAction(policy *runtime.Policy, name string, target ActionMapping) error {
	action, err := FindAction(policy, name)
	if err == nil && target.Payload != "" {
		target.template, err = parseTemplate(target.Payload, action)
	}
	d.actions[name] = target
	return err
}

func (d *jsonDialect) ListSources() (sources []Source) {
	for _, reading := range d.readings {
		reading.FactNames = reading.Facts.ListNames()
		reading.AcceptsPlainText = reading.Facts.AcceptsPlainText()
		sources = append(sources, reading.Source)
	}
	return sources
}

func (d *jsonDialect) ListCommandTopics() (topics []Topic) {
	if d.commandTopic != "" {
		topics = append(topics, d.commandTopic)
	}
	for _, name := range slices.Sorted(maps.Keys(d.actions)) {
		topics = append(topics, d.actions[name].Topic)
	}
	return topics
}

func (d *jsonDialect) GetSilenceTimeout() time.Duration { return wire.DefaultSilenceTimeout }

func (d *jsonDialect) NewAdapter(robot RobotContext) Adapter {
	return &jsonAdapter{
		jsonDialect: d, RobotContext: robot, feeder: robot.NewFeeder(),
		robotCommandTopic: d.commandTopic.Expand(robot.Name), mappers: make([]*mapping.Mapper, len(d.readings)),
	}
}
