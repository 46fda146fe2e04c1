// Command maskcode writes the AVX2 kernel of the package compiled. It is a module of its own, so that avo is nobody's dependency.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layouts of maskCode, registerTest, gate, maskOutput and columnTest, in bytes. TestKernelsAgreeWithAComparison in the package compiled fails if one is wrong.
const (
	registerTestsOffset, columnTestsOffset, gatesOffset, outputsOffset, strideOffset = 0, 24, 48, 72, 96

	registerOffset, registerResultOffset, registerLowOffset, valueCountOffset, registerTestSize = 0, 4, 8, 16, 24

	gateSize = 20

	maskOffset, targetOffset, tagOffset, outputSize = 0, 4, 8, 16

	blockSizeBits = 5

	flagsOffset, columnOffset, originOffset, lowOffset, limitOffset, resultOffset = 0, 8, 16, 24, 32, 40

	testSize               = 48
	loadsColumn, hasOrigin = 1, 2
)

// kernel holds the registers that the loops share. element is the current element of a slice, and remaining counts it and those after it.
type kernel struct{ code, frame, rows, stride, tripleStride, element, remaining reg.Register }

func main() {
	build.ConstraintExpr("amd64,!purego")
	build.TEXT("runMaskCodeAVX2", build.NOSPLIT, "func(code *byte, frame *int64, firstRow, rowCount int) uint64")
	load := func(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }
	k := kernel{load("code"), load("frame"), load("firstRow"), build.GP64(), build.GP64(), build.GP64(), build.GP64()}
	k.emitScalarLoop("registerTests", registerTestsOffset, registerTestSize, k.emitRegisterTest)
	k.emitSliceStart(columnTestsOffset, "columnsDone")
	k.emitColumnTests(load("rowCount"))
	build.Label("vectorsDone")
	build.VZEROUPPER()
	build.Label("columnsDone")
	k.emitScalarLoop("gates", gatesOffset, gateSize, k.emitGate)
	build.Store(k.emitOutputs(load("firstRow"), load("rowCount")), build.ReturnIndex(0))
	build.RET()
	build.Generate()
}

// emitSliceStart starts a loop over the slice at sliceOffset in the code, or jumps to emptyLabel.
func (k kernel) emitSliceStart(sliceOffset int, emptyLabel string) {
	build.MOVQ(operand.Mem{Base: k.code, Disp: sliceOffset}, k.element)
	build.MOVQ(operand.Mem{Base: k.code, Disp: sliceOffset + 8}, k.remaining)
	build.TESTQ(k.remaining, k.remaining)
	build.JZ(operand.LabelRef(emptyLabel))
}

func (k kernel) emitScalarLoop(name string, sliceOffset int, elementSize uint64, emitElement func()) {
	k.emitSliceStart(sliceOffset, name+"Done")
	build.Label(name)
	emitElement()
	build.ADDQ(operand.Imm(elementSize), k.element)
	build.DECQ(k.remaining)
	build.JNZ(operand.LabelRef(name))
	build.Label(name + "Done")
}

// emitRegisterAddress returns the register of the frame whose 32-bit index is at offset in the element.
func (k kernel) emitRegisterAddress(offset int) operand.Mem {
	index := build.GP64()
	build.MOVL(k.field(offset), index.As32())
	return operand.Mem{Base: k.frame, Index: index, Scale: 8}
}

func (k kernel) emitRegisterTest() {
	value := build.GP64()
	build.MOVQ(k.emitRegisterAddress(registerOffset), value)
	build.SUBQ(k.field(registerLowOffset), value)
	build.CMPQ(value, k.field(valueCountOffset))
	build.SBBQ(value, value)
	build.MOVQ(value, k.emitRegisterAddress(registerResultOffset))
}

func (k kernel) emitGate() {
	mask := build.GP64()
	build.MOVQ(k.emitRegisterAddress(0), mask)
	build.ANDQ(k.emitRegisterAddress(4), mask)
	build.ANDQ(k.emitRegisterAddress(8), mask)
	build.ORQ(k.emitRegisterAddress(12), mask)
	build.MOVQ(mask, k.emitRegisterAddress(16))
}

// emitOutputs stores the outputs, and returns the register of their tags.
func (k kernel) emitOutputs(firstRow, rowCount reg.Register) reg.Register {
	tags, rows, targets := build.GP64(), build.GP64(), build.GP64()
	build.XORL(tags.As32(), tags.As32())
	build.XORL(rows.As32(), rows.As32())
	build.BTSQ(rowCount, rows)
	build.DECQ(rows)
	build.SHRQ(operand.Imm(blockSizeBits), firstRow)
	build.IMULQ(operand.Mem{Base: k.code, Disp: outputsOffset + 8}, firstRow)
	build.LEAQ(operand.Mem{Base: k.frame, Index: firstRow, Scale: 8}, targets)
	k.emitScalarLoop("outputs", outputsOffset, outputSize, func() {
		mask, target := build.GP64(), build.GP64()
		build.MOVQ(k.emitRegisterAddress(maskOffset), mask)
		build.MOVL(k.field(targetOffset), target.As32())
		build.ANDQ(rows, mask)
		build.MOVQ(mask, operand.Mem{Base: targets, Index: target, Scale: 8})
		build.CMOVQNE(k.field(tagOffset), mask)
		build.ORQ(mask, tags)
	})
	return tags
}

// emitColumnTests emits a loop for each multiple of vectors, and the jump to the one for rowCount.
func (k kernel) emitColumnTests(rowCount reg.Register) {
	build.MOVQ(operand.Mem{Base: k.code, Disp: strideOffset}, k.stride)
	build.IMULQ(k.stride, k.rows)
	build.ADDQ(k.frame, k.rows)
	build.LEAQ(operand.Mem{Base: k.stride, Index: k.stride, Scale: 2}, k.tripleStride)
	for _, maxRows := range []int{4, 8, 16, 24} {
		next := fmt.Sprint("over", maxRows)
		build.CMPQ(rowCount, operand.Imm(uint64(maxRows)))
		build.JG(operand.LabelRef(next))
		k.emitLoop(maxRows)
		build.Label(next)
	}
	k.emitLoop(32)
}

func (k kernel) field(offset int) operand.Mem { return operand.Mem{Base: k.element, Disp: offset} }

// emitLoop runs every test on maxRows rows. The current column stays in vector registers.
func (k kernel) emitLoop(maxRows int) {
	label := func(name string) string { return fmt.Sprint(name, maxRows) }
	vectors, low, limit := make([]reg.VecVirtual, maxRows/4), build.YMM(), build.YMM()
	for i := range vectors {
		vectors[i] = build.YMM()
	}
	build.Label(label("load"))
	k.emitLoad(vectors)
	build.Label(label("bounds"))
	build.VPBROADCASTQ(k.field(lowOffset), low)
	build.VPBROADCASTQ(k.field(limitOffset), limit)
	build.TESTB(operand.Imm(hasOrigin), k.field(flagsOffset))
	build.JNZ(operand.LabelRef(label("origin")))
	build.Label(label("compare"))
	mask, offset := emitCompare(vectors, low, limit), build.GP64()
	build.MOVQ(k.field(resultOffset), offset)
	build.MOVQ(mask, operand.Mem{Base: k.frame, Index: offset, Scale: 1})
	build.DECQ(k.remaining)
	build.JZ(operand.LabelRef("vectorsDone"))
	build.ADDQ(operand.Imm(testSize), k.element)
	build.TESTB(operand.Imm(loadsColumn), k.field(flagsOffset))
	build.JZ(operand.LabelRef(label("bounds")))
	build.JMP(operand.LabelRef(label("load")))

	build.Label(label("origin"))
	origin, originRegister := build.YMM(), build.GP64()
	build.MOVQ(k.field(originOffset), originRegister)
	build.VPBROADCASTQ(operand.Mem{Base: k.frame, Index: originRegister, Scale: 1}, origin)
	build.VPADDQ(origin, low, low)
	build.JMP(operand.LabelRef(label("compare")))
}

// emitLoad gathers a column. Each pair of vectors holds rows 0, 1, 4, 5 and rows 2, 3, 6, 7, which VSHUFPS puts in order.
func (k kernel) emitLoad(vectors []reg.VecVirtual) {
	address := build.GP64()
	build.MOVQ(k.field(columnOffset), address)
	build.ADDQ(k.rows, address)
	loadFourRows := func(first, second reg.VecVirtual) {
		build.VMOVQ(operand.Mem{Base: address}, first.AsX())
		build.VPINSRQ(operand.Imm(1), operand.Mem{Base: address, Index: k.stride, Scale: 1}, first.AsX(), first.AsX())
		build.VMOVQ(operand.Mem{Base: address, Index: k.stride, Scale: 2}, second.AsX())
		build.VPINSRQ(operand.Imm(1), operand.Mem{Base: address, Index: k.tripleStride, Scale: 1}, second.AsX(), second.AsX())
	}
	if len(vectors) == 1 {
		upper := build.YMM()
		loadFourRows(vectors[0], upper)
		build.VINSERTI128(operand.Imm(1), upper.AsX(), vectors[0], vectors[0])
		return
	}
	for i := 0; i < len(vectors); i += 2 {
		firstUpper, secondUpper := build.YMM(), build.YMM()
		if i > 0 {
			build.LEAQ(operand.Mem{Base: address, Index: k.stride, Scale: 4}, address)
		}
		loadFourRows(vectors[i], vectors[i+1])
		build.LEAQ(operand.Mem{Base: address, Index: k.stride, Scale: 4}, address)
		loadFourRows(firstUpper, secondUpper)
		build.VINSERTI128(operand.Imm(1), firstUpper.AsX(), vectors[i], vectors[i])
		build.VINSERTI128(operand.Imm(1), secondUpper.AsX(), vectors[i+1], vectors[i+1])
	}
}

// emitCompare returns a register with a bit for each row whose value minus low is less than limit.
func emitCompare(vectors []reg.VecVirtual, low, limit reg.VecVirtual) reg.GPVirtual {
	compare := func(values reg.VecVirtual) reg.VecVirtual {
		result := build.YMM()
		build.VPSUBQ(low, values, result)
		build.VPCMPGTQ(result, limit, result)
		return result
	}
	mask := build.GP64()
	if len(vectors) == 1 {
		build.VMOVMSKPD(compare(vectors[0]), mask.As32())
		return mask
	}
	for i := 0; i < len(vectors); i += 2 {
		first, second, part := compare(vectors[i]), compare(vectors[i+1]), mask
		if i > 0 {
			part = build.GP64()
		}
		build.VSHUFPS(operand.Imm(0x88), second, first, first)
		build.VMOVMSKPS(first, part.As32())
		if i > 0 {
			build.SHLQ(operand.Imm(uint64(4*i)), part)
			build.ORQ(part, mask)
		}
	}
	return mask
}
