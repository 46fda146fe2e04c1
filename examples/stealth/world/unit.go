package world

import (
	"math"
	"strconv"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/runtime"
)

// Role is the kind of a unit, and the name of its policy.
type Role string

// The roles. The player is a Raider.
const (
	Guard   Role = "guard"
	Sniper  Role = "sniper"
	Captain Role = "captain"
	Ally    Role = "ally"
	Raider  Role = "raider"
)

// IsGuard reports whether r is on the side of the compound.
func (r Role) IsGuard() bool { return r != Ally && r != Raider }

// The physical properties of a unit. Lengths are in cells, and speeds in cells a second.
const (
	UnitRadius  = 0.3
	MaxHealth   = 100
	SneakSpeed  = 2.2 // a faster intruder's footsteps are audible
	RunSpeed    = 4.0
	maxTurnRate = 2.5 * math.Pi // radians a second
	strideSize  = 1.5
)

// Unit is a guard, an ally or the player.
type Unit struct {
	ID       int
	Role     Role
	Position Vector
	Heading  float64 // in radians
	Health   int
	Odometer float64 // the distance that the unit has moved

	// Agent decides for the unit. It is nil for a player at the keyboard.
	Agent *runtime.Agent
	// Params are the params that the level set on Agent.
	Params map[string]int
	// Facts is a guard's input on the last tick.
	Facts GuardFacts
	// Motion is the effect of the running main command.
	Motion Motion
	// Status is the result of the main command on the last tick.
	Status actuators.Status

	// Goal, Suspicion and IsAlarmed are copied from the last decision.
	Goal      string
	Suspicion int
	IsAlarmed bool

	pendingNoises []Noise
}

// Motion is what a unit's body does between two ticks.
type Motion struct {
	Action   string
	Gesture  string
	Target   Cell
	Speed    float64
	TurnRate float64 // radians a second
}

// Name returns the unit's name in recordings and in the overlay.
func (u *Unit) Name() string { return string(u.Role) + "-" + strconv.Itoa(u.ID) }

// IsAlive reports whether the unit has any health.
func (u *Unit) IsAlive() bool { return u.Health > 0 }

func (u *Unit) isLivingOpponentOf(other *Unit) bool {
	return u.IsAlive() && u.Role.IsGuard() != other.Role.IsGuard()
}

// GetViewCone returns the range of a guard's sight, and half of its angle in radians.
func (u *Unit) GetViewCone() (viewRange, halfAngle float64) {
	if u.Role == Sniper {
		return 12, 0.3
	}
	return 6.5, 0.7
}

func (u *Unit) turnToward(angle float64) {
	const maxTurn = maxTurnRate / StepsPerSecond
	u.Heading += max(-maxTurn, min(maxTurn, subtractAngles(angle, u.Heading)))
}

// applyMotion advances u by one step of its Motion.
func (w *World) applyMotion(u *Unit) {
	switch motion := u.Motion; motion.Action {
	case "move":
		if next, ok := w.paths.findNextCell(u.Position.Cell(), motion.Target); ok {
			offset := next.Centre().Sub(u.Position)
			w.walk(u, offset, min(motion.Speed, offset.Length()*StepsPerSecond))
		}
	case "face", "aim", "fire", "throw_stone":
		u.turnToward(motion.Target.Centre().Sub(u.Position).Angle())
	case "turn":
		u.Heading += motion.TurnRate / StepsPerSecond
	}
}

// walk moves u along direction for one step, and slides it along any solid cell.
func (w *World) walk(u *Unit, direction Vector, speed float64) {
	length := direction.Length()
	if length < 1e-6 {
		return
	}
	u.turnToward(direction.Angle())
	previous := u.Position
	u.Position = resolveCollisions(u.Position.Add(direction.Scale(speed / StepsPerSecond / length)))
	previousStride := int(u.Odometer / strideSize)
	u.Odometer += previous.DistanceTo(u.Position)
	if !u.Role.IsGuard() && speed > SneakSpeed && int(u.Odometer/strideSize) > previousStride {
		w.emitSound(Sound{Origin: u.Position, Subject: u.Position.Cell(), MaxRadius: footstepRadius})
	}
}

// resolveCollisions returns the position nearest to position at which a unit overlaps no solid cell.
func resolveCollisions(position Vector) Vector {
	centre := position.Cell()
	for index := range 9 {
		cell := Cell{centre.X + index%3 - 1, centre.Y + index/3 - 1}
		if !IsSolid(cell) {
			continue
		}
		x, y := float64(cell.X), float64(cell.Y)
		offset := position.Sub(Vector{max(x, min(x+1, position.X)), max(y, min(y+1, position.Y))})
		if distance := offset.Length(); distance > 0 && distance < UnitRadius {
			position = position.Add(offset.Scale(UnitRadius/distance - 1))
		}
	}
	return position
}

// separateUnits pushes overlapping units apart. The push is oblique, so that two who meet head-on pass each other.
func (w *World) separateUnits() {
	const stiffness, deflection = 0.25, 0.5
	for i, a := range w.Units {
		for _, b := range w.Units[:i] {
			offset := a.Position.Sub(b.Position)
			if overlap := 2*UnitRadius - offset.Length(); overlap > 0 && a.IsAlive() && b.IsAlive() {
				push := FromAngle(offset.Angle() + deflection).Scale(overlap * stiffness)
				a.Position, b.Position = resolveCollisions(a.Position.Add(push)), resolveCollisions(b.Position.Sub(push))
			}
		}
	}
}
