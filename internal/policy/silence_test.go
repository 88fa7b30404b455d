package policy_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mcplug/internal/activity"
	"mcplug/internal/config"
	"mcplug/internal/gateway"
	"mcplug/internal/pin"
	"mcplug/internal/policy"
	"mcplug/internal/seal"
	"mcplug/internal/secret"
	"mcplug/internal/state"
	"mcplug/internal/supervisor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// An adapter has no process or socket, so the whole gateway can run on a fake clock.
func TestSilenceRunsNothingAndIsLogged(t *testing.T) {
	dir := t.TempDir()
	database := filepath.Join(dir, "a.db")
	must(0, os.WriteFile(database, nil, 0o600))
	cfg := must(config.Parse(filepath.Join(dir, config.FileName), []byte(`{"mcpServers":{"a":{"adapter":"sqlite","dsn":"a.db"}}}`)))
	store := must(state.OpenAt(filepath.Join(dir, "state"), cfg.Path))
	synctest.Test(t, func(t *testing.T) {
		redactor, logger := new(secret.Redactor), slog.New(slog.DiscardHandler)
		log := activity.Open(activity.Options{Path: store.Shared(activity.FileName), Config: cfg.Path})
		defer log.Close()
		g := gateway.Start(cfg, gateway.Options{
			Supervisor: supervisor.New(supervisor.Options{Store: store, Redactor: redactor, Logger: logger}), Gate: policy.NewGate(policy.Options{}),
			Pins: pin.Open(store), Log: log, Key: must(seal.LoadKey(store)), Redactor: redactor, Logger: logger,
		})
		defer g.Close()
		g.Gate.Watch(t.Context())
		began := time.Now()
		response := must(g.Call(t.Context(), gateway.Access{}, "agent", "a_query", []byte(`{"sql":"CREATE TABLE t (n)"}`), nil))
		if waited := time.Since(began); waited.Truncate(time.Second) != time.Minute || !strings.Contains(string(response.Raw), "did not answer in time") {
			t.Errorf("after %s: %s", waited, response.Raw)
		}
	})

	log := must(activity.OpenReader(store.Shared(activity.FileName)))
	defer log.Close()
	if rows := must(log.List(activity.Filter{}, activity.Cursor{})).Records; len(rows) != 1 || rows[0].Verdict != "unanswered" || rows[0].Status != activity.Failed {
		t.Errorf("the log has %+v", rows)
	}
	if len(must(os.ReadFile(database))) > 0 {
		t.Error("the database was written")
	}
}
