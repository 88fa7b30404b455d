//go:build e2e && unix

package builtin_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcplug/internal/cli"
	"mcplug/internal/e2e/dbserver"
	"mcplug/internal/e2e/sshserver"
	"mcplug/internal/mcptest"
)

func TestMain(m *testing.M) { mcptest.Reexec(cli.Main); m.Run() }

// TestPostgresThroughTheGateway takes a tunnelled database from `plug add` to the activity log.
func TestPostgresThroughTheGateway(t *testing.T) {
	dsn, bastion := dbserver.Postgres(t), sshserver.Start(t)
	home := mcptest.NewHome(t, mcptest.Object{})
	home.Env = append(home.Env, bastion.Path())
	holds := func(what, text, want string) {
		t.Helper()
		if !strings.Contains(text, want) || strings.Contains(text, dbserver.Password) {
			t.Fatalf("%s: got %s\nwant %q, and no password", what, text, want)
		}
	}
	plug := func(want string, args ...string) {
		t.Helper()
		out, _ := home.Command(args...).CombinedOutput()
		holds(args[0], string(out), want)
	}
	read := func(path string) string {
		data, _ := os.ReadFile(path)
		return string(data)
	}

	plug("stored the secret", "add", "prod", dsn, "-ssh", sshserver.Proxied)
	plug("prod_describe_table", "ls")
	plug("Not run", "call", "prod_query", `{"sql":"CREATE TABLE t (id int)"}`)
	added := read(home.ConfigPath)
	holds("the config", added, "${keyring:")
	const rules = `"policy": {"allow": ["CREATE TABLE t *", "INSERT INTO t *"], "deny": ["*pg_authid*"]}, `
	home.WriteConfig(strings.Replace(added, `"adapter"`, rules+`"adapter"`, 1))

	gateway := home.Run()
	client := gateway.Connect(mcptest.ClientSpec{})
	for _, step := range [][2]string{
		{"CREATE TABLE t (id int)", "{}"},
		{"INSERT INTO t VALUES (1)", `"rowsAffected":1`},
		{"INSERT INTO t VALUES (2); DELETE FROM t", "Not run"},
		{"SELECT * FROM pg_authid", "deny rule"},
		{"SELECT * FROM t", `"rows":[[1]]`},
	} {
		holds(step[0], client.Call("prod_query", `{"sql":"`+step[0]+`"}`).Text(), step[1])
	}
	processes, _ := exec.Command("ps", "-eww", "-o", "args").Output()
	holds("the process list", string(processes), "-W 127.0.0.1:")
	gateway.Stop()
	holds("stderr", gateway.Stderr(), "")
	for _, verdict := range []string{"allowed", "denied", "unasked"} {
		plug(`"`+verdict+`"`, "log", "-json")
	}
	logs, _ := filepath.Glob(filepath.Join(home.Dir, "*", "logs.sqlite*"))
	var stored string
	for _, path := range logs {
		stored += read(path)
	}
	holds("the log's files", stored, "pg_authid")

	plug("stored the secret", "add", "typo", strings.Replace(dsn, "@", "x@", 1))
	plug("password authentication failed", "ls")
}
