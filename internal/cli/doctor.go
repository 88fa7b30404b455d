package cli

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"mcplug/internal/config"
	"mcplug/internal/doctor"
	"mcplug/internal/printable"
)

func init() { register(doctorCommand) }

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:     "doctor",
		Usage:    "check the setup, and say how to fix what is wrong",
		Category: groupRunning,
		Description: "It starts no server and repairs nothing; `plug ls` tries the servers themselves.\n" +
			"A problem exits with status 1, and a warning does not.\n\nExample:\n  plug doctor",
		Flags:  []cli.Flag{jsonFlag()},
		Action: runDoctor,
	}
}

func runDoctor(ctx context.Context, cmd *cli.Command) error {
	if _, err := arguments(cmd, 0, 0); err != nil {
		return err
	}
	path, err := config.Locate(cmd.String("config"))
	if err != nil {
		return err
	}
	findings, tally := doctor.Run(ctx, path), map[doctor.Level]int{}
	for _, f := range findings {
		tally[f.Level]++
	}
	err = report(cmd, findings, func() {
		for _, f := range findings {
			if fmt.Printf("%-7s  %-11s  %s\n", f.Level, f.Check, printable.Line(hint(cmd, f.Message))); f.Fix != "" {
				fmt.Printf("%20s  %s\n", "fix:", printable.Line(hint(cmd, f.Fix)))
			}
		}
		fmt.Printf("\n%s, %s\n", count(tally[doctor.Problem], "problem"), count(tally[doctor.Warning], "warning"))
	})
	if err == nil && tally[doctor.Problem] > 0 {
		return errReported
	}
	return err
}
