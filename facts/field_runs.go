package facts

import "math"

//go:generate go -C ../internal/kernels run ./listcopy -out ../../facts/field_runs_amd64.s -pkg facts

// fieldRun is up to four integers, or booleans, that are adjacent both in the host's struct and in a list's object.
// All offsets are in bytes. internal/kernels/listcopy repeats this layout.
type fieldRun struct {
	// An integer is in range if its difference from low, which wraps around, is at most maximum. Both
	// are shifted by 2^63, since AVX2 compares only signed integers.
	low, maximum               [4]int64
	sourceOffset, targetOffset uintptr
	fieldCount                 uint8
	isBoolean                  bool
}

// appendToRuns adds a column to the last of runs if it is adjacent, and else starts a run.
func appendToRuns(runs []fieldRun, column columnCopier, isBoolean bool) []fieldRun {
	if len(runs) == 0 || !runs[len(runs)-1].isFollowedBy(column, isBoolean) {
		runs = append(runs, fieldRun{
			maximum:      [4]int64{math.MaxInt64, math.MaxInt64, math.MaxInt64, math.MaxInt64},
			sourceOffset: column.sourceOffset, targetOffset: column.targetOffset, isBoolean: isBoolean,
		})
	}
	run := &runs[len(runs)-1]
	run.low[run.fieldCount], run.maximum[run.fieldCount] = column.low^math.MinInt64, int64(column.count-1)^math.MinInt64
	run.fieldCount++
	return runs
}

func (r *fieldRun) isFollowedBy(column columnCopier, isBoolean bool) bool {
	count, fieldSize := uintptr(r.fieldCount), uintptr(8)
	if isBoolean {
		fieldSize = 1
	}
	return count < 4 && r.isBoolean == isBoolean && column.sourceOffset == r.sourceOffset+count*fieldSize && column.targetOffset == r.targetOffset+count*8
}
