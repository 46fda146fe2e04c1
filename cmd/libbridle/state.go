package main

// #include "internal.h"
import "C"

import (
	"bytes"
	"cmp"

	"github.com/bridle/bridle/runtime"
)

// maxDiscardedNames bounds the names that one swap or restore may discard.
const maxDiscardedNames = 1 << 16

// stateChangeError is a failed swap or restore, with the history that it would have dropped or restarted.
type stateChangeError struct {
	error
	changes runtime.StateChanges
}

func (e stateChangeError) Unwrap() error { return e.error }

func copyDiscardedNames(first *C.const_string, count C.size_t) ([]string, error) {
	pointers, err := borrowArray("the names", first, count, maxDiscardedNames)
	names := make([]string, len(pointers))
	for i := 0; i < len(names) && err == nil; i++ {
		names[i], err = copyText("a name to discard", pointers[i])
	}
	return names, err
}

// encodeChanges returns changes as JSON that the host frees, or nil if the host passed NULL for out.
func encodeChanges(changes runtime.StateChanges, out **C.char) (*C.char, error) {
	if out == nil {
		return nil, nil
	}
	return encodeJSON(replaceNilLists(changes))
}

// replaceNilLists replaces nil lists, so that JSON has [] and not null.
func replaceNilLists(changes runtime.StateChanges) *runtime.StateChanges {
	return &runtime.StateChanges{Dropped: append([]string{}, changes.Dropped...), Restarted: append([]string{}, changes.Restarted...), OnlyChecked: changes.OnlyChecked}
}

//export bridle_snapshot
func bridle_snapshot(handle C.bridle_agent, out *C.pointer, size *C.size_t) C.bridle_status {
	return callOnAgent(handle, out, func(a *agent) (C.pointer, error) {
		if size == nil {
			return nil, newMisuseError("the pointer for the size is NULL")
		}
		snapshot := a.core.Snapshot()
		*size = C.size_t(len(snapshot))
		return C.pointer(C.CBytes(snapshot)), nil
	})
}

//export bridle_restore
func bridle_restore(handle C.bridle_policy, snapshot C.const_pointer, size C.size_t, out *C.bridle_agent) C.bridle_status {
	return bridle_restore_discarding(handle, snapshot, size, nil, 0, out, nil)
}

//export bridle_restore_discarding
func bridle_restore_discarding(handle C.bridle_policy, snapshot C.const_pointer, size C.size_t, firstName *C.const_string, nameCount C.size_t,
	out *C.bridle_agent, changesOut **C.char,
) C.bridle_status {
	return runExport(out, func() (none C.bridle_agent, _ error) {
		changesJSON := cmp.Or(changesOut, new(*C.char))
		*changesJSON = nil
		p, policyErr := findHandle[policy]("policy", handle.opaque)
		data, dataErr := borrowArray("the snapshot", (*byte)(snapshot), size, maxBytes)
		names, namesErr := copyDiscardedNames(firstName, nameCount)
		if err := cmp.Or(policyErr, dataErr, namesErr); err != nil {
			return none, err
		}
		core, changes, err := p.RestoreDiscarding(bytes.Clone(data), names...)
		if err != nil {
			return none, stateChangeError{err, changes}
		}
		*changesJSON, err = encodeChanges(changes, changesOut)
		if err != nil {
			return none, err
		}
		return newAgent(p, core), nil
	})
}

//export bridle_swap
func bridle_swap(handle C.bridle_agent, next C.bridle_policy) C.bridle_status {
	return bridle_swap_discarding(handle, next, nil, 0, nil)
}

//export bridle_swap_discarding
func bridle_swap_discarding(handle C.bridle_agent, next C.bridle_policy, firstName *C.const_string, nameCount C.size_t, changesOut **C.char) C.bridle_status {
	return callOnAgent(handle, cmp.Or(changesOut, new(*C.char)), func(a *agent) (*C.char, error) {
		p, policyErr := findHandle[policy]("policy", next.opaque)
		names, err := copyDiscardedNames(firstName, nameCount)
		err = cmp.Or(policyErr, err)
		if err == nil && a.memory != nil {
			// A swap drops the evidence that p has no choice for, so that evidence must be in the file first.
			err = a.memory.Save()
		}
		if err != nil {
			return nil, err
		}
		changes, err := a.core.SwapDiscarding(p.Policy, names...)
		if err != nil {
			return nil, stateChangeError{err, changes}
		}
		a.policy, a.hasDecision = p, false
		return encodeChanges(changes, changesOut)
	})
}

//export bridle_restart
func bridle_restart(handle C.bridle_agent, lastActivation C.int64_t) C.bridle_status {
	return runOnAgent(handle, func(a *agent) error {
		if lastActivation < 0 {
			return newMisuseError("last_activation is %d, and must not be negative", lastActivation)
		}
		a.core.Restart(int64(lastActivation))
		a.hasDecision = false
		return nil
	})
}
