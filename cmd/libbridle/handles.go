package main

// #include "internal.h"
import "C"

import (
	"sync"
	"sync/atomic"
)

// Handle numbers are never reused, so a stale handle is not found.
var (
	handles    sync.Map
	lastHandle atomic.Uint64
)

func newHandle(value any) C.uint64_t {
	handle := lastHandle.Add(1)
	handles.Store(handle, value)
	return C.uint64_t(handle)
}

func findHandle[T any](description string, handle C.uint64_t) (*T, error) {
	value, _ := handles.Load(uint64(handle))
	if found, ok := value.(*T); ok {
		return found, nil
	}
	return nil, newInvalidHandleError(description)
}

func newInvalidHandleError(description string) error {
	return newMisuseError("the %s was freed, or never made", description)
}

func deleteHandle(handle C.uint64_t) { handles.Delete(uint64(handle)) }

// internTable maps each name to one value, for the lifetime of the process.
type internTable[T any] struct {
	sync.Mutex
	values map[string]T
	create func(name string, nameCount int) T
}

func (n *internTable[T]) intern(name string) T {
	n.Lock()
	defer n.Unlock()
	value, ok := n.values[name]
	if !ok {
		value = n.create(name, len(n.values))
		n.values[name] = value
	}
	return value
}

var (
	cNames = internTable[*C.char]{values: map[string]*C.char{}, create: func(name string, _ int) *C.char { return C.CString(name) }}
	// factHandles holds the fact handles, which start at 1.
	factHandles = internTable[int]{values: map[string]int{}, create: func(_ string, nameCount int) int { return nameCount + 1 }}
)
