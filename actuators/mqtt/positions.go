package mqtt

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/spell"
)

// PositionConfig names the numeric facts that hold a robot's coordinates.
type PositionConfig struct {
	X string `toml:"x"`
	Y string `toml:"y"`
}

// A Locator is an Adapter that gets its robot's position from its messages.
type Locator interface {
	GetPosition() (fleetapi.Position, bool)
}

// findFacts returns the facts for x and y. If c is empty, they are the facts with those names, or nil if program lacks either.
func (c PositionConfig) findFacts(program *core.Program) (coordinates []*core.Fact, err error) {
	for _, name := range []string{cmp.Or(c.X, "x"), cmp.Or(c.Y, "y")} {
		switch fact := program.Fact(name); {
		case fact != nil && !fact.IsList() && fact.Type.Kind == core.Number:
			coordinates = append(coordinates, fact)
		case c == PositionConfig{}:
			return nil, nil
		default:
			return nil, fmt.Errorf("position: the policy has no numeric fact %s; %s", name, spell.Hint(name, core.Names(program.Facts)))
		}
	}
	return coordinates, nil
}

// getPosition returns the position on the robot's last tick, if that is known. It is safe on any goroutine.
func (r *robot) getPosition() (fleetapi.Position, bool) {
	locator, isLocator := r.adapter.(Locator)
	coordinates := r.fleet.positionFacts
	if coordinates == nil && !isLocator {
		return fleetapi.Position{}, false
	}
	r.lockAgent()
	defer r.unlockAgent()
	if coordinates == nil {
		return locator.GetPosition()
	}
	var values [2]float64
	for i, fact := range coordinates {
		if !r.state.hasDecision || !core.Known(r.state.decision.Report()[fact.Slot]) {
			return fleetapi.Position{}, false
		}
		values[i] = float64(r.state.decision.Report()[fact.Slot]) / math.Pow10(fact.Type.Scale)
	}
	return fleetapi.Position{X: values[0], Y: values[1]}, true
}

// positionPublisher publishes a share's positions in one message, because they change on almost every tick.
type positionPublisher struct {
	lastTime      time.Time
	lastLink      *link
	lastPositions fleetapi.Positions
}

func (p *positionPublisher) publishIfDue(l *link, robots []*robot) {
	if time.Since(p.lastTime) < fleetapi.PositionInterval {
		return
	}
	p.lastTime = time.Now()
	positions := fleetapi.Positions{}
	for _, r := range robots {
		if position, isKnown := r.getPosition(); isKnown {
			positions[r.Name] = position
		}
	}
	isChanged := l != p.lastLink || !maps.Equal(positions, p.lastPositions)
	if isChanged && l.enqueueRetained(l.fleet.getShareTopic(fleetapi.PositionsTopic), mustMarshal(positions)) {
		p.lastLink, p.lastPositions = l, positions
	}
}
