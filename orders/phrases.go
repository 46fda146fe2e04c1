package orders

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/refusals"
)

// refuseText returns the refusal of a text that cannot be applied as an order.
func refuseText(text, format string, args ...any) *refusals.Refusal {
	return &refusals.Refusal{Stage: refusals.Objective, Reason: refusals.Unmappable, Subject: text, Detail: fmt.Sprintf(format, args...)}
}

// addSuggestions adds the nearest candidates to a refusal.
func (b *Book) addSuggestions(refusal *refusals.Refusal, words, candidates []string) *refusals.Refusal {
	refusal.Suggestions = spell.NearestBy(strings.Join(words, " "), candidates, 3, b.foldVariants)
	quoted := make([]string, len(refusal.Suggestions))
	for i, suggestion := range refusal.Suggestions {
		quoted[i] = strconv.Quote(suggestion)
	}
	if len(quoted) > 0 {
		refusal.Detail += "; the nearest: " + strings.Join(quoted, ", ")
	}
	return refusal
}

// parseOrder instantiates every order that has a phrase that matches words.
func (b *Book) parseOrder(text string, words []string) (s Standing, refusal *refusals.Refusal) {
	m := phraseMatcher{holeTexts: map[*core.Hole]string{}, failedSuffixes: map[[2]int]bool{}}
	for _, order := range b.program.Orders {
		for _, phrase := range order.Phrases {
			clear(m.failedSuffixes)
			if !m.matchParts(phrase.Parts, words) {
				continue
			}
			orderInstance, problem := b.instantiateOrder(order, m.holeTexts)
			if problem != "" {
				refusal = refuseText(text, "%q is refused: %s", text, problem)
				refusal.Rule = refusals.At(b.program, phrase.Span)
				continue
			}
			if s.instances == nil {
				s.Text, s.normalizedText = phrase.Text, strings.Join(words, " ")
				for i, hole := range order.Holes {
					s.Text = hole.Fill(s.Text, orderInstance.values[i])
				}
			}
			s.instances = append(s.instances, orderInstance)
			break
		}
	}
	switch {
	case s.instances != nil:
		return s, nil
	case refusal != nil:
		return s, refusal
	}
	refusal = refuseText(text, "%q is not an order of this policy", text)
	if commaInNumber.MatchString(b.foldVariants(text)) {
		refusal.Detail += ": " + syntax.CommaHint
	}
	return s, b.addSuggestions(refusal, words, b.Phrases())
}

var commaInNumber = regexp.MustCompile(`\d,\d`)

type phraseMatcher struct {
	holeTexts map[*core.Hole]string
	// failedSuffixes memoizes the (part count, word count) pairs that do not match. Enum members may share words, which causes backtracking.
	failedSuffixes map[[2]int]bool
}

// matchParts reports whether words matches all of parts, and records the text of each hole in holeTexts.
func (m *phraseMatcher) matchParts(parts []core.Part, words []string) bool {
	if len(parts) == 0 || len(words) == 0 {
		return len(parts) == len(words)
	}
	hole, suffixLengths := parts[0].Hole, [2]int{len(parts), len(words)}
	switch {
	case hole == nil:
		return parts[0].Word == words[0] && m.matchParts(parts[1:], words[1:])
	case hole.Type.Enum == nil:
		_, isNumeric := fixed.Parse(words[0], 0)
		m.holeTexts[hole] = words[0]
		return isNumeric && m.matchParts(parts[1:], words[1:])
	case m.failedSuffixes[suffixLengths]:
		return false
	}
	for wordCount, member := range hole.Type.Enum.MatchPrefix(words) {
		m.holeTexts[hole] = hole.Type.Enum.Members[member]
		if m.matchParts(parts[1:], words[wordCount:]) {
			return true
		}
	}
	m.failedSuffixes[suffixLengths] = true
	return false
}

// instantiateOrder parses holeTexts and evaluates the caps of order. problem is the error message, or empty.
func (b *Book) instantiateOrder(order *core.Order, holeTexts map[*core.Hole]string) (orderInstance instance, problem string) {
	orderInstance.order = order
	for _, hole := range order.Holes {
		v, problem := orderInstance.parseHole(hole, holeTexts[hole])
		if problem != "" {
			return orderInstance, problem
		}
		orderInstance.values = append(orderInstance.values, v)
	}
	if order.Caps == nil {
		return orderInstance, ""
	}
	slots := make([]int64, b.program.Slots)
	orderInstance.fillHoles(slots)
	for _, limit := range order.Caps {
		capValue := core.NewEvaluator(slots).Value(limit.At)
		if capValue < 0 {
			return orderInstance, "a cap cannot be " + limit.At.Type.Format(capValue)
		}
		orderInstance.caps = append(orderInstance.caps, fixed.Rescale(capValue, limit.At.Type.Scale, limit.Param.Type.Scale))
	}
	return orderInstance, ""
}

func (i *instance) parseIDHole(hole *core.Hole, text string) (v int64, problem string) {
	id, ok := ids.Parse(text)
	if !ok {
		return 0, text + " is not a 64-bit integer"
	}
	if i.idHolder == nil {
		i.idHolder = hole.Type.IDs.NewHolder()
	}
	return i.idHolder.Encode(id), ""
}

func (i *instance) parseHole(hole *core.Hole, text string) (v int64, problem string) {
	if hole.Type.Kind == core.ID {
		return i.parseIDHole(hole, text)
	}
	if enum := hole.Type.Enum; enum != nil {
		return int64(enum.Index(text)), ""
	}
	number, _ := fixed.Parse(text, hole.Type.Scale)
	switch {
	case hole.IsCapLimit && number.Negative && (number.Cut != 0 || !number.IsExact()):
		return 0, "a cap cannot be negative"
	case hole.IsCapLimit && hole.Open:
		return min(number.Cut, hole.Type.Max), ""
	case !hole.Type.Holds(number.Cut):
		return 0, text + " is outside " + hole.Type.Range()
	case !hole.IsCapLimit && !number.IsExact():
		return 0, fmt.Sprintf("%s has more than %d digits after the point", text, hole.Type.Scale)
	}
	return number.Cut, ""
}
