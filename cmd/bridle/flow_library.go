package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/flows/library"
)

// libraryFlags give the paths of the library and of its signing key.
type libraryFlags struct{ directory, keyFile string }

func (f *libraryFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.directory, "library", "", "the library's `DIRECTORY` (default $BRIDLE_LIBRARY, or bridle/library in your configuration directory)")
	cmd.Flags().StringVar(&f.keyFile, "key", "", "the signing key's `FILE` (default $BRIDLE_KEY_FILE, or bridle/signing.key there)")
	cobra.CheckErr(errors.Join(cmd.MarkFlagDirname("library"), cmd.MarkFlagFilename("key", "key", "pem")))
}

func (f *libraryFlags) openLibrary() library.Library {
	return library.New(f.directory, f.keyFile)
}

func (f *libraryFlags) keepDraft(ctx context.Context, draft library.Draft, force bool) (*library.Flow, error) {
	flow, err := f.openLibrary().Keep(ctx, draft, force)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%w: choose another name, or pass --force to replace it", err)
	}
	return flow, err
}

func newFlowKeepCommand() *cobra.Command {
	var f draftFlags
	var name string
	var force bool
	cmd := &cobra.Command{
		Use:   "keep FILE",
		Short: "Admit a flow, and sign it into the library",
		Example: `  bridle flow keep square.flow
  bridle flow keep approved_total.query --data invoices.csv`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			draft, _, err := f.openLibrary().LocateFlow(args[0])
			if err != nil {
				return err
			}
			report, err := f.reviewDraft(cmd.Context(), draft, f.openLibrary().FindProcedure)
			if err != nil {
				return err
			} else if !report.Admitted {
				return f.printAdmissionReport(args[0], report)
			}
			draft = report.Flow.Draft
			draft.Name = cmp.Or(name, draft.Name)
			if draft.Kind == library.Procedure && draft.Name != report.Name {
				return usagef("a procedure is kept under its own name, which is %s", report.Name)
			}
			flow, err := f.keepDraft(cmd.Context(), draft, force)
			if err != nil {
				return err
			}
			report.Name = flow.Name
			return f.print(report, fmt.Sprintf("%s is admitted, signed and kept as %s\n", flow.Name, flow.File))
		},
	}
	f.addFlags(cmd)
	cmd.Flags().StringVar(&name, "name", "", "keep a query or a policy as `NAME`")
	cmd.Flags().BoolVar(&force, "force", false, "replace the flow of that name")
	return cmd
}

func newFlowListCommand() *cobra.Command {
	var libraryOptions libraryFlags
	var out output
	cmd := &cobra.Command{
		Use:               "list",
		Short:             "List the library, and check each signature",
		Example:           "  bridle flow list",
		ValidArgsFunction: cobra.NoFileCompletions,
		Args:              cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			var text textBuilder
			listings, isValid := libraryOptions.openLibrary().List(), true
			for _, listing := range listings {
				isValid = isValid && listing.Flow != nil
				if listing.Flow == nil {
					text.addLinef("%-24s %s", listing.Name, listing.Refusal)
				} else {
					text.addLinef("%-24s %-9s %s", listing.Name, listing.Kind, formatCell(listing.Description))
				}
			}
			text.addLinef("%s in %s", formatCount(len(listings), "flow"), libraryOptions.openLibrary().Directory)
			return out.printOutcome(listings, text.String(), isValid)
		},
	}
	libraryOptions.addFlags(cmd)
	out.addFlags(cmd)
	return cmd
}
