package blackbox

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/mcptest"
)

const (
	callEcho   = `{"name":"a_echo"}`
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`
	regionTool = `{"name":"query","inputSchema":{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"},"page":{"type":"object","properties":{"size":{"type":"integer","x-mcp-header":"Size"}}}}}}`
)

// send makes a request outside any client, and follows no redirect.
func send(t *testing.T, method, url, body string, header http.Header) int {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	maps.Copy(req.Header, header)
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	return resp.StatusCode
}

func TestHostAndOriginAreChecked(t *testing.T) {
	t.Parallel()
	g := plainHTTP.start(t, setup{settings: object{"public_url": "https://tunnel.example", "auth": object{"mode": "none"}}})
	for _, c := range []struct {
		header http.Header
		status int
	}{
		{http.Header{"Host": {"tunnel.example"}}, 200},
		{http.Header{"Host": {"tunnel.example"}, "Origin": {"https://tunnel.example"}}, 200},
		{http.Header{"Host": {"localhost:8080"}}, 200},
		{http.Header{"Origin": {strings.TrimSuffix(g.home.URL, "/mcp")}}, 200},
		{http.Header{"Host": {"foreign.example"}}, 403},
		{http.Header{"Host": {"localhost.foreign.example"}}, 403},
		{http.Header{"Host": {"foreign.example"}, "Origin": {"http://foreign.example"}}, 403},
		{http.Header{"Origin": {"https://foreign.example"}}, 403},
		{http.Header{"Origin": {"null"}}, 403},
	} {
		equal(t, c.header.Get("Host")+" from "+c.header.Get("Origin"), g.Post(g.Frame("1", "tools/call", callEcho), c.header).Status, c.status)
	}
	equal(t, "calls", len(g.srv.Received("tools/call")), 4)
}

func TestLooseClientsAreServed(t *testing.T) {
	each(t, []route{plainHTTP, {modern, overHTTP, legacy, overStdio}}, func(t *testing.T, r route) {
		g := r.start(t, setup{server: serverSpec{Handle: func(r *mcptest.Request) bool {
			if r.Method() == "tools/call" {
				r.Progress(1)
			}
			return false
		}}})
		equal(t, "a trailing slash", send(t, "POST", g.home.URL+"/", initialize, nil), 200)
		echo(t, mcptest.Dial(t, g.home.URL+"/", clientSpec{Era: r.client}), "a_echo", "")
		for _, accept := range [][]string{{"*/*"}, {"application/json"}, {"text/event-stream"}, nil} {
			reply := g.Post(g.Frame("1", "tools/call", `{"name":"a_echo","_meta":{"progressToken":1}}`), http.Header{"Accept": accept})
			contains(t, reply.Message().Text(), `"echo"`)
			if slices.Contains(accept, "application/json") {
				contains(t, reply.Header.Get("Content-Type"), "application/json")
			}
		}
	})
}

func TestHTTPStatuses(t *testing.T) {
	t.Parallel()
	g := plainHTTP.start(t, setup{})
	equal(t, "a notification", g.Post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`, nil).Status, 202)
	equal(t, "broken JSON", g.Post(`{"jsonrpc":`, nil).Status, 400)
	equal(t, "an unknown method, which is not a lost session", g.Post(g.Frame("1", "tools/unknown", ""), nil).Status, 200)
	equal(t, "an unknown session", g.Post(g.Frame("1", "tools/list", ""), http.Header{"Mcp-Session-Id": {g.Session[1:] + "A"}}).Status, 404)
	equal(t, "an unknown revision", g.Post(g.Frame("1", "tools/list", ""), http.Header{"Mcp-Protocol-Version": {"1999-01-01"}}).Status, 400)
	equal(t, "PUT", send(t, "PUT", g.home.URL, "", nil), 405)
	equal(t, "another path", send(t, "POST", g.home.URL+"x", initialize, nil), 404)
	equal(t, "DELETE", send(t, "DELETE", g.home.URL, "", http.Header{"Mcp-Session-Id": {g.Session}})/100, 2)
	equal(t, "the child ended with the session", g.srv.Processes()[0].Exited(), false)
}

func TestModernRequestsAreValidated(t *testing.T) {
	each(t, pairings(overHTTP, overStdio)[2:], func(t *testing.T, r route) {
		g := r.start(t, setup{server: serverSpec{Tools: []string{regionTool}}})
		query := func(arguments string) string {
			return g.Frame("1", "tools/call", `{"name":"a_query","arguments":`+arguments+`}`)
		}
		served := 0
		for name, c := range map[string]struct {
			body         string
			header       http.Header
			status, code int
		}{
			"no parameters":         {query(`{"region":null}`), nil, 200, 0},
			"parameters":            {query(`{"region":"eu","page":{"size":42}}`), http.Header{"Mcp-Param-Region": {"eu"}, "Mcp-Param-Size": {"42"}}, 200, 0},
			"encoded values":        {query(`{"region":" padded "}`), http.Header{"Mcp-Param-Region": {"=?base64?IHBhZGRlZCA=?="}, "Mcp-Name": {"=?base64?YV9xdWVyeQ==?="}}, 200, 0},
			"another parameter":     {query(`{"region":"eu"}`), http.Header{"Mcp-Param-Region": {"us"}}, 400, -32020},
			"no parameter header":   {query(`{"region":"eu"}`), nil, 400, -32020},
			"a header and no value": {query(`{}`), http.Header{"Mcp-Param-Region": {"eu"}}, 400, -32020},
			"broken base64":         {query(`{"region":"eu"}`), http.Header{"Mcp-Param-Region": {"=?base64?!?="}}, 400, -32020},
			"another method":        {query(`{}`), http.Header{"Mcp-Method": {"tools/list"}}, 400, -32020},
			"no method":             {query(`{}`), http.Header{"Mcp-Method": nil}, 400, -32020},
			"another name":          {query(`{}`), http.Header{"Mcp-Name": {"query"}}, 400, -32020},
			"no name":               {query(`{}`), http.Header{"Mcp-Name": nil}, 400, -32020},
			"another revision":      {query(`{}`), http.Header{"Mcp-Protocol-Version": {string(legacy)}}, 400, -32020},
			"no revision":           {query(`{}`), http.Header{"Mcp-Protocol-Version": nil}, 400, -32020},
			"an unknown revision":   {strings.Replace(query(`{}`), string(modern), "2099-01-01", 1), nil, 400, -32022},
			"no capabilities":       {strings.Replace(query(`{}`), "clientCapabilities", "other", 1), nil, 400, -32602},
			"an unknown method":     {g.Frame("1", "tools/unknown", ""), nil, 404, -32601},
			"a legacy method":       {g.Frame("1", "logging/setLevel", `{"level":"info"}`), nil, 404, -32601},
		} {
			reply := g.Post(c.body, c.header)
			equal(t, name, [2]int{reply.Status, reply.Message().Code()}, [2]int{c.status, c.code})
			equal(t, "session for "+name, reply.Header.Get("Mcp-Session-Id"), "")
			if c.status == 200 {
				served++
			}
		}
		equal(t, "calls", len(g.srv.Received("tools/call")), served)
	})
}

func TestDisconnectCancelsOnlyAModernCall(t *testing.T) {
	t.Parallel()
	g := plainHTTP.start(t, setup{})
	oldCall, oldHeld := g.hold(g.Client)
	newCall, newHeld := g.hold(mcptest.Dial(t, g.home.URL, clientSpec{Era: modern}))
	oldCall.Disconnect()
	newCall.Disconnect()
	mcptest.Eventually(t, "the modern call's cancellation", newHeld.Cancelled)
	echo(t, g.Client, "a_echo", "")
	equal(t, "the legacy call is cancelled", oldHeld.Cancelled(), false)
}

func TestSessionSurvivesARestart(t *testing.T) {
	each(t, pairings(overHTTP, overStdio)[:2], func(t *testing.T, r route) {
		g := r.start(t, setup{client: willing})
		g.plug.Stop()
		g.home.RunHTTP()
		equal(t, "elicited, as its handshake allowed", g.Call("a_ask", elicit).Text(), elicited)

		stranger := r.start(t, setup{})
		equal(t, "the session at another gateway", stranger.Post(g.Frame("1", "tools/list", ""), http.Header{"Mcp-Session-Id": {g.Session}}).Status, 404)
	})
}

func TestBearerAuth(t *testing.T) {
	t.Parallel()
	const token = "correct-horse-battery-staple"
	g := plainHTTP.start(t, setup{
		settings: object{"auth": object{"mode": "bearer", "token_env": "PLUG_TOKEN"}},
		env:      []string{"PLUG_TOKEN=" + token},
		client:   clientSpec{Header: http.Header{"Authorization": {"Bearer " + token}}},
	})
	for _, wrong := range [][]string{nil, {"Bearer "}, {"Bearer wrong"}, {"Bearer " + token[:10]}, {"Bearer " + token + "x"}, {"Basic " + token}} {
		reply := g.Post(g.Frame("1", "tools/call", callEcho), http.Header{"Authorization": wrong})
		equal(t, "status with a session but "+strings.Join(wrong, ""), reply.Status, 401)
		contains(t, reply.Header.Get("WWW-Authenticate"), "Bearer")
	}
	equal(t, "GET", send(t, "GET", g.home.URL, "", http.Header{"Mcp-Session-Id": {g.Session}}), 401)
	equal(t, "calls", len(g.srv.Received("tools/call")), 0)
	lacks(t, echo(t, g.Client, "a_echo", ""), token)
	g.plug.Stop()
	lacks(t, g.plug.Stderr(), token)

	g.home.Env = append(g.home.Env, "PLUG_TOKEN=")
	empty := g.home.Run("-transport", "http")
	equal(t, "exit status with an empty token", empty.Wait(), 1)
	contains(t, empty.Stderr(), "PLUG_TOKEN")
}

func TestPublicGatewayGetsAGeneratedToken(t *testing.T) {
	t.Parallel()
	home := mcptest.NewHome(t, object{"server": object{"public_url": "https://tunnel.example"}})
	home.RunHTTP()
	equal(t, "status with no token", send(t, "POST", home.URL, initialize, nil), 401)
	token := home.Run("token")
	equal(t, "exit status of plug token", token.Wait(), 0)
	equal(t, "status", send(t, "POST", home.URL, initialize, http.Header{"Authorization": {"Bearer " + strings.Join(token.Stdout(), "")}}), 200)
}
