package eye

import (
	"math/bits"
)

// patchTable is an open-addressing hash table from patch to flags. A Bloom filter avoids a cache miss for most absent
// keys.
type patchTable struct {
	patches []patch // 0 marks a free slot; single-colour patches are never stored
	flags   []uint32
	filter  []uint64
	count   int
}

func newPatchTable(capacity int) *patchTable {
	size := 1 << bits.Len(uint(capacity*3/2+64))
	return &patchTable{patches: make([]patch, size), flags: make([]uint32, size), filter: make([]uint64, size/16)}
}

func (t *patchTable) hashKey(key patch) (slot int, word *uint64, mask uint64) {
	high, low := bits.Mul64(uint64(key), 0x9e3779b97f4a7c15)
	mixed := high ^ low
	slot = int(mixed>>16) & (len(t.patches) - 1)
	return slot, &t.filter[slot/16], 1<<(mixed&63) | 1<<(mixed>>6&63)
}

func (t *patchTable) findSlot(key patch, slot int) int {
	for t.patches[slot] != key && t.patches[slot] != 0 {
		slot = (slot + 1) & (len(t.patches) - 1)
	}
	return slot
}

// findFlags returns a pointer to the flags of key, or nil.
func (t *patchTable) findFlags(key patch) *uint32 {
	if slot, word, mask := t.hashKey(key); *word&mask == mask {
		slot = t.findSlot(key, slot)
		if t.patches[slot] != 0 {
			return &t.flags[slot]
		}
	}
	return nil
}

func (t *patchTable) add(key patch, flags uint32) {
	if t.count > len(t.patches)*3/4 {
		full := *t
		*t = *newPatchTable(t.count)
		for slot, key := range full.patches {
			if key != 0 {
				t.add(key, full.flags[slot])
			}
		}
	}
	slot, word, mask := t.hashKey(key)
	slot = t.findSlot(key, slot)
	if t.patches[slot] == 0 {
		t.patches[slot], *word, t.count = key, *word|mask, t.count+1
	}
	t.flags[slot] |= flags
}

func buildPatchTable(patches []LabelledPatch) *patchTable {
	patchTable := newPatchTable(len(patches))
	for _, labelled := range patches {
		patchTable.add(patch(labelled>>8), uint32(uint8(labelled)))
	}
	return patchTable
}
