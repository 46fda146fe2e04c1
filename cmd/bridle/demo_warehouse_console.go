package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/bridle/bridle/console"
	"github.com/bridle/bridle/console/demo"
	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/internal/scratch"
	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/sim/warehouse"
)

// playWarehouseWithConsole keeps the audit log, and the recording unless --record names one, in a temporary directory.
func (f *demoFlags) playWarehouseWithConsole(ctx context.Context) error {
	if f.attemptLimit != 1 {
		return usagef("--console cannot be combined with --attempts")
	}
	if err := f.console.Validate(); err != nil {
		return usageError{err}
	}
	directory, remove, err := scratch.CreateDirectory(os.TempDir())
	if err != nil {
		return err
	}
	defer remove()
	f.stateDirectory = directory
	if f.record == "" {
		f.record = filepath.Join(directory, "warehouse.replay")
	}
	return f.playWarehouse(ctx)
}

// driveWithConsole is a play.Config.Drive that serves the console while game plays world.
func (f *demoFlags) driveWithConsole(ctx context.Context, session *play.Session, game *play.Game, world *warehouse.World) error {
	transport, err := demo.NewWarehouse(game, world, f.stateDirectory)
	if err != nil {
		return err
	}
	config := f.console.Config
	config.Tokens, config.RecordingPaths, config.Floor = &console.Tokens{}, []string{f.record}, demo.BuildFloor(world)
	if err := config.ApplyPolicy(game.Agents[0].Policy()); err != nil {
		return err
	}
	server, err := console.Listen(config, console.NewFleet(transport, fleetapi.DefaultPrefix, slog.New(slog.DiscardHandler)))
	if err != nil {
		return err
	}
	session.Listen(transport.Submit)
	fmt.Fprintln(os.Stderr, "The console is running until you interrupt it. Open a link to sign in:")
	for _, role := range []console.Role{console.Operator, console.Supervisor, console.Viewer} {
		token := config.Tokens.AddTemporary(console.User{Issuer: string(role), Role: role})
		fmt.Fprintf(os.Stderr, "  %-10s  %s\n", role, server.GetSignInURL(token))
	}
	return server.Serve(ctx)
}
