package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v3"

	"mcplug/internal/config"
	"mcplug/internal/printable"
	"mcplug/internal/supervisor"
)

func jsonFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print JSON"} }

// report prints value as JSON if the command was given -json, and else calls text.
func report[T any](cmd *cli.Command, value T, text func()) error {
	if !cmd.Bool("json") {
		text()
		return nil
	}
	enc := json.NewEncoder(os.Stdout)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(value)
}

// count spells a number of things.
func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// clip cuts a line to a number of characters.
func clip(line string, width int) string {
	if runes := []rune(line); len(runes) > width && width > 0 {
		return string(runes[:width-1]) + "…"
	}
	return line
}

// printStderr shows the last of what a server wrote.
func printStderr(w io.Writer, server supervisor.Status) {
	for _, line := range server.LastLines() {
		fmt.Fprintln(w, "  |", printable.Text(line))
	}
}

// hint gives the commands that text suggests the -config that this one has.
func hint(cmd *cli.Command, text string) string { return config.Hint(cmd.String("config"), text) }

func printNotes(cmd *cli.Command, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, "  -", printable.Line(hint(cmd, note)))
	}
}
