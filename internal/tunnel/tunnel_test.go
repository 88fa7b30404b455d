//go:build e2e

// These run without the race detector: ngrok's muxado reuses a frame that it is still writing when a session closes.
package tunnel_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcplug/internal/mcptest"
	"mcplug/internal/tunnel"
	"mcplug/internal/tunnel/ngroktest"
)

func standIn(t *testing.T) *ngroktest.Service {
	s := ngroktest.Start(t)
	for _, variable := range s.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return s
}

func serve(t *testing.T, o tunnel.Options, handler http.HandlerFunc) (*http.Server, string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the tunnel outlives it
	ln, url, err := tunnel.Listen(ctx, o)
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: handler}
	go server.Serve(ln) //nolint:errcheck // it ends with the test
	t.Cleanup(func() { server.Close() })
	return server, url
}

func post(s *ngroktest.Service, body string) string {
	resp, err := s.Client.Post(s.URL, "text/plain", strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return string(answer)
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "https://%s %s", r.Host, body)
}

func TestServesAndComesBack(t *testing.T) {
	s := standIn(t)
	logPath := filepath.Join(t.TempDir(), "log")
	log, _ := os.Create(logPath)
	defer log.Close()
	_, url := serve(t, tunnel.Options{URL: s.URL, Logger: slog.New(slog.NewTextHandler(log, nil))}, echo)
	if url != s.URL {
		t.Errorf("URL = %s, want %s", url, s.URL)
	}
	if large := strings.Repeat("x", 8<<20); post(s, large) != s.URL+" "+large {
		t.Error("8 MiB did not pass intact under the public Host")
	}
	s.Drop()
	mcptest.Eventually(t, "the tunnel to come back", func() bool { return post(s, "again") == s.URL+" again" })
	mcptest.Eventually(t, "the drop and the return to be logged", func() bool {
		text, _ := os.ReadFile(logPath)
		return bytes.Contains(text, []byte("trying again")) && bytes.Contains(text, []byte("is back"))
	})
}

func TestFailedStart(t *testing.T) {
	notPEM := filepath.Join(t.TempDir(), "empty.pem")
	if err := os.WriteFile(notPEM, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ variable, value, url, want string }{
		"no authtoken":    {"NGROK_AUTHTOKEN", " ", "", "set NGROK_AUTHTOKEN"},
		"bad authtoken":   {"NGROK_AUTHTOKEN", "mistyped-secret", "", "refused the authtoken in NGROK_AUTHTOKEN (ERR_NGROK_105)"},
		"domain is taken": {"NGROK_AUTHTOKEN", ngroktest.Authtoken + "\n", "https://taken.test", "reserved for another account"},
		"ingress is bad":  {tunnel.ConnectURLEnv, "https://127.0.0.1", "", "host:port"},
		"CA file is bad":  {tunnel.ConnectCAsEnv, notPEM, "", "holds no certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			s := standIn(t)
			t.Setenv(c.variable, c.value)
			var log bytes.Buffer
			_, _, err := tunnel.Listen(t.Context(), tunnel.Options{URL: c.url, Logger: slog.New(slog.NewTextHandler(&log, nil))})
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error()+log.String(), "mistyped-secret") {
				t.Errorf("error = %v, log = %q; want %q and no token", err, &log, c.want)
			}
			mcptest.Eventually(t, "the session to end", func() bool { return s.Sessions() == 0 })
		})
	}
}

func TestAnyRefusalEndsTheStartAndHidesTheToken(t *testing.T) {
	standIn(t)
	serve(t, tunnel.Options{}, echo)
	_, _, err := tunnel.Listen(t.Context(), tunnel.Options{})
	if err == nil || !strings.Contains(err.Error(), "[authtoken] is limited to 1 session. ERR_NGROK_108") {
		t.Errorf("error = %v", err)
	}
}

func TestInterruptedStart(t *testing.T) {
	s := standIn(t)
	s.Mute.Store(true)
	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error)
	go func() {
		_, _, err := tunnel.Listen(ctx, tunnel.Options{})
		failed <- err
	}()
	mcptest.Eventually(t, "the agent to connect", func() bool { return s.Sessions() == 1 })
	cancel()
	if err := <-failed; !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}

func TestShutdownDrains(t *testing.T) {
	s := standIn(t)
	arrived, closing := make(chan struct{}), make(chan struct{})
	server, _ := serve(t, tunnel.Options{}, func(w http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-closing
		echo(w, r)
	})
	server.RegisterOnShutdown(func() { close(closing) })
	go func() {
		<-arrived
		_ = server.Shutdown(t.Context())
	}()
	if got := post(s, "last"); got != s.URL+" last" {
		t.Errorf("the call in flight got %q", got)
	}
	mcptest.Eventually(t, "the session to end", func() bool { return s.Sessions() == 0 })
}

func TestCloseDoesNotWaitForASilentService(t *testing.T) {
	s := standIn(t)
	ln, _, err := tunnel.Listen(t.Context(), tunnel.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s.Mute.Store(true)
	ln.Close()
	if _, err := ln.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("Accept after Close: %v", err)
	}
}
