package sample

import (
	"regexp"
	"slices"
	"strings"
)

var tokenPattern = regexp.MustCompile(`[\pL\d_]+|[<>=!]=|\.\.|\s+|.`)

// Edit mutates text by whole tokens, which reaches deeper into a parser than byte mutations. Each five bytes of edits encode a
// target index, a source index and an operation: delete, insert or replace.
func Edit(text string, edits []byte) string {
	const maxEdits = 8
	if len(edits) < 5 {
		return text
	}
	tokens := tokenPattern.FindAllString(text, -1)
	for n := 0; n < maxEdits && len(edits) >= 5 && len(tokens) > 0; n, edits = n+1, edits[5:] {
		targetIndex, sourceIndex := (int(edits[0])<<8|int(edits[1]))%len(tokens), (int(edits[2])<<8|int(edits[3]))%len(tokens)
		switch edits[4] % 4 {
		case 0:
			tokens = slices.Delete(tokens, targetIndex, targetIndex+1)
		case 1:
			tokens = slices.Insert(tokens, targetIndex, tokens[sourceIndex])
		default:
			tokens[targetIndex] = tokens[sourceIndex]
		}
	}
	return strings.Join(tokens, "")
}
