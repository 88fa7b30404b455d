package login

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"mcplug/internal/config"
	"mcplug/internal/secret"
)

// Child is a process that holds a token, and has it rejected when its stdin ends.
func Child() {
	s := sourceAt(os.Args[1], config.Launch{URL: os.Args[2]})
	token := must(s.Token(context.Background()))
	fmt.Println(token)
	_, _ = io.Copy(io.Discard, os.Stdin)
	fmt.Println(must(s.Rejected(context.Background(), token)))
}

func TestProcessesRefreshOnce(t *testing.T) {
	f := newFake(t)
	f.signIn(t)
	var (
		wg    sync.WaitGroup
		stdin []io.Closer
	)
	for range 4 {
		cmd := exec.CommandContext(t.Context(), os.Args[0], f.root, f.launch.URL)
		cmd.Env, cmd.Stderr = append(os.Environ(), "LOGIN_CHILD=1"), os.Stderr
		stdin = append(stdin, must(cmd.StdinPipe()))
		out := must(cmd.StdoutPipe())
		must(0, cmd.Start())
		var first, second string
		must(fmt.Fscan(out, &first))
		wg.Go(func() {
			_, _ = fmt.Fscan(out, &second)
			if err := cmd.Wait(); err != nil || first != "access-1" || second != "access-2" {
				t.Errorf("got %q, then %q, %v", first, second, err)
			}
		})
	}
	for _, in := range stdin {
		in.Close()
	}
	wg.Wait()
	if n := len(f.seen()); n != 2 {
		t.Errorf("%d token requests", n)
	}
}

func TestRunningSourceFollowsLoginAndLogout(t *testing.T) {
	f := newFake(t)
	s, ctx := f.source(), t.Context()
	// Any use of the keyring fails under this setting.
	t.Setenv(secret.KeyringEnv, "untouchable")
	if _, err := s.Rejected(ctx, must(s.Token(ctx))); !errors.Is(err, ErrNeeded) || !strings.Contains(err.Error(), "`plug login hosted`") || s.Changed() {
		t.Fatalf("got %v", err)
	}
	t.Setenv(secret.KeyringEnv, "file")
	f.signIn(t)
	if !s.Changed() || must(s.Token(ctx)) != "access-1" || s.Changed() {
		t.Error("the sign-in was not taken up")
	}
	if got := s.redactor.Redact("access-1 refresh-1"); got != "[redacted] [redacted]" {
		t.Errorf("got %s", got)
	}
	if token := must(sourceAt(f.root, config.Launch{URL: f.url + "/other"}).Token(ctx)); token != "" {
		t.Errorf("another URL got %q", token)
	}
	store := storeAt(f.root)
	if out := must(Logout(ctx, store, secret.Open(store), "hosted")); out != (SignOut{WasSignedIn: true}) || f.seen()[1].Get("token") != "refresh-1" {
		t.Errorf("got %+v after %v", out, f.seen())
	}
	if !s.Changed() || must(s.Token(ctx)) != "" || len(must(s.slot.tokens.List())) > 0 {
		t.Error("a token is left")
	}
}

// age moves the stored token's times, as waiting would.
func age(s *Source, by time.Duration) {
	g := must(s.slot.load())
	g.Due, g.Expiry = g.Due.Add(-by), g.Expiry.Add(-by)
	must(s.slot.save(context.Background(), *must(s.Record()), g))
}

func TestRefreshComesEarlyAndSurvivesAnOutage(t *testing.T) {
	f := newFake(t)
	f.signIn(t)
	s, ctx := f.source(), t.Context()
	age(s, 56*time.Minute)
	if token := must(s.Token(ctx)); token != "access-2" {
		t.Errorf("got %q", token)
	}
	f.with(func() {
		f.intercept = func(w http.ResponseWriter) bool { w.WriteHeader(http.StatusBadGateway); return true }
	})
	age(s, 56*time.Minute)
	for range 20 {
		if token := must(s.Token(ctx)); token != "access-2" || len(f.seen()) > 4 {
			t.Fatalf("got %q after %d requests", token, len(f.seen()))
		}
	}
	age(s, time.Hour)
	if _, err := s.Token(ctx); err == nil || errors.Is(err, ErrNeeded) {
		t.Errorf("got %v", err)
	}
	f.with(func() { f.intercept = nil })
	if token := must(s.Token(ctx)); token != "access-3" {
		t.Errorf("got %q", token)
	}
}

func TestRefusedRefreshAsksForSignInOnce(t *testing.T) {
	f := newFake(t)
	f.signIn(t)
	f.with(func() { f.issued++ })
	s := f.source()
	for range 3 {
		if _, err := s.Rejected(t.Context(), "access-1"); !errors.Is(err, ErrNeeded) || strings.Contains(err.Error(), "refresh-1") || len(f.seen()) != 2 {
			t.Errorf("got %v after %d requests", err, len(f.seen()))
		}
	}
	f.signIn(t)
	if token := must(s.Rejected(t.Context(), "access-1")); token != "access-3" {
		t.Errorf("got %q", token)
	}
}

func TestCancelledCallKeepsTheRotatedToken(t *testing.T) {
	f := newFake(t)
	f.signIn(t)
	ctx, cancel := context.WithCancel(t.Context())
	returned := make(chan struct{})
	f.with(func() {
		f.intercept = func(http.ResponseWriter) bool { cancel(); <-returned; return false }
	})
	if _, err := f.source().Rejected(ctx, "access-1"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	close(returned)
	if token := must(f.source().Token(t.Context())); token != "access-2" {
		t.Errorf("got %q", token)
	}
}
