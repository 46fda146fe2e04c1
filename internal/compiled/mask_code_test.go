package compiled

import (
	"math/rand/v2"
	"testing"

	"github.com/bridle/bridle/internal/lang/core"
)

// The frame of the test has an origin for each column test, the masks, their outputs for each block, and the objects.
const (
	columnTestCount, blockCount = 6, 3
	registerMask, gateMask      = columnTestCount, columnTestCount + 1
	maskCount                   = columnTestCount + 2
	firstMask                   = columnTestCount
	firstOutput                 = firstMask + maskCount
	firstObject                 = firstOutput + blockCount*maskCount
)

// newRandomCode returns code with some column tests, a register test and a gate, its frame, and each mask's expected value for a row.
func newRandomCode(random *rand.Rand) (code maskCode, registers []int64, isExpected []func(row int) bool) {
	randomValue := func() int64 { return (random.Int64() - 1<<62) >> (60 * random.IntN(2)) }
	randomRange := func() literal {
		return literal{low: randomValue(), width: random.Uint64() >> (1 + 59*random.IntN(2))}
	}
	fieldCount := 1 + random.IntN(5)
	code.stride, registers = fieldCount*registerSize, make([]int64, firstObject+blockCount*BlockSize*fieldCount)
	for i := range registers {
		registers[i] = randomValue()
	}
	for i := range columnTestCount {
		field, bounds := firstObject+random.IntN(fieldCount), randomRange()
		test := newColumnTest(Column{field * registerSize, -1}, i, bounds, firstMask+i)
		registers[i] *= random.Int64N(2)
		test.flags = hasOrigin*core.Truth(registers[i] != 0) | loadsColumn*core.Truth(i == 0 || test.column != code.columnTests[i-1].column)
		code.columnTests = append(code.columnTests, test)
		isExpected = append(isExpected, func(row int) bool { return bounds.holds(registers[field+row*fieldCount] - registers[i]) })
	}
	bounds := randomRange()
	code.registerTests = []registerTest{{0, firstMask + registerMask, bounds.low, bounds.width + 1}}
	code.gates = []gate{{firstMask, firstMask + 1, firstMask + registerMask, firstMask + 2, firstMask + gateMask}}
	for i := range int32(maskCount) {
		code.outputs = append(code.outputs, maskOutput{firstMask + i, firstOutput + i, 1 << (9 * i)})
	}
	isExpected = append(isExpected, func(int) bool { return bounds.holds(registers[0]) }, func(row int) bool {
		return isExpected[0](row) && isExpected[1](row) && isExpected[registerMask](row) || isExpected[2](row)
	})
	return code, registers, isExpected
}

// TestKernelsAgreeWithAComparison runs the kernel that this CPU selects, and the portable one, on every row count.
func TestKernelsAgreeWithAComparison(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 30 * blockCount * BlockSize {
		rowCount := 1 + trial%(blockCount*BlockSize)
		code, registers, isExpected := newRandomCode(random)
		frame, pass := Frame{&registers[0]}, Pass{code: code, outputs: firstOutput}
		for name, run := range map[string]func(Frame, int) uint64{"selected": pass.Run, "portable": code.runBlocksPortable} {
			clear(registers[firstMask:firstObject])
			tags, expectedTags := run(frame, rowCount), uint64(0)
			for i, output := range code.outputs {
				for row := range blockCount * BlockSize {
					expected := row < rowCount && isExpected[i](row)
					if actual := pass.GetOutput(frame, i, row)>>(row%BlockSize)&1 != 0; actual != expected {
						t.Fatalf("trial %d, output %d, row %d: the %s kernel gives %v", trial, i, row, name, actual)
					}
					expectedTags |= output.tag * uint64(core.Truth(expected))
				}
			}
			if tags != expectedTags {
				t.Fatalf("trial %d: the %s kernel gives the tags %b, expected %b", trial, name, tags, expectedTags)
			}
		}
	}
}
