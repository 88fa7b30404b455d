package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcplug/internal/wire"
)

const (
	// postWait bounds a notification or a response, which nobody waits for.
	postWait = 30 * time.Second
	// closeWait bounds the goodbye to a session, and the end of a stream after its answer.
	closeWait = time.Second
	// A stream that its server closed early is resumed after this, unless the server names a time.
	resumeWait   = time.Second
	maxErrorBody = 64 << 10
	maxSpare     = 4
)

var errSessionLost = unsent(errors.New("it no longer knows our session"))

// An httpLink speaks streamable HTTP: one POST for each message.
type httpLink struct {
	conn    *Conn
	sender  *sender
	client  *http.Client
	session atomic.Pointer[string]
	// spare counts the goroutines that wait on work.
	work  chan func()
	spare atomic.Int32
	// listened is set once the session's own stream has opened. Only listen uses it.
	listened bool
}

func openHTTP(_ context.Context, c *Conn) error {
	sender, err := newSender(c.opts)
	if err == nil {
		c.link = &httpLink{conn: c, sender: sender, client: sender.client(), work: make(chan func())}
	}
	return err
}

func (l *httpLink) send(m *wire.Message, call *Call) error {
	header := http.Header{}
	if m.Meta().Has(wire.MetaRevision) {
		var mirrors []wire.Mirror
		if call != nil {
			mirrors = call.Mirrors
		}
		header = wire.Headers(m, mirrors)
	}
	// Not pooled: the HTTP client may read a body after the answer has come.
	body := m.Bytes()
	if call == nil {
		return l.conn.spawn(func() { _ = l.post(l.conn.life, body) })
	}
	opensSession := m.Method == wire.Initialize
	return l.run(func() {
		defer call.abort()
		if err := l.exchange(call, header, body, opensSession); err != nil {
			l.conn.fail(call.id, err)
		}
	})
}

// run gives work to a goroutine that has done some before, if one is free: a
// new one spends a tenth of a small call growing its stack.
func (l *httpLink) run(work func()) error {
	select {
	case l.work <- work:
		return nil
	default:
	}
	return l.conn.spawn(func() {
		for ; work != nil; work = l.nextWork() {
			work()
		}
	})
}

func (l *httpLink) nextWork() func() {
	defer l.spare.Add(-1)
	if l.spare.Add(1) > maxSpare {
		return nil
	}
	select {
	case work := <-l.work:
		return work
	case <-l.conn.life.Done():
		return nil
	}
}

func (l *httpLink) sendNow(ctx context.Context, m *wire.Message) error {
	err := l.post(ctx, m.Bytes())
	if _, answered := errors.AsType[*statusError](err); answered {
		return nil // some servers that work well have no handler for it
	}
	return err
}

func (l *httpLink) post(ctx context.Context, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, postWait)
	defer cancel()
	resp, err := l.do(ctx, http.MethodPost, http.Header{}, body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return l.refusal(resp, nil)
	}
	return nil
}

// do makes one HTTP request within the session.
func (l *httpLink) do(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, l.conn.opts.Launch.URL, bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	req.Header = header
	header["Accept"] = []string{wire.EventStream}
	if method == http.MethodPost {
		header["Accept"] = []string{"application/json, " + wire.EventStream}
		header["Content-Type"] = []string{"application/json"}
	}
	if greeting := l.conn.Greeting(); greeting != nil {
		header[wire.HeaderRevision] = []string{greeting.Revision}
	}
	if session := l.session.Load(); session != nil {
		header[wire.HeaderSession] = []string{*session}
	}
	resp, err := l.client.Do(req)
	if err == nil {
		return resp, nil
	}
	err = withoutURL(err)
	if op, ok := errors.AsType[*net.OpError](err); method == http.MethodPost && ctx.Err() == nil && (ok && op.Op == "dial" || isSignIn(err)) {
		if !isSignIn(err) {
			err = fmt.Errorf("%w; check its url, and that it is running", err)
		}
		l.conn.retire(err)
		return nil, unsent(err)
	}
	return nil, err
}

// exchange sends a request and delivers what comes back. Unless that held the
// response, the error is why the call fails.
func (l *httpLink) exchange(call *Call, header http.Header, body []byte, opensSession bool) error {
	resp, err := l.do(call.ctx, http.MethodPost, header, body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return l.refusal(resp, call)
	}
	if session := resp.Header.Get(wire.HeaderSession); opensSession && session != "" {
		l.session.Store(&session)
	}
	if isStream(resp) {
		return l.follow(call, resp.Body)
	}
	data, err := wire.ReadBody(resp.Body, resp.ContentLength, l.conn.opts.MaxMessage)
	if err != nil {
		return err
	}
	defer data.Free()
	if l.conn.receive(data.B, call); !l.conn.isPending(call) {
		return nil
	}
	return &statusError{code: resp.StatusCode}
}

func isStream(resp *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), wire.EventStream)
}

// refusal reads an error status. A JSON-RPC error in it goes to call as the server's answer.
func (l *httpLink) refusal(resp *http.Response, call *Call) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody))
	m, err := wire.Parse(body)
	// A server that speaks both eras may say 404 of a method too.
	noMethod := wire.Number(m.Child("error").Get("code")) == jsonrpc.CodeMethodNotFound && !bytes.Contains(bytes.ToLower(body), []byte("session"))
	// The spec says 404. Servers built on the TypeScript SDK's examples say 400.
	if l.session.Load() != nil && (resp.StatusCode == http.StatusNotFound && !noMethod ||
		resp.StatusCode == http.StatusBadRequest && bytes.Contains(bytes.ToLower(body), []byte("valid session"))) {
		l.conn.retire(errSessionLost)
		return errSessionLost
	}
	status := &statusError{resp.StatusCode, excerpt(body)}
	if err == nil && m.Child("error").Has("code") && m.Child("error").Has("message") {
		status.body = excerpt([]byte(m.Err().Message))
		if call != nil && l.conn.Greeting() != nil { // the handshake goes by the status
			l.conn.response(m, call)
		}
	}
	return status
}

// follow reads a call's stream up to its response, and resumes it if a legacy
// server closes it early (2025-11-25 Transports, Resumability and Redelivery).
func (l *httpLink) follow(call *Call, stream io.ReadCloser) error {
	for lastID, wait := "", resumeWait; ; {
		events := wire.NewEventReader(stream, l.conn.opts.MaxMessage)
		events.LastID, events.Retry = lastID, wait
		data, err := events.Next()
		for ; err == nil; data, err = events.Next() {
			if l.conn.receive(data, call); !l.conn.isPending(call) {
				// Reading to the end lets the connection be used again.
				defer time.AfterFunc(closeWait, call.abort).Stop()
				_, _ = io.Copy(io.Discard, stream)
				return stream.Close()
			}
		}
		stream.Close()
		if _, large := errors.AsType[*wire.TooLargeError](err); large {
			return err
		}
		ended := fmt.Errorf("its response ended with no answer: %w", err)
		if lastID, wait = events.LastID, max(events.Retry, resumeWait/10); lastID == "" || !sleep(call.ctx, wait) {
			return ended
		}
		if stream = l.open(call.ctx, lastID); stream == nil {
			return ended
		}
	}
}

// open returns the session's own stream, or the one that lastID names, or nil.
func (l *httpLink) open(ctx context.Context, lastID string) io.ReadCloser {
	header := http.Header{}
	if lastID != "" {
		header.Set("Last-Event-Id", lastID)
	}
	resp, err := l.do(ctx, http.MethodGet, header, nil)
	if err != nil {
		return nil
	}
	if resp.StatusCode != http.StatusOK || !isStream(resp) {
		resp.Body.Close()
		return nil
	}
	return resp.Body
}

// listen reads a legacy session's own stream. Whatever becomes of it, calls go on.
func (l *httpLink) listen() (again bool) {
	stream := l.open(l.conn.life, "")
	if stream == nil {
		if l.listened {
			// The server may have restarted: a POST finds out, and starts a new session.
			ctx, cancel := context.WithTimeout(l.conn.life, postWait)
			defer cancel()
			_, _ = l.conn.request(ctx, wire.Ping, nil)
		}
		return l.listened
	}
	defer stream.Close()
	if l.listened { // what changed while the stream was down went unannounced
		for kind := range wire.Kinds {
			l.conn.opts.Changed(kind)
		}
	}
	l.listened = true
	for events := wire.NewEventReader(stream, l.conn.opts.MaxMessage); ; {
		data, err := events.Next()
		if err != nil {
			return true
		}
		l.conn.receive(data, nil)
	}
}

func (l *httpLink) close() {
	if l.session.Load() != nil && !errors.Is(l.conn.Err(), errSessionLost) {
		ctx, cancel := context.WithTimeout(context.Background(), closeWait)
		defer cancel()
		if resp, err := l.do(ctx, http.MethodDelete, http.Header{}, nil); err == nil {
			resp.Body.Close()
		}
	}
	l.conn.workers.Wait()
	l.sender.transport.CloseIdleConnections()
}
