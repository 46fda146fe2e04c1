package floor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// Shareware is the extension of the first episode's files.
	Shareware = ".wl1"

	// EpisodeLength is the number of floors in an episode, including the secret one.
	EpisodeLength = 10

	maxFloors   = 100
	maxFileSize = 4 << 20
)

// Data is a directory of game files. File names are matched case-insensitively.
type Data struct {
	Directory string
	Extension string
	paths     map[string]string // keyed by lower-case file name
}

// IsDataPath reports whether path is a directory, or is named gamemaps or maphead.
func IsDataPath(path string) bool {
	info, err := os.Stat(path)
	name, _ := splitFileName(path)
	return err == nil && info.IsDir() || name == "gamemaps" || name == "maphead"
}

func splitFileName(path string) (name, extension string) {
	name = strings.ToLower(filepath.Base(path))
	return strings.TrimSuffix(name, filepath.Ext(name)), filepath.Ext(name)
}

// Open locates the game files. path is their directory, or any one of them.
func Open(path string) (*Data, error) {
	const hint = "specify the directory that contains Wolfenstein 3D's files, such as gamemaps.wl1 and vswap.wl1"
	extensions := []string{Shareware, ".wl6", ".wl3"}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%q does not exist: %s", path, hint)
	case err != nil:
		return nil, err
	case !info.IsDir():
		name, extension := splitFileName(path)
		if name != "gamemaps" && name != "maphead" && !slices.Contains(extensions, extension) {
			return nil, fmt.Errorf("%s is not one of the game's files: %s", path, hint)
		}
		path, extensions = filepath.Dir(path), []string{extension}
	}
	data := &Data{Directory: path, paths: map[string]string{}}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		data.paths[strings.ToLower(entry.Name())], err = filepath.Abs(filepath.Join(path, entry.Name()))
		if err != nil {
			return nil, err
		}
	}
	for _, data.Extension = range extensions {
		if _, err := data.GetPath("gamemaps"); err == nil {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%s has no gamemaps%s: %s", path, extensions[0], hint)
}

// GetPath returns the absolute path of the file name, such as "vswap", with the data's extension.
func (d *Data) GetPath(name string) (string, error) {
	if path := d.paths[name+d.Extension]; path != "" {
		return path, nil
	}
	return "", fmt.Errorf("%s has no %s%s", d.Directory, name, d.Extension)
}

// ListFiles returns the paths of the game files, unordered.
func (d *Data) ListFiles() (paths []string) {
	for name, path := range d.paths {
		if filepath.Ext(name) == d.Extension {
			paths = append(paths, path)
		}
	}
	return paths
}

func (d *Data) readFile(name string) ([]byte, error) {
	path, err := d.GetPath(name)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize) {
		return nil, fmt.Errorf("%s is not a game data file, which is a regular file of at most %d MiB", path, maxFileSize>>20)
	}
	return os.ReadFile(path)
}

// ErrNoFloor is returned for a floor number that the files do not contain.
var ErrNoFloor = errors.New("there is no floor")

// ReadFloor decodes floor number. Floors are numbered from 1, with ten per episode.
func (d *Data) ReadFloor(number int) (*Floor, error) {
	headBytes, err := d.readFile("maphead")
	if err != nil {
		return nil, err
	}
	mapBytes, err := d.readFile("gamemaps")
	if err != nil {
		return nil, err
	}
	var head mapHead
	if _, err := binary.Decode(headBytes, binary.LittleEndian, &head); err != nil {
		return nil, fmt.Errorf("maphead%s in %s is truncated", d.Extension, d.Directory)
	}
	if number < 1 || number > maxFloors || head.Offsets[number-1] <= 0 {
		count := 0
		for count < maxFloors && head.Offsets[count] > 0 {
			count++
		}
		return nil, fmt.Errorf("%w %d in %s, which has floors 1 to %d", ErrNoFloor, number, d.Directory, count)
	}
	floor, err := decodeFloor(mapBytes, int(head.Offsets[number-1]), head.RunTag)
	if err != nil {
		return nil, fmt.Errorf("floor %d of gamemaps%s in %s: %w", number, d.Extension, d.Directory, err)
	}
	floor.Number = number
	return floor, nil
}
