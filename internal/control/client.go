package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"mcplug/internal/policy"
	"mcplug/internal/socket"
	"mcplug/internal/state"
	"mcplug/internal/supervisor"
)

// ErrNotThere reports that a gateway has no such server, question or call.
var ErrNotThere = errors.New("the gateway does not have it")

// A Client reaches one running gateway. Two are equal if they reach the same one.
type Client struct{ Path string }

// Find returns the gateways that run on a config, and removes the sockets of those that were killed.
func Find(store *state.Store) ([]Client, error) { return find(store, nil) }

func find(store *state.Store, except map[Client]bool) ([]Client, error) {
	dir, err := socket.Dir(store)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	var found []Client
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !strings.HasSuffix(path, socketSuffix) || except[Client{path}] {
			continue
		}
		if conn, err := net.Dial("unix", path); err == nil {
			conn.Close()
			found = append(found, Client{path})
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path)
		}
	}
	return found, err
}

func (c Client) pid() int {
	number, _, _ := strings.Cut(filepath.Base(c.Path), "-")
	pid, _ := strconv.Atoi(number)
	return pid
}

// Status describes the gateway.
func (c Client) Status(ctx context.Context) (Status, error) {
	return fetch[Status](ctx, c, http.MethodGet, "/status", nil, nil)
}

// Watch passes on the gateway's status, now and after each change, until ctx or
// the gateway ends. An approver is somebody whom the gateway can put questions to.
func (c Client) Watch(ctx context.Context, approver bool, changed func(Status)) error {
	query := url.Values{}
	if approver {
		query.Set("approver", "1")
	}
	body, err := c.do(ctx, http.MethodGet, "/watch", query, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := json.NewDecoder(body); ; {
		var status Status
		if err := lines.Decode(&status); err != nil {
			return err
		}
		changed(status)
	}
}

// Listing returns the tools of an endpoint or a server, or all of them for "".
func (c Client) Listing(ctx context.Context, endpoint string) (Listing, error) {
	return fetch[Listing](ctx, c, http.MethodGet, "/listing", url.Values{"endpoint": {endpoint}}, nil)
}

// Call makes a tool call, through the gate and the log, and returns the JSON-RPC response
// to be shown. Known secrets in it are masked, so it may no longer be valid JSON.
func (c Client) Call(ctx context.Context, call Call) (string, error) {
	var body bytes.Buffer
	if err := encode(&body, call); err != nil {
		return "", err
	}
	return fetch[string](ctx, c, http.MethodPost, "/call", nil, &body)
}

// Reload has the gateway read its config now, and returns why it did not take it.
func (c Client) Reload(ctx context.Context) error { return c.post(ctx, "/reload", nil) }

// Restart starts a server afresh, and does not wait for it.
func (c Client) Restart(ctx context.Context, name string) error {
	return c.post(ctx, "/restart", url.Values{"name": {name}})
}

// Started waits while a server is starting, and returns how it then stands.
func (c Client) Started(ctx context.Context, name string) (Server, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var server Server
	var settled bool
	err := c.Watch(ctx, false, func(status Status) {
		i := slices.IndexFunc(status.Servers, func(s Server) bool { return s.Name == name })
		if settled || i >= 0 && status.Servers[i].State == supervisor.Starting {
			return
		} else if i >= 0 {
			server = status.Servers[i]
		}
		settled = true
		stop()
	})
	switch {
	case !settled:
		return server, fmt.Errorf("the wait for %q ended early: %w", name, err)
	case server.Name == "":
		return server, ErrNotThere
	}
	return server, nil
}

// Answer settles a waiting call.
func (c Client) Answer(ctx context.Context, id string, answer policy.Answer) error {
	return c.post(ctx, "/answer", url.Values{"id": {id}, "answer": {string(answer)}})
}

// Stop ends the running request that has this call number in the activity log.
func (c Client) Stop(ctx context.Context, call uint64) error {
	return c.post(ctx, "/stop", url.Values{"call": {strconv.FormatUint(call, 10)}})
}

func (c Client) post(ctx context.Context, path string, query url.Values) error {
	_, err := fetch[struct{}](ctx, c, http.MethodPost, path, query, nil)
	return err
}

func fetch[T any](ctx context.Context, c Client, method, path string, query url.Values, body io.Reader) (value T, err error) {
	response, err := c.do(ctx, method, path, query, body)
	if err != nil {
		return value, err
	}
	defer response.Close()
	err = json.NewDecoder(response).Decode(&value)
	return value, err
}

func (c Client) do(ctx context.Context, method, path string, query url.Values, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://plug"+path+"?"+query.Encode(), body)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", c.Path)
	}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusGone {
		return nil, ErrNotThere
	}
	text, _ := io.ReadAll(response.Body)
	return nil, errors.New(strings.TrimSpace(string(text)))
}

// encode leaves a peer's JSON as it is, but for white space.
func encode[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
