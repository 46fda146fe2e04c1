package jsonline

import (
	"bytes"
	"testing"
)

func TestAppendTextMatchesEncodingJSONForEachByteAtEachIndex(t *testing.T) {
	for c := range 256 {
		for index := range 19 {
			text := []byte("a plain text of #19")
			text[index] = byte(c)
			if actual, expected := AppendText(nil, string(text)), appendEscaped(nil, string(text)); !bytes.Equal(actual, expected) {
				t.Fatalf("got %s, expected %s", actual, expected)
			}
		}
	}
}
