package cli

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"mcplug/internal/config"
	"mcplug/internal/state"
)

// loadConfig reads the file that -config names, or the default one, and prints its warnings.
func loadConfig(cmd *cli.Command) (*config.Config, error) {
	cfg, err := config.Load(cmd.String("config"))
	if err != nil {
		return nil, err
	}
	for _, warning := range cfg.Warnings {
		fmt.Fprintln(os.Stderr, "plug: warning:", warning)
	}
	return cfg, nil
}

// openStore opens the state directory as cfg sees it.
func openStore(cfg *config.Config) (*state.Store, error) { return state.Open(cfg.Path) }

// locateStore returns the config's path and state without reading it, since a gateway outlives a broken save.
func locateStore(cmd *cli.Command) (string, *state.Store, error) {
	path, err := config.Locate(cmd.String("config"))
	if err != nil {
		return "", nil, err
	}
	store, err := state.Open(path)
	return path, store, err
}
