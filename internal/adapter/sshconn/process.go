package sshconn

import (
	"context"
	"fmt"
	"net"
	"time"

	"mcplug/internal/child"
)

// pollEvery paces the waits for signs that ssh gives only in files and logs.
const pollEvery = time.Millisecond

// A process is one ssh, with any ProxyCommand that it started.
type process struct {
	*child.Process
	stderr *child.Tail
	// master is nil if this ssh logs in by itself.
	master *master
	// stop ends it in the background, and must be called even after it has
	// exited. Host.Close does that too, and waits.
	stop context.CancelFunc
}

// start runs ssh. beforeStop, unless nil, runs once, when the time has come to end it.
func (h *Host) start(args []string, beforeStop func()) (*process, error) {
	h.starting.RLock()
	defer h.starting.RUnlock()
	if h.life.Err() != nil {
		return nil, net.ErrClosed
	}
	p := &process{stderr: new(child.Tail)}
	var err error
	p.Process, err = child.Start(child.Spec{Command: "ssh", Args: args, Env: h.environ, Dir: h.dir, Stderr: p.stderr})
	if err != nil {
		return nil, fmt.Errorf("run the OpenSSH client: %w", err)
	}
	ctx, stop := context.WithCancel(h.life)
	p.stop = stop
	h.running.Go(func() {
		<-ctx.Done()
		if beforeStop != nil {
			beforeStop()
		}
		p.Stop()
	})
	return p, nil
}

// await waits for ready to hold, and fails if ssh exits or ctx ends first.
func (h *Host) await(ctx context.Context, p *process, ready func() bool) error {
	for wait := pollEvery; !ready(); wait = min(wait+wait/4, 20*pollEvery) {
		select {
		case <-p.Done():
			if ready() {
				return nil
			}
			return h.failure(p.lastWords())
		case <-ctx.Done():
			return h.gaveUp(ctx, words(p.stderr.String()))
		case <-time.After(wait):
		}
	}
	return nil
}

// lastWords says why ssh exited, and is empty if nothing went wrong. When the
// connection dies only the master knows.
func (p *process) lastWords() string {
	if m := p.master; m != nil && !m.alive() {
		select {
		case <-m.Done():
		case <-time.After(probeTimeout):
		}
		if said := words(m.stderr.String()); said != "" {
			return said
		}
	}
	return words(p.stderr.String())
}
