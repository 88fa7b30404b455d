package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/urfave/cli/v3"

	"mcplug/internal/auth"
	"mcplug/internal/printable"
	"mcplug/internal/state"
)

func init() { register(grantsCommand) }

func grantsCommand() *cli.Command {
	return &cli.Command{
		Name:        "grants",
		Usage:       "list the clients that have signed in, or revoke one",
		Category:    groupAccess,
		Description: "`plug token -rotate` ends every grant.\n\nExample:\n  plug grants\n  plug grants revoke k3v7q2m5xw4a",
		Flags:       []cli.Flag{jsonFlag()},
		Action:      withGrants(0, listGrants),
		Commands: []*cli.Command{{
			Name:        "revoke",
			Usage:       "sign one client out at once",
			ArgsUsage:   "ID",
			Description: "Example:\n  plug grants revoke k3v7q2m5xw4a",
			Action:      withGrants(1, revokeGrant),
		}},
	}
}

func withGrants(args int, run func(*cli.Command, *state.Store) error) cli.ActionFunc {
	return func(_ context.Context, cmd *cli.Command) error {
		if _, err := arguments(cmd, args, args); err != nil {
			return err
		}
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		store, err := openStore(cfg)
		if err != nil {
			return err
		}
		return run(cmd, store)
	}
}

func listGrants(cmd *cli.Command, store *state.Store) error {
	grants, err := auth.Grants(store)
	if err != nil {
		return err
	}
	return report(cmd, grants, func() {
		if len(grants) == 0 {
			fmt.Fprintln(os.Stderr, "No client has signed in.")
			return
		}
		const minute = "2006-01-02 15:04"
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tCLIENT\tACCESS\tSIGNED IN\tREFRESHED\tCALLBACK")
		for _, g := range grants {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", g.ID, printable.Line(g.Client), printable.Line(cmp.Or(g.Endpoint, "(all)")),
				g.Created.Local().Format(minute), g.Refreshed.Local().Format(minute), printable.Line(g.Callback))
		}
		table.Flush()
	})
}

func revokeGrant(cmd *cli.Command, store *state.Store) error {
	grant, err := auth.Revoke(store, cmd.Args().First())
	if err != nil {
		return err
	}
	return report(cmd, grant, func() { fmt.Printf("Signed out %s.\n", printable.Line(grant.Client)) })
}
