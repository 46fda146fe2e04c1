// Package telemetry reads recorded data through a mapping: bags, nested JSON and tables. It feeds an agent one tick at a time,
// or gives a query its rows. See docs/data.md.
package telemetry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/wire"
)

// sampleCount is the number of records after which a mapped path that none has had gets a warning.
const sampleCount = 100

// Selection tells which values to read from a source.
type Selection struct {
	// Readings comes from a mapping file, and Fields from the command line. A name in Fields replaces that in Readings.
	Readings []mapping.Reading
	Fields   mapping.Fields
	// Topics lists the topics of a bag that are read besides those of Readings.
	Topics []string
	// Robot replaces {robot} in a topic. It may be empty if a bag has only one robot.
	Robot string
	// Time is the source of each row's time in a text, or nil.
	Time *mapping.Field
}

// IsMapped reports whether s has any path for a value.
func (s Selection) IsMapped() bool { return len(s.Readings) > 0 || len(s.Fields) > 0 }

// Validate returns an error for each field of s that does not fit program, which is nil for a query.
func (s Selection) Validate(program *core.Program) error {
	err := s.Fields.Validate(program)
	for _, reading := range s.Readings {
		err = errors.Join(err, reading.Facts.Validate(program))
	}
	return err
}

// mergeFields returns a copy of s.Readings with the fields of s.Fields that extend one of its lists, and the remaining s.Fields.
func (s Selection) mergeFields() (readings []mapping.Reading, remaining mapping.Fields) {
	remaining = maps.Clone(s.Fields)
	for _, reading := range s.Readings {
		isFlat, names := len(reading.Facts) == 0, reading.Facts.ListNames()
		reading.Facts = maps.Clone(reading.Facts)
		for name, field := range s.Fields {
			listName, _, isItem := strings.Cut(name, ".")
			if _, isReplaced := s.Fields[listName]; isReplaced {
				maps.DeleteFunc(reading.Facts, func(other string, _ mapping.Field) bool { return other == name || strings.HasPrefix(other, name+".") })
			} else if isItem && slices.Contains(names, listName) {
				reading.Facts[name] = field
				delete(remaining, name)
			}
		}
		if isFlat || len(reading.Facts) > 0 {
			readings = append(readings, reading)
		}
	}
	return readings, remaining
}

// Options configures a Source.
type Options struct {
	Selection
	// Program gives the types of the facts. It is nil for a query or a draft.
	Program *core.Program
	// Format, Decimal ("point" or "comma") and Dates resolve what a text does not show. Each may be empty.
	Format  wire.Format
	Decimal string
	Dates   sheet.DateOrder
	// HeaderLine and Delimiter locate the header of a table. If HeaderLine is zero, the header is found by the paths that it has.
	HeaderLine int
	Delimiter  rune
	Warn       func(message string)
}

// listUnmappedFacts returns the facts of o.Program that none of readings maps.
func (o Options) listUnmappedFacts(readings []mapping.Reading) []string {
	if o.Program == nil {
		return nil
	}
	isMapped := map[string]bool{}
	for _, reading := range readings {
		for _, name := range reading.Facts.ListNames() {
			isMapped[name] = true
		}
	}
	return slices.DeleteFunc(core.Names(o.Program.Facts), func(name string) bool { return isMapped[name] })
}

// Record is one message or row. It is valid until the next is read.
type Record struct {
	// Topic is empty in a text.
	Topic string
	// Time is in Unix nanoseconds. It is valid if HasTime is set.
	Time    int64
	HasTime bool
	// Document is the message. It is nil for a table's row.
	Document *wire.Document
	// Err is the reason why the record cannot be read, or nil.
	Err error

	bindings []*binding
}

// GetValue returns the JSON text of the mapped value name, or nil if r does not give it.
func (r *Record) GetValue(name string) []byte {
	for _, b := range r.bindings {
		if i := slices.IndexFunc(b.values, func(value mapping.Value) bool { return value.Name == name }); i >= 0 {
			return b.values[i].JSON
		}
	}
	return nil
}

// Source is a sequence of records.
type Source interface {
	// ReadRecord returns the next record, or io.EOF after the last. No record follows an error.
	ReadRecord() (*Record, error)
	// GetLocation names the last record in a message.
	GetLocation() string
}

// binding applies one mapper to the records of a source.
type binding struct {
	*mapping.Mapper
	// factNames lists the facts that a record can give.
	factNames []string
	values    []mapping.Value
	// recordCount is the number of records that have been mapped.
	recordCount int
	// ordering is nil unless the records must be current. triggersTick makes each one cause a tick.
	ordering     *orderingCheck
	triggersTick bool
	// isSkipped is set if the current row of a text has none of the binding's values, so it is another topic's.
	isSkipped bool
	// hasWarned is set after the first stale record.
	hasWarned bool
}

func newBinding(reading mapping.Reading, options mapping.Options) *binding {
	options.SampleCount = sampleCount
	return &binding{Mapper: reading.Facts.NewMapper(options), factNames: append(reading.Facts.ListNames(), options.DefaultNames...), triggersTick: reading.TriggersTick}
}

// mapDocument sets b.values. After sampleCount records, it warns of the paths that none of them had.
func (b *binding) mapDocument(document *wire.Document, topic string, warn func(string)) (err error) {
	b.values, err = b.MapMessage(document)
	b.recordCount++
	if b.recordCount == sampleCount {
		b.warnOfAbsentPaths(topic, warn)
	}
	return err
}

// finish warns of the absent paths at the end of a source that is too short for mapDocument to do so.
func (b *binding) finish(topic string, warn func(string)) {
	if b.recordCount < sampleCount {
		b.warnOfAbsentPaths(topic, warn)
	}
}

func (b *binding) warnOfAbsentPaths(topic string, warn func(string)) {
	subject := "row"
	if topic != "" {
		subject = "message on " + topic
	}
	if b.recordCount == sampleCount {
		subject = fmt.Sprintf("%s among the first %d", subject, sampleCount)
	}
	for _, absentPath := range b.ListAbsentPaths() {
		warn(fmt.Sprintf("no %s has the path %s", subject, absentPath))
	}
}
