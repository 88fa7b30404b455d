package blackbox

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"mcplug/internal/mcptest"
)

var remote = route{legacy, overStdio, legacy, overHTTP}

// intercept lets a handler take the requests that match, in a fake's place.
func intercept(match func(*http.Request) bool, handler http.HandlerFunc) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if match(r) {
				handler(w, r)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if message(body).Get("jsonrpc").Exists() {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

func stalling(t *testing.T) http.HandlerFunc {
	return func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }
}

func TestOldHTTPServerConnectsWhateverItDoesWithTheProbe(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]http.HandlerFunc{
		"400 and no body": answering(400, ""),
		"404 in HTML":     answering(404, "<h1>Not Found</h1>"),
		"500":             answering(500, "KeyError"),
		"200 and -32601":  answering(200, `{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"Method not found"}}`),
		"202":             answering(202, ""),
		"disconnects":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"hangs":           stalling(t),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			isProbe := func(r *http.Request) bool { return r.Header.Get("Mcp-Method") == "server/discover" }
			echo(t, remote.start(t, setup{server: serverSpec{Middleware: intercept(isProbe, handler)}}).Client, "a_echo", "")
		})
	}
}

func TestHTTPServerOfBothErasIsSpokenToInTheModernOne(t *testing.T) {
	t.Parallel()
	for protocol, want := range map[string]string{"auto": string(modern), "legacy": ""} {
		g := route{legacy, overStdio, mcptest.Dual, overHTTP}.start(t, setup{entry: object{"protocol": protocol}})
		equal(t, "revision under "+protocol, echo(t, g.Client, "a_echo", "").Meta("protocolVersion").Str, want)
	}
}

func TestTypeSSESkipsTheFallback(t *testing.T) {
	t.Parallel()
	var tried atomic.Int32
	g := route{modern, overStdio, legacy, mcptest.SSE}.start(t, setup{entry: object{"type": "sse", "headers": object{"X-Key": "k"}}, server: serverSpec{
		Middleware: intercept(func(r *http.Request) bool {
			return r.Method == http.MethodPost && r.URL.Path == "/mcp" || r.Header.Get("X-Key") != "k"
		}, func(http.ResponseWriter, *http.Request) { tried.Add(1) }),
	}})
	echo(t, g.Client, "a_echo", "")
	equal(t, "streamable posts, or requests without the header", tried.Load(), 0)
}

func TestLostSessionIsRenewedAndTheCallResentOnce(t *testing.T) {
	t.Parallel()
	g := remote.start(t, setup{})
	echo(t, g.Client, "a_echo", "")
	echo(t, g.Client, "a_echo", "")
	equal(t, "handshakes for two calls", len(g.srv.Received("initialize")), 1)

	g.srv.ForgetSessions()
	var calls []*mcptest.Call
	for range 3 {
		calls = append(calls, g.Start("tools/call", callEcho))
	}
	for _, call := range calls {
		contains(t, call.Wait().Text(), `"echo"`)
	}
	equal(t, "handshakes", len(g.srv.Received("initialize")), 2)
	equal(t, "calls", len(g.srv.Received("tools/call")), 5)
	g.srv.SetList("tools/list", tools("new")...) // the GET stream is back too
	g.Await("notifications/tools/list_changed")
}

func TestCallThatMayHaveRunIsNeverResent(t *testing.T) {
	each(t, pairings(overStdio, overHTTP)[:2], func(t *testing.T, r route) {
		g := r.start(t, setup{})
		echo(t, g.Client, "a_echo", "")
		toolError(t, g.Call("a_crash", ""))
		echo(t, g.Client, "a_echo", "")
		equal(t, "calls", len(g.srv.Received("tools/call")), 3)
	})
}

func TestServersHTTPErrorIsAToolError(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	g := remote.start(t, setup{server: serverSpec{Middleware: intercept(func(*http.Request) bool { return down.Load() }, answering(502, "<h1>Bad Gateway</h1>"))}})
	echo(t, g.Client, "a_echo", "")
	down.Store(true)
	toolError(t, g.Call("a_echo", ""), "502")
	down.Store(false)
	echo(t, g.Client, "a_echo", "")
}

func TestBrokenGETStreamLeavesPostsWorking(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]http.HandlerFunc{"400": answering(400, ""), "404": answering(404, ""), "405": answering(405, ""), "HTML": answering(200, "<p>Hello"), "stalls": stalling(t)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var gets atomic.Int32
			g := remote.start(t, setup{server: serverSpec{Middleware: intercept(func(r *http.Request) bool { return r.Method == http.MethodGet && gets.Add(1) > 0 }, handler)}})
			mcptest.Eventually(t, "the GET", func() bool { return gets.Load() > 0 })
			for range 5 {
				echo(t, g.Client, "a_echo", "")
			}
			equal(t, "handshakes", len(g.srv.Received("initialize")), 1)
		})
	}
}

func TestHeadersAreMadeAnewForTheServer(t *testing.T) {
	each(t, []route{{legacy, overHTTP, modern, overHTTP}, {modern, overHTTP, modern, overHTTP}}, func(t *testing.T, r route) {
		g := r.start(t, setup{server: serverSpec{Tools: []string{regionTool}}, entry: object{"headers": object{"X-Key": "ours"}}, client: clientSpec{Header: http.Header{
			"Mcp-Param-Region": {"=?base64?SGVsbG8sIOS4lueVjA==?="}, "Mcp-Param-Size": {"42"}, "Authorization": {"Bearer the-clients"}, "Cookie": {"a=b"},
		}}})
		echo(t, g.Client, "a_query", `{"region":"Hello, 世界","page":{"size":42}}`)
		got := g.srv.Await("tools/call").Header
		for name, want := range map[string]string{
			"Mcp-Name": "query", "Mcp-Param-Region": "=?base64?SGVsbG8sIOS4lueVjA==?=", "Mcp-Param-Size": "42",
			"X-Key": "ours", "Authorization": "", "Cookie": "", "Mcp-Session-Id": "",
		} {
			equal(t, name, got.Get(name), want)
		}
	})
}

func TestHeadersFollowARedirectOnlyWithinTheOrigin(t *testing.T) {
	t.Parallel()
	var leaked atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "" || r.Header.Get("Authorization") != "" {
			leaked.Store(true)
		}
		w.WriteHeader(http.StatusForbidden)
	}))
	defer elsewhere.Close()
	srv := mcptest.Serve(t, serverSpec{Transport: overHTTP, Middleware: intercept(
		func(r *http.Request) bool { return r.URL.Path != "/mcp" },
		func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, map[string]string{"/mcp/near": "/mcp", "/mcp/far": elsewhere.URL}[r.URL.Path], http.StatusTemporaryRedirect)
		},
	)})
	run := func(path string) *mcptest.Plug {
		return homeWith(t, object{"a": object{"url": srv.URL + path, "headers": object{"X-Key": "secret-key", "Authorization": "Bearer secret-token"}}}).Run()
	}
	echo(t, run("/near").Connect(clientSpec{}), "a_echo", "")
	equal(t, "header", srv.Await("tools/call").Header.Get("X-Key"), "secret-key")
	equal(t, "exit status", run("/far").Wait(), 1)
	equal(t, "headers reached another origin", leaked.Load(), false)
}
