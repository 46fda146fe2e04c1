package main

// #include "internal.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/bridle/bridle/internal/wire"
)

// tick calls fill and decides. If fill fails, the decision is the fallback, as in "bridle run" for a malformed line.
func (a *agent) tick(fill func() error) error {
	a.readingWriter.reset(a.core.Readings(), a.policy.targets)
	tickErr := callRecovering(fill)
	if tickErr != nil {
		a.rejectInput(tickErr)
	}
	var err error
	a.lastDecision, err = a.core.Tick()
	if err != nil {
		tickErr = errors.Join(tickErr, err)
	}
	a.hasDecision = true
	return tickErr
}

// rejectInput makes every fact unknown, since the malformed input could have carried any, and abstains from the next tick.
func (a *agent) rejectInput(cause error) {
	for _, fact := range a.policy.Program().Facts {
		a.core.Readings().MarkUnreadable(fact)
	}
	a.core.Abstain(cause.Error())
}

var errConcurrentTick = newMisuseError("another thread is ticking the agent")

// callTick is callOnAgent for a tick. It rejects a concurrent tick, which would overwrite the other's decision.
func callTick[T any](handle C.bridle_agent, out *T, produce func(*agent) (T, error)) C.bridle_status {
	return runExport(out, func() (none T, _ error) {
		a, err := findHandle[agent]("agent", handle.opaque)
		if err != nil {
			return none, err
		}
		if a.isTicking.Swap(true) {
			return none, errConcurrentTick
		}
		defer a.isTicking.Store(false)
		return callLocked(a, produce)
	})
}

//export bridle_tick
func bridle_tick(handle C.bridle_agent, first *C.const_reading, count C.size_t, out **C.const_decision) C.bridle_status {
	return callTick(handle, out, func(a *agent) (*C.const_decision, error) {
		err := a.tick(func() error { return a.readingWriter.fillFromArray(first, count) })
		return a.view.writeDecision(a.policy, a.lastDecision), err
	})
}

//export bridle_tick_packet
func bridle_tick_packet(handle C.bridle_agent, packet C.const_pointer) (answer *C.const_char) {
	callTick(handle, &answer, func(a *agent) (*C.const_char, error) {
		if err := a.tick(func() error { return a.readingWriter.fillFromPacket(unsafe.Pointer(packet)) }); err != nil {
			return nil, err
		}
		a.lineBuffer = wire.AppendAnswer(append(wire.AppendArgs(a.lineBuffer[:0], a.lastDecision.Command()), '\n'), a.lastDecision, false)
		a.lineBuffer[len(a.lineBuffer)-1] = 0 // replaces the newline
		a.answer.reserve(cap(a.lineBuffer))
		copy(a.answer.items, a.lineBuffer)
		return (*C.const_char)(unsafe.Pointer(&a.answer.items[0])), nil
	})
	return answer
}

var errNoDecision = newMisuseError("there is no decision: the agent has not ticked since its creation, or its last swap, restart or bridle_remember")

//export bridle_decision_json
func bridle_decision_json(handle C.bridle_agent, out **C.char) C.bridle_status {
	return callOnAgent(handle, out, func(a *agent) (*C.char, error) {
		if !a.hasDecision {
			return nil, errNoDecision
		}
		a.lineBuffer = wire.AppendAnswer(a.lineBuffer[:0], a.lastDecision, false)
		return C.CString(string(a.lineBuffer[:len(a.lineBuffer)-1])), nil
	})
}

//export bridle_explain_json
func bridle_explain_json(handle C.bridle_agent, out **C.char) C.bridle_status {
	return callOnAgent(handle, out, func(a *agent) (*C.char, error) {
		if !a.hasDecision {
			return nil, errNoDecision
		}
		return encodeJSON(a.lastDecision.Explain())
	})
}

//export bridle_feed_json
func bridle_feed_json(handle C.bridle_agent, json *C.const_char, size C.size_t, warnings **C.char) C.bridle_status {
	return callOnAgent(handle, cmp.Or(warnings, new(*C.char)), func(a *agent) (*C.char, error) {
		if a.feeder == nil {
			a.feeder = wire.NewFeeder(a.core, func(warning string) { a.warnings = append(a.warnings, warning) })
		}
		a.warnings = a.warnings[:0]
		text, err := borrowArray("the JSON", (*byte)(unsafe.Pointer(json)), size, maxBytes)
		if err == nil {
			err = callRecovering(func() error { return a.feeder.Feed(text) })
		}
		if err != nil {
			err = fmt.Errorf("the facts cannot be read: %w", err)
			a.rejectInput(err)
		} else if warnings != nil && len(a.warnings) > 0 {
			return C.CString(strings.Join(a.warnings, "\n")), nil
		}
		return nil, err
	})
}
