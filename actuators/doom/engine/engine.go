// Package engine drives Debian's stock dsda-doom one tic at a time.
//
// The directory shim holds the C library that is preloaded into the engine, under GPL-2.0-or-later, and the table of
// offsets for each known build.
package engine

import (
	"embed"
	"fmt"
	"image"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/actuators/internal/lockstep"
)

const program = "dsda-doom"

var (
	//go:embed shim/shim.c
	shimSource []byte
	//go:embed shim/labels.c
	labelShimSource []byte
	//go:embed shim/builds/*.h
	buildHeaders embed.FS
)

// Engine is one running game.
type Engine struct {
	// Frame is the state after the latest tic.
	Frame Frame
	// Demo holds the command of every tic so far.
	Demo Demo

	session *lockstep.Session
}

// Start loads the map id of game, and pauses before its first tic. skill is from 1 to 5.
func Start(game *wad.Game, id wad.MapID, skill int) (*Engine, error) {
	for _, path := range append([]string{game.IWAD}, game.PWADs...) {
		if !strings.EqualFold(filepath.Ext(path), ".wad") {
			return nil, fmt.Errorf("%s loads only files whose names end in .wad: rename %s", program, path)
		}
	}
	session, err := lockstep.Engine{
		Program: program, BuildHeaders: buildHeaders, ShimSource: slices.Concat(shimSource, labelShimSource),
		InstallHint: "run `apt install dsda-doom`",
		UnknownBuildHint: "install Debian 12's dsda-doom 0.25.6, or add this one with " +
			"`actuators/doom/engine/shim/offsets.sh PROGRAM SOURCE_DIRECTORY` and rebuild Bridle",
	}.Start(buildArguments(game, id, skill)...)
	if err != nil {
		return nil, err
	}
	engine := &Engine{session: session, Demo: Demo{Map: id, Skill: skill}}
	if err := engine.requestFrame(nil); err != nil {
		engine.Close()
		return nil, err
	}
	if engine.Frame.Map != id {
		engine.Close()
		return nil, fmt.Errorf("%s cannot start %s with %s", program, id, game.IWAD)
	}
	return engine, nil
}

// BuildFileArguments returns the command-line arguments that load game's IWAD and PWADs in any DOOM engine.
func BuildFileArguments(game *wad.Game) []string {
	args := []string{"-iwad", game.IWAD, "-noautoload"}
	if len(game.PWADs) > 0 {
		args = append(append(args, "-file"), game.PWADs...)
	}
	return args
}

// getCompatibilityLevel returns the -complevel of the original executable for game. A demo does not record it, so it must
// be the one that other engines select: they recognise Final DOOM by the IWAD's file name.
func getCompatibilityLevel(game *wad.Game) string {
	const doom19, ultimateDOOM, finalDOOM = "2", "3", "4"
	switch name := strings.ToLower(filepath.Base(game.IWAD)); {
	case game.Commercial && (name == "tnt.wad" || name == "plutonia.wad"):
		return finalDOOM
	case game.Retail:
		return ultimateDOOM
	}
	return doom19
}

// buildArguments includes -nomapinfo, because a demo cannot record the changes that a UMAPINFO lump makes to the rules.
func buildArguments(game *wad.Game, id wad.MapID, skill int) []string {
	args := append(BuildFileArguments(game), "-complevel", getCompatibilityLevel(game), "-nomapinfo", "-skill", strconv.Itoa(skill), "-nosound",
		"-geometry", "320x200w", "-assign", "dsda_auto_key_frame_depth=0", "videomode=Software", "-warp")
	if id.Episode > 0 {
		args = append(args, strconv.Itoa(id.Episode))
	}
	return append(args, strconv.Itoa(id.Number))
}

// RunTic advances the game by one tic with the given input, and updates Frame.
func (e *Engine) RunTic(command Command) error {
	e.Demo.Commands = append(e.Demo.Commands, command)
	return e.requestFrame(command.appendTo([]byte{'t'}))
}

func (e *Engine) requestFrame(request []byte) error {
	reply, err := e.session.SendRequest(request)
	if err != nil {
		return err
	}
	return e.Frame.decode(reply)
}

// RenderPicture renders the player's view. It does not change the game state.
func (e *Engine) RenderPicture() (*image.Paletted, error) {
	return e.session.RequestPicture(Command{}.appendTo([]byte{'p'}), 1)
}

// RenderLabels returns an image twice as high as RenderPicture's. The top half is the view at full brightness. Each
// pixel of the bottom half is a class: 0 background, 1 monster, 2 pickup, 3 corpse, 4 any other thing, 5 door. It is
// used to train and evaluate the eye.
func (e *Engine) RenderLabels() (*image.Paletted, error) {
	return e.session.RequestPicture(Command{}.appendTo([]byte{'l'}), 2)
}

// Close terminates the engine process.
func (e *Engine) Close() { e.session.Close() }
