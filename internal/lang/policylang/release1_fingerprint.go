package policylang

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// FingerprintRelease1 returns the hash of e that saved orders of format version 1 hold. The program must come from
// CheckRelease1. The texts in names, by slot, replace those in the source.
func FingerprintRelease1(p *core.Program, e *core.Expr, names map[int]string) uint64 {
	hashes := map[*core.Expr]uint64{}
	var computeHash func(e *core.Expr) uint64
	computeHash = func(e *core.Expr) uint64 {
		if e.Op == core.Let {
			return computeHash(e.Args[0])
		}
		if _, ok := hashes[e]; !ok {
			hash := fnv.New64a()
			label, coversArgs := describeNodeRelease1(p, e, names)
			text := fmt.Append(nil, e.Op, label)
			for i := 0; !coversArgs && i < len(e.Args); i++ {
				text = fmt.Append(text, ",", computeHash(e.Args[i]))
			}
			if index, found := slices.BinarySearchFunc(p.Histories, int(e.Value), func(h *core.History, slot int) int { return h.Slot - slot }); found && e.Op == core.Slot {
				h := p.Histories[index]
				text = fmt.Append(text, ",", computeHash(h.When), computeHash(cmp.Or(h.Value, h.When)))
			}
			_, _ = hash.Write(text) // it cannot fail
			hashes[e] = hash.Sum64() | 1
		}
		return hashes[e]
	}
	return computeHash(e)
}

// describeNodeRelease1 returns the text that identifies e, and whether that text also covers its arguments.
func describeNodeRelease1(p *core.Program, e *core.Expr, names map[int]string) (label string, coversArgs bool) {
	text := ""
	if e.Whole || e.Op == core.Slot {
		text = syntax.FormatSpan(&p.Source, e.Span)
	}
	switch word, _, _ := strings.Cut(text, " "); {
	case e.Whole && (word == "doing" || word == "done" || word == "failed"):
		return text, true // its arguments depend on goal indices
	case e.Op == core.Const:
		return e.Type.Format(e.Value), true
	case e.Op == core.Slot && names[int(e.Value)] != "":
		return names[int(e.Value)], true
	case e.Op == core.Slot:
		name := strings.Trim(text, "() ")
		return name + core.DescribeSaturation(p.Fact(name)), true
	case e.Loop != nil:
		return e.Loop.Variable + " in " + e.Loop.List.Name + core.DescribeSaturation(e.Loop.List), false
	}
	return "", false
}
