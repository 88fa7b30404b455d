package gateway

import "context"

// A stream's calls reach a server in the order in which they were sent, even
// if they had to wait for it. Each server has a line, named for it.

// catalogLine is the line of calls whose server is not known yet.
const catalogLine = ""

// A place is a call's in a line.
type place struct {
	line string
	// turn closes when the calls behind this one may follow it. It is nil outside any line.
	turn chan struct{}
}

func (p place) in(line string) bool { return p.turn != nil && p.line == line }

// mustQueue reports whether earlier calls of the client still wait for a server.
func (c *call) mustQueue(server string) bool {
	return c.client.waiting.Load() > 0 && !c.in(server) && c.client.lastInLine(server, nil) != nil
}

// waitInLine is [call.wait], and then a wait for the calls ahead.
func (c *call) waitInLine(line string, block func(context.Context) error) {
	var ahead chan struct{}
	if c.client.stream != nil && !c.in(line) {
		next := place{line, make(chan struct{})}
		c.client.waiting.Add(1)
		ahead = c.client.lastInLine(line, next.turn)
		c.leaveLine()
		c.place = next
	}
	c.wait(func(ctx context.Context) error {
		err := block(ctx)
		if ahead != nil && err == nil {
			select {
			case <-ahead:
			case <-ctx.Done():
			}
		}
		return err
	})
}

func (c *call) leaveLine() {
	if c.turn != nil {
		close(c.turn)
		c.turn = nil
		c.client.waiting.Add(-1)
	}
}

// lastInLine returns the turn of the client's last call in a line, or nil, and
// puts next behind it unless that is nil.
func (c *Client) lastInLine(line string, next chan struct{}) chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.turns[line]
	if next != nil {
		c.turns[line] = next
	}
	select {
	case <-last:
		return nil
	default:
		return last
	}
}
