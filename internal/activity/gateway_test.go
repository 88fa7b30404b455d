package activity_test

import (
	"database/sql"
	"fmt"
	"path"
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

// rowsAfter calls a server's echo with a note, stops the gateway and returns its rows.
func rowsAfter(t *testing.T, home *mcptest.Home, tool, note string, f activity.Filter) []activity.Record {
	t.Helper()
	plug := home.Run()
	plug.Connect(mcptest.ClientSpec{}).Call(tool, fmt.Sprintf(`{"note":%q}`, note))
	plug.Stop()
	return rowsOf(t, home, f)
}

func rowsOf(t *testing.T, home *mcptest.Home, f activity.Filter) []activity.Record {
	t.Helper()
	reader, err := activity.OpenReader(logPath(home))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	page, err := reader.List(f, activity.Cursor{})
	if err != nil {
		t.Fatal(err)
	}
	return page.Records
}

func TestSecretsThatNoRunningServerUsesAreRedacted(t *testing.T) {
	home := mcptest.NewHome(t, mcptest.Object{"mcpServers": mcptest.Object{
		"a":      mcptest.Serve(t, mcptest.ServerSpec{}).Entry(),
		"off":    mcptest.Object{"adapter": "postgres", "dsn": "postgres://u:hunter-off@db/app", "disabled": true},
		"broken": mcptest.Object{"command": "x", "env": mcptest.Object{"TOKEN": "hunter-broken", "B": "${UNSET_HERE}"}, "optional": true},
	}})
	secrets := []string{"hunter-off", "hunter-broken"}
	for _, args := range [][]string{{"token"}, {"token", "a"}, {"url", "a"}} {
		out, err := home.Command(args...).Output()
		if err != nil {
			t.Fatal(err)
		}
		secrets = append(secrets, path.Base(strings.TrimSpace(string(out))))
	}
	rows := rowsAfter(t, home, "a_echo", strings.Join(secrets, " "), activity.Filter{Server: "a", Bodies: true})
	if len(rows) != 1 || strings.Count(rows[0].Request, "[redacted]") != len(secrets) {
		t.Errorf("got %+v", rows)
	}
}

func TestAServerNamedLikeItsPasswordCanBeFound(t *testing.T) {
	entry := mcptest.Serve(t, mcptest.ServerSpec{}).Entry(mcptest.Object{"env": mcptest.Object{"PGPASSWORD": "postgres"}})
	home := mcptest.NewHome(t, mcptest.Object{"mcpServers": mcptest.Object{"postgres": entry}})
	if rows := rowsAfter(t, home, "postgres_echo", "", activity.Filter{Server: "postgres"}); len(rows) != 1 {
		t.Errorf("got %+v", rows)
	}
}

func TestASubscriptionThatItsClientEndsIsNoError(t *testing.T) {
	home := mcptest.NewHome(t, mcptest.Object{"mcpServers": mcptest.Object{"a": mcptest.Serve(t, mcptest.ServerSpec{}).Entry()}})
	plug := home.Run()
	client := plug.Connect(mcptest.ClientSpec{Era: mcptest.Modern})
	listen := client.Start("subscriptions/listen", `{"notifications":{"toolsListChanged":true}}`)
	client.Call("a_echo", `{}`)
	listen.Cancel()
	client.Call("a_echo", `{}`)
	plug.Stop()
	if rows := rowsOf(t, home, activity.Filter{Text: "subscriptions/listen"}); len(rows) != 1 || rows[0].Status != activity.OK {
		t.Errorf("got %+v", rows)
	}
}
