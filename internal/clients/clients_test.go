package clients

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"mcplug/internal/config"
	"mcplug/internal/secret"
	"mcplug/internal/state"
)

func TestImportText(t *testing.T) {
	const want = `{"a": {"command": "x", "args": ["y"], "optional": true}}`
	for name, text := range map[string]string{
		"whole file": `{"mcpServers": {"a": {"command": "x", "args": ["y"]}}}`,
		"bare map":   `{"a": {"args": ["y"], "command": "x"}}`,
		"fragment":   `"a": {"command": "x", "args": ["y"]}, // mine`,
		"with key":   `"mcpServers": {"a": {"command": "x", "args": ["y"]}}`,
		"fenced":     "```json\n{\"servers\": {\"a\": {\"command\": \"x\", \"args\": [\"y\"]}}}\n```\n",
		"settings":   `{"mcp": {"servers": {"a": {"command": "x", "args": ["y"]}}}}`,
		"opencode":   `{"mcp": {"a": {"type": "local", "command": ["x", "y"]}}}`,
		"TOML":       "[mcp_servers.a]\ncommand = 'x'\nargs = ['y']",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, cursor)
			w.take(must(ReadText([]byte(text))))
			w.wantServers(want)
		})
	}
	for text, want := range map[string]string{`{"command": "x"}`: "no name", `{"a": tru}`: "line 1, column 7"} {
		if _, err := ReadText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

func TestImportNeverOverwrites(t *testing.T) {
	w := newWorld(t, cursor)
	w.write(w.plug, `{"server": {"transport": "http"}, "mcpServers": {"a b": {"command": "mine"}, "t": {"command": "t"}}, "endpoints": {"e": {}}}`)
	w.write(w.file, `{"mcpServers": {
		"a_b": {"command": "theirs"}, "e": {"command": "e"}, "日本": {"command": "j"}, "same": {"command": "t", "disabledTools": ["rm"]},
		"self": {"command": "C:\\bin\\PLUG.exe"}, "loop": {"url": "http://localhost:8080/mcp/token"}, "bad": {"url": "localhost"},
		"dup": {"command": "1"}, "dup": {"command": "2"}}}`)
	var got []string
	for _, o := range w.take(must(ReadClient(w.client, ""))) {
		got = append(got, fmt.Sprintf("%s>%s %.17s %d", o.Name, o.As, o.Reason, len(o.Notes)))
	}
	want := []string{
		"a_b>a_b-cursor  0", "e>e-cursor  0", "日本>日本-cursor  0", "same>t it is already the 1", "self> it is plug itself 0",
		"loop> it is plug itself 0", "bad> url: must be a UR 0", "dup> a later entry has 0", "dup>dup  0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestImportOfPlugsOwnFormatKeepsItsLimits(t *testing.T) {
	w := newWorld(t, cursor)
	path := filepath.Join(w.home, "other", "plug.json")
	w.write(path, `{"mcpServers": {"db": {"adapter": "sqlite", "dsn": "a.db", "logBodies": false, "policy": {"deny": ["*"]}},
		"fs": {"command": "x", "excludeTools": ["write_*"], "roots": ["src"]}}}`)
	w.take(must(ReadFile(path)))
	w.wantServers(strings.ReplaceAll(`{"db": {"adapter": "sqlite", "dsn": "DIR/a.db", "optional": true, "logBodies": false, "policy": {"deny": ["*"]}},
		"fs": {"command": "x", "excludeTools": ["write_*"], "optional": true, "roots": ["DIR/src"]}}`, "DIR", filepath.Dir(path)))
}

func TestImportOfAProject(t *testing.T) {
	w := newWorld(t, cursor)
	project := filepath.Join(w.home, "app")
	file := must(w.client.File(project))
	w.write(file, `{"mcpServers": {"a": {"command": "./a", "args": ["${workspaceFolder}/x"], "envFile": ".env"}, "b": {"command": "b", "cwd": "sub"}}}`)
	for _, source := range []*Source{must(ReadClient(w.client, project)), must(ReadFile(file))} {
		w.take(source)
		w.wantServers(strings.ReplaceAll(`{"a": {"command": "./a", "args": ["APP/x"], "envFile": "APP/.env", "cwd": "APP", "optional": true},
			"b": {"command": "b", "cwd": "APP/sub", "optional": true}}`, "APP", project))
	}

	w = newWorld(t, claudeCode)
	w.write(filepath.Join(project, ".mcp.json"), `{"mcpServers": {"a": {"command": "shared"}, "b": {"command": "b"}}}`)
	w.write(w.file, fmt.Sprintf(`{"projects": {%q: {"mcpServers": {"a": {"command": "private"}}, "disabledMcpjsonServers": ["b"]}}}`, project))
	w.take(must(ReadClient(w.client, project)))
	w.wantServers(strings.ReplaceAll(`{"b": {"command": "b", "cwd": "APP", "optional": true, "disabled": true},
		"a": {"command": "private", "cwd": "APP", "optional": true}}`, "APP", project))
}

func TestInstallRefusals(t *testing.T) {
	for _, c := range []struct{ client, file, endpoint, want string }{
		{cursor, `{"mcpServers": {"a": }`, "", "line 1, column 22"},
		{cursor, `{"mcpServers": []}`, "", "must be an object"},
		{cursor, `[]`, "", "must be an object"},
		{cursor, `{"mcpServers": {"plug": {"command": "other"}}}`, "", "another server is named"},
		{cursor, `{}`, "nope", "no endpoint"},
		{codex, "a = \n", "", "line 1"},
		{codex, "mcp_servers = { a = { command = 'x' } }\n", "", "change it by hand"},
		{bouncer, `{}`, "", "plug import bouncer"},
	} {
		w := newWorld(t, c.client)
		w.write(w.file, c.file)
		o := w.options()
		o.Endpoint = c.endpoint
		if _, err := w.install(o); err == nil || !strings.Contains(err.Error(), c.want) || w.text() != c.file {
			t.Errorf("%s: got %v and %q, want %q and no change", c.file, err, w.text(), c.want)
		}
	}

	w := newWorld(t, cursor)
	w.write(w.file, "{}")
	w.plug = w.file
	if _, err := w.install(w.options()); err == nil || !strings.Contains(err.Error(), "start itself") {
		t.Errorf("installing into plug's own config gave %v", err)
	}
}

func TestEveryClientFromNothing(t *testing.T) {
	for _, client := range All() {
		if client.ImportOnly {
			continue
		}
		w := newWorld(t, client.Name)
		o := w.options()
		o.Shared, o.Env = true, map[string]string{"MCPLUG_STATE_DIR": "/s"}
		must(w.install(o))
		if want := must(client.Snippet(o.Target)); w.text() != want {
			t.Errorf("%s: wrote\n%s\nbut the snippet is\n%s", client.Name, w.text(), want)
		}
		i := slices.Index(Names(), client.Name)
		if s := Survey()[i]; !s.Exists || len(s.Installed) != 1 || fmt.Sprint(s.Installed[0].Target) != fmt.Sprint(o.Target) {
			t.Errorf("surveyed %+v", s)
		}
		w.uninstall(o)
		if _, err := os.Stat(w.file); err == nil {
			t.Errorf("%s: the file that install made is still there", client.Name)
		}

		snippet, err := client.URLSnippet("", "https://example.com/mcp", "T")
		if client.Name == claudeDesktop && errors.Is(err, ErrStdioOnly) {
			continue
		}
		w.write(w.file, snippet)
		if e := must(ReadClient(client, "")).Servers[0].Entry; e.URL != "https://example.com/mcp" || e.Headers["Authorization"] != "Bearer T" {
			t.Errorf("%s: the URL snippet reads back as %+v", client.Name, e)
		}
	}
}

func TestReinstallKeepsWhatTheUserAdded(t *testing.T) {
	for client, text := range map[string]string{
		cursor: `{"mcpServers": {"plug": {"command": "/old/plug", "env": {"A": "1"}, "disabledTools": ["rm"]}}}`,
		codex:  "[mcp_servers.plug]\ncommand = '/old/plug'\ndisabled_tools = ['rm']\nenv.A = '1'\n",
	} {
		w := newWorld(t, client)
		w.write(w.file, text)
		o := w.options()
		o.Env = map[string]string{"B": "2"}
		must(w.install(o))
		e := must(ReadClient(w.client, "")).Servers[0].Entry
		if e.Command != o.Executable || len(e.Env) != 2 || !slices.Equal(e.ExcludeTools, []string{"rm"}) {
			t.Errorf("reinstall left\n%s", w.text())
		}
		if w.uninstall(o); len(installed(w.doc())) > 0 {
			t.Errorf("uninstall brought the old plug back:\n%s", w.text())
		}
	}
}

func TestEndpointsComeAndGoOneByOne(t *testing.T) {
	w := newWorld(t, cursor)
	const original = `{"mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}, "c": {"command": "theirs"}}}`
	w.write(w.file, original)
	w.write(w.plug, `{"mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}, "c": {"command": "ours"}}, "endpoints": {"e": {"servers": ["b", "c"]}}}`)
	o := w.options()
	for _, step := range []struct{ install, uninstall, want string }{
		{install: "a", want: "b c plug-a"}, {install: "e", want: "c plug-a plug-e"}, {uninstall: "a", want: "c plug-e a"}, {want: "a b c"},
	} {
		if o.Endpoint = step.install + step.uninstall; step.install != "" {
			must(w.install(o))
		} else {
			w.uninstall(o)
		}
		var names []string
		for _, n := range w.doc().servers().Members() {
			names = append(names, n.Key)
		}
		if got := strings.Join(names, " "); got != step.want {
			t.Fatalf("after %+v the client has %s", step, got)
		}
	}
	if w.text() != original {
		t.Errorf("ended as %s", w.text())
	}
}

// FuzzClientFile checks that whatever a file holds, import leaves a valid
// config, and an entry that is cut and restored comes back the same.
func FuzzClientFile(f *testing.F) {
	for _, sample := range must(filepath.Glob("testdata/*.txtar")) {
		f.Add(must(txtar.ParseFile(sample)).Files[0].Data)
	}
	f.Setenv(state.DirEnv, f.TempDir())
	f.Setenv(secret.KeyringEnv, "file")
	missing := filepath.Join(f.TempDir(), "none.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		source, err := ReadText(data)
		if err != nil {
			return
		}
		draft := must(config.ReadDraft(missing))
		if _, err := source.Import(draft); err != nil {
			t.Fatal(err)
		}
		if _, err := draft.Config(); err != nil {
			t.Fatal(err)
		}
		doc, err := source.Client.parse("file", data)
		if err != nil || source.Client.key == "" || len(doc.servers().Members()) == 0 {
			return
		}
		name := doc.servers().Children[0].Key
		before := string(doc.servers().Get(name).JSON())
		if text, err := doc.cut(name); err == nil && doc.restore(name, text) == nil && string(doc.servers().Get(name).JSON()) != before {
			t.Errorf("%q came back as\n%s", name, doc.bytes())
		}
	})
}

func TestReplacedEntriesOutliveAnEntryRemovedByHand(t *testing.T) {
	w := newWorld(t, cursor)
	const servers = `{"mcpServers": {"a": {"command": "a"}}}`
	w.write(w.file, servers)
	w.write(w.plug, servers)
	must(w.install(w.options()))
	w.write(w.file, `{"mcpServers": {}}`)
	must(w.install(w.options()))
	if w.uninstall(w.options()); w.text() != servers {
		t.Errorf("uninstall left %s", w.text())
	}
}

func TestAnotherAccountIsAnotherServer(t *testing.T) {
	w := newWorld(t, cursor)
	must(secret.Open(w.store).Set("home", "token-home"))
	w.write(w.plug, `{"mcpServers": {
		"gh": {"command": "gh", "env": {"TOKEN": "${keyring:home}"}}, "cli": {"command": "cli", "args": ["--token=${keyring:home}"]},
		"linear": {"url": "https://h/mcp"}}}`)
	w.write(w.file, `{"mcpServers": {
		"gh": {"command": "gh", "env": {"TOKEN": "token-work"}}, "home": {"command": "gh", "env": {"TOKEN": "token-home"}},
		"cli": {"command": "cli", "args": ["--token=token-home"]}, "linear": {"url": "https://h/mcp"}, "linear-work": {"url": "https://h/mcp"}}}`)
	o := w.options()
	o.Replace, o.DryRun = true, true
	if moved := must(w.install(o)).Moved; !slices.Equal(moved, []string{"home", "cli", "linear"}) {
		t.Errorf("-replace would remove %q", moved)
	}
	var added []string
	for range 2 {
		for _, o := range w.take(must(ReadClient(w.client, ""))) {
			if o.Added {
				added = append(added, o.As)
			}
		}
	}
	if !slices.Equal(added, []string{"gh-cursor", "linear-work"}) {
		t.Errorf("added %q", added)
	}
}
