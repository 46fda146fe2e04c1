// Package allocated lets a test bound the memory that a function allocates.
package allocated

import (
	"runtime"
	"testing"
)

// readTotalAllocated returns the total bytes allocated. It stops the world, since runtime/metrics lags by megabytes.
func readTotalAllocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

// AtMost fails the test if the process allocates more than maxBytes during work, freed or not.
func AtMost(t testing.TB, maxBytes int, work func()) {
	t.Helper()
	before := readTotalAllocated()
	work()
	if actual := readTotalAllocated() - before; actual > uint64(maxBytes) {
		t.Errorf("allocated %d bytes, expected at most %d", actual, maxBytes)
	}
}
