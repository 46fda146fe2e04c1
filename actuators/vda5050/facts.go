package vda5050

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/runtime"
)

const placeFact, atPlaceFact = "place", "at_place"

// standardFact computes one fact from a vehicle's state. getValue returns nil for unknown.
type standardFact struct {
	kind     core.Kind
	getValue func(*vehicle) any
}

func newBoolFact(getValue func(*state) bool) standardFact {
	return standardFact{core.Bool, func(v *vehicle) any { return getValue(v.state) }}
}

func newPositionFact(kind core.Kind, getValue func(v *vehicle, position r2.Vec) any) standardFact {
	return standardFact{kind, func(v *vehicle) any {
		if position, err := v.getPosition(); err == nil {
			return getValue(v, position)
		}
		return nil
	}}
}

// standardFacts holds the facts that need no entry in [vda5050.facts].
var standardFacts = map[string]standardFact{
	"battery":         {core.Number, func(v *vehicle) any { return v.state.BatteryState.BatteryCharge }},
	"errors":          {core.Number, func(v *vehicle) any { return len(v.state.Errors) }},
	"charging":        newBoolFact(func(s *state) bool { return s.BatteryState.Charging }),
	"driving":         newBoolFact(func(s *state) bool { return s.Driving }),
	"paused":          {core.Bool, func(v *vehicle) any { return v.state.Paused }},
	"busy":            newBoolFact((*state).isBusy),
	"automatic":       newBoolFact((*state).isAutomatic),
	"emergency_stop":  newBoolFact(func(s *state) bool { return s.SafetyState.EStop != "NONE" }),
	"field_violation": newBoolFact(func(s *state) bool { return s.SafetyState.FieldViolation }),
	"fatal_error": newBoolFact(func(s *state) bool {
		return slices.ContainsFunc(s.Errors, func(e vehicleError) bool { return e.ErrorLevel != "WARNING" })
	}),
	"loaded": {core.Bool, func(v *vehicle) any {
		if v.state.Loads == nil {
			return nil
		}
		return len(v.state.Loads) > 0
	}},
	"x":       newPositionFact(core.Number, func(_ *vehicle, position r2.Vec) any { return position.X }),
	"y":       newPositionFact(core.Number, func(_ *vehicle, position r2.Vec) any { return position.Y }),
	placeFact: newPositionFact(core.Member, func(v *vehicle, position r2.Vec) any { return findNearestNode(v.placeNodes, position).name }),
	atPlaceFact: newPositionFact(core.Bool, func(v *vehicle, position r2.Vec) any {
		// Without agvPosition, position is the last node, which a vehicle with edges left may have departed from.
		hasDeparted := v.state.AGVPosition == nil && (v.state.Driving || len(v.state.EdgeStates) > 0)
		return !hasDeparted && computeDistance(findNearestNode(v.placeNodes, position).position, position) <= v.routeGraph.tolerance
	}),
}

func (d *dialect) validateFacts(policy *runtime.Policy) error {
	err := d.Facts.Validate(policy.Program())
	for _, fact := range policy.Program().Facts {
		if itemErr := d.validateFact(policy.Program(), fact); itemErr != nil {
			err = errors.Join(err, fmt.Errorf("the fact %s: %w", fact.Name, itemErr))
		}
	}
	return err
}

func (d *dialect) validateFact(program *core.Program, fact *core.Fact) (err error) {
	definition, isStandard := standardFacts[fact.Name]
	switch isMapped := slices.Contains(d.Facts.ListNames(), fact.Name); {
	case !fact.Held && !fact.Event && fact.Fresh == 0:
		return errors.New("a vehicle does not report on every tick, so declare it held or fresh, or as an event")
	case isMapped:
		return nil
	case !isStandard:
		return fmt.Errorf("give its field under [vda5050.facts], or use a standard name; %s", spell.Hint(fact.Name, slices.Sorted(maps.Keys(standardFacts))))
	case fact.IsList() || fact.Type.Kind != definition.kind:
		return fmt.Errorf("it must be %s", map[core.Kind]string{core.Bool: "a bool", core.Number: "a number", core.Member: "an enum"}[definition.kind])
	case fact.Name == placeFact || fact.Name == atPlaceFact:
		declaration := program.Fact(placeFact)
		if declaration == nil {
			return errors.New("it needs the fact " + placeFact)
		}
		d.placeNodes, err = d.routeGraph.resolveEnumNodes(&declaration.Field)
	}
	d.standardFactNames = append(d.standardFactNames, fact.Name)
	return err
}

// setFacts sets every fact from payload. A state is a full snapshot, so an omitted field is unknown rather than held.
func (v *vehicle) setFacts(payload []byte) error {
	v.feeder.StartMessage()
	for _, name := range v.standardFactNames {
		v.feeder.SetJSON(name, mustMarshal(standardFacts[name].getValue(v)))
	}
	if v.mapper == nil {
		v.mapper = v.Facts.NewMapper(mapping.Options{Program: v.Agent.Policy().Program()})
	}
	return v.mapper.FeedMessage(payload, v.feeder, true)
}

// getPosition returns agvPosition, or the position of the last node if the state omits it.
func (v *vehicle) getPosition() (r2.Vec, error) {
	switch reported, lastNode := v.state.AGVPosition, v.routeGraph.nodesByID[v.state.LastNodeID]; {
	case reported == nil && lastNode != nil:
		return lastNode.position, nil
	case reported == nil || !reported.PositionInitialized:
		return r2.Vec{}, errors.New("the vehicle reports no initialized position")
	case reported.MapID != v.Map:
		return r2.Vec{}, fmt.Errorf("the vehicle is on the map %.80q, and the layout is of %q", reported.MapID, v.Map)
	default:
		return r2.Vec{X: reported.X, Y: reported.Y}, nil
	}
}

// GetPosition returns the vehicle's position on the layout's map, if its state gives one.
func (v *vehicle) GetPosition() (fleetapi.Position, bool) {
	if v.state == nil {
		return fleetapi.Position{}, false
	}
	position, err := v.getPosition()
	return fleetapi.Position{X: position.X, Y: position.Y}, err == nil
}
