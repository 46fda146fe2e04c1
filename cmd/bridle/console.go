package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actuators/mappingfile"
	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/console"
	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/runtime"
)

// consoleServerFlags are the flags of every command that serves the console.
type consoleServerFlags struct{ console.Config }

var consoleServerFlagNames = []string{"listen", "tls-cert", "tls-key", "allow-host"}

func (f *consoleServerFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Address, "listen", console.DefaultAddress, "serve the console on `ADDRESS`, which needs TLS unless it is loopback")
	flags.StringVar(&f.CertFile, "tls-cert", "", "serve the console over HTTPS, with the PEM certificate in `FILE`")
	flags.StringVar(&f.KeyFile, "tls-key", "", "the PEM `FILE` with the key of --tls-cert")
	flags.StringArrayVar(&f.AllowedHosts, "allow-host", nil, "accept the host `NAME` of an HTTPS reverse proxy to the console (repeatable)")
	cobra.CheckErr(errors.Join(cmd.MarkFlagFilename("tls-cert"), cmd.MarkFlagFilename("tls-key")))
	registerFlagCompletions(cmd, "listen")
	registerFlagCompletions(cmd, "allow-host")
}

type consoleFlags struct {
	output
	consoleServerFlags
	overrides                        mappingfile.Overrides
	tokenFile                        string
	addedIssuer, removedIssuer, role string
}

func newConsoleCommand() *cobra.Command {
	var f consoleFlags
	cmd := &cobra.Command{
		Use:   "console CONFIG",
		Short: "Serve the operators' web console of a fleet",
		Long: "Serve a web page that shows the fleet of the mapping file CONFIG, and gives it orders through its broker.\n" +
			"Each user needs a token. Until one is added, the console prints a link with a temporary one.",
		Example: `  bridle console examples/mqtt/fleet.toml
  bridle console examples/mqtt/fleet.toml --add-token night-shift --role operator`,
		ValidArgsFunction: completeFilesByExtension([]string{"toml"}),
		Args:              cobra.ExactArgs(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.consoleServerFlags.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "print the result as JSON, and write the log as JSON Lines")
	flags.StringVar(&f.overrides.BrokerURL, "broker", "", "use the broker at `URL`")
	flags.StringVar(&f.overrides.StateDirectory, "state", "", "find the recordings in the state `DIRECTORY`")
	flags.StringArrayVar(&f.RecordingPaths, "record", nil, "also find recordings in `DIRECTORY`, such as another share's (repeatable)")
	flags.StringVar(&f.HaltPhrase, "halt", "", "make the button \"Halt all\" send the order `TEXT`")
	flags.StringVar(&f.tokenFile, "tokens", "", "keep the tokens in `FILE` (default CONFIG with the extension .tokens)")
	flags.StringVar(&f.addedIssuer, "add-token", "", "print a new token for the issuer `NAME`, revoke its previous one, and exit")
	flags.StringVar(&f.role, "role", string(console.Operator), "the `ROLE` of --add-token: viewer, operator or supervisor")
	flags.StringVar(&f.removedIssuer, "remove-token", "", "revoke the token of the issuer `NAME`, and exit")
	cobra.CheckErr(errors.Join(cmd.MarkFlagDirname("state"), cmd.MarkFlagDirname("record"), cmd.MarkFlagFilename("tokens", "tokens")))
	registerFlagCompletions(cmd, "role", string(console.Viewer), string(console.Operator), string(console.Supervisor))
	for _, flag := range []string{"broker", "halt", "add-token", "remove-token"} {
		registerFlagCompletions(cmd, flag)
	}
	return cmd
}

func (f *consoleFlags) run(cmd *cobra.Command, path string) error {
	isFlagSet := cmd.Flags().Changed
	switch {
	case filepath.Ext(path) == ".bridle":
		return usagef("console takes the mapping file of bridle serve, not a policy")
	case isFlagSet("add-token") && isFlagSet("remove-token"):
		return usagef("--add-token cannot be combined with --remove-token")
	case isFlagSet("role") && !isFlagSet("add-token"):
		return usagef("--role is for --add-token")
	}
	if err := f.Validate(); err != nil {
		return usageError{err}
	}
	f.Tokens = &console.Tokens{Path: cmp.Or(f.tokenFile, strings.TrimSuffix(path, filepath.Ext(path))+".tokens")}
	if isFlagSet("remove-token") {
		if err := console.RemoveToken(f.Tokens.Path, f.removedIssuer); err != nil {
			return err
		}
		return f.print(map[string]any{"issuer": f.removedIssuer, "file": f.Tokens.Path}, "The token of "+f.removedIssuer+" is revoked.\n")
	}
	config, policy, err := mappingfile.LoadConfig(path, f.overrides)
	if err != nil {
		return err
	}
	if isFlagSet("add-token") {
		return f.addToken(path, config)
	}
	return f.serveConsole(cmd.Context(), config, policy)
}

func (f *consoleFlags) addToken(path string, config mqtt.Config) error {
	holder := console.User{Issuer: f.addedIssuer, Role: console.Role(strings.ToLower(f.role))}
	if err := holder.Validate(); err != nil {
		return usagef("--add-token: %w", err)
	}
	if holder.Role == console.Supervisor && !slices.Contains(config.Supervisors, holder.Issuer) {
		return fmt.Errorf("%s: supervisors lacks %q, so bridle serve would refuse its overrides: add it there first", path, holder.Issuer)
	}
	token, err := console.AddToken(f.Tokens.Path, holder)
	if err != nil {
		return err
	}
	return f.print(map[string]any{"issuer": holder.Issuer, "role": holder.Role, "token": token, "file": f.Tokens.Path}, token+"\n")
}

func (f *consoleFlags) serveConsole(ctx context.Context, config mqtt.Config, policy *runtime.Policy) error {
	if err := f.ApplyPolicy(policy); err != nil {
		return usageError{err}
	}
	if f.HaltPhrase == "" {
		warn(policy.File() + " has no order that halts a robot, so \"Halt all\" is disabled: name one with --halt")
	}
	token, err := f.createTemporaryToken()
	if err != nil {
		return err
	}
	client, err := mqtt.NewClient(config.Broker)
	if err != nil {
		return err
	}
	f.RecordingPaths = append(f.RecordingPaths, cmp.Or(config.Recordings.Directory, config.StateDirectory))
	server, err := console.Listen(f.Config, console.NewFleet(client, cmp.Or(config.Prefix, fleetapi.DefaultPrefix), f.newLogger()))
	if err != nil {
		return err
	}
	result, text := map[string]any{"url": server.GetURL()}, "The console is at "+server.GetURL()+"\n"
	if token != "" {
		result["token"] = token
		text = "Open " + server.GetSignInURL(token) + "\nThis operator's token lasts until the console stops. --add-token creates a permanent one.\n"
	}
	if err := f.print(result, text); err != nil {
		return errors.Join(err, server.Close())
	}
	return server.Serve(ctx)
}

// createTemporaryToken returns an operator's token in the name of the system's user, unless a token file exists or is named.
func (f *consoleFlags) createTemporaryToken() (string, error) {
	hasFile, err := f.Tokens.CheckFile()
	switch {
	case err != nil || hasFile:
		return "", err
	case f.tokenFile != "":
		return "", fmt.Errorf("--tokens: %s does not exist: --add-token creates it", f.tokenFile)
	}
	holder := console.User{Issuer: "operator", Role: console.Operator}
	if account, err := user.Current(); err == nil && mqtt.ValidateName(account.Username) == nil {
		holder.Issuer = account.Username
	}
	return f.Tokens.AddTemporary(holder), nil
}
