package compiled

// BlockSize is the number of objects whose results share one bit mask.
const BlockSize = 32

// vectorRows is the multiple to which the kernel rounds a count of rows up.
const vectorRows = 8

// Pass evaluates conditions on all objects of one list, a block at a time, into bit masks: its outputs.
type Pass struct {
	length   Register
	capacity int64
	columns  Columns
	code     maskCode
	outputs  Register // the first output of the first block
}

// CountRows returns the number of objects, or a negative number if the list is unknown.
func (p *Pass) CountRows(frame Frame) int { return int(max(min(frame.Get(p.length), p.capacity), -1)) }

// GetOutput returns the mask of the output at index, for the block that holds row.
func (p *Pass) GetOutput(frame Frame, index, row int) uint64 {
	return uint64(frame.Get(p.locateOutput(index, row)))
}

func (p *Pass) locateOutput(index, row int) Register {
	return p.outputs + int(uint(row)/BlockSize)*len(p.code.outputs) + index
}
