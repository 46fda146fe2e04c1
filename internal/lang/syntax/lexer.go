package syntax

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/bridle/bridle/internal/lang/chars"
	"github.com/bridle/bridle/internal/lang/core"
)

// TokenKind is the lexical class of a token.
type TokenKind uint8

// The token kinds.
const (
	EndToken TokenKind = iota
	WordToken
	NumberToken
	StringToken
	symbolToken
	commentToken
	invalidToken // already reported
)

// Token is a lexical token with its position.
type Token struct {
	Kind       TokenKind
	Text       string // without the quotes, for a string
	StartsLine bool   // it is the first token on its line
	core.Span
}

const singleCharSymbols = "<>+-*/%(){}[],:.="

var doubleCharSymbols = []string{"..", "<=", ">=", "==", "!="}

// unsupportedOperators lists operators of other languages. Each is reported, and then
// replaced by its equivalent, so that the rest of the declaration is still checked.
var unsupportedOperators = []struct {
	original, replacement string
	kind                  TokenKind
}{
	{"&&", "and", WordToken}, {"||", "or", WordToken}, {"!", "not", WordToken},
	{"≤", "<=", symbolToken}, {"≥", ">=", symbolToken}, {"≠", "!=", symbolToken}, {"−", "-", symbolToken},
	{"–", "-", symbolToken}, {"…", "..", symbolToken}, {"×", "*", symbolToken},
}

type lexer struct {
	*Reporter
	position    core.Span
	atLineStart bool
}

// tokenize splits a source into tokens from the byte offset start on, including comments. The last is an EndToken.
func tokenize(r *Reporter, start int) []Token {
	l := lexer{Reporter: r, position: core.Span{Line: 1, Column: 1, Start: start}, atLineStart: true}
	if len(r.Text) > core.MaxSource {
		r.ReportFatal(FirstLine, "split it in two", "the file is larger than %d MiB", core.MaxSource>>20)
		return []Token{l.consumeToken(EndToken, 0)}
	}
	tokens := make([]Token, 0, (len(r.Text)-start)/4)
	for {
		l.skipSpace()
		t := l.scanToken()
		tokens = append(tokens, t)
		if t.Kind == EndToken {
			return tokens
		}
	}
}

func (l *lexer) getRemainingText() string { return l.Text[l.position.Start:] }

func (l *lexer) skipSpace() {
	for {
		c, size := utf8.DecodeRuneInString(l.getRemainingText())
		switch {
		case c == '\n', c == '\r' && !strings.HasPrefix(l.getRemainingText(), "\r\n"):
			l.position.Line, l.position.Column, l.atLineStart = l.position.Line+1, 1, true
		case unicode.IsSpace(c):
			l.position.Column++
		case c != '\ufeff' && c != '\u200b':
			return
		}
		l.position.Start += size
	}
}

func (l *lexer) consumeToken(kind TokenKind, size int) Token {
	t := Token{kind, l.getRemainingText()[:size], l.atLineStart, l.position}
	t.End = t.Start + size
	l.position.Start, l.position.Column, l.atLineStart = t.End, l.position.Column+chars.MeasureWidth(t.Text), false
	return t
}

func (l *lexer) scanToken() Token {
	rest := l.getRemainingText()
	c, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "" || l.ShouldStop():
		return l.consumeToken(EndToken, 0)
	case c == '#':
		return l.consumeToken(commentToken, chars.MeasurePrefix(rest, chars.IsLineChar))
	case strings.HasPrefix(rest, "//"):
		t := l.consumeToken(commentToken, chars.MeasurePrefix(rest, chars.IsLineChar))
		l.Report(t.Span, "start a comment with #", "// does not start a comment")
		return t
	case chars.IsDigit(c):
		return l.consumeToken(NumberToken, chars.MeasureNumber(rest))
	case c == '_' || unicode.IsLetter(c):
		t := l.consumeToken(WordToken, chars.MeasurePrefix(rest, chars.IsWordChar))
		t.Text = norm.NFC.String(t.Text)
		return t
	case chars.IsQuote(c):
		return l.scanString(size)
	}
	if len(rest) > 1 && slices.Contains(doubleCharSymbols, rest[:2]) {
		return l.consumeToken(symbolToken, 2)
	}
	if strings.ContainsRune(singleCharSymbols, c) || c == '|' && l.Dialect != PolicyDialect && !strings.HasPrefix(rest, "||") {
		return l.consumeToken(symbolToken, 1)
	}
	return l.scanUnexpected(size)
}

func (l *lexer) scanString(opening int) Token {
	rest := l.getRemainingText()
	end := opening + chars.MeasurePrefix(rest[opening:], func(c rune) bool { return chars.IsLineChar(c) && !chars.IsQuote(c) })
	closing, size := utf8.DecodeRuneInString(rest[end:])
	if !chars.IsQuote(closing) {
		t := l.consumeToken(invalidToken, end)
		l.Report(t.Span, `close it with " on the same line`, "this text is never closed")
		return t
	}
	t := l.consumeToken(StringToken, end+size)
	t.Text = rest[opening:end]
	if strings.ContainsAny(t.Text, "\x00\ufffd") {
		l.reportInvalidEncoding(t.Span)
	}
	return t
}

func (l *lexer) scanUnexpected(size int) Token {
	for _, f := range unsupportedOperators {
		if strings.HasPrefix(l.getRemainingText(), f.original) {
			t := l.consumeToken(f.kind, len(f.original))
			l.Report(t.Span, "write "+f.replacement, "%s is not part of the language", f.original)
			t.Text = f.replacement
			return t
		}
	}
	t := l.consumeToken(invalidToken, size)
	switch {
	case t.Text == "\x00":
		l.ReportFatal(t.Span, encodingHint, "this is not UTF-8 text: it is binary, or UTF-16 with no byte-order mark")
	case t.Text == "\ufffd":
		l.reportInvalidEncoding(t.Span)
	case strings.ContainsAny(t.Text, "'‘’‚«»`"):
		l.Report(t.Span, `put a phrase between " and "`, "unexpected %s", t.Text)
	default:
		l.Report(t.Span, "remove it", "unexpected %q", t.Text)
	}
	return t
}

const encodingHint = "save the file as UTF-8"

// reportInvalidEncoding reports a fatal problem, since later problems would have the same cause.
func (r *Reporter) reportInvalidEncoding(span core.Span) {
	r.ReportFatal(span, encodingHint, "this is not UTF-8 text")
}
