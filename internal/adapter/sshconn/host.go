// Package sshconn reaches a host through the system's ssh, so that agents,
// ProxyJump and ProxyCommand work as they do in the user's terminal.
package sshconn

import (
	"context"
	"os"
	"runtime"
	"slices"
	"sync"

	"mcplug/internal/adapter"
)

// A Host is one machine. It logs in at first use, and again whenever the
// connection has died. It is safe for concurrent use.
type Host struct {
	target  target
	environ []string
	dir     string
	// shared is unset where ssh cannot share a connection, so that each use logs in.
	shared bool

	// life ends at Close, and takes every ssh with it.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	// starting orders each start before or after Close.
	starting sync.RWMutex

	mu     sync.Mutex
	master *master
}

// New checks the host's name, and connects to nothing.
func New(host string, opts adapter.Options) (*Host, error) {
	t, err := parseTarget(host)
	if err != nil {
		return nil, err
	}
	environ := opts.Environ
	if environ == nil {
		environ = os.Environ()
	}
	// A jump host's ssh inherits none of our options, so batch mode alone would
	// leave it waiting at a prompt. This answers every prompt with a refusal.
	environ = append(slices.Clip(environ), "SSH_ASKPASS_REQUIRE=force", "SSH_ASKPASS=false")
	h := &Host{target: t, environ: environ, dir: opts.Dir, shared: runtime.GOOS != "windows"}
	h.life, h.end = context.WithCancel(context.Background())
	return h, nil
}

// Close ends every connection and command, and waits for their processes.
func (h *Host) Close() error {
	h.starting.Lock()
	h.end()
	h.starting.Unlock()
	h.running.Wait()
	return nil
}

// args builds ssh's command line. Options given there win over any config file.
func (h *Host) args(options ...string) []string {
	return slices.Concat(options, []string{
		"-T", "-x",
		"-oBatchMode=yes",
		"-oStrictHostKeyChecking=yes",
		"-oNoHostAuthenticationForLocalhost=no",
		"-oConnectTimeout=10",
		"-oServerAliveInterval=3",
		"-oServerAliveCountMax=3",
		"-oControlPersist=no",
		// What an alias does for a person at a terminal is not ours to do.
		"-oClearAllForwardings=yes",
		"-oPermitLocalCommand=no",
		"-oRemoteCommand=none",
		"-oForkAfterAuthentication=no",
		"-oStdinNull=no",
	}, h.target.args())
}

// startClient runs an ssh that uses the master, once that has logged in. The
// user's own master is never used: its host key may be unchecked.
func (h *Host) startClient(ctx context.Context, options []string, command ...string) (*process, error) {
	var m *master
	socket := "none"
	if h.shared {
		var err error
		if m, err = h.login(ctx); err != nil {
			return nil, err
		}
		socket = m.socket
	}
	p, err := h.start(append(h.args(append(options, "-oControlMaster=no", "-S", socket)...), command...), nil)
	if err != nil {
		return nil, err
	}
	p.master = m
	return p, nil
}
