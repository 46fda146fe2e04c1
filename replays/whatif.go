package replays

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

const maxNotes = 100

// WhatIfOptions specifies how WhatIf modifies the recorded agent, before the tick From.
type WhatIfOptions struct {
	From   int64
	Policy *runtime.Policy // nil keeps the recorded policy, with its swaps
	Orders []string
	Issuer string // of Orders
	// MaxReportedChanges, unless it is 0, limits the calls of report. Further changes are only counted, which is faster.
	MaxReportedChanges int64
	// Params holds the params to set, by name. The recorded changes of those are left out.
	Params map[string]string
}

// Change is a range of ticks, from Tick to Last inclusive, on which the same choices differ.
type Change struct {
	Tick int64 `json:"tick"`
	Last int64 `json:"last"`
	// Before and After hold the recorded and the new actions on the first tick: the main one, then those alongside.
	Before []runtime.Choice `json:"before"`
	After  []runtime.Choice `json:"after"`
	Why    []string         `json:"why"`
}

// Comparison is the summary of the result of WhatIf.
type Comparison struct {
	Ticks       int64    `json:"ticks"`
	Changed     int64    `json:"changed"` // in ticks
	ChangeCount int64    `json:"stretches"`
	Notes       []string `json:"notes"` // on recorded input that the modified agent could not use
}

// WhatIf runs the recorded facts and events of track through a modified agent, and calls report with each Change.
// The facts stay as recorded, whatever the new decisions are. It stops at the first error from report.
func (r *Recording) WhatIf(track int, options WhatIfOptions, report func(Change) error) (summary Comparison, err error) {
	player, err := r.Seek(track, options.From)
	if errors.Is(err, io.EOF) || options.From < 0 || options.From >= max(r.index[track].End, 1) {
		_, err = r.At(track, options.From) // for its error, which names the recorded range
	}
	if err != nil {
		return summary, err
	}
	w := &whatIfRun{WhatIfOptions: options, summary: &summary, report: report}
	if err := w.createAgent(player.Agent()); err != nil {
		return summary, err
	}
	for w.reportErr == nil {
		recorded, err := player.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			w.flushChange()
			return summary, errors.Join(err, w.reportErr)
		}
		w.compareDecisions(recorded, w.replayTick(recorded, player.vector))
	}
	w.flushChange()
	return summary, w.reportErr
}

// The indexes of the arrays of whatIfRun.
const recordedSide, modifiedSide = 0, 1

type whatIfRun struct {
	WhatIfOptions
	agent              *runtime.Agent
	summary            *Comparison
	addedOrders        []orders.Standing // those of Orders that still stand
	translation        *facts.Translation
	translatedPolicies [2]*runtime.Policy
	hasDroppedEnding   bool

	report        func(Change) error
	reportErr     error
	currentChange *Change

	commands                         [2][]actuators.Command
	differences, previousDifferences [2][]commandKey
}

func (w *whatIfRun) createAgent(recorded *runtime.Agent) (err error) {
	w.agent = recorded.Branch()
	if w.Policy != nil {
		err = w.swapPolicy()
	}
	if err == nil {
		err = w.agent.SetParams(w.Params)
	}
	for i := 0; err == nil && i < len(w.Orders); i++ {
		err = w.agent.Submit(orders.Request{Text: w.Orders[i], Issuer: w.Issuer}).Err()
	}
	if err != nil {
		return err
	}
	recordedOrders := recorded.Standing()
	for _, order := range w.agent.Standing() {
		if !containsOrder(recordedOrders, order) {
			w.addedOrders = append(w.addedOrders, order)
		}
	}
	return nil
}

// swapPolicy swaps to w.Policy. It discards any history that does not carry over, and adds a note.
func (w *whatIfRun) swapPolicy() error {
	changes, err := w.agent.SwapDiscarding(w.Policy)
	if err != nil && changes.Names() != nil {
		changes, err = w.agent.SwapDiscarding(w.Policy, changes.Names()...)
	}
	if changes.Restarted != nil {
		w.addNotef("the recording has no history of %s before tick %d, which starts as after a gap", strings.Join(changes.Restarted, ", "), w.agent.Ticks())
	}
	return err
}

func containsOrder(standing []orders.Standing, order orders.Standing) bool {
	return slices.ContainsFunc(standing, func(s orders.Standing) bool { return s.Text == order.Text && s.Issuer == order.Issuer })
}

func (w *whatIfRun) addNotef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); len(w.summary.Notes) < maxNotes && !slices.Contains(w.summary.Notes, note) {
		w.summary.Notes = append(w.summary.Notes, note)
	}
}

// replayTick ticks the modified agent with the events of recorded, and with readings.
func (w *whatIfRun) replayTick(recorded runtime.Decision, readings []int64) runtime.Decision {
	w.replayEvents(recorded)
	if len(recorded.Answers()) > 0 && len(w.addedOrders) > 0 {
		w.noteCancelledOrders(recorded.Tick())
	}
	if policies := [2]*runtime.Policy{recorded.Policy(), w.agent.Policy()}; policies != w.translatedPolicies {
		var missing []string
		w.translation, missing = facts.NewTranslation(policies[recordedSide].Program(), policies[modifiedSide].Program())
		w.translatedPolicies = policies
		if missing != nil {
			w.addNotef("the recording has no readings of %s, which stay unknown", strings.Join(missing, ", "))
		}
	}
	w.translation.Copy(w.agent.Readings(), readings)
	decision := runtime.Must(w.agent.Tick())
	if len(decision.Orders()) > len(decision.Answers()) {
		w.addedOrders = slices.DeleteFunc(w.addedOrders, func(order orders.Standing) bool { return !containsOrder(decision.Standing(), order) })
	}
	return decision
}

func (w *whatIfRun) replayEvents(recorded runtime.Decision) {
	// Orders that took effect before the recording began have an answer and no event, and come first.
	answers := recorded.Answers()
	answerIndex := len(answers)
	for _, event := range recorded.Events() {
		if event.Kind == runtime.OrderEvent {
			answerIndex--
		}
	}
	for _, event := range recorded.Events() {
		var err error
		switch {
		case event.Kind == runtime.OrderEvent:
			if refusal := w.agent.Submit(event.Request()).Err(); answers[answerIndex].Refusal == nil {
				err = refusal
			}
			answerIndex++
		case event.Kind == runtime.DoneEvent || event.Kind == runtime.FailedEvent:
			err = w.replayEnding(event, recorded.Tick())
		case event.Kind == runtime.ParamEvent && w.Params[strings.Split(event.Text, "=")[0]] != "":
		case event.Kind != runtime.SwapEvent || w.Policy == nil:
			err = w.agent.Apply(event)
		}
		if err != nil {
			w.addNotef("at tick %d, a recorded event is now refused: %v", recorded.Tick(), err)
		}
	}
}

// replayEnding applies a recorded "done" or "failed" to the modified agent, if that ran the command that event ended.
func (w *whatIfRun) replayEnding(event runtime.Event, tick int64) error {
	if event.IsRefused {
		return nil
	}
	isEnded := func(c actuators.Command) bool { return c.Goal == event.EndedGoal }
	recorded, modified := slices.IndexFunc(w.commands[recordedSide], isEnded), slices.IndexFunc(w.commands[modifiedSide], isEnded)
	// On the first tick there are no commands to compare, and both agents have the same history.
	if recorded >= 0 && (modified < 0 || getCommandKey(w.commands[recordedSide][recorded]) != getCommandKey(w.commands[modifiedSide][modified])) {
		if !w.hasDroppedEnding {
			w.addNotef("at tick %d, the recorded outcome %q is of a command that is not running now, so it is left out, as are any like it", tick, event.Outcome())
		}
		w.hasDroppedEnding = true
		return nil
	}
	return w.agent.Apply(runtime.Event{Kind: event.Kind, Text: event.EndedGoal, Activation: runtime.LastChoice})
}

func (w *whatIfRun) noteCancelledOrders(tick int64) {
	standing := w.agent.Standing()
	w.addedOrders = slices.DeleteFunc(w.addedOrders, func(order orders.Standing) bool {
		isCancelled := !containsOrder(standing, order)
		if isCancelled {
			w.addNotef("at tick %d, a recorded order cancels or replaces %q", tick, order.Text)
		}
		return isCancelled
	})
}
