package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/remote"
)

func newOrderCommand() *cobra.Command {
	var out output
	var recipient string
	var request orders.Request
	cmd := &cobra.Command{
		Use:   "order TEXT",
		Short: "Send an order to a running agent",
		Long: "Send an order to an agent that runs on this machine, and print its answer.\n" +
			"The robots of bridle serve take theirs through the broker, on bridle/orders/NAME.",
		Example: `  bridle order "don't fire"
  bridle order --to picker "robot 3: halt"
  bridle order --issuer night-shift halt
  bridle order --issuer supervisor --overrides night-shift "cancel halt"`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, words []string) error {
			name, err := resolveRecipient(recipient)
			if err != nil {
				return err
			}
			request.Text, request.Override = strings.Join(words, " "), cmd.Flags().Changed("overrides")
			reply, err := remote.Send(name, request)
			switch {
			case err != nil:
				return err
			case reply.Refusal != nil:
				return errors.Join(out.print(reply, fmt.Sprintf("%s refused it: %v\n", name, reply.Refusal)), errReported)
			}
			return out.print(reply, fmt.Sprintf("%s accepted %q\n", name, reply.Text))
		},
	}
	out.addFlags(cmd)
	cmd.Flags().StringVar(&recipient, "to", "", "the agent's `NAME` or its process ID, if several are running")
	cmd.Flags().StringVar(&request.Issuer, "issuer", "", "give the order as `NAME`, who cancels and replaces only its own orders")
	cmd.Flags().StringVar(&request.Owner, "overrides", "", "as a supervisor, apply a cancellation to the orders of the issuer `NAME`")
	registerFlagCompletions(cmd, "issuer")
	registerFlagCompletions(cmd, "overrides")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("to", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		running, _ := remote.ListRunning() // completion cannot display an error
		return running, cobra.ShellCompDirectiveNoFileComp
	}))
	return cmd
}

func resolveRecipient(recipient string) (string, error) {
	running, err := remote.ListRunning()
	matching := slices.DeleteFunc(slices.Clone(running), func(name string) bool {
		parts := strings.Split(name, "-")
		return recipient != "" && recipient != name && !slices.Contains(parts[:min(len(parts), 2)], recipient)
	})
	switch {
	case err != nil:
		return "", err
	case len(running) == 0:
		return "", errors.New("no agent of yours is running: start one, such as with bridle demo")
	case len(matching) == 0:
		return "", fmt.Errorf("%s is not running; these are: %s", recipient, strings.Join(running, ", "))
	case len(matching) > 1:
		return "", usagef("several agents are running, so name one with --to: %s", strings.Join(matching, ", "))
	}
	return matching[0], nil
}
