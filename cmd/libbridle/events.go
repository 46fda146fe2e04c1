package main

// #include "internal.h"
import "C"

import (
	"cmp"
	"slices"

	"github.com/bridle/bridle/internal/spell"
)

//export bridle_order
func bridle_order(handle C.bridle_agent, text *C.const_char) C.bridle_status {
	return runWithText(handle, "the order", text, func(a *agent, text string) error { return a.core.Order(text).Err() })
}

//export bridle_order_from
func bridle_order_from(handle C.bridle_agent, issuer, text *C.const_char) C.bridle_status {
	return runWithText(handle, "the order", text, func(a *agent, text string) error {
		issuerName, err := copyText("the issuer", issuer)
		if err != nil {
			return err
		}
		return a.core.OrderFrom(issuerName, text).Err()
	})
}

//export bridle_override
func bridle_override(handle C.bridle_agent, supervisor, owner, text *C.const_char) C.bridle_status {
	return runWithText(handle, "the order", text, func(a *agent, text string) error {
		supervisorName, supervisorErr := copyText("the supervisor", supervisor)
		ownerName, ownerErr := copyText("the owner", owner)
		if err := cmp.Or(supervisorErr, ownerErr); err != nil {
			return err
		}
		return a.core.Override(supervisorName, ownerName, text).Err()
	})
}

//export bridle_standing_json
func bridle_standing_json(handle C.bridle_agent, out **C.char) C.bridle_status {
	return callOnAgent(handle, out, func(a *agent) (*C.char, error) {
		standing := []map[string]any{}
		for _, order := range a.core.Standing() {
			holes := map[string]string{}
			for _, hole := range order.Holes() {
				holes[hole.Name] = hole.Value
			}
			standing = append(standing, map[string]any{
				"text": order.Text, "issuer": order.Issuer, "holes": holes, "forbids": append([]string{}, order.Forbids()...), "demands": order.Demands(),
			})
			if order.IsTimed() {
				standing[len(standing)-1]["ticks_left"] = order.TicksLeft
			}
		}
		return encodeJSON(standing)
	})
}

//export bridle_outcome
func bridle_outcome(handle C.bridle_agent, name *C.const_char) C.bridle_status {
	return runWithOutcome(handle, name, func(a *agent, name string) { a.core.Outcome(name) })
}

//export bridle_outcome_of
func bridle_outcome_of(handle C.bridle_agent, activation C.int64_t, name *C.const_char) C.bridle_status {
	return runWithOutcome(handle, name, func(a *agent, name string) { a.core.OutcomeOf(int64(activation), name) })
}

// runWithOutcome calls report if name is one of the policy's outcomes.
func runWithOutcome(handle C.bridle_agent, name *C.const_char, report func(*agent, string)) C.bridle_status {
	return runWithText(handle, "the outcome", name, func(a *agent, name string) error {
		if known := a.policy.Outcomes(); !slices.Contains(known, name) {
			return newMisuseError("%s has no outcome %.80q; %s", a.policy.File(), name, spell.Hint(name, known))
		}
		report(a, name)
		return nil
	})
}

//export bridle_abstain
func bridle_abstain(handle C.bridle_agent, reason *C.const_char) C.bridle_status {
	return runOnAgent(handle, func(a *agent) error {
		// The agent abstains even if reason is NULL, since that is the safe result.
		text, err := copyText("the reason", reason)
		a.core.Abstain(text)
		return err
	})
}
