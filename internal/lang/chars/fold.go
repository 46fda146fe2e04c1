package chars

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// spacingOptionalScripts lists the scripts that have no spaces between words, or in which spacing varies between writers.
var spacingOptionalScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Bopomofo, unicode.Hangul, unicode.Yi,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan, unicode.Javanese, unicode.Balinese,
}

// IsSpacedLetter reports whether c is a letter or a mark of a script in which spaces delimit words.
func IsSpacedLetter(c rune) bool {
	const prolongedSoundMark = 'ー'
	return (unicode.IsLetter(c) || unicode.IsMark(c)) && c != prolongedSoundMark && !unicode.In(c, spacingOptionalScripts...)
}

// questionMarks are the sentence terminators that are not folded, because a question is not an order.
const questionMarks = "?؟፧⸮‽᥅⳺⳻꘏꛷"

// variantReplacer unifies the characters that differ only by locale, keyboard layout or letter case.
var variantReplacer = strings.NewReplacer(
	"i\u0307", "i", "ı", "i", "ё", "е", "ş", "ș", "ţ", "ț",
	"ά", "α", "έ", "ε", "ή", "η", "ί", "ι", "ό", "ο", "ύ", "υ", "ώ", "ω", "ΐ", "ϊ", "ΰ", "ϋ", // Greek capitals have no accent
	"أ", "ا", "إ", "ا", "ی", "ي", "ى", "ي", "ک", "ك", "٫", ".", "؟", "?", "׳", "'",
	"‐", "-", "‒", "-", "–", "-", "־", "-", "\u0640", "", "՜", "", "՛", "",
)

// FoldVariants converts every decimal digit to ASCII and every full stop or exclamation mark to a point, unifies
// variants of letters, and removes quotation marks and optional vowel marks. text must be case-folded and in NFKC.
func FoldVariants(text string) string {
	return norm.NFC.String(strings.Map(foldCharacter, variantReplacer.Replace(text)))
}

func foldCharacter(c rune) rune {
	switch {
	case unicode.IsDigit(c):
		return convertDigit(c)
	case unicode.Is(unicode.Sentence_Terminal, c) && !strings.ContainsRune(questionMarks, c), c == '។', c == '།':
		return '.'
	case c == '¡', c != '\'' && unicode.Is(unicode.Quotation_Mark, c):
		return ' '
	case isOptionalMark(c):
		return -1
	}
	return c
}

// isOptionalMark reports whether c is an Arabic or Hebrew vowel mark, or a variation selector.
func isOptionalMark(c rune) bool {
	return '\u064b' <= c && c <= '\u0652' || unicode.Is(unicode.Hebrew, c) && unicode.IsMark(c) || unicode.Is(unicode.Variation_Selector, c)
}

// convertDigit returns the ASCII form of digit. Unicode encodes each set of decimal digits contiguously, from zero.
func convertDigit(digit rune) rune {
	rangeStart := digit
	for unicode.IsDigit(rangeStart - 1) {
		rangeStart--
	}
	return '0' + (digit-rangeStart)%10
}
