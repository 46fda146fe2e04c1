// Package policyfile reads policies from disk, for the command and the C library. The runtime itself does no I/O.
package policyfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/runtime"
)

// Read returns the file at path, truncated to a length that still exceeds the source limit when decoded from UTF-16.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	source, err := io.ReadAll(io.LimitReader(file, 2*core.MaxSource+4))
	return source, errors.Join(err, file.Close())
}

// Load loads the policy at path, with those that it extends.
func Load(path string) (*runtime.Policy, error) {
	source, err := Read(path)
	if err != nil {
		return nil, err
	}
	return runtime.LoadWithParents(path, source, ReadParent)
}

// LoadUnproven is Load without the proofs.
func LoadUnproven(path string) (*runtime.Policy, error) {
	source, err := Read(path)
	if err != nil {
		return nil, err
	}
	return runtime.LoadUnprovenWithParents(path, source, ReadParent)
}

// ReadParent is the runtime.ParentReader for files on disk.
func ReadParent(child, path string) (name string, source []byte, err error) {
	name = ResolveParentPath(child, path)
	source, err = Read(name)
	return name, source, err
}

// ResolveParentPath returns the file that the policy called child names as path after "extends".
func ResolveParentPath(child, path string) string {
	name := filepath.FromSlash(path)
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(child), name)
}

// ListPaths returns the path of each of the policy's files.
func ListPaths(policy *runtime.Policy) (paths []string) {
	for _, file := range policy.Sources() {
		paths = append(paths, file.Name)
	}
	return paths
}
