package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mcplug/internal/glob"
)

const edited = `// mine
{
  "mcpServers": {
    "a": {
      "command": "x", // why
      "enabled": false
    },
    "b": {"command": "y", "includeTools": ["r*", "w"]}
  },
  "endpoints": {"e": {"servers": ["b"]}}
}
`

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func add(name string) func(*Draft) error {
	return func(d *Draft) error { return d.Add(name, Spec{Command: "z"}.JSON()) }
}

func TestEditsChangeOnlyWhatTheyMust(t *testing.T) {
	tool := func(name, tool string, on bool) func(*Draft) error {
		return func(d *Draft) error { return d.SetTool(name, tool, on) }
	}
	for name, c := range map[string]struct {
		change func(*Draft) error
		swaps  []string
	}{
		"add":     {add("c"), []string{`"w"]}`, "\"w\"]},\n    \"c\": {\n      \"command\": \"z\"\n    }"}},
		"remove":  {func(d *Draft) error { return d.Remove("b") }, []string{",\n" + `    "b": {"command": "y", "includeTools": ["r*", "w"]}`, "", `["b"]`, "[]"}},
		"replace": {func(d *Draft) error { return d.Replace("a", []byte(`{"enabled":false,"command":"n"}`)) }, []string{`"x"`, `"n"`}},
		"enable":  {func(d *Draft) error { return d.SetEnabled("a", true) }, []string{", // why\n      \"enabled\": false", " // why"}},
		"disable": {func(d *Draft) error { return errors.Join(d.SetEnabled("a", false), d.SetEnabled("b", false)) }, []string{`"w"]`, `"w"], "disabled": true`}},
		"set":     {func(d *Draft) error { return d.Set("b", []byte("true"), "policy", "pin") }, []string{`"w"]`, `"w"], "policy": {"pin": true}`}},
		"allow": {func(d *Draft) error { return d.Allow("b", glob.Literal("a * ${X}"), glob.Literal("a * ${X}")) },
			[]string{`"w"]`, `"w"], "policy": {"allow": ["a \\* ${X}"]}`}},
		"listed tool off":   {tool("b", "w", false), []string{`, "w"]`, `]`}},
		"wildcard tool off": {tool("b", "rm", false), []string{`"w"]`, `"w"], "disabledTools": ["rm"]`}},
		"unlisted tool on":  {tool("b", "x?", true), []string{`"w"]`, `"w", "x\\?"]`}},
		"tool off":          {tool("a", "t", false), []string{"false", "false,\n      \"excludeTools\": [\"t\"]"}},
		"tool off and on":   {func(d *Draft) error { return errors.Join(d.SetTool("a", "${t}", false), d.SetTool("a", "${t}", true)) }, nil},
		"set endpoint":      {func(d *Draft) error { return d.SetEndpoint("f", []byte(`{"search":true}`)) }, []string{`["b"]}`, `["b"]}, "f": {"search": true}`}},
		"remove endpoint":   {func(d *Draft) error { return d.RemoveEndpoint("e") }, []string{`"e": {"servers": ["b"]}`, ""}},
	} {
		for _, save := range []func(string) string{strings.Clone, func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }} {
			path := write(t, filepath.Join(t.TempDir(), "c.json"), save(edited))
			err := Edit(path, "", c.change)
			if got := read(t, path); err != nil || got != save(strings.NewReplacer(c.swaps...).Replace(edited)) {
				t.Errorf("%s: %v\n%s", name, err, got)
			}
		}
	}
}

func TestRefusedEditsWriteNothing(t *testing.T) {
	for want, c := range map[string]struct {
		text, revision string
		change         func(*Draft) error
	}{
		"c.json:1:16: the text ends": {`{"mcpServers": `, "", add("c")},
		"must be an object":          {`{"mcpServers": []}`, "", add("c")},
		"did you mean":               {`{"sever": {}}`, "", add("c")},
		"changed meanwhile":          {edited, "stale", add("c")},
		"already named":              {edited, "", add("a")},
		"also names its tools":       {edited, "", add("b!")},
		"a server has this name":     {edited, "", add("e")},
		"is not in the config":       {edited, "", func(d *Draft) error { return d.Remove("nope") }},
		"needs one of":               {edited, "", func(d *Draft) error { return d.Set("b", []byte(`""`), "command") }},
		"is not JSON":                {edited, "", func(d *Draft) error { return d.Set("b", []byte(`1, "x": 2`), "lazy") }},
		`gives "deny" twice`:         {edited, "", func(d *Draft) error { return d.Set("b", []byte(`{"deny": ["a"], "deny": []}`), "policy") }},
		`the pattern "w*" hides`:     {inEntry(`"command": "x", "excludeTools": ["w*"]`), "", func(d *Draft) error { return d.SetTool("a", "w", true) }},
	} {
		path := write(t, filepath.Join(t.TempDir(), "c.json"), c.text)
		if err := Edit(path, c.revision, c.change); err == nil || !strings.Contains(err.Error(), want) || read(t, path) != c.text {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnEditorsSaveDuringAnEditWins(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "c.json"), edited)
	c, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	err = Edit(path, c.Revision, func(d *Draft) error {
		write(t, path, "{}")
		return add("c")(d)
	})
	if !errors.Is(err, ErrChanged) || read(t, path) != "{}" {
		t.Errorf("got %v", err)
	}
}

func TestBrokenEntriesCanBeRemovedOneByOne(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "c.json"), `{"mcpServers": {"a": {}, "b": 1}}`)
	for _, name := range []string{"a", "b"} {
		if err := Edit(path, "", func(d *Draft) error { return d.Remove(name) }); err != nil {
			t.Fatal(err)
		}
	}
	if got := read(t, path); got != `{"mcpServers": {}}` {
		t.Errorf("got %s", got)
	}
}

func TestConcurrentEditsAllLand(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(dir, "c.json")
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			name := fmt.Sprint("s", i)
			if err := errors.Join(Edit(path, "", add(name)), AppendAllow(path, name, glob.Literal("t"))); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	files, _ := os.ReadDir(dir)
	if info, _ := os.Stat(path); strings.Count(read(t, path), `"allow"`) != 16 || len(files) != 1 || info.Mode() != 0o600 {
		t.Errorf("left %v, mode %v:\n%s", files, info.Mode(), read(t, path))
	}
}

func TestEditsRespectLinksAndModes(t *testing.T) {
	target, link := write(t, filepath.Join(t.TempDir(), "real"), "{}"), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	for i, c := range []struct {
		before, after os.FileMode
		password      string
	}{{0o644, 0o644, "${env:PASSWORD}"}, {0o644, 0o640, "written out"}, {0o444, 0o444, ""}} {
		name := fmt.Sprint("s", i)
		err := errors.Join(os.Chmod(target, c.before), Edit(link, "", func(d *Draft) error {
			return d.Add(name, Spec{Command: "x", Env: map[string]string{"PASSWORD": c.password}}.JSON())
		}))
		writable := c.before&0o200 != 0
		if info, _ := os.Stat(target); info.Mode() != c.after || (err == nil) != writable || strings.Contains(read(t, target), name) != writable {
			t.Errorf("from %v: %v, %v", c.before, info.Mode(), err)
		}
	}
}

func TestTheStartersExamplesCanBeEnabled(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.json")
	if created, err := Init(path); !created || err != nil {
		t.Fatal(created, err)
	}
	c := mustParse(t, read(t, path))
	if len(c.Entries) == 0 || len(c.Enabled()) > 0 || len(c.Warnings) > 0 {
		t.Errorf("the starter is %+v", c)
	}
	for _, e := range c.Entries {
		if err := Edit(path, "", func(d *Draft) error { return d.SetEnabled(e.Name, true) }); err != nil {
			t.Error(err)
		}
	}
}

// FuzzDraft checks that edits keep a valid file valid and have their effect.
func FuzzDraft(f *testing.F) {
	for _, text := range []string{edited, everything, string(starter)} {
		f.Add(text, "read_${x}*", true)
		f.Add(text, "w", false)
	}
	f.Fuzz(func(t *testing.T, text, tool string, on bool) {
		d, err := ReadDraft(write(t, filepath.Join(t.TempDir(), "c.json"), text))
		if tool = strings.ToValidUTF8(tool, ""); err != nil || d.before != nil || tool == "" {
			return
		}
		check := func(err error) *Config {
			c, invalid := d.Config()
			if err != nil || invalid != nil {
				t.Fatalf("%v, %v:\n%s", err, invalid, d.doc.Bytes())
			}
			return c
		}
		before := check(nil)
		for _, e := range before.Enabled() {
			if d.SetTool(e.Name, tool, on) == nil && check(nil).Entry(e.Name).Tools.Admits(tool) != on {
				t.Errorf("the tool is not switched:\n%s", d.doc.Bytes())
			}
			if _, found := check(d.Allow(e.Name, glob.Literal(tool))).Entry(e.Name).Policy.Allow.Find(tool); !found {
				t.Errorf("the rule is missing:\n%s", d.doc.Bytes())
			}
			if !check(d.SetEnabled(e.Name, false)).Entry(e.Name).Disabled {
				t.Errorf("still enabled:\n%s", d.doc.Bytes())
			}
			for i, endpoint := range check(d.Remove(e.Name)).Endpoints {
				if endpoint.Servers == nil && before.Endpoints[i].Servers != nil {
					t.Errorf("an endpoint now serves everything:\n%s", d.doc.Bytes())
				}
			}
		}
	})
}
