//go:build !purego

package compiled

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// runMaskCodeAVX2 is maskCode.runPortable. It reads the rows up to the next multiple of vectorRows.
//
//go:noescape
func runMaskCodeAVX2(code *byte, frame *int64, firstRow, rowCount int) uint64

// Run computes the outputs for a list of rowCount objects, and returns the tags of those that have any object.
func (p *Pass) Run(frame Frame, rowCount int) (tags uint64) {
	p.columns.Compute(frame, rowCount)
	code := (*byte)(unsafe.Pointer(&p.code))
	switch {
	case !cpu.X86.HasAVX2:
		return p.code.runBlocksPortable(frame, rowCount)
	case rowCount <= BlockSize: // as the loop does, but with nothing to save across the call
		return runMaskCodeAVX2(code, frame.first, 0, rowCount)
	}
	for firstRow := 0; firstRow < rowCount; firstRow += BlockSize {
		tags |= runMaskCodeAVX2(code, frame.first, firstRow, min(rowCount-firstRow, BlockSize))
	}
	return tags
}
