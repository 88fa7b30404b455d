package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"mcplug/internal/auth"
	"mcplug/internal/config"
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
		Action: runURL,
	}
}

func runURL(_ context.Context, cmd *cli.Command) error {
	args, err := arguments(cmd, 1, 1)
	if err != nil {
		return err
	}
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	name := args[0]
	if err := auth.CheckEndpoint(cfg, name); err != nil {
		return err
	}
	store, err := openStore(cfg)
	if err != nil {
		return err
	}
	get := auth.PrivateURLs
	if cmd.Bool("rotate") {
		get = auth.RotateURLs
	}
	urls, err := get(store, cfg.Server, name)
	if err != nil {
		return err
	}
	err = report(cmd, urls, func() { fmt.Println(urls.Best()) })
	if cmd.Bool("rotate") {
		fmt.Fprintln(os.Stderr, "The old URL no longer works.")
	}
	explainURLs(cfg.Server, name, urls)
	return err
}

func explainURLs(server config.Server, name string, urls auth.URLs) {
	note := func(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
	switch {
	case urls.Public != "" && server.Auth.Mode == config.AuthOIDC:
		note("A client also needs a token from %s, or the one that `plug token %s` prints.", server.Auth.Issuer, name)
	case urls.Public != "":
		note("A client also needs the token that `plug token %s` prints, as a bearer token or on the sign-in page.", name)
	case server.Transport == config.Ngrok:
		note("There is no public URL until ngrok has assigned one: start `plug`, then run this again.")
	case server.Transport != config.HTTP:
		note("It is served by `plug -transport http`.")
	}
	if urls.Public != "" && urls.Local != "" {
		note("On this machine, %s needs nothing more.", urls.Local)
	}
	if auth.Open(server) {
		who := "any program on this machine"
		if auth.PublicListener(server) {
			who = "anyone who can reach the gateway"
		}
		note(`The all-in-one URL, %s, is still open to %s. To close it, set "server": {"auth": {"mode": "bearer"}}.`, server.Path, who)
	}
}
