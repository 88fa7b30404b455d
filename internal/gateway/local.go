package gateway

import (
	"context"
	"sync"

	"mcplug/internal/search"
	"mcplug/internal/wire"
)

// This file answers the requests that go to no single server.

func legacyHello(params *wire.Object) *hello {
	revision := params.String("protocolVersion")
	if !wire.IsLegacy(revision) {
		revision = wire.LatestLegacy
	}
	return newHello(revision, params.Child("clientInfo"), params.Child("capabilities").Bytes())
}

func (r *request) initialize() {
	c, wait := r.client, r.g.Supervisor.Greeted()
	if c.stream != nil && wait != nil {
		_ = wait(r.context()) // in line, since a piped script does not wait for the answer
		wait = nil
	}
	r.after(wait, func(view *View) {
		result := wire.With("protocolVersion", wire.Quote(r.hello.revision))
		describe(result, view).Set("serverInfo", r.g.self)
		r.hello.lists = r.g.digests(c.Endpoint)
		if c.stream == nil {
			if c.key == "" { // a session is what its id says
				c.hello.Store(r.hello)
			}
			r.result(result)
			return
		}
		// Nothing may reach a client ahead of this answer.
		r.result(result)
		c.hello.Store(r.hello)
		if _, _, err := c.Attach(c.stream); err != nil {
			r.g.Logger.Warn("a client will not hear of changes", "reason", err)
		}
	})
}

func (r *request) discover(view *View) {
	r.result(describe(wire.With("supportedVersions", wire.Strings(wire.Revisions...)), view))
}

// describe declares every capability, whatever is running: a server may join at any time.
func describe(result *wire.Object, view *View) *wire.Object {
	capabilities := result.Ensure("capabilities").Set("logging", wire.Empty).Set("completions", wire.Empty)
	for _, list := range wire.Lists {
		capabilities.Ensure(list.Capability).Set("listChanged", wire.True)
	}
	if capabilities.Child("resources").Set("subscribe", wire.True); view.Extensions != nil {
		capabilities.Nest("extensions", view.Extensions)
	}
	if view.Instructions != "" {
		result.Set("instructions", wire.Quote(view.Instructions))
	}
	return result
}

func (r *request) list(view *View, kind wire.Kind) {
	if r.msg.Params().String("cursor") != "" {
		r.fail(invalid("the cursor is not this gateway's: its lists have one page"))
		return
	}
	items := view.List(kind, r.hello.modern())
	if kind == wire.Tools && view.Scope.Search {
		items = []byte("[" + search.FindToolsDefinition + "," + search.CallToolDefinition + "]")
	}
	r.result(wire.With(wire.Lists[kind].Member, items))
}

func (r *request) setLevel() {
	level := wire.ParseLevel(r.msg.Params().String("level"))
	if level == 0 {
		r.fail(invalid("%q is not a log level", r.msg.Params().String("level")))
		return
	}
	g := r.g
	g.mu.Lock()
	if s, err := g.session(r.client); err == nil {
		s.level = level
	}
	g.mu.Unlock()
	// Servers hear of a level before the client's next call. One that has the
	// client to itself may also log between calls, so it hears now.
	r.after(func(ctx context.Context) error {
		if r.client.stream != nil {
			var servers sync.WaitGroup
			owner, _ := r.client.isolation()
			for _, conn := range g.Supervisor.Conns(owner) {
				servers.Go(func() { conn.LogFrom(ctx, level) })
			}
			servers.Wait()
		}
		return nil
	}, func(*View) { r.result(new(wire.Object)) })
}
