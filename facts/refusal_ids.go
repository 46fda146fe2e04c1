package facts

import "github.com/bridle/bridle/internal/lang/core"

// AppendRefusalIDs appends the index of the fact of each refusal that AppendRefusals would add.
func (r *Readings) AppendRefusalIDs(ids []int) []int {
	for i, bounds := range r.schema.slotRanges {
		if v := r.frame.Get(bounds.slot); !core.Known(v) && !isAbsentWitness(r.schema.program.Facts[i], v) {
			ids = append(ids, i)
		}
	}
	return ids
}
