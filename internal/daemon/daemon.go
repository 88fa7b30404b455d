// Package daemon puts a gateway together from a config, and runs it as a process.
package daemon

import (
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"mcplug/internal/activity"
	"mcplug/internal/auth"
	"mcplug/internal/build"
	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/gateway"
	"mcplug/internal/glob"
	"mcplug/internal/metrics"
	"mcplug/internal/pin"
	"mcplug/internal/policy"
	"mcplug/internal/policy/dialog"
	"mcplug/internal/seal"
	"mcplug/internal/secret"
	"mcplug/internal/socket"
	"mcplug/internal/state"
	"mcplug/internal/supervisor"
)

// Options say how a gateway is to run.
type Options struct {
	// Endpoint, unless empty, is the only one that is served.
	Endpoint string
	// LogLevel and JSONLogs are for what goes to standard error.
	LogLevel slog.Level
	JSONLogs bool
	// IdleExit, unless zero, ends a socket's gateway after that long with no client.
	IdleExit time.Duration
	// Dialog asks for approvals; nil means the desktop's, if there is one.
	Dialog policy.Dialog
}

// A Daemon is a gateway with all that it needs.
type Daemon struct {
	// Gateway is nil until the servers have been started.
	*gateway.Gateway
	opts     Options
	launch   *config.Config
	store    *state.Store
	key      seal.Key
	redactor *secret.Redactor
	logger   *slog.Logger
	// stopControl waits for the control socket to open, and closes it.
	stopControl func()
	watchers    socket.Users

	reloading sync.Mutex
	// onDisk is the server block as the file last had it, before any flag.
	onDisk config.Server
	mu     sync.Mutex
	info   control.Info
}

// prepare does all that can fail before a server is started.
func prepare(file *config.Config, transport config.Transport, opts Options) (*Daemon, error) {
	cfg, err := file.WithTransport(transport)
	if err != nil {
		return nil, err
	}
	d := &Daemon{opts: opts, launch: cfg, onDisk: file.Server, redactor: new(secret.Redactor), stopControl: func() {}}
	if d.store, err = state.Open(cfg.Path); err != nil {
		return nil, err
	}
	d.redactor.Add(append(cfg.Secrets(), auth.Credentials(d.store)...)...)
	d.logger = newLogger(stderr(d.store), func(text string) string { return config.Hint(cfg.Path, d.redactor.Redact(text)) }, opts.LogLevel, opts.JSONLogs)
	if err := supervisor.CheckCycle(d.store); err != nil {
		return nil, err
	}
	if d.key, err = seal.LoadKey(d.store); err != nil {
		return nil, err
	}
	d.info = control.Info{
		PID: os.Getpid(), Version: build.Version, Started: time.Now(), Config: cfg.Path, ConfigRevision: cfg.Revision,
		Transport: cfg.Server.Transport, Endpoint: opts.Endpoint,
	}
	return d, nil
}

// start starts the servers.
func (d *Daemon) start(servers supervisor.Options) {
	servers.Store, servers.Redactor, servers.Logger = d.store, d.redactor, d.logger
	if servers.Choose == nil {
		servers.Choose = func(cfg *config.Config) []*config.Entry { return cfg.Served(d.opts.Endpoint) }
	}
	ask := d.opts.Dialog
	if ask == nil {
		ask = dialog.Find()
	}
	parts := gateway.Options{
		Supervisor: supervisor.New(servers), Pins: pin.Open(d.store), Key: d.key, Redactor: d.redactor, Logger: d.logger, Pace: newPacer(),
		Gate: policy.NewGate(policy.Options{Remember: d.remember, Dialog: ask, Attended: func() bool { return control.Attended(d.store) }, Logger: d.logger}),
	}
	if log := d.launch.Server.Log; !log.Disabled && !servers.Probe {
		parts.Log = activity.Open(activity.Options{
			Path: d.store.Shared(activity.FileName), Config: d.launch.Path, Retention: log.Retention, MaxMB: log.MaxMB,
			Redactor: d.redactor, Logger: d.logger,
		})
	}
	if kind := d.launch.Server.Transport; kind == config.HTTP || kind == config.Ngrok {
		parts.Metrics = new(metrics.Requests)
	}
	d.Gateway = gateway.Start(d.launch, parts)
}

func (d *Daemon) remember(server string, rules ...glob.Pattern) error {
	return config.AppendAllow(d.launch.Path, server, rules...)
}

// openControl serves the control API. No client waits for that, and the gateway works without it.
func (d *Daemon) openControl() {
	opened := make(chan func(), 1)
	go func() {
		defer close(opened)
		_, _ = control.Find(d.store) // which clears away the sockets of killed gateways
		stop, err := control.Serve(d.store, control.Process{Gateway: d.Gateway, Info: d.Info, Reload: d.Reload, Watchers: &d.watchers})
		if err != nil {
			d.logger.Warn("`plug status` and the console will not see this gateway", "reason", err)
			return
		}
		opened <- stop
	}()
	d.stopControl = func() {
		if stop := <-opened; stop != nil {
			stop()
		}
	}
}

// Info describes the process.
func (d *Daemon) Info() control.Info {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.info
}

func (d *Daemon) note(change func(*control.Info)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change(&d.info)
}

// Close stops the servers, and writes the last of the activity log.
func (d *Daemon) Close() {
	d.Gateway.Close()
	d.stopControl()
	d.Log.Close()
	if lost := d.Log.Lost(); lost > 0 {
		d.logger.Warn(fmt.Sprintf("%d requests are missing from the activity log", lost))
	}
}
