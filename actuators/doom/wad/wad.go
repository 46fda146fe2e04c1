// Package wad reads maps from DOOM's data files, in their original format.
package wad

import (
	"bytes"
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
	maxFileSize = 512 << 20 // the whole file is loaded into memory
	// maxRecords is the limit on a file's lump count and on each map lump's record count. The format uses 16-bit indices.
	maxRecords = 1<<16 - 1
)

func checkRecordCount(recordName string, count int) error {
	if count > maxRecords {
		return fmt.Errorf("found %d %s, and the limit is %d", count, recordName, maxRecords)
	}
	return nil
}

// Game is an IWAD and the PWADs that override its lumps.
type Game struct {
	IWAD  string   // an absolute path
	PWADs []string // absolute paths

	// Commercial is true for DOOM II-format IWADs. Retail is true for IWADs with four episodes.
	Commercial, Retail bool

	lumps []lump
	maps  []MapID
}

type lump struct {
	file, name string
	data       []byte
}

type lumpName [8]byte

func (l lumpName) String() string {
	text, _, _ := bytes.Cut(l[:], []byte{0})
	return strings.ToUpper(string(text))
}

// Open reads an IWAD and its PWADs. A later file's lumps replace an earlier one's.
func Open(iwad string, pwads ...string) (*Game, error) {
	game := new(Game)
	var err error
	game.IWAD, err = game.addFile(iwad, true)
	if err != nil {
		return nil, err
	}
	game.Commercial, game.Retail = game.findLump("MAP01") >= 0, game.findLump("E4M1") >= 0
	for _, pwad := range pwads {
		path, err := game.addFile(pwad, false)
		if err != nil {
			return nil, err
		}
		game.PWADs = append(game.PWADs, path)
	}
	game.indexMaps()
	if len(game.maps) == 0 {
		return nil, fmt.Errorf("%s has no maps", iwad)
	}
	return game, nil
}

// readWADFile checks the type and size of the file at path, and returns its contents.
func readWADFile(path string, isIWAD bool) ([]byte, error) {
	const hint = "specify a WAD file, such as doom1.wad, or on Debian run `apt install freedoom` and use /usr/share/games/doom/freedoom1.wad"
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) && isIWAD:
		return nil, fmt.Errorf("%q does not exist: %s", path, hint)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the PWAD %q does not exist", path)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a directory: specify a WAD file in it", path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a pipe or a device, but the engine must reopen the WAD, so it needs a regular file", path)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a WAD file", path, maxFileSize>>20)
	}
	return os.ReadFile(path)
}

func (g *Game) addFile(path string, isIWAD bool) (string, error) {
	data, err := readWADFile(path, isIWAD)
	if err != nil {
		return "", err
	}
	switch magic := string(data[:min(4, len(data))]); {
	case magic == "PK\x03\x04":
		return "", fmt.Errorf("%s is a zip archive, and not a WAD file: extract the WAD from it", path)
	case len(data) < 12 || magic != "IWAD" && magic != "PWAD":
		return "", fmt.Errorf("%s is not a WAD file, which would begin with IWAD or PWAD", path)
	case isIWAD && magic == "PWAD":
		return "", fmt.Errorf("%s is a PWAD, not an IWAD: pass it with --file, and the IWAD with --iwad", path)
	}
	type entry struct {
		Offset, Size uint32
		Name         lumpName
	}
	directory, ok := sliceAt(data, binary.LittleEndian.Uint32(data[8:]), 16*uint64(binary.LittleEndian.Uint32(data[4:])))
	if !ok {
		return "", fmt.Errorf("%s is truncated: the lump directory extends past the end of the file", path)
	}
	if err := checkRecordCount("lumps", len(directory)/16); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	for _, entry := range decodeRecords[entry](directory) {
		content, ok := sliceAt(data, entry.Offset, uint64(entry.Size))
		if !ok && entry.Size > 0 {
			return "", fmt.Errorf("%s is truncated: lump %q extends past the end of the file", path, entry.Name)
		}
		g.lumps = append(g.lumps, lump{path, entry.Name.String(), content})
	}
	return filepath.Abs(path)
}

func sliceAt(data []byte, offset uint32, size uint64) ([]byte, bool) {
	end := uint64(offset) + size
	if end > uint64(len(data)) {
		return nil, false
	}
	return data[offset:end], true
}

// decodeRecords decodes every complete record of type T in data.
func decodeRecords[T any](data []byte) []T {
	decoded := make([]T, len(data)/binary.Size(*new(T)))
	_, _ = binary.Decode(data, binary.LittleEndian, decoded) // cannot fail: decoded is sized to fit data
	return decoded
}

func (g *Game) findLump(name string) int {
	for i, lump := range slices.Backward(g.lumps) {
		if lump.name == name {
			return i
		}
	}
	return -1
}

// Lump returns the contents of the last lump called name, or nil.
func (g *Game) Lump(name string) []byte {
	if i := g.findLump(name); i >= 0 {
		return g.lumps[i].data
	}
	return nil
}

// Maps lists the maps that can be played, in order.
func (g *Game) Maps() []MapID { return slices.Clone(g.maps) }

// MapNames returns the names of Maps, such as "E1M1".
func (g *Game) MapNames() (names []string) {
	for _, id := range g.maps {
		names = append(names, id.String())
	}
	return names
}

func (g *Game) indexMaps() {
	for _, lump := range g.lumps {
		if id, err := ParseMapID(lump.name); err == nil && id.String() == lump.name && (id.Episode == 0) == g.Commercial {
			g.maps = append(g.maps, id)
		}
	}
	slices.SortFunc(g.maps, MapID.Compare)
	g.maps = slices.Compact(g.maps)
}

// readTextureHeights returns the height of each wall texture by name. The FloorUpTexture effect raises a floor by such
// a height.
func (g *Game) readTextureHeights() map[string]int {
	heights := map[string]int{}
	type texture struct {
		Name          lumpName
		_             int32
		Width, Height int16
	}
	for _, name := range []string{"TEXTURE1", "TEXTURE2"} {
		data := g.Lump(name)
		if len(data) < 4 {
			continue
		}
		offsets, _ := sliceAt(data, 4, 4*uint64(min(binary.LittleEndian.Uint32(data), maxRecords)))
		for _, offset := range decodeRecords[uint32](offsets) {
			if entry, ok := sliceAt(data, offset, 16); ok {
				texture := decodeRecords[texture](entry)[0]
				heights[texture.Name.String()] = int(texture.Height)
				if _, seen := heights["-"]; !seen {
					heights["-"] = int(texture.Height) // the engine resolves "-" (no texture) to texture 0
				}
			}
		}
	}
	return heights
}
