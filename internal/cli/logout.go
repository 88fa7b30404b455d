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
		Action:      configured(1, 1, runLogout),
	}
}

func runLogout(ctx context.Context, _ *cli.Command, in invocation) error {
	name := in.args[0]
	out, err := login.Logout(ctx, in.store, secret.Open(in.store), name)
	switch {
	case err != nil:
		return err
	case !out.WasSignedIn && in.cfg.Entry(name) == nil:
		return fmt.Errorf("%s has no server %q; `plug ls` lists them", in.path, name)
	case !out.WasSignedIn:
		fmt.Fprintf(os.Stderr, "%s was not signed in.\n", name)
	case out.NotRevoked != nil:
		fmt.Fprintf(os.Stderr, "Signed out of %s. The tokens are deleted here but were not revoked: %v.\n", name, out.NotRevoked)
	default:
		fmt.Fprintf(os.Stderr, "Signed out of %s.\n", name)
	}
	return nil
}
