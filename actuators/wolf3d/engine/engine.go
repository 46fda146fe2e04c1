// Package engine drives Debian's stock wolf4sdl one frame at a time, through emulated keyboard and mouse input.
//
// The directory shim holds the C library that is preloaded into the engine, under GPL-2.0-or-later, and the table of
// addresses for each known build.
package engine

import (
	"crypto/sha256"
	"embed"
	"encoding/binary"
	"fmt"
	"image"
	"strconv"

	"github.com/bridle/bridle/actuators/internal/lockstep"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
)

// Program is the engine's executable for the shareware episode.
const Program = "wolf4sdl-wl1"

// SkillCount is the number of skill levels, which are numbered from 1.
const SkillCount = len(skillFlags)

var (
	//go:embed shim/shim.c
	shimSource []byte
	//go:embed shim/builds/*.h
	buildHeaders embed.FS

	skillFlags = [...]string{"--baby", "--easy", "--normal", "--hard"}
	dataFiles  = []string{"audiohed", "audiot", "gamemaps", "maphead", "vgadict", "vgagraph", "vgahead", "vswap"}

	stockEngine = lockstep.Engine{
		Program: Program, BuildHeaders: buildHeaders, ShimSource: shimSource,
		InstallHint: "add contrib to apt's components and run `apt install wolf4sdl`",
		UnknownBuildHint: "install Debian 12's wolf4sdl 1.7+svn262+dfsg1-5 for amd64, " +
			"or add this one's addresses to actuators/wolf3d/engine/shim/builds and rebuild Bridle",
	}
)

// Engine is one running game.
type Engine struct {
	// Floor is the initial layout of the running floor.
	Floor *floor.Floor
	// Frame is the state after the latest input.
	Frame Frame

	session *lockstep.Session
}

// Start loads floor number from data, and pauses before its first frame. skill is from 1 to SkillCount.
func Start(data *floor.Data, number, skill int) (*Engine, error) {
	layout, err := data.ReadFloor(number)
	if err != nil {
		return nil, err
	}
	pathsRequest, err := encodeDataPaths(data)
	if err != nil {
		return nil, err
	}
	session, err := stockEngine.Start("--nowait", "--tedlevel", strconv.Itoa(number-1), skillFlags[skill-1],
		"--res", "320", "200", "--bits", "8", "--windowed-mouse", "--configdir", ".")
	if err != nil {
		return nil, err
	}
	engine := &Engine{Floor: layout, session: session}
	err = engine.requestFrame(pathsRequest)
	if err == nil {
		err = engine.Frame.checkMatchesFloor(layout, skill)
	}
	if err != nil {
		engine.Close()
		return nil, err
	}
	return engine, nil
}

// encodeDataPaths returns the first request, which lists the paths of the data files.
func encodeDataPaths(data *floor.Data) ([]byte, error) {
	if data.Extension != floor.Shareware {
		return nil, fmt.Errorf("%s contains %s files, but the engine supports only the shareware episode's %s files; "+
			"`bridle demo --map` opens their floors in the arena",
			data.Directory, data.Extension, floor.Shareware)
	}
	var paths []byte
	for _, name := range dataFiles {
		path, err := data.GetPath(name)
		if err != nil {
			return nil, err
		}
		paths = append(append(paths, path...), 0)
	}
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(paths))), paths...), nil
}

// Input is the state of the keyboard and the mouse for one frame, which is a 35th of a second.
type Input struct {
	Turn      int8 // degrees to the right, up to MaxTurn
	Forward   int8 `msgpack:"Ahead"` // mouse counts, up to MaxForward
	Side      int8 // to the right: 1 walks and 2 runs
	Fire, Use bool
	Weapon    Weapon // the weapon key that is pressed, or 0
}

// The engine's limits on mouse movement per frame.
const (
	MaxTurn    = 10
	MaxForward = 80
)

func encodeRequest(kind byte, input Input) []byte {
	bytes, _ := binary.Append([]byte{kind}, binary.LittleEndian, input) // cannot fail: Input has a fixed size
	return bytes
}

// RunFrame advances the game by one frame with input, and updates Frame.
func (e *Engine) RunFrame(input Input) error { return e.requestFrame(encodeRequest('t', input)) }

func (e *Engine) requestFrame(request []byte) error {
	reply, err := e.session.SendRequest(request)
	if err != nil {
		return err
	}
	return e.Frame.decode(reply)
}

// RenderPicture returns the player's view.
func (e *Engine) RenderPicture() (*image.Paletted, error) {
	return e.session.RequestPicture(encodeRequest('p', Input{}), 1)
}

// Digest is a hash of the game's whole state: the player, every enemy, door, wall and item, and the score.
type Digest uint64

// ComputeDigest returns the hash of the current state.
func (e *Engine) ComputeDigest() (Digest, error) {
	reply, err := e.session.SendRequest(encodeRequest('s', Input{}))
	sum := sha256.Sum256(reply)
	return Digest(binary.BigEndian.Uint64(sum[:])), err
}

// Close terminates the engine process.
func (e *Engine) Close() { e.session.Close() }
