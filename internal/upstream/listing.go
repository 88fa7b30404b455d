package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcplug/internal/wire"
)

const (
	// One list may hold maxItems, and as many bytes as one message.
	maxItems = 100_000
	maxPages = 10_000
	// otherListWait keeps a slow list of prompts or resources from costing the tools.
	otherListWait = 15 * time.Second
)

// A Listing is all that a server offers. It is never changed once made.
type Listing struct {
	Greeting
	// Items holds each kind's definitions as the server wrote them, less white space.
	Items [wire.Kinds][]json.RawMessage `json:"items"`
	// Unsure marks the kinds that could not be read whole.
	Unsure [wire.Kinds]bool `json:"-"`
}

// Equal reports whether both offer the same.
func (l *Listing) Equal(other *Listing) bool {
	if l == nil || other == nil {
		return l == other
	}
	for kind := range l.Items {
		if !slices.EqualFunc(l.Items[kind], other.Items[kind], func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
			return false
		}
	}
	return l.Revision == other.Revision && l.Name == other.Name && l.Version == other.Version &&
		l.Instructions == other.Instructions && bytes.Equal(l.Capabilities, other.Capabilities)
}

// List reads every page of the given kinds. The other kinds, and any but tools
// that fails, stay as they are in old, which may be nil.
func (c *Conn) List(ctx context.Context, old *Listing, kinds ...wire.Kind) (*Listing, error) {
	listing := &Listing{Greeting: *c.Greeting()}
	if old != nil {
		listing.Items = old.Items
	}
	var toolsErr error
	var lists sync.WaitGroup
	for _, kind := range kinds {
		lists.Go(func() {
			items, err := c.list(ctx, kind)
			if listing.Unsure[kind] = err != nil; err == nil || len(items) > 0 {
				listing.Items[kind] = items
			}
			if err != nil && kind == wire.Tools {
				toolsErr = fmt.Errorf("%s: %w", wire.Lists[kind].Method, err)
			} else if err != nil && c.Err() == nil && ctx.Err() == nil {
				c.opts.Logger.Warn("could not read a whole list", "method", wire.Lists[kind].Method, "reason", err)
			}
		})
	}
	lists.Wait()
	return listing, toolsErr
}

func (c *Conn) list(ctx context.Context, kind wire.Kind) (items []json.RawMessage, err error) {
	list, greeting := wire.Lists[kind], c.Greeting()
	// A server that declares nothing at all still has tools, as a rule.
	undeclared := greeting.Capability(list.Capability) == nil
	if undeclared && (kind != wire.Tools || greeting.Capability("prompts") != nil || greeting.Capability("resources") != nil) {
		return nil, nil
	}
	if kind != wire.Tools {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, otherListWait)
		defer cancel()
	}
	var params *wire.Object
	for seen, size := map[string]bool{}, 0; len(seen) < maxPages && size <= c.opts.MaxMessage; {
		result, err := c.request(ctx, list.Method, params)
		if refusal, ok := errors.AsType[*wire.Error](err); ok && (undeclared || refusal.Code == jsonrpc.CodeMethodNotFound) {
			return items, nil
		} else if err != nil {
			return items, err
		}
		if result.Has(list.Member) {
			page, err := wire.ParseArray(result.Get(list.Member), maxItems-len(items))
			if err != nil {
				return items, err
			}
			for _, item := range page {
				items, size = append(items, compact(item)), size+len(item)
			}
		}
		cursor := result.String("nextCursor")
		if cursor == "" || seen[cursor] {
			return items, nil
		}
		seen[cursor], params = true, wire.With("cursor", result.Get("nextCursor"))
	}
	return items, fmt.Errorf("the list has more than %d pages or %d MiB", maxPages, c.opts.MaxMessage>>20)
}

// compact makes a definition the same bytes whether it came from the server or the cache.
func compact(valid []byte) json.RawMessage {
	out := bytes.NewBuffer(make([]byte, 0, len(valid)))
	_ = json.Compact(out, valid)
	return out.Bytes()
}
