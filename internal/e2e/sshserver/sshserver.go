// Package sshserver gives a test a real sshd on loopback, and an ssh that
// knows only that server.
//
// ssh finds its config through the password database and ignores $HOME, so the
// test's PATH gets a wrapper that names another config. Neither side reads or
// writes the real home.
package sshserver

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// The aliases in the config.
const (
	// Direct reaches the server in one hop.
	Direct = "direct"
	// Proxied reaches it through a ProxyCommand, and Jumped through ProxyJump.
	Proxied = "proxied"
	Jumped  = "jumped"
	// Stranger has no known host key, and a config that says not to mind.
	Stranger = "stranger"
	// Keyless offers a key that the server does not accept.
	Keyless = "keyless"
)

const serverConfig = `HostKey "{dir}/host"
AuthorizedKeysFile "{dir}/user.pub"
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
PermitOpen 127.0.0.1:* localhost:* [::1]:*
LogLevel DEBUG1
SetEnv "HOME={dir}/home"
ForceCommand cd && eval "$SSH_ORIGINAL_COMMAND"
`

const clientConfig = `Host proxied
  ProxyCommand ssh -W %h:%p direct
Host jumped
  ProxyJump direct
Host stranger
  UserKnownHostsFile /dev/null
  StrictHostKeyChecking no
  NoHostAuthenticationForLocalhost yes
Host keyless
  IdentityFile "{dir}/host"
Host * !keyless
  IdentityFile "{dir}/user"
Host *
  HostName 127.0.0.1
  Port {port}
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile "{dir}/known_hosts"
  GlobalKnownHostsFile /dev/null
  UpdateHostKeys no
  KexAlgorithms curve25519-sha256
`

// A Server runs one sshd for each connection, as inetd would, and carries the
// bytes itself so that it can play a failing network.
type Server struct {
	// Home is where remote commands start.
	Home string
	// Bin holds the ssh wrapper; [Server.Environ] puts it first on PATH.
	Bin string

	dir     string
	running sync.WaitGroup

	mu    sync.Mutex
	links []*link
}

// A link is one client's connection.
type link struct {
	net.Conn
	server *Server
	frozen bool
}

// Start returns a server that stops when the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("start sshd: %v", err)
		}
	}
	ssh, err := exec.LookPath("ssh")
	must(err)
	if os.Geteuid() == 0 {
		must(os.MkdirAll("/run/sshd", 0o755)) // root's sshd confines itself there
	}
	dir := t.TempDir()
	s := &Server{dir: dir, Home: filepath.Join(dir, "home"), Bin: filepath.Join(dir, "bin")}
	must(os.Mkdir(s.Home, 0o700))
	must(os.Mkdir(s.Bin, 0o700))
	for _, key := range []string{"host", "user"} {
		must(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key)).Run())
	}
	hostKey, err := os.ReadFile(filepath.Join(dir, "host.pub"))
	must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	t.Cleanup(func() {
		listener.Close()
		s.Cut()
		s.running.Wait()
	})
	fill := strings.NewReplacer("{dir}", dir, "{port}", fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	for name, text := range map[string]string{
		"sshd_config": serverConfig,
		"ssh_config":  clientConfig,
		"known_hosts": "[127.0.0.1]:{port} " + string(hostKey),
		"bin/ssh":     "#!/bin/sh\nexec '" + ssh + "' -F '{dir}/ssh_config' \"$@\"\n",
	} {
		must(os.WriteFile(filepath.Join(dir, name), []byte(fill.Replace(text)), 0o700))
	}
	s.running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			if err := s.serve(conn); err != nil {
				t.Errorf("run sshd: %v", err)
			}
		}
	})
	return s
}

// Path is the variable that puts the wrapper first on PATH.
func (s *Server) Path() string {
	return "PATH=" + s.Bin + string(os.PathListSeparator) + os.Getenv("PATH")
}

// Environ is the test's environment with [Server.Path].
func (s *Server) Environ() []string {
	env := []string{s.Path()}
	for _, v := range os.Environ() {
		if !strings.HasPrefix(v, "PATH=") {
			env = append(env, v)
		}
	}
	return env
}

// Cut drops every open connection. New ones are served.
func (s *Server) Cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.links {
		l.Close()
	}
}

// Freeze makes every open connection lose its bytes without closing, as after
// a laptop's sleep. New ones are served.
func (s *Server) Freeze() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.links {
		l.frozen = true
	}
}

// Connections counts those accepted so far. A proxied login takes two.
func (s *Server) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.links)
}

// Log is sshd's debug log, which names the target of each tunnel.
func (s *Server) Log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log")) // there is none before the first connection
	return string(text)
}

func (s *Server) serve(conn net.Conn) error {
	l := &link{Conn: conn, server: s}
	s.mu.Lock()
	s.links = append(s.links, l)
	s.mu.Unlock()
	sshd := exec.Command("/usr/sbin/sshd", "-i", "-f", filepath.Join(s.dir, "sshd_config"), "-E", filepath.Join(s.dir, "log"))
	in, err := sshd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := sshd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := sshd.Start(); err != nil {
		conn.Close()
		return err
	}
	s.running.Go(func() {
		l.carry(in, conn)
		in.Close()
	})
	s.running.Go(func() {
		l.carry(conn, out)
		conn.Close()
		out.Close()
		_ = sshd.Wait() // it exits with 255 whenever its client leaves
	})
	return nil
}

func (l *link) carry(to io.Writer, from io.Reader) {
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		l.server.mu.Lock()
		frozen := l.frozen
		l.server.mu.Unlock()
		if n > 0 && !frozen {
			_, err = to.Write(buf[:n])
		}
		if err != nil {
			return
		}
	}
}
