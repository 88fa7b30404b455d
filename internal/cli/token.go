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
		Action: runToken,
	}
}

func runToken(_ context.Context, cmd *cli.Command) error {
	args, err := arguments(cmd, 0, 1)
	if err != nil {
		return err
	}
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	var endpoint string
	if len(args) == 0 {
		err = auth.UsesGeneratedToken(cfg.Server)
	} else {
		endpoint, err = args[0], auth.CheckEndpoint(cfg, args[0])
	}
	if err != nil {
		return err
	}
	store, err := openStore(cfg)
	if err != nil {
		return err
	}
	get := auth.Token
	if cmd.Bool("rotate") {
		get = auth.RotateToken
	}
	token, err := get(store, endpoint)
	if err != nil {
		return err
	}
	if cmd.Bool("rotate") {
		fmt.Fprintln(os.Stderr, "The old token no longer works, and clients that signed in must do so again.")
	}
	switch {
	case cfg.Server.Public():
	case endpoint != "":
		fmt.Fprintln(os.Stderr, "Nothing asks for this token until the gateway is public: locally, a private URL is the whole credential.")
	case auth.Open(cfg.Server):
		fmt.Fprintln(os.Stderr, `Nothing asks for this token until the gateway is public, or the config has "server": {"auth": {"mode": "bearer"}}.`)
	}
	return report(cmd, map[string]string{"token": token}, func() { fmt.Println(token) })
}
