package prove

import "github.com/bridle/bridle/internal/lang/core"

// computeIDBound returns a magnitude below which lie all the ids that programs name, and more others than a tick can hold.
// Ids are only tested for equality, so every run is equivalent to one whose ids are all within it.
func computeIDBound(programs []*core.Program) (bound int64) {
	var liveCount int64
	addLiteral := func(t core.Type, v int64) {
		if t.Kind == core.ID && core.Known(v) {
			bound = max(bound, v, -v)
		}
	}
	for _, program := range programs {
		if program.IDs == nil {
			continue
		}
		liveCount += int64(program.Slots) * (1 + maxOrderInstances)
		roots := append(listRoots(program), program.Fallback.Args...)
		for _, history := range program.Histories {
			roots = append(roots, listUpdateExpressions(history)...)
			addLiteral(history.Type, history.Initial)
		}
		core.Logic(core.And, roots...).Walk(func(e *core.Expr) bool {
			if e.Op == core.Const {
				addLiteral(e.Type, e.Value)
			}
			return true
		})
	}
	return bound + liveCount
}

// narrowID returns t with the range of ids that a transition system needs, if it is the type id.
func (e *encoder) narrowID(t core.Type) core.Type {
	if t.Kind == core.ID && e.timeline != nil {
		t.Min, t.Max = max(t.Min, -e.timeline.idBound), min(t.Max, e.timeline.idBound)
	}
	return t
}
