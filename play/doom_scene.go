package play

import (
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/sim/fighter"
)

const doomName = "doom"

var doomFormat = stored.Format{Name: "scene of DOOM", Version: 1}

// DoomScene is all that the viewer shows of DOOM, so viewing a recording needs no engine and no WAD.
type DoomScene struct {
	Name     string
	Lines    []DoomLine
	Player   DoomActor
	Route    []DoomPoint
	Monsters []DoomActor
}

// DoomPoint is a position in map units. Y increases to the north.
type DoomPoint struct{ X, Y int32 }

// DoomLineKind selects the colour of a line.
type DoomLineKind uint8

// The kinds of line, in drawing order.
const (
	LedgeLine DoomLineKind = iota
	WallLine
	UsableLine // a door or a switch
	ExitLine
	DoomLineKindCount
)

// DoomLine is a line of the map.
type DoomLine struct {
	From, To DoomPoint
	Kind     DoomLineKind
}

// DoomActor is the player or a monster.
type DoomActor struct {
	ID       int       // as in the agent's facts
	Position DoomPoint `msgpack:"At"`
	Facing   int       // in degrees, anticlockwise from east
	Radius   int
	InSight  bool
}

// doomMotion is the change in one tick. A nil list is unchanged.
type doomMotion struct {
	Player   DoomActor
	Route    *[]DoomPoint
	Monsters *[]DoomActor
}

func (s *DoomScene) encode() replays.Scene {
	return replays.Scene{World: doomName, State: doomFormat.Encode(s)}
}

func decodeDoomScene(state []byte) (Scene, error) {
	var scene DoomScene
	if err := doomFormat.Decode(state, &scene); err != nil {
		return nil, err
	}
	return &scene, scene.checkLimits()
}

// TicksPerSecond implements Scene.
func (*DoomScene) TicksPerSecond() float64 { return fighter.TicksPerSecond }

func (s *DoomScene) applyMotion(data []byte) error {
	var motion doomMotion
	if err := stored.Unmarshal(data, &motion); err != nil {
		return err
	}
	s.Player = motion.Player
	if motion.Route != nil {
		s.Route = *motion.Route
	}
	if motion.Monsters != nil {
		s.Monsters = *motion.Monsters
	}
	return s.checkLimits()
}

func (s *DoomScene) checkLimits() error {
	if len(s.Lines) > MaxMapLines || max(len(s.Route), len(s.Monsters)) > MaxSceneItems {
		return errSceneTooLarge
	}
	return nil
}
