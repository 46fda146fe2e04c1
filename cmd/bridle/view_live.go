package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/viewer"
	"github.com/bridle/bridle/viewer/window"
)

func printBranchPath(path string) { fmt.Fprintln(os.Stderr, "bridle: recording a branch into", path) }

// driveGame plays game in the window. With --headless, or with no display, it plays at full speed.
// The window stays open when the game ends, except with --json, whose reader is waiting.
func (f *worldFlags) driveGame(ctx context.Context, session *play.Session, game *play.Game) error {
	if f.headless {
		return game.Run(ctx)
	}
	err := window.Window{CloseAtEnd: f.json, Start: func() (*viewer.Viewer, error) {
		v, err := viewer.Run(game, f.record, viewer.Options{PolicyFile: f.policyFile, LoadPolicy: f.loadPolicyFile, OnBranch: printBranchPath})
		if err == nil {
			session.Listen(v.GiveRemoteOrder)
		}
		return v, err
	}}.Show(ctx)
	if !errors.Is(err, window.ErrNoDisplay) {
		return err
	}
	fmt.Fprintf(os.Stderr, "bridle: %v, so this runs in the terminal, at full speed\n", err)
	return game.Run(ctx)
}
