package cli

import (
	"context"
	"fmt"
	"math"
	"os"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v3"

	"mcplug/internal/secret"
)

func init() { register(secretCommand) }

func secretCommand() *cli.Command {
	return &cli.Command{
		Name:        "secret",
		Category:    groupAccess,
		Usage:       "keep values for ${keyring:NAME} in the OS keyring",
		Description: "Example:\n  plug secret set github",
		Action: func(_ context.Context, cmd *cli.Command) error {
			return usagef(cmd, "want set, rm or ls")
		},
		Commands: []*cli.Command{{
			Name:        "set",
			Usage:       "store a value, read from a prompt or stdin",
			ArgsUsage:   "NAME",
			Description: "Example:\n  gh auth token | plug secret set github",
			Action:      located(1, math.MaxInt, setSecret),
		}, {
			Name:        "rm",
			Usage:       "delete a value",
			ArgsUsage:   "NAME",
			Description: "Example:\n  plug secret rm github",
			Action:      located(1, 1, removeSecret),
		}, {
			Name:        "ls",
			Usage:       "list the names, never the values",
			Description: "Example:\n  plug secret ls -json",
			Flags:       []cli.Flag{jsonFlag()},
			Action:      located(0, 0, listSecrets),
		}},
	}
}

func setSecret(ctx context.Context, cmd *cli.Command, in invocation) error {
	if len(in.args) > 1 { // not left to located, which would print the value
		return usagef(cmd, "give the value at the prompt or on stdin: an argument shows in ps and in the shell's history")
	}
	name := in.args[0]
	if err := secret.CheckName(name); err != nil {
		return usagef(cmd, "%w", err)
	}
	value, err := readSecret(ctx, name)
	if err != nil {
		return err
	}
	vault := secret.Open(in.store)
	place, err := vault.Set(name, value)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Stored %s. In the config it is ${keyring:%[1]s}; a running server gets it with `plug restart`.\n", name)
	if place == secret.File {
		fmt.Fprintln(os.Stderr, vault.FileNotice())
	}
	return nil
}

func removeSecret(_ context.Context, _ *cli.Command, in invocation) error {
	if err := secret.Open(in.store).Delete(in.args[0]); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Removed %s.\n", in.args[0])
	return nil
}

func listSecrets(_ context.Context, cmd *cli.Command, in invocation) error {
	items, err := secret.Open(in.store).List()
	if err != nil {
		return err
	}
	return report(cmd, items, func() {
		if len(items) == 0 {
			fmt.Fprintln(os.Stderr, "No secrets. Add one with `plug secret set NAME`.")
			return
		}
		w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(w, "NAME\tKEPT IN\tUPDATED")
		for _, item := range items {
			fmt.Fprintf(w, "%s\t%s\t%s\n", item.Name, item.Place, item.Updated.Local().Format(time.DateTime))
		}
		w.Flush()
	})
}
