package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"mcplug/internal/console"
)

func init() { register(uiCommand) }

func uiCommand() *cli.Command {
	return &cli.Command{
		Name:     "ui",
		Category: groupRunning,
		Usage:    "open the console in a browser",
		Description: "The console shows every gateway on the config, and starts the shared one if none runs.\n" +
			"Its link works once.\n\nExample:\n  plug ui",
		Flags:  []cli.Flag{noOpenFlag()},
		Action: configured(0, 0, runUI),
	}
}

func runUI(ctx context.Context, cmd *cli.Command, in invocation) error {
	c, err := console.Listen(in.cfg)
	if err != nil {
		return err
	}
	fmt.Println(c.Link())
	fmt.Fprintln(os.Stderr, "The console is at this link, which works once. Ctrl-C closes it.")
	openBrowser(cmd, c.Link())
	return c.Serve(ctx)
}
