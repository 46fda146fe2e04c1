// Package compiled is the evaluator that ticks use. It compiles the core's expressions to flat code over a Frame.
//
// A condition on single values does not branch. It becomes a few conjunctions, or terms, and each term is a bit.
// For each register, a table holds the terms that each of its values rules out, so one step for each register
// decides 64 conditions at once.
//
// The updates of state are branch programs, with short circuits, since a first test rules out most of them.
//
// The conditions on the objects of a list are evaluated together, in a pass. Each distinct comparison runs down one
// column, with AVX2 where the CPU has it, and gives a bit mask of the objects. Logic on those masks does the rest.
package compiled

import (
	"slices"
	"unsafe"

	"github.com/bridle/bridle/internal/lang/core"
)

// Register is the index of a value in a Frame. The first registers are the program's slots.
type Register = int

// Frame holds one agent's registers. It does no bounds checks: each Register must come from the Builder whose Layout made it.
type Frame struct{ first *int64 }

// Layout is the registers of a policy, with their initial values.
type Layout struct{ initial []int64 }

// Len returns the number of registers.
func (l Layout) Len() int { return len(l.initial) }

// NewFrame allocates a frame with the initial values.
func (l Layout) NewFrame() Frame { return Frame{unsafe.SliceData(slices.Clone(l.initial))} }

const registerSize = 8

func (f Frame) address(register Register) *int64 {
	return (*int64)(unsafe.Add(unsafe.Pointer(f.first), register*registerSize))
}

// Get returns the value of a register.
func (f Frame) Get(register Register) int64 { return *f.address(register) }

// Set writes a register.
func (f Frame) Set(register Register, v int64) { *f.address(register) = v }

// Slice returns count consecutive registers.
func (f Frame) Slice(first Register, count int) []int64 {
	return unsafe.Slice(f.address(first), count)
}

// Focus binds the variable of loop to the object at row.
func (f Frame) Focus(loop *core.Loop, row int) {
	width := len(loop.List.Fields)
	copy(f.Slice(loop.Cursor, width), f.Slice(loop.List.Slot+1+row*width, width))
}
