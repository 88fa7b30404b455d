package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"mcplug/internal/child"
	"mcplug/internal/wire"
)

const (
	// exitWait is how long a child's exit and the end of its output wait for each other.
	exitWait = 500 * time.Millisecond
	// maxNoise bounds the lines that are logged of a child's stray output.
	maxNoise = 100
	// A child with this many calls in hand is busy, so later ones lose nothing by sharing a write.
	busy = 4
)

// A childLink speaks to a child process in lines.
type childLink struct {
	process *child.Process
	outbox  *wire.Outbox
}

func openChild(_ context.Context, c *Conn) error {
	launch := c.opts.Launch
	process, err := child.Start(child.Spec{Command: launch.Command, Args: launch.Args, Env: launch.Environ, Dir: launch.Cwd, Stderr: c.opts.Stderr})
	if err != nil {
		return err
	}
	c.link = &childLink{process, wire.NewOutbox(process.Stdin, 4*c.opts.MaxMessage)}
	read := make(chan struct{})
	c.workers.Go(func() {
		defer close(read)
		c.readLines(wire.NewLineReader(process.Stdout, c.opts.MaxMessage))
	})
	c.workers.Go(func() {
		// Its last answers come before its exit is reported, and the report has its status.
		other := process.Done()
		select {
		case <-read:
		case <-process.Done():
			c.retire(fmt.Errorf("it %w", process.Err()))
			other = read
		}
		select {
		case <-other:
		case <-time.After(exitWait):
		}
		if err := process.Err(); err != nil {
			c.end(fmt.Errorf("it %w", err))
		} else {
			c.end(errors.New("it closed its standard output"))
		}
	})
	return nil
}

func (c *Conn) readLines(lines *wire.LineReader) {
	for noise := 0; ; {
		line, err := lines.Next()
		if large, ok := errors.AsType[*wire.TooLargeError](err); ok {
			c.tooLarge(large)
			continue
		} else if err != nil {
			return
		}
		if !c.receive(line, nil) && len(bytes.TrimSpace(line)) > 0 && noise < maxNoise {
			noise++
			c.opts.Logger.Info("skipped output that is not MCP", "text", excerpt(line))
		}
	}
}

func (l *childLink) send(m *wire.Message, call *Call) error {
	b, send := m.Buffer(), l.outbox.Send
	if call != nil && call.ahead >= busy {
		send = l.outbox.Gather
	}
	err := send(b)
	if err != nil {
		b.Free()
	}
	return err
}

func (l *childLink) sendNow(_ context.Context, m *wire.Message) error { return l.send(m, nil) }

func (l *childLink) close() { l.process.Stop() }
