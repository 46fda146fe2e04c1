package mqtt

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/bridle/bridle/internal/bom"
	"github.com/bridle/bridle/internal/spell"
)

// maxConfigSize allows a layout of 20,000 nodes. The decoder's time is quadratic in the number of keys.
const maxConfigSize = 1 << 20

// DecodeFile reads the mapping file at path into target, a struct that embeds Config and a dialect's settings.
// Its errors give the line number but never the line, which might contain a password.
func DecodeFile(path string, target any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(bom.NewReader(file), maxConfigSize+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if len(text) > maxConfigSize {
		return fmt.Errorf("%s is larger than %d MiB", path, maxConfigSize>>20)
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(target)
	if strictErr, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var keyErrors []error
		for _, keyErr := range strictErr.Errors {
			line, _ := keyErr.Position()
			keyErrors = append(keyErrors, fmt.Errorf("%s:%d: %s", path, line, describeUnknownKey(keyErr.Key(), listSettings(reflect.TypeOf(target)))))
		}
		return errors.Join(keyErrors...)
	}
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := decodeErr.Position()
		lineText := strings.SplitN(string(text), "\n", line+1)[line-1]
		return fmt.Errorf("%s:%d:%d: %s%s", path, line, column, describeDecodeError(strings.TrimPrefix(decodeErr.Error(), "toml: ")), describeInvisibleCharacters(lineText))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// describeInvisibleCharacters returns a hint if text contains a no-break space, which editors do not show.
func describeInvisibleCharacters(text string) string {
	if strings.Contains(text, "\u00a0") {
		return " (it has a no-break space: type a plain one)"
	}
	return ""
}

func describeUnknownKey(key toml.Key, settings []string) string {
	name, lastKey := strings.Join(key, "."), key[len(key)-1]
	if strings.HasSuffix(lastKey, "password") {
		return "a password does not belong in this file: " + passwordHint
	}
	if slices.Contains(key[:len(key)-1], "facts") {
		return fmt.Sprintf(`there is no setting %.100s: a fact's table takes path, yaw, scale, offset and skip_nan, and a field of a list's objects goes in quotes, as in "machines.speed" = "setting.speed"`, name)
	}
	if suggestion, ok := spell.Likely(lastKey, settings); ok && !slices.Contains(settings, lastKey) {
		return fmt.Sprintf("there is no setting %.100s; did you mean %s?", name, suggestion)
	}
	return fmt.Sprintf("there is no setting %.100s (a key belongs to the last [table] above it)", name)
}

// listSettings returns the TOML keys of t and its nested types.
func listSettings(t reflect.Type) (keys []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	for field := range t.Fields() {
		if key := field.Tag.Get("toml"); key != "" && key != "-" {
			keys = append(keys, key)
		}
		if field.IsExported() {
			keys = append(keys, listSettings(field.Type)...)
		}
	}
	return keys
}

var wrongTypePattern = regexp.MustCompile(`^cannot decode TOML .* into (?:struct field \S+ of type )?\*?(\S+)$`)

const backslashHint = `between double quotes, a backslash starts an escape: put a Windows path in single quotes, as in 'C:\robots'`

// errorTranslations pairs a substring of the decoder's message with the message to show instead.
var errorTranslations = [][2]string{
	{"at start of value", `this is not a value: text goes in quotes, straight ones as in "text"`},
	{"cannot store an array table", "there can be only one such table: write it with single brackets"},
	{"cannot store a table", "this is not a table: write it as key = value"},
	{"escape sequence", backslashHint},
	{"invalid escape", backslashHint},
	{"expected newline but got U+002C", "a comma is not allowed here: a fraction has a point, and a list has square brackets"},
	{"expected newline but got U+000D", "a line ends in CR alone: save the file with LF or CRLF line ends"},
	{"invalid UTF-8", "this is not UTF-8: save the file in that encoding"},
}

// describeDecodeError rewrites the decoder's message in terms of TOML rather than Go types.
func describeDecodeError(message string) string {
	for _, translation := range errorTranslations {
		if strings.Contains(message, translation[0]) {
			return translation[1]
		}
	}
	match := wrongTypePattern.FindStringSubmatch(message)
	if match == nil {
		return message
	}
	expected := "a table of keys and values"
	switch typeName := match[1]; {
	case strings.HasPrefix(typeName, "[]"):
		expected = "a list, in square brackets"
	case typeName == "bool":
		expected = "true or false, with no quotes"
	case typeName == "int":
		expected = "a whole number, with no quotes"
	case typeName == "float64":
		expected = "a number, with no quotes"
	case slices.Contains([]string{"string", "mqtt.Topic", "mapping.Path", "mapping.Field", "mqtt.Duration"}, typeName):
		expected = "text, in quotes"
	}
	return "this must be " + expected
}
