// Package adapter is the seam between the gateway and the MCP servers that
// live in the same binary.
package adapter

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/config"
	"mcplug/internal/policy"
	"mcplug/internal/state"
)

// A Kind is one sort of built-in server. Declaring it costs nothing at start.
type Kind struct {
	// Name is the value of an entry's "adapter" key; Title is for people.
	Name, Title string
	// Schemes are the URL schemes by which `plug add` knows it.
	Schemes  []string
	Settings []Setting
	// Open checks the settings and connects; ctx bounds only that.
	Open func(ctx context.Context, opts Options) (Instance, error)
}

// A Setting describes one key of an entry, so that a form can be made from it.
type Setting struct {
	// Key is a path within the entry, such as "dsn" or "policy.mode".
	Key         string   `json:"key"`
	Label       string   `json:"label"`
	Help        string   `json:"help,omitempty"`
	Placeholder string   `json:"placeholder,omitempty"`
	Choices     []string `json:"choices,omitempty"`
	Number      bool     `json:"number,omitempty"`
	Required    bool     `json:"required,omitempty"`
	Secret      bool     `json:"secret,omitempty"`
}

// Options are an entry's settings with their variables expanded.
type Options struct {
	DSN, SSH string
	Mode     config.Mode
	MaxRows  int
	// Dir is the config's directory, from which relative paths start.
	Dir string
	// Environ is the environment of any program that the adapter runs.
	Environ []string
	Store   *state.Store
}

// An Instance is one configured adapter.
type Instance interface {
	policy.Judge
	// Server returns the MCP server. Its handlers enforce the mode themselves
	// unless [Approved] says otherwise.
	Server() *mcp.Server
	Close() error
}

// approval rides beside a request, in memory, where no client can put it.
var approval = &mcp.RequestExtra{}

// Approved reports whether a rule or the owner lifted the adapter's refusal of this call.
func Approved(req *mcp.CallToolRequest) bool { return req.Extra == approval }
