// Package bom decodes text that may start with a byte-order mark.
package bom

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// newDecoder returns a transformer that removes a byte-order mark and decodes the encoding that the mark names.
// Input without a mark goes through fallback.
func newDecoder(fallback transform.Transformer) transform.Transformer {
	return unicode.BOMOverride(fallback)
}

// NewReader returns in as UTF-8, without its byte-order mark. Input that has no mark is passed through unchanged,
// so the caller can report invalid UTF-8.
func NewReader(in io.Reader) io.Reader {
	return transform.NewReader(in, newDecoder(transform.Nop))
}

// DecodeString returns data as valid UTF-8, without its byte-order mark. Invalid bytes become U+FFFD.
func DecodeString(data string) string {
	text, _, _ := transform.String(newDecoder(unicode.UTF8.NewDecoder()), data) // the decoders replace invalid bytes and never fail
	return text
}
