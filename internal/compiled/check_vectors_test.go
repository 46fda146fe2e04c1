package compiled

import (
	"math/rand/v2"
	"testing"
)

func TestTheCheckKernelAgreesWithThePortableLoop(t *testing.T) {
	if !hasCheckKernel {
		t.Skip("this CPU or build has no AVX2 kernel to compare")
	}
	random, registers := rand.New(rand.NewPCG(1, 2)), make([]int64, 9)
	randomValue := func() int64 { return int64(random.Uint64()) >> (61 * random.IntN(2)) }
	for trial := range 2000 {
		checks := make([]literalCheck, 1+trial%23)
		for i := range checks {
			checks[i] = literalCheck{random.IntN(len(registers)), randomValue(), random.Uint64() >> (61 * random.IntN(2)), ^(1 << random.IntN(64))}
			registers[checks[i].reg] = randomValue()
		}
		frame := Frame{&registers[0]}
		if actual, expected := ^findFailedTerms(newCheckVectors(checks), frame), runChecks(checks, ^uint64(0), frame); actual != expected {
			t.Fatalf("trial %d: the kernel leaves the terms %b, expected %b", trial, actual, expected)
		}
	}
}
