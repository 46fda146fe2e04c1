// Command checks writes the AVX2 kernel for the narrow tables of the package compiled.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of checkVector, in bytes. TestTheCheckKernelAgreesWithThePortableLoop in the package compiled fails if it is wrong.
const lowOffset, maximumOffset, termsOffset, registersOffset, vectorSize = 0, 32, 64, 96, 112

func main() {
	build.ConstraintExpr("amd64,!purego")
	build.TEXT("findFailedTermsAVX2", build.NOSPLIT, "func(frame *int64, first *byte, vectorCount int) uint64")
	load := func(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }
	frame, vector, remaining := load("frame"), operand.Mem{Base: load("first")}, load("vectorCount")
	emitRegisterAddress := func(lane int) operand.Mem {
		index := build.GP64()
		build.MOVL(vector.Offset(registersOffset+4*lane), index.As32())
		return operand.Mem{Base: frame, Index: index, Scale: 8}
	}
	failed, values, upper := build.YMM(), build.YMM(), build.XMM()
	build.VPXOR(failed, failed, failed)

	build.Label("next")
	build.VMOVQ(emitRegisterAddress(0), values.AsX())
	build.VMOVHPS(emitRegisterAddress(1), values.AsX(), values.AsX())
	build.VMOVQ(emitRegisterAddress(2), upper)
	build.VMOVHPS(emitRegisterAddress(3), upper, upper)
	build.VINSERTI128(operand.Imm(1), upper, values, values)
	build.VPSUBQ(vector.Offset(lowOffset), values, values)
	build.VPCMPGTQ(vector.Offset(maximumOffset), values, values)
	build.VPAND(vector.Offset(termsOffset), values, values)
	build.VPOR(values, failed, failed)
	build.ADDQ(operand.Imm(vectorSize), vector.Base)
	build.DECQ(remaining)
	build.JNZ(operand.LabelRef("next"))

	build.VEXTRACTI128(operand.Imm(1), failed, upper)
	build.VPOR(failed.AsX(), upper, upper)
	build.VPUNPCKHQDQ(upper, upper, failed.AsX())
	build.VPOR(failed.AsX(), upper, upper)
	result := build.GP64()
	build.VMOVQ(upper, result)
	build.Store(result, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
	build.Generate()
}
