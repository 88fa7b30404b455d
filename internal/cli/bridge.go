package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/urfave/cli/v3"

	"mcplug/internal/bridge"
	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/printable"
	"mcplug/internal/socket"
	"mcplug/internal/state"
	"mcplug/internal/supervisor"
	"mcplug/internal/transport"
)

func init() { register(bridgeCommand) }

func bridgeCommand() *cli.Command {
	return &cli.Command{
		Name:     "bridge",
		Usage:    "connect standard input to the gateway that clients share",
		Category: groupClients,
		Description: "A client runs this in the place of plug, and shares one set of servers with the others.\n" +
			"If no gateway serves the config's socket, it starts one, which exits when idle.\n\n" +
			"Example:\n  plug install cursor -shared\n  plug bridge -endpoint research",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "socket", Usage: "connect to the socket at `PATH`, and start nothing", DefaultText: "the config's", TakesFile: true},
			endpointFlag("serve"),
		},
		Action: located(0, 0, runBridge),
	}
}

func runBridge(ctx context.Context, cmd *cli.Command, in invocation) error {
	if cmd.IsSet("endpoint") && cmd.String("endpoint") == "" {
		return usagef(cmd, "-endpoint needs a name")
	}
	opts, err := bridgeOptions(ctx, cmd, in.path, in.store)
	if err != nil {
		return err
	}
	// It only copies lines, and a second thread would only add wake-ups.
	runtime.GOMAXPROCS(1)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stdin, restoreIn := transport.Pollable(os.Stdin)
	defer restoreIn()
	stdout, restoreOut := transport.Pollable(os.Stdout)
	defer restoreOut()
	return bridge.Run(ctx, stdin, stdout, opts)
}

func bridgeOptions(ctx context.Context, cmd *cli.Command, path string, store *state.Store) (bridge.Options, error) {
	opts := bridge.Options{
		Socket: cmd.String("socket"), Endpoint: cmd.String("endpoint"), MaxMessage: bridge.MaxLine,
		Warn: func(text string) { fmt.Fprintln(os.Stderr, "plug: warning:", hint(cmd, printable.Line(text))) },
	}
	if opts.Socket != "" {
		return opts, nil
	}
	if err := supervisor.CheckCycle(store); err != nil {
		return opts, err
	}
	opts.Config, opts.Store = path, store
	cfg, err := config.Load(path)
	if err != nil {
		// A gateway that is running has the last good config.
		gateways, _ := control.Statuses(ctx, store)
		for _, g := range gateways {
			if opts.Socket = g.Socket; g.Socket != "" {
				opts.Warn("the config is broken, so the gateway serves the last good one; see `plug status`")
				return opts, nil
			}
		}
		return opts, err
	}
	if _, err := chosenEndpoint(cmd, cfg); err != nil {
		return opts, err
	}
	opts.MaxMessage = cfg.Server.MaxMessage
	opts.Socket, err = socket.Shared(store, cfg.Server.Socket)
	return opts, err
}
