package telemetry

import (
	"bytes"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/wire"
)

// The names under which the fields of a mapping.Ordering are mapped.
const (
	sequenceName  = "its sequence"
	timestampName = "its time"
)

// orderingCheck applies the sequence and the time of a [[readings]] table to records, as "bridle serve" does to messages.
type orderingCheck struct {
	*mapping.Mapper
	ordering mapping.Ordering
	// style is nil unless the records are the rows of a table.
	style   *sheet.Style
	tracker mapping.FreshnessTracker
	// arrival describes the current record.
	arrival mapping.Arrival
}

// listOrderingFields returns the paths that are set in ordering, which may be nil.
func listOrderingFields(ordering *mapping.Ordering) mapping.Fields {
	fields := mapping.Fields{}
	if ordering != nil && ordering.Sequence.String() != "" {
		fields[sequenceName] = mapping.Field{Path: ordering.Sequence}
	}
	if ordering != nil && ordering.Time.String() != "" {
		fields[timestampName] = mapping.Field{Path: ordering.Time}
	}
	return fields
}

// newOrderingCheck returns the check of ordering. table and style are nil unless the records are rows of a table.
func newOrderingCheck(ordering mapping.Ordering, table *mapping.Table, style *sheet.Style) *orderingCheck {
	options := mapping.Options{Table: table}
	if ordering.Sequence.String() == "" {
		options.DefaultNames = []string{mapping.DefaultSequenceKey}
	}
	return &orderingCheck{Mapper: listOrderingFields(&ordering).NewMapper(options), ordering: ordering, style: style}
}

// readArrival sets c.arrival from document. payload is what a duplicate of the record would repeat.
func (c *orderingCheck) readArrival(document *wire.Document, payload []byte) error {
	values, err := c.MapMessage(document)
	c.arrival = mapping.Arrival{Payload: payload}
	for _, value := range values {
		if value.Name == timestampName {
			c.arrival.Timestamp = c.parseScalar(value.JSON)
		} else {
			c.arrival.Sequence = c.parseScalar(value.JSON)
		}
	}
	return err
}

// parseScalar returns the JSON value text. A table's cell that spells a number becomes one.
func (c *orderingCheck) parseScalar(text []byte) mapping.Scalar {
	content, kind, _, _ := jsonparser.Get(text) // an error gives a kind that the tracker rejects
	if c.style != nil && kind == jsonparser.String {
		numeral, err := c.style.NormalizeReading(string(content), nanosecondDigits)
		if _, parseErr := jsonparser.ParseFloat([]byte(numeral)); err == nil && parseErr == nil {
			return mapping.Scalar{Text: []byte(numeral), Kind: jsonparser.Number}
		}
	}
	return mapping.Scalar{Text: content, Kind: kind}
}

// joinValues returns the names and the texts of values, reusing the storage of buffer.
func joinValues(buffer []byte, values []mapping.Value) []byte {
	joined := bytes.NewBuffer(buffer[:0])
	for _, value := range values {
		joined.WriteString(value.Name)
		joined.Write(value.JSON)
		joined.WriteByte('\n')
	}
	return joined.Bytes()
}
