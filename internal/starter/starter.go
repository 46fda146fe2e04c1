// Package starter writes the small agent that a new project starts from.
package starter

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Module is the path by which a program imports Bridle.
const Module = "github.com/bridle/bridle"

//go:embed rover
var templates embed.FS

// FindSource returns the directory of Bridle's source, or "". In an archive that is the executable's directory, and a build
// without -trimpath records the path of its clone.
func FindSource() string {
	executable, _ := os.Executable() // without it, the clone may still be found
	executable, _ = filepath.EvalSymlinks(executable)
	_, thisFile, _, _ := runtime.Caller(0)
	for _, directory := range []string{filepath.Dir(executable), filepath.Join(thisFile, "..", "..", "..")} {
		if _, err := readRequirements(directory); err == nil && filepath.IsAbs(directory) {
			return directory
		}
	}
	return ""
}

// readRequirements returns the go.mod in source, without its module line.
func readRequirements(source string) (string, error) {
	text, err := os.ReadFile(filepath.Join(source, "go.mod"))
	if err != nil {
		return "", fmt.Errorf("%s does not hold Bridle's source: %w", source, err)
	}
	first, rest, _ := strings.Cut(string(text), "\n")
	if strings.TrimSpace(first) != "module "+Module {
		return "", fmt.Errorf("%s does not hold Bridle's source: its go.mod is of another module", source)
	}
	return rest, nil
}

// Write creates all of the files in directory, or none, and returns their names. It replaces nothing.
// The Go program takes Bridle from source, unless that is "".
func Write(directory, source string) ([]string, error) {
	files, err := buildModuleFiles(source)
	if err != nil {
		return nil, err
	}
	entries, _ := templates.ReadDir("rover") // embedded files cannot fail to be read
	for _, entry := range entries {
		files[entry.Name()], _ = templates.ReadFile("rover/" + entry.Name())
	}
	return CreateFiles(directory, files)
}

// CreateFiles creates all of files in directory, or none, and returns their sorted names. It replaces nothing.
func CreateFiles(directory string, files map[string][]byte) ([]string, error) {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(files))
	for i, name := range names {
		if err := createFile(filepath.Join(directory, name), files[name]); err != nil {
			for _, written := range names[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(directory, written)))
			}
			return nil, err
		}
	}
	return names, nil
}

// buildModuleFiles returns a go.mod and a go.sum based on those in source, so that "go run ." works at once.
func buildModuleFiles(source string) (map[string][]byte, error) {
	if source == "" {
		return map[string][]byte{"go.mod": []byte("module rover\n")}, nil
	}
	required, err := readRequirements(source)
	if err != nil {
		return nil, err
	}
	source, err = filepath.Abs(source)
	if err != nil {
		return nil, err
	}
	checksums, err := os.ReadFile(filepath.Join(source, "go.sum"))
	return map[string][]byte{"go.sum": checksums, "go.mod": fmt.Appendf(nil, `module rover

require %[1]s v0.0.0

// Bridle comes from this directory. Below is all that it needs, and go mod tidy drops what this program does not.
replace %[1]s => %[2]q
%[3]s`, Module, source, required)}, err
}

func createFile(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, so nothing was written: name a new directory", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
