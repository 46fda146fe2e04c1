package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/auditlog"
	"github.com/bridle/bridle/internal/fleetapi"
)

func newAuditCommand() *cobra.Command {
	var isJSON bool
	cmd := &cobra.Command{
		Use:   "audit STATE_DIRECTORY",
		Short: "Print who gave a fleet which orders, and when",
		Long: "Print each order, refusal, cancellation, override and lapse in the audit logs of \"bridle serve\", oldest first.\n" +
			"It can run while the fleet is served.",
		Example: `  bridle audit fleet.state
  bridle audit fleet.state --json > audit.jsonl`,
		Args: cobra.ExactArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return runUntilInterrupted(cmd.Context(), func() error { return printAuditLog(args[0], isJSON) })
		},
	}
	cmd.Flags().BoolVar(&isJSON, "json", false, "print the entries as JSON Lines")
	return cmd
}

// printAuditLog prints every intact entry, and returns the errors of the damaged ones.
func printAuditLog(stateDirectory string, isJSON bool) error {
	const maxErrorCount = 10
	out := bufio.NewWriter(os.Stdout)
	var readErrors []error
	for entry, err := range auditlog.Read(stateDirectory) {
		switch {
		case err != nil:
			readErrors = append(readErrors, err)
			continue
		case isJSON:
			err = writeJSON(out, entry)
		default:
			_, err = io.WriteString(out, formatAuditEntry(entry))
		}
		if err != nil {
			return err
		}
	}
	if len(readErrors) > maxErrorCount {
		readErrors = append(readErrors[:maxErrorCount], fmt.Errorf("and %d more", len(readErrors)-maxErrorCount))
	}
	return errors.Join(out.Flush(), errors.Join(readErrors...))
}

// formatAuditEntry returns entry as one line in local time.
func formatAuditEntry(entry fleetapi.AuditEntry) string {
	const maxRobotCount = 10
	line := fmt.Sprintf("%s  %-8s  %s to %s: %q", entry.Time.Local().Format("2006-01-02T15:04:05.000Z07:00"),
		entry.Status, formatAuditName(entry.Issuer), formatAuditName(entry.Target), entry.Text)
	if entry.Overrides != nil {
		line += ", overriding " + formatAuditName(*entry.Overrides)
	}
	if entry.Share != "1of1" {
		line += ", in share " + entry.Share
	}
	if robots := entry.RefusedRobots; len(robots) > maxRobotCount {
		line += fmt.Sprintf(", refused by %d robots", len(robots))
	} else if len(robots) > 0 {
		line += ", refused by " + strings.Join(robots, ", ")
	}
	if entry.Cause != "" {
		line += " (" + strings.Map(replaceUnprintable, entry.Cause) + ")"
	}
	return line + "\n"
}

// formatAuditName quotes name if it could be mistaken for another part of the line.
func formatAuditName(name string) string {
	switch quoted := strconv.Quote(name); {
	case name == "":
		return "(unnamed)"
	case quoted[1:len(quoted)-1] != name || strings.ContainsAny(name, " :("):
		return quoted
	}
	return name
}

func replaceUnprintable(c rune) rune {
	if !strconv.IsPrint(c) {
		return '?'
	}
	return c
}
