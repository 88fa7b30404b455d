package console_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"mcplug/internal/activity"
	"mcplug/internal/mcptest"
)

// BenchmarkPages fetches each page of a real console, over 50 servers, 2,000 tools and a million rows.
func BenchmarkPages(b *testing.B) {
	const servers, tools, rows = 50, 2000, 1_000_000
	var definitions []string
	for i := range tools / servers {
		definitions = append(definitions, fmt.Sprintf(`{"name":"tool%d","description":%q,"inputSchema":{"type":"object","properties":{%s"last":{"type":"boolean"}}}}`,
			i, strings.Repeat("Finds the things that match a query. ", 6), strings.Repeat(`"query":{"type":"string","description":"What to look for, in plain words"},`, 4)))
	}
	srv, entries := mcptest.Serve(b, mcptest.ServerSpec{Transport: mcptest.HTTP, Tools: definitions}), object{}
	for i := range servers {
		entries[fmt.Sprint("s", i)] = srv.Entry()
	}
	home := mcptest.NewHome(b, object{"mcpServers": entries, "endpoints": object{"e": object{}}, "server": object{"log": object{"max_mb": 2000}}})
	path := storeOf(home).Shared(activity.FileName)
	for done := 0; done < rows; {
		log := activity.Open(activity.Options{Path: path, Config: home.ConfigPath, MaxMB: 2000})
		for range 20_000 {
			done++
			log.Begin(activity.Event{
				Method: "tools/call", Server: fmt.Sprint("s", done%servers), Tool: fmt.Sprint("tool", done%tools), Client: fmt.Sprint("c", done%4),
				Request: []byte(`{"params":{"name":"s0_tool0","arguments":{"query":"9f3a61c07be2d845"}}}`),
			}).End(activity.Outcome{OK: done%97 != 0, Response: []byte(`{"result":{"content":[{"type":"text","text":"9f3a61c07be2d845"}]}}`)})
		}
		if log.Close(); log.Lost() > 0 {
			b.Fatal("rows were lost")
		}
	}
	// The sums are dearest when the rows are spread out: let every server be busy in each minute of the last day, and each hour of the month.
	db := must(sql.Open("sqlite", path))
	must(db.Exec(`CREATE TEMP TABLE spread AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1440)
		SELECT r.*, i FROM rollups r, n WHERE i * step_ms < 30 * 86400000 GROUP BY step_ms, server_name, i;
		UPDATE spread SET ts_ms = ts_ms - i * step_ms; ALTER TABLE spread DROP i; INSERT OR IGNORE INTO rollups SELECT * FROM spread`))
	must(0, db.Close())
	s := open(b, home)
	s.await("/servers", "50 of 50 running, with 2,000 tools")

	for _, path := range []string{
		"/servers", "/server?name=s7", "/server?name=s7&tab=settings", "/add", "/endpoint?name=e", "/clients", "/approvals",
		"/debugger?server=s7&tool=tool3", "/debugger?q=absent", "/activity", "/activity?since=24h", "/activity?since=30d",
		"/activity?server=s7&outcome=error&since=7d", "/activity?q=absent&since=24h",
	} {
		b.Run(path[1:], func(b *testing.B) {
			for b.Loop() {
				if status, body := s.send(s.request(http.MethodGet, path)); status != http.StatusOK {
					b.Fatal(body)
				}
			}
		})
	}
}
