package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcplug/internal/config"
	"mcplug/internal/gateway"
	"mcplug/internal/socket"
	"mcplug/internal/wire"
)

const (
	// ChooseEndpoint is the notification, with params.name, by which a socket's first line narrows it.
	ChooseEndpoint = "notifications/mcplug/endpoint"

	maxSocketClients = 1024
	// acceptPause follows an error such as running out of descriptors.
	acceptPause = 100 * time.Millisecond
	leavePoll   = 10 * time.Millisecond
)

// A Socket serves the clients of a Unix socket, each as if on stdio.
type Socket struct {
	g        *gateway.Gateway
	listener net.Listener
	// endpoint, unless empty, is the only one that is served.
	endpoint string
	limits   config.Server
	// life ends when the clients are to be dropped.
	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	// open ends when the socket is given up.
	open    context.Context
	giveUp  context.CancelFunc
	clients socket.Users
}

// ServeSocket starts to serve, and owns the listener.
func ServeSocket(g *gateway.Gateway, listener net.Listener, endpoint string, limits config.Server) *Socket {
	s := &Socket{g: g, listener: listener, endpoint: endpoint, limits: limits}
	s.clients.Add(0) // it is idle from now on
	s.life, s.stop = context.WithCancel(context.Background())
	s.open, s.giveUp = context.WithCancel(s.life)
	s.workers.Go(s.accept)
	return s
}

func (s *Socket) accept() {
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(acceptPause)
			continue
		}
		s.workers.Go(func() { s.serve(conn) })
	}
}

func (s *Socket) serve(conn net.Conn) {
	defer conn.Close()
	// Ending the read lets the answers that are queued go out first.
	stopReading := func() { _ = conn.SetReadDeadline(time.Now()) }
	defer context.AfterFunc(s.life, stopReading)()
	stream := newStream(conn, conn, s.limits, func() { _ = conn.SetDeadline(time.Now()) })
	defer stream.flush(lastCalls)
	// A client that is owed nothing need not sit out the others' calls: its bridge finds the next gateway.
	defer context.AfterFunc(s.open, func() {
		for stream.open.Load() > 0 && s.life.Err() == nil {
			time.Sleep(leavePoll)
		}
		stopReading()
	})()

	defer s.clients.Add(-1)
	if s.clients.Add(+1) > maxSocketClients {
		gateway.Refuse(stream, nil, http.StatusServiceUnavailable, jsonrpc.CodeInternalError,
			fmt.Sprintf("the gateway has %d clients on its socket, the most that it takes; close some", maxSocketClients))
		return
	}
	first, err := stream.next()
	if err != nil {
		return
	}
	access := gateway.Access{Origin: "socket"}
	if m, err := wire.Parse(first); err == nil && m.Method == ChooseEndpoint {
		access.Endpoint, first = m.Params().String("name"), nil
	}
	if access.Endpoint = cmp.Or(access.Endpoint, s.endpoint); s.endpoint != "" && access.Endpoint != s.endpoint {
		gateway.Refuse(stream, nil, http.StatusNotFound, jsonrpc.CodeInvalidRequest, fmt.Sprintf("this gateway serves only %q", s.endpoint))
		return
	}
	client := s.g.Connect(access, stream, false)
	defer client.Close()
	stream.serve(client, first)
	stream.finish(s.life)
}

// Idle returns how long the socket has had no client.
func (s *Socket) Idle() time.Duration { return s.clients.Idle() }

// StopAccepting gives the socket's path up, so that another gateway can take it.
func (s *Socket) StopAccepting() {
	_ = s.listener.Close()
	s.giveUp()
}

// Close drops the clients, once the gateway has closed.
func (s *Socket) Close() {
	s.StopAccepting()
	s.stop()
	s.workers.Wait()
}
