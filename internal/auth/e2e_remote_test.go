//go:build e2e

package auth_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"mcplug/internal/e2e/oidcprovider"
	"mcplug/internal/mcptest"
	"mcplug/internal/tunnel/ngroktest"
)

// A remote is plug behind the ngrok stand-in, serving "web" over HTTP and "files" over stdio.
type remote struct {
	t     *testing.T
	ngrok *ngroktest.Service
	home  *mcptest.Home
	plug  *mcptest.Plug
	web   *mcptest.Server
	url   string
}

func newRemote(t *testing.T) *remote {
	r := &remote{t: t, ngrok: ngroktest.Start(t)}
	r.url = r.ngrok.URL + "/mcp"
	echo := []string{mcptest.Tool("echo")}
	r.web = mcptest.Serve(t, mcptest.ServerSpec{Transport: mcptest.HTTP, Tools: echo})
	r.home = mcptest.NewHome(t, mcptest.Object{
		"server":     mcptest.Object{"transport": "http_ngrok"},
		"mcpServers": mcptest.Object{"web": r.web.Entry(), "files": mcptest.Serve(t, mcptest.ServerSpec{Tools: echo}).Entry()},
	})
	r.home.Env = append(r.home.Env, r.ngrok.Env()...)
	return r
}

func (r *remote) start() {
	r.t.Helper()
	r.plug = r.home.Run()
	mcptest.Eventually(r.t, "plug to print its public URL", func() bool { return strings.Contains(r.output(), r.url) })
}

func (r *remote) output() string { return strings.Join(r.plug.Stdout(), "\n") + r.plug.Stderr() }

// status is that of a GET through the tunnel, or 0 if there is no answer.
func (r *remote) status(url, token string) int {
	req, _ := http.NewRequest(http.MethodGet, url, nil)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := r.ngrok.Client.Do(req)
	if err != nil {
		return 0
	}
	resp.Body.Close()
	return resp.StatusCode
}

func wantEcho(t *testing.T, when string, answer mcptest.Message) mcptest.Message {
	t.Helper()
	if !strings.Contains(answer.Text(), `"word":"hello"`) {
		t.Fatalf("%s: %s", when, answer)
	}
	return answer
}

func wantSignIn(t *testing.T, when string, answer mcptest.Message) string {
	t.Helper()
	if !answer.Get("authorize").Exists() {
		t.Fatalf("%s, the client was not sent to sign in: %s", when, answer)
	}
	return answer.Get("authorize").Str
}

func TestSignInThroughTheTunnel(t *testing.T) {
	r := newRemote(t)
	r.start()
	sdk, b, token := startSDK(t, r.url, r.ngrok.CAFile), startBrowser(t), plug(t, r.home, "token")

	b.do(chromedp.Navigate(wantSignIn(t, "at first", sdk("call web_echo"))))
	if b.enter("mistyped"); !strings.Contains(b.text(), "not the right token") {
		t.Fatalf("after a wrong token: %s", b.text())
	}
	sdk("finish " + b.enter(token))
	first := wantEcho(t, "signed in", sdk("call web_echo"))

	sdk("spoil")
	refreshed := wantEcho(t, "after a 401", sdk("call web_echo"))
	if refreshed.Get("tokens.refresh_token").Str == first.Get("tokens.refresh_token").Str {
		t.Error("the refresh token was not rotated")
	}

	r.ngrok.Drop()
	mcptest.Eventually(t, "the tunnel to come back", func() bool { return r.status(r.ngrok.URL+"/healthz", "") == http.StatusOK })
	wantEcho(t, "after a drop", sdk("call web_echo"))

	if status := r.plug.Stop(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	written := r.output()
	// Until then the stand-in holds the client's idle connections, which lead nowhere.
	mcptest.Eventually(t, "the old session to end", func() bool { return r.ngrok.Sessions() == 0 })
	r.start()
	wantEcho(t, "after a restart", sdk("call web_echo"))

	grants := gjson.Parse(plug(t, r.home, "grants", "-json"))
	if grants.Get("#.client").Raw != `["SDK client"]` || !strings.Contains(plug(t, r.home, "grants"), grants.Get("0.id").Str) {
		t.Fatalf("grants = %s", grants)
	}
	plug(t, r.home, "grants", "revoke", grants.Get("0.id").Str)
	wantSignIn(t, "after the revocation", sdk("call web_echo"))

	r.plug.Stop()
	for _, call := range r.web.Received("tools/call") {
		written += fmt.Sprint(call.Header, call.Message)
	}
	activity, err := os.ReadFile(filepath.Join(r.home.Dir, "state", "logs.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	for _, secret := range []string{token, ngroktest.Authtoken, first.Get("tokens.access_token").Str, first.Get("tokens.refresh_token").Str} {
		if strings.Contains(written+r.output()+string(activity), secret) {
			t.Errorf("%s reached a log or an upstream", secret)
		}
	}
}

func TestAHostedClientGetsOneServer(t *testing.T) {
	r := newRemote(t)
	r.start()
	private := plug(t, r.home, "url", "files")
	sdk, b := startSDK(t, private, r.ngrok.CAFile), startBrowser(t)
	b.do(chromedp.Navigate(wantSignIn(t, "at first", sdk("call echo"))))
	if !strings.Contains(b.text(), "Only files") {
		t.Errorf("the page says: %s", b.text())
	}
	sdk("finish " + b.enter(plug(t, r.home, "token", "files")))
	answer := wantEcho(t, "signed in", sdk("call echo"))
	if tools := answer.Get("tools").Raw; tools != `["echo"]` {
		t.Errorf("tools = %s", tools)
	}
	sdk("call web_echo")
	if calls := r.web.Received("tools/call"); len(calls) > 0 {
		t.Errorf("another server was called: %s", calls[0].Message)
	}
	access := answer.Get("tokens.access_token").Str
	for _, other := range []string{r.url, plug(t, r.home, "url", "web")} {
		if status := r.status(other, access); status != http.StatusUnauthorized {
			t.Errorf("the grant at %s: status %d", other, status)
		}
	}
	plug(t, r.home, "url", "files", "-rotate")
	if status := r.status(private, access); status != http.StatusNotFound {
		t.Errorf("the old URL: status %d", status)
	}
	if strings.Contains(r.output(), path.Base(private)) {
		t.Error("the private URL was logged")
	}
}

func TestWhatTheTunnelReaches(t *testing.T) {
	r := newRemote(t)
	r.start()
	token := plug(t, r.home, "token")
	for _, path := range []string{"/", "/metrics", "/readyz", "/debug/pprof/", "/api/status"} {
		if status := r.status(r.ngrok.URL+path, token); status != http.StatusNotFound {
			t.Errorf("%s: status %d", path, status)
		}
	}
	resp, err := r.ngrok.Client.Get(r.ngrok.URL + "/healthz")
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK || strings.Contains(string(body), "files") {
		t.Errorf("/healthz: %s %s", resp.Status, body)
	}
	if tools := mcptest.Dial(t, r.home.URL, mcptest.ClientSpec{}).Tools(); len(tools) != 2 {
		t.Errorf("the local listener, with no token, lists %v", tools)
	}
}

func TestABadAuthtokenEndsPlug(t *testing.T) {
	for _, authtoken := range []string{"", "mistyped-authtoken"} {
		r := newRemote(t)
		r.home.Env = append(r.home.Env, "NGROK_AUTHTOKEN="+authtoken)
		r.plug = r.home.Run()
		if status := r.plug.Wait(); status != 1 || !strings.Contains(r.output(), "NGROK_AUTHTOKEN") || strings.Contains(r.output(), "mistyped") {
			t.Errorf("status %d: %s", status, r.output())
		}
	}
}

func TestRotationEndsARunningCall(t *testing.T) {
	for _, era := range []mcptest.Era{mcptest.Legacy, mcptest.Modern} {
		srv := mcptest.Serve(t, mcptest.ServerSpec{})
		home := mcptest.NewHome(t, mcptest.Object{
			"server": mcptest.Object{"auth": mcptest.Object{"mode": "bearer"}}, "mcpServers": mcptest.Object{"a": srv.Entry()},
		})
		home.RunHTTP()
		c := mcptest.Dial(t, home.URL, mcptest.ClientSpec{Era: era, Header: http.Header{"Authorization": {"Bearer " + plug(t, home, "token")}}})
		call := c.Start("tools/call", `{"name":"a_hold"}`)
		srv.Await("tools/call")
		plug(t, home, "token", "-rotate")
		if status := c.Post(c.Frame("99", "tools/list", "{}"), nil).Status; status != http.StatusUnauthorized {
			t.Errorf("%s: the next request got status %d", era, status)
		}
		if answer := call.Wait(); answer.Get("result").Exists() {
			t.Errorf("%s: the running call got %s", era, answer)
		}
	}
}

func TestOIDCWithARealProvider(t *testing.T) {
	provider := oidcprovider.Start(t, oidcprovider.Options{})
	home := mcptest.NewHome(t, nil)
	home.SetConfig(mcptest.Object{
		"server": mcptest.Object{"auth": mcptest.Object{
			"mode": "oidc", "issuer": provider.Issuer, "audience": home.URL,
			"allowed_emails": []string{"alice@example.com", "unverified@example.com"}, "allowed_subjects": []string{"bob"},
		}},
		"mcpServers": mcptest.Object{"a": mcptest.Serve(t, mcptest.ServerSpec{}).Entry()},
	})
	running := home.RunHTTP()

	as := map[string]http.Header{}
	for account, allowed := range map[string]bool{"alice": true, "bob": true, "stranger": false, "unverified": false} {
		sdk := startSDK(t, home.URL, "")
		sdk("finish " + provider.Approve(t, wantSignIn(t, "at first", sdk("call a_echo")), account))
		answer := sdk("call a_echo")
		as[account] = http.Header{"Authorization": {"Bearer " + answer.Get("tokens.access_token").Str}}
		if allowed {
			wantEcho(t, account, answer)
			sdk("spoil")
			wantEcho(t, account+", refreshed", sdk("call a_echo"))
		} else if answer.Get("status").Int() != http.StatusForbidden {
			t.Errorf("%s: %s", account, answer)
		}
	}

	alice := mcptest.Dial(t, home.URL, mcptest.ClientSpec{Header: as["alice"]})
	list := alice.Frame("99", "tools/list", "{}")
	if own, other := alice.Post(list, nil).Status, alice.Post(list, as["bob"]).Status; own != http.StatusOK || other/100 != 4 {
		t.Errorf("alice's session: status %d for her and %d for bob", own, other)
	}

	running.Stop()
	provider.Stop()
	home.RunHTTP()
	if status := alice.Post(list, nil).Status; status != http.StatusInternalServerError {
		t.Errorf("with the provider down: status %d", status)
	}
}
