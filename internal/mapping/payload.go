package mapping

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/wire"
)

// AcceptsPlainText reports whether f maps the whole message, which can then be text that is not JSON.
func (f Fields) AcceptsPlainText() bool {
	return slices.ContainsFunc(f.ListNames(), func(name string) bool { return len(f.getField(name).GetPath().steps) == 0 })
}

// TrimPayload removes a byte order mark, white space and NUL terminators from both ends of payload.
func TrimPayload(payload []byte) []byte { return bytes.Trim(payload, "\ufeff \t\r\n\x00") }

// NormalizePayload returns payload as trimmed, standard JSON.
// If acceptsPlainText is set, one line of text that does not start as a JSON object, array or string does becomes a string.
func NormalizePayload(payload []byte, acceptsPlainText bool) ([]byte, error) {
	payload = TrimPayload(payload)
	normalized, err := wire.NormalizeJSON(payload)
	if err != nil && acceptsPlainText && isPlainText(payload) {
		return jsonline.AppendText(nil, string(payload)), nil
	}
	return normalized, err
}

func isPlainText(payload []byte) bool {
	return len(payload) > 0 && !bytes.ContainsAny(payload[:1], `{["`) && utf8.Valid(payload) && !bytes.ContainsFunc(payload, unicode.IsControl)
}
