package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/pkg/browser"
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
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "no-open", Usage: "print the link without opening a browser"}},
		Action: runLogin,
	}
}

func runLogin(ctx context.Context, cmd *cli.Command) error {
	args, err := arguments(cmd, 1, 1)
	if err != nil {
		return err
	}
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	entry := cfg.Entry(args[0])
	if entry == nil {
		return fmt.Errorf("%s has no server %q; add it with `plug add`", cfg.Path, args[0])
	} else if entry.Disabled {
		return fmt.Errorf("%s is disabled; run `plug enable %[1]s` first", entry.Name)
	}
	store, err := openStore(cfg)
	if err != nil {
		return err
	}
	vault, redactor := secret.Open(store), new(secret.Redactor)
	resolved, err := cfg.Resolve(entry, vault.Get)
	if err != nil {
		return err
	}
	redactor.Add(resolved.Secrets...)
	flow, err := login.NewSource(store, vault, redactor, entry.Name, resolved.Launch).Start(ctx)
	if err != nil {
		return err
	}
	defer flow.Cancel()

	fmt.Fprintf(os.Stderr, "To sign in to %s, open:\n\n", entry.Name)
	fmt.Println(printable.Line(flow.URL))
	fmt.Fprintf(os.Stderr, "\nIf the browser is on another machine, it ends at a page that does not load.\nPaste that page's address (%s?...) here.\n", flow.Redirect)
	if !cmd.Bool("no-open") && canOpenBrowser() {
		browser.Stdout, browser.Stderr = nil, nil
		go func() { _ = browser.OpenURL(flow.URL) }() // the link is printed, and some openers wait for the browser
	}
	go readPastes(flow)

	place, err := flow.Wait(ctx)
	if ctx.Err() != nil {
		return fmt.Errorf("stopped before %s was signed in", entry.Name)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Signed in to %s.\n", entry.Name)
	if place == secret.File {
		fmt.Fprintln(os.Stderr, vault.Tokens().FileNotice())
	}
	return nil
}

// canOpenBrowser is false where an opener would start a text browser on our terminal.
func canOpenBrowser() bool {
	return runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY")+os.Getenv("BROWSER") != ""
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
