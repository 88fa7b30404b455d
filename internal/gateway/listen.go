package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcplug/internal/supervisor"
	"mcplug/internal/wire"
)

// One session or subscriptions/listen request may subscribe to maxWatches resources, each with a URI of maxURI bytes.
const (
	maxWatches = 1_000
	maxURI     = 8 << 10
)

var allKinds = [wire.Kinds]bool{wire.Tools: true, wire.Prompts: true, wire.Resources: true, wire.Templates: true}

// A listener hears of changes: a legacy session, or a modern subscriptions/listen
// request. It is guarded by the gateway's lock.
type listener struct {
	endpoint string
	// out is nil while there is no stream.
	out Sender
	// id is the modern request's, which tags each notification.
	id    []byte
	kinds [wire.Kinds]bool
	// told stands for the lists as the client last had reason to believe them.
	told [wire.Kinds]uint32
	// watches are by the URI as the client wrote it.
	watches map[string]watch
	dropped bool
}

// A watch is a subscription to one of a server's resources.
type watch struct {
	server *supervisor.Server
	uri    string
}

func (l *listener) notify(method string, params *wire.Object) {
	m := wire.Request(nil, method, nil)
	if l.id != nil {
		params, _ = wire.ParseObject(params.Bytes())
		params.Ensure("_meta").Set(wire.MetaSubscription, l.id)
	}
	if params != nil {
		m.Nest("params", params)
	}
	if l.out != nil {
		l.out.Send(m.Buffer())
	}
}

// announce sends list_changed for each list that is not what the client was last told of.
func (l *listener) announce(digests [wire.Kinds]uint32) {
	last := ""
	for kind, list := range wire.Lists {
		if l.kinds[kind] && digests[kind] != l.told[kind] && list.Changed != last {
			last = list.Changed
			l.notify(list.Changed, nil)
		}
	}
	l.told = digests
}

// announce tells every listener whose lists have changed.
func (g *Gateway) announce() {
	digests := map[string][wire.Kinds]uint32{}
	g.mu.Lock()
	for l := range g.listeners {
		digests[l.endpoint] = l.told
	}
	g.mu.Unlock()
	for endpoint := range digests {
		digests[endpoint] = g.digests(endpoint)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for l := range g.listeners {
		if current, ok := digests[l.endpoint]; ok && l.out != nil {
			l.announce(current)
		}
	}
}

func (g *Gateway) resourceUpdated(server *supervisor.Server, m *wire.Message) {
	params := m.Params()
	uri := params.String("uri")
	if params.Child("_meta").Len() == 0 {
		params.Delete("_meta")
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for l := range g.listeners {
		// A reload may have taken the server out of the endpoint.
		if scope, ok := scopeOf(g.Supervisor.Set().Config, l.endpoint); !ok || !scope.Holds(server.Name) {
			continue
		}
		for exposed, w := range l.watches {
			if w.server != server {
				continue
			}
			if w.uri == uri {
				l.notify(wire.Updated, params.Set("uri", wire.Quote(exposed)))
			} else if isBelow(uri, w.uri) { // an update may name a part of what was subscribed to
				l.notify(wire.Updated, params.Set("uri", wire.Quote(uri)))
			}
		}
	}
}

func isBelow(uri, parent string) bool {
	return parent != "" && len(uri) > len(parent) && uri[:len(parent)] == parent && (parent[len(parent)-1] == '/' || uri[len(parent)] == '/')
}

// dropListener ends a listener and its subscriptions. The caller holds mu.
func (g *Gateway) dropListener(l *listener) {
	watches := l.watches
	l.out, l.watches, l.dropped = nil, nil, true
	delete(g.listeners, l)
	if len(watches) > 0 && g.life.Err() == nil {
		g.workers.Go(func() {
			for _, w := range watches {
				w.server.Unsubscribe(w.uri)
			}
		})
	}
}

// watch subscribes l to a resource, and waits for its server to agree.
func (r *request) watch(l *listener, view *View, uri string) error {
	if uri == "" || len(uri) > maxURI {
		return invalid("a subscription needs a uri of at most %d bytes", maxURI)
	}
	route, refusal := r.routeResource(view, uri)
	if refusal != nil {
		return refusal
	}
	r.begin(view.Entries[route.Source], uri)
	server, err := r.client.server(view, route.Source)
	if err == nil {
		err = server.Subscribe(r.context(), route.Name)
	}
	if err != nil {
		return err
	}
	g := r.g
	g.mu.Lock()
	// A repeat takes the place of the earlier one, whose server may have been replaced.
	spare := l.watches[uri]
	full := spare.server == nil && len(l.watches) >= maxWatches
	if l.dropped || full {
		spare = watch{server, route.Name}
	} else {
		if l.watches == nil {
			l.watches = map[string]watch{}
		}
		l.watches[uri], g.listeners[l] = watch{server, route.Name}, struct{}{}
	}
	g.mu.Unlock()
	if spare.server != nil {
		spare.server.Unsubscribe(spare.uri)
	}
	if full {
		return fmt.Errorf("a client may subscribe to %d resources; unsubscribe from some", maxWatches)
	}
	return nil
}

// resourcesListed is a wait that always leaves the client's goroutine, since what follows it blocks.
func (r *request) resourcesListed(ctx context.Context) error {
	if wait := r.g.Supervisor.Listed(wire.Resources); wait != nil {
		return wait(ctx)
	}
	return nil
}

func (r *request) subscribe() {
	r.after(r.resourcesListed, func(view *View) {
		r.g.mu.Lock()
		s, err := r.g.session(r.client)
		r.g.mu.Unlock()
		if err == nil {
			err = r.watch(&s.listener, view, r.msg.Params().String("uri"))
		}
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			r.fail(refusal)
		} else if err != nil {
			r.failCall("cannot subscribe: " + err.Error())
		} else {
			r.result(new(wire.Object))
		}
	})
}

func (r *request) unsubscribe() {
	uri := r.msg.Params().String("uri")
	var w watch
	r.g.mu.Lock()
	if s := r.g.sessions[r.client.key]; s != nil {
		w = s.watches[uri]
		delete(s.watches, uri)
	}
	r.g.mu.Unlock()
	r.g.spawn(func() {
		if w.server != nil {
			w.server.Unsubscribe(w.uri)
		}
		r.result(new(wire.Object))
	})
}

// listen serves subscriptions/listen, which stays in flight until it is cancelled.
func (r *request) listen() {
	g, filter := r.g, r.msg.Params().Child("notifications")
	uris, err := wire.ParseArray(filter.Get("resourceSubscriptions"), maxWatches)
	if filter == nil || err != nil && filter.Has("resourceSubscriptions") {
		r.fail(&wire.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("params.notifications must be an object, with at most %d resourceSubscriptions", maxWatches)})
		return
	}
	l := &listener{endpoint: r.client.Endpoint, id: r.id, told: g.digests(r.client.Endpoint)}
	granted := new(wire.Object)
	for kind, list := range wire.Lists {
		if l.kinds[kind] = filter.True(list.Filter); l.kinds[kind] {
			granted.Set(list.Filter, wire.True)
		}
	}
	r.begin(nil, "")
	context.AfterFunc(r.context(), func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.dropListener(l)
	})
	var wait supervisor.Wait
	if len(uris) > 0 {
		wait = r.resourcesListed
	}
	r.after(wait, func(view *View) {
		var watched [][]byte
		for _, uri := range uris {
			if r.watch(l, view, wire.Text(uri)) == nil {
				watched = append(watched, uri)
			}
		}
		if watched != nil {
			granted.Set("resourceSubscriptions", wire.Array(watched...))
		}
		params := wire.With("_meta", wire.With(wire.MetaSubscription, r.id).Bytes()).Nest("notifications", granted)
		if !r.out.Send(wire.Notification(wire.Acknowledged, params.Bytes())) {
			r.failCall("subscriptions need a stream; accept " + wire.EventStream)
			return
		}
		digests := g.digests(l.endpoint)
		g.mu.Lock()
		defer g.mu.Unlock()
		if !l.dropped {
			l.out, g.listeners[l] = r.out, struct{}{}
			l.announce(digests)
		}
	})
}
