package lsp

import (
	"path/filepath"
	"sort"
	"strings"
	"unicode/utf16"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/lang/chars"
	"github.com/bridle/bridle/internal/lang/core"
)

// language is the file extension of one of the three languages.
type language string

const (
	policyLanguage    language = ".bridle"
	procedureLanguage language = procedure.Extension
	scenarioLanguage  language = ".scenarios"
)

var languagesByID = map[protocol.LanguageKind]language{"bridle": policyLanguage, "bridle-flow": procedureLanguage, "bridle-scenarios": scenarioLanguage}

// getLanguage returns the language of path, or "" if its extension is another.
func getLanguage(path string) language {
	switch extension := language(strings.ToLower(filepath.Ext(path))); extension {
	case policyLanguage, procedureLanguage, scenarioLanguage:
		return extension
	}
	return ""
}

// document is one immutable version of a buffer or a file.
type document struct {
	uri      uri.URI
	path     string // the URI itself, for a buffer that has no file
	realPath string // path with its symbolic links resolved, which identifies the file
	language language
	version  int32
	// text has no byte-order mark. If the editor's buffer has one, hasBOM is true, and it counts in the positions of line 0.
	text       string
	hasBOM     bool
	lineStarts []int
}

func resolveRealPath(path string) string {
	if realPath, err := filepath.EvalSymlinks(path); err == nil {
		return realPath
	}
	return path
}

// withBuffer returns a version of d with the content of the editor's buffer.
func (d document) withBuffer(buffer string) *document {
	buffer, d.hasBOM = strings.CutPrefix(buffer, chars.ByteOrderMark)
	return d.withText(buffer)
}

// withText returns a version of d with another text.
func (d document) withText(text string) *document {
	d.text = text
	d.lineStarts = []int{0}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i:], "\r\n") {
			d.lineStarts = append(d.lineStarts, i+1)
		}
	}
	return &d
}

func (d *document) getSource() core.Source { return core.Source{File: d.path, Text: d.text} }

func (d *document) findLine(offset int) int { return sort.SearchInts(d.lineStarts, offset+1) - 1 }

// getLineText returns the zero-based line, without its line break.
func (d *document) getLineText(line int) string {
	end := len(d.text)
	if line+1 < len(d.lineStarts) {
		end = d.lineStarts[line+1]
	}
	return strings.TrimRight(d.text[d.lineStarts[line]:end], "\r\n")
}

// getLineBreak returns the document's first line break, or "\n".
func (d *document) getLineBreak() string {
	if len(d.lineStarts) == 1 {
		return "\n"
	}
	return d.text[len(d.getLineText(0)):d.lineStarts[1]]
}

// countHiddenUnits returns the number of UTF-16 code units that precede the text of line in the editor's buffer.
func (d *document) countHiddenUnits(line int) int {
	if d.hasBOM && line == 0 {
		return 1
	}
	return 0
}

func countUTF16Units(text string) (count int) {
	for _, c := range text {
		count += utf16.RuneLen(c)
	}
	return count
}

func (d *document) toPosition(offset int) protocol.Position {
	offset = min(offset, len(d.text))
	line := d.findLine(offset)
	return protocol.Position{Line: uint32(line), Character: uint32(d.countHiddenUnits(line) + countUTF16Units(d.text[d.lineStarts[line]:offset]))}
}

func (d *document) toRange(start, end int) protocol.Range {
	return protocol.Range{Start: d.toPosition(start), End: d.toPosition(end)}
}

// toOffset returns the byte offset of position. One past the end of a line, or of the text, is that end.
func (d *document) toOffset(position protocol.Position) int {
	if int64(position.Line) >= int64(len(d.lineStarts)) {
		return len(d.text)
	}
	line := int(position.Line)
	text := d.getLineText(line)
	remainingUnits := int64(position.Character) - int64(d.countHiddenUnits(line))
	for i, c := range text {
		remainingUnits -= int64(utf16.RuneLen(c))
		if remainingUnits < 0 {
			return d.lineStarts[line] + i
		}
	}
	return d.lineStarts[line] + len(text)
}

// edit replaces the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

// applyEdits returns the version of d after edits, which are sorted and do not overlap.
func (d *document) applyEdits(edits ...edit) *document {
	var text strings.Builder
	offset := 0
	for _, e := range edits {
		text.WriteString(d.text[offset:e.start])
		text.WriteString(e.text)
		offset = e.end
	}
	text.WriteString(d.text[offset:])
	return d.withText(text.String())
}

func (d *document) toTextEdits(edits ...edit) []protocol.TextEdit {
	converted := make([]protocol.TextEdit, len(edits))
	for i, e := range edits {
		converted[i] = protocol.TextEdit{Range: d.toRange(e.start, e.end), NewText: e.text}
	}
	return converted
}

// findWord returns the bounds of the identifier that touches offset. They equal offset if there is none.
func (d *document) findWord(offset int) (start, end int) {
	return len(strings.TrimRightFunc(d.text[:offset], chars.IsWordChar)), offset + chars.MeasurePrefix(d.text[offset:], chars.IsWordChar)
}
