package replace

import (
	"errors"
	"os"

	"github.com/bridle/bridle/internal/filelock"
)

// LockedFile is a file that is written in place. Other writers fail with filelock.ErrBusy until it is closed.
type LockedFile struct {
	*os.File
	lock *filelock.WriteLock // nil for a device or a pipe
}

// CreateLocked opens an empty file at path. Unless overwrite is set, it fails with fs.ErrExist if a regular file exists.
func CreateLocked(path string, overwrite bool) (*LockedFile, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		return &LockedFile{File: file}, nil
	} else if err == nil && !overwrite {
		// Checked before the lock, so that the error is the same whether or not the file is being written.
		return nil, &os.PathError{Op: "open", Path: path, Err: os.ErrExist}
	}
	if overwrite {
		return openLocked(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	}
	return openLocked(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
}

// OpenLocked opens the existing file at path for reading and writing, and keeps its contents.
func OpenLocked(path string) (*LockedFile, error) { return openLocked(path, os.O_RDWR) }

func openLocked(path string, flags int) (*LockedFile, error) {
	lock, err := filelock.AcquireWriteLock(path)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, errors.Join(err, lock.Release())
	}
	return &LockedFile{file, lock}, nil
}

// Close closes the file and releases its lock.
func (f *LockedFile) Close() error {
	lock := f.lock
	f.lock = nil
	return errors.Join(f.File.Close(), lock.Release())
}
