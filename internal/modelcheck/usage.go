package modelcheck

import (
	"slices"

	"github.com/bridle/bridle/internal/aig"
)

// usage counts the lemmas that read each state variable.
type usage struct {
	names  []string // in the order of first use
	counts map[string]int
}

func (u *usage) countLemma(system *aig.System, lemma cube) {
	// A word is likelier than a flag to be what a proof fails to bound.
	const wordWeight, flagWeight = 8, 1
	for _, l := range lemma {
		for _, t := range l.inequality.terms {
			u.addWeight(t.word.Name, wordWeight)
		}
		if latch := system.FindLatch(l.current); latch != nil && len(l.inequality.terms) == 0 {
			u.addWeight(latch.Name, flagWeight)
		}
	}
}

// countWords adds each state word by its width, so that a search that learned no lemma still names the widest.
func (u *usage) countWords(words []*aig.Word) {
	for _, word := range words {
		if word.IsState() {
			u.addWeight(word.Name, len(word.Bits))
		}
	}
}

func (u *usage) addWeight(name string, weight int) {
	if u.counts == nil {
		u.counts = map[string]int{}
	}
	if u.counts[name] == 0 {
		u.names = append(u.names, name)
	}
	u.counts[name] += weight
}

func (u *usage) listCommonest() []string {
	return slices.SortedStableFunc(slices.Values(u.names), func(a, b string) int { return u.counts[b] - u.counts[a] })
}
