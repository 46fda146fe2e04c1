package console

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/bridle/bridle/internal/fleetapi"
)

// stuckDelay is how long a robot has the fallback, with no order as its cause, before it is shown as stuck or idle.
const stuckDelay = time.Second

// robotStatus classifies a robot for the table. docs/console.md defines each value.
type robotStatus string

const (
	alertStatus   robotStatus = "alert"
	staleStatus   robotStatus = "stale"
	silentStatus  robotStatus = "silent"
	stuckStatus   robotStatus = "stuck"
	heldStatus    robotStatus = "held"
	idleStatus    robotStatus = "idle"
	waitingStatus robotStatus = "waiting"
	workingStatus robotStatus = "working"
)

type robot struct {
	state fleetapi.RobotState
	// causeStartTime is when state.Cause took its value.
	causeStartTime time.Time
	view           robotView
	version        int64
}

// robotView is a robot as a browser receives it. Times are in Unix milliseconds.
type robotView struct {
	Name       string         `json:"name"`
	Groups     []string       `json:"groups,omitempty"`
	Status     robotStatus    `json:"status"`
	StatusTime int64          `json:"since"`
	Goal       string         `json:"goal"`
	Action     string         `json:"action"`
	Reason     string         `json:"reason"`
	Refusals   []string       `json:"refusals,omitempty"`
	Standing   []standingView `json:"standing,omitempty"`
}

type standingView struct {
	Text    string `json:"text"`
	Issuer  string `json:"issuer"`
	Target  string `json:"target"`
	EndTime int64  `json:"ends,omitempty"`
}

func (f *Fleet) setRobotState(name string, state fleetapi.RobotState, isRetained bool, now time.Time) {
	r := f.robots[name]
	if r == nil {
		r = &robot{view: robotView{Name: name}}
		f.robots[name] = r
	}
	switch {
	case isRetained && state.Time.Before(now):
		r.causeStartTime = state.Time
	case r.causeStartTime.IsZero() || state.Cause != r.state.Cause:
		r.causeStartTime = now
	}
	r.state = state
	f.refreshRobot(r, now)
}

func (f *Fleet) removeRobot(name string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.robots[name] != nil {
		delete(f.robots, name)
		f.resetVersion = f.incrementVersion()
	}
}

func (f *Fleet) classifyRobot(r *robot, now time.Time) robotStatus {
	state := &r.state
	switch {
	case !f.isShareOnline(state.Share):
		return staleStatus
	case state.IsSilent:
		return silentStatus
	case state.Alert != "":
		return alertStatus
	case state.Cause == fleetapi.OrderCause:
		return heldStatus
	case state.Goal != nil && state.Reason == "":
		return workingStatus
	case state.Goal != nil || now.Sub(r.causeStartTime) < stuckDelay:
		return waitingStatus
	case state.Cause == fleetapi.NoGoalCause:
		return idleStatus
	}
	return stuckStatus
}

// refreshRobot rebuilds r.view. It allocates new slices, so a copy of the previous view stays valid.
func (f *Fleet) refreshRobot(r *robot, now time.Time) {
	state := &r.state
	view := robotView{
		Name: r.view.Name, Groups: f.groupsByRobot[r.view.Name], Action: state.Action,
		Status: f.classifyRobot(r, now), StatusTime: r.view.StatusTime,
	}
	switch {
	case view.Status == r.view.Status:
	case view.Status != staleStatus && state.Cause != "":
		view.StatusTime = r.causeStartTime.UnixMilli()
	default:
		view.StatusTime = now.UnixMilli()
	}
	view.Reason = formatReason(state, view.Status)
	if state.Goal != nil {
		view.Goal = *state.Goal
	}
	for _, refusal := range state.Refusals {
		view.Refusals = append(view.Refusals, refusal.Detail)
	}
	for _, order := range state.Standing {
		view.Standing = append(view.Standing, newStandingView(order, f.findOrderTarget(r, order)))
	}
	r.view = view
	r.version = f.incrementVersion()
}

func newStandingView(order fleetapi.StandingOrder, target string) standingView {
	view := standingView{Text: order.Text, Issuer: order.Issuer, Target: target}
	if !order.EndTime.IsZero() {
		view.EndTime = order.EndTime.UnixMilli()
	}
	return view
}

// formatReason returns the sentence that says why a robot stands still, or "".
func formatReason(state *fleetapi.RobotState, status robotStatus) string {
	switch {
	case status == staleStatus:
		return "Its state is unknown, because there is no link to its server, " + state.Share + "."
	case status == alertStatus:
		return state.Alert
	case state.Cause == fleetapi.WaitCause || state.Reason == "": // the sentence of a wait starts with a name
		return state.Reason
	}
	first, size := utf8.DecodeRuneInString(state.Reason)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(state.Reason[size:], ".") + "."
}

// findOrderTarget returns the widest target of a group order that equals order and binds r, or else the robot's name.
func (f *Fleet) findOrderTarget(r *robot, order fleetapi.StandingOrder) string {
	target, groups := r.view.Name, f.groupsByRobot[r.view.Name]
	isMember := func(group string) bool { return slices.Contains(groups, group) }
	for _, groupOrder := range f.getOrAddShare(r.state.Share).fleetState.Standing {
		isEqual := groupOrder.Text == order.Text && groupOrder.Issuer == order.Issuer && groupOrder.EndTime.IsZero() == order.EndTime.IsZero()
		switch {
		case !isEqual || slices.ContainsFunc(groupOrder.ExceptGroups, isMember):
		case groupOrder.Target == fleetapi.All:
			return fleetapi.All
		case isMember(groupOrder.Target):
			target = groupOrder.Target
		}
	}
	return target
}
