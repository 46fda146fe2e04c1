//go:build !purego

package compiled

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasCheckKernel = cpu.X86.HasAVX2

//go:noescape
func findFailedTermsAVX2(frame *int64, first *byte, vectorCount int) uint64

// findFailedTerms returns the terms that some check rules out. It needs hasCheckKernel, and at least one vector.
func findFailedTerms(vectors []checkVector, frame Frame) uint64 {
	return findFailedTermsAVX2(frame.first, (*byte)(unsafe.Pointer(unsafe.SliceData(vectors))), len(vectors))
}
