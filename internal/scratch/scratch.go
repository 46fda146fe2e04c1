// Package scratch creates temporary directories that do not outlive the process.
package scratch

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
)

// CreateDirectory creates a private directory in parent. It is removed when remove is called or, on Unix, when this process is killed.
func CreateDirectory(parent string) (path string, remove func(), err error) {
	path, err = filepath.Abs(filepath.Join(parent, "bridle-"+rand.Text()))
	if err != nil {
		return "", nil, err
	}
	// The cleanup process starts first, so that a kill at any point leaves no directory.
	stopCleanupProcess := startCleanupProcess(path)
	if err := os.Mkdir(path, 0o700); err != nil {
		stopCleanupProcess()
		return "", nil, fmt.Errorf("creating a temporary directory: %w", err)
	}
	return path, func() { _ = os.RemoveAll(path); stopCleanupProcess() }, nil
}
