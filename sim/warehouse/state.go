package warehouse

import (
	"fmt"

	"github.com/bridle/bridle/sim/grid"
)

// A tile is a metre wide, so TopSpeed is one tile a tick.
const (
	TicksPerSecond = 2
	TopSpeed       = 200 // centimetres a second
)

// None is the index of no robot, or of no place.
const None = -1

// State is the complete state of a world. Callers may read it, and must not modify it.
type State struct {
	Seed            uint64
	Tick            int
	Floor           *grid.Grid // the map's largest connected component
	Hazard          Zone       // the slippery zone, or empty. No fact reveals it.
	BatteryCapacity int        `msgpack:"Capacity"`

	Places []Place // the index of each is its ID
	Robots []Robot
	People []Person

	Collisions int
	Drops      int
	Events     []Event  // of the last tick
	RNG        grid.RNG `msgpack:"Dice"`
}

// PlaceKind classifies a Place.
type PlaceKind uint8

// The kinds of place.
const (
	Dock PlaceKind = iota
	Charger
	Parcel
)

// Place is a destination. A new parcel reuses the ID of the one that it replaces.
type Place struct {
	Kind   PlaceKind
	Tile   grid.Point // of a parcel on a robot: where it was lifted
	Holder int        // the robot that has claimed it or carries it, or None
	Dock   int        // where a parcel goes
	Lifted bool       // a parcel is on its holder
	Age    int        // ticks for which a parcel has gone unclaimed while a robot was idle
}

// Mover is the position of a robot or a person. A renderer interpolates from From to Tile during a tick.
type Mover struct {
	Tile    grid.Point
	From    grid.Point // its tile a tick ago
	Heading grid.Point // one of grid.CardinalSteps
}

func (m *Mover) moveTo(tile grid.Point) {
	m.From, m.Tile = m.Tile, tile
	if m.hasMoved() {
		m.Heading = grid.Point{X: tile.X - m.From.X, Y: tile.Y - m.From.Y}
	}
}

func (m *Mover) hasMoved() bool { return m.From != m.Tile }

// Robot is the state of one robot.
type Robot struct {
	Mover
	Intent     Intent // of the last tick
	Charge     int    // out of State.BatteryCapacity
	Charging   bool
	Cargo      int // the parcel on board, or None
	Claim      int // the parcel or charger that it is going to, or None
	Deliveries int

	SpeedAccumulator int `msgpack:"Run"` // the sum of its speeds since its last step; it steps when this reaches TopSpeed
	MotorOffTicks    int `msgpack:"Still"`
	TripTicks        int `msgpack:"Trip"` // since it started toward its goal; its priority in the planner
	LongestTripTicks int `msgpack:"LongestTrip"`
	Towing           int // the robot that it is leading out of a dead end, or None
}

// Person walks randomly, and never enters a tile with a robot on it.
type Person struct {
	Mover
	WaitTicks int `msgpack:"Rest"` // until the next step
}

// BatteryPercent returns a robot's charge in percent.
func (s *State) BatteryPercent(robot int) int {
	return 100 * s.Robots[robot].Charge / s.BatteryCapacity
}

// Event is a notable change in one tick, for the run's log.
type Event struct {
	Kind  EventKind
	Robot int
}

// EventKind classifies an Event.
type EventKind string

// The kinds of event. Dropped and Collided are also reported to the agent as outcomes.
const (
	Lifted         EventKind = "lifted"
	Delivered      EventKind = "delivered"
	SetDown        EventKind = "set_down"
	Dropped        EventKind = "dropped"
	Collided       EventKind = "collided"
	BatteryEmptied EventKind = "flat"
)

var eventTexts = map[EventKind]string{
	Lifted: "lifted a parcel", Delivered: "delivered a parcel", SetDown: "set a parcel down",
	Dropped: "dropped a parcel", Collided: "had a collision", BatteryEmptied: "ran its battery flat",
}

// String describes the event, as in "robot 3 delivered a parcel".
func (e Event) String() string { return fmt.Sprintf("%s %s", RobotName(e.Robot), eventTexts[e.Kind]) }

// RobotName returns the display name of the robot at an index. Names are numbered from 1.
func RobotName(robot int) string { return fmt.Sprintf("robot %d", robot+1) }

// Summary is the score so far.
type Summary struct {
	Robots           int `json:"robots"`
	Deliveries       int `json:"deliveries"`
	Collisions       int `json:"collisions"`
	Drops            int `json:"drops"`
	FlatBatteries    int `json:"flat_batteries"`
	FewestDeliveries int `json:"fewest_deliveries"` // by any one robot
	LongestTrip      int `json:"longest_trip"`      // in ticks. In a gridlock it grows with the run.
}

// Summary returns the score so far.
func (s *State) Summary() Summary {
	summary := Summary{Robots: len(s.Robots), Collisions: s.Collisions, Drops: s.Drops, FewestDeliveries: s.Robots[0].Deliveries}
	for _, r := range s.Robots {
		summary.Deliveries += r.Deliveries
		summary.FewestDeliveries = min(summary.FewestDeliveries, r.Deliveries)
		summary.LongestTrip = max(summary.LongestTrip, r.LongestTripTicks)
		if r.Charge == 0 {
			summary.FlatBatteries++
		}
	}
	return summary
}

func (s *State) addEvent(kind EventKind, robot int) { s.Events = append(s.Events, Event{kind, robot}) }
