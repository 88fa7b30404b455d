package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"mcplug/internal/config"
)

func init() { register(initCommand) }

func initCommand() *cli.Command {
	return &cli.Command{
		Name:        "init",
		Category:    groupServers,
		Usage:       "write a starter config",
		Description: "An existing file is left alone.\n\nExample:\n  plug init -path ./mcplug.cfg.json",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "path", Usage: "write the file at `PATH`, or in that directory", TakesFile: true},
			jsonFlag(),
		},
		Action: func(_ context.Context, cmd *cli.Command) error {
			if _, err := arguments(cmd, 0, 0); err != nil {
				return err
			}
			typed := cmp.Or(cmd.String("path"), cmd.String("config"))
			path, err := config.Locate(typed)
			if err != nil {
				return err
			}
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				path, typed = filepath.Join(path, config.FileName), filepath.Join(typed, config.FileName)
			}
			created, err := config.Init(path)
			if err != nil {
				return err
			}
			result := struct {
				Path    string `json:"path"`
				Created bool   `json:"created"`
			}{path, created}
			return report(cmd, result, func() {
				if !created {
					fmt.Println(path, "already exists; left as it is")
					return
				}
				fmt.Println("wrote", path)
				fmt.Fprintln(os.Stderr, config.Hint(typed, "Next: add servers with `plug add` or `plug import`, then run `plug ls`."))
			})
		},
	}
}
