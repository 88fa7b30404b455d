package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"

	"mcplug/internal/wire"
)

// Call makes one tool call on behalf of the gateway's owner, along the path
// that every client's call takes, and returns the whole response. arguments is
// JSON, and notify, unless nil, borrows the call's progress and log lines.
func (g *Gateway) Call(ctx context.Context, access Access, client, tool string, arguments []byte, notify func(*wire.Message)) (*wire.Message, error) {
	if _, err := wire.ParseObject(arguments); err != nil {
		return nil, errors.New("the arguments must be one JSON object: " + err.Error())
	}
	params := wire.With("name", wire.Quote(tool)).Set("arguments", arguments)
	if notify != nil {
		params.Ensure("_meta").Set("progressToken", zero)
	}
	c := g.stranger(access)
	c.key = rand.Text()
	c.hello.Store(&hello{revision: wire.LatestLegacy, name: client, version: g.settings.Version})
	out := &oneCall{notify, make(chan *wire.Buffer, 1)}
	c.Handle(Incoming{Data: wire.Request(zero, wire.CallTool, params.Bytes()).Bytes(), Out: out})
	defer context.AfterFunc(ctx, c.Close)()
	response := <-out.response
	if response == nil {
		return nil, context.Cause(ctx)
	}
	defer response.Free()
	return wire.Parse(bytes.Clone(response.B))
}

type oneCall struct {
	notify   func(*wire.Message)
	response chan *wire.Buffer
}

func (o *oneCall) Send(b *wire.Buffer) bool {
	defer b.Free()
	if m, err := wire.Parse(b.B); err == nil && o.notify != nil {
		o.notify(m)
	}
	return true
}

func (o *oneCall) Reply(response *wire.Buffer, _ int) { o.response <- response }
