// Package vda5050 is the MQTT dialect for VDA 5050 2.x vehicles.
// A vehicle's state becomes facts, and decisions become orders and instant actions. See docs/vda5050.md.
package vda5050

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/runtime"
)

// Config is the [vda5050] table of a mapping file.
type Config struct {
	Interface         string        `toml:"interface"`
	Manufacturer      string        `toml:"manufacturer"`
	Version           string        `toml:"version"`
	PollInterval      mqtt.Duration `toml:"poll"`
	RetryInterval     mqtt.Duration `toml:"retry"`
	CheckTime         bool          `toml:"check_time"`
	ReleasedEdgeCount int           `toml:"ahead"`

	Layout
	Actions map[string]Action `toml:"actions"`
	Facts   mapping.Fields    `toml:"facts"`
}

// Action maps an action of the policy to an action of the vehicle.
type Action struct {
	Type       string         `toml:"type"`
	Blocking   string         `toml:"blocking"`
	Parameters map[string]any `toml:"parameters"`
}

// The parameter and hole names that have a special meaning.
const (
	toParam    = "to"
	speedParam = "speed"
	avoidHole  = "avoid"
)

const maxReleasedEdges = 1_000_000

// The indexes in the result of ListSources. The later sources are those of version 3.
const (
	stateSource = iota
	connectionSource
)

type dialect struct {
	Config
	routeGraph *routeGraph
	traffic    *trafficTable
	// releasableNodeIDs is sorted. It is empty if no action of the policy drives.
	releasableNodeIDs []string
	// placeNodes holds the nodes that the fact "place" can name.
	placeNodes        []*node
	standardFactNames []string // the standard facts that the policy declares
}

// NewDialect validates c against policy, and returns its dialect.
func (c Config) NewDialect(policy *runtime.Policy) (mqtt.Dialect, error) {
	c.Interface, c.Version, c.ReleasedEdgeCount = cmp.Or(c.Interface, "uagv"), cmp.Or(c.Version, "2.0.0"), cmp.Or(c.ReleasedEdgeCount, 2)
	c.PollInterval.Duration, c.RetryInterval.Duration = c.PollInterval.OrDefault(time.Second), c.RetryInterval.OrDefault(time.Second)
	switch nameErr := cmp.Or(mqtt.ValidateName(c.Interface), mqtt.ValidateName(c.Manufacturer)); {
	case nameErr != nil:
		return nil, fmt.Errorf("vda5050.manufacturer and vda5050.interface are levels of the vehicles' topics: %w", nameErr)
	case !strings.HasPrefix(c.Version, "2."):
		return nil, fmt.Errorf(`vda5050.version must be 2.x, such as "2.1.0", and not %q`, c.Version)
	case c.ReleasedEdgeCount < 0 || c.ReleasedEdgeCount > maxReleasedEdges:
		return nil, fmt.Errorf("vda5050.ahead must be from 1 to %d", maxReleasedEdges)
	}
	graph, err := c.buildGraph()
	if err != nil {
		return nil, err
	}
	d := &dialect{Config: c, routeGraph: graph, traffic: &trafficTable{graph: graph, locationTimeout: maxAttempts * c.RetryInterval.Duration}}
	if slices.ContainsFunc(policy.Program().Actions, func(a *core.Action) bool { return core.Find(a.Params, toParam) != nil }) {
		d.releasableNodeIDs = slices.Sorted(maps.Keys(graph.nodesByID))
	}
	d.Actions = map[string]Action{}
	maps.Copy(d.Actions, c.Actions)
	return d, errors.Join(d.validateFacts(policy), d.validateActions(policy))
}

func (d *dialect) validateActions(policy *runtime.Policy) (err error) {
	program := policy.Program()
	for _, name := range slices.Sorted(maps.Keys(d.Actions)) {
		if _, itemErr := mqtt.FindAction(policy, name); itemErr != nil {
			err = errors.Join(err, fmt.Errorf("vda5050.actions: %w", itemErr))
		}
	}
	fallback := program.Fallback.Action.Name
	if actionType := d.Actions[fallback].Type; actionType != "" && actionType != startPause {
		err = errors.Join(err, fmt.Errorf("vda5050.actions.%s: the fallback always pauses the vehicle", fallback))
	}
	d.Actions[fallback] = Action{Type: startPause}
	for _, action := range program.Actions {
		if itemErr := d.validateAction(action); itemErr != nil {
			err = errors.Join(err, fmt.Errorf("the action %s: %w", action.Name, itemErr))
		}
	}
	for option := range program.Options {
		if a := option.Action; option.Goal.Lane != 0 && (core.Find(a.Params, toParam) != nil || d.Actions[a.Name].Type == startPause) {
			err = errors.Join(err, fmt.Errorf("%s runs alongside, so it can neither drive nor pause the vehicle", option.Path()))
		}
	}
	return err
}

func (d *dialect) validateAction(action *core.Action) error {
	mapping, destination, speed := d.Actions[action.Name], core.Find(action.Params, toParam), core.Find(action.Params, speedParam)
	switch {
	case !slices.Contains([]string{"", blockingNone, "SOFT", blockingHard}, mapping.Blocking):
		return fmt.Errorf("blocking is NONE, SOFT or HARD, not %q", mapping.Blocking)
	case !isEncodable(mapping.Parameters):
		return errors.New("its parameters cannot be encoded as JSON")
	case destination == nil && mapping.Type == "":
		return fmt.Errorf("give it a parameter %q to drive the vehicle, or a type under [vda5050.actions.%s]", toParam, action.Name)
	case destination == nil:
		return nil
	case speed != nil && speed.Type.Kind != core.Number:
		return fmt.Errorf("%s must be a number, in metres a second", speedParam)
	}
	_, err := d.routeGraph.resolveEnumNodes(destination)
	return err
}

func (d *dialect) getTopic(name string) mqtt.Topic {
	return d.getVersionedTopic(d.Interface, "v2", name)
}

func (d *dialect) getVersionedTopic(interfaceName, majorVersion, name string) mqtt.Topic {
	return mqtt.Topic(interfaceName + "/" + majorVersion + "/" + d.Manufacturer + "/{robot}/" + name)
}

func (d *dialect) ListSources() []mqtt.Source {
	state := mqtt.Source{Topic: d.getTopic("state"), Sequence: mapping.NewPath("headerId")}
	if d.CheckTime {
		state.Time = mapping.NewPath("timestamp")
	}
	sources := []mqtt.Source{stateSource: state, connectionSource: {Topic: d.getTopic("connection"), IsNotification: true}}
	// A 3.x vehicle publishes on other topics. Without these subscriptions it would get no refusal.
	for _, interfaceName := range slices.Compact([]string{d.Interface, "vda5050"}) {
		sources = append(sources, mqtt.Source{Topic: d.getVersionedTopic(interfaceName, "v3", "state"), IsNotification: true, IsOptional: true})
	}
	return sources
}

func (d *dialect) ListCommandTopics() []mqtt.Topic {
	return []mqtt.Topic{d.getTopic(orderTopic), d.getTopic(instantActionsTopic)}
}

func (d *dialect) GetSilenceTimeout() time.Duration { return 3 * d.PollInterval.Duration }

func (d *dialect) NewAdapter(robot mqtt.RobotContext) mqtt.Adapter {
	v := &vehicle{dialect: d, RobotContext: robot, feeder: robot.NewFeeder(), protocolVersion: d.Version, headerIDs: map[string]uint32{}}
	v.loadPauseMarker()
	d.traffic.updateEntry(v.Name, func(entry *trafficEntry) {
		v.reservations = reservationTracker{current: entry.reservation, saved: entry.reservation}
	})
	return v
}
