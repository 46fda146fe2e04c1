package core

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bridle/bridle/internal/bom"
	"github.com/bridle/bridle/internal/lang/chars"
)

// Span is a range of source text. Line and Column are 1-based.
type Span struct {
	Line, Column int
	Start, End   int // byte offsets
}

// ExtendTo returns the span from the start of s to the end of last. It is empty if last precedes s.
func (s Span) ExtendTo(last Span) Span {
	s.End = max(last.End, s.Start)
	return s
}

// Problem is one error in a source text, with a hint for fixing it.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	// Example is a JSON line with a tick that reproduces the error. After lists the state that must precede that tick.
	Example json.RawMessage `json:"example,omitempty"`
	After   []string        `json:"after,omitempty"`
	// Run holds the lines of a table of the run that breaks an assertion.
	Run     []string `json:"run,omitempty"`
	Excerpt string   `json:"-"` // the source line, with carets under the span
	// Start and End are the byte offsets of the span in the decoded text of File.
	Start int `json:"-"`
	End   int `json:"-"`
}

func (p Problem) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s\n%s%s", p.File, p.Line, p.Column, p.Message, p.Excerpt, p.FormatDetails())
}

// FormatDetails returns the indented lines that follow the excerpt: the counterexample, if any, and the hint.
func (p Problem) FormatDetails() (text string) {
	if p.Example != nil {
		text += "  for example:\n" + string(p.Example) + "\n"
	}
	if p.After != nil {
		text += "  after a tick with: " + strings.Join(p.After, ", ") + "\n"
	}
	if p.Run != nil {
		text += "  on this run:\n    " + strings.Join(p.Run, "\n    ") + "\n"
	}
	return text + "  hint: " + p.Hint
}

// Problems lists the errors of a source text, sorted by position.
type Problems []Problem

func (list Problems) Error() string {
	lines := make([]string, len(list))
	for i, problem := range list {
		lines[i] = problem.Error()
	}
	return strings.Join(lines, "\n")
}

// Source is a named text.
type Source struct {
	File string
	Text string
	// Parents locates the policies that this one extends, nearest first. Their texts follow its own in Text, each after a line break.
	Parents []SourceFile
}

// Decode returns the source for a file's bytes: UTF-8, or UTF-16 with a byte-order mark.
func Decode[Text string | []byte](file string, data Text) Source {
	return Source{File: file, Text: bom.DecodeString(string(data))}
}

// codePrefixPattern matches a line up to the first # outside a string literal.
var codePrefixPattern = regexp.MustCompile(`^([^#"“”„]|["“”„][^"“”„]*["“”„]?)*`)

// Quote returns a span's text on one line.
func (s *Source) Quote(span Span) string {
	if text := s.Text[span.Start:span.End]; isNormalized(text) {
		return text
	}
	var words []string
	for line := range strings.FieldsFuncSeq(s.Text[span.Start:span.End], func(c rune) bool { return !chars.IsLineChar(c) }) {
		if !strings.ContainsFunc(line, chars.IsQuote) {
			code, _, _ := strings.Cut(line, "#")
			words = append(words, strings.Fields(code)...)
		} else if code := strings.TrimSpace(codePrefixPattern.FindString(line)); code != "" {
			words = append(words, code)
		}
	}
	return strings.Join(words, " ")
}

// isNormalized reports whether a text is ASCII with no comment, and has only single spaces between its words.
func isNormalized(text string) bool {
	last := byte(' ')
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '#' || c == ' ' && last == ' ' {
			return false
		}
		last = c
	}
	return last != ' '
}

// Problem returns a problem located at span.
func (s *Source) Problem(span Span, message, hint string) Problem {
	file := s.FindFile(span)
	return Problem{
		File: file.Name, Line: span.Line, Column: span.Column, Message: message, Hint: hint, Excerpt: s.formatExcerpt(span),
		Start: span.Start - file.Start, End: span.End - file.Start,
	}
}

func (s *Source) formatExcerpt(span Span) string {
	const maxWidth = 200
	before := s.Text[strings.LastIndexAny(s.Text[:span.Start], "\r\n")+1 : span.Start]
	after := s.Text[span.Start:]
	if end := strings.IndexAny(after, "\r\n"); end >= 0 {
		after = after[:end]
	}
	if len(before)+len(after) > maxWidth {
		return ""
	}
	line := strings.NewReplacer("\t", " ", chars.ByteOrderMark, " ").Replace(before + after)
	if strings.TrimSpace(line) == "" || !isPrintable(line) {
		return ""
	}
	marked := chars.MeasureWidth(after[:min(len(after), span.End-span.Start)])
	return "    " + line + "\n    " + strings.Repeat(" ", chars.MeasureWidth(before)) + strings.Repeat("^", max(marked, 1)) + "\n"
}

func isPrintable(line string) bool {
	return utf8.ValidString(line) && !strings.ContainsFunc(line, func(r rune) bool { return r < ' ' })
}

// Sorted sorts the list in place by file, line and column, and returns it.
func (list Problems) Sorted() Problems {
	slices.SortStableFunc(list, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return list
}

// HasCommaBetweenDigits reports whether two numbers have only a comma between them, as 1,5 has.
func (s *Source) HasCommaBetweenDigits(first, second Span) bool {
	return first.End+1 == second.Start && first.End > 0 && s.Text[first.End] == ',' &&
		chars.IsDigit(rune(s.Text[first.End-1])) && second.Start < second.End && chars.IsDigit(rune(s.Text[second.Start]))
}
