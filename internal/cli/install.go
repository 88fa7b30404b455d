package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"mcplug/internal/clients"
	"mcplug/internal/printable"
)

func init() {
	register(installCommand)
	register(uninstallCommand)
}

func installCommand() *cli.Command {
	names := slices.DeleteFunc(clients.Names(), func(name string) bool {
		client, _ := clients.Find(name)
		return client.ImportOnly
	})
	return &cli.Command{
		Name:      "install",
		Category:  groupClients,
		Usage:     "point a client at plug",
		ArgsUsage: "CLIENT",
		Description: "Clients: " + strings.Join(names, ", ") + `.
It first starts the servers as the client would, and backs up the client's file.

Example:
  plug install cursor -replace -dry-run
  plug install claude-code -shared -endpoint research`,
		Flags: append(clientFlags(),
			&cli.BoolFlag{Name: "replace", Usage: "remove the client's entries that plug now serves"},
			&cli.BoolFlag{Name: "shared", Usage: "share one gateway with other clients, through the bridge"},
			&cli.BoolFlag{Name: "no-probe", Usage: "do not start the servers first"},
		),
		Action: configured(1, 1, runInstall),
	}
}

func runInstall(ctx context.Context, cmd *cli.Command, in invocation) error {
	client, opts, err := clientOptions(cmd, in)
	if err != nil {
		return err
	}
	opts.Replace, opts.Shared, opts.NoProbe = cmd.Bool("replace"), cmd.Bool("shared"), cmd.Bool("no-probe")
	if !opts.NoProbe && len(in.cfg.Enabled()) > 0 {
		fmt.Fprintf(os.Stderr, "Starting the servers as %s would...\n", client.Title)
	}
	change, err := client.Install(ctx, in.cfg, in.store, opts)
	if err != nil {
		return err
	}
	return reportChange(cmd, client, change, "installed %s in %s\n", "removed", "plug is already installed in")
}

func uninstallCommand() *cli.Command {
	return &cli.Command{
		Name:        "uninstall",
		Category:    groupClients,
		Usage:       "take plug out of a client, and put back the entries that it replaced",
		ArgsUsage:   "CLIENT",
		Description: "Example:\n  plug uninstall cursor",
		Flags:       clientFlags(),
		Action:      located(1, 1, runUninstall),
	}
}

func runUninstall(ctx context.Context, cmd *cli.Command, in invocation) error {
	client, opts, err := clientOptions(cmd, in)
	if err != nil {
		return err
	}
	change, err := client.Uninstall(ctx, in.store, opts)
	if err != nil {
		return err
	}
	return reportChange(cmd, client, change, "removed %s from %s\n", "put back", "plug is not installed in")
}

func clientFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "endpoint", Usage: "only the endpoint or server `NAME`"},
		projectFlag(),
		&cli.BoolFlag{Name: "dry-run", Usage: "show the diff, and write nothing"},
		jsonFlag(),
	}
}

func clientOptions(cmd *cli.Command, in invocation) (client clients.Client, opts clients.Options, err error) {
	if client, err = clients.Find(in.args[0]); err != nil {
		return client, opts, usagef(cmd, "%w", err)
	}
	opts.Target, err = clients.NewTarget(in.path)
	opts.Endpoint, opts.Project, opts.DryRun = cmd.String("endpoint"), projectDir(cmd), cmd.Bool("dry-run")
	return client, opts, err
}

func reportChange(cmd *cli.Command, client clients.Client, change *clients.Change, did, moved, unchanged string) error {
	return report(cmd, change, func() {
		notes := change.Notes
		switch {
		case !change.Changed:
			fmt.Println(unchanged, change.File)
		case cmd.Bool("dry-run"):
			fmt.Print(printable.Text(change.Diff))
		default:
			for _, name := range change.Entries {
				fmt.Printf(did, printable.Line(name), change.File)
			}
			for _, name := range change.Moved {
				fmt.Println(moved, printable.Line(name))
			}
			if change.Backup != "" {
				notes = append(notes, "the old file is at "+change.Backup)
			}
			notes = append(notes, "restart "+client.Title+" for this to take effect")
		}
		printNotes(cmd, notes)
	})
}
