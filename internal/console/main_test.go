package console_test

import (
	"context"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcplug/internal/cli"
	"mcplug/internal/control"
	"mcplug/internal/daemon"
	"mcplug/internal/mcptest"
	"mcplug/internal/state"
)

type object = mcptest.Object

func TestMain(m *testing.M) {
	mcptest.Reexec(cli.Main)
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newHome(t testing.TB, servers object) *mcptest.Home {
	return mcptest.NewHome(t, object{"mcpServers": servers})
}

func storeOf(home *mcptest.Home) *state.Store {
	return must(state.OpenAt(filepath.Join(home.Dir, "state"), home.ConfigPath))
}

func configOf(home *mcptest.Home) string { return string(must(os.ReadFile(home.ConfigPath))) }

// runUI returns the link of a new console. A shared gateway that it starts is ended with the test.
func runUI(t testing.TB, home *mcptest.Home) string {
	t.Helper()
	t.Cleanup(func() {
		mcptest.Eventually(t, "the shared gateway ends", func() bool {
			for _, g := range must(control.Statuses(context.Background(), storeOf(home))) {
				if g.Transport == "unix" {
					_ = must(os.FindProcess(g.PID)).Signal(os.Interrupt)
					return false
				}
			}
			return true
		})
	})
	ui := home.Run("ui", "-no-open")
	mcptest.Eventually(t, "the link is printed", func() bool { return len(ui.Stdout()) > 0 })
	// A gateway that was still starting when the test ended would be missed.
	mcptest.Eventually(t, "a gateway runs, or has failed", func() bool {
		log, _ := os.ReadFile(daemon.LogFile(storeOf(home)))
		return len(must(control.Find(storeOf(home)))) > 0 || strings.Contains(string(log), "plug: ")
	})
	return ui.Stdout()[0]
}

// A session is what a browser holds once it has opened the link.
type session struct {
	t                   testing.TB
	client              *http.Client
	origin, ticket, key string
}

func open(t testing.TB, home *mcptest.Home) *session {
	t.Helper()
	s := &session{t: t, client: &http.Client{Jar: must(cookiejar.New(nil))}}
	s.origin, s.ticket, _ = strings.Cut(runUI(t, home), "/enter#")
	_, s.key = s.send(s.request(http.MethodPost, "/enter", "ticket", s.ticket))
	return s
}

// request takes a form's names and values in pairs.
func (s *session) request(method, path string, pairs ...string) *http.Request {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	r := must(http.NewRequestWithContext(s.t.Context(), method, s.origin+path, strings.NewReader(form.Encode())))
	if method == http.MethodPost {
		r.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Origin": {s.origin}}
	}
	r.Header.Set("X-Plug-Key", s.key)
	return r
}

func (s *session) send(r *http.Request) (status int, body string) {
	response, err := s.client.Do(r)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// page returns a page's HTML with its entities decoded.
func (s *session) page(path string) string {
	_, body := s.send(s.request(http.MethodGet, path))
	return html.UnescapeString(body)
}

// await waits for a page to match a pattern, and returns the pattern's last group.
func (s *session) await(path, pattern string) string {
	s.t.Helper()
	var match []string
	mcptest.Eventually(s.t, path+" shows "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(s.page(path))
		return match != nil
	})
	return match[len(match)-1]
}

type reply struct {
	Location, Notice, Output, Error, Field string
	Notes                                  []string
}

func (s *session) try(path string, pairs ...string) (r reply) {
	if _, body := s.send(s.request(http.MethodPost, path, pairs...)); json.Unmarshal([]byte(body), &r) != nil {
		r.Error = body
	}
	return r
}

func (s *session) do(path string, pairs ...string) reply {
	s.t.Helper()
	r := s.try(path, pairs...)
	if r.Error != "" {
		s.t.Fatalf("%s: %s", path, r.Error)
	}
	return r
}

func holds(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func lacks(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}
