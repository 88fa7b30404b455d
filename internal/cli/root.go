package cli

import "github.com/urfave/cli/v3"

func rootCommand() *cli.Command {
	return &cli.Command{
		Name:                  "plug",
		Usage:                 "serve many MCP servers as one",
		Description:           "Example:\n  plug -transport http",
		EnableShellCompletion: true,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "config", Usage: "config file at `PATH`", TakesFile: true},
		},
	}
}
