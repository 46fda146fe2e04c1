package facts

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
)

// Saved is the serialised state of the facts. It is keyed by name, so another version of the policy can restore it.
type Saved struct {
	Facts   []SavedFact    `msgpack:"facts"`
	History []SavedHistory `msgpack:"history"`
}

// SavedFact is a fact's next reading and, if it is fresh, its current value.
// A list is its length, plus one if it is truncated, followed by its objects.
type SavedFact struct {
	Name    string   `msgpack:"name"`
	Fields  []string `msgpack:"fields,omitempty"`
	Reading []string `msgpack:"reading"`
	Value   []string `msgpack:"value,omitempty"`
	Age     int64    `msgpack:"age,omitempty"`
	Held    bool     `msgpack:"held,omitempty"`
}

const unknownMark = "?"

// SaveValue formats v as text. The text of an unknown value includes its cause.
func SaveValue(t core.Type, v int64) string {
	if !core.Known(v) {
		return unknownMark + strconv.FormatInt(v-core.Unknown, 10)
	}
	return t.Format(v)
}

// RestoreValue is the function RestoreValue for a value that r will hold. It keeps an id only while r uses it.
func (r *Readings) RestoreValue(f *Field, text string) int64 {
	if f.Type.Kind == core.ID && !strings.HasPrefix(text, unknownMark) {
		return ParseID(r, f, text)
	}
	return RestoreValue(f, text)
}

// RestoreValue parses the output of SaveValue. The result is unknown if text is not valid for f.
func RestoreValue(f *Field, text string) int64 {
	if code, ok := strings.CutPrefix(text, unknownMark); ok {
		offset, _ := strconv.ParseUint(code, 10, 62)
		return core.Unknown + int64(offset)
	}
	if f.Type.Kind == core.Bool && text != "true" && text != "false" {
		return Unknown(WrongType)
	}
	return FromText(f, text)
}

// Save returns the state that persists between ticks.
func (r *Readings) Save() Saved {
	saved := Saved{History: r.saveHistory()}
	for _, fact := range r.schema.program.Facts {
		s := SavedFact{Name: fact.Name, Fields: core.Names(fact.Fields), Reading: saveFact(fact, r.values), Held: fact.Held}
		if age := r.findAge(fact); age != nil {
			s.Value, s.Age = saveFact(fact, r.getFreshSlots(fact)), *age
		}
		if s.Value != nil || r.values[fact.Slot] != r.schema.noReadings[fact.Slot] {
			saved.Facts = append(saved.Facts, s)
		}
	}
	return saved
}

func saveFact(fact *Fact, slots []int64) []string {
	usedSlots := fact.Live(slots)
	texts := []string{formatReading(&fact.Field, usedSlots[0])}
	for i, v := range usedSlots[1:] {
		texts = append(texts, formatReading(fact.Fields[i%len(fact.Fields)], v))
	}
	return texts
}

// Restore loads each entry of saved whose name and type match, and returns the history that was not restored.
// hasTicked is false for the state of a new agent, whose history has no gap under any policy.
func (r *Readings) Restore(saved Saved, hasTicked bool) []HistoryChange {
	for _, s := range saved.Facts {
		fact := r.schema.program.Fact(s.Name)
		// A held reading may be of any age, so it is restored only into a held fact.
		if fact == nil || fact.IsList() != (len(s.Fields) > 0) || s.Held && !fact.Held || s.Value == nil && fact.Fresh > 0 {
			continue
		}
		r.restoreFact(fact, s.Fields, s.Reading, r.Values())
		if age := r.findAge(fact); age != nil {
			r.restoreFact(fact, s.Fields, s.Value, r.ReportValues())
			*age = min(max(s.Age, 0), maxDetail)
		}
	}
	changes := r.restoreHistory(saved.History, hasTicked)
	r.exchangeFreshReadings(true)
	r.roundReport()
	return changes
}

func (r *Readings) restoreFact(fact *Fact, fields, texts []string, slots []int64) {
	if len(texts) == 0 {
		return
	}
	if !fact.IsList() || strings.HasPrefix(texts[0], unknownMark) {
		slots[fact.Slot] = r.RestoreValue(&fact.Field, texts[0])
		return
	}
	list, object := NewList(fact, slots), make([]int64, len(fact.Fields))
	for row := range slices.Chunk(texts[1:], len(fields)) {
		for i, field := range fact.Fields {
			object[i] = core.Unknown
			if column := slices.Index(fields, field.Name); column >= 0 && column < len(row) {
				object[i] = r.RestoreValue(field, row[column])
			}
		}
		list.Add(object)
	}
	if length, _ := strconv.Atoi(texts[0]); length > (len(texts)-1)/len(fields) {
		list.markTruncated()
	}
}
