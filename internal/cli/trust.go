package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"mcplug/internal/pin"
	"mcplug/internal/printable"
)

func init() { register(trustCommand) }

func trustCommand() *cli.Command {
	return &cli.Command{
		Name:      "trust",
		Category:  groupAccess,
		Usage:     "show how a server's tools have changed, and accept them",
		ArgsUsage: "NAME",
		Description: "Shows the tools as plug last saw them, and starts no server. With -json it only\n" +
			"reports, unless -yes is given too.\n\nExample:\n  plug trust github",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "yes", Usage: "accept without asking"},
			&cli.StringFlag{Name: "digest", Usage: "accept only the changes for which -json gave this `DIGEST`"},
			jsonFlag(),
		},
		Action: configured(1, 1, trust),
	}
}

func trust(ctx context.Context, cmd *cli.Command, in invocation) error {
	if in.cfg.Entry(in.args[0]) == nil {
		return fmt.Errorf("%s has no server named %q; `plug ls` lists them", in.path, in.args[0])
	}
	pins := pin.Open(in.store)
	review, err := pins.Review(in.args[0])
	if errors.Is(err, pin.ErrUnseen) {
		return fmt.Errorf("%w; run `plug ls`, and those that it finds are trusted", err)
	} else if err != nil {
		return err
	}

	accept, digest := cmd.Bool("yes") || cmd.IsSet("digest"), review.Digest
	if cmd.IsSet("digest") {
		digest = cmd.String("digest")
	}
	if !cmd.Bool("json") {
		for _, change := range review.Changes {
			fmt.Printf("%s %s\n%s\n", change.Kind, printable.Line(change.Tool), change.Diff)
		}
	}
	result := struct {
		pin.Review
		Trusted bool `json:"trusted"`
	}{review, len(review.Changes) == 0}
	if !result.Trusted && (accept || !cmd.Bool("json")) {
		if !accept {
			err = confirmTrust(ctx)
		}
		if err == nil {
			err = pins.Trust(review.Server, digest)
		}
		if err != nil {
			return err
		}
		result.Trusted = true
	}
	return report(cmd, result, func() {
		if len(review.Changes) == 0 {
			fmt.Printf("The tools of %q were unchanged when last seen.\n", review.Server)
		} else {
			fmt.Printf("These changes to %q are now trusted.\n", review.Server)
		}
	})
}

func confirmTrust(ctx context.Context) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("nothing was trusted: there is no terminal to ask on; add -yes to accept these changes")
	}
	fmt.Fprint(os.Stderr, "Trust these changes? [y/N] ")
	// A read from a terminal cannot be interrupted, so Ctrl-C leaves it behind.
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-typed:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was trusted")
}
