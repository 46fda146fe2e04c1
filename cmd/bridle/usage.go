package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bridle/bridle/internal/spell"
)

// usageError is an invalid command line that a command detects after flag parsing.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Cobra's errors have no types, so they are matched by their text.
var (
	argumentCountPattern  = regexp.MustCompile(`^unknown command |^(?:accepts|requires) .* arg\(s\)`)
	requiredFlagsPattern  = regexp.MustCompile(`^required flag\(s\) "(.*)" not set`)
	requiredGroupPattern  = regexp.MustCompile(`^at least one of the flags in the group \[(.*)\] is required`)
	exclusiveFlagsPattern = regexp.MustCompile(`^if any flags .*; \[(.*)\] were all set`)
)

// formatUsageError returns the message for err, an error in the command line of cmd.
func formatUsageError(cmd *cobra.Command, err error) string {
	if valueErr, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return describeInvalidValue(valueErr)
	}
	if missingValueErr, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fmt.Sprintf("--%s needs a value after it", missingValueErr.GetFlag().Name)
	}
	if flagErr, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return describeUnknownFlag(cmd, flagErr)
	}
	if syntaxErr, ok := errors.AsType[*pflag.InvalidSyntaxError](err); ok {
		return fmt.Sprintf("%s is not a flag: write two dashes and a name", syntaxErr.GetSpecifiedFlag())
	}
	text := err.Error()
	if argumentCountPattern.MatchString(text) {
		return describeArgumentCount(cmd, cmd.Flags().Args())
	}
	if m := requiredFlagsPattern.FindStringSubmatch(text); m != nil {
		return getCommandName(cmd) + " needs --" + strings.ReplaceAll(m[1], `", "`, " and --")
	}
	if m := requiredGroupPattern.FindStringSubmatch(text); m != nil {
		return getCommandName(cmd) + " needs --" + strings.ReplaceAll(m[1], " ", " or --")
	}
	if m := exclusiveFlagsPattern.FindStringSubmatch(text); m != nil {
		return "--" + strings.ReplaceAll(m[1], " ", " and --") + " cannot be used together"
	}
	return text
}

// getCommandName returns the path of cmd without the leading "bridle".
func getCommandName(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), "bridle ")
}

// valueDescriptions describes the values that each pflag type accepts.
var valueDescriptions = map[string]string{
	"bool":     "no value, or true or false",
	"duration": "a time with its unit, such as 500ms or 2m",
	"float":    "a number, such as 2.5",
	"int":      "a whole number",
	"uint":     "a whole number from 0",
}

func describeInvalidValue(valueErr *pflag.InvalidValueError) string {
	name := "--" + valueErr.GetFlag().Name
	kind, isStandardType := valueDescriptions[strings.TrimRight(valueErr.GetFlag().Value.Type(), "0123456789")]
	switch {
	case errors.Is(valueErr, strconv.ErrRange):
		return fmt.Sprintf("%s is out of range for %s", valueErr.GetValue(), name)
	case isStandardType:
		return fmt.Sprintf("%s takes %s, and not %q", name, kind, valueErr.GetValue())
	}
	return fmt.Sprintf("%s cannot be %q: %v", name, valueErr.GetValue(), valueErr.Unwrap())
}

func describeUnknownFlag(cmd *cobra.Command, flagErr *pflag.NotExistError) string {
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
		return describeUnknownCommand(cmd, args[0]) // the flag may be right for the command that was meant
	}
	name := flagErr.GetSpecifiedName()
	text := fmt.Sprintf("%s has no flag --%s", getCommandName(cmd), name)
	if letters := flagErr.GetSpecifiedShortnames(); letters != "" {
		name, text = letters, "a flag starts with two dashes, and any other argument with a dash goes after --"
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if suggestion, ok := spell.Likely(name, names); ok {
		text += "; did you mean --" + suggestion + "?"
	}
	return text
}

func describeUnknownCommand(parent *cobra.Command, name string) string {
	var names []string
	for _, cmd := range parent.Commands() {
		if !cmd.Hidden {
			names = append(names, cmd.Name())
		}
	}
	if !parent.HasParent() {
		names = append(names, "--version")
	}
	return fmt.Sprintf("there is no command %q; %s", strings.TrimPrefix(getCommandName(parent)+" "+name, "bridle "), spell.Hint(name, names))
}

// describeArgumentCount describes a wrong argument count. There are too many if cmd accepts a prefix of args.
func describeArgumentCount(cmd *cobra.Command, args []string) string {
	if cmd.HasSubCommands() && len(args) > 0 {
		return describeUnknownCommand(cmd, args[0])
	}
	usage := fmt.Sprintf("%s %s", cmd.Parent().CommandPath(), cmd.Use)
	for n := len(args) - 1; n >= 0; n-- {
		if cmd.ValidateArgs(args[:n]) == nil {
			return fmt.Sprintf("%q is one argument too many for: %s", args[n], usage)
		}
	}
	return "an argument is missing from: " + usage
}
