package wire

import (
	"errors"
	"io"
	"runtime"
	"sync"
)

// maxGathered is how much of the waiting messages is joined for one write.
const maxGathered = 32 << 10

// ErrBacklog reports a peer that has left too much unread.
var ErrBacklog = errors.New("it has stopped reading its input")

// An Outbox writes messages as lines and never waits for the peer, so that one
// slow reader holds up nobody else. While the peer keeps up, the sender's own
// goroutine does the write, which saves a thread wake-up for each message.
type Outbox struct {
	w        io.Writer
	writeNow func([]byte) int // what it can without waiting; nil if w cannot say
	limit    int

	mu    sync.Mutex
	queue []unsent
	// queued counts unsent bytes. While it is not zero, drain is running and will close idle.
	queued int
	idle   chan struct{}
	err    error
}

type unsent struct {
	buffer *Buffer
	from   int
}

// NewOutbox writes to w, and refuses more once limit bytes are waiting.
func NewOutbox(w io.Writer, limit int) *Outbox {
	idle := make(chan struct{})
	close(idle)
	return &Outbox{w: w, writeNow: nonblockingWriter(w), limit: limit, idle: idle}
}

// Send queues a message. On an error none of it was sent, and the caller still owns it.
func (o *Outbox) Send(b *Buffer) error { return o.send(b, o.writeNow) }

// Gather is [Outbox.Send] for a peer that has work already. The message shares
// one write with those of the goroutines that are ready to run.
func (o *Outbox) Gather(b *Buffer) error { return o.send(b, nil) }

func (o *Outbox) send(b *Buffer, writeNow func([]byte) int) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err != nil {
		return o.err
	}
	if o.queued > o.limit {
		return ErrBacklog
	}
	b.B = append(b.B, '\n')
	sent := 0
	if o.queued == 0 {
		if writeNow != nil {
			sent = writeNow(b.B)
		}
		if sent == len(b.B) {
			b.Free()
			return nil
		}
		o.idle = make(chan struct{})
		go o.drain(writeNow == nil)
	} else if last := len(o.queue) - 1; last >= 0 && len(o.queue[last].buffer.B)+len(b.B) <= maxGathered {
		tail := o.queue[last].buffer
		o.queued -= cap(tail.B)
		tail.B = append(tail.B, b.B...)
		o.queued += cap(tail.B)
		b.Free()
		return nil
	}
	o.queue = append(o.queue, unsent{b, sent})
	o.queued += cap(b.B)
	return nil
}

// Behind reports whether the peer has left half of the limit unread.
func (o *Outbox) Behind() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.queued > o.limit/2
}

// Idle returns a channel that closes when all that was sent has been written, or has failed.
func (o *Outbox) Idle() <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.idle
}

func (o *Outbox) drain(gather bool) {
	if gather {
		runtime.Gosched()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) > 0 && o.err == nil {
		next := o.queue[0]
		o.queue[0] = unsent{}
		o.queue = o.queue[1:]
		o.mu.Unlock()
		_, err := o.w.Write(next.buffer.B[next.from:])
		o.mu.Lock()
		o.err = err
		o.queued -= cap(next.buffer.B)
		next.buffer.Free()
	}
	o.queue, o.queued = nil, 0
	close(o.idle)
}
