package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"mcplug/internal/auth"
)

func init() { register(urlCommand) }

func urlCommand() *cli.Command {
	return &cli.Command{
		Name:      "url",
		Usage:     "print the private URL of one server or endpoint",
		ArgsUsage: "NAME",
		Category:  groupAccess,
		Description: "The URL opens that server or endpoint and nothing else. With a tunnel, the public\n" +
			"URL is printed, and the local one is in the notes and in -json.\n\n" +
			"Example:\n  plug url github\n  plug url github -rotate",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "rotate", Usage: "replace the URL at once, and end the sign-ins made for it"},
			jsonFlag(),
		},
		Action: configured(1, 1, runURL),
	}
}

func runURL(_ context.Context, cmd *cli.Command, in invocation) error {
	name := in.args[0]
	if err := auth.CheckEndpoint(in.cfg, name); err != nil {
		return err
	}
	get := auth.PrivateURLs
	if cmd.Bool("rotate") {
		get = auth.RotateURLs
	}
	urls, err := get(in.store, in.cfg.Server, name)
	if err != nil {
		return err
	}
	err = report(cmd, urls, func() { fmt.Println(urls.Best()) })
	if cmd.Bool("rotate") {
		fmt.Fprintln(os.Stderr, "The old URL no longer works.")
	}
	for _, note := range urls.Notes(in.cfg.Server, name) {
		fmt.Fprintln(os.Stderr, hint(cmd, note))
	}
	return err
}
