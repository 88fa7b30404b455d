//go:build unix

package blackbox

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcplug/internal/control"
	"mcplug/internal/mcptest"
)

func TestSaveChangesOnlyWhatChanged(t *testing.T) {
	each(t, append(pairings(overStdio, overStdio)[1:3], plainHTTP, route{modern, overHTTP, modern, overHTTP}), func(t *testing.T, r route) {
		g, b := r.start(t, setup{server: serverSpec{Tools: tools("echo", "hold")}}), mcptest.Serve(t, serverSpec{Tools: tools("echo")})
		g.Listen()
		save := func(servers object, want string) {
			t.Helper()
			g.home.SetConfig(object{"mcpServers": servers})
			mcptest.Eventually(t, "a list_changed that leads to "+want, func() bool {
				g.Await("notifications/tools/list_changed")
				return names(g.Client) == want
			})
		}
		equal(t, "tools", names(g.Client), "a_echo a_hold")
		starts := func() int { return len(g.srv.Received("initialize")) + len(g.srv.Received("server/discover")) }
		first := starts()
		call, held := g.hold(g.Client)

		save(object{"a": g.srv.Entry(), "b": b.Entry()}, "a_echo a_hold b_echo")
		save(object{"a": g.srv.Entry(object{"excludeTools": []string{"echo"}}), "b": b.Entry()}, "a_hold b_echo")
		refused(t, g.Call("a_echo", ""))
		save(object{"a": g.srv.Entry(object{"prefix": "x", "callTimeout": "1h", "policy": object{"deny": []string{"echo"}}}), "b": b.Entry()}, "x_echo x_hold b_echo")
		toolError(t, g.Call("x_echo", ""), "deny rule")
		equal(t, "handshakes of a", starts(), first)

		// A call in flight outlasts even its server's entry.
		save(object{"b": b.Entry()}, "b_echo")
		held.Reply(mcptest.TextResult("done"))
		equal(t, "the call in flight", call.Wait().Text(), "done")
		if held.Process != nil {
			mcptest.Eventually(t, "the removed server to stop", held.Process.Exited)
		}
		equal(t, "children of b", len(b.Processes()), 1)
	})
}

func TestChangedLaunchTakesNewCallsWhileTheOldChildFinishes(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{})
	call, held := g.hold(g.Client)
	g.home.SetConfig(object{"mcpServers": object{"a": g.srv.Entry(object{"env": object{"N": "2"}})}})
	inForce(t, g.home)
	echo(t, g.Client, "a_echo", "")
	contains(t, strings.Join(g.srv.Await("tools/call").Process.Env, " "), "N=2")
	held.Reply(mcptest.TextResult("done"))
	equal(t, "the call in flight", call.Wait().Text(), "done")
	mcptest.Eventually(t, "the old child to stop", held.Process.Exited)
}

func TestEveryWayOfSavingIsFollowed(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{server: serverSpec{Tools: tools("echo")}, entry: object{"prefix": "p0"}})
	path, original := g.home.ConfigPath, fileText(t, g.home.ConfigPath)
	version := func(n int) []byte { return []byte(strings.Replace(original, `"p0"`, fmt.Sprintf(`"p%d"`, n), 1)) }
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	serves := func(n int) {
		t.Helper()
		inForce(t, g.home)
		echo(t, g.Client, fmt.Sprintf("p%d_echo", n), "")
	}
	brokenBy := func(n int, reason string) {
		t.Helper()
		awaitGateway(t, g.home, reason, func(g control.Running) bool { return strings.Contains(g.ConfigError, reason) })
		contains(t, command(t, g.home, 0, "status"), "last good one", reason)
		echo(t, g.Client, fmt.Sprintf("p%d_echo", n), "")
	}
	serves(0)

	// By rename, twice, since a watch on the file would be lost after one.
	for n := 1; n <= 2; n++ {
		must(os.WriteFile(path+"~", version(n), 0o600))
		must(os.Rename(path+"~", path))
		serves(n)
	}
	must(os.WriteFile(path, version(3)[:len(original)/2], 0o600))
	brokenBy(2, "mcplug.cfg.json:")
	must(os.WriteFile(path, nil, 0o600))
	brokenBy(2, "is empty")
	must(os.Remove(path))
	brokenBy(2, "does not exist")
	must(os.WriteFile(path, []byte(strings.Replace(string(version(3)), `"prefix"`, `"excludeTool": [], "prefix"`, 1)), 0o600))
	brokenBy(2, "excludeTools")

	// Through a link, whose target then changes.
	must(os.WriteFile(path+".real", version(3), 0o600))
	must(os.Remove(path))
	must(os.Symlink(path+".real", path))
	serves(3)
	must(os.WriteFile(path+".real", version(4), 0o600))
	serves(4)

	// With the size and time of the last save, which only SIGHUP shows.
	longAgo := time.Now().Add(-time.Hour)
	for n := 5; n <= 6; n++ {
		must(os.WriteFile(path, version(n), 0o600))
		must(os.Chtimes(path, longAgo, longAgo))
		must(g.plug.Signal(syscall.SIGHUP))
		serves(n)
	}
	equal(t, "children", len(g.srv.Processes()), 1)
	lacks(t, command(t, g.home, 0, "status"), "last good one")
}

func TestChangedServerKeyNeedsARestart(t *testing.T) {
	t.Parallel()
	g := plainHTTP.start(t, setup{})
	g.home.SetConfig(object{"server": object{"path": "/other", "max_tool_name": 20}, "mcpServers": object{"b": g.srv.Entry()}})
	equal(t, "keys", fmt.Sprint(inForce(t, g.home).NeedsRestart), "[server.max_tool_name server.path]")
	contains(t, command(t, g.home, 0, "status"), "Restart this gateway", "server.path")
	contains(t, command(t, g.home, 0, "doctor"), "has not applied", "listens on")
	contains(t, g.plug.Stderr(), "restart plug to apply")
	echo(t, g.Client, "b_echo", "")

	g.home.SetConfig(object{"mcpServers": object{"b": g.srv.Entry()}})
	equal(t, "keys once it is undone", len(inForce(t, g.home).NeedsRestart), 0)
}

func TestServerThatFailsAfterASaveDoesNotEndTheGateway(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{})
	g.home.SetConfig(object{"mcpServers": object{"a": g.srv.Entry(), "bad": object{"command": "no-such-program"}}})
	awaitGateway(t, g.home, "the failure", func(g control.Running) bool { return len(g.Servers) == 2 && g.Servers[1].Error != "" })
	contains(t, command(t, g.home, 1, "doctor"), `server "bad" is down`)
	echo(t, g.Client, "a_echo", "")
}

func TestDoctorFindsAPortThatIsTaken(t *testing.T) {
	t.Parallel()
	g := plainHTTP.start(t, setup{})
	addr := strings.TrimSuffix(strings.TrimPrefix(g.home.URL, "http://"), "/mcp")
	other := mcptest.NewHome(t, object{"server": object{"transport": "http", "addr": addr}})
	contains(t, command(t, other, 1, "doctor"), "address already in use", "change server.addr")
}
