package gateway

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"mcplug/internal/catalog"
	"mcplug/internal/policy"
	"mcplug/internal/wire"
)

// approvalTick is how often a client hears that its call still waits for the owner.
const approvalTick = 5 * time.Second

// pass puts a tool call before the gate, and reports whether it may go on now.
// If not, it has been refused or waits for its owner. judge is nil for an ordinary server.
func (c *call) pass(judge policy.Judge) bool {
	if c.tool == nil {
		return true
	}
	row := c.req.begin(c.entry, c.own)
	if c.tool.Hidden == catalog.Untrusted {
		row.SetVerdict("withheld", catalog.Untrusted)
		c.fail(fmt.Sprintf("%s is withheld, because it is %s; its owner can review that with `plug trust %s`", c.target, catalog.Untrusted, c.entry.Name))
		return false
	}
	d := c.g.Gate.Decide(&policy.Call{
		Server: c.entry.Name, Tool: c.own, Arguments: c.msg.Params().Get("arguments"), ReadOnlyHint: c.tool.ReadOnly,
		Policy: &c.entry.Policy, Launch: &c.entry.Launch, Judge: judge, Ceiling: c.view.Scope.ReadOnly, Client: c.req.clientLabel(),
	})
	subject, launch := [2]string{c.entry.Name, c.own}, &c.entry.Launch
	if c.approvedOn != nil && !reflect.DeepEqual(c.approvedOn, launch) {
		c.approved = [2]string{} // the config has since given the name to another server
	}
	if d.Action == policy.Ask && c.approved == subject {
		row.SetVerdict(c.answer[0], c.answer[1]) // a resumed call has a row of its own
		c.lifted = true
		return true
	}
	if d.Verdict != "" && (d.Action != policy.Run || c.approved != subject) {
		row.SetVerdict(d.Verdict, d.Rule)
	}
	switch d.Action {
	case policy.Run:
		c.lifted = d.Lifted
		return true
	case policy.Ask:
		c.leaveLine()
		req := c.req
		req.asking.Store(true)
		c.wait(func(ctx context.Context) error {
			stop := c.tick()
			answer := c.g.Gate.Ask(ctx, d)
			stop()
			req.asking.Store(answer.Verdict == policy.VerdictWithdrawn)
			if row.SetVerdict(answer.Verdict, answer.Rule); answer.Action != policy.Run {
				return refusedError(answer.Reason)
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			c.approved, c.approvedOn, c.answer = subject, launch, [2]string{answer.Verdict, answer.Rule}
			return nil
		})
	default:
		c.fail(d.Reason)
	}
	return false
}

// clientLabel is what the owner is told of who is asking. A client chooses its
// own name, so the credential that it came with is given too.
func (r *request) clientLabel() string {
	if r.client.Name == "" || r.client.Name == r.hello.name {
		return r.hello.name
	}
	return cmp.Or(r.hello.name, "unnamed") + " (" + r.client.Name + ")"
}

// tick sends progress until stop is called, so that the client does not give up on a waiting call.
func (c *call) tick() (stop func()) {
	stopped, ticks := false, 0
	var timer *time.Timer
	c.mu.Lock()
	defer c.mu.Unlock()
	// The first tick is late enough that an immediate refusal needs no stream.
	timer = time.AfterFunc(approvalTick/20, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if stopped || c.over || c.token == nil {
			return
		}
		// Progress must grow, and the server's own is still to come: stay far below it.
		ticks++
		params := wire.With("progressToken", c.token).Set("progress", strconv.AppendFloat(nil, float64(ticks)/1000, 'f', -1, 64))
		c.req.out.Send(wire.Notification(wire.Progress, params.Set("message", wire.Quote("waiting for the owner's approval")).Bytes()))
		timer.Reset(approvalTick)
	})
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		stopped = true
		timer.Stop()
	}
}
