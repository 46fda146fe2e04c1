//go:build !amd64 || purego

package facts

import "unsafe"

const hasCopyKernel = false

// copyRuns has no kernel on this CPU, so copyColumns copies every list.
func (c *listCopier) copyRuns(_, _ unsafe.Pointer, _ int) bool { return hasCopyKernel }

func (c *scalarCopier) copyQuads(to, from unsafe.Pointer) bool { return c.copyQuadsPortable(to, from) }
