package procedure

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/replays"
)

// Event is the kind of an entry.
type Event string

// Only Started and Answered entries carry external data. A replay recomputes all the others.
const (
	Started      Event = "started"
	Asked        Event = "asked"
	Answered     Event = "answered"
	Refusal      Event = "refused" // an attempt that committed nothing
	Committed    Event = "committed"
	BranchChosen Event = "chose"
	StepFailed   Event = "failed"
	Ended        Event = "ended"
)

// Entry is one record of a run log.
type Entry struct {
	Event   Event           `json:"event"             msgpack:"event"`
	Time    int64           `json:"time"              msgpack:"time"` // Unix time in milliseconds
	Step    string          `json:"step,omitempty"    msgpack:"step"`
	Lane    string          `json:"lane,omitempty"    msgpack:"lane"`
	Attempt int             `json:"attempt,omitempty" msgpack:"attempt"`
	Key     string          `json:"key,omitempty"     msgpack:"key"`
	Name    string          `json:"name,omitempty"    msgpack:"name"`   // of the branch, the failure, the origin or the status
	Detail  string          `json:"detail,omitempty"  msgpack:"detail"` // human-readable, and not compared in a replay
	Data    json.RawMessage `json:"data,omitempty"    msgpack:"data"`
}

func (e Entry) equals(other Entry) bool {
	return e.Event == other.Event && e.Step == other.Step && e.Attempt == other.Attempt && e.Key == other.Key && e.Name == other.Name && bytes.Equal(e.Data, other.Data)
}

// logHeader is the data of the first entry. It makes the log self-contained.
type logHeader struct {
	ID      string          `json:"id"`
	Inputs  json.RawMessage `json:"inputs"`
	Sources []namedSource   `json:"sources"` // the root procedure is last
	// Language is currentLanguage, or zero for the meanings of release 1. Release 1 did not write this field.
	Language int `json:"language,omitempty"`
}

// currentLanguage is the version of the procedure language with exact division.
const currentLanguage = 2

type namedSource struct {
	Name string `json:"name"`
	File string `json:"file"`
	Text string `json:"text"`
}

// loadProcedure type-checks the logged sources with their logged meanings, and runs no proof.
func (o logHeader) loadProcedure() (*Procedure, error) {
	rootSource := o.Sources[len(o.Sources)-1]
	return loadWithoutProof(Source{File: rootSource.File, Text: rootSource.Text}, func(name string) (Source, error) {
		for _, s := range o.Sources {
			if s.Name == name {
				return Source{File: s.File, Text: s.Text}, nil
			}
		}
		return Source{}, errors.New("the log has no source for it")
	}, o.Language != currentLanguage)
}

// entryWriter stores encoded log entries.
type entryWriter interface {
	Append(entry []byte) error
	Sync() error
}

// discardWriter is the entryWriter of a run with no log file.
type discardWriter struct{}

func (discardWriter) Append([]byte) error { return nil }
func (discardWriter) Sync() error         { return nil }

// Log holds the decoded entries of a run.
type Log struct {
	ID, Procedure string
	Entries       []Entry

	header logHeader
}

// ErrNotStarted is the error for a log with no entries, which a crash can leave.
var ErrNotStarted = errors.New("the run never started: start it again")

func decodeLog(entries [][]byte) (*Log, error) {
	log := &Log{Entries: make([]Entry, len(entries))}
	if len(entries) == 0 {
		return log, ErrNotStarted
	}
	for i, data := range entries {
		if err := stored.Unmarshal(data, &log.Entries[i]); err != nil || len(log.Entries[i].Data) > 0 && !json.Valid(log.Entries[i].Data) {
			return nil, fmt.Errorf("entry %d of the log cannot be read", i+1)
		}
	}
	if json.Unmarshal(log.Entries[0].Data, &log.header) != nil || len(log.header.Sources) == 0 {
		return nil, errors.New("the log does not start with its procedure")
	}
	log.ID, log.Procedure = log.header.ID, log.Entries[0].Name
	return log, nil
}

// ParseLog decodes the log in data. The run may still be in progress.
func ParseLog(data []byte) (*Log, error) {
	entries, err := replays.ReadJournal(data)
	if err != nil {
		return nil, err
	}
	return decodeLog(entries)
}

func validateLogFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a directory, and a run's log is one file", path)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a device or a pipe, and a run's log is a file", path)
	case info.Size() > 2*maxLogBytes: // allows for the frame headers
		return fmt.Errorf("%s is too large to be the log of a run", path)
	}
	return nil
}

// ReadLog is ParseLog for a file.
func ReadLog(path string) (*Log, error) {
	if err := validateLogFile(path); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	log, err := ParseLog(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return log, nil
}

// ListLogs returns the paths of the run logs in directory, and skips other files.
func ListLogs(directory string) (paths []string, err error) {
	entries, err := os.ReadDir(directory)
	for _, entry := range entries {
		if path := filepath.Join(directory, entry.Name()); entry.Type().IsRegular() {
			if isLogFile, readErr := IsLog(path); readErr != nil {
				return nil, readErr
			} else if isLogFile {
				paths = append(paths, path)
			}
		}
	}
	return paths, err
}

// ListWaitingLogs returns the logs in directory whose runs have not ended, and the number of all its logs.
// An unreadable log adds to err, and the other logs are still returned.
func ListWaitingLogs(directory string) (waitingPaths []string, logCount int, err error) {
	paths, err := ListLogs(directory)
	if err == nil && paths == nil {
		return nil, 0, fmt.Errorf("the directory %s holds no run log", directory)
	}
	for _, path := range paths {
		if log, readErr := ReadLog(path); readErr != nil {
			err = errors.Join(err, readErr)
		} else if log.Status() == Waiting {
			waitingPaths = append(waitingPaths, path)
		}
	}
	return waitingPaths, len(paths), err
}

// IsLog reports whether the file at path starts like a run log.
func IsLog(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	start, err := io.ReadAll(io.LimitReader(file, 64))
	return replays.IsJournal(start), errors.Join(err, file.Close())
}

// Status returns the final status of the run, or Waiting if it has not ended.
func (l *Log) Status() Status {
	if last := l.Entries[len(l.Entries)-1]; last.Event == Ended {
		return Status(last.Name)
	}
	return Waiting
}

// Program returns the procedure stored in the log. It is not proved again, so use it only for display.
func (l *Log) Program() (*procedurelang.Procedure, error) {
	p, err := l.header.loadProcedure()
	if err != nil {
		return nil, err
	}
	return p.program, nil
}

// Replay recomputes the run from its logged inputs and answers, and calls no tool. The error names the first entry that
// differs.
func (l *Log) Replay(ctx context.Context) (*Result, error) {
	p, err := l.header.loadProcedure()
	if err != nil {
		return nil, err
	}
	return p.newRun(ctx, nil, discardWriter{}).resumeFromLog(l)
}
