package syntax

import (
	"strings"
	"unicode/utf8"

	"github.com/bridle/bridle/internal/lang/chars"
	"github.com/bridle/bridle/internal/lang/core"
)

// FormatTokens returns the source of r, a policy without syntax errors, with the standard whitespace.
func FormatTokens(r *Reporter) (string, error) {
	f := formatter{Source: r.Source, tokens: tokenize(r, 0)}
	f.out.Grow(len(r.Text))
	for i, t := range f.tokens[:len(f.tokens)-1] {
		if t.Kind == commentToken && strings.ContainsRune(t.Text, utf8.RuneError) {
			r.reportInvalidEncoding(t.Span) // writing the file back would lose its characters
			return "", r.Err()
		}
		f.writeSeparator(i)
		f.writeToken(t)
	}
	if f.out.Len() > 0 {
		f.out.WriteByte('\n')
	}
	return alignComments(f.out.String()), nil
}

// FormatSpan returns the text of span on one line, with canonical spacing. Formatting the policy does not change the result.
func FormatSpan(s *core.Source, span core.Span) string {
	f := formatter{Source: &core.Source{Text: s.Text[span.Start:span.End]}}
	for _, t := range NewParser(&Reporter{Source: f.Source}).Tokens {
		if f.out.Len() > 0 && t.Kind != EndToken && f.needsSpaceBefore(t) {
			f.out.WriteByte(' ')
		}
		f.writeToken(t)
	}
	return f.out.String()
}

// commentMarker separates code from a trailing comment until alignComments runs. No token contains it.
const commentMarker = "\r"

// alignComments aligns the trailing comments of consecutive lines. Lines scaled than maxWidth do not affect the column.
func alignComments(text string) string {
	const maxWidth = 160
	lines := strings.Split(text, "\n")
	for start := 0; start < len(lines); start++ {
		end, column := start, 0
		for ; end < len(lines) && strings.Contains(lines[end], commentMarker); end++ {
			code, _, _ := strings.Cut(lines[end], commentMarker)
			if chars.MeasureWidth(code) <= maxWidth {
				column = max(column, chars.MeasureWidth(code))
			}
		}
		for ; start < end; start++ {
			code, comment, _ := strings.Cut(lines[start], commentMarker)
			lines[start] = code + strings.Repeat(" ", max(column-chars.MeasureWidth(code), 0)+1) + comment
		}
	}
	return strings.Join(lines, "\n")
}

type formatter struct {
	*core.Source
	tokens        []Token
	nextCodeIndex int // the index of the first non-comment token at or after the current one
	out           strings.Builder

	// The last two tokens that were not comments.
	last, beforeLast Token
	openBrackets     []bracket
	itemIndent       int // the indentation of the first line of the current declaration or item
}

// bracket is an open bracket, with the indentation of its enclosing item.
type bracket struct {
	itemIndent  int
	isValueList bool // it holds a set, or the arguments of min or max
}

func (f *formatter) writeToken(t Token) {
	switch t.Kind {
	case commentToken:
		f.out.WriteString(strings.TrimSpace(t.Text))
		return
	case StringToken:
		f.out.WriteString(`"` + t.Text + `"`)
	default:
		f.out.WriteString(t.Text)
	}
	if t.Is("{", "(") {
		f.openBrackets = append(f.openBrackets, bracket{f.itemIndent, f.last.Is("in", "min", "max")})
	} else if t.Is("}", ")") && len(f.openBrackets) > 0 {
		f.itemIndent, f.openBrackets = f.openBrackets[len(f.openBrackets)-1].itemIndent, f.openBrackets[:len(f.openBrackets)-1]
	}
	f.last, f.beforeLast = t, f.last
}

func (f *formatter) writeSeparator(i int) {
	t := f.tokens[i]
	switch {
	case i == 0:
	case t.StartsLine:
		previous := f.tokens[i-1]
		f.out.WriteByte('\n')
		if t.Line > previous.Line+1 && !previous.Is("{", "(") && !t.Is("}", ")") {
			f.out.WriteByte('\n')
		}
		f.out.WriteString(strings.Repeat("  ", f.computeIndent(i)))
	case t.Kind == commentToken:
		f.out.WriteString(commentMarker)
	case f.needsSpaceBefore(t):
		f.out.WriteByte(' ')
	}
}

var binaryOperators = append([]string{"and", "or", "+", "-", "*", "/", "%"}, Comparisons...)

// computeIndent returns the indentation level of the line that starts at token i. A comment takes that of the next code line.
func (f *formatter) computeIndent(i int) int {
	comment := f.tokens[i].Kind == commentToken
	for f.nextCodeIndex = max(f.nextCodeIndex, i); f.tokens[f.nextCodeIndex].Kind == commentToken; {
		f.nextCodeIndex++
	}
	t, inside := f.tokens[f.nextCodeIndex], 0
	if len(f.openBrackets) > 0 {
		inside = f.openBrackets[len(f.openBrackets)-1].itemIndent + 1
	}
	operator := t.Is(binaryOperators...) || f.last.Is(binaryOperators...)
	switch {
	case t.Is("}", ")") && !comment:
		return inside - 1
	case t.Is("}", ")"), t.Kind == EndToken:
		return inside
	case inside == 0 && t.Is(DeclarationKeywords...) && !operator && !f.last.Is("vital", "=", "when", "next", "if", "then", "else", "until", ":"),
		inside > 0 && !operator && !t.Is("when") && !f.last.Is("when", ":"):
		f.itemIndent = inside
		return inside
	case t.Is("{"):
		return f.itemIndent
	case operator && inside == 0:
		return 2
	}
	return inside + 1
}

// needsSpaceBefore reports whether a space comes before a token, on the same line as the last.
func (f *formatter) needsSpaceBefore(t Token) bool {
	switch last := f.last; {
	case t.Is(",", ":", ")", ".", ".."), last.Is("(", ".", ".."), last.Is("{") && t.Is("}"):
		return false
	case last.Is(",") && f.beforeLast.Kind == NumberToken && f.HasCommaBetweenDigits(f.beforeLast.Span, t.Span):
		// In a value list the checker rejects 1,5 as ambiguous. Inserting a space would hide that error.
		return len(f.openBrackets) > 0 && !f.openBrackets[len(f.openBrackets)-1].isValueList
	case t.Is("("):
		return !last.IsName() || last.Is("at") || last.Is(expressionKeywords...) && f.last.End < t.Start || last.Is("min", "max") && f.beforeLast.Is("by")
	case last.Is("-"):
		return f.isBinaryMinus()
	}
	return true
}

// isBinaryMinus reports whether the minus that was just written subtracts.
func (f *formatter) isBinaryMinus() bool {
	t := f.beforeLast
	return t.Kind == NumberToken || t.Is(")", "true", "false") || t.IsName() && !t.Is("int", "decimal", "at", "min", "max") && !t.Is(expressionKeywords...)
}

// expressionKeywords lists the words that are not reserved, and that an expression may follow.
var expressionKeywords = []string{"if", "then", "else", "next", "until", "score", "weight", "timeout", "retry", "repeat", "commit", "assert", "since"}
