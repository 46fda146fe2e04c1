package query

import (
	"encoding/json"
	"errors"
	"iter"

	"github.com/bridle/bridle/internal/auditlog"
	"github.com/bridle/bridle/internal/fleetapi"
)

// hasAuditLogs reports whether directory is the state directory of a fleet, with at least one audit log.
func hasAuditLogs(directory string) bool {
	shares, _ := auditlog.ListShares(directory) // any other directory is an error
	return len(shares) > 0
}

// openAuditEntries makes a row of each of entries. The table's hash covers those rows as JSON Lines.
func (r *openTable) openAuditEntries(entries iter.Seq2[fleetapi.AuditEntry, error]) error {
	if r.isStream {
		return errors.New("an audit log cannot come through a pipe: name its file, or pipe bridle audit --json")
	}
	r.hasher.Reset()
	r.recordReader = newObjectFlattener(func(yield func(jsonRow, error) bool) {
		for entry, err := range entries {
			var line []byte
			if err == nil {
				line, err = json.Marshal(entry)
			}
			r.hasher.Write(append(line, '\n'))
			if !yield(jsonRow{text: line}, err) {
				return
			}
		}
	}, r)
	return nil
}
