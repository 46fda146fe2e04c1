package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// output prints a command's result, as text or as JSON.
type output struct{ json bool }

func (o *output) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.json, "json", false, "print the result as JSON")
}

// print writes value as JSON with --json, and else text.
func (o *output) print(value any, text string) error {
	if !o.json {
		_, err := io.WriteString(os.Stdout, text)
		return err
	}
	return writeJSON(os.Stdout, value)
}

func writeJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func warn(message string) { fmt.Fprintln(os.Stderr, "bridle: warning:", message) }

// formatCount returns n followed by noun, pluralised unless n is 1.
func formatCount[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// textBuilder accumulates lines of text.
type textBuilder struct{ strings.Builder }

func (p *textBuilder) addLinef(format string, args ...any) {
	fmt.Fprintf(&p.Builder, format+"\n", args...)
}

// nonNilSlice returns a copy of list that encodes as [] in JSON if it is empty.
func nonNilSlice[T any](list []T) []T { return append([]T{}, list...) }

var errInterrupted = errors.New("interrupted")

// runUntilInterrupted returns the result of work, or errInterrupted when ctx is done. work is then abandoned, so it must
// need no cleanup.
func runUntilInterrupted(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return errInterrupted
	}
}

// completeFilesByExtension completes argument i with the files that have one of extensions[i].
func completeFilesByExtension(extensions ...[]string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(extensions) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return extensions[len(args)], cobra.ShellCompDirectiveFilterFileExt
	}
}

// registerFlagCompletions completes flag with words, and never with a file name.
func registerFlagCompletions(cmd *cobra.Command, flag string, words ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}
