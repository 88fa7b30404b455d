package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"mcplug/internal/catalog"
	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/daemon"
	"mcplug/internal/policy"
	"mcplug/internal/printable"
	"mcplug/internal/supervisor"
)

func init() { register(lsCommand) }

func lsCommand() *cli.Command {
	return &cli.Command{
		Name:     "ls",
		Usage:    "start every server and list its tools",
		Category: groupServers,
		Description: "It opens no listener, and exits with status 1 if a required server fails.\n\n" +
			"Example:\n  plug ls\n  plug ls -endpoint research -json",
		Flags:  []cli.Flag{endpointFlag("list"), jsonFlag()},
		Action: configured(0, 0, runLs),
	}
}

func runLs(ctx context.Context, cmd *cli.Command, in invocation) error {
	endpoint, err := chosenEndpoint(cmd, in.cfg)
	if err != nil {
		return err
	}
	d, err := daemon.Probe(in.cfg, daemon.Options{Endpoint: endpoint, LogLevel: slog.LevelError})
	if err != nil {
		return err
	}
	defer d.Close()
	if err := awaitServers(ctx, d.Supervisor); err != nil {
		return err
	}
	listing, err := control.List(d.Gateway, endpoint)
	if err != nil {
		return err
	}
	if err := report(cmd, listing, func() { printListing(cmd, in.cfg, listing, endpoint == "") }); err != nil {
		return err
	}
	if slices.ContainsFunc(listing.Servers, func(s control.ListedServer) bool { return broken(s.State) && !s.Optional }) {
		return errReported
	}
	return nil
}

func broken(state supervisor.State) bool {
	return state == supervisor.Failed || state == supervisor.Restarting
}

// awaitServers waits for each server's first start, and on a terminal shows which are left.
func awaitServers(ctx context.Context, servers *supervisor.Supervisor) error {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil {
		return servers.Booted(ctx, true)
	}
	defer fmt.Fprint(os.Stderr, "\r\x1b[K")
	for began := time.Now(); ; {
		step, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		err := servers.Booted(step, true)
		if cancel(); err == nil || ctx.Err() != nil {
			return err
		}
		var left []string
		for _, server := range servers.Set().Servers {
			if server.Status().State == supervisor.Starting {
				left = append(left, printable.Line(server.Name))
			}
		}
		fmt.Fprint(os.Stderr, "\r\x1b[K", clip(fmt.Sprintf("%.1fs  starting %s", time.Since(began).Seconds(), strings.Join(left, ", ")), width-1))
	}
}

func printListing(cmd *cli.Command, cfg *config.Config, listing control.Listing, whole bool) {
	if len(cfg.Entries) == 0 {
		fmt.Printf("There are no servers in %s.\n%s\n", cfg.Path, hint(cmd, "Add one with `plug add`, or bring yours with `plug import claude-desktop`."))
		return
	}
	running, tools := 0, 0
	for _, server := range listing.Servers {
		printServer(cmd, server)
		if tools += server.ToolCount; server.State == supervisor.Running {
			running++
		}
	}
	for _, entry := range cfg.Entries {
		if entry.Disabled && whole {
			fmt.Print(hint(cmd, fmt.Sprintf("%s: disabled; `plug enable %[1]s` turns it on\n\n", printable.Line(entry.Name))))
		}
	}
	fmt.Printf("%d of %s running, %s, about %s\n", running, count(len(listing.Servers), "server"), count(tools, "tool"), count(listing.Tokens, "token"))
}

func printServer(cmd *cli.Command, s control.ListedServer) {
	defer fmt.Println()
	name := printable.Line(s.Name)
	if s.State != supervisor.Running {
		fmt.Printf("%s: %s\n  %s\n", name, s.State, printable.Line(hint(cmd, s.Error)))
		printStderr(os.Stdout, s.Status)
		if broken(s.State) && s.Optional {
			fmt.Println("  It is optional, so the gateway runs without it and keeps trying.")
		} else if broken(s.State) {
			fmt.Println(`  Fix its entry, or add "optional": true to it to run without it.`)
		}
		return
	}
	facts := []string{"running", "protocol " + printable.Line(s.Revision), "started in " + (time.Duration(s.StartMS) * time.Millisecond).String(), count(s.ToolCount, "tool")}
	if s.Prompts > 0 {
		facts = append(facts, count(s.Prompts, "prompt"))
	}
	if s.Resources > 0 {
		facts = append(facts, count(s.Resources, "resource"))
	}
	fmt.Printf("%s: %s, about %s\n", name, strings.Join(facts, ", "), count(s.Tokens, "token"))
	printTools(s.Tools)
	for _, warning := range s.Warnings {
		fmt.Println("  warning:", printable.Line(hint(cmd, warning)))
	}
}

func printTools(tools []control.Tool) {
	nameWidth, governed := 0, false
	for _, tool := range tools {
		if tool.Hidden == "" {
			nameWidth, governed = max(nameWidth, len(tool.Name)), governed || tool.Policy != policy.Runs
		}
	}
	width := 120
	if columns, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
		width = max(columns-1, nameWidth+40)
	}
	var filtered []string
	for _, tool := range tools {
		line := fmt.Sprintf("  %-*s  ", nameWidth, tool.Name)
		if governed {
			line += fmt.Sprintf("%-7s  ", tool.Policy)
		}
		switch summary, _, _ := strings.Cut(strings.TrimSpace(tool.Description), "\n"); tool.Hidden {
		case "":
			fmt.Println(clip(strings.TrimRight(line+printable.Line(strings.TrimSpace(summary)), " "), width))
		case catalog.Filtered:
			filtered = append(filtered, printable.Line(tool.Own))
		}
	}
	for _, tool := range tools {
		if tool.Hidden != "" && tool.Hidden != catalog.Filtered {
			fmt.Printf("  hidden: %s (%s)\n", printable.Line(tool.Own), printable.Line(tool.Hidden))
		}
	}
	if filtered != nil {
		fmt.Println("  filtered out:", strings.Join(filtered, ", "))
	}
}
