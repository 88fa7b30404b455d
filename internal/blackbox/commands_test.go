package blackbox

import (
	"io"
	"strings"
	"testing"

	"mcplug/internal/mcptest"
)

// printed runs a command to its end.
func printed(home *mcptest.Home, args ...string) (stdout, stderr string, status int) {
	p := home.Run(args...)
	p.Stdin.Close()
	status = p.Wait()
	return strings.Join(p.Stdout(), "\n"), p.Stderr(), status
}

func TestLsDescribesEachServer(t *testing.T) {
	t.Parallel()
	srv := mcptest.Serve(t, serverSpec{Era: modern, Tools: []string{
		`{"name":"read","description":"Reads \u001b[2Jit.\nAt length.","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`,
		mcptest.Tool("write"), mcptest.Tool("drop"), mcptest.Tool("secret"),
		`{"name":"job","inputSchema":{"type":"object"},"execution":{"taskSupport":"required"}}`,
	}})
	servers := object{
		"a":     srv.Entry(object{"lazy": true, "excludeTools": []string{"secret"}, "policy": object{"readOnly": true, "deny": []string{"drop", "typo"}}}),
		"spare": object{"command": "no-such-program", "optional": true},
		"off":   object{"command": "x", "disabled": true},
	}
	home := homeWith(t, servers)
	out, _, status := printed(home, "ls")
	equal(t, "status", status, 0)
	contains(t, strings.Join(strings.Fields(out), " "), "a: running, protocol 2026-07-28", `a_read runs Reads \x1b[2Jit. a_write asks`, "a_drop refused",
		"filtered out: secret", "hidden: job", `"typo" matches no tool`, "spare: failed", "no-such-program", "off: disabled", "1 of 2 servers running, 3 tools")
	lacks(t, out, "\x1b", "At length")

	out, _, _ = printed(home, "ls", "-json", "-endpoint", "a")
	equal(t, "servers", message(out).Get("servers.#").Int(), 1)
	equal(t, "a name at the server's own endpoint", message(out).Get("servers.0.tools.0.name").Str, "read")
	equal(t, "probes, whatever the cache", len(srv.Processes()), 2)

	servers["spare"] = object{"command": "no-such-program"}
	home.SetConfig(object{"mcpServers": servers})
	out, _, status = printed(home, "ls")
	equal(t, "status with a required server down", status, 1)
	contains(t, out, "a_read", `"optional": true`)
}

func TestCallRunsOneToolOnItsServerAlone(t *testing.T) {
	t.Parallel()
	srv, other := mcptest.Serve(t, serverSpec{}), mcptest.Serve(t, serverSpec{})
	home := homeWith(t, object{"a": srv.Entry(), "b": other.Entry(), "broken": object{"command": "no-such-program"}})
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"a_echo", `{"n": 9007199254740993}`}, 0, `"arguments":{"n": 9007199254740993}`},
		{[]string{"echo", "-endpoint", "a"}, 0, `"arguments":{}`},
		{[]string{"-json", "a_raw", `{"result":{"content":[],"n":9007199254740993}}`}, 0, `"n": 9007199254740993`},
		{[]string{"a_raw", `{"result":{"content":[{"type":"image","mimeType":"image/png","data":"AA=="}]}}`}, 0, "[image image/png"},
		{[]string{"a_raw", `{"result":{"content":[{"type":"text","text":"no such row"}],"isError":true}}`}, 1, "no such row"},
		{[]string{"a_crash"}, 1, "status 3"},
		{[]string{"a_missing"}, 1, "plug ls"},
		{[]string{"broken_tool"}, 1, "no-such-program"},
		{[]string{"a_echo", "{n: 1}"}, 2, "one JSON object"},
	} {
		out, log, status := printed(home, append([]string{"call"}, c.args...)...)
		equal(t, "status of "+strings.Join(c.args, " "), status, c.status)
		contains(t, out+log, c.want)
	}
	equal(t, "starts of another server", len(other.Processes()), 0)
}

func TestPipedRequestsAreAnsweredInOrder(t *testing.T) {
	t.Parallel()
	onStart, open := gate(t)
	srv := mcptest.Serve(t, serverSpec{OnStart: onStart})
	p := homeWith(t, object{"a": srv.Entry()}).Run()
	for _, id := range []string{"1", "2", "3"} {
		_, _ = io.WriteString(p.Stdin, `{"jsonrpc":"2.0","id":`+id+`,"method":"tools/call","params":{"name":"a_echo"}}`+"\r\n")
	}
	p.Stdin.Close()
	open()
	equal(t, "status", p.Wait(), 0)
	var ids []string
	for _, line := range p.Stdout() {
		contains(t, message(line).Text(), "tools/call")
		ids = append(ids, message(line).Get("id").Raw)
	}
	equal(t, "answers", strings.Join(ids, " "), "1 2 3")
}
