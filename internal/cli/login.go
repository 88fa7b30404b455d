package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"mcplug/internal/login"
	"mcplug/internal/printable"
	"mcplug/internal/secret"
)

func init() { register(loginCommand) }

func loginCommand() *cli.Command {
	return &cli.Command{
		Name:      "login",
		Category:  groupAccess,
		Usage:     "sign in to a hosted server",
		ArgsUsage: "NAME",
		Description: "A running gateway takes the sign-in up by itself. On a machine with no browser,\n" +
			"open the link anywhere and paste the address that it leads to.\n\nExample:\n  plug login linear",
		Flags:  []cli.Flag{noOpenFlag()},
		Action: configured(1, 1, runLogin),
	}
}

func runLogin(ctx context.Context, cmd *cli.Command, in invocation) error {
	name, vault := in.args[0], secret.Open(in.store)
	flow, err := login.Begin(ctx, in.cfg, in.store, vault, name)
	if err != nil {
		return err
	}
	defer flow.Cancel()

	fmt.Fprintf(os.Stderr, "To sign in to %s, open:\n\n", name)
	fmt.Println(printable.Line(flow.URL))
	fmt.Fprintf(os.Stderr, "\nIf the browser is on another machine, it ends at a page that does not load.\nPaste that page's address (%s?...) here.\n", flow.Redirect)
	openBrowser(cmd, flow.URL)
	go readPastes(flow)

	place, err := flow.Wait(ctx)
	if ctx.Err() != nil {
		return fmt.Errorf("stopped before %s was signed in", name)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Signed in to %s.\n", name)
	if place == secret.File {
		fmt.Fprintln(os.Stderr, vault.Tokens().FileNotice())
	}
	return nil
}

func readPastes(flow *login.Flow) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		err := flow.Paste(lines.Text())
		if err == nil {
			return
		}
		fmt.Fprintln(os.Stderr, "plug:", err)
	}
}
