package transport

import (
	"context"
	"os"

	"mcplug/internal/child"
	"mcplug/internal/config"
	"mcplug/internal/gateway"
)

// A Stdio serves the one client on standard input and output.
type Stdio struct {
	stream  *stream
	gone    context.Context
	restore [2]func()
}

// ServeStdio starts to serve. Nothing else may use standard input or output until [Stdio.Close].
func ServeStdio(g *gateway.Gateway, endpoint string, limits config.Server) *Stdio {
	in, restoreIn := Pollable(os.Stdin)
	out, restoreOut := Pollable(os.Stdout)
	child.GrowPipe(out)
	gone, leave := context.WithCancel(context.Background())
	s := &Stdio{stream: newStream(in, out, limits, leave), gone: gone, restore: [2]func(){restoreIn, restoreOut}}
	client := g.Connect(gateway.Access{Endpoint: endpoint, Origin: "stdio"}, s.stream, true)
	go func() { // a read cannot be interrupted everywhere, so this may last until the process ends
		defer leave()
		s.stream.serve(client, nil)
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
		s.awaitAnswers(ctx)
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
