package transport

import (
	"context"
	"os"

	"mcplug/internal/child"
	"mcplug/internal/gateway"
)

// A Stdio serves the one client on standard input and output.
type Stdio struct {
	stream  *stream
	client  *gateway.Client
	gone    context.Context
	restore [2]func()
}

// ServeStdio starts to serve. Nothing else may use standard input or output until [Stdio.Close].
func ServeStdio(g *gateway.Gateway, endpoint string, limit int) *Stdio {
	in, restoreIn := Pollable(os.Stdin)
	out, restoreOut := Pollable(os.Stdout)
	child.GrowPipe(out)
	gone, leave := context.WithCancel(context.Background())
	s := &Stdio{stream: newStream(in, out, limit, leave), gone: gone, restore: [2]func(){restoreIn, restoreOut}}
	s.client = g.Connect(gateway.Access{Endpoint: endpoint, Origin: "stdio"}, s.stream, true)
	go func() { // a read cannot be interrupted everywhere, so this may last until the process ends
		defer leave()
		s.stream.serve(s.client, nil)
		// A script that pipes its requests in is at its end before the servers are up.
		_ = g.Supervisor.Booted(whileOwed(s.stream), false)
	}()
	return s
}

// whileOwed returns a context that ends once the stream's client has all its answers.
func whileOwed(s *stream) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		for s.open.Load() > 0 {
			<-s.settled
		}
	}()
	return ctx
}

// Gone returns a channel that closes when the client has closed its end, or stopped reading.
func (s *Stdio) Gone() <-chan struct{} { return s.gone.Done() }

// Close writes what is left, once the gateway has closed.
func (s *Stdio) Close() {
	s.stream.flush(lastCalls)
	for _, restore := range s.restore {
		restore()
	}
}
