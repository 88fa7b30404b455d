package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcplug/internal/auth"
	"mcplug/internal/gateway"
	"mcplug/internal/wire"
)

// linger is how long a refused upload may go on.
const linger = 5 * time.Second

// streamable is the MCP endpoint, for requests that have been admitted.
type streamable struct {
	g *gateway.Gateway
	// endpoint, unless empty, is the only one that is served.
	endpoint string
	limit    int
	// draining ends the streams that belong to no request.
	draining context.Context
	// held counts the bytes of the requests in flight.
	held   atomic.Int64
	unread unread
}

func (s *streamable) serve(w http.ResponseWriter, r *http.Request, caller auth.Caller) {
	x := newExchange(w, r, &s.unread)
	access := gateway.Access{
		Principal: caller.Principal, Name: caller.Name, Endpoint: cmp.Or(caller.Endpoint, s.endpoint), Origin: caller.Origin,
		Personal: strings.HasPrefix(caller.Principal, "grant:") || strings.HasPrefix(caller.Principal, "oidc:"),
	}
	if s.endpoint != "" && access.Endpoint != s.endpoint {
		x.refuse(http.StatusNotFound, "this gateway was started for another endpoint")
		return
	}
	session := r.Header.Get(wire.HeaderSession)
	if r.Header.Get(wire.HeaderRevision) == wire.Modern {
		session = ""
	}
	switch client, err := s.g.Resume(access, session); {
	case err != nil:
		x.refuse(http.StatusNotFound, err.Error())
	case r.Method == http.MethodPost:
		s.post(x, r, client)
	case r.Method == http.MethodGet && session != "" && x.streams:
		s.listen(x, r, client)
	case r.Method == http.MethodDelete && session != "":
		client.Close()
		w.WriteHeader(http.StatusOK)
	default:
		w.Header().Set("Allow", http.MethodPost)
		x.refuse(http.StatusMethodNotAllowed, "this is an MCP endpoint (streamable HTTP); give its URL to an MCP client")
	}
}

func (x *exchange) refuse(status int, message string) {
	x.finish((&wire.Error{Code: jsonrpc.CodeInvalidRequest, Message: message}).Response(nil).Buffer(), status)
}

// refuseUpload answers at once, and then takes in the rest of the body for a
// moment: a client that is cut off while it writes never reads the answer.
func (x *exchange) refuseUpload(r *http.Request, status int, message string) {
	conn := http.NewResponseController(x.w)
	_ = conn.EnableFullDuplex()
	x.w.Header().Set("Connection", "close")
	if x.refuse(status, message); x.flush() && conn.SetReadDeadline(time.Now().Add(linger)) == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

func (s *streamable) post(x *exchange, r *http.Request, client *gateway.Client) {
	// A page on another site can send the other types without asking first.
	if kind, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";"); !strings.EqualFold(strings.TrimSpace(kind), jsonType[0]) {
		x.refuse(http.StatusUnsupportedMediaType, "send Content-Type: application/json")
		return
	}
	body := &meter{Reader: r.Body, total: &s.held, most: int64(s.unread.most)}
	defer body.release()
	data, err := wire.ReadBody(body, r.ContentLength, s.limit)
	if err != nil {
		status := http.StatusBadRequest
		if errors.Is(err, gateway.ErrBusy) {
			status = http.StatusServiceUnavailable
		} else if errors.As(err, new(*wire.TooLargeError)) {
			status = http.StatusRequestEntityTooLarge
		}
		body.release()
		x.refuseUpload(r, status, err.Error())
		return
	}
	message := data.B
	if len(message) < 4<<10 { // a copy is less garbage than its buffer
		message = bytes.Clone(message)
		data.Free()
	}
	gone := client.Handle(gateway.Incoming{Data: message, Header: r.Header, Out: x})
	response, status := x.await(r.Context(), nil)
	if status == 0 {
		if gone != nil {
			gone()
		}
		return
	}
	if session := client.Session(); session != "" {
		x.w.Header().Set(wire.HeaderSession, session)
	}
	x.finish(response, status)
}

// listen serves the stream on which a legacy session hears of changes.
func (s *streamable) listen(x *exchange, r *http.Request, client *gateway.Client) {
	replaced, detach, err := client.Attach(x)
	if err != nil {
		x.refuse(http.StatusServiceUnavailable, err.Error())
		return
	}
	defer detach()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.draining, cancel)()
	if x.begin(); x.flush() {
		x.await(ctx, replaced)
	}
}

// A meter counts what is read into a total that several share.
type meter struct {
	io.Reader
	total      *atomic.Int64
	mine, most int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if m.mine += int64(n); m.total.Add(int64(n)) > m.most && m.mine > 64<<10 {
		return n, gateway.ErrBusy
	}
	return n, err
}

func (m *meter) release() {
	m.total.Add(-m.mine)
	m.mine = 0
}
