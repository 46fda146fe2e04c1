package compiled

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/bridle/bridle/internal/lang/core"
)

//go:generate go -C ../kernels run ./maskcode -out ../compiled/mask_code_amd64.s -pkg compiled

// maskCode computes bit masks of the objects in one block of a list. It does not branch on a value.
// internal/kernels/maskcode repeats the layout of this type and of its elements.
type maskCode struct {
	registerTests []registerTest
	columnTests   []columnTest // those of one column are adjacent
	gates         []gate
	outputs       []maskOutput
	stride        int // between two objects, in bytes
}

// maskOutput stores the bits of a mask that are rows of the block. If any is set, the code's result includes tag.
type maskOutput struct {
	mask, target int32 // target is the register for the first block
	tag          uint64
}

// registerTest sets a mask of all objects if the register's value is among the valueCount integers from low on, and else of none.
type registerTest struct {
	register, result int32
	low              int64
	valueCount       uint64
}

// gate sets result to a & b & c | d.
type gate struct{ a, b, c, d, result int32 }

// columnTest sets a mask of the objects for which a column's value, minus the register origin, is in a range.
// All offsets are in bytes.
type columnTest struct {
	flags          int64
	column, origin int64
	// A value is in range if value - origin - low, which wraps around, is less than limit. Both
	// bounds are shifted by 2^63, since AVX2 compares only signed integers.
	low, limit int64
	result     int64
}

// The flags of a columnTest.
const (
	loadsColumn = 1 << iota // its column differs from that of the test before it
	hasOrigin               // origin is not a register that always holds zero
)

func newColumnTest(column Column, origin Register, r literal, result Register) columnTest {
	return columnTest{
		column: int64(column.offset), origin: int64(origin * registerSize), result: int64(result * registerSize),
		low: r.low ^ math.MinInt64, limit: int64(r.width+1) ^ math.MinInt64,
	}
}

// runPortable runs the code on the block of rowCount objects that starts at firstRow, and returns the tags of the outputs
// that are not empty. The outputs of one block follow those of another. In other masks, the bits from rowCount on are arbitrary.
func (c *maskCode) runPortable(frame Frame, firstRow, rowCount int) (tags uint64) {
	for _, t := range c.registerTests {
		frame.Set(int(t.result), -core.Truth(uint64(frame.Get(int(t.register))-t.low) < t.valueCount))
	}
	base := unsafe.Pointer(frame.first)
	for i := range c.columnTests {
		t := &c.columnTests[i]
		low := (t.low + *(*int64)(unsafe.Add(base, t.origin))) ^ math.MinInt64
		*(*uint64)(unsafe.Add(base, t.result)) = selectRows((*int64)(unsafe.Add(base, int(t.column)+firstRow*c.stride)), c.stride, rowCount, low, uint64(t.limit^math.MinInt64))
	}
	for i := range c.gates {
		g := &c.gates[i]
		frame.Set(int(g.result), frame.Get(int(g.a))&frame.Get(int(g.b))&frame.Get(int(g.c))|frame.Get(int(g.d)))
	}
	for _, output := range c.outputs {
		selected := frame.Get(int(output.mask)) & (1<<rowCount - 1)
		frame.Set(int(output.target)+firstRow/BlockSize*len(c.outputs), selected)
		tags |= output.tag & -uint64(core.Truth(selected != 0))
	}
	return tags
}

func (c *maskCode) runBlocksPortable(frame Frame, rowCount int) (tags uint64) {
	for firstRow := 0; firstRow < rowCount; firstRow += BlockSize {
		tags |= c.runPortable(frame, firstRow, min(rowCount-firstRow, BlockSize))
	}
	return tags
}

// selectRows returns the mask of the rows whose value is among the valueCount integers from low on. It does not branch on a value.
//
//go:noinline
func selectRows(first *int64, stride, rowCount int, low int64, valueCount uint64) (mask uint64) {
	for offset := (rowCount - 1) * stride; offset >= 0; offset -= stride {
		_, borrow := bits.Sub64(uint64(loadAt(first, offset)-low), valueCount, 0)
		mask, _ = bits.Add64(mask, mask, borrow)
	}
	return mask
}

func loadAt(first *int64, offset int) int64 {
	return *(*int64)(unsafe.Add(unsafe.Pointer(first), offset))
}
