package clients

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"mcplug/internal/config"
	"mcplug/internal/jsonc"
	"mcplug/internal/secret"
	"mcplug/internal/state"
	"mcplug/internal/textfile"
)

// A world is a home directory with one client in it.
type world struct {
	*testing.T
	client           Client
	home, file, plug string
	store            *state.Store
}

func newWorld(t *testing.T, name string) *world {
	w := &world{T: t, home: t.TempDir()}
	for _, variable := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(variable, w.home)
	}
	for _, variable := range []string{"XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"} {
		t.Setenv(variable, "")
	}
	w.plug = filepath.Join(w.home, config.FileName)
	w.client = must(Find(name))
	w.file = must(w.client.File(""))
	t.Setenv(state.DirEnv, t.TempDir())
	t.Setenv(secret.KeyringEnv, "file")
	w.store = must(state.Open(w.plug))
	w.write(w.plug, "{}")
	return w
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) write(path, text string) {
	if err := state.WriteFile(path, []byte(text), 0o640); err != nil {
		w.Fatal(err)
	}
}

func (w *world) text() string { return string(must(os.ReadFile(w.file))) }

func (w *world) doc() document { return must(w.client.parse(w.file, []byte(w.text()))) }

func (w *world) take(source *Source) (outcomes []Outcome) {
	w.Helper()
	if err := config.Edit(w.plug, "", func(d *config.Draft) (err error) {
		outcomes, err = source.Import(d)
		return err
	}); err != nil {
		w.Fatal(err)
	}
	return outcomes
}

func (w *world) wantServers(want string) {
	w.Helper()
	got := must(jsonc.Parse(must(os.ReadFile(w.plug)))).Root.Get("mcpServers").JSON()
	if want := must(jsonc.Parse([]byte(want))).Root.JSON(); !bytes.Equal(got, want) {
		w.Errorf("imported\n%s\nwant\n%s", got, want)
	}
}

func (w *world) options() Options {
	return Options{Target: Target{Executable: filepath.Join(w.home, `my "bin"`, "plug"), Config: w.plug}, NoProbe: true, Replace: true}
}

func (w *world) install(o Options) (*Change, error) {
	return w.client.Install(w.Context(), must(config.Load(w.plug)), w.store, o)
}

func (w *world) uninstall(o Options) *Change {
	return must(w.client.Uninstall(w.Context(), w.store, o))
}

func entries(doc document) []string {
	var all []string
	for _, n := range doc.servers().Members() {
		all = append(all, n.Key+string(n.JSON()))
	}
	slices.Sort(all)
	return all
}

func TestRoundTrip(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	savings := map[string]func(string) string{
		"plain":            func(s string) string { return s },
		"no final newline": strings.TrimSpace,
		"CRLF and BOM":     func(s string) string { return "\ufeff" + crlf(s) },
		"UTF-16": func(s string) string {
			return string((&textfile.Snapshot{Data: []byte("\xff\xfe")}).Encode([]byte(crlf(s))))
		},
	}
	for _, client := range All() {
		samples := must(filepath.Glob("testdata/" + client.Name + "[.+]*"))
		if len(samples) == 0 {
			t.Errorf("no sample file for %s", client.Name)
		}
		for _, sample := range samples {
			for saving, save := range savings {
				t.Run(filepath.Base(sample)+"/"+saving, func(t *testing.T) {
					w := newWorld(t, client.Name)
					parts := map[string]string{}
					for _, f := range must(txtar.ParseFile(sample)).Files {
						parts[f.Name] = string(f.Data)
						if root, name, ok := strings.Cut(f.Name, "/"); ok {
							w.write(filepath.Join(map[string]string{"home": w.home, "dir": filepath.Dir(w.file)}[root], name), save(string(f.Data)))
						}
					}
					w.write(w.file, save(parts["client"]))
					w.checkImport(strings.ReplaceAll(parts["want"], "$DIR", filepath.Dir(w.file)), parts["notes"])
					if !client.ImportOnly {
						w.checkInstall()
						w.checkUninstallAfterEdit()
					}
				})
			}
		}
	}
}

func (w *world) checkImport(want, notes string) {
	source := must(ReadClient(w.client, ""))
	said := strings.Join(source.Notes, "\n")
	for _, o := range w.take(source) {
		for _, note := range append(o.Notes, o.Reason) {
			said += "\n" + o.Name + ": " + note
		}
	}
	w.wantServers(want)
	for note := range strings.Lines(notes) {
		if !strings.Contains(said, strings.TrimSpace(note)) {
			w.Errorf("the report lacks %q:%s", note, said)
		}
	}
	w.take(must(ReadFile(w.file)))
	w.wantServers(want)
}

func (w *world) checkInstall() {
	original, o := w.text(), w.options()
	o.DryRun = true
	if dry := must(w.install(o)); w.text() != original || !strings.Contains(dry.Diff, "-transport") || strings.Contains(dry.Diff, "s3cret") {
		w.Errorf("a dry run wrote, or its diff is wrong:\n%s", dry.Diff)
	}
	change := must(w.install(w.options()))
	if got, want := len(change.Moved), len(must(config.Load(w.plug)).Enabled()); got != want {
		w.Errorf("replaced %q, want all %d that plug serves", change.Moved, want)
	}
	if got := installed(w.doc()); len(got) != 1 || got[0].Executable != o.Executable || got[0].Config != w.plug {
		w.Errorf("installed %+v in\n%s", got, w.text())
	}
	if string(must(os.ReadFile(change.Backup))) != original || must(os.Stat(w.file)).Mode().Perm() != 0o640 {
		w.Error("the backup differs, or the file lost its mode")
	}
	text := string(textfile.Decode([]byte(w.text())))
	if strings.Contains(text, "\r") && strings.Count(text, "\r\n") != strings.Count(text, "\n") {
		w.Errorf("mixed line endings in %q", text)
	}
	if hadMark := original[0] > 127; (w.text()[0] > 127) != (hadMark && w.client.Name != claudeDesktop) {
		w.Errorf("starts with %q, and started with %q", w.text()[:3], original[:3])
	}
	if must(w.install(w.options())).Changed {
		w.Error("a second install changed the file")
	}
	w.uninstall(w.options())
	if w.text() != original {
		w.Errorf("uninstall left\n%s\nwant\n%s", w.text(), original)
	}
	if w.uninstall(w.options()).Changed {
		w.Error("a second uninstall changed the file")
	}
}

// checkUninstallAfterEdit cannot be passed by restoring the backup.
func (w *world) checkUninstallAfterEdit() {
	before, original := entries(w.doc()), string(w.doc().bytes())
	must(w.install(w.options()))
	mark := "/* edited */"
	if w.client.Name == codex {
		mark = "# edited\n"
	}
	w.write(w.file, mark+string(w.doc().bytes()))
	w.uninstall(w.options())
	if after := entries(w.doc()); !slices.Equal(before, after) || !strings.HasPrefix(w.text(), mark) {
		w.Errorf("uninstall left\n%s\nwant the entries %q", w.text(), before)
	}
	for _, comment := range pattern(`(?m)(?:^|\s)(?://|#) [^\r\n]*`)().FindAllString(original, -1) {
		if !strings.Contains(w.text(), strings.TrimSpace(comment)) {
			w.Errorf("lost the comment %q from\n%s", comment, w.text())
		}
	}
}

func TestInstallOnlyInserts(t *testing.T) {
	for _, sample := range must(filepath.Glob("testdata/*.txtar")) {
		name, _, _ := strings.Cut(strings.TrimSuffix(filepath.Base(sample), ".txtar"), "+")
		if name == bouncer {
			continue
		}
		w := newWorld(t, name)
		rest := must(txtar.ParseFile(sample)).Files[0].Data
		w.write(w.file, string(rest))
		must(w.install(w.options()))
		for _, b := range []byte(w.text()) {
			if len(rest) > 0 && rest[0] == b {
				rest = rest[1:]
			}
		}
		if len(rest) > 0 {
			t.Errorf("%s lost bytes before %q:\n%s", name, rest, w.text())
		}
	}
}

func ExampleClient_Snippet() {
	target := Target{Executable: "/opt/plug", Config: "/etc/plug.json", Endpoint: "ro", Shared: true}
	fmt.Print(must(must(Find("codex")).Snippet(target)))
	fmt.Print(must(must(Find("gemini")).URLSnippet("", "https://example.com/mcp", "TOKEN")))
	// Output:
	// [mcp_servers.plug-ro]
	// command = "/opt/plug"
	// args = ["bridge", "-endpoint", "ro", "-config", "/etc/plug.json"]
	// startup_timeout_sec = 60
	// {
	//   "mcpServers": {
	//     "plug": {
	//       "httpUrl": "https://example.com/mcp",
	//       "headers": {
	//         "Authorization": "Bearer TOKEN"
	//       }
	//     }
	//   }
	// }
}
