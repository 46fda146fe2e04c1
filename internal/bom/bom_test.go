package bom

import (
	"io"
	"strings"
	"testing"
)

func TestEachEncodingDecodesToUTF8(t *testing.T) {
	for input, expected := range map[string]string{
		"": "", "aé": "aé", "\ufeffaé": "aé", "\xff\xfea\x00\xe9\x00": "aé", "\xfe\xff\x00a\x00\xe9": "aé", "a\xe9": "a\xe9",
	} {
		if actual, err := io.ReadAll(NewReader(strings.NewReader(input))); err != nil || string(actual) != expected {
			t.Errorf("NewReader(%q) = %q, %v", input, actual, err)
		}
		if actual := DecodeString(input); actual != strings.ToValidUTF8(expected, "\ufffd") {
			t.Errorf("DecodeString(%q) = %q", input, actual)
		}
	}
}
