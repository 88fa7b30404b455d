package mcptest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A ServerSpec describes a fake server. The zero value is a legacy one on stdio.
type ServerSpec struct {
	Era       Era
	Transport Transport
	// Capabilities, if empty, offers everything.
	Capabilities string
	Instructions string
	// Tools, Prompts, Resources and Templates are definitions. Nil Tools lists these:
	//
	//	echo   returns the request's bytes as text; so does any tool not named here
	//	raw    answers with arguments.result or arguments.error, byte for byte
	//	hold   does not answer: the test does, through [Server.Await]
	//	ask    puts arguments.method and .params to the client, in its era's way,
	//	       and returns the answer as text, or the refusal as a tool error
	//	crash  exits with status 3, or over HTTP drops the connection
	//
	// A prompt's description and a completion's one value are the request's
	// bytes too. A resource's text is Instructions, which tells servers apart.
	Tools, Prompts, Resources, Templates []string
	// PageSize, if set, pages every list.
	PageSize int
	// Handle sees each message first, and reports whether it has dealt with it.
	// On stdio, nothing more is read until it returns.
	Handle func(*Request) bool
	// OnStart runs for each child, before anything is read from it.
	OnStart func(*Process)
	// Middleware wraps an HTTP or SSE server.
	Middleware func(http.Handler) http.Handler
}

// A Server is a fake MCP server. It runs inside the test, even on stdio, where
// its child process only carries bytes, so a test can steer it directly.
type Server struct {
	// URL is empty on stdio.
	URL string

	t        testing.TB
	spec     ServerSpec
	entry    Object
	received journal[*Request]
	children journal[*Process]

	mu      sync.Mutex
	lists   map[string][]string // by method
	peers   map[string]*peer    // legacy connections, by session id
	watches []*watch
	asked   map[string]*Request // calls that wait for the client, by the id that they sent it
}

// A peer is one stdio connection or HTTP session.
type peer struct {
	send   func(line string)
	stream chan string // what send queues for an HTTP client's GET
}

// A watch is a wish to hear of one topic: a list's method, or a resource's URI.
type watch struct {
	topic  string
	peer   *peer
	listen *Request // nil in the legacy era
}

// Serve starts a fake server, until the test ends.
func Serve(t testing.TB, spec ServerSpec) *Server {
	t.Helper()
	spec.Era = cmp.Or(spec.Era, Legacy)
	spec.Capabilities = cmp.Or(spec.Capabilities, `{"tools":{"listChanged":true},"prompts":{"listChanged":true},"resources":{"listChanged":true,"subscribe":true},"logging":{},"completions":{}}`)
	if spec.Tools == nil {
		spec.Tools = []string{Tool("echo"), Tool("raw"), Tool("hold"), Tool("ask"), Tool("crash")}
	}
	s := &Server{t: t, spec: spec, peers: map[string]*peer{}, asked: map[string]*Request{}, lists: map[string][]string{
		"tools/list": spec.Tools, "prompts/list": spec.Prompts, "resources/list": spec.Resources, "resources/templates/list": spec.Templates,
	}}
	if spec.Transport == HTTP || spec.Transport == SSE {
		s.serveHTTP()
	} else {
		s.serveStdio()
	}
	return s
}

// Entry returns the server's entry for mcpServers, with any further keys.
func (s *Server) Entry(more ...Object) Object {
	entry := maps.Clone(s.entry)
	for _, keys := range more {
		maps.Copy(entry, keys)
	}
	return entry
}

// Received returns the messages with this method that have arrived so far.
func (s *Server) Received(method string) []*Request {
	return s.received.filter(func(r *Request) bool { return r.Method() == method })
}

// Await returns the oldest message with this method that it has not yet returned.
func (s *Server) Await(method string) *Request {
	s.t.Helper()
	return s.received.take(s.t, "the server to receive "+method, func(r *Request) bool { return r.Method() == method })
}

// Processes returns every child that has been started, oldest first.
func (s *Server) Processes() []*Process { return s.children.all() }

// SetList replaces what a method such as "tools/list" returns, and says so as
// soon as a client is listening.
func (s *Server) SetList(method string, definitions ...string) {
	s.t.Helper()
	s.mu.Lock()
	s.lists[method] = definitions
	s.mu.Unlock()
	kind, _, _ := strings.Cut(method, "/")
	s.announce(kind+"/list", "notifications/"+kind+"/list_changed", "{}")
}

// Update says that a resource has changed, as soon as a client has subscribed to it.
func (s *Server) Update(uri string) {
	s.t.Helper()
	s.announce(uri, "notifications/resources/updated", `{"uri":`+Quote(uri)+`}`)
}

// Subscribed reports whether a client is subscribed to a resource.
func (s *Server) Subscribed(uri string) bool { return len(s.watching(uri)) > 0 }

func (s *Server) announce(topic, method, params string) {
	s.t.Helper()
	Eventually(s.t, "a client to listen for "+topic, func() bool { return s.Subscribed(topic) })
	for _, w := range s.watching(topic) {
		if w.listen != nil {
			w.listen.notifyListener(method, params)
		} else {
			w.peer.send(message("", method, params))
		}
	}
}

func (s *Server) watching(topic string) []*watch {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.watches), func(w *watch) bool {
		return w.topic != topic || w.listen != nil && w.listen.Cancelled()
	})
}

func (s *Server) watch(w *watch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watches = append(s.watches, w)
}

func (s *Server) unwatch(match func(*watch) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watches = slices.DeleteFunc(s.watches, match)
}
