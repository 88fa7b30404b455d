package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"mcplug/internal/config"
	"mcplug/internal/state"
)

// An invocation is a command's arguments, and the config that it is about.
type invocation struct {
	args  []string
	path  string
	store *state.Store
	// cfg is nil in a [located] command.
	cfg *config.Config
}

type action func(context.Context, *cli.Command, invocation) error

// located makes a command of least to most arguments that does not read the
// config, and so works while that is broken.
func located(least, most int, run action) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) (err error) {
		var in invocation
		if in.args, err = arguments(cmd, least, most); err != nil {
			return err
		}
		if in.path, err = config.Locate(cmd.String("config")); err != nil {
			return err
		}
		if in.store, err = state.Open(in.path); err != nil {
			return err
		}
		return run(ctx, cmd, in)
	}
}

// configured is [located] for a command that needs a valid config. It prints the config's warnings.
func configured(least, most int, run action) cli.ActionFunc {
	return located(least, most, func(ctx context.Context, cmd *cli.Command, in invocation) (err error) {
		if in.cfg, err = config.Load(in.path); err != nil {
			return err
		}
		for _, warning := range in.cfg.Warnings {
			fmt.Fprintln(os.Stderr, "plug: warning:", warning)
		}
		return run(ctx, cmd, in)
	})
}

// arguments returns the command's arguments, which must number from least to most.
func arguments(cmd *cli.Command, least, most int) ([]string, error) {
	args := cmd.Args().Slice()
	switch {
	case len(args) < least:
		return nil, usagef(cmd, "missing argument: want %s", cmd.ArgsUsage)
	case len(args) > most:
		return nil, usagef(cmd, "unexpected argument %q", args[most])
	}
	return args, nil
}
