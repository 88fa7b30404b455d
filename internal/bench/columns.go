package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcplug/internal/bench/rig"
)

const (
	// maxMessage is every gateway's limit, raised to admit the largest workload.
	maxMessage = 256 << 20
	token      = "the-token-of-the-benchmark-0123456789"
)

// A route is the way from a client to its servers. The zero value is stdio on
// both sides, in the legacy era, to one server.
type route struct {
	// front is "stdio", "http" or "bridge".
	front          string
	httpServer     bool
	client, server rig.Era
	// caller is how an HTTP client gets into plug: "private", "oauth", "oidc", or else with a bearer token.
	caller string
	// tools are shared out among the servers.
	servers, tools int
}

// A stage is a route, set up through one column.
type stage struct {
	*rig.Home
	route
	// prefix goes before the first server's names.
	prefix string
	// connect returns a new client. On stdio, that starts the gateway.
	connect func() (*rig.Client, error)
	// plug is the program's path, in its own column only.
	plug     string
	cleanups []func()
}

// errAbsent leaves a cell empty.
var errAbsent = errors.New("this column has no such route")

// A column is one way to reach the servers.
type column struct {
	name string
	set  func(*stage) error
	// warmUp is extra time before the first sample, for a JIT compiler.
	warmUp time.Duration
}

func columns(plug string) []column {
	return []column{
		{"Direct", (*stage).direct, 0},
		{"plug", func(s *stage) error { s.plug = plug; return s.throughPlug() }, 0},
		{"Go SDK gateway", (*stage).throughSDK, 0},
		{"mcp-proxy", (*stage).throughProxy, 600 * time.Millisecond},
	}
}

func newStage(r route) (*stage, error) {
	r.client, r.server, r.servers = cmp.Or(r.client, rig.Legacy), cmp.Or(r.server, rig.Legacy), max(r.servers, 1)
	home, err := rig.NewHome()
	return &stage{Home: home, route: r}, err
}

func (s *stage) close() {
	s.Close()
	for _, cleanup := range s.cleanups {
		cleanup()
	}
}

// overStdio and overHTTP put a program in front of the client.
func (s *stage) overStdio(argv ...string) error {
	s.connect = func() (*rig.Client, error) { return s.Connect(s.client, argv...) }
	return nil
}

func (s *stage) overHTTP(addr string, argv ...string) error {
	s.dial("http://"+addr+"/mcp", token)
	_, err := s.Listen("tcp", addr, argv...)
	return err
}

func (s *stage) dial(url, token string) {
	s.connect = func() (*rig.Client, error) { return rig.Dial(url, token, s.client) }
}

// direct is one server with all the tools, which speaks the client's era and transport.
func (s *stage) direct() error {
	server := &rig.Server{Era: s.client, Tools: s.tools}
	if s.front != "http" {
		return s.overStdio(server.Command()...)
	}
	server.Addr = rig.FreeAddr()
	return s.overHTTP(server.Addr, server.Command()...)
}

// configure writes the config, with servers named s0, s1 and so on.
func (s *stage) configure(settings rig.Object) error {
	s.prefix = "s0_"
	servers := rig.Object{}
	for i := range s.servers {
		server := &rig.Server{Era: s.server, Tools: s.tools / s.servers}
		entry := rig.Entry(server.Command())
		if s.httpServer {
			server.Addr = rig.FreeAddr()
			if _, err := s.Listen("tcp", server.Addr, server.Command()...); err != nil {
				return err
			}
			entry = rig.Object{"url": "http://" + server.Addr + "/mcp"}
		}
		servers[fmt.Sprint("s", i)] = entry
	}
	return s.Configure(settings, servers)
}

// throughPlug leaves on all that is on by default, such as the activity log.
func (s *stage) throughPlug() error {
	settings, argv := rig.Object{"max_message_mb": maxMessage >> 20}, []string{s.plug, "-config", s.Config}
	switch s.front {
	case "http":
		addr := rig.FreeAddr()
		settings["transport"], settings["addr"] = "http", addr
		settings["auth"] = rig.Object{"mode": "bearer", "token_env": "BENCH_TOKEN"}
		s.Env = append(s.Env, "BENCH_TOKEN="+token)
		var credential string
		if s.caller == "oidc" {
			settings["auth"], credential = s.startIssuer()
		}
		if err := s.configure(settings); err != nil {
			return err
		}
		if err := s.overHTTP(addr, argv...); err != nil {
			return err
		}
		return s.admit("http://"+addr, credential)
	case "bridge":
		socket := filepath.Join(s.Dir, "plug.sock")
		settings["transport"], settings["socket"] = "unix", socket
		if err := s.configure(settings); err != nil {
			return err
		}
		_, err := s.Listen("unix", socket, argv...)
		return cmp.Or(err, s.overStdio(append(argv, "bridge")...))
	}
	return cmp.Or(s.configure(settings), s.overStdio(argv...))
}

func (s *stage) throughSDK() error {
	self, _ := os.Executable()
	argv := []string{self, "sdk", s.Config, string(s.client)}
	if s.front != "http" {
		return cmp.Or(s.configure(rig.Object{}), s.overStdio(argv...))
	}
	addr := rig.FreeAddr()
	if err := s.configure(rig.Object{"addr": addr}); err != nil {
		return err
	}
	return s.overHTTP(addr, argv...)
}

// throughProxy runs npm's mcp-proxy, which puts one stdio server on HTTP.
func (s *stage) throughProxy() error {
	if s.front != "http" || s.httpServer || s.servers > 1 {
		return errAbsent
	}
	addr := rig.FreeAddr()
	host, port, _ := net.SplitHostPort(addr)
	protocol := map[rig.Era]string{rig.Legacy: "legacy", rig.Modern: "modern"}[s.server]
	argv := strings.Fields("mcp-proxy --server stream --no-eventStore --maxBodySize 0 --host " + host + " --port " + port + " --upstreamProtocol " + protocol + " --")
	return s.overHTTP(addr, append(argv, (&rig.Server{Era: s.server, Tools: s.tools}).Command()...)...)
}
