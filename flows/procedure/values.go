package procedure

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/wire"
)

// valueSet holds the values of a run's artifacts.
type valueSet struct {
	slots []int64
	store *core.Store
}

func newValueSet(program *procedurelang.Procedure, store *core.Store) valueSet {
	return valueSet{slices.Repeat([]int64{core.Unknown}, program.Slots), store}
}

// clone returns a copy of the slots, which shares the store.
func (v valueSet) clone() valueSet { return valueSet{slices.Clone(v.slots), v.store} }

func (v valueSet) newEvaluator() *core.Evaluator {
	evaluator := core.NewEvaluator(v.slots)
	evaluator.Store = v.store
	return evaluator
}

func (v valueSet) evaluate(expr *core.Expr) int64 { return v.newEvaluator().Value(expr) }

func (v valueSet) clearArtifacts(artifacts []*procedurelang.Artifact) {
	for _, artifact := range artifacts {
		v.slots[artifact.Slot] = core.Unknown
	}
}

func mustMarshal(value any) json.RawMessage {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // callers pass only plain structs and validated JSON
	}
	return bytes.TrimSpace(buffer.Bytes())
}

// encodeObject returns artifacts as a JSON object.
func (v valueSet) encodeObject(artifacts []*procedurelang.Artifact) json.RawMessage {
	line := []byte{'{'}
	for _, artifact := range artifacts {
		line = jsonline.AppendKey(line, artifact.Name)
		if !artifact.IsList() || !core.Known(v.slots[artifact.Slot]) {
			line = v.appendValue(line, &artifact.Type, v.slots[artifact.Slot])
			continue
		}
		line = append(line, '[')
		for row := range artifact.Len(v.slots) {
			line = append(jsonline.AppendComma(line), '{')
			for i, field := range artifact.Fields {
				line = v.appendValue(jsonline.AppendKey(line, field.Name), &field.Type, artifact.Object(v.slots, row)[i])
			}
			line = append(line, '}')
		}
		line = append(line, ']')
	}
	return append(line, '}')
}

func (v valueSet) appendValue(line []byte, t *core.Type, value int64) []byte {
	if core.Known(value) && (t.Kind == core.Text || t.Kind == core.Date) {
		return append(line, mustMarshal(t.FormatUnquoted(v.store.Unbox(t, value)))...)
	}
	return jsonline.AppendValue(line, t, value)
}

func (v valueSet) formatArtifact(artifact *procedurelang.Artifact) string {
	if !core.Known(v.slots[artifact.Slot]) {
		return "unknown"
	}
	return artifact.Type.FormatUnquoted(v.store.Unbox(&artifact.Type, v.slots[artifact.Slot]))
}

// jsonObject is a JSON object whose values are not yet decoded.
type jsonObject map[string]json.RawMessage

func parseObject(text []byte) (m jsonObject, err error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return jsonObject{}, nil
	}
	text, err = wire.NormalizeJSON(text)
	if err != nil || json.Unmarshal(text, &m) != nil || m == nil {
		return nil, fmt.Errorf("%.80q is not a JSON object", text)
	}
	return m, nil
}

// findField returns the value for name, ignoring letter case, spacing and underscores, or nil if there is none.
func (m jsonObject) findField(name string) json.RawMessage {
	if found, ok := m[name]; ok {
		return found
	}
	normalizedName := querylang.NormalizeColumnName(name)
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if querylang.NormalizeColumnName(key) == normalizedName {
			return m[key]
		}
	}
	return nil
}

// decodeArtifacts sets artifacts from the JSON object in text, and reports every invalid one. It ignores other fields.
func (v valueSet) decodeArtifacts(text []byte, artifacts []*procedurelang.Artifact) error {
	m, err := parseObject(text)
	if err != nil {
		return err
	}
	var problems []string
	for _, artifact := range artifacts {
		if err := v.decodeArtifact(artifact, extractText(m.findField(artifact.Name))); err != nil {
			problems = append(problems, artifact.Name+" "+err.Error())
		}
	}
	if problems != nil {
		return errors.New(strings.Join(problems, "; "))
	}
	return nil
}

// extractText returns the content of a JSON string, the JSON text of any other value, and nil for null or no value.
func extractText(raw json.RawMessage) (text *string) {
	if raw != nil && json.Unmarshal(raw, &text) != nil {
		return new(string(mustMarshal(raw)))
	}
	return text
}

var errMissing = errors.New("is missing")

func (v valueSet) decodeArtifact(artifact *procedurelang.Artifact, text *string) (err error) {
	if artifact.IsList() {
		err = v.decodeList(artifact, text)
	} else {
		v.slots[artifact.Slot], err = v.parseScalar(&artifact.Field, text)
	}
	if err != nil {
		v.slots[artifact.Slot] = core.Unknown
	}
	if artifact.Optional && err == errMissing { //nolint:errorlint // a missing field of a list item is wrapped, and must remain an error
		return nil
	}
	return err
}

func isNull(text string) bool {
	return slices.Contains([]string{"", "null", "none", "nan", "na", "n/a"}, strings.ToLower(strings.TrimSpace(text)))
}

func (v valueSet) parseScalar(field *core.Field, text *string) (int64, error) {
	if text == nil {
		return 0, errMissing
	}
	t, cell := field.Type, strings.TrimSpace(*text)
	value, expectedType := core.Unknown, "true or false"
	switch t.Kind {
	case core.Text:
		if len(*text) > core.MaxText {
			return 0, fmt.Errorf("is longer than %d MiB", core.MaxText>>20)
		}
		return v.store.Intern(*text), nil
	case core.Date:
		expectedType = "a date such as 2027-01-31"
		if date, _, ok := calendar.ParseDate(cell); ok {
			value = date
		} else if date, err := sheet.DateOrder("").ParseDate(cell); err == nil {
			value = date
		}
	case core.Number:
		// A decimal is rounded like a fact. An int rejects a fraction.
		if parsed, _ := fixed.Parse(cell, 0); t.Scale > 0 || parsed.IsExact() {
			value = facts.FromNumeral(field, cell)
		}
		expectedType = t.Name() + " " + t.Range()
	default:
		value = facts.FromText(field, cell)
		if t.Enum != nil {
			expectedType = "one of " + strings.Join(t.Enum.Members, ", ")
		}
	}
	switch {
	case core.Known(value):
		return value, nil
	case isNull(cell):
		return 0, errMissing
	}
	return 0, fmt.Errorf("is %.80q, and must be %s", cell, expectedType)
}

func (v valueSet) decodeList(artifact *procedurelang.Artifact, text *string) error {
	if text == nil || isNull(*text) {
		return errMissing
	}
	var items []json.RawMessage
	if json.Unmarshal([]byte(*text), &items) != nil {
		return fmt.Errorf("is %.80q, and must be a JSON array", *text)
	}
	if len(items) > artifact.Capacity() {
		return fmt.Errorf("has %d items, and may have %d", len(items), artifact.Capacity())
	}
	v.slots[artifact.Slot] = int64(len(items))
	for row, item := range items {
		m, err := parseObject(item)
		if err != nil && len(artifact.Fields) == 1 {
			m, err = jsonObject{artifact.Fields[0].Name: item}, nil
		}
		for i := 0; err == nil && i < len(artifact.Fields); i++ {
			artifact.Object(v.slots, row)[i], err = v.parseScalar(artifact.Fields[i], extractText(m.findField(artifact.Fields[i].Name)))
			if err != nil {
				err = fmt.Errorf("%s %w", artifact.Fields[i].Name, err)
			}
		}
		if err != nil {
			return fmt.Errorf("has an invalid item %d: %w", row+1, err)
		}
	}
	return nil
}
