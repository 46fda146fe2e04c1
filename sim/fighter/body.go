// Package fighter is one policy for first-person combat, and the contract of
// the bodies that it drives. A body senses and moves. The policy chooses the
// goal, the target, the weapon and the tactic.
//
// Every body uses DOOM's units: a tick is 1/35 s, and a person is 32 wide.
package fighter

// TicksPerSecond is the tick rate of a body in real time.
const TicksPerSecond = 35

// A Body is a fighter in a world. Each tick calls Sense, then Act.
type Body interface {
	// Sense overwrites the report. It may reuse the report's slices.
	Sense(*Senses)
	// Act executes the intent, and advances the world by one tick.
	Act(Intent) (Result, error)
}

// Result is the effect of one tick.
type Result struct {
	Arrived bool    // the move is complete
	Blocked bool    // the move cannot be completed
	Hurt    bool    // the fighter took damage
	Outcome Outcome // empty while the game goes on
}

// Outcome is how a game ended.
type Outcome string

// A body reports Cleared or Died. The game loop sets the others.
const (
	Cleared Outcome = "cleared"
	Died    Outcome = "died"
	Timeout Outcome = "timeout"
	Stopped Outcome = "stopped"
)
