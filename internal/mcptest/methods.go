package mcptest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	serverInfo = `{"name":"fake","version":"1"}`
	cacheHints = `"ttlMs":60000,"cacheScope":"public"`
	askState   = `"state of the fake"`
)

func (s *Server) receive(r *Request) {
	s.received.add(r)
	if s.spec.Handle != nil && s.spec.Handle(r) {
		return
	}
	switch {
	case r.Method() == "":
		s.answered(r.Message)
	case r.Method() == "notifications/cancelled":
		id := r.Get("params.requestId").Raw
		for _, call := range s.received.filter(func(call *Request) bool { return call.peer == r.peer && call.ID() == id }) {
			call.cancelled.Store(true)
		}
	case r.ID() == "":
	case r.modern() && s.spec.Era == Legacy:
		r.Fail(-32601, "this server wants initialize, and no protocol version in _meta")
	case !r.modern() && s.spec.Era == Modern:
		r.send(response(r.ID(), "error", `{"code":-32022,"message":"Unsupported protocol version","data":{"supported":["`+string(Modern)+`"],"requested":`+Quote(r.Get("params.protocolVersion").Str)+`}}`))
	case r.modern() && !r.Meta("clientCapabilities").IsObject():
		r.Fail(-32602, "clientCapabilities is missing")
	case r.modern() && s.serveModern(r), !r.modern() && s.serveLegacy(r):
	default:
		s.serveShared(r)
	}
}

func (s *Server) serveLegacy(r *Request) bool {
	uri := r.Get("params.uri").Str
	switch r.Method() {
	case "initialize":
		for _, kind := range []string{"tools", "prompts", "resources"} {
			s.watch(&watch{topic: kind + "/list", peer: r.peer})
		}
		r.Reply(`{"protocolVersion":` + Quote(min(r.Get("params.protocolVersion").Str, string(Legacy))) + `,"serverInfo":` + serverInfo + `,` + s.description() + `}`)
		return true
	case "resources/subscribe":
		s.watch(&watch{topic: uri, peer: r.peer})
	case "resources/unsubscribe":
		s.unwatch(func(w *watch) bool { return w.topic == uri && w.peer == r.peer })
	case "ping", "logging/setLevel":
	default:
		return false
	}
	r.Reply("{}")
	return true
}

func (s *Server) serveModern(r *Request) bool {
	switch r.Method() {
	case "server/discover":
		r.Reply(`{"supportedVersions":["` + string(Modern) + `"],"_meta":{"` + metaPrefix + `serverInfo":` + serverInfo + `},` + s.description() + `,` + cacheHints + `}`)
	case "subscriptions/listen":
		wanted := r.Get("params.notifications")
		r.notifyListener("notifications/subscriptions/acknowledged", `{"notifications":`+wanted.Raw+`}`)
		for _, kind := range []string{"tools", "prompts", "resources"} {
			if wanted.Get(kind + "ListChanged").Bool() {
				s.watch(&watch{kind + "/list", r.peer, r})
			}
		}
		for _, uri := range wanted.Get("resourceSubscriptions").Array() {
			s.watch(&watch{uri.Str, r.peer, r})
		}
	default:
		return false
	}
	return true
}

func (s *Server) description() string {
	if s.spec.Instructions == "" {
		return `"capabilities":` + s.spec.Capabilities
	}
	return `"capabilities":` + s.spec.Capabilities + `,"instructions":` + Quote(s.spec.Instructions)
}

func (s *Server) serveShared(r *Request) {
	switch r.Method() {
	case "tools/list", "prompts/list", "resources/list":
		s.list(r, strings.TrimSuffix(r.Method(), "/list"))
	case "resources/templates/list":
		s.list(r, "resourceTemplates")
	case "tools/call":
		s.call(r)
	case "prompts/get":
		r.Reply(`{"description":` + Quote(string(r.Message)) + `,"messages":[]}`)
	case "resources/read":
		r.replyCacheable(`{"contents":[{"uri":` + r.Get("params.uri").Raw + `,"text":` + Quote(s.spec.Instructions) + `}]}`)
	case "completion/complete":
		r.Reply(`{"completion":{"values":[` + Quote(string(r.Message)) + `]}}`)
	default:
		r.Fail(-32601, "Method not found")
	}
}

func (r *Request) replyCacheable(result string) {
	if r.modern() {
		result = prepend(result, cacheHints)
	}
	r.Reply(result)
}

func (s *Server) list(r *Request, member string) {
	s.mu.Lock()
	all := slices.Clone(s.lists[r.Method()])
	s.mu.Unlock()
	from := min(int(r.Get("params.cursor").Int()), len(all))
	to := min(from+cmp.Or(s.spec.PageSize, len(all)), len(all))
	result := `{"` + member + `":[` + strings.Join(all[from:to], ",") + `]}`
	if to < len(all) {
		result = prepend(result, fmt.Sprintf(`"nextCursor":"%d"`, to))
	}
	r.replyCacheable(result)
}

func (s *Server) call(r *Request) {
	args := r.Get("params.arguments")
	switch r.Get("params.name").Str {
	case "raw":
		if failure := args.Get("error"); failure.Exists() {
			r.send(response(r.ID(), "error", failure.Raw))
		} else {
			r.Reply(args.Get("result").Raw)
		}
	case "hold":
	case "ask":
		s.ask(r, args.Get("method").Str, cmp.Or(args.Get("params").Raw, "{}"))
	case "crash":
		if r.Process == nil {
			panic(http.ErrAbortHandler)
		}
		r.Process.Exit(3)
	default:
		r.Reply(TextResult(string(r.Message)))
	}
}

func (s *Server) ask(r *Request, method, params string) {
	capability, _, _ := strings.Cut(method, "/")
	answer := r.Get("params.inputResponses.question")
	switch {
	case !r.modern():
		id := Quote(rand.Text())
		s.mu.Lock()
		s.asked[id] = r
		s.mu.Unlock()
		r.send(message(id, method, params))
	case answer.Exists() && r.Get("params.requestState").Raw == askState:
		r.Reply(TextResult(answer.Raw))
	case answer.Exists():
		r.Fail(-32602, "requestState was not echoed")
	case !r.Meta("clientCapabilities").Get(capability).Exists():
		r.send(response(r.ID(), "error", `{"code":-32021,"message":"Missing capability","data":{"requiredCapabilities":{"`+capability+`":{}}}}`))
	default:
		r.Reply(`{"resultType":"input_required","inputRequests":{"question":{"method":` + Quote(method) + `,"params":` + params + `}},"requestState":` + askState + `}`)
	}
}

func (s *Server) answered(answer Message) {
	s.mu.Lock()
	r := s.asked[answer.ID()]
	delete(s.asked, answer.ID())
	s.mu.Unlock()
	switch {
	case r == nil:
	case answer.Get("error").Exists():
		r.Reply(prepend(TextResult(answer.Get("error").Raw), `"isError":true`))
	default:
		r.Reply(TextResult(answer.Get("result").Raw))
	}
}
