//go:build e2e && unix

package sqldb_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"mcplug/internal/adapter/sqldb/postgres"
	"mcplug/internal/config"
	"mcplug/internal/e2e"
	"mcplug/internal/e2e/dbserver"
	"mcplug/internal/mcptest"
)

const (
	benchTable = `CREATE TABLE people AS
		SELECT n AS id, 'Person ' || n AS name, 'person' || n || '@example.com' AS email, (n * 1.37)::numeric(12, 2) AS balance,
			n % 2 = 0 AS active, timestamptz '2024-01-01' + n * interval '1 minute' AS joined
		FROM generate_series(1, 100000) n;
		ALTER TABLE people ADD PRIMARY KEY (id); ANALYZE people`

	// dbhubConfig gives it the same duties as ours: read-only, and capped.
	dbhubConfig = "[[sources]]\nid = \"db\"\ndsn = %q\n\n[[tools]]\nname = \"execute_sql\"\nsource = \"db\"\nreadonly = true\nmax_rows = 1000\n"

	warmUp = 300
)

// BenchmarkPostgres times one query from a stdio client, through the plug binary
// with its default settings and through npm's @bytebase/dbhub, on one database.
func BenchmarkPostgres(b *testing.B) {
	e := &engine{dialect: postgres.Dialect, dsn: dbserver.Postgres(b)}
	succeeds(b, e.open(b, config.Full).Call("query", args{"sql": benchTable}))

	dir := b.TempDir()
	binary, toml := filepath.Join(dir, "plug"), filepath.Join(dir, "dbhub.toml")
	if out, err := exec.Command("go", "build", "-o", binary, "mcplug/cmd/plug").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	equal(b, os.WriteFile(toml, fmt.Appendf(nil, dbhubConfig, e.dsn), 0o600), nil)
	home := mcptest.NewHome(b, mcptest.Object{"mcpServers": mcptest.Object{"db": mcptest.Object{"adapter": "postgres", "dsn": e.dsn}}})
	dbhub := e2e.NodeModules(b, "@bytebase", "dbhub", "dist", "index.js")

	for _, query := range []struct{ name, sql, last string }{
		{"rows=1", "SELECT * FROM people WHERE id = 4242", "person4242@"},
		{"rows=1000", "SELECT * FROM people WHERE id <= 1000 ORDER BY id", "person1000@"},
	} {
		for _, server := range []struct {
			name, tool string
			command    []string
		}{
			{"plug", "db_query", []string{binary, "-config", home.ConfigPath}},
			{"dbhub", "execute_sql", []string{"node", dbhub, "--transport", "stdio", "--config", toml}},
		} {
			b.Run(query.name+"/server="+server.name, func(b *testing.B) {
				cmd := exec.Command(server.command[0], server.command[1:]...)
				cmd.Env, cmd.Dir = home.Env, dir
				call := stdioClient(b, cmd)
				params := fmt.Sprintf(`{"name":%q,"arguments":{"sql":%q}}`, server.tool, query.sql)
				timed := func() time.Duration {
					start := time.Now()
					answer := call("tools/call", params)
					took := time.Since(start)
					if !bytes.Contains(answer, []byte(query.last)) {
						b.Fatalf("%.500s", answer)
					}
					return took
				}
				for range warmUp {
					timed()
				}
				var times []time.Duration
				for b.Loop() {
					times = append(times, timed())
				}
				slices.Sort(times)
				b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
			})
		}
	}
}

// stdioClient starts a server and shakes hands. Its calls parse nothing, so
// that the time is the server's.
func stdioClient(b *testing.B, cmd *exec.Cmd) (call func(method, params string) []byte) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if _ = cmd.Wait(); b.Failed() {
			b.Log(&stderr)
		}
	})
	lines, id := bufio.NewReaderSize(stdout, 8<<20), 0
	call = func(method, params string) []byte {
		id++
		fmt.Fprintf(stdin, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		for {
			line, err := lines.ReadSlice('\n')
			if err != nil {
				b.Fatal(err)
			}
			if !bytes.Contains(line[:min(len(line), 64)], []byte(`"method":"notifications/`)) {
				return line
			}
		}
	}
	call("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	_, _ = io.WriteString(stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
	call("tools/list", `{}`)
	return call
}

// BenchmarkAdapter times the adapter's share of that: the verdict and the call.
func BenchmarkAdapter(b *testing.B) {
	e := &engine{dialect: postgres.Dialect, dsn: dbserver.Postgres(b)}
	c := e.open(b, config.Full)
	succeeds(b, c.Call("query", args{"sql": benchTable}))
	for _, query := range [][2]string{{"rows=1", "WHERE id = 4242"}, {"rows=1000", "WHERE id <= 1000 ORDER BY id"}, {"rows=cut", ""}} {
		b.Run(query[0], func(b *testing.B) {
			arguments := marshal(b, args{"sql": "SELECT * FROM people " + query[1]})
			b.ReportAllocs()
			for b.Loop() {
				_, err := c.Instance.Judge("query", arguments)
				equal(b, err, nil)
				succeeds(b, c.Call("query", string(arguments)))
			}
		})
	}
}
