//go:build e2e

package auth_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"mcplug/internal/auth"
	"mcplug/internal/config"
	"mcplug/internal/state"
)

// With -artifacts, this keeps screenshots of the page in each state.
func TestPageInChromium(t *testing.T) {
	store := &state.Store{Root: t.TempDir()}
	server := config.Server{Name: "mcplug", Addr: ":0", Path: "/mcp"}
	guard, err := auth.New(auth.Options{Server: server, Store: store})
	if err != nil {
		t.Fatal(err)
	}
	site := httptest.NewServer(guard.Handler(auth.Site{URL: "http://:0"}, nil))
	defer site.Close()
	link := func(name, callback string) string {
		client, err := oauthex.RegisterClient(t.Context(), site.URL+"/oauth/register", &oauthex.ClientRegistrationMetadata{ClientName: name, RedirectURIs: []string{callback}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		flow := oauth2.Config{ClientID: client.ClientID, Endpoint: oauth2.Endpoint{AuthURL: site.URL + "/oauth/authorize"}}
		return flow.AuthCodeURL("s", oauth2.S256ChallengeOption(oauth2.GenerateVerifier()))
	}

	b := startBrowser(t)
	look := func(name, want string, width int64) {
		t.Helper()
		b.do(chromedp.EmulateViewport(width, 760))
		if text := b.text(); !strings.Contains(text, want) {
			t.Errorf("%s: the page lacks %q: %s", name, want, text)
		}
		if read(b, chromedp.Evaluate[bool]("document.documentElement.scrollWidth > innerWidth")) {
			t.Errorf("%s: the page is wider than the window", name)
		}
		backgrounds := map[string]bool{}
		for _, scheme := range []string{"light", "dark"} {
			if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}); err != nil {
				t.Fatal(err)
			}
			backgrounds[read(b, chromedp.Evaluate[string]("getComputedStyle(document.body).backgroundColor"))] = true
			if err := os.WriteFile(filepath.Join(t.ArtifactDir(), name+"-"+scheme+".png"), read(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if len(backgrounds) != 2 {
			t.Errorf("%s: the style sheet did not apply: %v", name, backgrounds)
		}
	}
	b.do(chromedp.Navigate(link("ChatGPT", "https://chatgpt.com/connector_platform_oauth_redirect")))
	look("known", "Let ChatGPT use your tools?", 640)
	b.do(chromedp.Navigate(link("<b>Notes</b>"+strings.Repeat("W", 30), "https://notes.example.com/oauth/callback")))
	b.enter("mistyped")
	look("unknown", "Let <b>Notes</b>", 360)
	b.do(chromedp.Navigate(site.URL + "/oauth/authorize?client_id=stale"))
	look("problem", "not registered", 640)

	callback := startCallback(t)
	b.do(chromedp.Navigate(link("App", callback)))
	if back := b.submit(chromedp.Click(chromedp.CSS("#deny"))); !strings.HasPrefix(back, callback+"?error=access_denied") {
		t.Errorf("Cancel led to %s", back)
	}

	// Served from the page's own origin, a frame that did load could be read.
	framer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			site.Config.Handler.ServeHTTP(w, r)
			return
		}
		fmt.Fprintf(w, `<!doctype html><iframe src="%s"></iframe>`, html.EscapeString(strings.TrimPrefix(link("App", callback), site.URL)))
	}))
	defer framer.Close()
	b.do(chromedp.Navigate(framer.URL))
	if read(b, chromedp.Evaluate[bool](`document.querySelector("iframe").contentDocument !== null`)) {
		t.Error("the page can be framed")
	}
}
