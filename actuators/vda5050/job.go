package vda5050

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/actuators/mqtt"
)

// job is a command that was sent as a VDA 5050 order. The name distinguishes it from an operator's order.
type job struct {
	id               string // starts with commandKey
	commandKey, goal string
	activation       int64 // the command's latest, because a job outlasts a pause
	route            []*node
	sidingIndex      int     // as in routePlan
	action           *action // on the last node, or nil
	maxSpeed         float64 // the highest of any released edge; zero for no limit
	isAccepted       bool
	// initialActionCount is the state's instantActionCount when the order was accepted.
	initialActionCount int

	// These describe the last order message: its orderUpdateId, the indexes of its first and its last released node, its attempts, and the errors that preceded it.
	firstIndex, baseEndIndex int
	baseExtensionTime        time.Time // of the first attempt
	updateID                 int
	attemptCount             int
	sendTime                 time.Time
	priorErrors              []vehicleError
}

// getCommandKey identifies command by everything but a drive's speed, which can change within one job.
func getCommandKey(command actuators.Command) string {
	text := fmt.Sprint(command.Option, " ", command.Action, " ", command.Object)
	for i, param := range command.Params {
		if param.Name != speedParam || !command.Has(toParam) {
			text += " " + param.Type.Format(command.Values[i])
		}
	}
	return fmt.Sprintf("%s-%08x-", command.Goal, crc32.ChecksumIEEE([]byte(text)))
}

func getSpeed(command actuators.Command) float64 {
	if command.Has(speedParam) {
		return command.Float(speedParam)
	}
	return 0
}

func (v *vehicle) newJob(command actuators.Command, id string, route []*node) *job {
	j := &job{id: id, commandKey: getCommandKey(command), goal: command.Goal, activation: command.Activation, route: route, maxSpeed: getSpeed(command)}
	if v.Actions[command.Action].Type != "" {
		j.action = new(v.buildAction(command, id+"-"+command.Action, blockingHard))
	}
	return j
}

// listClosedNodes returns the nodes that standing orders name in a hole called "avoid".
func (v *vehicle) listClosedNodes() (nodes []*node) {
	for _, order := range v.Agent.Standing() {
		for _, hole := range order.Holes() {
			if n := v.routeGraph.nodesByName[hole.Value]; hole.Name == avoidHole && n != nil {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

// canKeepJob reports whether the vehicle's current order still executes command. Released edges are
// immutable, so a lower speed or a closed node requires a new order. So does clearing the action states.
func (v *vehicle) canKeepJob(command actuators.Command) bool {
	s := v.state
	if !command.Has(toParam) || !strings.HasPrefix(s.OrderID, getCommandKey(command)) {
		return false
	}
	if v.job == nil && len(s.NodeStates) == 0 && v.step.name != cancelOrder {
		// An earlier process sent this order, and only its action remains. Adopting it avoids interrupting a pick or a drop.
		v.job = v.newJob(command, s.OrderID, []*node{v.routeGraph.nodesByName[command.Enum(toParam)]})
		v.job.isAccepted = true
	}
	if v.job == nil || v.job.id != s.OrderID {
		return false
	}
	if len(s.NodeStates) == 0 {
		return true
	}
	closedNodes := v.listClosedNodes()
	return getSpeed(command) >= v.job.maxSpeed && s.instantActionCount-v.job.initialActionCount < pollBudget &&
		!slices.ContainsFunc(s.NodeStates, func(n nodeState) bool {
			return n.SequenceID > 0 && slices.Contains(closedNodes, v.routeGraph.nodesByID[n.NodeID])
		})
}

// advanceJob starts the job for command, or releases more of its route.
func (v *vehicle) advanceJob(tick mqtt.TickResult, command actuators.Command) {
	s := v.state
	if s.isBusy() {
		v.extendBase(tick, command)
		return
	}
	if tick.Time.Sub(v.lastFailureTime) < v.RetryInterval.Duration {
		return
	}
	position, err := v.getPosition()
	var route []*node
	if err == nil {
		route, err = v.routeGraph.findRoute(position, v.routeGraph.nodesByName[command.Enum(toParam)], v.listClosedNodes())
	}
	switch actionType := v.Actions[command.Action].Type; {
	case err != nil:
		v.job, v.lastFailureTime = nil, tick.Time
		v.reportOutcome(command.Goal, command.Activation, err)
	case len(route) == 1 && actionType == "":
		v.reportOutcome(command.Goal, command.Activation, nil)
	case len(route) == 1 && actionType == startCharging && s.BatteryState.Charging:
	default:
		v.startJob(tick, command, route)
	}
}

// startJob sends the first order message for command, as soon as the start of route or of a detour is available.
func (v *vehicle) startJob(tick mqtt.TickResult, command actuators.Command, route []*node) {
	plan, edgeCount, isGranted := v.claimRoute(planRequest{routePlan: routePlan{route: route}, edgeCount: v.ReleasedEdgeCount, isAtBaseEnd: true, now: tick.Time})
	switch {
	case !isGranted:
		return
	case v.state.BatteryState.Charging:
		v.sendStep(tick, stopCharging)
		return
	}
	j := v.newJob(command, getCommandKey(command)+generateID(), plan.route)
	j.sidingIndex, j.baseEndIndex = plan.sidingIndex, edgeCount
	if pending := v.job; pending != nil && pending.commandKey == j.commandKey && pending.maxSpeed == j.maxSpeed &&
		pending.baseEndIndex <= edgeCount && slices.Equal(pending.route[1:], plan.route[1:]) {
		j = pending // a retry keeps the order's ID and its base, so the vehicle cannot execute it twice
	}
	if v.beginStep(tick, j.id) {
		v.job = j
		v.sendJob(tick)
	}
}

// extendBase keeps ReleasedEdgeCount edges released ahead of the vehicle, if they are available. If Bridle stops, the vehicle stops after those.
func (v *vehicle) extendBase(tick mqtt.TickResult, command actuators.Command) {
	s, j := v.state, v.job
	if len(s.NodeStates) == 0 {
		return
	}
	// The remaining nodes give the progress, because lastNodeSequenceId may still belong to the previous order.
	passedIndex := max(s.NodeStates[0].SequenceID/2-1, 0)
	baseEndIndex := passedIndex
	for _, n := range s.NodeStates {
		if n.Released {
			baseEndIndex = max(baseEndIndex, n.SequenceID/2)
		}
	}
	stepName := j.id + "/" + strconv.Itoa(s.OrderUpdateID)
	if j.updateID > s.OrderUpdateID {
		// The vehicle may still receive the unconfirmed update, so a retry must have the same contents.
		if v.beginStep(tick, stepName) {
			v.sendJob(tick)
		}
		return
	}
	if baseEndIndex >= min(passedIndex+v.ReleasedEdgeCount, len(j.route)-1) {
		return
	}
	plan, edgeCount, isGranted := v.claimRoute(planRequest{
		routePlan: routePlan{j.route[baseEndIndex:], j.sidingIndex - baseEndIndex}, edgeCount: passedIndex + v.ReleasedEdgeCount - baseEndIndex,
		isAtBaseEnd: baseEndIndex == passedIndex, now: tick.Time,
	})
	if isGranted && v.beginStep(tick, stepName) {
		j.route, j.sidingIndex = slices.Concat(j.route[:baseEndIndex+1], plan.route[1:]), baseEndIndex+plan.sidingIndex
		j.maxSpeed = max(j.maxSpeed, getSpeed(command))
		j.updateID, j.firstIndex, j.baseEndIndex, j.attemptCount = s.OrderUpdateID+1, baseEndIndex, baseEndIndex+edgeCount, 0
		v.sendJob(tick)
	}
}

// sendJob reserves the base of the last order message of v.job, records an attempt at it, and sends it.
func (v *vehicle) sendJob(tick mqtt.TickResult) {
	j := v.job
	if !v.reserveBase(j, tick.Time) {
		return
	}
	if j.attemptCount == 0 {
		j.priorErrors, j.baseExtensionTime = v.state.Errors, tick.Time
	}
	j.attemptCount++
	j.sendTime = tick.Time
	v.sendOrder(tick, j, j.firstIndex, j.baseEndIndex)
}

// updateJob reports the job's outcome if it has ended in the current state.
func (v *vehicle) updateJob(now time.Time) {
	s, j := v.state, v.job
	if j == nil {
		return
	}
	isCurrent := s.OrderID == j.id
	if isCurrent && !j.isAccepted {
		j.isAccepted, j.initialActionCount = true, s.instantActionCount
	}
	failure := j.findRejection(s)
	switch {
	case failure == nil && (!j.isAccepted || isCurrent && s.isBusy()):
		return
	case !isCurrent || s.isBusy() || s.LastNodeID != j.route[len(j.route)-1].id:
		failure = cmp.Or(failure, s.findError("orderId", j.id), errors.New("the vehicle abandoned its order"))
	case j.action != nil && s.getActionStatus(j.action.ID) != statusFinished:
		failure = cmp.Or(s.findError("actionId", j.action.ID), errActionFailed)
	default:
		failure = nil
	}
	v.job = nil
	if failure != nil {
		v.lastFailureTime = now
	}
	v.reportOutcome(j.goal, j.activation, failure)
}

// rejectionErrorTypes lists the errors with which the standard has a vehicle reject an order.
var rejectionErrorTypes = []string{"validationError", "orderError", "orderUpdateError", "noRouteError"}

// findRejection returns the error with which s rejects the job's last order message, or nil. An error need not name the order,
// and stays listed until an order is accepted. So one that preceded the message counts only after maxAttempts.
func (j *job) findRejection(s *state) error {
	if j.attemptCount == 0 || s.OrderID == j.id && s.OrderUpdateID >= j.updateID {
		return nil
	}
	for _, e := range s.Errors {
		orderID, topic := e.getReference("orderId"), e.getReference("topic")
		namesMessage := orderID == j.id && (!j.isAccepted || e.getReference("orderUpdateId") == strconv.Itoa(j.updateID))
		isRejection := slices.Contains(rejectionErrorTypes, e.ErrorType) && (orderID == "" || orderID == j.id) && topic != instantActionsTopic
		if namesMessage || isRejection && (j.attemptCount >= maxAttempts || !slices.ContainsFunc(j.priorErrors, e.equals)) {
			return e
		}
	}
	return nil
}
