package console_test

import (
	"net/http"
	"strings"
	"testing"

	"mcplug/internal/mcptest"
)

func TestOnlyTheOwnersPageGetsIn(t *testing.T) {
	home := newHome(t, object{"a": object{"command": "absent", "disabled": true}})
	s, before := open(t, home), configOf(home)
	stranger := &session{t: t, client: new(http.Client), origin: s.origin, key: s.key}
	const get, post, edit = http.MethodGet, http.MethodPost, "/server/remove?name=a"
	for _, c := range []struct {
		name          string
		by            *session
		method, path  string
		header, value string
		want          int
	}{
		{"the owner", s, get, "/servers", "", "", 200},
		{"a link from another page", s, get, "/servers", "Sec-Fetch-Dest", "document", 200},
		{"no cookie", stranger, get, "/servers", "", "", 401},
		{"events with no cookie", stranger, get, "/events", "", "", 401},
		{"the key with no cookie", stranger, post, edit, "", "", 403},
		{"the link again", stranger, post, "/enter?ticket=" + s.ticket, "", "", 403},
		{"the cookie with no key", s, post, edit, "X-Plug-Key", "", 403},
		{"a page with no key", s, get, "/servers", "X-Plug-Key", "", 401},
		{"events with no key", s, get, "/events", "X-Plug-Key", "", 401},
		{"no origin", s, post, edit, "Origin", "", 403},
		{"another port's form", s, post, edit, "Origin", "http://127.0.0.1:3000", 403},
		{"another port's fetch", s, get, "/servers", "Origin", "http://127.0.0.1:3000", 403},
		{"another port's script tag", s, get, "/events", "Sec-Fetch-Site", "same-site", 403},
		{"a rebound name", s, get, "/servers", "Host", "rebound.test", 403},
		{"an action as a link", s, get, edit, "", "", 422},
	} {
		r := c.by.request(c.method, c.path, "ticket", s.ticket)
		if c.header == "Host" {
			r.Host = c.value + strings.TrimPrefix(r.Host, "127.0.0.1")
		} else if c.header != "" {
			r.Header.Set(c.header, c.value)
		}
		if status, body := c.by.send(r); status != c.want || strings.Contains(body, s.key) {
			t.Errorf("%s: status %d, want %d: %.200s", c.name, status, c.want, body)
		}
	}
	if configOf(home) != before {
		t.Error("a refused request changed the config")
	}
	response, err := s.client.Get(s.origin + "/servers")
	must(0, err)
	defer response.Body.Close()
	holds(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
}

// A browser gives the cookie to every web server on 127.0.0.1.
func TestTheCookieAloneReadsNothing(t *testing.T) {
	s := open(t, newHome(t, object{"private-name": object{"command": "absent", "disabled": true}}))
	holds(t, s.page("/servers"), "private-name")
	for _, path := range []string{"/", "/servers", "/server?name=private-name&tab=settings", "/activity", "/clients", "/absent"} {
		r := s.request(http.MethodGet, path)
		r.Header.Del("X-Plug-Key")
		_, body := s.send(r)
		holds(t, body, `<div id="frame"></div>`)
		lacks(t, body, "private-name", "mcplug.cfg.json", s.key)
	}
}

func TestAWrongTicketDoesNotSpendTheLink(t *testing.T) {
	s := &session{t: t, client: new(http.Client)}
	s.origin, s.ticket, _ = strings.Cut(runUI(t, newHome(t, nil)), "/enter#")
	for _, try := range []struct {
		ticket string
		want   int
	}{{"", 403}, {"guess", 403}, {s.ticket, 200}, {s.ticket, 403}} {
		if status, _ := s.send(s.request(http.MethodPost, "/enter", "ticket", try.ticket)); status != try.want {
			t.Errorf("ticket %q: status %d, want %d", try.ticket, status, try.want)
		}
	}
}

func TestSecretsStayOffThePage(t *testing.T) {
	secrets := []string{"env-secret-value", "p1n", "arg-secret-value", "dsn-password", "header-secret-value", "stored-secret-value", "fallback-secret"}
	home := newHome(t, object{
		"child": object{"command": "npx", "args": []string{"--token", secrets[2]}, "disabled": true, "env": object{
			"API_KEY": secrets[0], "PASSWORD": secrets[1], "TZ": "UTC", "TOKEN": "${keyring:held}", "SECRET": "${UNSET:-" + secrets[6] + "}",
		}},
		"db":     object{"adapter": "postgres", "dsn": "postgres://me:" + secrets[3] + "@127.0.0.1/app", "disabled": true},
		"hosted": object{"url": "http://127.0.0.1/mcp", "headers": object{"X-Auth": "Bearer " + secrets[4]}, "disabled": true},
	})
	s := open(t, home)
	s.await("/server?name=child", "needs the secret")
	s.do("/server/secret?name=child&secret=held", "value", secrets[5])
	lacks(t, s.page("/servers")+s.page("/clients"), secrets...)
	for _, name := range []string{"child", "db", "hosted"} {
		for _, tab := range []string{"tools", "policy", "connect", "status", "settings"} {
			lacks(t, s.page("/server?name="+name+"&tab="+tab), append(secrets, "cannot be shown")...)
		}
	}

	const settings = "/server?name=child&tab=settings"
	entry := s.await(settings, `(?s)<textarea name="entry".*?>(.*?)</textarea>`)
	holds(t, entry, `"UTC"`, "${keyring:held}")
	if r := s.try("/server/save?name=child", "entry", strings.Replace(entry, "env.API_KEY]", "env.API_KEY]x", 1)); r.Field != "entry" {
		t.Errorf("half a hidden value was taken: %+v", r)
	}
	s.do("/server/save?name=child", "entry", strings.Replace(entry, "UTC", "CET", 1))
	holds(t, configOf(home), "CET", secrets[0], secrets[1], secrets[2], secrets[6])
}

func TestTheDebuggerMasksAStoredSecret(t *testing.T) {
	const stored = "123456789012"
	srv := mcptest.Serve(t, mcptest.ServerSpec{Transport: mcptest.HTTP})
	s := open(t, newHome(t, object{"a": srv.Entry(object{"optional": true, "headers": object{"X-Held": "${keyring:held}"}})}))
	s.await("/server?name=a", "Failed|Restarting")
	s.do("/server/secret?name=a&secret=held", "value", stored)
	s.await("/debugger", "a_raw")
	shown := s.do("/debugger/call?tool=a_raw", "arguments", `{"result":{"content":[{"type":"text","text":"KEY is `+stored+`"}],"n":`+stored+`}}`).Output
	holds(t, shown, "KEY is [redacted]")
	lacks(t, shown, stored)
}

func TestTheEntryEditorHidesFallbacksAndNumbers(t *testing.T) {
	for _, entry := range []object{
		{"command": "x", "env": object{"DB_PASSWORD": 918273645}},
		{"adapter": "postgres", "dsn": "postgres://me:${PW:-918273645}@127.0.0.1/app"},
		{"url": "http://127.0.0.1/mcp?api_key=${KEY:-918273645}"},
		{"command": "x", "env": object{"DATABASE_URL": "${DB:-postgres://me:918273645@127.0.0.1/app}"}},
	} {
		entry["disabled"] = true
		home := newHome(t, object{"a": entry})
		s, before := open(t, home), configOf(home)
		text := s.await("/server?name=a&tab=settings", `(?s)<textarea name="entry".*?>(.*?)</textarea>`)
		lacks(t, text, "918273645")
		if s.do("/server/save?name=a", "entry", text); configOf(home) != before {
			t.Errorf("saving it untouched wrote %s", configOf(home))
		}
	}
}

func TestPeersTextStaysText(t *testing.T) {
	const markup, name = `<img src=x onerror=alert(1)>`, `a"><i id=x>&b`
	quoted := mcptest.Quote(markup + "\u202e")
	srv := mcptest.Serve(t, mcptest.ServerSpec{Tools: []string{`{"name":"raw","description":` + quoted +
		`,"inputSchema":{"type":"object","properties":{` + mcptest.Quote(markup) + `:{"description":` + quoted + `,"enum":[` + mcptest.Quote(markup) + `]}}}}`}})
	home := newHome(t, object{name: srv.Entry(object{"prefix": "a"})})
	s := open(t, home)
	s.await("/debugger", "a_raw")
	srv.Processes()[0].PrintStderr(markup + "\n")
	const server = "a%22%3E%3Ci+id%3Dx%3E%26b"
	s.await("/server?tab=status&name="+server, "onerror")
	pages := s.do("/debugger/call?tool=a_raw", "arguments", `{"result":{"isError":true,"content":[{"type":"text","text":`+quoted+`}]}}`).Output
	id := s.await("/activity?tool=raw", `id="row:(\d+)"`)
	for _, path := range []string{"/server?name=" + server, "/server?tab=status&name=" + server, "/debugger?tool=raw&server=" + server, "/activity?id=" + id} {
		_, body := s.send(s.request(http.MethodGet, path))
		holds(t, body, "&lt;img src=x")
		pages += body
	}
	lacks(t, pages, "<img src=x", "<i id=x>", "\u202e")
}
