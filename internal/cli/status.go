package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v3"

	"mcplug/internal/build"
	"mcplug/internal/control"
	"mcplug/internal/printable"
	"mcplug/internal/supervisor"
)

const startAdvice = "A client starts one after `plug install CLIENT`; `plug -transport http` and `plug ui` start one now."

func init() { register(statusCommand) }

func statusCommand() *cli.Command {
	return &cli.Command{
		Name:        "status",
		Usage:       "show the running gateways, with their servers and clients",
		Category:    groupRunning,
		Description: "It finds every gateway on the config, whoever started it, and starts none.\n\nExample:\n  plug status -json",
		Flags:       []cli.Flag{jsonFlag()},
		Action:      located(0, 0, runStatus),
	}
}

func runStatus(ctx context.Context, cmd *cli.Command, in invocation) error {
	gateways, err := control.Statuses(ctx, in.store)
	if err != nil {
		return err
	}
	result := struct {
		Config   string            `json:"config"`
		Gateways []control.Running `json:"gateways"`
	}{in.path, gateways}
	return report(cmd, result, func() {
		if len(gateways) == 0 {
			fmt.Printf("No gateway is running on %s.\n%s\n", in.path, hint(cmd, startAdvice))
			return
		}
		fmt.Printf("%s on %s\n", count(len(gateways), "gateway"), in.path)
		for _, g := range gateways {
			printGateway(cmd, g)
		}
	})
}

// age spells how long ago something was, in its two largest units.
func age(since time.Time) string {
	switch d := max(time.Since(since), 0); {
	case d < time.Hour:
		return d.Truncate(time.Second).String()
	case d < 48*time.Hour:
		return strings.TrimSuffix(d.Truncate(time.Minute).String(), "0s")
	default:
		return fmt.Sprintf("%dd%dh", int(d.Hours())/24, int(d.Hours())%24)
	}
}

func gatewayName(g control.Running) string {
	kind := string(g.Transport)
	if g.Command != "" {
		kind = "plug " + g.Command
	}
	if g.Endpoint != "" {
		kind += ", endpoint " + printable.Line(g.Endpoint)
	}
	return fmt.Sprintf("gateway %d (%s)", g.PID, kind)
}

func printGateway(cmd *cli.Command, g control.Running) {
	if g.Silent {
		fmt.Printf("\ngateway %d does not answer; it may be suspended, so resume or end that process\n", g.PID)
		return
	}
	fmt.Printf("\n%s, up %s\n", gatewayName(g), age(g.Started))
	for _, place := range [][2]string{{"Public URL", g.PublicURL}, {"URL", g.LocalURL}, {"Socket", g.Socket}} {
		if place[1] != "" {
			fmt.Printf("  %-10s  %s\n", place[0], place[1])
		}
	}
	printTroubles(cmd, g)

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	if len(g.Servers) == 0 {
		fmt.Fprintln(table, hint(cmd, "\n  It has no servers; add one with `plug add`."))
	} else {
		fmt.Fprintln(table, "\n  SERVER\tSTATE\tFOR\tTOOLS\tRESTARTS\tLAST ERROR")
	}
	for _, s := range g.Servers {
		state := string(s.State)
		if s.Isolated > 0 {
			state += fmt.Sprintf(", %d isolated", s.Isolated)
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%d\t%d\t%s\n", printable.Line(s.Name), state, age(s.Since), s.ToolCount, s.Restarts, cell(hint(cmd, s.Error)))
	}
	_ = table.Flush()
	for _, s := range g.Servers {
		if broken(s.State) && s.Stderr != "" {
			fmt.Printf("  %s last wrote:\n", printable.Line(s.Name))
			printStderr(os.Stdout, s.Status)
		}
		for _, warning := range s.Warnings {
			fmt.Printf("  warning: %s: %s\n", printable.Line(s.Name), printable.Line(hint(cmd, warning)))
		}
	}

	if len(g.Clients) == 0 {
		fmt.Fprintln(table, "\n  No client has made a request yet.")
	} else {
		fmt.Fprintln(table, "\n  CLIENT\tVERSION\tPROTOCOL\tVIA\tENDPOINT\tREQUESTS\tLAST SEEN")
	}
	for _, c := range g.Clients {
		via := c.Origin
		if c.Principal != "" {
			via += " as " + c.Principal
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\t%d\t%s ago\n", cell(c.Name), cell(c.Version), cell(c.Revision), cell(via), cell(c.Endpoint), c.Requests, age(c.LastSeen))
	}
}

func cell(text string) string { return cmp.Or(printable.Line(text), "-") }

// printTroubles prints what the owner has to act on.
func printTroubles(cmd *cli.Command, g control.Running) {
	if g.ConfigError != "" {
		fmt.Println("  ! The config is broken, so the last good one stays in force:")
		for line := range strings.SplitSeq(g.ConfigError, "\n") {
			fmt.Println("     ", printable.Line(line))
		}
	}
	if len(g.NeedsRestart) > 0 {
		fmt.Printf("  ! Restart this gateway to apply the change to %s.\n", strings.Join(g.NeedsRestart, ", "))
	}
	if g.Version != build.Version {
		fmt.Printf("  ! It is plug %s, and this is %s; restart it to change that.\n", g.Version, build.Version)
	}
	if g.LostRows > 0 {
		fmt.Printf("  ! The activity log has lost %s; %s looks for the cause.\n", count(int(g.LostRows), "row"), hint(cmd, "`plug doctor`"))
	}
	for _, q := range g.Approvals {
		fmt.Printf("  ! Call %s to %s (%s) waits for approval; run %s.\n", q.ID, printable.Line(q.Tool), printable.Line(q.Server), hint(cmd, "`plug approvals`"))
	}
}

// up reports whether a server is there for the next call.
func up(state supervisor.State) bool { return state == supervisor.Running || state == supervisor.Idle }
