// Package ssh is the built-in server that runs shell commands on one host.
package ssh

import (
	"context"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/sshconn"
	"mcplug/internal/build"
	"mcplug/internal/config"
)

// maxRunning stays under the ten sessions that sshd allows a connection.
const maxRunning = 8

// Kind is the ssh adapter.
var Kind = adapter.Kind{
	Name:    "ssh",
	Title:   "SSH",
	Schemes: []string{"ssh"},
	Settings: []adapter.Setting{
		{Key: "ssh", Label: "Host", Help: "[user@]host[:port], or an alias from ~/.ssh/config.", Placeholder: "deploy@web1", Required: true},
		{
			Key: "policy.mode", Label: "Mode", Choices: []string{string(config.ReadOnly), string(config.Full)},
			Help: "read-only runs known inspection commands, and full runs any command.",
		},
	},
	Open: open,
}

type instance struct {
	host    *sshconn.Host
	full    bool
	running chan struct{}
}

func open(ctx context.Context, opts adapter.Options) (adapter.Instance, error) {
	host, err := sshconn.New(opts.SSH, opts)
	if err != nil {
		return nil, err
	}
	if _, err := host.Run(ctx, ":", io.Discard); err != nil {
		host.Close()
		return nil, err
	}
	// Whoever can write a file can write ~/.bashrc, so no honest mode lies
	// between inspecting and everything: write is as read-only.
	return &instance{host: host, full: opts.Mode == config.Full, running: make(chan struct{}, maxRunning)}, nil
}

func (s *instance) Close() error { return s.host.Close() }

const (
	inputSchema = `{"type":"object","properties":{` +
		`"command":{"type":"string","description":"Bash, run with no terminal and no input."},` +
		`"working_dir":{"type":"string","description":"Where to run it; the home directory by default."},` +
		`"timeout":{"type":"number","description":"Seconds after which the command is ended: 30 by default, at most 600."}},` +
		`"required":["command"],"additionalProperties":false}`
	outputSchema = `{"type":"object","properties":{` +
		`"exit_status":{"type":"integer","description":"Absent if the command timed out."},` +
		`"stdout":{"type":"string"},"stderr":{"type":"string"},` +
		`"truncated":{"type":"boolean"},"timed_out":{"type":"boolean"},"note":{"type":"string"}},` +
		`"required":["stdout","stderr"]}`

	inspecting = "Policy: only known inspection commands run freely, such as ls, cat, grep, find, ps, df, journalctl, " +
		"systemctl status, git log, docker ps and kubectl get, alone or in pipelines and lists. Anything else, including sudo, " +
		"network clients and redirection to a file, needs the owner's rule or approval. Spell arguments out: a variable or a " +
		"leading * that could expand to an option is not taken for a read."
	anything = "Policy: any command runs, unless the owner's rules forbid it."
)

func (s *instance) Server() *mcp.Server {
	rule := inspecting
	if s.full {
		rule = anything
	}
	server := mcp.NewServer(&mcp.Implementation{Name: Kind.Name, Version: build.Version}, &mcp.ServerOptions{
		Instructions: "Runs Bash commands on one host over SSH. Each call is a new shell: no directory or variable carries over. " + rule,
	})
	server.AddTool(&mcp.Tool{
		Name:         toolName,
		Title:        "Run a command",
		Description:  "Run a shell command on the host, and return its exit status and output. " + rule,
		InputSchema:  jsontext.Value(inputSchema),
		OutputSchema: jsontext.Value(outputSchema),
		// Not read-only in any mode, since a rule or an approval can admit a change.
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(true)},
	}, adapter.Handler(s.run))
	return server
}
