package facts

import (
	"cmp"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// SavedHistory is the value of a state variable. A param is saved only if the host has set it.
type SavedHistory struct {
	Text  string `msgpack:"text"`
	Value string `msgpack:"value"`
	// Lowest is the lower end of the interval of a since, where that differs from Value.
	Lowest string `msgpack:"lowest,omitempty"`
	// Key is the fingerprint of its lowered expression. Without one, it is matched by Text.
	Key       uint64 `msgpack:"key,omitempty"`
	Protected bool   `msgpack:"protected,omitempty"`
}

// HistoryChange is a state variable that did not carry over to another policy.
type HistoryChange struct {
	Text string
	// Dropped is true if only the old policy has it, and false if the new policy starts it anew.
	Dropped bool
	// Protected is true if a vital goal or an invariant reads it, or if it is a param that the host has set.
	Protected bool
}

func (r *Readings) saveHistory() (all []SavedHistory) {
	for _, h := range r.schema.program.Histories {
		if h.Upper != nil || h.Kind == core.Param && !r.isOverridden(h) {
			continue
		}
		saved := SavedHistory{Text: h.Name, Value: SaveValue(h.Type, r.frame.Get(h.Slot)), Key: h.Key, Protected: h.Protected || h.Kind == core.Param}
		if h.Lower != nil && r.frame.Get(h.Lower.Slot) != r.frame.Get(h.Slot) {
			saved.Lowest = SaveValue(h.Type, r.frame.Get(h.Lower.Slot))
		}
		all = append(all, saved)
	}
	return all
}

func (r *Readings) restoreHistory(all []SavedHistory, hasTicked bool) (changes []HistoryChange) {
	program := r.schema.program
	byKey := map[uint64]*core.History{}
	for _, h := range program.Histories {
		byKey[h.Key] = h
	}
	restored := map[*core.History]bool{}
	for _, saved := range all {
		h := byKey[saved.Key]
		if saved.Key == 0 {
			h = program.History(saved.Text)
		}
		switch {
		case h != nil && h.Upper == nil && r.restoreHistoryValue(h, saved):
			restored[h] = true
		case hasTicked || h != nil && h.Kind == core.Param:
			changes = append(changes, HistoryChange{saved.Text, true, saved.Protected})
		}
	}
	for _, h := range program.Histories {
		if hasTicked && h.Kind != core.Param && (!restored[cmp.Or(h.Upper, h)] || h.Owner != nil && !restored[h.Owner]) {
			r.frame.Set(h.Slot, h.AfterGap)
			if h.Upper == nil {
				changes = append(changes, HistoryChange{h.Name, false, h.Protected})
			}
		}
	}
	return changes
}

// restoreHistoryValue reports whether h can hold the saved value.
func (r *Readings) restoreHistoryValue(h *core.History, saved SavedHistory) bool {
	v, lowest := r.RestoreValue(&h.Field, saved.Value), r.RestoreValue(&h.Field, cmp.Or(saved.Lowest, saved.Value))
	number, isNumber := fixed.Parse(saved.Value, h.Type.Scale)
	switch {
	case isNumber && !number.IsExact() && h.Key != 0:
		return false
	case h.Value != nil && !h.IsTotal && strings.HasPrefix(saved.Value, unknownMark):
	case h.Type.Enum != nil && !isDeclaredMember(h.Type.Enum, saved.Value):
		return false
	case !core.Known(min(v, lowest)) || lowest > v:
		return false
	}
	r.SetHistory(core.HistoryValue{History: h, Value: v, Lowest: lowest})
	return true
}

// GetHistory returns the value of a state variable on the last tick, or of a param.
func (r *Readings) GetHistory(h *core.History) int64 { return r.frame.Get(h.Slot) }

// SetHistory gives a state variable its value as of the previous tick, or sets a param.
func (r *Readings) SetHistory(earlier core.HistoryValue) {
	r.frame.Set(earlier.Slot, earlier.Value)
	if earlier.Kind == core.Param {
		register, bit := r.schema.locateOverride(earlier.History)
		r.frame.Set(register, r.frame.Get(register)|bit)
	}
	if earlier.Lower != nil {
		r.frame.Set(earlier.Lower.Slot, earlier.Lowest)
	}
}

// locateOverride returns the bit that is set once the host has set param.
func (s *Schema) locateOverride(param *core.History) (register int, bit int64) {
	index := s.paramIndexes[param]
	return s.overrides + index/64, 1 << (index % 64)
}

func (r *Readings) isOverridden(param *core.History) bool {
	register, bit := r.schema.locateOverride(param)
	return r.frame.Get(register)&bit != 0
}
