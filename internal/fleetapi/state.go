package fleetapi

import (
	"time"

	"github.com/bridle/bridle/refusals"
)

// The values of Status.State.
const (
	Starting = "starting"
	Online   = "online"
	Offline  = "offline"
)

// HeartbeatInterval is the longest interval between two Status messages of a running process.
const HeartbeatInterval = 250 * time.Millisecond

// Status reports whether a process serves a share. It is also the heartbeat, and the last will.
type Status struct {
	State string `json:"state"`
	// Share has the form "2of3".
	Share     string        `json:"share"`
	ProcessID string        `json:"process"`
	StartTime time.Time     `json:"started"`
	Uptime    time.Duration `json:"uptime_ns,omitempty"`
	// Epoch increases with each change of the share count. The current shares are those with the highest.
	Epoch int64 `json:"epoch"`
}

// RobotState is published when one of its members changes, other than Time, the time left, and the values that a refusal cites.
type RobotState struct {
	// Goal is nil for the fallback.
	Goal     *string `json:"goal"`
	Action   string  `json:"action"`
	IsSilent bool    `json:"silent"`
	// Reason is one sentence that says why the robot stands still. It is empty while the robot executes a goal.
	Reason string `json:"reason,omitempty"`
	Cause  Cause  `json:"cause,omitempty"`
	// Alert is a condition that the robot's dialect reports for an operator's attention, such as a deadlock.
	Alert    string             `json:"alert,omitempty"`
	Refusals []refusals.Refusal `json:"refusals"`
	Standing []StandingOrder    `json:"standing"`
	Share    string             `json:"share"`
	Time     time.Time          `json:"time"`
}

// StandingOrder is an order in force.
type StandingOrder struct {
	Text   string `json:"text"`
	Issuer string `json:"issuer"`
	// TicksLeft and SecondsLeft are set for a timed order, as of the Time of the enclosing message. EndTime is their sum with it.
	TicksLeft   int64     `json:"ticks_left,omitempty"`
	SecondsLeft float64   `json:"seconds_left,omitempty"`
	EndTime     time.Time `json:"ends,omitzero"`
}

// GroupOrder is an order to a group or to All, which also binds the robots that join later.
type GroupOrder struct {
	StandingOrder
	Target string `json:"target"`
	// SentText is the order as its issuer wrote it, with any duration.
	SentText string `json:"sent"`
	// ExceptGroups lists the groups for which the order has been cancelled or replaced.
	ExceptGroups []string `json:"except,omitempty"`
	// Sequence orders the changes to a share's orders. It is close to the Unix time in microseconds.
	Sequence int64 `json:"sequence"`
}

// FleetState describes a share's configuration and its group orders. It is published on each connection, and on change.
type FleetState struct {
	Share       string              `json:"share"`
	Policy      string              `json:"policy"`
	TickSeconds float64             `json:"tick_seconds"`
	Phrases     []string            `json:"phrases"`
	Groups      map[string][]string `json:"groups"`
	Supervisors []string            `json:"supervisors"`
	Standing    []GroupOrder        `json:"standing"`
	// Sequence is that of the last change to Standing.
	Sequence int64     `json:"sequence"`
	Time     time.Time `json:"time"`
}

// Position is a robot's location, in the units of its facts.
type Position struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// PositionInterval is the shortest interval between two Positions messages of a share.
const PositionInterval = 500 * time.Millisecond

// Positions holds, by robot name, every known position in a share.
type Positions map[string]Position
