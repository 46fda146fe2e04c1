package goals

import "math/bits"

// Set is a bit set of goals, by their indices in the policy.
type Set []int64

// NewSet returns an empty set with capacity for goalCount goals, and at least one word.
func NewSet(goalCount int) Set { return make(Set, max((goalCount+63)/64, 1)) }

// Has reports whether a goal is in the set.
func (s Set) Has(goal int) bool { return s[uint(goal)/64]>>(uint(goal)%64)&1 != 0 }

// Add inserts goal into the set.
func (s Set) Add(goal int) { s[goal/64] |= 1 << (goal % 64) }

// removeFrom removes goal and every goal with a higher index.
func (s Set) removeFrom(goal int) {
	s[goal/64] &= 1<<(goal%64) - 1
	clear(s[goal/64+1:])
}

// All yields the goals in file order.
func (s Set) All(yield func(int) bool) {
	for i, word := range s {
		for remaining := uint64(word); remaining != 0; remaining &= remaining - 1 {
			if !yield(i*64 + bits.TrailingZeros64(remaining)) {
				return
			}
		}
	}
}
