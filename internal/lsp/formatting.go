package lsp

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/bridle/bridle/internal/lang/policylang"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// Formatting formats a policy as "bridle fmt" does. It only indents the other languages, and a policy that has syntax errors.
func (s *server) Formatting(_ context.Context, params *protocol.DocumentFormattingParams) ([]protocol.TextEdit, error) {
	_, d, err := s.readRequestDocument(params.TextDocument)
	if err != nil {
		return nil, err
	}
	var formatted string
	if d.language == policyLanguage {
		formatted, err = policylang.Format(d.getSource())
	}
	if d.language != policyLanguage || err != nil {
		formatted = indentLines(d)
	}
	return d.toTextEdits(diffLines(d, d.withText(strings.ReplaceAll(formatted, "\n", d.getLineBreak())))...), nil
}

// diffLines returns the edit that replaces the lines between the common prefix and suffix of two versions, if they differ.
func diffLines(before, after *document) []edit {
	if before.text == after.text {
		return nil
	}
	line := 0
	for line+1 < min(len(before.lineStarts), len(after.lineStarts)) && before.lineStarts[line+1] == after.lineStarts[line+1] && before.getLineText(line) == after.getLineText(line) {
		line++
	}
	start := before.lineStarts[line]
	end := len(before.text)
	for _, lineStart := range slices.Backward(before.lineStarts[line:]) {
		newEnd := len(after.text) - (len(before.text) - lineStart)
		if newEnd < start || !strings.HasPrefix(after.text[newEnd:], before.text[lineStart:end]) {
			break
		}
		end = lineStart
	}
	return []edit{{start, end, after.text[start : len(after.text)-(len(before.text)-end)]}}
}

// indentLines returns the text of d with standard indentation, no trailing space, and no repeated blank line.
// It only trims the ends of the lines if the brackets are not balanced.
func indentLines(d *document) string {
	levels, isBalanced := computeIndentLevels(d)
	var lines []string
	for line := range d.lineStarts {
		text := strings.TrimRight(d.getLineText(line), " \t")
		if level, hasToken := levels[line]; hasToken && isBalanced {
			text = strings.Repeat("  ", level) + strings.TrimLeft(text, " \t")
		}
		if text != "" || len(lines) > 0 && lines[len(lines)-1] != "" {
			lines = append(lines, text)
		}
	}
	if len(lines) > 0 && lines[len(lines)-1] != "" {
		lines = append(lines, "")
	}
	return strings.Join(lines, "\n")
}

// computeIndentLevels returns the level of each zero-based line that has a token. A comment has the level of the code after it.
func computeIndentLevels(d *document) (levels map[int]int, isBalanced bool) {
	levels = map[int]int{}
	var openLevels, commentLines []int // the level of the line of each open bracket, and the comments since the last code
	var previous syntax.Token
	itemLevel := 0
	for _, t := range syntax.ListTokens(d.text) {
		isClosing := t.Is("}", ")", "]")
		switch {
		case t.IsComment() && t.StartsLine:
			commentLines = append(commentLines, t.Line-1)
			continue
		case t.IsComment():
			continue
		case isClosing && len(openLevels) == 0:
			return nil, false
		case t.StartsLine:
			level := 0
			if len(openLevels) > 0 {
				level = openLevels[len(openLevels)-1] + 1
			} else if d.language == scenarioLanguage && !t.Is("scenario") {
				level = 1
			}
			for _, line := range commentLines {
				levels[line] = level
			}
			commentLines = nil
			itemLevel = level
			if isClosing {
				level--
				itemLevel--
			} else if isContinuation(d.language, previous, t, len(openLevels)) {
				level++
			}
			levels[t.Line-1] = level
		}
		if isClosing {
			openLevels = openLevels[:len(openLevels)-1]
		} else if t.Is("{", "(", "[") {
			openLevels = append(openLevels, itemLevel)
		}
		previous = t
	}
	return levels, len(openLevels) == 0
}

// isContinuation reports whether t, which starts a line inside depth brackets, continues the item on the line before.
func isContinuation(l language, previous, t syntax.Token, depth int) bool {
	operators := append([]string{"and", "or", "+", "*", "/", "%", "=", "then", "else"}, syntax.Comparisons...)
	if t.Is(operators...) || previous.Is(operators...) || t.Kind == syntax.StringToken && previous.Is(",") && l != scenarioLanguage {
		return true
	}
	return depth == 0 && (previous.Is(",", ":", "when") || t.Is("when", "next", "forbids", "caps", "demands", "until", "group") || t.Kind == syntax.StringToken)
}
