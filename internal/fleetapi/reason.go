package fleetapi

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

// Cause classifies the reason why a robot stands still.
type Cause string

// The values of RobotState.Cause.
const (
	SilentCause    Cause = "silent"    // the tick had no report
	InvariantCause Cause = "invariant" // the chosen goal would have broken an invariant
	OrderCause     Cause = "order"     // an order removed a goal that the rules admit
	UnknownCause   Cause = "unknown"   // a goal depends on an unknown value
	NoGoalCause    Cause = "no_goal"   // every goal's guard is false
	GoalCause      Cause = "goal"      // the chosen goal has the fallback's action
	WaitCause      Cause = "wait"      // the robot's dialect holds it, for example behind another vehicle
)

// maxDetailCount bounds the length of a reason.
const maxDetailCount = 3

// NewRobotState returns the state of a reporting robot whose last tick was decision, without Share and Alert.
func NewRobotState(decision runtime.Decision, standing []orders.Standing, tickPeriod time.Duration, now time.Time) RobotState {
	state := RobotState{
		Action: decision.Command().Action, Refusals: decision.AppendRefusals(nil),
		Standing: ConvertStanding(standing, tickPeriod, now), Time: now.UTC(),
	}
	if state.Refusals == nil {
		state.Refusals = []refusals.Refusal{} // an array in JSON
	}
	if goal := decision.Goal(); goal != "" {
		state.Goal = &goal
	}
	switch {
	case state.Goal == nil:
		state.Cause, state.Reason = classifyFallback(decision.Explain())
	case IsStopped(decision):
		state.Cause, state.Reason = explainStoppingGoal(decision.Explain(), *state.Goal, state.Action)
	}
	return state
}

// IsStopped reports whether the main action of decision is the fallback's, whichever goal chose it.
func IsStopped(decision runtime.Decision) bool {
	return decision.Command().Action == decision.Policy().Program().Fallback.Action.Name
}

// explainStoppingGoal says why the goal goalName was chosen, with the fallback's action. It cites no values, which change on every tick.
func explainStoppingGoal(e *runtime.Explanation, goalName, action string) (cause Cause, reason string) {
	chosenIndex := slices.IndexFunc(e.Goals, func(goal runtime.GoalAccount) bool { return goal.Name == goalName })
	if details := listGoalDetails(e.Goals[:chosenIndex+1], refusals.Forbidden); details != nil {
		return OrderCause, "an order stops it: " + joinDetails(details)
	}
	reason = "the goal " + goalName + " chose " + action
	if guard := e.Goals[chosenIndex].Guard; guard != "" {
		reason += ", because " + strings.Join(strings.Fields(guard), " ")
	}
	return GoalCause, reason
}

// ConvertStanding returns standing with the time that each order has left at now. The result is not nil.
func ConvertStanding(standing []orders.Standing, tickPeriod time.Duration, now time.Time) []StandingOrder {
	converted := make([]StandingOrder, len(standing))
	for i, order := range standing {
		converted[i] = StandingOrder{Text: order.Text, Issuer: order.Issuer}
		if order.IsTimed() {
			// The next tick is one period away, and the order is in force until then.
			timeLeft := time.Duration(min(order.TicksLeft, int64(math.MaxInt64/tickPeriod)-1)+1) * tickPeriod
			converted[i].TicksLeft, converted[i].SecondsLeft, converted[i].EndTime = order.TicksLeft, timeLeft.Seconds(), now.Add(timeLeft).UTC()
		}
	}
	return converted
}

// classifyFallback returns why e chose the fallback, or zero values if it chose a goal.
func classifyFallback(e *runtime.Explanation) (cause Cause, reason string) {
	if len(e.Actions) == 0 || e.Actions[0].Goal != "" {
		return "", ""
	}
	var factDetails, citedFactDetails []string
	for _, refusal := range e.Refusals {
		if refusal.Stage == refusals.Facts && refusal.Subject == "" {
			return SilentCause, refusal.Detail
		} else if refusal.Stage == refusals.Facts {
			factDetails = append(factDetails, refusal.Detail)
			if isCitedAsUnknown(e.Goals, refusal.Subject) {
				citedFactDetails = append(citedFactDetails, refusal.Detail)
			}
		}
	}
	if details := listGoalDetails(e.Goals, refusals.InvariantFailed); details != nil {
		return InvariantCause, joinDetails(details)
	}
	if details := listGoalDetails(e.Goals, refusals.Forbidden); details != nil {
		return OrderCause, "an order stops it: " + joinDetails(details)
	}
	if details := listGoalDetails(e.Goals, refusals.NoEvidence); details != nil {
		if citedFactDetails != nil {
			details = citedFactDetails
		} else if factDetails != nil {
			details = factDetails
		}
		return UnknownCause, "a value that it needs is unknown: " + joinDetails(details)
	}
	if details := listGoalDetails(e.Goals, refusals.GuardFalse); details != nil {
		return NoGoalCause, "no goal applies: " + joinDetails(details)
	}
	return NoGoalCause, "no goal applies"
}

// isCitedAsUnknown reports whether a main goal has a refusal for lack of evidence that cites the fact factName.
func isCitedAsUnknown(goals []runtime.GoalAccount, factName string) bool {
	isFact := func(value refusals.Reading) bool { return value.Name == factName }
	for _, goal := range goals {
		for _, refusal := range goal.Refusals {
			// A condition that is only the fact has no Values.
			isCited := refusal.Detail == factName+" is unknown" || slices.ContainsFunc(refusal.Values, isFact)
			if isCited && !goal.Alongside && refusal.Reason == refusals.NoEvidence {
				return true
			}
		}
	}
	return false
}

// listGoalDetails returns the distinct details of the main goals' refusals that have reason.
func listGoalDetails(goals []runtime.GoalAccount, reason refusals.Reason) (details []string) {
	for _, goal := range goals {
		for _, refusal := range goal.Refusals {
			// An unknown operand is not a cause if another operand of the same guard is false.
			isIrrelevant := reason == refusals.NoEvidence && slices.ContainsFunc(goal.Refusals, func(other refusals.Refusal) bool {
				return other.Reason == refusals.GuardFalse && other.Subject == refusal.Subject
			})
			// An order removes an option. A whole goal is removed as a consequence of that, or because nothing demands it.
			isIrrelevant = isIrrelevant || reason == refusals.Forbidden && refusal.Subject == goal.Name
			if !goal.Alongside && refusal.Reason == reason && !isIrrelevant && !slices.Contains(details, refusal.Detail) {
				details = append(details, refusal.Detail)
			}
		}
	}
	return details
}

func joinDetails(details []string) string {
	if len(details) > maxDetailCount {
		details = append(details[:maxDetailCount], "and more")
	}
	return strings.Join(details, "; ")
}
