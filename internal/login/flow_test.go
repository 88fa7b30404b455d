package login

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"mcplug/internal/config"
	"mcplug/internal/secret"
)

func visit(address string) (int, string) {
	resp := must(http.Get(address)) //nolint:bodyclose // closed below
	defer resp.Body.Close()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}

func TestBrowserComesBack(t *testing.T) {
	f := newFake(t)
	f.issuer["scopes_supported"] = []string{"offline_access"}
	flow, back := f.start(t)
	if query := must(url.Parse(flow.URL)).Query(); query.Get("scope") != "read offline_access" || query.Get("resource") != f.launch.URL {
		t.Errorf("asked for %v", query)
	}
	for _, stray := range []string{flow.Redirect, back + "x"} {
		if status, _ := visit(stray); status != http.StatusBadRequest {
			t.Errorf("%s: status %d", stray, status)
		}
	}
	if status, page := visit(back); status != http.StatusOK || !strings.Contains(page, "signed in to hosted") {
		t.Errorf("got %d %s", status, page)
	}
	if place := must(flow.Wait(t.Context())); place != secret.File {
		t.Errorf("stored in %s", place)
	}
	if token := must(f.source().Token(t.Context())); token != "access-1" {
		t.Errorf("got %q", token)
	}
}

func TestBadRepliesRedeemNothing(t *testing.T) {
	for suffix, want := range map[string]string{
		"&iss=http://127.0.0.1:1":                       "names the issuer",
		"&error=access_denied&error_description=no%1b!": `refused: access_denied no\x1b!`,
	} {
		f := newFake(t)
		flow, back := f.start(t)
		must(0, flow.Paste(" '"+back+suffix+"'\r\n"))
		if _, err := flow.Wait(t.Context()); err == nil || !strings.Contains(err.Error(), want) || len(f.seen()) > 0 {
			t.Errorf("%s: got %v after %v", suffix, err, f.seen())
		}
	}
}

func TestStartSaysWhatIsWrong(t *testing.T) {
	for want, spoil := range map[string]func(*fake){
		`no "url"`:             func(f *fake) { f.launch.URL = "" },
		"use https":            func(f *fake) { f.launch.URL = "ftp://127.0.0.1/mcp" },
		"already hold":         func(f *fake) { f.launch.Headers = map[string]string{"authorization": "x"} },
		"does not fit":         func(f *fake) { f.resource["resource"] = f.url + "/other" },
		"cannot use its":       func(f *fake) { f.issuer["issuer"] = f.url + "/other" },
		"PKCE":                 func(f *fake) { f.issuer["code_challenge_methods_supported"] = []string{"plain"} },
		"not https":            func(f *fake) { f.issuer["authorization_endpoint"] = "file://localhost/x" },
		"registers no clients": func(f *fake) { delete(f.issuer, "registration_endpoint") },
		"did not register":     func(f *fake) { f.issuer["registration_endpoint"] = f.url + "/nowhere" },
	} {
		f := newFake(t)
		f.with(func() { spoil(f) })
		if _, err := f.source().Start(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestResourceMayLeaveOutTheQueryOrPath(t *testing.T) {
	for _, path := range []string{"/mcp", "/mcp/", "", "/"} {
		f := newFake(t)
		f.launch.URL += "?key=hunter2"
		f.resource["resource"] = f.url + path
		f.signIn(t)
		if got := f.seen()[0].Get("resource"); got != f.url+path {
			t.Errorf("asked for %s", got)
		}
	}
}

func TestGivenClientStaysWithItsIssuer(t *testing.T) {
	f := newFake(t)
	f.launch.OAuth = config.OAuth{ClientID: "id", ClientSecret: "hunter2"}
	f.signIn(t)
	if got := f.seen()[0].Get("basic"); got != "Basic aWQ6aHVudGVyMg==" {
		t.Errorf("got %q", got)
	}
	f.with(func() { f.issuer["issuer"], f.resource["authorization_servers"] = f.url+"/b", []string{f.url + "/b"} })
	if _, err := f.source().Start(t.Context()); err == nil || !strings.Contains(err.Error(), "plug logout") {
		t.Errorf("got %v", err)
	}
}
