package control

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"mcplug/internal/gateway"
	"mcplug/internal/policy"
	"mcplug/internal/socket"
	"mcplug/internal/state"
)

const (
	// socketSuffix ends the name of each gateway's control socket.
	socketSuffix = ".ctl"
	// A watcher hears of a change after watchPause at the soonest, and of new clients after watchPoll.
	watchPause  = 25 * time.Millisecond
	watchPoll   = time.Second
	lastReplies = 250 * time.Millisecond
	maxBody     = 64 << 20
)

// A Process is the program around a gateway.
type Process struct {
	Gateway *gateway.Gateway
	Info    func() Info
	// Reload reads the config file again, and returns why it was not taken.
	Reload func() error
	// Watchers counts who is watching, since that keeps an idle gateway running.
	Watchers *socket.Users
}

// A Call asks for one tool call.
type Call struct {
	Endpoint  string          `json:"endpoint,omitempty"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	// Client is the caller's name in the activity log.
	Client string `json:"client"`
}

var errNotFound = errors.New("not found")

// Serve starts to serve the API, until stop is called.
func Serve(store *state.Store, p Process) (stop func(), err error) {
	dir, err := socket.Dir(store)
	if err != nil {
		return nil, err
	}
	// Containers that share a state directory may have one process id between them.
	listener, err := socket.Listen(filepath.Join(dir, fmt.Sprintf("%d-%s%s", os.Getpid(), rand.Text()[:4], socketSuffix)))
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /watch", p.watch)
	handle(mux, "GET /status", func(*http.Request) (Status, error) {
		status := p.status()
		status.Goroutines = runtime.NumGoroutine()
		return status, nil
	})
	handle(mux, "GET /listing", func(r *http.Request) (Listing, error) { return List(p.Gateway, r.FormValue("endpoint")) })
	handle(mux, "POST /call", p.call)
	act(mux, "POST /reload", func(*http.Request) error { return p.Reload() })
	act(mux, "POST /restart", p.restart)
	act(mux, "POST /answer", p.answer)
	act(mux, "POST /stop", p.stop)
	life, endWatches := context.WithCancel(context.Background())
	server := &http.Server{
		Handler: mux, BaseContext: func(net.Listener) context.Context { return life },
		ErrorLog: slog.NewLogLogger(p.Gateway.Logger.Handler(), slog.LevelWarn),
	}
	go func() { _ = server.Serve(listener) }()
	return func() {
		// The answer that ends a `plug call` is still to be acknowledged.
		endWatches()
		ctx, cancel := context.WithTimeout(context.Background(), lastReplies)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
		_ = listener.Close() // Serve may not have begun
	}, nil
}

func handle[T any](mux *http.ServeMux, pattern string, serve func(*http.Request) (T, error)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		switch value, err := serve(r); {
		case errors.Is(err, errNotFound):
			w.WriteHeader(http.StatusGone)
		case err != nil:
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		default:
			_ = encode(w, value)
		}
	})
}

func act(mux *http.ServeMux, pattern string, do func(*http.Request) error) {
	handle(mux, pattern, func(r *http.Request) (struct{}, error) { return struct{}{}, do(r) })
}

func (p Process) status() Status {
	g := p.Gateway
	return Status{Info: p.Info(), Servers: servers(g, g.View("")), Clients: g.Clients(), Approvals: g.Gate.Waiting(), LostRows: g.Log.Lost()}
}

// watch sends the status as a line, and again whenever it changes. With
// "approver" set, the watcher counts as somebody whom the gate can ask.
func (p Process) watch(w http.ResponseWriter, r *http.Request) {
	p.Watchers.Add(+1)
	defer p.Watchers.Add(-1)
	var questions <-chan struct{}
	if r.FormValue("approver") != "" {
		questions = p.Gateway.Gate.Watch(r.Context())
	}
	for last := []byte(nil); r.Context().Err() == nil; time.Sleep(watchPause) {
		changed := p.Gateway.Supervisor.Changed()
		var line bytes.Buffer
		if _ = encode(&line, p.status()); !bytes.Equal(line.Bytes(), last) {
			last = line.Bytes()
			_, _ = w.Write(last)
			_ = http.NewResponseController(w).Flush()
		}
		select {
		case <-changed:
		case <-questions:
		case <-time.After(watchPoll):
		case <-r.Context().Done():
		}
	}
}

func (p Process) call(r *http.Request) (string, error) {
	var call Call
	if err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxBody)).Decode(&call); err != nil {
		return "", err
	}
	response, err := p.Gateway.Call(r.Context(), gateway.Access{Endpoint: call.Endpoint, Origin: "control"}, call.Client, call.Tool, call.Arguments, nil)
	if err != nil {
		return "", err
	}
	return p.Gateway.Redactor.Redact(string(response.Raw)), nil
}

func (p Process) restart(r *http.Request) error {
	server, _ := p.Gateway.Supervisor.Set().Find(r.FormValue("name"))
	if server == nil {
		return errNotFound
	}
	server.Restart()
	return nil
}

func (p Process) answer(r *http.Request) error {
	err := p.Gateway.Gate.Answer(r.FormValue("id"), policy.Answer(r.FormValue("answer")))
	if errors.Is(err, policy.ErrNotWaiting) {
		return errNotFound
	}
	return err
}

func (p Process) stop(r *http.Request) error {
	if number, _ := strconv.ParseUint(r.FormValue("call"), 10, 64); !p.Gateway.Stop(number) {
		return errNotFound
	}
	return nil
}
