package ids

import "sync"

// Table assigns distinct codes to the large ids that are in use under one policy. It is safe for concurrent use.
// Decisions only test codes for equality, so they do not depend on which codes are assigned. The zero value is empty.
type Table struct {
	mu      sync.RWMutex
	entries map[ID]entry
	byCode  map[int64]ID
}

type entry struct {
	code           int64
	referenceCount int64
}

// Intern returns the code of id, and keeps it for the life of t. It is for the ids of source files: an input needs a Holder.
func (t *Table) Intern(id ID) int64 {
	if code, ok := id.GetSmallCode(); ok {
		return code
	}
	return t.acquire(id)
}

func (t *Table) acquire(id ID) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries == nil {
		t.entries, t.byCode = map[ID]entry{}, map[int64]ID{}
	}
	found, isAssigned := t.entries[id]
	for probeCount := uint64(0); !isAssigned; probeCount++ {
		found.code = id.computeCode(probeCount)
		if _, isTaken := t.byCode[found.code]; !isTaken {
			t.byCode[found.code], isAssigned = id, true
		}
	}
	found.referenceCount++
	t.entries[id] = found
	return found.code
}

func (t *Table) release(id ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	found := t.entries[id]
	found.referenceCount--
	if found.referenceCount > 0 {
		t.entries[id] = found
		return
	}
	delete(t.entries, id)
	delete(t.byCode, found.code)
}

// Decode returns the id of code. A code that is not assigned, such as one that the prover chose, is the id of the same value.
func (t *Table) Decode(code int64) ID {
	if IsLarge(code) {
		t.mu.RLock()
		defer t.mu.RUnlock()
		if id, isAssigned := t.byCode[code]; isAssigned {
			return id
		}
	}
	return FromInt(code)
}

// Len returns the number of assigned codes.
func (t *Table) Len() int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.entries)
}
