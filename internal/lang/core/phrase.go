package core

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/bridle/bridle/internal/lang/chars"
)

// Phrase is one text pattern of an order.
type Phrase struct {
	Text  string // as written, with only the names in its holes
	Parts []Part
	Span  Span
}

// Part is a word of a phrase, or else a hole.
type Part struct {
	Word string
	Hole *Hole
}

// Cancel is the word that withdraws an order.
const Cancel = "cancel"

var (
	// HolePattern matches a placeholder in braces.
	HolePattern           = regexp.MustCompile(`\{[^{}]*\}`)
	punctuationNormalizer = strings.NewReplacer("’", "'", "‘", "'", "ʼ", "'", "`", "'", "−", "-", "´", "'", "_", " ")
)

// Words normalises the text of an order and splits it into words.
func Words(text string) []string { return SplitWords(TrimFinalPunctuation(NormalizeText(text))) }

// TrimFinalPunctuation removes trailing full stops, exclamation marks and whitespace.
func TrimFinalPunctuation(text string) string {
	return strings.TrimRightFunc(text, func(c rune) bool { return c == '.' || c == '!' || unicode.IsSpace(c) })
}

// NormalizeText folds letter case, applies NFKC, unifies punctuation and removes format characters.
func NormalizeText(text string) string {
	if !strings.ContainsFunc(text, func(c rune) bool { return c > unicode.MaxASCII }) {
		return punctuationNormalizer.Replace(strings.ToLower(text))
	}
	text = strings.Map(func(c rune) rune {
		switch {
		case unicode.Is(unicode.Cf, c):
			return -1
		case unicode.IsSpace(c):
			return ' '
		}
		return c
	}, punctuationNormalizer.Replace(text))
	// Fold is not idempotent on Cherokee letters, so ToLower follows it.
	return punctuationNormalizer.Replace(norm.NFKC.String(strings.ToLower(cases.Fold().String(norm.NFKC.String(text)))))
}

// SplitWords splits normalised text into numbers and runs of other non-space characters.
func SplitWords(text string) (list []string) {
	for afterDigit := false; text != ""; {
		size := measureWord(text, afterDigit)
		word := text[:size]
		text, afterDigit = text[size:], chars.IsDigit(rune(word[size-1]))
		switch last := len(list) - 1; {
		case isASCIISpace(rune(word[0])):
		case word == "not" && last >= 0 && list[last] == "do":
			list[last] = "don't"
		case word == "dont":
			list = append(list, "don't")
		default:
			list = append(list, word)
		}
	}
	return list
}

func isASCIISpace(c rune) bool { return c <= unicode.MaxASCII && unicode.IsSpace(c) }

// measureWord returns the byte length of the space, number or word at the start of text. After a digit, + and - are not signs.
func measureWord(text string, afterDigit bool) int {
	sign := int(Truth(text[0] == '-' || text[0] == '+'))
	if isASCIISpace(rune(text[0])) || afterDigit && sign == 1 {
		return 1
	}
	if size := chars.MeasureNumber(text[sign:]); size > 0 {
		return sign + size
	}
	return chars.MeasurePrefix(text, func(c rune) bool { return !isASCIISpace(c) && !chars.IsDigit(c) })
}

// Fill replaces the hole's placeholder in text with the value v.
func (h *Hole) Fill(text string, v int64) string {
	return strings.Replace(text, "{"+h.Name+"}", strings.ReplaceAll(h.Type.FormatShortest(v), "_", " "), 1)
}

// ExpandPhrase expands the enum holes of phrase with each member, up to 64 texts. Other holes remain as {name}.
func (o *Order) ExpandPhrase(phrase Phrase) []string {
	const maximum = 64
	texts := []string{phrase.Text}
	for _, hole := range o.Holes {
		if enum := hole.Type.Enum; enum != nil && len(texts)*len(enum.Members) <= maximum {
			var filled []string
			for _, text := range texts {
				for i := range enum.Members {
					filled = append(filled, hole.Fill(text, int64(i)))
				}
			}
			texts = filled
		}
	}
	return texts
}
