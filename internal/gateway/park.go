package gateway

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

// parkPrefix starts a requestState that is the gateway's, and not a server's.
const parkPrefix = "mcplug1."

// parking is a call's state between the requests of a modern client.
type parking struct {
	// ticket finds the call while it is parked, once. It is empty otherwise.
	ticket string
	expiry *time.Timer
	// weight is the first request's, which the call keeps to its end.
	weight int
	// caller is who the last request said that it was.
	caller *hello
	// questions are a legacy server's open requests, by their keys in inputRequests.
	questions    map[string]*upstream.Question
	lastQuestion int
	// outcome or failure is how the call ended while nobody was there to hear.
	outcome *wire.Message
	failure string
}

// hold turns a legacy server's request into input_required for a modern client.
func (c *call) hold(q *upstream.Question) {
	if c.req != nil {
		c.caller = c.req.hello
	}
	switch lacking := c.caller.lacks(q.Method, q.Params); {
	case lacking != "":
		q.Refuse(unsupported(lacking).Error())
		return
	case c.method == wire.Complete:
		q.Refuse("the client cannot be asked during a completion")
		return
	case c.questions == nil:
		c.questions = map[string]*upstream.Question{}
	}
	c.lastQuestion++
	if c.questions[strconv.Itoa(c.lastQuestion)] = q; c.req != nil {
		c.putQuestions()
	}
}

// putQuestions parks the call on its open questions, if it has any.
func (c *call) putQuestions() {
	maps.DeleteFunc(c.questions, func(_ string, q *upstream.Question) bool { return q.Context.Err() != nil })
	inputs := new(wire.Object)
	for _, key := range slices.Sorted(maps.Keys(c.questions)) {
		inputs.Nest(key, inputRequest(c.questions[key].Method, c.questions[key].Params))
	}
	if inputs.Len() > 0 {
		c.park(wire.Response(nil, "result", wire.With("resultType", wire.Quote(inputRequired)).Nest("inputRequests", inputs)))
	}
}

// park answers the call's request with m, an input_required, and keeps the call for the client's retry.
func (c *call) park(m *wire.Message) {
	g, r, ticket := c.g, c.req, rand.Text()
	g.mu.Lock()
	full := len(g.parked) >= maxParked
	if !full {
		if g.parked[ticket] = c; r.msg == c.msg {
			c.weight, r.weight = r.weight, 0
		}
	}
	g.mu.Unlock()
	if full {
		c.fail(fmt.Sprintf("%d calls are waiting for input, the most that the gateway holds; try again later", maxParked))
		return
	}
	c.req, c.caller, c.ticket = nil, r.hello, ticket
	c.expiry = time.AfterFunc(humanWait, func() { c.evict(ticket, "the client did not come back") })
	m.Result().Set("requestState", wire.Quote(parkPrefix+g.parkSeal.Seal([]byte(ticket))))
	r.respond(m)
}

func (c *call) unpark() {
	if c.ticket != "" {
		c.expiry.Stop()
		c.g.mu.Lock()
		defer c.g.mu.Unlock()
		delete(c.g.parked, c.ticket)
		c.ticket = ""
	}
}

func (c *call) evict(ticket, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ticket == ticket {
		c.end(reason)
	}
}

// dropParked ends the parked calls that match.
func (g *Gateway) dropParked(match func(*call) bool, reason string) {
	g.mu.Lock()
	parked := maps.Clone(g.parked)
	g.mu.Unlock()
	for ticket, c := range parked {
		if match(c) {
			c.evict(ticket, reason)
		}
	}
}

// resume takes up the parked call that the request's requestState names. It
// reports false if that is no state of the gateway's, and so perhaps a server's.
func (r *request) resume() bool {
	params := r.msg.Params()
	sealed, ok := strings.CutPrefix(params.String("requestState"), parkPrefix)
	if !ok {
		return false
	}
	ticket, err := r.g.parkSeal.Open(sealed)
	if err != nil {
		return false
	}
	r.g.mu.Lock()
	c := r.g.parked[string(ticket)]
	r.g.mu.Unlock()
	if c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
	}
	if c == nil || c.ticket != string(ticket) || !c.isContinuedBy(r) {
		r.fail(invalid("the requestState has expired, was used, or is for another call; make the call again without it"))
		return true
	}
	c.unpark()
	if !c.attach(r) {
		return true
	}
	r.begin(c.entry, c.own)
	responses := params.Child("inputResponses")
	switch {
	case c.failure != "":
		c.fail(c.failure)
	case c.sent == nil && c.outcome == nil: // a modern server's input_required
		for _, key := range responses.Names() {
			c.responses.Default(key, responses.Get(key))
		}
		c.retry()
	default:
		for key, q := range c.questions {
			if responses.Child(key) != nil {
				q.Answer("result", responses.Get(key))
			}
		}
		// Those that it left out, or that came meanwhile, may be for another of
		// the client's calls, so they go ahead of this one's outcome.
		if c.putQuestions(); c.req != nil && c.outcome != nil {
			c.deliver(c.outcome)
		}
	}
	return true
}

// isContinuedBy reports whether r is the same client's retry of the same call.
func (c *call) isContinuedBy(r *request) bool {
	params := r.msg.Params()
	return r.client.Principal == c.client.Principal && r.client.Endpoint == c.client.Endpoint &&
		r.method == c.method && params.String(c.key) == c.target &&
		wire.Same(arguments(params), arguments(c.msg.Params()))
}

func arguments(params *wire.Object) []byte {
	if !params.Has("arguments") {
		return wire.Empty
	}
	return params.Get("arguments")
}
