package arena

import (
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

// Unit is one of DOOM's units as a length in a grid.Vec. A tile is 64 of them.
const Unit = grid.TileSize / 64

// State is the complete state of a world. Callers may read it, and must not modify it.
type State struct {
	Seed    uint64
	Tick    int
	Outcome fighter.Outcome

	Floor *grid.Grid // open wherever there is no wall, so also under a door
	Rooms []Room
	Doors []Door
	Exit  grid.Point

	Fighter     Fighter
	Enemies     []Enemy // including the dead ones
	Pickups     []Pickup
	Projectiles []Projectile
	Flashes     []Flash

	Events []Event  // of the last tick
	RNG    grid.RNG `msgpack:"Dice"`
	LastID int
}

// Room is a rectangle of floor, which may hold pillars.
type Room struct {
	Area      grid.Rect
	LockCount int `msgpack:"Locks"` // the locked doors between it and the start
}

// Colour pairs a key with its door.
type Colour string

// The colours.
const (
	Red    Colour = "red"
	Blue   Colour = "blue"
	Yellow Colour = "yellow"
)

// DoorOpenTicks is the number of ticks that a door takes to open.
const DoorOpenTicks = 12

// Door opens when an actor is near. It blocks its tile until it is fully open.
type Door struct {
	Tile      grid.Point
	EastWest  bool   // the direction of travel through it
	Lock      Colour // empty if it needs no key
	Unlocked  bool
	OpenTicks int `msgpack:"Opening"` // from 0 (closed) to DoorOpenTicks
	HoldTicks int `msgpack:"Hold"`    // until it starts to close
}

// Actor is what the fighter and its enemies have in common.
type Actor struct {
	Position      grid.Vec
	Velocity      grid.Vec // the last tick's step
	Facing        grid.Angle
	Radius        int
	Health        int
	CooldownTicks int `msgpack:"Cooldown"` // until it can attack
	PainTicks     int `msgpack:"Pain"`     // until it recovers from a hit
	StrafeSide    int `msgpack:"Handed"`   // 1 or -1: the side to which it strafes and avoids other actors
}

// Fighter is the actor that the policy controls.
type Fighter struct {
	Actor
	Armour      int
	Weapon      fighter.Weapon
	Weapons     []fighter.Weapon
	Ammo        [ammoKindCount]int
	Keys        []Colour
	PickupCount int `msgpack:"Taken"` // excluding keys
	ShotCount   int `msgpack:"Shots"`

	RouteGoal   grid.Vec `msgpack:"Heading"` // valid while HasRoute is set
	HasRoute    bool     `msgpack:"Routed"`
	StuckTicks  int      `msgpack:"Stuck"`    // consecutive ticks on which a step failed
	StrafeTicks int      `msgpack:"Strafing"` // since StrafeSide last changed
}

// Enemy is a monster, alive while it has health.
type Enemy struct {
	Actor
	ID          int
	Kind        Species
	Awake       bool
	WindupTicks int `msgpack:"Windup"` // until the attack that it has begun
	DeathTick   int `msgpack:"DiedAt"`

	HasTrace     bool `msgpack:"Traced"` // the fighter saw it at LastSeen on LastSeenTick, and has not reached that position since
	LastSeen     grid.Vec
	LastSeenTick int `msgpack:"SeenAt"`
}

// Pickup is an item that lies on the floor.
type Pickup struct {
	ID       int
	Kind     Item
	Position grid.Vec
}

// Projectile moves in a straight line until it hits a wall or an opponent.
type Projectile struct {
	ID       int
	Weapon   fighter.Weapon // if the fighter fired it
	Thrower  Species        // if an enemy threw it
	Position grid.Vec
	Velocity grid.Vec
}

// FlashTicks is the lifetime of a Flash.
const FlashTicks = 6

// Flash is the visual effect of a bullet, a melee attack or an explosion. It does not affect the simulation.
type Flash struct {
	From, To grid.Vec // equal for an explosion
	Radius   int      // of an explosion
	Hostile  bool
	Hit      bool
	Age      int
}

// Event is a notable change in one tick, for the run's log.
type Event struct {
	Kind    EventKind
	Subject string // the item, species or colour
}

// EventKind classifies an Event.
type EventKind string

// The kinds of event.
const (
	FoundKey    EventKind = "key"
	FoundWeapon EventKind = "weapon"
	PickedUp    EventKind = "pickup"
	Unlocked    EventKind = "unlock"
	Killed      EventKind = "kill"
	Exited      EventKind = "exit"
	FighterDied EventKind = "death"
)

var eventPrefixes = map[EventKind]string{
	FoundKey: "picked up the ", FoundWeapon: "picked up the ", PickedUp: "picked up the ",
	Unlocked: "unlocked the ", Killed: "killed a ", Exited: "reached the ", FighterDied: "was killed by a ",
}

// String describes the event, as in "picked up the red key".
func (e Event) String() string { return eventPrefixes[e.Kind] + e.Subject }

// Summary is the score so far.
type Summary struct {
	Kills   int `json:"kills"`
	Enemies int `json:"enemies"`
	Keys    int `json:"keys"`
	Pickups int `json:"pickups"`
	Shots   int `json:"shots"`
	Health  int `json:"health"`
}

// Summary returns the score so far.
func (s *State) Summary() Summary {
	f := &s.Fighter
	summary := Summary{Enemies: len(s.Enemies), Keys: len(f.Keys), Pickups: f.PickupCount, Shots: f.ShotCount, Health: f.Health}
	for i := range s.Enemies {
		if !s.Enemies[i].IsAlive() {
			summary.Kills++
		}
	}
	return summary
}

// IsAlive reports whether the actor has health left.
func (a *Actor) IsAlive() bool { return a.Health > 0 }

func (s *State) newID() int {
	s.LastID++
	return s.LastID
}

func (s *State) addEvent(kind EventKind, subject string) {
	s.Events = append(s.Events, Event{kind, subject})
}
