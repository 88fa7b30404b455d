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
)

func init() { register(grantsCommand) }

func grantsCommand() *cli.Command {
	return &cli.Command{
		Name:        "grants",
		Usage:       "list the clients that have signed in, or revoke one",
		Category:    groupAccess,
		Description: "`plug token -rotate` ends every grant.\n\nExample:\n  plug grants\n  plug grants revoke k3v7q2m5xw4a",
		Flags:       []cli.Flag{jsonFlag()},
		Action:      configured(0, 0, listGrants),
		Commands: []*cli.Command{{
			Name:        "revoke",
			Usage:       "sign one client out at once",
			ArgsUsage:   "ID",
			Description: "Example:\n  plug grants revoke k3v7q2m5xw4a",
			Action:      configured(1, 1, revokeGrant),
		}},
	}
}

func listGrants(_ context.Context, cmd *cli.Command, in invocation) error {
	grants, err := auth.Grants(in.store)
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

func revokeGrant(_ context.Context, cmd *cli.Command, in invocation) error {
	grant, err := auth.Revoke(in.store, in.args[0])
	if err != nil {
		return err
	}
	return report(cmd, grant, func() { fmt.Printf("Signed out %s.\n", printable.Line(grant.Client)) })
}
