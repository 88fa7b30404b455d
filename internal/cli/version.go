package cli

import (
	"context"
	"fmt"
	"runtime"

	"github.com/urfave/cli/v3"

	"mcplug/internal/build"
)

func init() { register(versionCommand) }

func versionCommand() *cli.Command {
	return &cli.Command{
		Name:        "version",
		Usage:       "print the version",
		Description: "Example:\n  plug version -json",
		Flags:       []cli.Flag{jsonFlag()},
		Action: func(_ context.Context, cmd *cli.Command) error {
			if _, err := arguments(cmd, 0, 0); err != nil {
				return err
			}
			platform := runtime.GOOS + "/" + runtime.GOARCH
			info := map[string]string{"version": build.Version, "go": runtime.Version(), "platform": platform}
			return report(cmd, info, func() { fmt.Println("plug", build.Version, platform) })
		},
	}
}
