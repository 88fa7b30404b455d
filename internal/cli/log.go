package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"mcplug/internal/activity"
	"mcplug/internal/config"
	"mcplug/internal/printable"
)

func init() { register(logCommand) }

func logCommand() *cli.Command {
	filter := func(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage, Local: true} }
	return &cli.Command{
		Name:      "log",
		Category:  groupRunning,
		Usage:     "show what clients have asked for",
		ArgsUsage: "[ID]",
		Description: "Lists the newest requests of every config, or with -config those of one.\n" +
			"With an ID, shows that request with its bodies.\n\nExample:\n  plug log -server github -outcome error -since 2h",
		Flags: []cli.Flag{
			filter("server", "only this server's `NAME`"),
			filter("tool", "only this tool's `NAME`, without its server's prefix"),
			filter("client", "only this client's `NAME`"),
			filter("outcome", "only this `OUTCOME`: ok, error, running or interrupted"),
			filter("since", "from this `TIME`: 90m, 7d, 2026-01-31 or \"2026-01-31 14:00\""),
			filter("until", "before this `TIME`"),
			filter("text", "only rows with this `TEXT` in the method, tool, error or bodies"),
			&cli.IntFlag{Name: "n", Value: 50, Usage: "show the newest `N` rows", Local: true},
			&cli.BoolFlag{Name: "f", Aliases: []string{"follow"}, Usage: "go on printing rows as they start and end", Local: true},
			&cli.BoolFlag{Name: "json", Usage: "print JSON, one row a line, with bodies", Local: true},
		},
		Action: located(0, 1, showLog),
		Commands: []*cli.Command{{
			Name:        "purge",
			Usage:       "delete the rows of every config, or with -config those of one",
			Description: "Example:\n  plug log purge",
			Action:      located(0, 0, purgeLog),
		}},
	}
}

// openLog also returns the path of the config that -config names, if it is given.
func openLog(cmd *cli.Command, in invocation) (reader *activity.Reader, configPath string, err error) {
	if cmd.String("config") != "" {
		configPath = in.path
	}
	reader, err = activity.OpenReader(in.store.Shared(activity.FileName))
	return reader, configPath, err
}

func logFilter(cmd *cli.Command) (f activity.Filter, err error) {
	f = activity.Filter{
		Server: cmd.String("server"), Tool: cmd.String("tool"), Client: cmd.String("client"),
		Status: activity.Status(cmd.String("outcome")), Text: cmd.String("text"), Bodies: cmd.Bool("json"),
	}
	if f.Since, err = activity.ParseTime(cmd.String("since"), time.Now()); err != nil {
		return f, fmt.Errorf("-since: %w", err)
	}
	if f.Until, err = activity.ParseTime(cmd.String("until"), time.Now()); err != nil {
		return f, fmt.Errorf("-until: %w", err)
	}
	if n := cmd.Int("n"); n < 0 || n > maxLogRows {
		return f, fmt.Errorf("-n is from 0 to %d", maxLogRows)
	}
	return f, f.Check()
}

// maxLogRows bounds what is held to be printed oldest first.
const maxLogRows = 1_000_000

func showLog(ctx context.Context, cmd *cli.Command, in invocation) error {
	filter, err := logFilter(cmd)
	if err != nil {
		return usagef(cmd, "%w", err)
	}
	reader, configPath, err := openLog(cmd, in)
	if err != nil {
		return err
	}
	defer reader.Close()
	if len(in.args) == 1 {
		return showRecord(cmd, reader, in.args[0])
	}
	filter.Config = configPath
	follower, err := reader.Follow(filter)
	if err != nil {
		return err
	}
	var page activity.Page
	if n := cmd.Int("n"); n > 0 {
		if page, err = reader.List(filter, activity.Cursor{Before: follower.Start(), Limit: n}); err != nil {
			return err
		}
	}
	slices.Reverse(page.Records)
	printRecords(cmd, page.Records)
	if lost, _ := reader.Lost(); lost > 0 {
		fmt.Fprintf(os.Stderr, "plug: warning: %d requests are missing, from a time when the log could not be written\n", lost)
	}
	if len(page.Records) == 0 && !cmd.Bool("f") {
		fmt.Fprintln(os.Stderr, "No requests match.")
		printNotes(cmd, unknownNames(reader, filter))
	}
	for cmd.Bool("f") {
		records, err := follower.Next(ctx)
		if ctx.Err() != nil {
			break
		} else if err != nil {
			return err
		}
		printRecords(cmd, records)
	}
	return nil
}

// unknownNames tells a name that the log does not have from one with no rows that match.
func unknownNames(reader *activity.Reader, f activity.Filter) (notes []string) {
	for field, name := range map[activity.Field]string{activity.FieldServer: f.Server, activity.FieldTool: f.Tool, activity.FieldClient: f.Client} {
		if names, _ := reader.Values(field); name != "" && len(names) > 0 && !slices.Contains(names, name) {
			hint := config.Suggest(name, names)
			// Clients see a tool with its server's prefix, and the log has it without.
			if i := slices.IndexFunc(names, func(own string) bool { return strings.HasSuffix(name, "_"+own) }); i >= 0 {
				hint = fmt.Sprintf("; did you mean %q?", names[i])
			}
			notes = append(notes, fmt.Sprintf("no row has the %s %q%s", field, name, hint))
		}
	}
	slices.Sort(notes)
	return notes
}

func printRecords(cmd *cli.Command, records []activity.Record) {
	enc := json.NewEncoder(os.Stdout)
	enc.SetEscapeHTML(false)
	for _, r := range records {
		if cmd.Bool("json") {
			_ = enc.Encode(r)
			continue
		}
		what := cmp.Or(r.Tool, r.Method)
		if r.Tool != "" && r.Method != "tools/call" {
			what = r.Method + " " + r.Tool
		}
		if r.Verdict != "" {
			what += " [" + r.Verdict + "]"
		}
		if r.Error != "" {
			what += fmt.Sprintf(": %.120s", r.Error)
		}
		fmt.Println(printable.Line(fmt.Sprintf("%6d  %s  %-11s %8s  %-14s %-12s %s",
			r.ID, r.Time.Format(time.DateTime), r.Status, took(r), cmp.Or(r.Client, "-"), cmp.Or(r.Server, "-"), what)))
	}
}

func took(r activity.Record) string {
	switch {
	case r.Status == activity.Running || r.Status == activity.Interrupted:
		return "-"
	case r.DurationMS < 1000:
		return fmt.Sprintf("%.1fms", r.DurationMS)
	}
	return fmt.Sprintf("%.1fs", r.DurationMS/1000)
}

func showRecord(cmd *cli.Command, reader *activity.Reader, arg string) error {
	id, err := strconv.ParseInt(arg, 10, 64)
	if err != nil {
		return usagef(cmd, "%q is not a row's id; to filter, use a flag such as -server", arg)
	}
	r, err := reader.Get(id)
	if err != nil {
		return err
	}
	body := func(text string, size, limit int) string {
		if size > limit {
			return fmt.Sprintf("%s … (cut from %d bytes)", text, size)
		}
		return text
	}
	return report(cmd, r, func() {
		for _, field := range [][2]string{
			{"time", r.Time.Format("2006-01-02 15:04:05.000 MST")}, {"outcome", string(r.Status)}, {"took", took(r)},
			{"method", r.Method}, {"server", r.Server}, {"tool", r.Tool}, {"client", r.Client}, {"principal", r.Principal},
			{"session", r.Session}, {"endpoint", r.Endpoint}, {"origin", r.Origin}, {"config", r.Config},
			{"verdict", r.Verdict}, {"rule", r.Rule}, {"error", r.Error},
			{"request", body(r.Request, r.RequestBytes, activity.MaxRequest)},
			{"response", body(r.Response, r.ResponseBytes, activity.MaxResponse)},
		} {
			if field[1] != "" {
				fmt.Printf("%-10s %s\n", field[0], printable.Line(field[1]))
			}
		}
	})
}

func purgeLog(_ context.Context, cmd *cli.Command, in invocation) error {
	// A filter that was passed over would delete more than was meant.
	for _, flag := range cmd.Lineage()[1].Flags {
		if flag.IsSet() {
			return usagef(cmd, "purge takes no -%s; it deletes every row, or with -config those of one config", flag.Names()[0])
		}
	}
	reader, configPath, err := openLog(cmd, in)
	if err != nil {
		return err
	}
	defer reader.Close()
	n, err := reader.Purge(configPath)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Deleted %d rows.\n", n)
	return nil
}
