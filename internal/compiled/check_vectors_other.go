//go:build !amd64 || purego

package compiled

const hasCheckKernel = false

func findFailedTerms([]checkVector, Frame) uint64 {
	panic("bridle: this build has no kernel for checks")
}
