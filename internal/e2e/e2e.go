// Package e2e finds and runs the third-party programs that install.sh installs,
// for tests with the e2e build tag. `make e2e` puts them all on PATH.
package e2e

import (
	"cmp"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"mcplug/internal/child"
)

const (
	listenWait     = 2 * time.Minute
	lowPort, ports = 10000, 22000
)

// Each test process counts through the ports from a place of its own.
var (
	firstPort  = rand.N(ports)
	portsGiven atomic.Int64
)

// cacheDir is read before any test moves HOME.
var cacheDir = filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache")), "mcplug-e2e")

// NodeModules returns a path inside the node_modules made from package.json.
func NodeModules(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(append([]string{cacheDir, "node_modules"}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run `make e2e`", err)
	}
	return path
}

// Script copies a JavaScript file to where it can import the packages of
// package.json by name, and returns the path to give to node.
func Script(t testing.TB, path string) string {
	t.Helper()
	dir := t.TempDir()
	copied := filepath.Join(dir, filepath.Base(path))
	text, err := os.ReadFile(path)
	if err := cmp.Or(err, os.WriteFile(copied, text, 0o600), os.Symlink(NodeModules(t), filepath.Join(dir, "node_modules"))); err != nil {
		t.Fatal(err)
	}
	return copied
}

// FreePort returns a loopback port that was free a moment ago. It lies below
// the range that the kernel hands out, so no other socket takes it meanwhile.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 100 {
		port := lowPort + (firstPort+int(portsGiven.Add(1)))%ports
		if l, err := net.ListenTCP("tcp", loopback(port)); err == nil {
			l.Close()
			return port
		}
	}
	t.Fatal("no loopback port is free")
	return 0
}

func loopback(port int) *net.TCPAddr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port} }

// A Server is a program that runs in the background of a test.
type Server struct {
	*child.Process
	// Output is the end of its stdout and stderr.
	Output *child.Tail
	t      testing.TB
}

// Start runs a program until the test ends, and then ends its process tree.
// A failed test logs the program's output.
func Start(t testing.TB, spec child.Spec) *Server {
	t.Helper()
	spec.Stderr = new(child.Tail)
	p, err := child.Start(spec)
	if err != nil {
		t.Fatalf("%v; `make e2e` installs it", err)
	}
	go func() { _, _ = io.Copy(spec.Stderr, p.Stdout) }()
	t.Cleanup(func() {
		p.Stop()
		if t.Failed() {
			t.Logf("%s %v:\n%s", spec.Command, p.Err(), spec.Stderr)
		}
	})
	return &Server{p, spec.Stderr, t}
}

// WaitForPort returns once the loopback port takes connections. It fails the
// test if the program exits first.
func (s *Server) WaitForPort(port int) {
	s.t.Helper()
	addr := loopback(port)
	timeout := time.After(listenWait)
	for {
		conn, err := net.DialTCP("tcp", nil, addr)
		if err == nil {
			conn.Close()
			return
		}
		select {
		case <-s.Done():
			s.t.Fatalf("the program %v before it listened on %s", s.Err(), addr)
		case <-timeout:
			s.t.Fatalf("after %s: %v", listenWait, err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
