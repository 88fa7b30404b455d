package config

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func keyring(name string) (string, error) {
	if name != "pw" {
		return "", errors.New("not set")
	}
	return "p@ss/w:rd %2F+?#", nil
}

func resolve(t *testing.T, path, text string) (*Resolved, error) {
	t.Helper()
	c, err := Parse(path, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c.Resolve(c.Entries[0], keyring)
}

func TestVariables(t *testing.T) {
	home := setHome(t)
	project := filepath.Join(home, "app")
	write(t, filepath.Join(project, ".git"), "")
	write(t, filepath.Join(project, "conf", "token"), "\ufefffrom file\r\n")
	write(t, filepath.Join(project, "conf", ".env"), "\ufeff# note\r\nexport FILED='a b'\r\nDOLLAR=pa$SWORD\r\n")
	t.Setenv("V", "${env:V}")
	t.Setenv("BLANK", "")
	for text, want := range map[string][2]string{ // in env, and in args
		"${env:V}":                      {"${env:V}", "${env:V}"},
		"<${BLANK}>":                    {"<>", "<${BLANK}>"},
		"${BLANK:-d}":                   {"d", "${BLANK:-d}"},
		"${env:UNSET:-${userHome}}":     {home, home},
		"$${env:V} $V $$ ${ ${}":        {"${env:V} $V $$ ${ ${}", "${env:V} $V $$ ${ ${}"},
		"${workspaceFolder}${/}x":       {project + "/x", project + "/x"},
		"${file:token}":                 {"from file", "from file"},
		"${file:~/app/conf/token}":      {"from file", "from file"},
		"${keyring:pw}":                 {"p@ss/w:rd %2F+?#", "p@ss/w:rd %2F+?#"},
		"${env:FILED} ${env:DOLLAR}":    {"a b pa$SWORD", "a b pa$SWORD"},
		Literal("$${a} ${env:V} $$${}"): {"$${a} ${env:V} $$${}", "$${a} ${env:V} $$${}"},
	} {
		r, err := resolve(t, filepath.Join(project, "conf", "c.json"),
			inEntry(`"command": "~/x", "envFile": ".env", "cwd": "..", "roots": ["r"], "args": ["`+text+`"], "env": {"K": "`+text+`"}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := [2]string{r.Env["K"], r.Args[0]}; got != want {
			t.Errorf("%s became %q, want %q", text, got, want)
		}
		if r.Command != home+"/x" || r.Cwd != project || r.Roots[0] != project+"/conf/r" || !slices.Contains(r.Environ, "FILED=a b") {
			t.Fatalf("got %+v", r.Launch)
		}
	}
}

func TestProjectOf(t *testing.T) {
	home := setHome(t)
	write(t, filepath.Join(home, ".git"), "")
	for path, want := range map[string]string{
		"p/.cursor/mcp.json": home + "/p", "p/.mcp.json": home + "/p", "p/c.json": "", ".cursor/mcp.json": "", ".config/mcplug/c.json": "",
	} {
		if got := ProjectOf(filepath.Join(home, path)); got != want {
			t.Errorf("%s is in %q", path, got)
		}
	}
}

func TestFailuresNameTheCauseAndNoValue(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "bad.env"), "A=1\nB=\"hunter2\n")
	t.Setenv("S", "hunter2\nx")
	t.Setenv("BLANK", "")
	for keys, want := range map[string]string{
		`"url": "http://h", "headers": {"A": "${NO_A}", "B": "${env:NO_B}"}`: "headers.A: the variable NO_A is not set*headers.B: the variable NO_B",
		`"url": "http://h", "headers": {"A": "${S}"}`:                        "headers.A: has a line break",
		`"url": "${S}"`: "url: must be a URL",
		`"command": "x", "args": ["${keyring:no}"]`:         "args: ${keyring:no}: not set; run `plug secret set no`",
		`"command": "x", "args": ["${input:key}"]`:          "cannot prompt",
		`"command": "x", "cwd": "${file:${S}}"`:             "cwd: ${file:${S}} cannot be read",
		`"command": "x", "env": {"A": "${hunter2 x}"}`:      "write $${",
		`"command": "x", "envFile": "bad.env"`:              "a quote that is not closed",
		`"command": "x", "envFile": "none"`:                 "envFile: none cannot be read",
		`"adapter": "postgres", "dsn": "${env:BLANK}"`:      "dsn: is empty",
		`"adapter": "mysql", "dsn": "x", "ssh": "${BLANK}"`: "ssh: is empty",
	} {
		_, err := resolve(t, filepath.Join(dir, "c.json"), inEntry(keys))
		for part := range strings.SplitSeq(want, "*") {
			if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s gave %v, want %s", keys, err, part)
			}
		}
	}
}

func TestChildEnvironment(t *testing.T) {
	for _, name := range []string{"GATE", NgrokTokenEnv, SealKeyEnv, "THEIRS", "SLEEPING", "SHARED", "DOCKER", "FREE", "TZ", "OWN"} {
		t.Setenv(name, "v-"+name)
	}
	c := mustParse(t, `{"server": {"auth": {"mode": "bearer", "token_env": "GATE"}}, "mcpServers": {
		"a": {"command": "x", "args": ["-e", "DOCKER", "$GATE"], "env": {"OWN": "${SHARED}"}},
		"b": {"url": "http://h/${SHARED}${DOCKER}${TZ}", "headers": {"A": "${X:-${env:THEIRS}}"}},
		"c": {"command": "${env:SLEEPING}", "disabled": true}}}`)
	r, err := c.Resolve(c.Entry("a"), nil)
	if err != nil {
		t.Fatal(err)
	}
	got := slices.DeleteFunc(r.Environ, func(pair string) bool { return !strings.Contains(pair, "=v-") })
	if want := []string{"DOCKER=v-DOCKER", "FREE=v-FREE", "OWN=v-SHARED", "SHARED=v-SHARED", "TZ=v-TZ"}; !slices.Equal(got, want) {
		t.Errorf("the child gets %q", got)
	}
	if got := strings.Join(slices.Sorted(slices.Values(c.Secrets())), " "); got != "v-GATE v-MCPLUG_SECRET v-NGROK_AUTHTOKEN" {
		t.Errorf("the gateway's secrets are %s", got)
	}
	if c.Entry("a").Launch.Env["OWN"] != "${SHARED}" {
		t.Error("resolving changed the config")
	}
}

func TestSecrets(t *testing.T) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		t.Setenv(name, "")
	}
	dsn := func(text string) string { return `"adapter": "mysql", "dsn": "` + text + `"` }
	for keys, want := range map[string][]string{
		`"command": "x", "env": {"DEBUG": "12345678", "TOKEN": "short", "API_KEY": "12345679"}`:                               {"12345679"},
		`"command": "x", "env": {"A": "${keyring:pw}", "B": "redis://:pw@h"}`:                                                 {"p@ss/w:rd %2F+?#", "pw"},
		`"command": "x", "args": ["--token", "aaaaaaaa", "--api-key=bbbbbbbb", "-e", "DB_PASSWORD=cccccccc"]`:                 {"aaaaaaaa", "bbbbbbbb", "cccccccc"},
		`"command": "x", "args": ["--header", "Authorization: Bearer aaaaaaaa", "--dir", "/home/zoe", "@a/b@1.0"]`:            {"Bearer aaaaaaaa", "aaaaaaaa"},
		`"command": "x", "args": ["--key", "aaaaaaaa", "--key=certs/a.pem", "--config", "{\"a\":{\"apiKey\":\"bbbbbbbb\"}}"]`: {"aaaaaaaa", "bbbbbbbb"},
		`"command": "x", "env": {"HEADERS": "{\"Authorization\": \"Bearer aaaaaaaa\", \"V\": \"2022-06-28\"}"}`:               {"Bearer aaaaaaaa", "aaaaaaaa"},
		`"url": "https://u:p%40w@h/a?api_key=aaaa%2Faaaa&page=12345678"`:                                                      {"aaaa%2Faaaa", "aaaa/aaaa", "p%40w", "p@w"},
		`"url": "https://h:8/@me", "headers": {"Authorization": "Basic dTpwYXNzd29yZDE="}`:                                    {"Basic dTpwYXNzd29yZDE=", "dTpwYXNzd29yZDE=", "password1"},
		`"url": "https://h", "oauth": {"clientId": "12345678", "clientSecret": "s"}`:                                          {"s"},

		`"command": "x", "env": {"TO": "https://hooks.example.com/services/T0123ABCD/aBcDeFgHiJkLmNoPqRsTuVwX"}`: {"aBcDeFgHiJkLmNoPqRsTuVwX"},
		`"url": "https://h/s/0b1f6c1e-52f4-4b7e-9d0a-3c8e5a7f21d4/mcp?page=1"`:                                   {"0b1f6c1e-52f4-4b7e-9d0a-3c8e5a7f21d4"},
		`"url": "https://h/modelcontextprotocol/my-long-server-name-v2/schema20250618final.json"`:                nil,

		dsn(`postgres://h/customeranalytics2024`):    nil,
		dsn(`postgres://u:a/b#c@h/d`):                {"a/b#c"},
		dsn(`mongodb://u:pw@h1:1,h2:2/d`):            {"pw"},
		dsn(`sqlserver://h?user+id=u&password=a+b`):  {"a b", "a+b"},
		dsn(`u:p@w@tcp(h:3306)/d`):                   {"p@w"},
		dsn(`host=h password=pw sslpassword=s db=d`): {"pw", "s"},
		dsn(`host=h password = 'a \\'b'`):            {"a 'b", `a \'b`},
		dsn(`Server=h;Password=a b;Database=d`):      {"a b"},
		dsn(`odbc:server=h;PWD={a;}}b}`):             {"a;}b", "a;}}b"},
	} {
		if r, err := resolve(t, "c.json", inEntry(keys)); err != nil || !slices.Equal(r.Secrets, want) {
			t.Errorf("%s has the secrets %q, %v; want %q", keys, r.Secrets, err, want)
		}
	}
}

// FuzzPassword takes a password out of a URL and expands it back in.
func FuzzPassword(f *testing.F) {
	f.Add("me@srv", "p@ss/w:rd %2F+?#é")
	f.Add("", "${a}&b=c")
	f.Fuzz(func(t *testing.T, user, password string) {
		given := url.URL{Scheme: "postgres", User: url.UserPassword(user, password), Host: "h:1", Path: "/d", RawQuery: "password=" + url.QueryEscape(password)}
		var stored []string
		dsn, err := ReplacePasswords(given.String(), func(plain string) string {
			stored = append(stored, plain)
			return "${keyring:pw}"
		})
		if password == "" {
			return
		}
		if err != nil || !slices.Equal(stored, []string{password, password}) {
			t.Fatalf("stored %q, %v", stored, err)
		}
		r, err := (&Config{}).Resolve(&Entry{Launch: Launch{DSN: dsn}}, func(string) (string, error) { return password, nil })
		if err != nil {
			t.Fatal(err)
		}
		u, err := url.Parse(r.DSN)
		if err != nil || u.User.String() != given.User.String() || u.Query().Get("password") != password || !slices.Contains(r.Secrets, password) {
			t.Errorf("came back as %s, %v", r.DSN, err)
		}
	})
}
