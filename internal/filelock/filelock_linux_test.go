package filelock

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

// NFS refuses an exclusive flock on a read-only descriptor. The mode of a link in /proc/self/fd is its descriptor's access mode.
func TestTheLockedDescriptorIsWritable(t *testing.T) {
	path := filepath.Join(ResolveSymlinks(t.TempDir()), "lock")
	lock := New(path)
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close() //nolint:errcheck // nothing was written
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == path {
			if info, err := os.Lstat(link); err != nil || info.Mode()&0o200 == 0 {
				t.Errorf("the descriptor is read-only: %v", err)
			}
			return
		}
	}
	t.Error("no descriptor refers to the lock file")
}

func TestALockFileIsWritableForTheUsersOfItsDirectory(t *testing.T) {
	directory := t.TempDir()
	if err := os.Chmod(directory, 0o770); err != nil {
		t.Fatal(err)
	}
	if info, err := New(filepath.Join(directory, "lock")).Stat(); err != nil || info.Mode() != 0o660 {
		t.Errorf("got %v, %v; expected mode 0660", info, err)
	}
}

func TestAWriteLockHasOneHolderAndLeavesNoFile(t *testing.T) {
	directory := t.TempDir()
	var holderCount, acquiredCount atomic.Int32
	var writers sync.WaitGroup
	for range 6 {
		writers.Go(func() {
			for range 500 {
				lock, err := AcquireWriteLock(filepath.Join(directory, "file"))
				if errors.Is(err, ErrBusy) {
					continue
				}
				if err != nil || holderCount.Add(1) != 1 {
					t.Errorf("%d holders, error %v", holderCount.Load(), err)
					return
				}
				acquiredCount.Add(1)
				_, _ = os.ReadDir(directory) // lets other goroutines run while the lock is held
				holderCount.Add(-1)
				if err := lock.Release(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if entries, _ := os.ReadDir(directory); len(entries) != 0 || acquiredCount.Load() == 0 {
		t.Errorf("%d acquisitions left %v", acquiredCount.Load(), entries)
	}
}
