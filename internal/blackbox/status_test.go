package blackbox

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcplug/internal/control"
	"mcplug/internal/mcptest"
	"mcplug/internal/state"
	"mcplug/internal/textfile"
)

// command runs a command to its end, checks its exit status, and returns all that it printed.
func command(t *testing.T, home *mcptest.Home, status int, args ...string) string {
	t.Helper()
	stdout, stderr, got := printed(home, args...)
	equal(t, "the exit status of "+strings.Join(args, " "), got, status)
	return stdout + "\n" + stderr
}

// reported returns what a command prints with -json.
func reported(t *testing.T, home *mcptest.Home, args ...string) message {
	t.Helper()
	out, err := home.Command(append(args, "-json")...).Output()
	if err != nil || !json.Valid(out) {
		t.Fatalf("plug %s: %v: %s", args, err, out)
	}
	return message(out)
}

func storeOf(t *testing.T, home *mcptest.Home) *state.Store {
	t.Helper()
	store, err := state.OpenAt(filepath.Join(home.Dir, "state"), home.ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func gateways(t *testing.T, home *mcptest.Home) []control.Running {
	t.Helper()
	all, err := control.Statuses(context.Background(), storeOf(t, home))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// awaitGateway waits until the home has one gateway, of which ready holds.
func awaitGateway(t *testing.T, home *mcptest.Home, what string, ready func(control.Running) bool) (g control.Running) {
	t.Helper()
	mcptest.Eventually(t, what, func() bool {
		all := gateways(t, home)
		if len(all) == 1 {
			g = all[0]
		}
		return len(all) == 1 && ready(g)
	})
	return g
}

// inForce waits until the home's gateway runs on the file as it now is.
func inForce(t *testing.T, home *mcptest.Home) control.Running {
	t.Helper()
	revision := textfile.Revision([]byte(fileText(t, home.ConfigPath)))
	return awaitGateway(t, home, "the reload", func(g control.Running) bool { return g.ConfigRevision == revision && g.ConfigError == "" })
}

func sharing(g control.Running) bool { return g.Socket != "" }

// runShared starts a gateway on the home's socket.
func runShared(t *testing.T, home *mcptest.Home, args ...string) *mcptest.Plug {
	t.Helper()
	p := home.Run(append([]string{"-transport", "unix"}, args...)...)
	awaitGateway(t, home, "the socket", func(g control.Running) bool { return g.PID == p.Pid && sharing(g) })
	return p
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func eachEra(t *testing.T, test func(*testing.T, mcptest.Era)) {
	t.Parallel()
	for _, era := range []mcptest.Era{legacy, modern} {
		t.Run(string(era), func(t *testing.T) {
			t.Parallel()
			test(t, era)
		})
	}
}

func TestStatusShowsEveryGateway(t *testing.T) {
	t.Parallel()
	srv := mcptest.Serve(t, serverSpec{})
	home := homeWith(t, object{"a": srv.Entry(), "gone": object{"command": "no-such-program", "optional": true}})
	contains(t, command(t, home, 0, "status"), "No gateway is running", "plug -transport http")
	equal(t, "gateways", reported(t, home, "status").Get("gateways").Raw, "[]")

	web, own := home.RunHTTP(), home.Run()
	echo(t, own.Connect(clientSpec{}), "a_echo", "")
	echo(t, mcptest.Dial(t, home.URL, clientSpec{Era: modern}), "a_echo", "")
	mcptest.Eventually(t, "both gateways", func() bool { all := gateways(t, home); return len(all) == 2 && sharing(all[0]) })
	contains(t, command(t, home, 0, "status"), "2 gateways", "(http)", "(stdio)", home.URL, "mcp.sock", "running", `"no-such-program" not found`, "mcptest", string(modern))
	status := reported(t, home, "status")
	equal(t, "the first gateway", int(status.Get("gateways.0.pid").Int()), web.Pid)
	equal(t, "its client's revision", status.Get("gateways.0.clients.0.revision").Str, string(modern))
	equal(t, "the second's tools", status.Get("gateways.1.servers.0.tool_count").Int(), 5)

	_ = web.Kill()
	web.Wait()
	contains(t, command(t, home, 0, "status"), "1 gateway on")
	left, _ := filepath.Glob(storeOf(t, home).Path("*.ctl"))
	equal(t, "control sockets", len(left), 1)
}

func TestRestartReachesEveryGatewayAndReportsTheOutcome(t *testing.T) {
	t.Parallel()
	srv, other := mcptest.Serve(t, serverSpec{}), mcptest.Serve(t, serverSpec{})
	key := filepath.Join(t.TempDir(), "key")
	_ = os.WriteFile(key, []byte("first-value"), 0o600)
	home := homeWith(t, object{"files": srv.Entry(object{"env": object{"KEY": "${file:" + key + "}"}}), "b": other.Entry()})
	contains(t, command(t, home, 1, "restart", "files"), "no gateway is running")

	c := home.Run().Connect(clientSpec{})
	echo(t, home.Run().Connect(clientSpec{}), "files_echo", "")
	echo(t, c, "files_echo", "")
	mcptest.Eventually(t, "both gateways", func() bool { return len(gateways(t, home)) == 2 && len(other.Processes()) == 2 })
	_ = os.WriteFile(key, []byte("second-value"), 0o600)
	equal(t, "restarts reported", strings.Count(command(t, home, 0, "restart", "files"), "files restarted"), 2)
	equal(t, "children", len(srv.Processes()), 4)
	contains(t, strings.Join(srv.Processes()[3].Env, " "), "KEY=second-value")
	equal(t, "the other server's children", len(other.Processes()), 2)
	contains(t, command(t, home, 1, "restart", "fils"), `did you mean "files"`)

	_ = os.Remove(key)
	contains(t, command(t, home, 1, "restart", "files"), "did not come back", "env.KEY")
	echo(t, c, "b_echo", "")
}

func privateURL(t *testing.T, home *mcptest.Home, endpoint string) string {
	t.Helper()
	url, _, _ := strings.Cut(command(t, home, 0, "url", endpoint), "\n")
	return url
}
