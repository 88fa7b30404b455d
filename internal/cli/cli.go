// Package cli is the plug command line, with one file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"
)

// The groups of `plug -h`.
const (
	groupServers = "Servers"
	groupClients = "Clients"
	groupRunning = "Running gateways"
	groupAccess  = "Access"
)

// commands is filled by each command's file.
var commands []func() *cli.Command

func register(command func() *cli.Command) { commands = append(commands, command) }

// A usageError is a command line that cannot be run; it exits with status 2.
type usageError struct{ error }

func usagef(cmd *cli.Command, format string, args ...any) error {
	return usageError{fmt.Errorf("%w; see `%s -h`", fmt.Errorf(format, args...), cmd.FullName())}
}

// errReported ends a command with status 1 once it has itself said why.
var errReported = errors.New("failed")

// Main runs the command line and returns the exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	root := newRoot()
	err := root.Run(ctx, args)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(os.Stderr, "plug:", hint(root, err.Error()))
	}
	if errors.As(err, new(usageError)) {
		return 2
	}
	return 1
}

func newRoot() *cli.Command {
	root := rootCommand()
	root.ExitErrHandler = func(context.Context, *cli.Command, error) {}
	for _, command := range commands {
		root.Commands = append(root.Commands, command())
	}
	slices.SortFunc(root.Commands, func(a, b *cli.Command) int { return strings.Compare(a.Name, b.Name) })
	reportUsageErrors(root)
	return root
}

func reportUsageErrors(cmd *cli.Command) {
	cmd.OnUsageError = func(_ context.Context, cmd *cli.Command, err error, _ bool) error {
		return usagef(cmd, "%w", err)
	}
	// An argument such as a server named "help" or "h" is not a request for help.
	cmd.HideHelpCommand = cmd.Name != "plug"
	for _, sub := range cmd.Commands {
		reportUsageErrors(sub)
	}
}
