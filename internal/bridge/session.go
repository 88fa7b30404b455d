package bridge

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcplug/internal/wire"
)

const lostText = "the connection to the gateway was lost, so this request may or may not have run; it was not sent again"

// A session follows a client's conversation, so that another gateway can take
// it up. Its tables hold only what the gateway, which has limits, holds too.
// Ids are kept as written, which is how the gateway gives them back.
type session struct {
	warn func(string)
	// pending are the requests that have no answer yet, and asked the gateway's own.
	pending map[string][]request
	asked   map[string]bool
	// A legacy client's state is the params of the requests that made it.
	hello, level  []byte
	subscriptions map[string][]byte
	// listens are a modern client's subscriptions/listen requests.
	listens map[string]*listen
}

type request struct {
	method string
	// params are kept for a request that sets state.
	params []byte
	// ours marks one that the bridge sent, whose answer the client must not see.
	ours bool
}

type listen struct {
	params       []byte
	acknowledged bool
}

func newSession(warn func(string)) *session {
	return &session{warn: warn, pending: map[string][]request{}, asked: map[string]bool{}, subscriptions: map[string][]byte{}, listens: map[string]*listen{}}
}

// messages returns those of a line, which may be a batch.
func messages(data []byte) [][]byte {
	if !wire.IsBatch(data) {
		return [][]byte{data}
	}
	batch, _ := wire.ParseArray(data, wire.MaxBatch)
	return batch
}

// identify reads no more of a large message than its two ends, if that will do.
func identify(data []byte, needsMethod bool) (id, method string) {
	rawID, method := wire.Peek(data)
	if rawID == nil || method == "" && needsMethod {
		m, _ := wire.Parse(data)
		rawID, method = m.ID, m.Method
	}
	return string(rawID), method
}

func paramsOf(data []byte) *wire.Object {
	m, _ := wire.Parse(data)
	return m.Params()
}

// sending notes a line from the client.
func (s *session) sending(data []byte) {
	for _, data := range messages(data) {
		switch id, method := identify(data, true); {
		case method == wire.Cancelled:
			id = string(paramsOf(data).Get("requestId"))
			delete(s.listens, id)
			s.take(id)
		case id == "" || !wire.IsID([]byte(id)):
		case method == "":
			delete(s.asked, id)
		case method == wire.Listen:
			s.listens[id] = &listen{params: paramsOf(data).Bytes()}
		case slices.Contains([]string{wire.Initialize, wire.Discover, wire.SetLevel, wire.Subscribe, wire.Unsubscribe}, method):
			s.pending[id] = append(s.pending[id], request{method: method, params: paramsOf(data).Bytes()})
		default:
			s.pending[id] = append(s.pending[id], request{method: method})
		}
	}
}

// take removes a pending request. Some hosts use one id for several at once.
func (s *session) take(id string) (r request) {
	if same := s.pending[id]; len(same) > 1 {
		r, s.pending[id] = same[0], same[1:]
	} else if len(same) == 1 {
		r = same[0]
		delete(s.pending, id)
	}
	return r
}

// received notes a line from the gateway. The client is to get that, or else the lines that are returned.
func (s *session) received(data []byte) (pass bool, instead []byte) {
	all := messages(data)
	for _, data := range all {
		switch id, method := identify(data, false); {
		case method == wire.Acknowledged:
			pass, instead = s.acknowledged(paramsOf(data))
		case method == wire.Cancelled:
			delete(s.asked, string(paramsOf(data).Get("requestId")))
			pass = true
		case method != "":
			if pass = true; id != "" {
				s.asked[id] = true
			}
		default:
			pass, instead = s.answered(id, data)
		}
	}
	return pass || len(all) != 1, instead
}

func (s *session) answered(id string, data []byte) (pass bool, instead []byte) {
	r := s.take(id)
	if r.params == nil && (r.method != "" || s.listens[id] == nil) {
		return true, nil
	}
	m, _ := wire.Parse(data)
	failure := m.Err()
	about, _ := wire.ParseObject(r.params)
	switch {
	case r.method == "" && failure == nil:
		return false, nil // a gateway ends a subscription only when it stops, and the next one takes it up
	case r.method == "":
		delete(s.listens, id)
	case r.ours && failure != nil:
		s.warn(fmt.Sprintf("the new gateway refused the client's earlier %s: %s", r.method, failure.Message))
	case r.ours && r.method == wire.Initialize:
		return false, listsChanged(nil, func(wire.List) bool { return true })
	case r.ours || failure != nil:
	case r.method == wire.Initialize:
		s.hello = r.params
	case r.method == wire.SetLevel:
		s.level = r.params
	case r.method == wire.Subscribe:
		s.subscriptions[about.String("uri")] = r.params
	case r.method == wire.Unsubscribe:
		delete(s.subscriptions, about.String("uri"))
	}
	return !r.ours, nil
}

// acknowledged lets the first acknowledgment of a subscription through. A later one means a new gateway.
func (s *session) acknowledged(params *wire.Object) (pass bool, instead []byte) {
	id := params.Child("_meta").Get(wire.MetaSubscription)
	l := s.listens[string(id)]
	if l == nil {
		return true, nil
	} else if !l.acknowledged {
		l.acknowledged = true
		return true, nil
	}
	tag := wire.With("_meta", wire.With(wire.MetaSubscription, id).Bytes())
	return false, listsChanged(tag.Bytes(), func(list wire.List) bool { return params.Child("notifications").True(list.Filter) })
}

func listsChanged(params []byte, wanted func(wire.List) bool) (lines []byte) {
	for _, list := range wire.Lists[:wire.Templates] { // templates change with resources
		if wanted(list) {
			lines = line(lines, wire.Request(nil, list.Changed, params))
		}
	}
	return lines
}

// interrupt ends what was open with a gateway that has gone, and returns the lines that say so to the client.
func (s *session) interrupt() (lines []byte) {
	for id := range s.asked {
		params := wire.With("requestId", []byte(id)).Set("reason", wire.Quote("the gateway has gone"))
		lines = line(lines, wire.Request(nil, wire.Cancelled, params.Bytes()))
	}
	clear(s.asked)
	for id, same := range s.pending {
		s.pending[id] = slices.DeleteFunc(same, func(r request) bool {
			switch {
			case r.ours:
			case r.method == wire.Initialize || r.method == wire.Discover:
				return false // a client that fails its handshake does not try again
			case r.method == wire.CallTool:
				result := wire.TextResult(lostText).Set("isError", wire.True)
				if s.hello == nil {
					result.Set("resultType", wire.Quote("complete"))
				}
				lines = line(lines, wire.Response([]byte(id), "result", result))
			default:
				lines = line(lines, (&wire.Error{Code: jsonrpc.CodeInternalError, Message: lostText}).Response([]byte(id)))
			}
			return true
		})
	}
	maps.DeleteFunc(s.pending, func(_ string, same []request) bool { return len(same) == 0 })
	return lines
}

// resume appends the lines that bring a new gateway up to date.
func (s *session) resume(lines []byte) []byte {
	for id, handshakes := range s.pending {
		for _, r := range handshakes {
			lines = line(lines, wire.Request([]byte(id), r.method, r.params))
		}
	}
	again := func(method string, params []byte) {
		id := wire.Quote("bridge-" + rand.Text())
		s.pending[string(id)] = []request{{method, params, true}}
		lines = line(lines, wire.Request(id, method, params))
	}
	if s.hello != nil {
		again(wire.Initialize, s.hello)
		lines = line(lines, wire.Request(nil, wire.Initialized, nil))
	}
	if s.level != nil {
		again(wire.SetLevel, s.level)
	}
	for _, params := range s.subscriptions {
		again(wire.Subscribe, params)
	}
	for id, l := range s.listens {
		lines = line(lines, wire.Request([]byte(id), wire.Listen, l.params))
	}
	return lines
}
