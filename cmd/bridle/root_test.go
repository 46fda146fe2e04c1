package main

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

func listSubcommands(parent *cobra.Command) (all []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		all = append(append(all, cmd), listSubcommands(cmd)...)
	}
	return all
}

var (
	shellToken = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+|\n`)
	shellQuote = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
)

// extractCalls returns the arguments of each call of bridle in some lines of shell.
func extractCalls(lines string) (calls [][]string) {
	inCall := false
	for _, token := range shellToken.FindAllString(strings.ReplaceAll(lines, "\\\n", " "), -1) {
		switch {
		case strings.ContainsAny(token[:1], "\n|&;<>#"):
			inCall = false
		case inCall:
			calls[len(calls)-1] = append(calls[len(calls)-1], shellQuote.ReplaceAllString(token, "$1$2"))
		case token == "bridle":
			calls, inCall = append(calls, nil), true
		}
	}
	return calls
}

// parseCall parses and validates args without running the command, and returns the command.
func parseCall(args []string) (*cobra.Command, error) {
	cmd, rest, err := rootCommand().Find(args)
	if err != nil {
		return cmd, err
	}
	cmd.InitDefaultHelpFlag()
	err = cmd.ParseFlags(rest)
	return cmd, errors.Join(err, cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	root := rootCommand()
	for _, cmd := range append(listSubcommands(root), root) {
		hasExample := false
		for _, call := range extractCalls(cmd.Example) {
			called, err := parseCall(call)
			if err != nil {
				t.Errorf("%s: the example %q: %v", cmd.CommandPath(), call, err)
			}
			hasExample = hasExample || strings.HasPrefix(called.CommandPath()+" ", cmd.CommandPath()+" ")
		}
		if !hasExample {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
	}
}

func TestTheManualListsEveryCommand(t *testing.T) {
	manual := string(runtime.Must(os.ReadFile("../../docs/commands.md")))
	for _, cmd := range listSubcommands(rootCommand()) {
		if !regexp.MustCompile("(?m)^\\| `" + getCommandName(cmd) + "[ `]").MatchString(manual) {
			t.Errorf("docs/commands.md has no row for %s", getCommandName(cmd))
		}
	}
}

func TestBashCompletes(t *testing.T) {
	const library = "/usr/share/bash-completion/bash_completion"
	if _, err := os.Stat(library); err != nil {
		need.Missing(t, "install the package bash-completion")
	}
	for commandLine, expected := range map[string][]string{
		"bridle wha":          {"whatif"},
		"bridle flow dr":      {"draw"},
		"bridle why --ti":     {"--tick"},
		"bridle completion z": {"zsh"},
		"bridle check cour":   {"courier.bridle"},
	} {
		bash := exec.Command(need.Program(t, "bash"), "-c", `. `+library+`; eval "$(bridle completion bash)"
			COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			__start_bridle; echo "${COMPREPLY[@]}"`, "bash", commandLine)
		bash.Dir = "../../examples/courier"
		if out, err := bash.Output(); err != nil || !slices.Equal(strings.Fields(string(out)), expected) {
			t.Errorf("%q gave %q, expected %q: %v", commandLine, out, expected, err)
		}
	}
}
