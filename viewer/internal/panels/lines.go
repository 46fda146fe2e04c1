package panels

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/explain"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// LineKind is the kind of a Line.
type LineKind int

// The kinds of line.
const (
	TextLine   LineKind = iota
	SourceLine          // Text is policy source, and Value its location
	InputLine           // Text is the name of a value that a rule reads, and Value that value
)

// Line is one entry of an expanded row.
type Line struct {
	Kind        LineKind
	Text, Value string
}

// maxSourceLines bounds the lines that are quoted for one rule.
const maxSourceLines = 6

// FindInputLines returns the lines that an InputLine expands to: those of the let, the state or the fact that it names.
func (s *Sheet) FindInputLines(line Line) []Line {
	rows := s[Facts].Rows
	name, _, _ := strings.Cut(line.Text, ".") // a field of a let's object expands to that let
	if index := slices.IndexFunc(rows, func(row Row) bool { return row.Label == name }); line.Kind == InputLine && index >= 0 {
		return rows[index].Lines
	}
	return nil
}

func newTextLine(text string) Line { return Line{Text: text} }

// sourceIndex caches the quoted source of one policy, and the inputs of its expressions.
type sourceIndex struct {
	program   *core.Program
	fileLines map[string][]string
	quotes    map[sourceRange]Line
	inputs    map[*core.Expr][]core.Input
}

type sourceRange struct {
	file                 string
	firstLine, lineCount int
}

func newSourceIndex(program *core.Program) *sourceIndex {
	return &sourceIndex{program, map[string][]string{}, map[sourceRange]Line{}, map[*core.Expr][]core.Input{}}
}

// appendSpan appends the source lines that span covers to lines.
func (s *sourceIndex) appendSpan(lines []Line, span core.Span) []Line {
	return s.appendRange(lines, refusals.At(s.program, span), 1+strings.Count(s.program.Text[span.Start:span.End], "\n"))
}

// appendRange appends lineCount source lines from position, unless position is unset or lines already quotes them.
func (s *sourceIndex) appendRange(lines []Line, position refusals.Position, lineCount int) []Line {
	key := sourceRange{position.File, position.Line, min(lineCount, maxSourceLines)}
	quote, isCached := s.quotes[key]
	if !isCached {
		quote = s.quoteRange(key)
		s.quotes[key] = quote
	}
	isQuoted := slices.ContainsFunc(lines, func(line Line) bool {
		return line.Kind == SourceLine && (line.Value == quote.Value || strings.Contains(line.Text, quote.Text))
	})
	if isQuoted || quote.Text == "" {
		return lines
	}
	return append(lines, quote)
}

func (s *sourceIndex) quoteRange(r sourceRange) Line {
	for _, file := range s.program.ListFiles() {
		if file.File == r.file && s.fileLines[r.file] == nil {
			s.fileLines[r.file] = strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t", "  ").Replace(file.Text), "\n")
		}
	}
	all := s.fileLines[r.file]
	if r.firstLine < 1 || r.firstLine > len(all) {
		return Line{}
	}
	text := strings.Join(all[r.firstLine-1:min(r.firstLine-1+r.lineCount, len(all))], "\n")
	return Line{SourceLine, strings.TrimSpace(text), fmt.Sprint(filepath.Base(r.file), ":", r.firstLine)}
}

// appendInputs appends an InputLine for each value that e reads directly.
func (b sheetBuilder) appendInputs(lines []Line, e *core.Expr) []Line {
	inputs, isCached := b.sources.inputs[e]
	if !isCached {
		inputs = b.program.ListInputs(e)
		b.sources.inputs[e] = inputs
	}
	lines = slices.Grow(lines, len(inputs))
	for _, input := range inputs {
		lines = append(lines, Line{InputLine, input.Name, explain.FormatReading(core.Reading{Name: input.Name, Value: b.evaluator.FormatInput(input)})})
	}
	return lines
}
