package fighter

// Intent is everything that the policy chose on one tick.
type Intent struct {
	Move   Move
	Object int // the ID of the supply, missile, enemy or trace that Move refers to

	Fire   bool // turn to Target, and shoot once aimed; a body fires only if this is set
	Target int

	Wield Weapon // the weapon to hold, or empty to keep the present one
}

// Move is an action of the policy that controls locomotion.
type Move string

// The moves. A body must not move under Wait or Stand.
const (
	Wait      Move = "wait"       // do nothing
	Stand     Move = "stand"      // face an enemy
	Brake     Move = "brake"      // face an enemy, and push against any momentum
	Fetch     Move = "fetch"      // take the route to a supply
	Sidestep  Move = "sidestep"   // leave a missile's path
	BackAway  Move = "back_away"  // increase the distance to an enemy
	Strafe    Move = "strafe"     // move across an enemy's line of fire
	TakeCover Move = "take_cover" // step out of the sight of enemies whose shots cannot be dodged
	CloseIn   Move = "close_in"   // take the route to an enemy
	Track     Move = "track"      // take the route to a trace
	Advance   Move = "advance"    // take the route to the exit, by its keys and switches
)
