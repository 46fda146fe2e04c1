package auditlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/internal/replace"
)

// Log is the audit log of one share. It is not safe for concurrent use, and only one process may have it open.
type Log struct{ path string }

// Open prepares the log of share, such as "1of1", in stateDirectory. It removes a last line that a crash left incomplete.
func Open(stateDirectory, share string) (*Log, error) {
	l := &Log{getPath(stateDirectory, share)}
	file, err := os.OpenFile(l.path, os.O_RDWR, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return l, l.createFile()
	case err != nil:
		return nil, err
	}
	if err := errors.Join(repairFile(file), file.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", l.path, err)
	}
	return l, nil
}

func (l *Log) createFile() error {
	directory := filepath.Dir(l.path)
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return err
	}
	replace.SyncDirectory(directory)
	return replace.File(l.path, []byte(header))
}

// repairFile validates the header of file, and makes it end with a complete line.
func repairFile(file *os.File) error {
	firstLine, err := bufio.NewReader(file).ReadSlice('\n')
	if len(firstLine) == 0 && errors.Is(err, io.EOF) {
		return nil // Append writes the header
	}
	if err := validateHeader(firstLine); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	tail := make([]byte, min(size, maxLineSize))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return err
	}
	lastLine := tail[bytes.LastIndexByte(tail, '\n')+1:]
	if len(lastLine) == 0 {
		return nil
	}
	if _, parseErr := parseEntry(lastLine); parseErr != nil && len(lastLine) < len(tail) {
		return file.Truncate(size - int64(len(lastLine)))
	}
	_, err = file.WriteString("\n")
	return err
}

// Append returns once entries are durable. If the file has been moved away, as by a log rotation, it starts a new one.
func (l *Log) Append(entries ...fleetapi.AuditEntry) (err error) {
	var lines []byte
	for _, entry := range entries {
		lines, err = appendEntry(lines, entry)
		if err != nil {
			return err
		}
	}
	if info, err := os.Stat(l.path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		if err := l.createFile(); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Sync(), file.Close())
}
