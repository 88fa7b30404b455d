package mcptest

import (
	"bufio"
	"encoding/gob"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
)

const relayFlag = "-mcptest.relay"

// A Process is one child of a fake stdio server.
type Process struct {
	Pid int
	// Args are those that follow the entry's own.
	Args, Env []string
	Dir       string

	mu     sync.Mutex
	orders *gob.Encoder
	exited atomic.Bool
}

// An order tells a child what to do next.
type order struct {
	Stdout, Stderr string
	Exit           bool
	Status         int
}

// Print writes to the child's stdout.
func (p *Process) Print(text string) { p.order(order{Stdout: text}) }

// PrintStderr writes to the child's stderr.
func (p *Process) PrintStderr(text string) { p.order(order{Stderr: text}) }

// Exit ends the child, after what it was told to print.
func (p *Process) Exit(status int) { p.order(order{Exit: true, Status: status}) }

// Exited reports whether the child has ended.
func (p *Process) Exited() bool { return p.exited.Load() }

func (p *Process) order(o order) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.orders.Encode(o) // it may have been stopped
}

// relay is the whole of a child: it says who it is, then sends its stdin to the
// test and obeys orders. syscall.Exit spares it the race detector's parting second.
func relay(addr string) {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		syscall.Exit(1)
	}
	dir, _ := os.Getwd()
	_ = gob.NewEncoder(conn).Encode(&Process{Pid: os.Getpid(), Args: os.Args[3:], Env: os.Environ(), Dir: dir})
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		syscall.Exit(0)
	}()
	for orders := gob.NewDecoder(conn); ; {
		var o order
		if err := orders.Decode(&o); err != nil || o.Exit {
			syscall.Exit(o.Status)
		}
		_, _ = os.Stdout.WriteString(o.Stdout)
		_, _ = os.Stderr.WriteString(o.Stderr)
	}
}

func (s *Server) serveStdio() {
	s.t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { l.Close() })
	s.entry = Object{"command": Executable(s.t), "args": []string{relayFlag, l.Addr().String()}}
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			go s.serveChild(conn)
		}
	}()
}

func (s *Server) serveChild(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn) // so that gob adds no buffer of its own
	p := &Process{orders: gob.NewEncoder(conn)}
	if gob.NewDecoder(in).Decode(p) != nil {
		return
	}
	s.children.add(p)
	defer p.exited.Store(true)
	if s.spec.OnStart != nil {
		s.spec.OnStart(p)
	}
	client := &peer{send: func(line string) { p.Print(line + "\n") }}
	defer s.unwatch(func(w *watch) bool { return w.peer == client })
	eachLine(in, func(line string) {
		s.receive(&Request{Message: Message(line), Process: p, peer: client, send: client.send})
	})
}
