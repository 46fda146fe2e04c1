package lockstep

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/bridle/bridle/internal/scratch"
)

// Engine describes a stock executable and the shim library that controls it.
type Engine struct {
	Program          string
	InstallHint      string // how to install Program on Debian
	UnknownBuildHint string // what to do if the build has no header
	// BuildHeaders has the file shim/builds/BUILD_ID.h for each known build. It is prepended to the C code in ShimSource.
	BuildHeaders fs.FS
	ShimSource   []byte
}

// Start runs the engine with args and its shim preloaded. The caller must close the session.
func (e Engine) Start(args ...string) (*Session, error) {
	path, err := FindProgram(e.Program, e.InstallHint)
	if err != nil {
		return nil, err
	}
	build, err := readBuildID(path)
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, e.UnknownBuildHint)
	}
	header, err := fs.ReadFile(e.BuildHeaders, "shim/builds/"+build+".h")
	if err != nil {
		return nil, fmt.Errorf("%s has an unsupported build ID (%s): %s", path, build, e.UnknownBuildHint)
	}
	shim, err := getCachedLibrary(e.Program, slices.Concat(header, e.ShimSource))
	if err != nil {
		return nil, err
	}
	return startSession(shim, path, args...)
}

// readBuildID returns the GNU build ID of program, which identifies its memory layout.
func readBuildID(program string) (string, error) {
	file, err := elf.Open(program)
	if err != nil {
		return "", fmt.Errorf("%s is not a Linux executable: %w", program, err)
	}
	defer func() { _ = file.Close() }()
	const noteHeader = 16
	if section := file.Section(".note.gnu.build-id"); section != nil {
		if note, err := section.Data(); err == nil && len(note) > noteHeader {
			return hex.EncodeToString(note[noteHeader:]), nil
		}
	}
	return "", fmt.Errorf("%s has no build id", program)
}

//go:embed shim/bridge.h
var bridgeHeader []byte

// getCachedLibrary returns the path of the shared library compiled from bridge.h and source. It compiles only if the
// library is not in the user's cache directory.
func getCachedLibrary(name string, source []byte) (string, error) {
	source = slices.Concat(bridgeHeader, source)
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding a cache directory for the %s shim: %w", name, err)
	}
	sum := sha256.Sum256(source)
	path := filepath.Join(cache, "bridle", fmt.Sprintf("%s-%x.so", name, sum[:8]))
	if _, err := readBuildID(path); err == nil { // otherwise the cached file is missing or corrupt
		return path, nil
	}
	if err := compileLibrary(source, path); err != nil {
		return "", fmt.Errorf("building the %s shim: %w", name, err)
	}
	return path, nil
}

func compileLibrary(source []byte, path string) error {
	compiler, err := exec.LookPath("cc")
	if err != nil {
		return errors.New("no C compiler (cc) was found: on Debian, run `apt install gcc libc6-dev`")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// Compile in a temporary directory and rename, so that a concurrent run never loads a partial library.
	workDirectory, remove, err := scratch.CreateDirectory(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer remove()
	outputPath := filepath.Join(workDirectory, "shim.so")
	cmd := exec.Command(compiler, "-O2", "-shared", "-fPIC", "-Wl,--build-id", "-o", outputPath, "-xc", "-") //nolint:noctx // compilation is brief
	cmd.Stdin, cmd.Env = bytes.NewReader(source), append(os.Environ(), "TMPDIR="+workDirectory)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w (on Debian, it needs `apt install gcc libc6-dev`)\n%s", err, output)
	}
	return os.Rename(outputPath, path)
}
