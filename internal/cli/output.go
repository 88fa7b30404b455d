package cli

import (
	"encoding/json"
	"os"

	"github.com/urfave/cli/v3"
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
