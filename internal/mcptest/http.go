package mcptest

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
)

const sessionHeader = "Mcp-Session-Id"

// ForgetSessions makes an HTTP server act as if it had restarted: its sessions get 404.
func (s *Server) ForgetSessions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.peers)
	s.watches = nil
}

func (s *Server) serveHTTP() {
	mux := http.NewServeMux()
	if s.spec.Transport == SSE {
		mux.HandleFunc("GET /mcp", s.openSSE)
		mux.HandleFunc("POST /messages", s.postSSE)
	} else {
		mux.HandleFunc("POST /mcp", s.post)
		if s.spec.Era != Modern {
			mux.HandleFunc("GET /mcp", s.get)
			mux.HandleFunc("DELETE /mcp", func(http.ResponseWriter, *http.Request) {})
		}
	}
	var handler http.Handler = mux
	if s.spec.Middleware != nil {
		handler = s.spec.Middleware(mux)
	}
	server := httptest.NewServer(handler)
	s.t.Cleanup(func() { server.Config.Close() }) // server.Close would wait for open streams
	s.URL = server.URL + "/mcp"
	s.entry = Object{"url": s.URL}
}

// newPeer queues what is sent, and drops it if nobody has read for long.
func newPeer() *peer {
	p := &peer{stream: make(chan string, 1024)}
	p.send = func(line string) {
		select {
		case p.stream <- line:
		default:
		}
	}
	return p
}

func (s *Server) openSession() (string, *peer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := rand.Text()
	s.peers[id] = newPeer()
	return id, s.peers[id]
}

// session returns nil once it has refused the request.
func (s *Server) session(w http.ResponseWriter, id string) *peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id == "" {
		writeJSON(w, http.StatusBadRequest, response("null", "error", `{"code":-32000,"message":"Bad Request: no session"}`))
	} else if s.peers[id] == nil {
		writeJSON(w, http.StatusNotFound, response("null", "error", `{"code":-32001,"message":"Session not found"}`))
	}
	return s.peers[id]
}

func (s *Server) post(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	answers := newPeer()
	r := &Request{Message: Message(body), Header: req.Header, peer: answers, send: answers.send}
	switch {
	case s.spec.Era == Modern, s.spec.Era == Dual && r.modern():
		for name, want := range mirror(r.Message) {
			if r.modern() && req.Header.Get(name) != want[0] {
				writeJSON(w, http.StatusBadRequest, response(r.ID(), "error", `{"code":-32020,"message":"`+name+` does not match the body"}`))
				return
			}
		}
	case r.Method() == "initialize":
		var id string
		id, r.peer = s.openSession()
		w.Header().Set(sessionHeader, id)
	default:
		if r.peer = s.session(w, req.Header.Get(sessionHeader)); r.peer == nil {
			return
		}
	}

	s.receive(r)
	if r.ID() == "" || r.Method() == "" {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	for streaming := false; ; streaming = true {
		select {
		case line := <-answers.stream:
			final := Message(line).Method() == ""
			if final && !streaming {
				writeJSON(w, status(r, Message(line).Code()), line)
				return
			}
			if writeEvent(w, "message", line); final {
				return
			}
		case <-req.Context().Done():
			if r.modern() {
				r.cancelled.Store(true)
			}
			return
		}
	}
}

func status(r *Request, code int) int {
	switch {
	case code == -32021, code == -32022:
		return http.StatusBadRequest
	case code == -32601 && r.modern():
		return http.StatusNotFound
	}
	return http.StatusOK
}

func (s *Server) get(w http.ResponseWriter, req *http.Request) {
	if p := s.session(w, req.Header.Get(sessionHeader)); p != nil {
		w.Header().Set("Content-Type", "text/event-stream")
		w.(http.Flusher).Flush()
		p.streamTo(w, req)
	}
}

func (s *Server) openSSE(w http.ResponseWriter, req *http.Request) {
	id, p := s.openSession()
	defer s.unwatch(func(w *watch) bool { return w.peer == p })
	writeEvent(w, "endpoint", "/messages?session="+id)
	p.streamTo(w, req)
}

func (s *Server) postSSE(w http.ResponseWriter, req *http.Request) {
	if p := s.session(w, req.URL.Query().Get("session")); p != nil {
		body, _ := io.ReadAll(req.Body)
		s.receive(&Request{Message: Message(body), Header: req.Header, peer: p, send: p.send})
		w.WriteHeader(http.StatusAccepted)
	}
}

func (p *peer) streamTo(w http.ResponseWriter, req *http.Request) {
	for {
		select {
		case line := <-p.stream:
			writeEvent(w, "message", line)
		case <-req.Context().Done():
			return
		}
	}
}

func writeJSON(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func writeEvent(w http.ResponseWriter, event, data string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event, strings.ReplaceAll(data, "\n", "\ndata: "))
	w.(http.Flusher).Flush()
}
