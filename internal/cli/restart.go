package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/urfave/cli/v3"

	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/printable"
)

func init() { register(restartCommand) }

func restartCommand() *cli.Command {
	return &cli.Command{
		Name:      "restart",
		Usage:     "restart one server in every running gateway",
		ArgsUsage: "NAME",
		Category:  groupRunning,
		Description: "The server's variables, files and secrets are read again, and calls in flight finish.\n" +
			"It waits for the start, and exits with status 1 if that fails.\n\nExample:\n  plug restart github",
		Flags:  []cli.Flag{jsonFlag()},
		Action: located(1, 1, runRestart),
	}
}

// A restarted is how a server came back in one gateway.
type restarted struct {
	PID int `json:"pid"`
	control.Server
	gateway string
}

func runRestart(ctx context.Context, cmd *cli.Command, in invocation) error {
	gateways, err := control.Statuses(ctx, in.store)
	if err != nil {
		return err
	}
	gateways = slices.DeleteFunc(gateways, func(g control.Running) bool { return g.Command != "" })
	if len(gateways) == 0 {
		return fmt.Errorf("no gateway is running on %s.\n%s", in.path, startAdvice)
	}
	outcomes, failures := make([]restarted, len(gateways)), make([]error, len(gateways))
	var restarting sync.WaitGroup
	for i, g := range gateways {
		restarting.Go(func() { outcomes[i], failures[i] = restartIn(ctx, g, in.args[0]) })
	}
	restarting.Wait()
	outcomes = slices.DeleteFunc(outcomes, func(r restarted) bool { return r.Name == "" })
	if err = errors.Join(failures...); len(outcomes) == 0 {
		return cmp.Or(err, noSuchServer(gateways, in.args[0]))
	}
	if slices.ContainsFunc(outcomes, func(r restarted) bool { return !up(r.State) }) {
		err = cmp.Or(err, errReported)
	}
	return cmp.Or(report(cmd, outcomes, func() { printRestarts(cmd, outcomes) }), err)
}

// restartIn returns the zero outcome for a gateway that has no such server.
func restartIn(ctx context.Context, g control.Running, name string) (restarted, error) {
	if g.Silent {
		return restarted{}, fmt.Errorf("gateway %d does not answer; see `plug status`", g.PID)
	}
	// A save just before this command counts.
	if err := g.Client.Reload(ctx); err != nil {
		fmt.Fprintf(os.Stderr, "plug: warning: %s keeps its last good config: %s\n", gatewayName(g), printable.Text(err.Error()))
	}
	var server control.Server
	err := g.Client.Restart(ctx, name)
	if err == nil {
		server, err = g.Client.Started(ctx, name)
	}
	if err != nil && !errors.Is(err, control.ErrNotThere) {
		return restarted{}, fmt.Errorf("%s: %w", gatewayName(g), err)
	}
	return restarted{g.PID, server, gatewayName(g)}, nil
}

func noSuchServer(gateways []control.Running, name string) error {
	var names []string
	for _, g := range gateways {
		for _, s := range g.Servers {
			names = append(names, s.Name)
		}
	}
	return fmt.Errorf("no gateway runs a server named %q%s", name, cmp.Or(config.Suggest(name, names), "; `plug status` lists them"))
}

func printRestarts(cmd *cli.Command, outcomes []restarted) {
	for _, r := range outcomes {
		if name := printable.Line(r.Name); up(r.State) {
			fmt.Printf("%s restarted in %s: %s, started in %s\n", name, r.gateway, count(r.ToolCount, "tool"), time.Duration(r.StartMS)*time.Millisecond)
		} else {
			fmt.Printf("%s did not come back in %s: %s\n", name, r.gateway, printable.Line(hint(cmd, r.Error)))
			printStderr(os.Stdout, r.Status)
		}
	}
}
