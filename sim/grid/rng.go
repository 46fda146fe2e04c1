package grid

// RNG is a SplitMix64 generator. Its value is its whole state, so it can be saved with a world, and every seed is valid.
type RNG uint64

// IntN returns a random integer in [0, n).
func (r *RNG) IntN(n int) int {
	*r += 0x9e3779b97f4a7c15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return int((z ^ z>>31) % uint64(n))
}

// IntBetween returns a random integer in [low, high].
func (r *RNG) IntBetween(low, high int) int { return low + r.IntN(high-low+1) }

// Chance returns true with a probability of percent/100.
func (r *RNG) Chance(percent int) bool { return r.IntN(100) < percent }

// Pick returns a random element of items.
func Pick[T any](r *RNG, items []T) T { return items[r.IntN(len(items))] }

// Shuffle puts items in a random order.
func Shuffle[T any](r *RNG, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := r.IntN(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}
