package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"mcplug/internal/config"
	"mcplug/internal/wire"
)

// probeWait is how long an HTTP server has to answer server/discover before
// the legacy handshake is tried: some old ones never do.
const probeWait = 2 * time.Second

// A Greeting is what a server says of itself.
type Greeting struct {
	Revision     string          `json:"revision"`
	Name         string          `json:"name"`
	Version      string          `json:"version"`
	Instructions string          `json:"instructions,omitempty"`
	Capabilities json.RawMessage `json:"capabilities"`
}

// Modern reports whether the server is spoken to without a handshake.
func (g *Greeting) Modern() bool { return g.Revision == wire.Modern }

// Capability returns the settings of a capability, or nil if it is not declared.
func (g *Greeting) Capability(name string) *wire.Object {
	capabilities, _ := wire.ParseObject(g.Capabilities)
	if !capabilities.Has(name) {
		return nil
	}
	return capabilities.Ensure(name)
}

// Greeting returns what the server said in the handshake.
func (c *Conn) Greeting() *Greeting { return c.greeting.Load() }

// Dial starts or reaches a server and agrees on a revision. ctx bounds only that.
func Dial(ctx context.Context, opts Options) (*Conn, error) {
	switch {
	case opts.Adapter != nil:
		return dial(ctx, opts, openAdapter, (*Conn).initialize)
	case opts.Launch.Command != "":
		return dial(ctx, opts, openChild, (*Conn).greetChild)
	case opts.Launch.SSE:
		return dial(ctx, opts, openSSE, (*Conn).initialize)
	}
	conn, err := dial(ctx, opts, openHTTP, (*Conn).greetURL)
	if status, ok := errors.AsType[*statusError](err); ok && status.meansWrongTransport() && opts.Launch.Protocol != config.Modern {
		if conn, sseErr := dial(ctx, opts, openSSE, (*Conn).initialize); sseErr == nil || isSignIn(sseErr) {
			return conn, sseErr
		}
	}
	return conn, err
}

func dial(ctx context.Context, opts Options, open func(context.Context, *Conn) error, greet func(*Conn, context.Context) error) (*Conn, error) {
	c := newConn(opts)
	err := open(ctx, c)
	if err == nil {
		err = greet(c, ctx)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.followChanges()
	return c, nil
}

// greetChild tries the legacy handshake first, against the spec's advice: a
// modern probe kills some old servers, and locks Go servers that speak both
// eras into a mode in which their elicitation fails.
func (c *Conn) greetChild(ctx context.Context) error {
	if c.opts.Launch.Protocol == config.Modern {
		return c.discover(ctx)
	}
	err := c.initialize(ctx)
	if _, refused := errors.AsType[*wire.Error](err); refused && c.opts.Launch.Protocol != config.Legacy && c.discover(ctx) == nil {
		return nil
	}
	return err
}

// greetURL tries the modern era first (Streamable HTTP, Backward Compatibility).
func (c *Conn) greetURL(ctx context.Context) error {
	switch c.opts.Launch.Protocol {
	case config.Modern:
		return c.discover(ctx)
	case config.Legacy:
		return c.initialize(ctx)
	}
	probe, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	if err := c.discover(probe); err == nil || c.Err() != nil {
		return err
	}
	wasSlow := probe.Err() != nil
	err := c.initialize(ctx)
	if err != nil && wasSlow && c.discover(ctx) == nil {
		return nil
	}
	return err
}

// capabilities are fixed, since a server starts before any client has come.
func (c *Conn) capabilities() []byte {
	capabilities := wire.With("sampling", wire.Empty).Set("elicitation", wire.Empty)
	if c.RelaysRoots() {
		capabilities.Ensure("roots").Set("listChanged", wire.True)
	} else if c.Roots() != nil {
		capabilities.Ensure("roots")
	}
	return capabilities.Bytes()
}

func (c *Conn) initialize(ctx context.Context) error {
	params := wire.With("protocolVersion", wire.Quote(wire.LatestLegacy)).Set("capabilities", c.capabilities()).Set("clientInfo", c.opts.Self)
	result, err := c.request(ctx, wire.Initialize, params)
	if err != nil {
		return err
	}
	revision := result.String("protocolVersion")
	if revision == "" {
		return errors.New("its answer to initialize names no protocol version; check that it is an MCP server")
	}
	c.greet(min(revision, wire.LatestLegacy), result, result.Child("serverInfo"))
	return c.link.sendNow(ctx, wire.Request(nil, wire.Initialized, nil))
}

func (c *Conn) discover(ctx context.Context) error {
	result, err := c.request(ctx, wire.Discover, nil)
	if err != nil {
		return err
	}
	var revisions []string
	if json.Unmarshal(result.Get("supportedVersions"), &revisions) != nil || !slices.Contains(revisions, wire.Modern) {
		return fmt.Errorf(`it speaks %v and not %s; set its "protocol" to "auto"`, revisions, wire.Modern)
	}
	c.greet(wire.Modern, result, result.Child("_meta").Child(wire.MetaServer))
	return nil
}

func (c *Conn) greet(revision string, result, info *wire.Object) {
	c.greeting.Store(&Greeting{
		Revision: revision, Name: info.String("name"), Version: info.String("version"),
		Instructions: result.String("instructions"), Capabilities: compact(result.Child("capabilities").Bytes()),
	})
}
