package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"mcplug/internal/child"
)

// An Object is a part of a config file.
type Object = map[string]any

// A Home is a temporary directory that stands in for the user's own, and the programs that run in it.
type Home struct {
	Dir, Config string
	Env         []string
	// Stderr is the end of what all its programs have written there.
	Stderr  child.Tail
	running []*child.Process
}

// NewHome returns a home that the caller closes.
func NewHome() (*Home, error) {
	dir, err := os.MkdirTemp("", "rig")
	h := &Home{Dir: dir, Config: filepath.Join(dir, "mcplug.cfg.json")}
	h.Env = append(os.Environ(), "HOME="+dir, "XDG_CONFIG_HOME="+dir, "MCPLUG_STATE_DIR="+filepath.Join(dir, "state"), "MCPLUG_KEYRING=file", "MCPLUG_DIALOG=off")
	return h, err
}

// Kill ends a program with no warning.
func Kill(p *child.Process) {
	if process, err := os.FindProcess(p.Pid); err == nil && p.Err() == nil {
		_ = process.Kill()
	}
	release(p)
}

// release waits for the program, but not for init to reap the children that it left.
func release(p *child.Process) {
	go p.Stop()
	<-p.Done()
}

// Close kills the programs, the last one first, and removes the directory.
func (h *Home) Close() {
	for _, p := range slices.Backward(h.running) {
		Kill(p)
	}
	os.RemoveAll(h.Dir)
}

// Configure replaces the config file.
func (h *Home) Configure(server, servers Object) error {
	text, _ := json.Marshal(Object{"server": server, "mcpServers": servers})
	if err := os.WriteFile(h.Config+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(h.Config+".new", h.Config)
}

// Start runs a program until it is stopped or the home is closed.
func (h *Home) Start(argv ...string) (*child.Process, error) {
	p, err := child.Start(child.Spec{Command: argv[0], Args: argv[1:], Env: h.Env, Dir: h.Dir, Stderr: &h.Stderr})
	if err == nil {
		h.running = append(h.running, p)
	}
	return p, err
}

// Listen starts a program, and waits until it takes connections at addr.
func (h *Home) Listen(network, addr string, argv ...string) (*child.Process, error) {
	p, err := h.Start(argv...)
	if err != nil {
		return nil, err
	}
	go io.Copy(io.Discard, p.Stdout) //nolint:errcheck // it ends with the process
	for deadline := time.Now().Add(Patience); ; time.Sleep(2 * time.Millisecond) {
		conn, err := net.Dial(network, addr)
		switch {
		case err == nil:
			return p, conn.Close()
		case p.Err() != nil:
			return nil, fmt.Errorf("%s %w", argv[0], p.Err())
		case time.Now().After(deadline):
			return nil, err
		}
	}
}

// Connect starts a program and makes the handshake on its stdio.
func (h *Home) Connect(era Era, argv ...string) (*Client, error) {
	p, err := h.Start(argv...)
	if err != nil {
		return nil, err
	}
	return Connect(p.Stdout, p.Stdin, era)
}

// Output runs a program to its end.
func (h *Home) Output(argv ...string) (string, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Dir, cmd.Stderr = h.Env, h.Dir, &h.Stderr
	out, err := cmd.Output()
	return string(bytes.TrimSpace(out)), err
}

// Entry returns the config entry that runs argv.
func Entry(argv []string) Object { return Object{"command": argv[0], "args": argv[1:]} }

// Command returns the command line that runs s, in a program whose main passes
// what follows "serve" to [Serve].
func (s *Server) Command() []string {
	self, _ := os.Executable()
	return append([]string{self, "serve"}, s.Args()...)
}

// FreeAddr returns a loopback address that was free a moment ago, below the
// ports that the kernel gives to outgoing connections.
func FreeAddr() string {
	for {
		if l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 10000 + rand.N(22000)}); err == nil {
			l.Close()
			return l.Addr().String()
		}
	}
}

// StopLast stops the program that was started last.
func (h *Home) StopLast() {
	last := len(h.running) - 1
	release(h.running[last])
	h.running = h.running[:last]
}
