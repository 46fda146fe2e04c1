package compiled

import (
	"math/bits"
	"unsafe"

	"github.com/bridle/bridle/internal/lang/core"
)

// SharedKeys finds the objects of a list that share their key with another.
type SharedKeys struct {
	length   Register
	capacity int64
	stride   int
	keys     Column
	// found is 1 if any object shares its key. flags says which do, and is all zero while none does.
	found   Register
	flags   Column
	buckets Register // a hash table of uint16: a row plus one, or zero
}

const (
	// bucketsPerRegister is the number of uint16 in a register.
	bucketsPerRegister = 4
	// maxFilteredRows bounds the rows for isDistinct, whose 64-bit filter fills up. A longer list uses the hash table.
	maxFilteredRows = 24
)

// bucketBits returns the base-2 logarithm of the size of the hash table for rowCount objects, which is at most a quarter full.
func bucketBits(rowCount int) int { return bits.Len(uint(rowCount)) + 2 }

// SharedKeys adds the search for shared keys in list to the report's code, unless that has it.
func (b *Builder) SharedKeys(list *core.Fact) *SharedKeys {
	if b.sharedKeys[list] == nil {
		k := &SharedKeys{
			length: list.Slot, capacity: list.Type.Max, stride: Stride(list), keys: FieldColumn(list, list.Key.Slot), found: b.Allocate(1),
			flags: Column{b.Allocate(countPaddedRegisters(list)) * registerSize, -1}, buckets: b.Allocate(1 << bucketBits(list.Capacity()) / bucketsPerRegister),
		}
		b.sharedKeys[list] = k
		b.report.code = append(b.report.code, instruction{op: opSharedKeys, dst: k.found, keys: k})
	}
	return b.sharedKeys[list]
}

// AreFound reports whether any object shares its key. A nil k stands for a list in which none does.
func (k *SharedKeys) AreFound(frame Frame) bool { return k != nil && frame.Get(k.found) != 0 }

// RemoveFrom removes the objects that share their key from the outputs of pass, and returns the tags of those that still have any.
func (k *SharedKeys) RemoveFrom(pass *Pass, frame Frame, rowCount int) (tags uint64) {
	for firstRow := 0; firstRow < rowCount; firstRow += BlockSize {
		shared := selectRows(k.flags.address(frame, firstRow*k.stride), k.stride, min(rowCount-firstRow, BlockSize), 1, 1)
		for i, output := range pass.code.outputs {
			remaining := pass.GetOutput(frame, i, firstRow) &^ shared
			frame.Set(pass.locateOutput(i, firstRow), int64(remaining))
			tags |= output.tag & -uint64(core.Truth(remaining != 0))
		}
	}
	return tags
}

// FindFirst returns the row of the first object that shares its key, or -1.
func (k *SharedKeys) FindFirst(frame Frame) int {
	for row := 0; k.AreFound(frame); row++ {
		if k.flags.Get(frame, row*k.stride) != 0 {
			return row
		}
	}
	return -1
}

// update sets the flags, and returns the value of found.
func (k *SharedKeys) update(frame Frame) int64 {
	if frame.Get(k.found) != 0 {
		clear(unsafe.Slice(k.flags.address(frame, 0), int(k.capacity)*k.stride/registerSize))
	}
	rowCount := int(max(min(frame.Get(k.length), k.capacity), 0))
	if rowCount < 2 || rowCount <= maxFilteredRows && isDistinct(k.keys.address(frame, 0), k.stride, rowCount) {
		return 0
	}
	return k.flagByHashing(frame, rowCount)
}

// isDistinct compares a key with the earlier ones only if one of them has the same low six bits.
//
//go:noinline
func isDistinct(first *int64, stride, count int) bool {
	var seen uint64
	for offset, end := 0, count*stride; offset < end; offset += stride {
		key := loadAt(first, offset)
		if seen&(1<<(key&63)) != 0 && containsKey(first, stride, offset, key) {
			return false
		}
		seen |= 1 << (key & 63)
	}
	return true
}

func containsKey(first *int64, stride, end int, key int64) bool {
	for offset := 0; offset < end; offset += stride {
		if loadAt(first, offset) == key {
			return true
		}
	}
	return false
}

func (k *SharedKeys) flagByHashing(frame Frame, rowCount int) (found int64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	size := bucketBits(rowCount)
	buckets := unsafe.Slice((*uint16)(unsafe.Pointer(frame.address(k.buckets))), 1<<size)
	clear(buckets)
	for row := range rowCount {
		key := k.keys.Get(frame, row*k.stride)
		bucket := int(uint64(key) * goldenRatio >> (uint(64-size) & 63))
		for buckets[bucket] != 0 && k.keys.Get(frame, (int(buckets[bucket])-1)*k.stride) != key {
			bucket = (bucket + 1) & (len(buckets) - 1)
		}
		if other := int(buckets[bucket]) - 1; other >= 0 {
			*k.flags.address(frame, other*k.stride), *k.flags.address(frame, row*k.stride), found = 1, 1, 1
		}
		buckets[bucket] = uint16(row + 1)
	}
	return found
}
