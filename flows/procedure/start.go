package procedure

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/replays"
)

// Start holds the parameters of a new run.
type Start struct {
	Inputs json.RawMessage // a JSON object
	// Log is the path of the run log. If the file already holds this procedure with these inputs, that run is resumed.
	Log string
	// ID is the prefix of each idempotency key. By default it is random.
	ID string
}

// Run executes the procedure until it ends or has to wait. After an error, the run can be resumed from its log.
func (p *Procedure) Run(ctx context.Context, start Start, environment Environment) (*Result, error) {
	header, err := p.newLogHeader(start)
	if err != nil {
		return nil, err
	}
	if host, ok := environment.(*Host); ok {
		if err := host.CheckRequirements(p); err != nil {
			return nil, err
		}
	}
	if start.Log == "" {
		return p.newRun(ctx, environment, discardWriter{}).executeFromHeader(header)
	}
	return withJournal(start.Log, func(journal *replays.Journal) (*Result, error) {
		r := p.newRun(ctx, environment, journal)
		log, err := decodeLog(journal.Entries)
		switch {
		case errors.Is(err, ErrNotStarted):
			return r.executeFromHeader(header)
		case err != nil:
			return nil, err
		case !p.hasSameInputs(log.header, header) || start.ID != "" && start.ID != log.ID ||
			!slices.EqualFunc(log.header.Sources, header.Sources, func(a, b namedSource) bool { return a.Text == b.Text }):
			return nil, fmt.Errorf("%s holds another run: resume that, or choose another name", start.Log)
		case log.header.Language != header.Language:
			return resumeLoggedProcedure(ctx, log, environment, journal)
		}
		return r.resumeFromLog(log)
	})
}

// newLogHeader returns the header for start, with only the declared inputs.
func (p *Procedure) newLogHeader(start Start) (header logHeader, err error) {
	provided, err := parseObject(start.Inputs)
	if err != nil {
		return header, fmt.Errorf("the inputs: %w", err)
	}
	inputs, _ := provided.selectDeclared(&Request{step: &procedurelang.Statement{}}, p.program.Role(procedurelang.RoleInput)) // only an explicit path can fail, and inputs have none
	header = logHeader{ID: cmp.Or(strings.ToValidUTF8(start.ID, "\ufffd"), strings.ToLower(rand.Text())), Inputs: mustMarshal(inputs)}
	if !p.isRelease1 {
		header.Language = currentLanguage
	}
	for _, definition := range p.program.All {
		header.Sources = append(header.Sources, namedSource{definition.Name, strings.ToValidUTF8(definition.File, "\ufffd"), strings.ToValidUTF8(definition.Text, "\ufffd")})
	}
	return header, nil
}

// hasSameInputs reports whether logged has the inputs of requested. A log may also hold undeclared fields of list items.
func (p *Procedure) hasSameInputs(logged, requested logHeader) bool {
	normalized, err := p.newLogHeader(Start{Inputs: logged.Inputs})
	return err == nil && bytes.Equal(normalized.Inputs, requested.Inputs)
}

// SaveLog writes the entries of a run that had no log to a new file at path, from which the run can be resumed.
func (r *Result) SaveLog(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	_, err := withJournal(path, func(journal *replays.Journal) (*Result, error) {
		if len(journal.Entries) > 0 {
			return nil, fmt.Errorf("%s holds another run", path)
		}
		for _, entry := range r.Entries {
			if err := journal.Append(stored.Marshal(entry)); err != nil {
				return nil, err
			}
		}
		return r, nil
	})
	return err
}

// Resume continues the run logged at path, after a wait or a crash. It loads the procedure from the log, and proves it again.
func Resume(ctx context.Context, path string, environment Environment) (*Result, error) {
	if err := validateLogFile(path); err != nil {
		return nil, err
	}
	return withJournal(path, func(journal *replays.Journal) (*Result, error) {
		log, err := decodeLog(journal.Entries)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return resumeLoggedProcedure(ctx, log, environment, journal)
	})
}

// resumeLoggedProcedure continues the run in log, with the sources and the meanings that it started with.
func resumeLoggedProcedure(ctx context.Context, log *Log, environment Environment, writer entryWriter) (*Result, error) {
	p, err := addProofs(log.header.loadProcedure())
	if err != nil {
		return nil, err
	}
	return p.newRun(ctx, environment, writer).resumeFromLog(log)
}

func withJournal(path string, operation func(*replays.Journal) (*Result, error)) (*Result, error) {
	if err := validateLogFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// Without the lock, two processes would both execute the step in flight.
	lock := flock.New(getLockPath(path), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o600)) // NFS needs write access
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%s is being run by another process", path)
	}
	defer lock.Close() //nolint:errcheck // the lock is also released at exit
	journal, err := replays.OpenJournal(path)
	if err != nil {
		return nil, err
	}
	result, err := operation(journal)
	if result != nil {
		result.Log = path
	}
	return result, errors.Join(err, journal.Close())
}
