//go:build !purego

package facts

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasCopyKernel = cpu.X86.HasAVX2

// copyRunsAVX2 copies the runs from first to last, for at least one row. It reports whether every integer is in range.
//
//go:noescape
func copyRunsAVX2(to, from *byte, targetStride, sourceStride uintptr, rowCount int, first, last *byte) bool

// copyRuns copies the integers and the booleans of rowCount objects. If it returns false, copyColumns must do so.
func (c *listCopier) copyRuns(to, from unsafe.Pointer, rowCount int) bool {
	return hasCopyKernel && len(c.runs) > 0 && copyRunsAVX2((*byte)(to), (*byte)(from), uintptr(len(c.fields))*8, c.stride, rowCount,
		(*byte)(unsafe.Pointer(&c.runs[0])), (*byte)(unsafe.Pointer(&c.runs[len(c.runs)-1])))
}

// copyQuadsAVX2 is copyQuadsPortable. Its argument quads points to the slices integerQuads and booleanQuads.
//
//go:noescape
func copyQuadsAVX2(to, from, quads *byte) bool

func (c *scalarCopier) copyQuads(to, from unsafe.Pointer) bool {
	if hasCopyKernel {
		return copyQuadsAVX2((*byte)(to), (*byte)(from), (*byte)(unsafe.Pointer(&c.integerQuads)))
	}
	return c.copyQuadsPortable(to, from)
}
