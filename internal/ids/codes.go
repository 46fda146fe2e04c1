package ids

// The range of codes. Those from firstLargeCode on belong to the ids that are not their own codes.
const (
	MinCode        = -firstLargeCode
	MaxCode        = 2*firstLargeCode - 1
	firstLargeCode = 1 << lowBitCount
	// SmallCodeCount is the number of ids from zero on that are their own codes.
	SmallCodeCount = firstLargeCode

	lowBitCount    = 60
	lowMask        = 1<<lowBitCount - 1
	prefixBitCount = 5 // the sign and the four highest bits
)

// GetSmallCode returns the code of id, if that needs no table.
func (id ID) GetSmallCode() (code int64, ok bool) {
	code = int64(id.Bits)
	return code, MinCode <= code && code < firstLargeCode && id.IsNegative == (code < 0)
}

// IsLarge reports whether code stands for an id that is not its own code.
func IsLarge(code int64) bool { return firstLargeCode <= code && code <= MaxCode }

// getPrefix returns the bits of id above the lowest lowBitCount. It is zero if id is within the range of the large codes.
func (id ID) getPrefix() uint64 {
	prefix := id.Bits>>lowBitCount ^ 1
	if id.IsNegative {
		prefix |= 1 << (prefixBitCount - 1)
	}
	return prefix
}

// spreadPrefix keeps ids that differ only in their prefixes from having the same first choice of code. Recordings depend on it.
func spreadPrefix(prefix uint64) uint64 { return prefix * 0x9e3779b97f4a7c15 }

// computeCode returns the code that id takes after probeCount collisions.
func (id ID) computeCode(probeCount uint64) int64 {
	return firstLargeCode | int64(((id.Bits^spreadPrefix(id.getPrefix()))+probeCount)&lowMask)
}

// ComputeSuffix returns what Join needs besides code to give id. It is a small number, and zero for a small code.
func ComputeSuffix(code int64, id ID) int64 {
	if !IsLarge(code) {
		return 0
	}
	probeCount := uint64(code-id.computeCode(0)) & lowMask
	return int64(probeCount<<prefixBitCount | id.getPrefix())
}

// Join returns the id that has code and suffix, without a table.
func Join(code, suffix int64) ID {
	if !IsLarge(code) {
		return FromInt(code)
	}
	prefix, probeCount := uint64(suffix)&(1<<prefixBitCount-1), uint64(suffix)>>prefixBitCount
	bits := (prefix^1)<<lowBitCount | ((uint64(code)-probeCount)^spreadPrefix(prefix))&lowMask
	return ID{bits, prefix>>(prefixBitCount-1) != 0 && int64(bits) < 0}
}
