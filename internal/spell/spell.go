// Package spell suggests corrections for a mistyped word.
package spell

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxComparedBytes bounds the prefix that is compared, and so the cost of a very long word.
const maxComparedBytes = 200

// Nearest returns up to n candidates, the closest to the word first.
func Nearest(word string, candidates []string, n int) []string {
	return NearestBy(word, candidates, n, func(text string) string { return text })
}

// NearestBy is Nearest with the distances measured between the results of convert.
func NearestBy(word string, candidates []string, n int, convert func(string) string) (nearest []string) {
	word = convert(word)
	var distances []int
	for _, candidate := range candidates {
		d := computeEditDistance(word, convert(candidate))
		if index, _ := slices.BinarySearch(distances, d+1); index < n && !slices.Contains(nearest, candidate) {
			keptCount := min(len(nearest)+1, n)
			distances, nearest = slices.Insert(distances, index, d)[:keptCount], slices.Insert(nearest, index, candidate)[:keptCount]
		}
	}
	return nearest
}

// Likely returns the candidate of which word is probably a typo, if there is one.
func Likely(word string, candidates []string) (string, bool) {
	nearest := Nearest(word, candidates, 1)
	if len(nearest) == 0 || !isTypo(word, nearest[0]) {
		return "", false
	}
	return nearest[0], true
}

// Hint suggests the likely candidate, or else lists the nearest ones.
func Hint(word string, candidates []string) string {
	const maxListed = 8
	nearest := Nearest(word, candidates, maxListed+1)
	switch {
	case len(nearest) == 0:
		return "there is none to choose from"
	case nearest[0] != word && strings.EqualFold(nearest[0], word):
		return "did you mean " + nearest[0] + "? Letter case matters"
	case isTypo(word, nearest[0]):
		return "did you mean " + nearest[0] + "?"
	case len(nearest) > maxListed:
		nearest[maxListed] = "…"
	}
	return "choose from: " + strings.Join(nearest, ", ")
}

func isTypo(word, candidate string) bool {
	return computeEditDistance(word, candidate) <= (min(len(word), maxComparedBytes)+2)/3
}

func computeEditDistance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a[:min(len(a), maxComparedBytes)]), strings.ToLower(b[:min(len(b), maxComparedBytes)]))
}
