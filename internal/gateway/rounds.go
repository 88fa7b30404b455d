package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"mcplug/internal/wire"
)

const (
	// One call may have maxRounds results of input_required that the gateway
	// itself follows up, each with maxInputs requests.
	maxRounds = 100
	maxInputs = 64
	// pollPause spaces out the retries of a server that wants no input, only more time.
	pollPause = 100 * time.Millisecond
)

// rounds is a call's exchange with a modern server that needs input.
type rounds struct {
	round int
	// state is the server's requestState, and responses are for its inputRequests.
	state     []byte
	responses *wire.Object
	// missing counts the responses that a legacy client still owes.
	missing int
}

// needsInput handles a modern server's input_required. A legacy client is sent
// requests. A modern one gets the result itself, untouched unless the gateway
// has something to remember: an approval, or the entry's own roots.
func (c *call) needsInput(m *wire.Message) {
	result := m.Result()
	inputs := result.Child("inputRequests")
	c.state, c.responses = bytes.Clone(result.Get("requestState")), new(wire.Object)
	if c.round++; c.round > maxRounds || inputs.Len() > maxInputs {
		c.fail(c.down(fmt.Errorf("it asked for input more than %d times, or for more than %d things at once", maxRounds, maxInputs)))
		return
	}
	for _, key := range inputs.Names() {
		if inputs.Child(key).String("method") != wire.ListRoots || c.conn.RelaysRoots() {
			continue
		}
		if c.conn.Roots() == nil {
			c.fail(c.down(errors.New(`it asks for roots, which are not offered to it; see its "roots" setting`)))
			return
		}
		c.responses.Set(key, c.conn.Roots())
		inputs.Delete(key)
	}

	switch modern := c.req.hello.modern(); {
	case inputs.Len() == 0 && c.responses.Len() > 0:
		c.retry()
	case modern && c.responses.Len() == 0 && c.approved == [2]string{}:
		c.deliver(m)
	case modern:
		c.park(m)
	case inputs.Len() == 0:
		pause := min(time.Duration(c.round)*pollPause, 50*pollPause)
		c.prepareRetry()
		c.wait(func(ctx context.Context) error {
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
			return nil
		})
	default:
		c.gather(inputs)
	}
}

// gather puts each of the server's inputRequests to a legacy client, and retries once all are answered.
func (c *call) gather(inputs *wire.Object) {
	r := c.req
	c.missing = inputs.Len()
	for _, key := range inputs.Names() {
		input := inputs.Child(key)
		m := wire.Request(wire.Null, input.String("method"), input.Get("params"))
		if m.Method == wire.Elicit && m.Params().String("mode") == "url" {
			m.Params().Default("elicitationId", wire.Quote(rand.Text()))
		}
		err := c.g.ask(r.context(), c.client, r.hello, r.out, m, func(response *wire.Message, err error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			switch {
			case c.over:
			case err != nil:
				c.failInput(err)
			case response.Has("error"):
				c.failInput(fmt.Errorf("the client refused: %w", response.Err()))
			default:
				c.responses.Set(key, bytes.Clone(response.Get("result")))
				if c.missing--; c.missing == 0 {
					c.retry()
				}
			}
		})
		if err != nil {
			c.failInput(err)
			return
		}
	}
}

func (c *call) failInput(err error) {
	c.fail(fmt.Sprintf("server %q needs input, and %v", c.entry.Name, err))
}

func (c *call) prepareRetry() {
	params := c.msg.Params()
	if params.Delete("inputResponses", "requestState"); c.responses.Len() > 0 {
		params.Nest("inputResponses", c.responses)
	}
	if c.state != nil {
		params.Set("requestState", c.state)
	}
}

// retry sends the original request again, with the answers.
func (c *call) retry() {
	c.prepareRetry()
	c.advance()
}
