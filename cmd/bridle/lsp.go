package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/lsp"
)

func newLSPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "lsp",
		Short:             "Serve an editor as the language server of policies, procedures and scenarios",
		Long:              "Speak the Language Server Protocol on standard input and output. An editor starts this command itself.",
		Example:           "  bridle lsp",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			version, _, _ := strings.Cut(cmd.Root().Version, " ")
			return lsp.Serve(cmd.Context(), version, os.Stdin, os.Stdout)
		},
	}
	cmd.Flags().Bool("stdio", true, "use standard input and output, the only transport; many editors pass this")
	return cmd
}
