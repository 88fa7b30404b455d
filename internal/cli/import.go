package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"mcplug/internal/clients"
	"mcplug/internal/config"
	"mcplug/internal/printable"
	"mcplug/internal/textfile"
)

func init() { register(importCommand) }

func importCommand() *cli.Command {
	return &cli.Command{
		Name:      "import",
		Category:  groupClients,
		Usage:     "copy a client's servers into the config",
		ArgsUsage: "CLIENT | FILE | -",
		Description: "Clients: " + strings.Join(clients.Names(), ", ") + `.
The client's own file is not changed.

Example:
  plug import claude-desktop
  plug import cursor -project
  pbpaste | plug import -`,
		Flags: []cli.Flag{
			projectFlag(),
			&cli.BoolFlag{Name: "dry-run", Usage: "say what would be added, and write nothing"},
			jsonFlag(),
		},
		Action: runImport,
	}
}

func projectFlag() cli.Flag {
	return &cli.BoolFlag{Name: "project", Usage: "use the client's file in this directory, not the user's own"}
}

func projectDir(cmd *cli.Command) string {
	if cmd.Bool("project") {
		return "."
	}
	return ""
}

func runImport(_ context.Context, cmd *cli.Command) error {
	args, err := arguments(cmd, 1, 1)
	if err != nil {
		return err
	}
	source, err := readSource(cmd, args[0])
	if err != nil {
		return err
	}
	result := struct {
		From    string            `json:"from"`
		Servers []clients.Outcome `json:"servers"`
		Notes   []string          `json:"notes,omitempty"`
	}{From: source.From, Notes: source.Notes}
	if len(source.Servers) == 0 {
		printNotes(cmd, source.Notes)
		return fmt.Errorf("%s lists no MCP servers", source.From)
	}
	add := func(d *config.Draft) (err error) {
		result.Servers, err = source.Import(d)
		return err
	}
	if cmd.Bool("dry-run") {
		var draft *config.Draft
		if draft, err = config.ReadDraft(cmd.String("config")); err == nil {
			err = add(draft)
		}
	} else {
		err = config.Edit(cmd.String("config"), "", add)
	}
	if err != nil {
		return err
	}
	return report(cmd, result, func() {
		for _, o := range result.Servers {
			fmt.Println(printable.Line(o.Describe(cmd.Bool("dry-run"))))
			printNotes(cmd, o.Notes)
		}
		printNotes(cmd, result.Notes)
		if !cmd.Bool("dry-run") && slices.ContainsFunc(result.Servers, func(o clients.Outcome) bool { return o.Added }) {
			fmt.Fprintln(os.Stderr, hint(cmd, "Next: check them with `plug ls`, then `plug install CLIENT -replace`."))
		}
	})
}

func readSource(cmd *cli.Command, from string) (*clients.Source, error) {
	client, unknown := clients.Find(from)
	if unknown == nil {
		return clients.ReadClient(client, projectDir(cmd))
	}
	if cmd.Bool("project") {
		return nil, usagef(cmd, "-project needs a client: %w", unknown)
	}
	if from == "-" {
		data, err := textfile.ReadAll(os.Stdin, "the input", 8)
		if err != nil {
			return nil, err
		}
		return clients.ReadText(data)
	}
	if _, err := os.Stat(from); err != nil && !strings.ContainsAny(from, `./\`) {
		return nil, usagef(cmd, "%w", unknown)
	}
	return clients.ReadFile(from)
}
