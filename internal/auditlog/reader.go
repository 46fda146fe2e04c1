package auditlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/fleetapi"
)

// ListShares returns the names of the logs in stateDirectory. A directory that an older release wrote has none.
func ListShares(stateDirectory string) (shares []string, err error) {
	files, err := os.ReadDir(filepath.Join(stateDirectory, directoryName))
	if errors.Is(err, fs.ErrNotExist) {
		if info, statErr := os.Stat(filepath.Join(stateDirectory, "orders")); statErr == nil && info.IsDir() {
			return nil, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not the state directory of a fleet: %w", stateDirectory, err)
	}
	for _, file := range files {
		if share, isLog := strings.CutSuffix(file.Name(), fileExtension); isLog && !strings.HasPrefix(share, ".") {
			shares = append(shares, share)
		}
	}
	return shares, nil
}

// Read yields the entries of every log in stateDirectory, merged by time. It yields an error for each damaged line or file, and continues.
func Read(stateDirectory string) iter.Seq2[fleetapi.AuditEntry, error] {
	return func(yield func(fleetapi.AuditEntry, error) bool) {
		shares, err := ListShares(stateDirectory)
		if err != nil {
			yield(fleetapi.AuditEntry{}, err)
			return
		}
		var cursors []*cursor
		for _, share := range shares {
			next, stop := iter.Pull2(ReadFile(getPath(stateDirectory, share)))
			defer stop()
			if c := (&cursor{next: next}); c.advance() {
				cursors = append(cursors, c)
			}
		}
		for len(cursors) > 0 {
			oldest := slices.MinFunc(cursors, func(a, b *cursor) int { return a.entry.Time.Compare(b.entry.Time) })
			if !yield(oldest.entry, oldest.err) {
				return
			}
			if !oldest.advance() {
				cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return c == oldest })
			}
		}
	}
}

// cursor holds the next result of one file.
type cursor struct {
	next  func() (fleetapi.AuditEntry, error, bool)
	entry fleetapi.AuditEntry
	err   error
}

func (c *cursor) advance() (hasResult bool) {
	c.entry, c.err, hasResult = c.next()
	return hasResult
}

// ReadFile is Read for the one log at path.
func ReadFile(path string) iter.Seq2[fleetapi.AuditEntry, error] {
	return func(yield func(fleetapi.AuditEntry, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(fleetapi.AuditEntry{}, err)
			return
		}
		defer func() { _ = file.Close() }()
		scanner := newLineScanner(file)
		if scanner.Scan() {
			err = validateHeader(scanner.Bytes())
		}
		for lineNumber := 2; err == nil && scanner.Scan(); lineNumber++ {
			entry, entryErr := parseEntry(scanner.Bytes())
			if entryErr != nil && !bytes.HasSuffix(scanner.Bytes(), []byte("\n")) {
				break // the line is being written, or a crash interrupted it before its order was answered
			}
			if entryErr != nil {
				entryErr = fmt.Errorf("%s:%d: %w", path, lineNumber, entryErr)
			}
			if !yield(entry, entryErr) {
				return
			}
		}
		if err := errors.Join(err, scanner.Err()); err != nil {
			yield(fleetapi.AuditEntry{}, fmt.Errorf("%s: %w", path, err))
		}
	}
}

// newLineScanner returns a scanner whose tokens are lines with their terminators.
func newLineScanner(input io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(input)
	scanner.Buffer(nil, maxLineSize)
	scanner.Split(func(data []byte, isAtEnd bool) (int, []byte, error) {
		length, _, err := bufio.ScanLines(data, isAtEnd)
		if length == 0 {
			return 0, nil, err
		}
		return length, data[:length], err
	})
	return scanner
}

// ReadNewest returns the newest limit entries of the logs of shares, oldest first. Unless before is zero,
// it returns only entries that are older than that. It skips damaged lines.
func ReadNewest(stateDirectory string, shares []string, before time.Time, limit int) (entries []fleetapi.AuditEntry, err error) {
	for _, share := range shares {
		shareEntries, shareErr := readTail(getPath(stateDirectory, share), before, limit)
		entries, err = append(entries, shareEntries...), errors.Join(err, shareErr)
	}
	slices.SortStableFunc(entries, func(a, b fleetapi.AuditEntry) int { return a.Time.Compare(b.Time) })
	return entries[max(len(entries)-limit, 0):], err
}

// readTail is ReadNewest for one file. It reads a suffix of the file, which it enlarges until that has limit entries.
func readTail(path string, before time.Time, limit int) (entries []fleetapi.AuditEntry, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	size, err := file.Seek(0, io.SeekEnd)
	for suffixSize := int64(256 << 10); err == nil; suffixSize *= 4 {
		offset := max(size-suffixSize, 0)
		scanner := newLineScanner(io.NewSectionReader(file, offset, size-offset))
		entries = nil
		for scanner.Scan() {
			if entry, err := parseEntry(scanner.Bytes()); err == nil && (before.IsZero() || entry.Time.Before(before)) {
				entries = append(entries[max(len(entries)-limit+1, 0):], entry)
			}
		}
		err = scanner.Err()
		if len(entries) == limit || offset == 0 {
			break
		}
	}
	return entries, err
}
