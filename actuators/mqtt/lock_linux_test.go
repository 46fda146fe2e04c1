package mqtt

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/bridle/bridle/runtime"
)

func TestTheShareLockIsOpenForWritingAsNFSRequires(t *testing.T) {
	lock := runtime.Must(lockShare(t.TempDir(), Share{1, 1}, ".lock"))
	defer func() { _ = lock.Unlock() }()
	lockInfo := runtime.Must(os.Stat(lock.Path()))
	for _, path := range runtime.Must(filepath.Glob("/proc/self/fd/*")) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, lockInfo) {
			descriptor := runtime.Must(strconv.Atoi(filepath.Base(path)))
			if flags := runtime.Must(unix.FcntlInt(uintptr(descriptor), unix.F_GETFL, 0)); flags&unix.O_ACCMODE == unix.O_RDWR {
				return
			}
		}
	}
	t.Fatal("the lock file has no descriptor that is open for reading and writing")
}
