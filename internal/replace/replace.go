// Package replace writes files so that neither a crash nor a second process leaves a mixture of two versions.
package replace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/bridle/bridle/internal/filelock"
)

// File replaces the file at path with data, atomically. It waits up to 10 s for another writer to finish.
func File(path string, data []byte) error {
	const lockTimeout, retryInterval = 10 * time.Second, 5 * time.Millisecond
	draft, err := Begin(path)
	for start := time.Now(); errors.Is(err, filelock.ErrBusy) && time.Since(start) < lockTimeout; {
		time.Sleep(retryInterval)
		draft, err = Begin(path)
	}
	if err != nil {
		return err
	}
	if _, err := draft.Write(data); err != nil {
		return errors.Join(err, draft.Discard())
	}
	return draft.Commit()
}

// Draft is the next contents of a file, held in a hidden temporary file in the same directory. A file has one draft at a
// time. Begin removes a draft that a crash left behind.
type Draft struct {
	file       *os.File
	lock       *filelock.WriteLock // nil for a device or a pipe, which is written in place
	path       string
	targetPath string // path with symbolic links resolved
}

// Begin starts a draft of the file at path. The caller must call Commit or Discard. The permissions of an existing file
// and symbolic links to it are preserved.
func Begin(path string) (*Draft, error) {
	d := &Draft{path: path, targetPath: filelock.ResolveSymlinks(path)}
	existing, err := os.Stat(path)
	exists := err == nil
	if exists && !existing.Mode().IsRegular() {
		d.file, err = os.OpenFile(path, os.O_WRONLY, 0)
		return d, err
	}
	d.lock, err = filelock.AcquireWriteLock(path)
	if err != nil {
		return nil, err
	}
	draftPath := filelock.HiddenSibling(d.targetPath, ".draft")
	_ = os.Remove(draftPath) // if a stale draft remains, OpenFile fails
	d.file, err = os.OpenFile(draftPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, errors.Join(d.setErrorPath(err), d.lock.Release())
	}
	if exists {
		_ = d.file.Chmod(existing.Mode().Perm()) // some file systems have no permissions
	}
	return d, nil
}

// setErrorPath replaces the temporary file's path in err with the path that the caller gave.
func (d *Draft) setErrorPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		pathError.Path = d.path
	}
	return err
}

func (d *Draft) Write(data []byte) (int, error) {
	n, err := d.file.Write(data)
	return n, d.setErrorPath(err)
}

// Commit renames the draft over the file, and returns once the change is durable.
func (d *Draft) Commit() error {
	if d.lock == nil {
		return d.file.Close()
	}
	err := errors.Join(d.setErrorPath(d.file.Sync()), d.setErrorPath(d.file.Close()))
	if err == nil {
		err = os.Rename(d.file.Name(), d.targetPath)
	}
	if err != nil {
		return errors.Join(err, os.Remove(d.file.Name()), d.lock.Release())
	}
	defer SyncDirectory(d.targetPath)
	return d.lock.Release()
}

// Discard removes the draft, and leaves the file unchanged.
func (d *Draft) Discard() error {
	if d.lock == nil {
		return d.file.Close()
	}
	return errors.Join(d.file.Close(), os.Remove(d.file.Name()), d.lock.Release())
}

// SyncDirectory makes the directory entry of the file at path durable, on the systems that support that.
func SyncDirectory(path string) {
	if directory, err := os.Open(filepath.Dir(path)); err == nil {
		_ = errors.Join(directory.Sync(), directory.Close())
	}
}
