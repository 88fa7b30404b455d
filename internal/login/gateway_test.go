package login_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/mcptest"
)

type object = mcptest.Object

// signIn runs `plug login hosted`, and hands its link to browse, which returns what to paste, if anything.
func signIn(t *testing.T, home *mcptest.Home, browse func(link string) string) {
	t.Helper()
	login := home.Run("login", "hosted")
	mcptest.Eventually(t, "a link is printed", func() bool { return len(login.Stdout()) > 0 || login.Exited() })
	if login.Exited() {
		t.Fatal(login.Stderr())
	}
	_, _ = login.Stdin.Write([]byte(browse(login.Stdout()[0]) + "\n"))
	if status := login.Wait(); status != 0 || !strings.Contains(login.Stderr(), "unencrypted") {
		t.Fatalf("status %d: %s", status, login.Stderr())
	}
}

func plug(t *testing.T, home *mcptest.Home, args ...string) string {
	t.Helper()
	out, err := home.Command(args...).Output()
	if err != nil {
		t.Fatalf("plug %s: %v", args, err)
	}
	return strings.TrimSpace(string(out))
}

func awaitTool(t *testing.T, c *mcptest.Client, tool string) {
	t.Helper()
	mcptest.Eventually(t, "the server joins", func() bool { return slices.Contains(c.Tools(), tool) })
}

func TestOnePlugSignsInToAnother(t *testing.T) {
	server := mcptest.Serve(t, mcptest.ServerSpec{})
	remote := mcptest.NewHome(t, object{"server": object{"auth": object{"mode": "bearer"}}, "mcpServers": object{"a": server.Entry()}})
	remote.RunHTTP()
	home := mcptest.NewHome(t, object{"mcpServers": object{"hosted": object{"url": remote.URL}}})
	c := home.Run().Connect(mcptest.ClientSpec{})
	if tools := c.Tools(); len(tools) > 0 {
		t.Errorf("listed %v", tools)
	}

	signIn(t, home, func(link string) string {
		resp, err := http.PostForm(link, url.Values{"token": {plug(t, remote, "token")}})
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		return ""
	})
	awaitTool(t, c, "hosted_a_echo")
	if reply := c.Call("hosted_a_echo", `{"n":7}`); !strings.Contains(reply.Text(), `"n":7`) {
		t.Errorf("got %s", reply)
	}
	if grants := plug(t, remote, "grants"); !strings.Contains(grants, "MCPlug") {
		t.Errorf("grants: %s", grants)
	}

	plug(t, home, "logout", "hosted")
	if reply := c.Call("hosted_a_echo", `{}`); !strings.Contains(string(reply), "plug login hosted") {
		t.Errorf("after logout: %s", reply)
	}
}
