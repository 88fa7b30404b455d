//go:build unix

package bridge_test

import (
	"context"
	"strings"
	"sync"
	"syscall"
	"testing"

	"mcplug/internal/bridge"
	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/mcptest"
	"mcplug/internal/state"
)

// startWith returns a call of Start for a config with one server, and a look at what then runs.
func startWith(t *testing.T, entry mcptest.Object) (start func() error, running func() []control.Running) {
	home := mcptest.NewHome(t, mcptest.Object{"mcpServers": mcptest.Object{"a": entry}})
	for _, pair := range home.Env {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	cfg, err := config.Load(home.ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	store, err := state.Open(cfg.Path)
	if err != nil {
		t.Fatal(err)
	}
	running = func() []control.Running {
		all, _ := control.Statuses(context.Background(), store)
		return all
	}
	t.Cleanup(func() {
		for _, g := range running() {
			_ = syscall.Kill(g.PID, syscall.SIGTERM)
		}
		mcptest.Eventually(t, "the gateway to stop", func() bool { return len(running()) == 0 })
	})
	return func() error { return bridge.Start(t.Context(), cfg, store) }, running
}

func TestStartsAtOnceStartOneGateway(t *testing.T) {
	start, running := startWith(t, mcptest.Serve(t, mcptest.ServerSpec{}).Entry())
	var starts sync.WaitGroup
	for range 8 {
		starts.Go(func() {
			if err := start(); err != nil {
				t.Error(err)
			}
		})
	}
	if starts.Wait(); len(running()) != 1 {
		t.Errorf("running: %+v", running())
	}
}

func TestStartReportsARequiredServer(t *testing.T) {
	start, _ := startWith(t, mcptest.Object{"command": "sh", "args": []string{"-c", "sleep 0.2; echo no licence >&2; exit 3"}})
	for range 2 { // the second must not read the first's words
		if err := start(); err == nil || strings.Count(err.Error(), "no licence") != 1 || !strings.Contains(err.Error(), `"optional"`) {
			t.Errorf("got %v", err)
		}
	}
}
