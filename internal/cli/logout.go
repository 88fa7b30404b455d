package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"mcplug/internal/login"
	"mcplug/internal/secret"
)

func init() { register(logoutCommand) }

func logoutCommand() *cli.Command {
	return &cli.Command{
		Name:        "logout",
		Category:    groupAccess,
		Usage:       "sign out of a hosted server",
		ArgsUsage:   "NAME",
		Description: "Deletes the tokens, for running gateways too, and asks their issuer to revoke them.\n\nExample:\n  plug logout linear",
		Action: func(ctx context.Context, cmd *cli.Command) error {
			args, err := arguments(cmd, 1, 1)
			if err != nil {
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
			name := args[0]
			out, err := login.Logout(ctx, store, secret.Open(store), name)
			switch {
			case err != nil:
				return err
			case !out.WasSignedIn && cfg.Entry(name) == nil:
				return fmt.Errorf("%s has no server %q; `plug ls` lists them", cfg.Path, name)
			case !out.WasSignedIn:
				fmt.Fprintf(os.Stderr, "%s was not signed in.\n", name)
			case out.NotRevoked != nil:
				fmt.Fprintf(os.Stderr, "Signed out of %s. The tokens are deleted here but were not revoked: %v.\n", name, out.NotRevoked)
			default:
				fmt.Fprintf(os.Stderr, "Signed out of %s.\n", name)
			}
			return nil
		},
	}
}
