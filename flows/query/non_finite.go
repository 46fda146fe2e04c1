package query

import (
	"bytes"
	"strings"

	"golang.org/x/text/transform"
)

func trimSign(cell string) string {
	if cell != "" && (cell[0] == '-' || cell[0] == '+') {
		return cell[1:]
	}
	return cell
}

// isNaN reports whether cell is a floating-point NaN, as C, Python and MATLAB print it.
func isNaN(cell string) bool {
	cell = trimSign(cell)
	return len(cell) == len("nan") && strings.EqualFold(cell, "nan")
}

// isInfinity reports whether cell is a floating-point infinity of either sign.
func isInfinity(cell string) bool {
	cell = trimSign(cell)
	return len(cell) == len("inf") && strings.EqualFold(cell, "inf") || len(cell) == len("infinity") && strings.EqualFold(cell, "infinity")
}

func isNonFinite(cell string) bool {
	return cell != "" && cell[len(cell)-1] > '9' && (isNaN(cell) || isInfinity(cell))
}

// nonFiniteQuoter is a transform.Transformer that puts quotes around each NaN and infinity in a JSON stream.
type nonFiniteQuoter struct{ isInString, isEscaped bool }

func (q *nonFiniteQuoter) Reset() { *q = nonFiniteQuoter{} }

func (q *nonFiniteQuoter) Transform(destination, source []byte, atEOF bool) (writtenCount, readCount int, err error) {
	const maxWordBytes = len("-Infinity") + 1
	for readCount < len(source) {
		if len(destination)-writtenCount < maxWordBytes+len(`""`) {
			return writtenCount, readCount, transform.ErrShortDst
		}
		switch c := source[readCount]; {
		case q.isEscaped:
			q.isEscaped = false
		case c == '"':
			q.isInString = !q.isInString
		case q.isInString:
			q.isEscaped = c == '\\'
		case c == '-' || c|0x20 == 'n' || c|0x20 == 'i':
			word := source[readCount:min(readCount+maxWordBytes, len(source))]
			if end := bytes.IndexAny(word, ",]} \t\r\n"); end >= 0 {
				word = word[:end]
			} else if len(word) < maxWordBytes && !atEOF {
				return writtenCount, readCount, transform.ErrShortSrc
			}
			if isNonFinite(string(word)) {
				writtenCount += copy(destination[writtenCount:], `"`+string(word)+`"`)
				readCount += len(word)
				continue
			}
		}
		destination[writtenCount] = source[readCount]
		writtenCount++
		readCount++
	}
	return writtenCount, readCount, nil
}
