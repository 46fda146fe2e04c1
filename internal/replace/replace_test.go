//go:build unix

package replace

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/bridle/bridle/internal/filelock"
)

func assertOnlyFile(t *testing.T, path, expected string) {
	t.Helper()
	actual, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); string(actual) != expected || len(entries) != 1 {
		t.Errorf("the file contains %q, expected %q; its directory contains %v", actual, expected, entries)
	}
}

func TestAFileKeepsItsPermissionsAndItsLink(t *testing.T) {
	path, link := filepath.Join(t.TempDir(), "file"), filepath.Join(t.TempDir(), "link")
	if err := errors.Join(File(path, []byte("old")), os.Chmod(path, 0o662), os.Symlink(path, link), File(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	assertOnlyFile(t, path, "new")
	if info, _ := os.Stat(path); info.Mode() != 0o662 {
		t.Errorf("its mode is %v", info.Mode())
	}
}

func TestADraftExcludesOtherWritersUntilItsProcessExits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	draft, err := Begin(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Begin(path); !errors.Is(err, filelock.ErrBusy) {
		t.Errorf("a second draft gave %v", err)
	}
	// A crash leaves the draft and an unlocked lock file.
	crashErr := errors.Join(draft.file.Close(), draft.lock.Release(), os.WriteFile(filelock.HiddenSibling(path, ".lock"), nil, 0o666))
	if err := errors.Join(crashErr, File(path, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	assertOnlyFile(t, path, "new")
}

func TestAFileBeingWrittenInPlaceIsLocked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	draft, _ := Begin(path)
	if _, err := CreateLocked(path, false); !errors.Is(err, filelock.ErrBusy) || draft.Discard() != nil {
		t.Errorf("writing in place during a draft gave %v", err)
	}
	file, err := CreateLocked(path, false)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = file.WriteString("growing")
	_, createErr := CreateLocked(path, true)
	_, openErr := OpenLocked(path)
	_, beginErr := Begin(path)
	for _, err := range []error{createErr, openErr, beginErr} {
		if !errors.Is(err, filelock.ErrBusy) {
			t.Errorf("got %v", err)
		}
	}
	_ = file.Close()
	assertOnlyFile(t, path, "growing")
}

func TestConcurrentWritersAreAtomic(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	var writers sync.WaitGroup
	for letter := range byte(6) {
		writers.Go(func() {
			for range 10 {
				err := File(path, bytes.Repeat([]byte{'a' + letter}, 1000))
				if actual, _ := os.ReadFile(path); err != nil || len(actual) != 1000 || bytes.Count(actual, actual[:1]) != 1000 {
					t.Errorf("got %d bytes, and %v", len(actual), err)
				}
			}
		})
	}
	writers.Wait()
}
