package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/draft"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/starter"
	"github.com/bridle/bridle/internal/telemetry"
)

type initFlags struct {
	output
	source, from string
	selection    mappingFlags
	table        tableFlags
}

func newInitCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init [DIRECTORY]",
		Short: "Write a working policy, its scenarios, sample facts and a Go program",
		Long: "Write a small agent to start from, into DIRECTORY or else the current one. No file is ever replaced.\n" +
			"Its go.mod takes Bridle from the clone or the unpacked archive that this command came from.\n" +
			"With --from, draft a policy's facts and their mapping from recorded data instead.",
		Example: `  bridle init rover
  bridle init rover --source ~/src/bridle
  bridle init rover --from yesterday.mcap`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(_ *cobra.Command, args []string) error {
			directory := filepath.Clean(append(args, ".")[0])
			if f.from != "" {
				return f.writeDraft(directory)
			} else if len(f.selection.topics) > 0 || f.selection.time+f.table.decimal+f.table.dates != "" {
				return usagef("--topic, --time, --decimal and --dates need --from FILE")
			}
			return f.writeProject(directory)
		},
	}
	f.addFlags(cmd)
	cmd.Flags().StringVar(&f.source, "source", "", "the `DIRECTORY` of Bridle's clone or unpacked archive, if it has moved")
	cobra.CheckErr(cmd.MarkFlagDirname("source"))
	cmd.Flags().StringVar(&f.from, "from", "", "draft the facts and the mapping from `FILE`: a bag, JSON or CSV")
	cmd.MarkFlagsMutuallyExclusive("source", "from")
	f.selection.addTopicFlag(cmd)
	f.selection.addTimeFlag(cmd)
	f.table.addFlags(cmd)
	return cmd
}

func (f *initFlags) writeProject(directory string) error {
	if f.source == "" {
		f.source = starter.FindSource()
	}
	files, err := starter.Write(directory, f.source)
	if err != nil {
		return err
	}
	var nextCommands []string
	if directory != "." {
		nextCommands = append(nextCommands, "cd "+quoteForShell(directory))
	}
	nextCommands = append(nextCommands, "bridle check rover.bridle", "bridle test rover.bridle", "bridle run rover.bridle facts.jsonl")
	if f.source == "" {
		warn("Bridle's clone or unpacked archive was not found, and the Go program needs it: replace DIRECTORY below with its path")
		nextCommands = append(nextCommands, "go mod edit -replace "+starter.Module+"=DIRECTORY", "go mod tidy")
	}
	return f.printFiles(directory, files, append(nextCommands, "go run ."))
}

func (f *initFlags) writeDraft(directory string) error {
	selection, _, err := f.selection.parseSelection()
	if err := cmp.Or(err, f.table.validate()); err != nil {
		return err
	}
	drafted, err := draft.Build(f.from, telemetry.Options{
		Selection: selection, Format: getFormatByExtension(f.from), Decimal: f.table.decimal, Dates: sheet.DateOrder(f.table.dates), Warn: warn,
	})
	if err != nil {
		return err
	}
	files, err := starter.CreateFiles(directory, map[string][]byte{draft.PolicyName: drafted.Policy, draft.MappingName: drafted.Mapping})
	if err != nil {
		return err
	}
	quotePath := func(name string) string { return quoteForShell(filepath.Join(directory, name)) }
	runCommand := fmt.Sprintf("bridle run %s %s --mapping %s", quotePath(draft.PolicyName), quoteForShell(f.from), quotePath(draft.MappingName))
	for _, flag := range [][2]string{{"time", cmp.Or(f.selection.time, drafted.TimePath)}, {"decimal", f.table.decimal}, {"dates", f.table.dates}} {
		if flag[1] != "" {
			runCommand += " --" + flag[0] + " " + quoteForShell(flag[1])
		}
	}
	return f.printFiles(directory, files, []string{runCommand + " --record " + quotePath("run.replay")})
}

func (f *initFlags) printFiles(directory string, files, nextCommands []string) error {
	return f.print(struct {
		Directory string   `json:"folder"`
		Files     []string `json:"files"`
		Next      []string `json:"next"`
	}{directory, files, nextCommands}, "Wrote "+strings.Join(files, ", ")+". Next:\n\n  "+strings.Join(nextCommands, "\n  ")+"\n")
}

var shellSafePattern = regexp.MustCompile(`^[\pL\pN_./:-]+$`)

// quoteForShell quotes path for a shell, if it has special characters.
func quoteForShell(path string) string {
	path = filepath.ToSlash(path)
	if shellSafePattern.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
