package examples

import (
	"path/filepath"
	"testing"

	"mcplug/internal/auth"
	"mcplug/internal/config"
	"mcplug/internal/state"
)

func TestEveryExampleLoads(t *testing.T) {
	t.Setenv("MCPLUG_TOKEN", "an-example-token")
	paths, _ := filepath.Glob("*/*.cfg.json")
	if len(paths) == 0 {
		t.Fatal("no examples found")
	}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			cfg, err := config.Load(path)
			if err != nil {
				t.Fatal(err)
			}
			if len(cfg.Warnings) > 0 || len(cfg.Entries) == 0 {
				t.Errorf("warnings: %v; %d servers", cfg.Warnings, len(cfg.Entries))
			}
			if auth.Open(cfg.Server) && auth.PublicListener(cfg.Server) {
				t.Error("it is public and takes no credential")
			}
			if _, err := auth.New(auth.Options{Server: cfg.Server, Store: &state.Store{Root: t.TempDir()}}); err != nil {
				t.Error(err)
			}
		})
	}
}
