package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func mustParse(t testing.TB, text string) *Config {
	t.Helper()
	c, err := Parse("/etc/plug/c.json", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func inEntry(keys string) string  { return `{"mcpServers": {"a": {` + keys + `}}}` }
func inServer(keys string) string { return `{"server": {` + keys + `}}` }

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func setHome(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	return home
}

const everything = `{
	"$schema": "mcplug.schema.json",
	"endpoints": {"ro": {"servers": ["r"], "includeTools": [], "excludeTools": ["x"], "readOnly": true, "search": true}},
	"mcpServers": {
		"my files": {
			"command": "npx", "args": ["-y", 8080], "env": {"DEBUG": true, "GONE": null}, "envFile": ".env", "cwd": "d", "description": "Files",
			"optional": true, "includeTools": ["read_*"], "startTimeout": "5s", "callTimeout": "1h", "protocol": "legacy",
			"lazy": true, "idleTimeout": "2m", "isolate": true, "roots": ["src"], "logBodies": true,
			"policy": {"readOnly": true, "allow": ["a"], "deny": ["d"], "ask": false, "pin": true},
		},
		"r": {"type": "sse", "url": "https://example.com/sse", "headers": {"X": "1"}, "prefix": "", "roots": "client", "excludeTools": ["w"],
			"oauth": {"clientId": "i", "clientSecret": "${S}", "scopes": ["a", "b"], "callbackPort": 3118}},
		"db": {"adapter": "postgres", "dsn": "postgres://h/d", "ssh": "bastion", "policy": {"mode": "write", "maxRows": 5}},
		"off": {"disabled": true, "description": "Later"}
	},
	"server": {
		"name": "n", "version": "1", "transport": "http_ngrok", "addr": "[::1]:0", "path": "/a/b/", "socket": "s.sock",
		"ngrok_url": "me.ngrok.app", "public_url": "https://example.com/", "max_tool_name": 64, "max_message_mb": 20,
		"auth": {"mode": "oidc", "issuer": "https://id.example.com/", "audience": "aud", "jwks_url": "http://localhost/k",
			"allowed_emails": ["a@example.com"], "allowed_subjects": ["s"]},
		"log": {"retention": "1h", "max_mb": 7, "bodies": false, "disabled": true}
	}
} // the end`

func TestEveryKeyArrives(t *testing.T) {
	c := mustParse(t, everything)
	want := Server{
		Name: "n", Version: "1", Transport: Ngrok, Addr: "[::1]:0", Path: "/a/b", Socket: "/etc/plug/s.sock",
		NgrokURL: "https://me.ngrok.app", PublicURL: "https://example.com", MaxToolName: 64, MaxMessage: 20 << 20, MaxStdioResult: 20 << 20,
		Auth: Auth{Mode: AuthOIDC, Issuer: "https://id.example.com/", Audience: "aud", JWKSURL: "http://localhost/k",
			AllowedEmails: []string{"a@example.com"}, AllowedSubjects: []string{"s"}},
		Log: Log{Retention: time.Hour, MaxMB: 7, Disabled: true},
	}
	if !reflect.DeepEqual(c.Server, want) || c.Warnings != nil {
		t.Errorf("got %+v, %v", c.Server, c.Warnings)
	}
	files, remote, db := c.Entry("my files"), c.Entry("r"), c.Entry("db")
	for _, check := range [][2]string{
		{fmt.Sprint(*files), "{my files Files my_files false true {npx [-y 8080] map[DEBUG:true] .env d  map[] {  [] 0} false    legacy [src] false} " +
			"{[read_*] []} 5s 1h0m0s true true 2m0s true true {true [a] [d] false true read-only 1000}}"},
		{fmt.Sprint(*remote), "{r   false false { [] map[]   https://example.com/sse map[X:1] {i ${S} [a b] 3118} true    auto [] true} " +
			"{[] [w]} 3m0s 10m0s false false 0s false false {false [] [] true false read-only 1000}}"},
		{fmt.Sprint(db.Launch.Adapter, db.Launch.DSN, db.Launch.SSH, db.Policy.Mode, db.Policy.MaxRows), "postgrespostgres://h/dbastionwrite5"},
		{fmt.Sprint(*c.Endpoint("ro"), c.Endpoint("ro").Tools.Admits("y")), "{ro [r] {[] [x]} true true} false"},
		{fmt.Sprint(len(c.Entries), len(c.Enabled()), c.Entry("ro") == nil, c.Entry("off").Description), "4 3 trueLater"},
	} {
		if check[0] != check[1] {
			t.Errorf("got  %s\nwant %s", check[0], check[1])
		}
	}
}

func TestAnAdaptersResultsAreNotLoggedUnasked(t *testing.T) {
	c := mustParse(t, `{"mcpServers": {"a": {"adapter": "ssh", "ssh": "h"}, "b": {"command": "b"}, "c": {"command": "c", "logBodies": false}}}`)
	var got []bool
	for _, e := range c.Entries {
		got = append(got, e.LogArguments, e.LogResults)
	}
	if want := []bool{true, false, true, true, false, false}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

var refusals = map[string]string{
	`[]`:                                     "must be an object, not a list",
	`{"mcpservers": {}}`:                     `did you mean "mcpServers"?`,
	`{"servers": {}}`:                        "plug import",
	`{"auth": {"mode": "bearer"}}`:           `"auth" belongs in "server"`,
	`{"a": {"command": "x"}}`:                `belongs inside "mcpServers"`,
	`{"server": {}, "server": {}}`:           "server: is given twice",
	`{"roots": [{"id": "p", "path": "/p"}]}`: `"p": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "/p"], "policy": {"readOnly": true}}`,

	inServer(`"atuh": {}`):                                           `did you mean "auth"?`,
	inServer(`"port": 80`):                                           `"server" takes name,`,
	inServer(`"token_env": "T"`):                                     `belongs in "server.auth"`,
	inServer(`"transport": "HTTP"`):                                  `did you mean "http"?`,
	inServer(`"addr": "8080"`):                                       "a host and a port",
	inServer(`"path": "mcp"`):                                        "plain URL path",
	inServer(`"path": "/{x}"`):                                       "plain URL path",
	inServer(`"path": "/healthz/"`):                                  "serves itself",
	inServer(`"public_url": "https://${HOST}"`):                      "variables expand only",
	inServer(`"max_message_mb": 1.5`):                                "whole number",
	inServer(`"log": {"retention": 30}`):                             "with its unit",
	inServer(`"auth": "bearer"`):                                     "must be an object",
	inServer(`"auth": {"token_env": "T"}`):                           `needs "mode"`,
	inServer(`"auth": {"mode": "bearer", "token_env": "hunter2!"}`):  "name of a variable",
	inServer(`"auth": {"mode": "bearer", "allowed_emails": ["a"]}`):  "would ignore",
	inServer(`"auth": {"mode": "oidc", "issuer": "http://example"}`): "must start with https://",
	inServer(`"auth": {"mode": "oidc", "allowed_emails": []}`):       "needs someone",
	inServer(`"auth": {"mode": "none"}, "transport": "http_ngrok"`):  "server.auth.mode: \"none\" would open",
	inServer(`"auth": {"mode": "none"}, "require_auth": true`):       "contradicts",

	inEntry(``): "needs one of",
	inEntry(`"command": "x", "url": "http://h"`):                           `url: cannot go with "command"`,
	inEntry(`"command": "x", "command": "y"`):                              "given twice",
	inEntry(`"command": "x", "env": {"A": "1", "\u0041": "2"}`):            "env.A: is given twice",
	inEntry(`"command": "x", "env": {"K=hunter2": ""}`):                    "not a variable's name",
	inEntry(`"command": "x", "args": "hunter2"`):                           "must be a list, not a string",
	inEntry(`"command": "x", "disabled": "true"`):                          "must be true or false",
	inEntry(`"command": "x", "exclude_tools": []`):                         `did you mean "excludeTools"?`,
	inEntry(`"command": "x", "exlcudeTool": []`):                           `did you mean "excludeTools"?`,
	inEntry(`"command": "x", "allowedTools": []`):                          `did you mean "includeTools"?`,
	inEntry(`"command": "x", "enabled_tools": []`):                         `did you mean "includeTools"?`,
	inEntry(`"command": "x", "tools": ["a"]`):                              `did you mean "includeTools"?`,
	inEntry(`"command": "x", "readonly": true`):                            `"readOnly" belongs in an entry's "policy"`,
	inEntry(`"command": "x", "includeTools": [], "excludeTools": ["b"]`):   "keep one of them",
	inEntry(`"command": "x", "excludeTools": ["${X}"]`):                    "do not expand",
	inEntry(`"command": "x", "policy": {"deny": ["a", "b\\"]}`):            "policy.deny[1]: the pattern ends in a lone backslash",
	inEntry(`"command": "x", "policy": {"block": []}`):                     "unknown key",
	inEntry(`"command": "x", "policy": {"mode": "read-only"}`):             "only to an adapter",
	inEntry(`"command": "x", "ssh": "h"`):                                  `needs "adapter"`,
	inEntry(`"command": "x", "roots": "/p"`):                               "list of directories",
	inEntry(`"url": "u:hunter2@h"`):                                        "must be a URL",
	inEntry(`"url": "http://h", "type": "ws"`):                             "must be one of",
	inEntry(`"url": "http://h", "auth": {"mode": "bearer"}`):               "server.auth",
	inEntry(`"url": "http://h", "headers": {"Authorization: hunter2": 1}`): "not a header's name",
	inEntry(`"serverUrl": "http://h"`):                                     `did you mean "url"?`,
	inEntry(`"adapter": "postgresql", "dsn": "x"`):                         `did you mean "postgres"?`,
	inEntry(`"adapter": "mysql"`):                                          `needs "dsn"`,
	inEntry(`"adapter": "ssh"`):                                            `needs "ssh"`,

	inEntry(`"adapter": "mysql", "dsn": "x", "policy": {"readOnly": true, "mode": "full"}`): "contradicts",
	`{"mcpServers": {"a.b": {"command": "x"}, "a b": {"command": "x"}}}`:                    `"a.b" also names its tools a_b_`,
	`{"mcpServers": {"日本": {"command": "x"}}}`:                                              `set "prefix"`,
	`{"mcpServers": {"a": {"disabled": true}}, "endpoints": {"a": {}}}`:                     "a server has this name",
	`{"mcpServers": {"git": {"disabled": true}}, "endpoints": {"e": {"servers": ["gti"]}}}`: `did you mean "git"?`,
}

func TestRefusals(t *testing.T) {
	for text, want := range refusals {
		_, err := Parse("c.json", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\n  gave %v\n  want %s", text, err, want)
		}
	}
}

func TestEveryProblemIsReportedWithItsPlace(t *testing.T) {
	_, err := Parse("/c.json", []byte("\ufeff{\r\n  \"mcpServers\": {\"é\": {\"lazy\": 1, \"prefix\": \"e\"}},\r\n  \"server\": {\"addr\": 1}\r\n}"))
	want := `the config has 3 problems:
  /c.json:2:18: mcpServers.é: needs one of "command", "url" and "adapter"
  /c.json:2:24: mcpServers.é.lazy: must be true or false, not a number
  /c.json:3:14: server.addr: must be a string, not a number`
	if problems, _ := errors.AsType[Problems](err); len(problems) != 3 || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestOtherClientsKeys(t *testing.T) {
	c := mustParse(t, `{"globalShortcut": "", "//": "a note", "//": "another", "server": {"require_auth": true, "auth_token_env": "T"}, "mcpServers": {
		"a": {"command": "x", "autoApprove": [], "timeout": 60, "tools": ["*"], "disabledTools": ["rm"], "includeTools": ["r*"], "headers": {}, "url": ""},
		"b": {"enabled": false, "comand": 1},
		"c": {"url": "https://h", "type": "streamable-http", "auth": {"CLIENT_ID": "id", "scopes": "a b"}}}}`)
	var warned []string
	for _, w := range c.Warnings {
		warned = append(warned, strings.TrimPrefix(w.Key, "mcpServers."))
	}
	if got := strings.Join(warned, " "); got != "globalShortcut a.autoApprove a.timeout a.tools" {
		t.Errorf("warned of %s", got)
	}
	if tools := c.Entry("a").Tools; tools.Admits("rm") || !tools.Admits("read") || !c.Entry("b").Disabled {
		t.Error("a restriction was dropped")
	}
	if got := fmt.Sprint(c.Server.Auth.Mode, c.Server.Auth.TokenEnv, c.Entry("c").Launch.OAuth); got != "bearerT{id  [a b] 0}" {
		t.Errorf("got %s", got)
	}
}

func TestPrefix(t *testing.T) {
	for name, want := range map[string]string{"git": "git", "My  Files!": "My_Files", "__a__b_": "a_b", "a-b": "a-b", "1pass": "server_1pass", "-x": "server_-x", "é": ""} {
		if got := Prefix(name); got != want {
			t.Errorf("%q became %q", name, got)
		}
	}
}

func TestExposure(t *testing.T) {
	for keys, want := range map[string]bool{
		``: false, `"addr": "localhost:1"`: false, `"addr": "[::1]:1"`: false, `"addr": "127.8.8.8:1"`: false,
		`"addr": ":1"`: true, `"addr": "0.0.0.0:1"`: true, `"addr": "localhost.example:1"`: true,
		`"public_url": "https://h"`: true, `"transport": "http_ngrok"`: true,
	} {
		if got := mustParse(t, inServer(keys)).Server.Public(); got != want {
			t.Errorf("%s: public is %v", keys, got)
		}
	}
	c := mustParse(t, inServer(`"addr": ":1", "auth": {"mode": "none"}`))
	if len(c.Warnings) != 1 {
		t.Errorf("warnings: %v", c.Warnings)
	}
	for transport, ok := range map[Transport]bool{HTTP: true, "": true, Ngrok: false, "tcp": false} {
		if changed, err := c.WithTransport(transport); (err == nil) != ok || c.Server.Transport != Stdio || transport == HTTP && changed.Server.Transport != HTTP {
			t.Errorf("%q gave %v", transport, err)
		}
	}
}

func TestLoad(t *testing.T) {
	home := setHome(t)
	if c, err := Load(""); err != nil || !c.Embedded || !strings.HasPrefix(c.Path, home) || c.Server.Addr != "127.0.0.1:8080" {
		t.Errorf("with no file: %+v, %v", c, err)
	}
	if _, err := Load("~/none.json"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), home) {
		t.Errorf("with a missing file: %v", err)
	}
	for keys, warnings := range map[string]int{`"TOKEN": "0123456789"`: 1, `"TOKEN": "${env:MY_TOKEN}"`: 0, `"DEBUG": "0123456789"`: 0} {
		path := write(t, filepath.Join(home, "c.json"), inEntry(`"command": "x", "env": {`+keys+`}`))
		if err := os.Chmod(path, 0o644); err != nil {
			t.Fatal(err)
		}
		if c, err := Load(path); err != nil || len(c.Warnings) != warnings {
			t.Errorf("%s in a world-readable file: %v, %v", keys, c, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(everything))
	f.Add(starter)
	for text := range refusals {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Parse("c.json", data)
		if problems, _ := errors.AsType[Problems](err); err != nil {
			if len(problems) == 0 || problems[0].Line < 1 || problems[0].Column < 1 {
				t.Fatalf("an error with no place: %v", err)
			}
			return
		}
		c.HoldsSecrets()
		for _, e := range c.Enabled() {
			l := e.Launch
			if min(len(l.Command), 1)+min(len(l.URL), 1)+min(len(l.Adapter), 1) != 1 || e.Prefix != Prefix(e.Prefix) {
				t.Errorf("accepted %+v", e)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	text := `{"mcpServers": {`
	for i := range 50 {
		text += fmt.Sprintf(`"s%d": {"command": "npx", "args": ["-y", "server"], "env": {"TOKEN": "${env:T}"}},`+"\n", i)
	}
	for b.Loop() {
		mustParse(b, text+"}}")
	}
}
