package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"mcplug/internal/auth"
)

func init() { register(tokenCommand) }

func tokenCommand() *cli.Command {
	return &cli.Command{
		Name:      "token",
		Usage:     "print the gateway's bearer token, or that of one server or endpoint",
		ArgsUsage: "[ENDPOINT]",
		Category:  groupAccess,
		Description: "The gateway's token opens everything. An endpoint's opens only the public URL that\n" +
			"`plug url ENDPOINT` prints. Either is also what the sign-in page asks for.\n\n" +
			"Example:\n  plug token\n  plug token research -rotate",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "rotate", Usage: "replace the token at once, and end the sign-ins that it could have allowed"},
			jsonFlag(),
		},
		Action: configured(0, 1, runToken),
	}
}

func runToken(_ context.Context, cmd *cli.Command, in invocation) error {
	var endpoint string
	var err error
	if len(in.args) == 0 {
		err = auth.UsesGeneratedToken(in.cfg.Server)
	} else {
		endpoint, err = in.args[0], auth.CheckEndpoint(in.cfg, in.args[0])
	}
	if err != nil {
		return err
	}
	get := auth.Token
	if cmd.Bool("rotate") {
		get = auth.RotateToken
	}
	token, err := get(in.store, endpoint)
	if err != nil {
		return err
	}
	if cmd.Bool("rotate") {
		fmt.Fprintln(os.Stderr, "The old token no longer works, and clients that signed in must do so again.")
	}
	switch {
	case in.cfg.Server.Public():
	case endpoint != "":
		fmt.Fprintln(os.Stderr, "Nothing asks for this token until the gateway is public: locally, a private URL is the whole credential.")
	case auth.Open(in.cfg.Server):
		fmt.Fprintln(os.Stderr, `Nothing asks for this token until the gateway is public, or the config has "server": {"auth": {"mode": "bearer"}}.`)
	}
	return report(cmd, map[string]string{"token": token}, func() { fmt.Println(token) })
}
