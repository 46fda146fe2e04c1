package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	goruntime "runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/spell"
)

// version is set by the linker when an archive is built.
var version string

func init() { cobra.EnableCommandSorting = false }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "bridle",
		Short: "A decision runtime for game and robot agents",
		Example: `  bridle demo
  bridle init rover
  bridle help run`,
		Version:       formatVersion(),
		Args:          cobra.NoArgs,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SilenceErrors: true, SilenceUsage: true, DisableFlagsInUseLine: true,
	}
	root.SetVersionTemplate("bridle {{.Version}}\n")
	root.Flags().Bool("version", false, "print the version")
	addGroup := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	addGroup("Start here:", demoCommand(), newInitCommand())
	addGroup("Policies:", newCheckCommand(), newDiffCommand(), newTestCommand(), newFmtCommand(), newLSPCommand())
	addGroup("Agents:", runCommand(), serveCommand(), newConsoleCommand(), newAuditCommand(), newOrderCommand(), newMemoryCommand())
	addGroup("Recordings:", whyCommand(), newFindCommand(), newStatsCommand(), whatIfCommand(), viewCommand(), verifyCommand(), exportCommand())
	addGroup("Games:", doomCommand(), wolf3dCommand(), newSweepCommand(), newEyeCommand())
	addGroup("Flows:", newQueryCommand(), newFlowCommand(), newMCPCommand())
	root.AddCommand(newCompletionCommand())
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Use, help.Short, help.Long, help.Example = "help [COMMAND...]", "Show a command's flags and examples", "", "  bridle help flow run"
	help.RunE = showHelp
	return root
}

// formatVersion returns the version set by the linker, or else the module version in the build info.
func formatVersion() string {
	moduleVersion := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		moduleVersion = strings.Trim(info.Main.Version, "()")
	}
	return fmt.Sprintf("%s (%s, %s/%s)", cmp.Or(version, moduleVersion, "devel"), goruntime.Version(), goruntime.GOOS, goruntime.GOARCH)
}

// showHelp replaces cobra's help command, which succeeds for a command that does not exist.
func showHelp(help *cobra.Command, names []string) error {
	cmd, rest, err := help.Root().Find(names)
	if err != nil {
		return usageError{err}
	}
	if len(rest) > 0 && cmd.HasSubCommands() {
		return usagef("%s", describeUnknownCommand(cmd, rest[0]))
	}
	cmd.InitDefaultHelpFlag()
	return cmd.Help()
}

func newCompletionCommand() *cobra.Command {
	scripts := map[string]func(*cobra.Command, io.Writer) error{
		"bash":       func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"fish":       func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) },
		"powershell": (*cobra.Command).GenPowerShellCompletionWithDesc,
		"zsh":        (*cobra.Command).GenZshCompletion,
	}
	shells := slices.Sorted(maps.Keys(scripts))
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the script that completes commands in bash, zsh, fish or PowerShell",
		Long: `Print the script that completes commands, flags and files. Put your shell's line in its start-up file:

  ~/.bashrc, with the bash-completion package   eval "$(bridle completion bash)"
  ~/.zshrc, after compinit                      eval "$(bridle completion zsh)"
  ~/.config/fish/config.fish                    bridle completion fish | source
  PowerShell's $PROFILE                         bridle completion powershell | Out-String | Invoke-Expression`,
		Example:   "  bridle completion fish > ~/.config/fish/completions/bridle.fish",
		Args:      cobra.ExactArgs(1),
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			write, ok := scripts[strings.ToLower(args[0])]
			if !ok {
				return usagef("there is no completion for %q; %s", args[0], spell.Hint(args[0], shells))
			}
			return write(cmd.Root(), os.Stdout)
		},
	}
}
