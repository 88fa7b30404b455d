package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v3"

	"mcplug/internal/auth"
	"mcplug/internal/config"
	"mcplug/internal/daemon"
)

func rootCommand() *cli.Command {
	return &cli.Command{
		Name:      "plug",
		Usage:     "serve many MCP servers as one",
		UsageText: "plug [flags]\nplug COMMAND [flags]",
		Description: "With no command, plug runs the gateway.\n\n" +
			"Example:\n  plug import claude-desktop\n  plug ls\n  plug -transport http",
		EnableShellCompletion:           true,
		ConfigureShellCompletionCommand: describeCompletion,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "config", Usage: "config file at `PATH`", TakesFile: true},
			&cli.StringFlag{Name: "transport", Usage: "serve on `T`: stdio, http, http_ngrok or unix", DefaultText: "the config's", Local: true},
			endpointFlag("serve"),
			&cli.StringFlag{Name: "log-format", Usage: "log to standard error as `FORMAT`: text or json", Value: "text", Local: true},
			&cli.DurationFlag{Name: "idle-exit", Usage: "on unix, exit after `DURATION` with no client", DefaultText: "never", Local: true},
		},
		Action: runGateway,
	}
}

func describeCompletion(cmd *cli.Command) {
	cmd.Hidden, cmd.Usage = false, "print a completion script for bash, zsh, fish or pwsh"
	cmd.Description = "Example:\n  source <(plug completion bash)"
	cmd.Action = func(_ context.Context, cmd *cli.Command) error {
		return usagef(cmd, "name a shell: bash, zsh, fish or pwsh")
	}
}

func endpointFlag(verb string) cli.Flag {
	return &cli.StringFlag{Name: "endpoint", Usage: verb + " only the server or endpoint `NAME`", Local: true}
}

// chosenEndpoint returns the value of -endpoint, which the config must have.
func chosenEndpoint(cmd *cli.Command, cfg *config.Config) (string, error) {
	if !cmd.IsSet("endpoint") {
		return "", nil
	}
	return cmd.String("endpoint"), auth.CheckEndpoint(cfg, cmd.String("endpoint"))
}

func runGateway(ctx context.Context, cmd *cli.Command) error {
	if name := cmd.Args().First(); cmd.Args().Present() {
		if like := cli.SuggestCommand(cmd.VisibleCommands(), name); like != "" {
			return usagef(cmd, "unknown command %q (did you mean %q?)", name, like)
		}
		return usagef(cmd, "unknown command %q", name)
	}
	format := cmd.String("log-format")
	if format != "text" && format != "json" {
		return usagef(cmd, "-log-format is text or json, not %q", format)
	}
	cfg, err := config.Load(cmd.String("config"))
	if err != nil {
		return err
	}
	transport := config.Transport(cmd.String("transport"))
	if _, err := cfg.WithTransport(transport); err != nil && !errors.As(err, new(config.Problems)) {
		return usageError{fmt.Errorf("-transport: %w", err)}
	}
	endpoint, err := chosenEndpoint(cmd, cfg)
	if err != nil {
		return err
	}
	return daemon.Serve(ctx, cfg, transport, daemon.Options{Endpoint: endpoint, JSONLogs: format == "json", IdleExit: cmd.Duration("idle-exit")})
}
