package ids

import (
	"runtime"
	"slices"
)

// minSweepInterval is the lowest number of new ids between two sweeps.
const minSweepInterval = 32

// Holder keeps codes assigned for one owner, such as an agent, until Sweep finds them unused or the holder is garbage.
// It is not safe for concurrent use.
type Holder struct {
	*references
	indexes    map[ID]int // into items
	liveCodes  []int64    // scratch
	sweepCount int64
	sweepAt    int // the length of items at which a sweep is due
}

// references is the part of a Holder that its cleanup needs.
type references struct {
	table *Table
	items []reference
}

type reference struct {
	id   ID
	code int64
	// lastUse is the value of sweepCount when the id was last encoded or found in use.
	lastUse int64
}

// NewHolder returns a holder with no ids.
func (t *Table) NewHolder() *Holder {
	h := &Holder{references: &references{table: t}, indexes: map[ID]int{}, sweepAt: minSweepInterval}
	runtime.AddCleanup(h, (*references).releaseAll, h.references)
	return h
}

func (r *references) releaseAll() {
	for _, item := range r.items {
		r.table.release(item.id)
	}
}

// Encode returns the code of id, which stays assigned through the next sweep at least.
func (h *Holder) Encode(id ID) int64 {
	if code, ok := id.GetSmallCode(); ok {
		return code
	}
	index, isHeld := h.indexes[id]
	if !isHeld {
		index = len(h.items)
		h.items = append(h.items, reference{id: id, code: h.table.acquire(id)})
		h.indexes[id] = index
	}
	h.items[index].lastUse = h.sweepCount
	return h.items[index].code
}

// Sweep releases the ids that are not among roots, were not at the previous sweep, and have not been encoded since.
// So the codes of the previous tick stay valid. It does nothing until enough ids are new to pay for its work.
func (h *Holder) Sweep(roots ...[]int64) {
	if len(h.items) < h.sweepAt {
		return
	}
	h.liveCodes = h.liveCodes[:0]
	for _, values := range roots {
		for _, v := range values {
			if IsLarge(v) {
				h.liveCodes = append(h.liveCodes, v)
			}
		}
	}
	slices.Sort(h.liveCodes)
	clear(h.indexes)
	retained := h.items[:0]
	for _, item := range h.items {
		if _, isLive := slices.BinarySearch(h.liveCodes, item.code); isLive {
			item.lastUse = h.sweepCount + 1
		} else if item.lastUse < h.sweepCount {
			h.table.release(item.id)
			continue
		}
		h.indexes[item.id] = len(retained)
		retained = append(retained, item)
	}
	h.items, h.sweepAt = retained, len(retained)+max(minSweepInterval, len(h.liveCodes))
	h.sweepCount++
}
