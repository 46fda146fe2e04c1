package main

// #include "internal.h"
import "C"

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"strings"
	"syscall"
	"unsafe"

	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

const (
	// maxBytes bounds a policy's source, a snapshot and a tick's JSON.
	maxBytes = 256 << 20
	// maxReadings bounds the readings of a tick, or those of one run of a packet.
	maxReadings = 1 << 24
)

//export bridle_compatible
func bridle_compatible(major, minor C.int) C.bool {
	return major == C.BRIDLE_VERSION_MAJOR && minor <= C.BRIDLE_VERSION_MINOR
}

// misuseError is a fault in the host's program, and internalError is one in the library.
type (
	misuseError   struct{ error }
	internalError struct{ error }
)

func newMisuseError(format string, args ...any) error {
	return misuseError{fmt.Errorf(format, args...)}
}

// callRecovering calls body and converts a panic to an error. A memory fault is a misuseError, since only a host's pointer can cause it.
func callRecovering(body func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = newMisuseError("the address %#x cannot be used: a pointer or a size is wrong", cause.Addr())
		default:
			err = internalError{fmt.Errorf("a bug in Bridle: %v\n%s", cause, debug.Stack())}
		}
	}()
	return body()
}

type errorReport struct {
	Status   C.bridle_status       `json:"status"`
	Message  string                `json:"message"`
	Problems runtime.Problems      `json:"problems,omitempty"`
	Refusal  *refusals.Refusal     `json:"refusal,omitempty"`
	Changes  *runtime.StateChanges `json:"changes,omitempty"`
	Errno    syscall.Errno         `json:"errno,omitempty"`
	Path     string                `json:"path,omitempty"`
}

// storeError stores err as the calling thread's last error, and returns its status. An exported function never changes thread.
func storeError(err error) C.bridle_status {
	f := errorReport{Status: C.BRIDLE_BAD_DATA, Message: strings.ReplaceAll(err.Error(), "\x00", "?")}
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		f.Path = file.Path
	}
	if refused, ok := errors.AsType[stateChangeError](err); ok {
		f.Changes = replaceNilLists(refused.changes)
	}
	if errors.Is(err, fs.ErrExist) {
		f.Errno = syscall.EEXIST
	}
	switch {
	case errors.As(err, new(internalError)):
		f.Status = C.BRIDLE_INTERNAL
	case errors.As(err, new(misuseError)):
		f.Status = C.BRIDLE_MISUSE
	case errors.As(err, &f.Problems):
		f.Status = C.BRIDLE_BAD_POLICY
	case errors.As(err, &f.Refusal):
		f.Status = C.BRIDLE_REFUSED
	case errors.As(err, &f.Errno) || f.Path != "":
		f.Status = C.BRIDLE_IO
	}
	C.bridle_store_error(C.CString(f.Message + "\x00" + string(runtime.Must(json.Marshal(f)))))
	return f.Status
}

// runExport stores the result of produce in out, and returns its status. If produce panics, out holds the zero value.
func runExport[T any](out *T, produce func() (T, error)) C.bridle_status {
	debug.SetPanicOnFault(true)
	err := callRecovering(func() (err error) {
		if out == nil {
			return newMisuseError("the pointer for the result is NULL")
		}
		*out = *new(T)
		*out, err = produce()
		return err
	})
	if err != nil {
		return storeError(err)
	}
	return C.BRIDLE_OK
}

func encodeJSON(value any) (*C.char, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, internalError{err}
	}
	return C.CString(string(text)), nil
}

func copyText(description string, text *C.const_char) (string, error) {
	if text == nil {
		return "", newMisuseError("%s is NULL", description)
	}
	return C.GoString(text), nil
}

// borrowArray returns the host's array as a slice, without copying. It is valid only during the current call.
func borrowArray[T any](description string, first *T, count, limit C.size_t) ([]T, error) {
	switch {
	case first == nil && count > 0:
		return nil, newMisuseError("the pointer to %s is NULL", description)
	case count > limit:
		return nil, newMisuseError("the size of %s is %d, above the limit of %d", description, count, limit)
	}
	return unsafe.Slice(first, count), nil
}

// borrowText is borrowArray for a NUL-terminated string.
func borrowText(text *byte) []byte {
	size := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), size)) != 0 {
		size++
	}
	return unsafe.Slice(text, size)
}

// cArray is an array in C memory, which the host may read after a call returns, unlike Go memory.
type cArray[T any] struct{ items []T }

// reserve ensures a capacity of count items. It may discard the current contents.
func (a *cArray[T]) reserve(count int) {
	if count > len(a.items) {
		a.free()
		a.items = unsafe.Slice((*T)(C.malloc(C.size_t(count)*C.size_t(unsafe.Sizeof(*new(T))))), count)
		// The write barrier reads each pointer that is overwritten, so the memory must be zeroed.
		C.memset(unsafe.Pointer(&a.items[0]), 0, C.size_t(count)*C.size_t(unsafe.Sizeof(a.items[0])))
	}
}

func (a *cArray[T]) free() {
	C.free(unsafe.Pointer(unsafe.SliceData(a.items)))
	a.items = nil
}
