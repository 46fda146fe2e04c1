// Command listcopy writes the AVX2 kernels of the package facts.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of fieldRun, in bytes. TestTheCopyKernelAgreesWithThePortableLoops in the package facts fails if it is wrong.
const (
	lowOffset, maxOffset, sourceOffset, targetOffset, fieldCountOffset, isBooleanOffset = 0, 32, 64, 72, 80, 81

	runSize, sliceSize = 88, 24
)

// kernel holds the registers of the loop over the rows.
type kernel struct {
	from, to, sourceStride, targetStride, remaining reg.Register
	low, maximum, outOfRange                        reg.VecVirtual
}

func main() {
	build.ConstraintExpr("amd64,!purego")
	emitCopyRuns()
	emitCopyQuads()
	build.Generate()
}

func loadParameter(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// emitReturn returns whether no lane of outOfRange is set.
func emitReturn(outOfRange reg.VecVirtual) {
	isValid := build.GP8()
	build.VPTEST(outOfRange, outOfRange)
	build.SETEQ(isValid)
	build.Store(isValid, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}

func emitCopyQuads() {
	build.TEXT("copyQuadsAVX2", build.NOSPLIT, "func(to, from, quads *byte) bool")
	to, from, quads := loadParameter("to"), loadParameter("from"), operand.Mem{Base: loadParameter("quads")}
	run, remaining, source, target := operand.Mem{Base: build.GP64()}, build.GP64(), build.GP64(), build.GP64()
	values, outOfRange := build.YMM(), build.YMM()
	build.VPXOR(outOfRange, outOfRange, outOfRange)
	for i, name := range []string{"integers", "booleans"} {
		build.MOVQ(quads.Offset(sliceSize*i), run.Base)
		build.MOVQ(quads.Offset(sliceSize*i+8), remaining)
		build.TESTQ(remaining, remaining)
		build.JZ(operand.LabelRef(name + "Done"))
		build.Label(name)
		build.MOVQ(run.Offset(sourceOffset), source)
		build.MOVQ(run.Offset(targetOffset), target)
		if name == "booleans" {
			build.VPMOVZXBQ(operand.Mem{Base: from, Index: source, Scale: 1}, values)
		} else {
			build.VMOVDQU(operand.Mem{Base: from, Index: source, Scale: 1}, values)
		}
		build.VMOVDQU(values, operand.Mem{Base: to, Index: target, Scale: 1})
		if name == "integers" {
			build.VPSUBQ(run.Offset(lowOffset), values, values)
			build.VPCMPGTQ(run.Offset(maxOffset), values, values)
			build.VPOR(values, outOfRange, outOfRange)
		}
		build.ADDQ(operand.Imm(runSize), run.Base)
		build.DECQ(remaining)
		build.JNZ(operand.LabelRef(name))
		build.Label(name + "Done")
	}
	emitReturn(outOfRange)
}

func emitCopyRuns() {
	build.TEXT("copyRunsAVX2", build.NOSPLIT, "func(to, from *byte, targetStride, sourceStride uintptr, rowCount int, first, last *byte) bool")
	to, from, rowCount, run, last := loadParameter("to"), loadParameter("from"), loadParameter("rowCount"), loadParameter("first"), loadParameter("last")
	k := kernel{build.GP64(), build.GP64(), loadParameter("sourceStride"), loadParameter("targetStride"), build.GP64(), build.YMM(), build.YMM(), build.YMM()}
	field := func(offset int) operand.Mem { return operand.Mem{Base: run, Disp: offset} }
	build.VPXOR(k.outOfRange, k.outOfRange, k.outOfRange)
	build.SUBQ(operand.Imm(runSize), run)

	build.Label("next")
	build.CMPQ(run, last)
	build.JE(operand.LabelRef("done"))
	build.ADDQ(operand.Imm(runSize), run)
	build.MOVQ(field(sourceOffset), k.from)
	build.ADDQ(from, k.from)
	build.MOVQ(field(targetOffset), k.to)
	build.ADDQ(to, k.to)
	build.MOVQ(rowCount, k.remaining)
	build.CMPB(field(isBooleanOffset), operand.Imm(0))
	build.JNE(operand.LabelRef("booleans"))
	build.VMOVDQU(field(lowOffset), k.low)
	build.VMOVDQU(field(maxOffset), k.maximum)
	k.emitLoops("integers", field(fieldCountOffset), k.emitIntegers)
	build.Label("booleans")
	k.emitLoops("booleans", field(fieldCountOffset), k.emitBooleans)

	build.Label("done")
	emitReturn(k.outOfRange)
}

// emitLoops emits a loop over the rows for each number of fields, and the jump to the one for fieldCount.
func (k kernel) emitLoops(name string, fieldCount operand.Mem, emitRow func(fieldCount int)) {
	for count := 4; count > 0; count-- {
		loop, fewer := fmt.Sprint(name, count), fmt.Sprint(name, "Under", count)
		if count > 1 {
			build.CMPB(fieldCount, operand.Imm(uint64(count)))
			build.JNE(operand.LabelRef(fewer))
		}
		build.Label(loop)
		emitRow(count)
		build.ADDQ(k.sourceStride, k.from)
		build.ADDQ(k.targetStride, k.to)
		build.DECQ(k.remaining)
		build.JNZ(operand.LabelRef(loop))
		build.JMP(operand.LabelRef("next"))
		if count > 1 {
			build.Label(fewer)
		}
	}
}

// emitIntegers copies one row's fields, and tests their ranges. The lanes beyond fieldCount have a range that holds every value.
func (k kernel) emitIntegers(fieldCount int) {
	values, from, to := build.YMM(), operand.Mem{Base: k.from}, operand.Mem{Base: k.to}
	switch fieldCount {
	case 4:
		build.VMOVDQU(from, values)
		build.VMOVDQU(values, to)
	case 1:
		build.VMOVQ(from, values.AsX())
		build.VMOVQ(values.AsX(), to)
	default:
		build.VMOVDQU(from, values.AsX())
		build.VMOVDQU(values.AsX(), to)
	}
	if fieldCount == 3 {
		third := build.XMM()
		build.VMOVQ(from.Offset(16), third)
		build.VMOVQ(third, to.Offset(16))
		build.VINSERTI128(operand.Imm(1), third, values, values)
	}
	build.VPSUBQ(k.low, values, values)
	build.VPCMPGTQ(k.maximum, values, values)
	build.VPOR(values, k.outOfRange, k.outOfRange)
}

// emitBooleans widens one row's fields from a byte to 64 bits.
func (k kernel) emitBooleans(fieldCount int) {
	values, from, to := build.YMM(), operand.Mem{Base: k.from}, operand.Mem{Base: k.to}
	switch fieldCount {
	case 4:
		build.VPMOVZXBQ(from, values)
		build.VMOVDQU(values, to)
	case 2, 3:
		build.VPMOVZXBQ(from, values.AsX())
		build.VMOVDQU(values.AsX(), to)
	}
	if fieldCount%2 == 1 {
		value := build.GP64()
		build.MOVBQZX(from.Offset(fieldCount-1), value)
		build.MOVQ(value, to.Offset(8*(fieldCount-1)))
	}
}
