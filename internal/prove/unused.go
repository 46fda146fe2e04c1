package prove

import (
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
)

func (l *linter) checkUnusedFacts() {
	read := make([]bool, l.program.Slots)
	core.Logic(core.And, l.program.Expressions()...).Walk(func(part *core.Expr) bool {
		if part.Op == core.Slot {
			read[part.Value] = true
		} else if part.Loop != nil {
			read[part.Loop.List.Slot] = true
		}
		return true
	})
	for _, fact := range l.program.Facts {
		if !read[fact.Slot] {
			l.addWarning(fact.Span, nil, "use it in a rule, or remove it", "no rule reads the fact %s", fact.Name)
		}
	}
}

func (l *linter) checkUnusedHoles() {
	for _, order := range l.program.Orders {
		for _, hole := range order.Holes {
			if !slices.ContainsFunc(order.ListExpressions(), func(e *core.Expr) bool { return e != nil && e.Reads(hole.Slot) }) &&
				!slices.ContainsFunc(order.Caps, func(c *core.Cap) bool { return c.At.Reads(hole.Slot) }) {
				l.addWarning(hole.Span, nil, "read it after when or at", "nothing reads the hole %s, so the order does the same whatever fills it", hole.Name)
			}
		}
	}
}

func (l *linter) checkSharedPhrases() {
	first := map[string]*core.Order{}
	for _, order := range l.program.Orders {
		for _, phrase := range order.Phrases {
			for _, text := range order.ExpandPhrase(phrase) {
				normalized := text
				for _, hole := range order.Holes {
					normalized = strings.ReplaceAll(normalized, "{"+hole.Name+"}", "{}")
				}
				normalized = strings.Join(core.Words(normalized), " ")
				if other := first[normalized]; other != nil && other != order {
					l.addWarning(phrase.Span, nil, "merge the two orders, or reword one", "%q is also a phrase of the order on line %d, so saying it gives both", text, other.Span.Line)
					break
				}
				first[normalized] = order
			}
		}
	}
}
