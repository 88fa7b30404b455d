package preset

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcplug/internal/config"
	"mcplug/internal/secret"
	"mcplug/internal/state"
)

func setup(t *testing.T) (dir string, vault *secret.Vault) {
	dir, _ = filepath.EvalSymlinks(t.TempDir())
	t.Chdir(dir)
	t.Setenv("HOME", t.TempDir())
	t.Setenv(secret.KeyringEnv, "file")
	store, err := state.OpenAt(t.TempDir(), "c.json")
	err = errors.Join(err, os.Mkdir("git", 0o700), os.WriteFile("data", []byte("SQLite format 3\x00..."), 0o600), os.WriteFile("text.db", []byte("#!"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	return dir, secret.Open(store)
}

func request(line string) Request {
	line, command, _ := strings.Cut(line, " -- ")
	words := strings.Fields(line)
	return Request{Name: words[0], Target: words[1:], Command: strings.Fields(command)}
}

func TestTargets(t *testing.T) {
	for line, want := range map[string]string{
		"linear":                     `"url":"https://mcp.linear.app/mcp"`,
		"work linear":                `"url":"https://mcp.linear.app/mcp"`,
		"linear https://h/mcp":       `"url":"https://h/mcp"`,
		"git":                        `"command":"uvx","args":["mcp-server-git","--repository","DIR"]`,
		"filesystem git":             `"command":"npx","args":["-y","@modelcontextprotocol/server-filesystem","DIR/git"]`,
		"a -- npx -y x":              `"command":"npx","args":["-y","x"]`,
		"a -- ./data --in=git":       `"command":"DIR/data","args":["--in=git"],"cwd":"DIR"`,
		"a data":                     `"adapter":"sqlite","dsn":"DIR/data"`,
		"a sqlite://data":            `"adapter":"sqlite","dsn":"DIR/data"`,
		"a ssh://me@h:22":            `"adapter":"ssh","ssh":"ssh://me@h:22"`,
		"a POSTGRESQL://u@h/d":       `"adapter":"postgres","dsn":"postgresql://u@h/d"`,
		"a mariadb://u:${env:P}@h/d": `"adapter":"mysql","dsn":"mariadb://u:${env:P}@h/d"`,
		"a mongodb+srv://u:p@h/":     `"adapter":"mongodb","dsn":"mongodb+srv://u:${keyring:a-password}@h/"`,
		"a sqlserver://h?password=p": `"adapter":"sqlserver","dsn":"sqlserver://h?password=${keyring:a-password}"`,
	} {
		t.Run(line, func(t *testing.T) {
			dir, vault := setup(t)
			added, err := Add("c.json", vault, request(line))
			if err != nil {
				t.Fatal(err)
			}
			if got := string(added.Entry.JSON()); got != "{"+strings.ReplaceAll(want, "DIR", dir)+`,"optional":true}` {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestRefusalsLeaveNothingBehind(t *testing.T) {
	_, vault := setup(t)
	for line, want := range map[string]string{
		"linaer":                         `did you mean "linear"?`,
		"a host=h;password=hunter2":      "give a URL",
		"a redis://:hunter2@h":           "not known",
		"a ssh://me:hunter2@h":           "take the password out",
		"a postgres://u:1/hunter2@h/d":   "where the password ends",
		"a postgres://u:a@b/hunter2@h/d": "where the password ends",
		"日本 postgres://u:hunter2@h/d":    "rename it",
		"a none.db":                      "there is no file",
		"a text.db":                      "not a SQLite database",
		"git none":                       "not a directory",
		"fetch x":                        "too many arguments",
		"a linear -- x":                  "not both",
	} {
		if _, err := Add("c.json", vault, request(line)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v, want %s", line, err, want)
		}
	}
	stored, _ := vault.List()
	if _, err := os.Stat("c.json"); err == nil || len(stored) > 0 {
		t.Errorf("left the config or the secrets %v", stored)
	}
	t.Chdir(os.Getenv("HOME"))
	if _, err := Add("c.json", vault, request("filesystem")); err == nil {
		t.Error("the whole home directory was served unasked")
	}
}

func TestPasswordsSurviveAndReplaceNoOther(t *testing.T) {
	_, vault := setup(t)
	// Both configs call their server db, and they share the vault.
	passwords := map[string][2]string{"a.json": {"p%40%2F%25+", "p%40%2F%25%2B"}, "b.json": {"100%/#x", "100%25%2F%23x"}}
	for path, password := range passwords {
		if _, err := Add(path, vault, request("db postgres://u:"+password[0]+"@h/d?a=b")); err != nil {
			t.Fatal(err)
		}
	}
	for path, password := range passwords {
		c, err := config.Load(path)
		if err != nil || c.HoldsSecrets() {
			t.Fatal(c, err)
		}
		if r, err := c.Resolve(c.Entry("db"), vault.Get); err != nil || r.DSN != "postgres://u:"+password[1]+"@h/d?a=b" {
			t.Errorf("resolved to %v, %v", r, err)
		}
	}
}

func TestEveryPresetIsValid(t *testing.T) {
	_, vault := setup(t)
	for _, name := range Names() {
		if _, err := Add("c.json", vault, request(name)); err != nil {
			t.Error(err)
		}
	}
	if c, err := config.Load("c.json"); err != nil || len(c.Enabled()) != len(All()) || len(c.Warnings) > 0 {
		t.Error(c, err)
	}
}

func TestAdapterForm(t *testing.T) {
	_, vault := setup(t)
	const dsn = "host=db password='two words'"
	form := Request{Name: "prod", Adapter: "postgres", Settings: map[string]string{"dsn": dsn, "policy.mode": "write", "policy.maxRows": "0"}}
	if _, err := Add("c.json", vault, form); err == nil || !strings.Contains(err.Error(), "maxRows") {
		t.Errorf("a limit of no rows gave %v", err)
	}
	form.Settings["policy.maxRows"] = "20"
	if _, err := Add("c.json", vault, form); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load("c.json")
	if err != nil {
		t.Fatal(err)
	}
	entry := cfg.Entry("prod")
	if stored, _ := vault.Get("prod-dsn"); stored != dsn || cfg.HoldsSecrets() || entry.Policy.Mode != config.Write || entry.Policy.MaxRows != 20 {
		t.Errorf("stored %q, and wrote %+v", stored, entry)
	}
}

func TestNoSecretIsWrittenOutUnannounced(t *testing.T) {
	_, vault := setup(t)
	r := request("a -- x")
	r.Env = map[string]string{"DATABASE_URL": "postgres://u:hunter2@h/d", "TZ": "UTC"}
	if added, err := Add("c.json", vault, r); err != nil || added.Entry.Env["DATABASE_URL"] != "${keyring:a-DATABASE_URL}" || added.Entry.Env["TZ"] != "UTC" {
		t.Errorf("got %+v, %v", added, err)
	}
	for line, want := range map[string]bool{"b -- x --api-key hunter2hunter2": true, "c https://h/?api_key=hunter2hunter2": true, "d https://h/": false} {
		if added, err := Add("c.json", vault, request(line)); err != nil || strings.Contains(strings.Join(added.Notes, ""), "plug secret set") != want {
			t.Errorf("%s gave %+v, %v", line, added, err)
		}
	}
}
