package mqtt

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/bridle/bridle/internal/filelock"
)

// lockDirectories excludes every process with an overlapping share from the state and recording directories.
func (f *Fleet) lockDirectories() (unlock func() error, err error) {
	stateLock, err := lockShare(f.config.StateDirectory, f.config.Share, ".lock")
	if err != nil {
		return nil, err
	}
	// Another process would treat the open recordings as truncated, and seal them.
	recordingLock, err := lockShare(f.config.Recordings.Directory, f.config.Share, ".recording")
	if err != nil {
		return nil, errors.Join(err, stateLock.Unlock())
	}
	return func() error { return errors.Join(recordingLock.Unlock(), stateLock.Unlock()) }, nil
}

// lockShare locks the file of share in directory. It fails if that file, or the file of another share count, is locked.
func lockShare(directory string, share Share, extension string) (*flock.Flock, error) {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return nil, err
	}
	newLockedError := func(owner Share) error {
		return fmt.Errorf("%w from %s, as share %v", errShareConflict, directory, owner)
	}
	ownLock := filelock.New(filepath.Join(directory, share.String()+extension))
	if isLocked, err := ownLock.TryLock(); !isLocked {
		return nil, cmp.Or(err, newLockedError(share))
	}
	entries, err := os.ReadDir(directory)
	for _, entry := range entries {
		var otherShare Share
		name, isLockFile := strings.CutSuffix(entry.Name(), extension)
		if isLockFile && otherShare.UnmarshalText([]byte(name)) == nil && otherShare.Count != share.Count {
			// The test uses a shared lock, so that processes that start together do not block each other.
			otherLock := filelock.New(filepath.Join(directory, entry.Name()))
			if isFree, lockErr := otherLock.TryRLock(); !isFree {
				err = cmp.Or(lockErr, newLockedError(otherShare))
			}
			err = errors.Join(err, otherLock.Unlock())
		}
	}
	if err != nil {
		return nil, errors.Join(err, ownLock.Unlock())
	}
	return ownLock, nil
}
