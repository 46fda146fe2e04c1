package route

import (
	"slices"

	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/level"
)

// Action is what the player does at the end of a leg.
type Action uint8

// The actions.
const (
	Reach Action = iota // walk to the aim position, which crosses a line or collects an item
	Press
	Shoot
	Stay // remain in a sector that ends the map
	Kill // kill every monster of one type
)

// Trigger is a player action that changes the map. Lines with the same permanent effect share one Trigger.
type Trigger struct {
	Action      Action
	MonsterType int // editor number, for Kill

	special level.Special
	lines   []int32
	targets []int
	source  int
	key     *Key // the key to collect, or nil
	// isGate is true for a door or a lift that is activated during a route. Other triggers are plan steps.
	isGate bool
}

// Key is the position and colour of a key.
type Key struct {
	Position geometry.Vec
	Colour   level.Keys
}

var actionByActivation = map[level.Activation]Action{level.ByCrossing: Reach, level.BySwitch: Press,
	level.ByDoorUse: Press, level.ByShooting: Shoot}

func (m *navMesh) buildTriggers(keys []Key) {
	m.triggerByLine = slices.Repeat([]int32{noIndex}, len(m.Lines))
	for i, line := range m.Lines {
		special := level.LookupSpecial(line.Special)
		if special.Effect == level.NoEffect || special.Effect == level.Teleport {
			continue
		}
		trigger := Trigger{
			Action: actionByActivation[special.Activation], special: special, targets: m.TargetSectors(i), source: line.Front,
		}
		trigger.isGate = special.Effect.IsTemporary() || special.Activation == level.ByDoorUse && !m.isTooLowToEnter(&trigger)
		id := slices.IndexFunc(m.triggers, func(other Trigger) bool {
			return !trigger.isGate && other.special == special && slices.Equal(other.targets, trigger.targets)
		})
		if id < 0 {
			id, m.triggers = len(m.triggers), append(m.triggers, trigger)
		}
		m.triggerByLine[i], m.triggers[id].lines = int32(id), append(m.triggers[id].lines, int32(i))
	}
	for i := range keys {
		m.triggers = append(m.triggers, Trigger{key: &keys[i]})
	}
	for _, rule := range m.BossRules() {
		m.triggers = append(m.triggers, Trigger{Action: Kill, MonsterType: rule.Monster,
			special: level.Special{Effect: rule.Effect}, targets: m.TaggedSectors(rule.Tag)})
	}
	if slices.ContainsFunc(m.Live.Sectors, func(sector level.Sector) bool { return sector.EndsMap() }) {
		m.triggers = append(m.triggers, Trigger{Action: Stay, special: level.Special{Effect: level.Exit}})
	}
	m.markMovable()
}

// isTooLowToEnter reports whether door is lower than the player even when open. It may still conceal a switch.
func (m *navMesh) isTooLowToEnter(door *Trigger) bool {
	return slices.ContainsFunc(m.predictChanges(m.Live, door), func(change level.Change) bool {
		return change.Sector.OpenCeilingHeight()-change.Sector.Floor.Final < level.Height
	})
}

func (m *navMesh) markMovable() {
	sectorCount := len(m.Sectors)
	m.isMovable = make([]bool, sectorCount)
	m.isDoor = make([]bool, sectorCount)
	m.gatesBySector = make([][]int32, sectorCount)
	for i, sector := range m.Live.Sectors {
		m.isMovable[i] = sector.Moving
	}
	for id := range m.triggers {
		trigger := &m.triggers[id]
		for _, change := range m.predictChanges(m.Live, trigger) {
			m.isMovable[change.Index] = true
			if trigger.isGate {
				m.gatesBySector[change.Index] = append(m.gatesBySector[change.Index], int32(id))
				m.isDoor[change.Index] = m.isDoor[change.Index] || trigger.special.Effect != level.Lift
			}
		}
	}
}

func (m *navMesh) predictChanges(state *level.State, trigger *Trigger) []level.Change {
	return m.PredictChanges(state, trigger.special.Effect, trigger.targets, trigger.source)
}

// applyTrigger applies the permanent changes of the trigger at triggerIndex to state, and marks a single-use line as consumed.
func (m *navMesh) applyTrigger(state *level.State, triggerIndex, line int32) {
	trigger := &m.triggers[triggerIndex]
	if trigger.key != nil {
		state.Keys |= trigger.key.Colour
	}
	if line != noIndex && trigger.special.Once {
		if state.ConsumedLines[line] {
			return
		}
		state.ConsumedLines[line] = true
	}
	for _, change := range m.predictChanges(state, trigger) {
		state.Sectors[change.Index] = change.Sector
	}
}

// hasEffect reports whether trigger would change state.
func (m *navMesh) hasEffect(state *level.State, trigger *Trigger) bool {
	if trigger.key != nil {
		return state.Keys&trigger.key.Colour == 0
	}
	return trigger.special.Effect.IsExit() || slices.ContainsFunc(m.predictChanges(state, trigger), func(change level.Change) bool {
		previous := state.Sectors[change.Index]
		return change.Sector.Floor.Final != previous.Floor.Final || change.Sector.Ceiling.Final != previous.Ceiling.Final ||
			change.Sector.Floor.Perpetual != previous.Floor.Perpetual
	})
}
