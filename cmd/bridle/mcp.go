package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/flows/mcp"
)

func newMCPCommand() *cobra.Command {
	var libraryOptions libraryFlags
	var data dataFlags
	var tools toolFlags
	config := mcp.Config{Warn: warn}
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the library's flows as MCP tools",
		Long: "Serve the library's flows as MCP tools on standard input and output, along with describe, propose and why.\n" +
			"A client reaches only the tables and the tools that you name here, and the tables of the queries that you kept.",
		Example:           "  bridle mcp --data invoices.csv --tool 'look_up=python3 shop.py'",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			config.Tables, err = data.parseNamedTables()
			if err != nil {
				return err
			}
			config.Host, err = tools.newHost()
			if err != nil {
				return err
			}
			config.Version, _, _ = strings.Cut(cmd.Root().Version, " ")
			config.Library = libraryOptions.openLibrary()
			return mcp.Serve(cmd.Context(), config, os.Stdin, os.Stdout)
		},
	}
	libraryOptions.addFlags(cmd)
	data.addFlags(cmd)
	tools.addFlags(cmd)
	cmd.Flags().StringVar(&config.RunsDirectory, "runs", "", "log runs into `DIRECTORY` (default runs, in the library)")
	cmd.Flags().BoolVar(&config.ReadOnly, "read-only", false, "serve the library as it is, with no propose")
	cobra.CheckErr(cmd.MarkFlagDirname("runs"))
	return cmd
}
