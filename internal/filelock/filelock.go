// Package filelock provides advisory locks between processes, on lock files.
package filelock

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// ErrBusy is the cause when another writer holds a file's lock.
var ErrBusy = errors.New("another process is writing it")

// New returns an unlocked lock on the lock file at path. The file is opened for writing, which an exclusive lock on NFS
// requires. It is therefore created writable for every user who can write to its directory.
func New(path string) *flock.Flock {
	if directory, err := os.Stat(filepath.Dir(path)); err == nil {
		// If this fails, the file exists already or the attempt to lock it reports the cause.
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			_ = errors.Join(file.Chmod(directory.Mode().Perm()&0o666|0o600), file.Close())
		}
	}
	return flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE), flock.SetPermissions(0o666))
}

// WriteLock is the exclusive right to write one file. Its lock file is hidden, and exists only while the lock is held or
// after a crash. The file itself is not locked, because Windows and SMB would then block its readers.
type WriteLock struct{ lock *flock.Flock }

// AcquireWriteLock locks the file at path, which need not exist. It fails with ErrBusy if the lock is held.
// On a file system that does not implement locks, it succeeds and excludes nobody.
func AcquireWriteLock(path string) (*WriteLock, error) {
	lock := New(HiddenSibling(ResolveSymlinks(path), ".lock"))
	for {
		acquired, err := lock.TryLock()
		switch {
		case errors.Is(err, errors.ErrUnsupported):
			return &WriteLock{lock}, nil
		case err != nil:
			if pathError, ok := errors.AsType[*fs.PathError](err); ok {
				err = pathError.Err
			}
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		case !acquired:
			return nil, &fs.PathError{Op: "open", Path: path, Err: ErrBusy}
		}
		// The previous holder may have removed the lock file between the open and the lock.
		locked, err := lock.Stat()
		if err != nil {
			return nil, errors.Join(err, lock.Close())
		}
		if current, err := os.Stat(lock.Path()); err == nil && os.SameFile(locked, current) {
			return &WriteLock{lock}, nil
		}
		if err := lock.Unlock(); err != nil {
			return nil, err
		}
	}
}

// IsWriteLocked reports whether a writer holds the lock of the file at path. It creates no file.
func IsWriteLocked(path string) bool {
	lock := flock.New(HiddenSibling(ResolveSymlinks(path), ".lock"), flock.SetFlag(os.O_RDONLY))
	isFree, err := lock.TryRLock()
	return errors.Join(err, lock.Close()) == nil && !isFree
}

// Release removes the lock file and unlocks it. It does nothing on a nil lock.
func (l *WriteLock) Release() error {
	if l == nil {
		return nil
	}
	// Unix must remove the file while it is locked. Windows removes it only once no process has it open.
	path := l.lock.Path()
	if runtime.GOOS == "windows" {
		defer os.Remove(path) //nolint:errcheck // the next holder reuses a lock file that remains
	} else {
		_ = os.Remove(path)
	}
	return l.lock.Unlock()
}

// ResolveSymlinks returns the target of path, or path itself if it does not exist.
func ResolveSymlinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// HiddenSibling returns the path of a hidden file in the directory of path, named after it with suffix appended.
func HiddenSibling(path, suffix string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+suffix)
}
