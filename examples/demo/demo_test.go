package main

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/activity"
	"mcplug/internal/cli"
	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/mcptest"
	"mcplug/internal/state"
)

func TestMain(m *testing.M) {
	mcptest.Reexec(cli.Main)
	m.Run()
}

func TestDemoMakesTrafficAndLeavesNothingRunning(t *testing.T) {
	home := mcptest.NewHome(t, nil)
	for _, variable := range home.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	d := demo{mcptest.Executable(t), home.Dir + "/demo"}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- d.run(ctx, []string{"-no-open"}) }()

	store := &state.Store{Root: d.path("state")}
	var calls []activity.Record
	mcptest.Eventually(t, "each agent has been through its calls", func() bool {
		if _, err := os.Stat(store.Shared(activity.FileName)); err != nil {
			return false
		}
		log, err := activity.OpenReader(store.Shared(activity.FileName))
		if err != nil {
			t.Fatal(err)
		}
		defer log.Close()
		page, _ := log.List(activity.Filter{Bodies: true}, activity.Cursor{})
		calls = slices.DeleteFunc(page.Records, func(r activity.Record) bool { return r.Method != "tools/call" || r.Status == activity.Running })
		return len(calls) >= len(agents()[0].calls)+len(agents()[1].calls)
	})
	for _, call := range calls {
		if meant := strings.Contains(call.Request, "sum(total)"); meant != (call.Status == activity.Failed) {
			t.Errorf("%s: %s %s", call.Request, call.Status, call.Error)
		}
	}
	if err := d.run(ctx, nil); err == nil || !strings.Contains(err.Error(), "already running") {
		t.Errorf("a second demo gave %v", err)
	}

	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
	store, err := state.OpenAt(store.Root, d.path(config.FileName))
	if err != nil {
		t.Fatal(err)
	}
	if gateways, _ := control.Find(store); len(gateways) > 0 {
		t.Errorf("%v still run", gateways)
	}
}
