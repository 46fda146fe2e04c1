package query

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/bridle/bridle/flows/procedure"
)

// logRow is the table row for one entry of a run log, with the run's ID and status.
type logRow struct {
	Run       string           `json:"run"`
	Procedure string           `json:"procedure"`
	Status    procedure.Status `json:"status"`
	Event     procedure.Event  `json:"event"`
	Step      string           `json:"step"`
	Lane      string           `json:"lane"`
	Attempt   int              `json:"attempt"`
	Name      string           `json:"name"`
	Detail    string           `json:"detail"`
	Day       string           `json:"day"`
	Elapsed   int64            `json:"elapsed"` // milliseconds since the previous entry
	Outputs   json.RawMessage  `json:"outputs,omitempty"`
}

// openLogs reads a row for each entry of each log.
func (r *openTable) openLogs(isDirectory bool) (err error) {
	paths := []string{r.table.Path}
	if isDirectory {
		paths, err = procedure.ListLogs(r.table.Path)
		if err != nil {
			return err
		}
	}
	r.inputs = []Input{}
	r.recordReader = newObjectFlattener(func(yield func(jsonRow, error) bool) {
		for _, path := range paths {
			log, err := r.readLog(path, isDirectory)
			if err != nil {
				yield(jsonRow{}, fmt.Errorf("%s: %w", filepath.Base(path), err))
				return
			}
			if log != nil && !yieldLogRows(log, yield) {
				return
			}
		}
	}, r)
	return nil
}

func (r *openTable) readLog(path string, isDirectory bool) (*procedure.Log, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	name, sum := r.table.getDisplayName(), sha256.Sum256(data)
	if isDirectory {
		name = filepath.Join(name, filepath.Base(path))
	}
	r.inputs = append(r.inputs, Input{name, hex.EncodeToString(sum[:])})
	log, err := procedure.ParseLog(data)
	if errors.Is(err, procedure.ErrNotStarted) {
		return nil, nil
	}
	return log, err
}

func yieldLogRows(log *procedure.Log, yield func(jsonRow, error) bool) bool {
	for i, entry := range log.Entries {
		row := logRow{
			log.ID, log.Procedure, log.Status(), entry.Event, entry.Step, entry.Lane, entry.Attempt, entry.Name, entry.Detail,
			time.UnixMilli(entry.Time).UTC().Format(time.DateOnly), entry.Time - log.Entries[max(i-1, 0)].Time, nil,
		}
		if entry.Event == procedure.Ended {
			row.Outputs = entry.Data
		}
		if text, err := json.Marshal(row); !yield(jsonRow{text: text}, err) {
			return false
		}
	}
	return true
}
