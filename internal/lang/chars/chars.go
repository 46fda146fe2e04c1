package chars

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// ByteOrderMark is U+FEFF in UTF-8.
const ByteOrderMark = "\ufeff"

// MeasurePrefix returns the byte length of the longest prefix of text whose characters all satisfy predicate.
func MeasurePrefix(text string, predicate func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, predicate))
}

// MeasureNumber returns the byte length of the unsigned decimal number at the start of text.
func MeasureNumber(text string) int {
	size := MeasurePrefix(text, IsDigit)
	if rest := text[size:]; len(rest) > 1 && rest[0] == '.' && IsDigit(rune(rest[1])) {
		size += 1 + MeasurePrefix(rest[1:], IsDigit)
	}
	return size
}

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c rune) bool { return '0' <= c && c <= '9' }

// IsQuote reports whether c delimits a string literal.
func IsQuote(c rune) bool { return c == '"' || c == '“' || c == '”' || c == '„' }

// IsLineChar reports whether c is not a line terminator.
func IsLineChar(c rune) bool { return c != '\n' && c != '\r' }

// IsWordChar reports whether c may occur in an identifier.
func IsWordChar(c rune) bool {
	return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) || c >= utf8.RuneSelf && unicode.IsMark(c)
}

// MeasureWidth returns the number of code points in text after NFC normalisation.
func MeasureWidth(text string) int {
	count := utf8.RuneCountInString(text)
	if count < len(text) {
		count = utf8.RuneCountInString(norm.NFC.String(text))
	}
	return count
}
