package console_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/config"
	"mcplug/internal/mcptest"
)

const revisionField = `name="revision" value="(\w+)"`

func TestEditsKeepCommentsAndAnEditorsChange(t *testing.T) {
	home := newHome(t, nil)
	home.WriteConfig("{\n  // mine\n  \"mcpServers\": {\"a\": {\"command\": \"absent\", /* why */ \"disabled\": true}}\n}\n")
	s := open(t, home)
	revision := s.await("/server?name=a&tab=policy", revisionField)
	meanwhile := strings.Replace(configOf(home), "absent", "edited", 1)
	home.WriteConfig(meanwhile)
	for _, path := range []string{"/server/save?name=a", "/server/policy?name=a", "/endpoint/save?name=e"} {
		holds(t, s.try(path, "revision", revision, "entry", `{"command":"stale"}`, "pin", "true").Error, "changed while you were editing")
	}
	holds(t, s.try("/server/save?name=a", "entry", "{\n,}").Error, "line 2")
	holds(t, s.try("/server/save?name=a", "entry", `{"command":"x","excludeTool":[]}`).Error, "excludeTools")
	if r := s.try("/server/rule?name=a&list=deny", "rule", `drop\`); r.Field != "rule" || !strings.Contains(r.Error, "backslash") {
		t.Errorf("a bad pattern gave %+v", r)
	}
	if configOf(home) != meanwhile {
		t.Fatalf("a refused edit was written:\n%s", configOf(home))
	}

	s.do("/server/policy?name=a", "revision", s.await("/server?name=a&tab=policy", revisionField), "pin", "true", "ask", "true")
	s.do("/server/rule?name=a&list=deny", "rule", "drop*")
	s.do("/server/rule?name=a&list=allow", "rule", "two\nlines")
	s.do("/server/rule/remove?name=a&list=allow&rule=two%0Alines")
	holds(t, configOf(home), "// mine", "/* why */", "edited", `"pin": true`, `"deny": ["drop*"]`)
	lacks(t, configOf(home), "lines", `"ask"`, "readOnly")
	s.do("/server/remove?name=a")
	holds(t, s.page("/servers"), "No servers yet")

	home.WriteConfig("{,")
	holds(t, s.page("/servers"), "The config file cannot be used", "mcplug.cfg.json:1:2")
}

func TestTheEntryEditorKeepsCommentsInAList(t *testing.T) {
	home := newHome(t, nil)
	home.WriteConfig(`{"mcpServers": {"a": {"command": "absent", "disabled": true, "args": [
  "server@1", // pinned
  "/srv", // the site
  // "/home",
]}}}`)
	s := open(t, home)
	for _, args := range []string{`"server@2","/srv"`, `"-y","server@2","/srv"`, `"/srv","-y"`} {
		s.do("/server/save?name=a", "entry", `{"command":"absent","disabled":true,"args":[`+args+`]}`)
		holds(t, configOf(home), "// pinned", "// the site", `// "/home",`)
		if got := strings.Join(must(config.Load(home.ConfigPath)).Entry("a").Launch.Args, `","`); `"`+got+`"` != args {
			t.Errorf("saving %s wrote %s", args, configOf(home))
		}
	}
}

func TestWaysToAdd(t *testing.T) {
	home := newHome(t, nil)
	cursor := filepath.Join(home.Dir, ".cursor", "mcp.json")
	must(0, os.MkdirAll(filepath.Dir(cursor), 0o700))
	must(0, os.WriteFile(cursor, []byte(`{"mcpServers":{"theirs":{"command":"missing"}}}`), 0o600))
	s := open(t, home)
	holds(t, s.page("/add"), "Cursor", "theirs", "PostgreSQL", "Linear")

	s.do("/add/server", "name", "cmd", "command", `absent --dir="two words" C:\x ${env:A}`, "env", "TZ=UTC\nAPI_TOKEN=typed-secret")
	s.do("/add/server?adapter=sqlite", "name", "db", "dsn", "absent.db", "policy.mode", "write", "policy.maxRows", "5")
	s.do("/add/import", "json", `"pasted": {"command": "absent"}`)
	s.do("/add/import?client=cursor")
	cfg := must(config.Load(home.ConfigPath))
	if args := cfg.Entry("cmd").Launch.Args; !slices.Equal(args, []string{"--dir=two words", `C:\x`, "${env:A}"}) {
		t.Errorf("the arguments are %q", args)
	}
	if len(cfg.Entries) != 4 || cfg.Entry("db").Policy.MaxRows != 5 || strings.Contains(configOf(home), "typed-secret") {
		t.Errorf("wrote %s", configOf(home))
	}

	for field, form := range map[string][]string{
		"name": {"name", "db", "command", "absent"}, "command": {"name", "x", "command", `a "b`}, "env": {"name", "x", "command", "a", "env", "TZ"},
	} {
		if r := s.try("/add/server", form...); r.Field != field {
			t.Errorf("%q gave %+v", form, r)
		}
	}
	holds(t, s.try("/add/server?preset=filesystem", "name", "files", "dirs", "~/absent").Error, filepath.Join(home.Dir, "absent"), "not a directory")
	holds(t, s.try("/add/import?client=cursor").Error, "skipped theirs")
}

func TestEndpointAndItsURL(t *testing.T) {
	srv := mcptest.Serve(t, mcptest.ServerSpec{})
	home := mcptest.NewHome(t, object{"mcpServers": object{"a": srv.Entry(), "b": srv.Entry()}, "endpoints": object{"none": object{"includeTools": []string{}}}})
	home.RunHTTP()
	s := open(t, home)
	s.do("/endpoint/save", "new", "true", "name", "e", "server", "a", "includeTools", "a_echo\n b_echo\n")
	if r := s.try("/endpoint/save", "new", "true", "name", "e", "all", "true"); r.Field != "name" {
		t.Errorf("a second endpoint of that name gave %+v", r)
	}
	privateURL := func(query string) string {
		_, rest, _ := strings.Cut(s.do("/connect/url?"+query).Output, `<pre tabindex="0">`)
		address, _, _ := strings.Cut(rest, "<")
		return address
	}
	address := privateURL("endpoint=e")
	client := mcptest.Dial(t, address, mcptest.ClientSpec{})
	if tools := client.Tools(); !slices.Equal(tools, []string{"a_echo"}) {
		t.Errorf("the endpoint lists %v", tools)
	}
	lacks(t, s.page("/endpoint?name=e")+s.page("/clients")+s.page("/activity"), address)
	if privateURL("endpoint=e&rotate=true") == address || client.Post(client.Frame("1", "ping", "{}"), nil).Status == http.StatusOK {
		t.Error("the old URL still works")
	}

	s.do("/endpoint/save", "name", "none", "all", "true", "readOnly", "true")
	if tools := mcptest.Dial(t, privateURL("endpoint=none"), mcptest.ClientSpec{}).Tools(); len(tools) > 0 || must(config.Load(home.ConfigPath)).Endpoint("none").Tools.Admits("a_echo") {
		t.Errorf("saving an endpoint that admitted nothing gave it %v", tools)
	}
	s.do("/endpoint/remove?name=e")
	holds(t, s.page("/endpoint?name=e"), "is not in the config")
}

func TestInstallShowsItsChangeFirst(t *testing.T) {
	home := newHome(t, object{"a": mcptest.Serve(t, mcptest.ServerSpec{}).Entry()})
	must(0, os.Symlink(mcptest.Executable(t), filepath.Join(home.Dir, "plug"))) // a temporary build is not installed
	home.Env = append(home.Env, "PATH="+home.Dir)
	s, file := open(t, home), filepath.Join(home.Dir, ".cursor", "mcp.json")
	const install = "/connect/install?client=cursor&shared=true&endpoint=a"
	holds(t, s.do(install).Output, "bridge", "Write the change")
	if _, err := os.Stat(file); err == nil {
		t.Fatal("the preview wrote the file")
	}
	s.do(install, "confirmed", "true")
	holds(t, string(must(os.ReadFile(file))), "plug-a", "bridge")
	holds(t, s.page("/server?name=a&tab=connect&client=cursor"), "Uninstall")
	s.do(install, "confirmed", "true", "remove", "true")
	lacks(t, s.page("/server?name=a&tab=connect&client=cursor"), "Uninstall")
}

func TestSignInAndRevoke(t *testing.T) {
	remote := mcptest.NewHome(t, object{"server": object{"auth": object{"mode": "bearer"}}, "mcpServers": object{"a": mcptest.Serve(t, mcptest.ServerSpec{}).Entry()}})
	remote.RunHTTP()
	s := open(t, newHome(t, nil))
	page := s.do("/add/server", "name", "hosted", "url", remote.URL).Location
	s.await(page, "wants you to sign in")
	s.do("/server/login?name=hosted")
	if r := s.try("/server/login/paste?name=hosted", "address", "mistyped"); r.Field != "address" {
		t.Errorf("a wrong address gave %+v", r)
	}
	link := strings.ReplaceAll(s.await(page, `href="([^"]+)" target="_blank"`), "&#43;", "+")
	consent, err := http.PostForm(link, url.Values{"token": {strings.TrimSpace(string(must(remote.Command("token").Output())))}})
	must(0, err)
	consent.Body.Close()
	s.await(page, `(?s)Sign out.*a_echo`)

	owner := open(t, remote)
	holds(t, owner.page("/clients"), remote.URL)
	owner.do(owner.await("/clients", `/clients/revoke\?id=\w+`))
	lacks(t, owner.page("/clients"), "Revoke")
	holds(t, s.do("/debugger/call?tool=hosted_a_echo").Output, "plug login hosted")
}
