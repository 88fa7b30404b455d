package blackbox

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcplug/internal/mcptest"
)

func TestSessionHearsOfWhatChangedBeforeItsStreamOpened(t *testing.T) {
	t.Parallel()
	g := plainHTTP.start(t, setup{})
	g.plug.Stop()
	g.home.SetConfig(object{"mcpServers": object{"a": g.srv.Entry(object{"excludeTools": []string{"crash"}})}})
	g.home.RunHTTP()
	g.Listen()
	g.Await("notifications/tools/list_changed")
	g.srv.SetList("resources/list", resource("memo:a"))
	g.Await("notifications/resources/list_changed")
	equal(t, "false alarms", len(g.Received("notifications/prompts/list_changed")), 0)
}

func TestChangeIsFoundAfterAServersStreamWasDown(t *testing.T) {
	t.Parallel()
	var streams atomic.Int32
	cut, cutNow := context.WithCancel(t.Context())
	defer cutNow()
	g := remote.start(t, setup{server: serverSpec{Middleware: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet && streams.Add(1) == 1 {
				next.ServeHTTP(deaf{w}, r.WithContext(cut))
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}}})
	g.Tools()
	mcptest.Eventually(t, "the stream", func() bool { return streams.Load() > 0 })
	g.srv.SetList("tools/list", tools("new")...)
	time.AfterFunc(100*time.Millisecond, cutNow)
	g.Await("notifications/tools/list_changed")
	equal(t, "tools", names(g.Client), "a_new")
}

// A deaf response loses its body on the way.
type deaf struct{ http.ResponseWriter }

func (deaf) Write(b []byte) (int, error) { return len(b), nil }
func (d deaf) Flush()                    { d.ResponseWriter.(http.Flusher).Flush() }

func TestListenThatItsServerCancelsIsOpenedAgain(t *testing.T) {
	t.Parallel()
	g := route{legacy, overStdio, modern, overStdio}.start(t, setup{})
	first := g.srv.Await("subscriptions/listen")
	first.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + first.ID() + `}}`)
	g.srv.Await("subscriptions/listen")
}

func TestSubscriptionIsResentInANewSession(t *testing.T) {
	t.Parallel()
	g := remote.start(t, setup{server: serverSpec{Resources: []string{resource("memo:a")}}})
	g.Tools()
	g.srv.ForgetSessions()
	g.Listen("memo:a")
	g.srv.Update("memo:a")
	g.Await("notifications/resources/updated")
}

// noTemplates answers the list of templates with status 404, once the tools have been asked for.
func noTemplates(body string) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		asked := make(chan struct{}, 1)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			sent, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(sent))
			switch message(sent).Method() {
			case "resources/templates/list":
				<-asked
				http.Error(w, body, http.StatusNotFound)
				return
			case "tools/list":
				asked <- struct{}{}
			}
			next.ServeHTTP(w, r)
		})
	}
}

func TestServerThatLosesEverySessionIsRetriedWithBackoff(t *testing.T) {
	t.Parallel()
	g := remote.start(t, setup{server: serverSpec{Middleware: noTemplates("")}})
	mcptest.Eventually(t, "a backoff, or a flood of sessions", func() bool {
		return strings.Contains(g.plug.Stderr(), "will be tried again") || len(g.srv.Received("initialize")) > 20
	})
	contains(t, g.plug.Stderr(), "will be tried again")
}

func TestUnknownMethodWithStatus404IsNotALostSession(t *testing.T) {
	t.Parallel()
	g := remote.start(t, setup{server: serverSpec{Middleware: noTemplates(`{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"Method not found"}}`)}})
	echo(t, g.Client, "a_echo", "")
	equal(t, "handshakes", len(g.srv.Received("initialize")), 1)
}

func TestSubscribingAgainReachesAServerThatWasReplaced(t *testing.T) {
	t.Parallel()
	g := plain.start(t, setup{server: serverSpec{Resources: []string{resource("memo:a")}}})
	g.Listen("memo:a")
	for _, disabled := range []bool{true, false} {
		g.home.SetConfig(object{"mcpServers": object{"a": g.srv.Entry(object{"disabled": disabled})}})
		g.Await("notifications/resources/list_changed")
	}
	mcptest.Eventually(t, "the old child's end", func() bool { return !g.srv.Subscribed("memo:a") })
	g.Listen("memo:a")
	if !g.srv.Subscribed("memo:a") {
		t.Fatal("the new child has no subscription")
	}
	g.srv.Update("memo:a")
	g.Await("notifications/resources/updated")
}

func TestListThatFailedIsAskedForAgain(t *testing.T) {
	t.Parallel()
	var failed atomic.Bool
	g := plain.start(t, setup{server: serverSpec{Resources: []string{resource("memo:a")}, Handle: func(r *mcptest.Request) bool {
		fail := r.Method() == "resources/list" && !failed.Swap(true)
		if fail {
			r.Fail(-32603, "the database is not up yet")
		}
		return fail
	}}})
	mcptest.Eventually(t, "the resource", func() bool { return g.Request("resources/list", "").Get("result.resources.#").Int() == 1 })
}
