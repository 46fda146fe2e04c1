package warehouse

// Intent is what a robot's policy chose on one tick.
type Intent struct {
	Action Action
	Place  int   // the ID of the place to drive to, or of the parcel to lift
	Speed  int   // centimetres a second
	Ring   bool  // avoid the centre zone, if that is possible
	Avoid  Zones // from the standing orders
}

// Action is an action of the policy.
type Action string

// The actions. Under the first four, the planner may move a robot aside for others.
const (
	Drive   Action = "drive"    // take the route to a place, and stay there
	Leave   Action = "leave"    // take the route out of the zones to avoid
	MakeWay Action = "make_way" // move away from people
	StandBy Action = "stand_by" // hold position
	Stop    Action = "stop"     // stay on this tile; the planner never moves it
	Lift    Action = "lift"     // pick up a parcel from this tile
	Unload  Action = "unload"   // put the parcel down, which delivers it if this is its dock
)

var actions = []Action{Drive, Leave, MakeWay, StandBy, Stop, Lift, Unload}

func (a Action) isMovement() bool { return a == Drive || a == Leave || a == MakeWay || a == StandBy }

// isMotorOn reports whether the robot has charge, and an intent that lets it move.
func (r *Robot) isMotorOn() bool {
	return r.Charge > 0 && r.Intent.Speed > 0 && r.Intent.Action.isMovement()
}

// parkedThresholdTicks is the number of ticks with the motor off after which routes avoid a robot.
const parkedThresholdTicks = 12

func (r *Robot) isParked() bool { return r.MotorOffTicks >= parkedThresholdTicks }
