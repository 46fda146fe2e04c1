package orders

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/chars"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// This file converts an operator's variant of a phrase to the phrase's own words, which parseOrder matches exactly.
// Only those words are saved, so a saved order does not depend on the rules of this file.

// resolveWords returns the words of text, which is an order or a cancellation. If they match no phrase exactly, but text is
// a variant of one, it returns the words of that phrase. It refuses a text that is a variant of two different orders.
func (b *Book) resolveWords(text string) ([]string, *refusals.Refusal) {
	words := core.Words(text)
	if b.program.Release1 || b.hasExactMatch(words) {
		return words, nil
	}
	var prefix []string
	folded := foldText(text)
	if rest, hasPrefix := cutCancelPrefix(folded); hasPrefix {
		prefix, folded = []string{core.Cancel}, rest
		if slices.Equal(core.Words(rest), []string{"all"}) {
			return append(prefix, "all"), nil
		}
	}
	var selectedWords []string
	var selected Standing
	for _, candidateWords := range b.listVariantMatches(core.TrimFinalPunctuation(folded)) {
		candidate, refusal := b.parseOrder(text, candidateWords)
		switch {
		case selected.instances == nil:
			selectedWords, selected = candidateWords, candidate
		case refusal == nil && !slices.EqualFunc(selected.instances, candidate.instances, instance.equals):
			refusal = refuseText(text, "%q is ambiguous: it matches both %q and %q", text, selected.Text, candidate.Text)
			refusal.Suggestions = []string{strings.Join(append(prefix, selectedWords...), " "), strings.Join(append(prefix, candidateWords...), " ")}
			return nil, refusal
		}
	}
	if selectedWords == nil {
		return words, nil
	}
	return append(prefix, selectedWords...), nil
}

// hasExactMatch reports whether words, after any "cancel", match a phrase.
func (b *Book) hasExactMatch(words []string) bool {
	if len(words) > 0 && words[0] == core.Cancel {
		words = words[1:]
	}
	m := phraseMatcher{holeTexts: map[*core.Hole]string{}, failedSuffixes: map[[2]int]bool{}}
	for _, order := range b.program.Orders {
		for _, phrase := range order.Phrases {
			clear(m.failedSuffixes)
			if m.matchParts(phrase.Parts, words) {
				return true
			}
		}
	}
	return false
}

// listVariantMatches returns the exact words of each phrase that the folded text matches, with commas as punctuation or as decimal separators.
func (b *Book) listVariantMatches(folded string) (matches [][]string) {
	index := b.getVariantIndex()
	for _, text := range slices.Compact([]string{folded, replaceDecimalCommas(folded)}) {
		tokens := splitTokens(text)
		for _, pattern := range index.patterns {
			m := variantMatcher{index: index, pattern: pattern, tokens: tokens}
			m.matchSegment(0, 0, nil)
			matches = append(matches, m.matches...)
		}
	}
	return matches
}

func foldText(text string) string { return chars.FoldVariants(core.NormalizeText(text)) }

// foldVariants returns text as the policy compares it. A policy of release 1 accepts no variants.
func (b *Book) foldVariants(text string) string {
	if b.program.Release1 {
		return text
	}
	return foldText(text)
}

// IsCancellation reports whether text starts with the word "cancel", which needs no space before a script without spaces.
func IsCancellation(text string) bool {
	_, hasPrefix := cutCancelPrefix(foldText(Clip(text)))
	return hasPrefix
}

func cutCancelPrefix(folded string) (rest string, hasPrefix bool) {
	rest, hasPrefix = strings.CutPrefix(strings.TrimSpace(folded), core.Cancel)
	next, _ := utf8.DecodeRuneInString(rest)
	return rest, hasPrefix && !chars.IsSpacedLetter(next)
}

var (
	separatedDigits = regexp.MustCompile(`[.,]?\d+([.,]\d+)+`)
	decimalComma    = regexp.MustCompile(`^\d+,\d+$`)
	thousandsComma  = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
	commaReplacer   = strings.NewReplacer("、", ",", "،", ",")
)

// replaceDecimalCommas replaces the comma of each number with a point, unless it could separate thousands or the items of a list.
func replaceDecimalCommas(text string) string {
	return separatedDigits.ReplaceAllStringFunc(text, func(number string) string {
		if decimalComma.MatchString(number) && !thousandsComma.MatchString(number) {
			return strings.Replace(number, ",", ".", 1)
		}
		return number
	})
}

// token is a number, or one character other than a space.
type token struct {
	text     string
	isNumber bool
	// continuesWord is true if this token and the previous one are adjacent letters of a script that uses spaces.
	continuesWord bool
}

func splitTokens(folded string) (tokens []token) {
	for _, word := range core.SplitWords(commaReplacer.Replace(folded)) {
		if _, isNumber := fixed.Parse(word, 0); isNumber {
			tokens = append(tokens, token{text: word, isNumber: true})
			continue
		}
		followsLetter := false
		for _, c := range word {
			isLetter := chars.IsSpacedLetter(c)
			tokens = append(tokens, token{text: string(c), continuesWord: followsLetter && isLetter})
			followsLetter = isLetter
		}
	}
	return tokens
}

// encodeTokens returns a text that is equal for two token sequences if they differ only in what precedes them.
func encodeTokens(tokens []token) string {
	var key strings.Builder
	for i, t := range tokens {
		if i > 0 && !t.continuesWord {
			key.WriteByte(' ')
		}
		key.WriteString(t.text)
	}
	return key.String()
}

// segment is the literal text of a phrase up to a hole, or up to its end if hole is nil.
type segment struct {
	words      []string
	key        string
	tokenCount int
	hole       *core.Hole
	// hasLeadingSpace and hasTrailingSpace require a word boundary. Without them, the text is an affix of the adjacent hole.
	hasLeadingSpace, hasTrailingSpace bool
}

// memberIndex holds the words of an enum's members, by the result of encodeTokens.
type memberIndex struct {
	wordsByKey    map[string][][]string
	maxTokenCount int
}

// variantIndex holds the folded phrases of a policy, and the enums of their holes.
type variantIndex struct {
	patterns [][]segment
	members  map[*core.Enum]memberIndex
}

func (b *Book) buildVariantIndex() *variantIndex {
	index := &variantIndex{members: map[*core.Enum]memberIndex{}}
	for _, order := range b.program.Orders {
		for _, phrase := range order.Phrases {
			index.patterns = append(index.patterns, splitSegments(phrase))
		}
		for _, hole := range order.Holes {
			if enum := hole.Type.Enum; enum != nil && index.members[enum].wordsByKey == nil {
				index.members[enum] = indexMembers(enum)
			}
		}
	}
	return index
}

func splitSegments(phrase core.Phrase) (segments []segment) {
	holeParts := slices.DeleteFunc(slices.Clone(phrase.Parts), func(part core.Part) bool { return part.Hole == nil })
	for i, literal := range core.HolePattern.Split(phrase.Text, -1) {
		folded := foldText(literal)
		s := segment{words: core.SplitWords(core.NormalizeText(literal)), hasLeadingSpace: strings.HasPrefix(folded, " "), hasTrailingSpace: strings.HasSuffix(folded, " ")}
		if i < len(holeParts) {
			s.hole = holeParts[i].Hole
		} else {
			folded = core.TrimFinalPunctuation(folded)
		}
		tokens := splitTokens(folded)
		s.key, s.tokenCount = encodeTokens(tokens), len(tokens)
		segments = append(segments, s)
	}
	return segments
}

func indexMembers(enum *core.Enum) memberIndex {
	index := memberIndex{wordsByKey: map[string][][]string{}}
	for _, member := range enum.Members {
		tokens := splitTokens(foldText(member))
		key := encodeTokens(tokens)
		index.wordsByKey[key] = append(index.wordsByKey[key], core.Words(member))
		index.maxTokenCount = max(index.maxTokenCount, len(tokens))
	}
	return index
}

// variantMatcher finds up to two ways in which tokens match pattern, which suffices to detect an ambiguity.
type variantMatcher struct {
	index   *variantIndex
	pattern []segment
	tokens  []token
	matches [][]string
	// failedStates memoizes the (segment index, token index) pairs that do not match.
	failedStates map[[2]int]bool
}

func (m *variantMatcher) isWordBoundary(tokenIndex int) bool {
	return tokenIndex == len(m.tokens) || !m.tokens[tokenIndex].continuesWord
}

// matchSegment matches the pattern from segmentIndex against the tokens from start. words holds the exact words of the earlier segments.
func (m *variantMatcher) matchSegment(segmentIndex, start int, words []string) {
	s := m.pattern[segmentIndex]
	end := start + s.tokenCount
	switch {
	case len(m.matches) > 1 || end > len(m.tokens) || m.failedStates[[2]int{segmentIndex, start}]:
		return
	case encodeTokens(m.tokens[start:end]) != s.key || s.hasLeadingSpace && !m.isWordBoundary(start) || s.hasTrailingSpace && !m.isWordBoundary(end):
		return
	}
	words = slices.Concat(words, s.words)
	previousCount := len(m.matches)
	switch {
	case s.hole != nil:
		m.matchHole(segmentIndex, end, words)
	case end == len(m.tokens) && end > 0:
		m.matches = append(m.matches, words)
	}
	if len(m.matches) == previousCount {
		if m.failedStates == nil {
			m.failedStates = map[[2]int]bool{}
		}
		m.failedStates[[2]int{segmentIndex, start}] = true
	}
}

// matchHole matches the hole of the segment at segmentIndex against the tokens from start, and then the later segments.
func (m *variantMatcher) matchHole(segmentIndex, start int, words []string) {
	enum := m.pattern[segmentIndex].hole.Type.Enum
	if enum == nil {
		if start < len(m.tokens) && m.tokens[start].isNumber {
			m.matchSegment(segmentIndex+1, start+1, append(words, m.tokens[start].text))
		}
		return
	}
	members := m.index.members[enum]
	for end := start + 1; end <= min(start+members.maxTokenCount, len(m.tokens)); end++ {
		for _, memberWords := range members.wordsByKey[encodeTokens(m.tokens[start:end])] {
			m.matchSegment(segmentIndex+1, end, slices.Concat(words, memberWords))
		}
	}
}
