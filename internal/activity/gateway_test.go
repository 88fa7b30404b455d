package activity_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"mcplug/internal/activity"
	"mcplug/internal/mcptest"
)

func TestFourGatewaysShareTheLogAndOneIsKilled(t *testing.T) {
	const gateways, calls, key = 4, 200, "hunter2-hunter2"
	server := mcptest.Serve(t, mcptest.ServerSpec{})
	home := mcptest.NewHome(t, mcptest.Object{"mcpServers": mcptest.Object{"a": server.Entry(mcptest.Object{"env": mcptest.Object{"API_KEY": key}})}})
	reader, err := activity.OpenReader(logPath(home))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	list := func(f activity.Filter) []activity.Record {
		page, err := reader.List(f, activity.Cursor{Limit: 10 * calls})
		if err != nil {
			t.Fatal(err)
		}
		return page.Records
	}

	var (
		plugs   []*mcptest.Plug
		clients []*mcptest.Client
	)
	for i := range gateways {
		plugs = append(plugs, home.Run())
		clients = append(clients, plugs[i].Connect(mcptest.ClientSpec{}))
	}
	clients[0].Start("tools/call", `{"name":"a_hold"}`)
	clients[1].Call("a_raw", `{"result":{"isError":true,"content":[{"type":"text","text":"it broke"}]}}`)
	for i := range gateways * calls {
		clients[i%gateways].Call("a_echo", fmt.Sprintf(`{"n":%d,"note":%q,"password":"hunter3"}`, i, key))
	}
	for _, p := range plugs[1:] {
		p.Stop()
	}
	mcptest.Eventually(t, "every call has its row", func() bool { return len(list(activity.Filter{Server: "a", Status: activity.OK})) == gateways*calls })
	if running := list(activity.Filter{Status: activity.Running}); len(running) != 1 || running[0].PID != plugs[0].Pid {
		t.Errorf("running: %+v", running)
	}
	_ = plugs[0].Kill()
	plugs[0].Wait()

	if dead := list(activity.Filter{Status: activity.Interrupted}); len(dead) != 1 {
		t.Errorf("interrupted: %+v", dead)
	}
	if failed := list(activity.Filter{Status: activity.Failed}); len(failed) != 1 || !strings.Contains(failed[0].Error, "it broke") {
		t.Errorf("failed: %+v", failed)
	}
	if leaks, masked := list(activity.Filter{Text: "hunter"}), list(activity.Filter{Text: "[redacted]"}); len(leaks) > 0 || len(masked) != gateways*calls {
		t.Errorf("%d rows hold a secret and %d a mask", len(leaks), len(masked))
	}
	db, _ := sql.Open("sqlite", logPath(home))
	defer db.Close()
	var verdict string
	if err := db.QueryRow(`PRAGMA integrity_check`).Scan(&verdict); verdict != "ok" {
		t.Error(verdict, err)
	}
}
