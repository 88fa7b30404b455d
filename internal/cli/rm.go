package cli

import (
	"context"
	"fmt"
	"math"

	"github.com/urfave/cli/v3"

	"mcplug/internal/config"
	"mcplug/internal/printable"
)

func init() {
	register(func() *cli.Command {
		return entryCommand("rm", "removed", "remove a server from the config", (*config.Draft).Remove)
	})
	register(func() *cli.Command {
		return entryCommand("enable", "enabled", "switch a server on", func(d *config.Draft, name string) error {
			return d.SetEnabled(name, true)
		})
	})
	register(func() *cli.Command {
		return entryCommand("disable", "disabled", "switch a server off, and keep its settings", func(d *config.Draft, name string) error {
			return d.SetEnabled(name, false)
		})
	})
}

// entryCommand makes a command that changes each named entry, or none if one fails.
func entryCommand(verb, done, usage string, change func(*config.Draft, string) error) *cli.Command {
	return &cli.Command{
		Name:        verb,
		Category:    groupServers,
		Usage:       usage,
		ArgsUsage:   "NAME...",
		Description: "Example:\n  plug " + verb + " linear",
		Action: func(_ context.Context, cmd *cli.Command) error {
			names, err := arguments(cmd, 1, math.MaxInt)
			if err != nil {
				return err
			}
			err = config.Edit(cmd.String("config"), "", func(d *config.Draft) error {
				for _, name := range names {
					if err := change(d, name); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
			for _, name := range names {
				fmt.Println(done, printable.Line(name))
			}
			return nil
		},
	}
}
