// Package control is the owner-only API of a running gateway: HTTP on a Unix
// socket of its own, which the commands and the console both use.
package control

import (
	"time"

	"mcplug/internal/config"
	"mcplug/internal/gateway"
	"mcplug/internal/policy"
	"mcplug/internal/supervisor"
)

// Info is what a gateway's process knows of itself.
type Info struct {
	PID       int              `json:"pid"`
	Version   string           `json:"version"`
	Started   time.Time        `json:"started"`
	Config    string           `json:"config"`
	Transport config.Transport `json:"transport"`
	// Endpoint is set if the gateway serves that one alone.
	Endpoint string `json:"endpoint,omitempty"`
	// Command is "call" for a gateway that lasts for one `plug call`.
	Command string `json:"command,omitempty"`
	// Each of these is empty unless it is being served.
	LocalURL  string `json:"local_url,omitempty"`
	PublicURL string `json:"public_url,omitempty"`
	Socket    string `json:"socket,omitempty"`
	// ConfigRevision is that of the config in force. ConfigError says why a later one is not.
	ConfigRevision string `json:"config_revision"`
	ConfigError    string `json:"config_error,omitempty"`
	// NeedsRestart names the server keys that have changed since the launch.
	NeedsRestart []string `json:"needs_restart,omitempty"`
}

// A Status is one running gateway. Its texts hold no secrets, but many come from peers.
type Status struct {
	Info
	Servers []Server       `json:"servers"`
	Clients []gateway.Seen `json:"clients"`
	// Approvals are the calls that wait for the owner.
	Approvals []policy.Question `json:"approvals"`
	// LostRows counts the requests that are missing from the activity log.
	LostRows int64 `json:"lost_rows"`
	// Goroutines would show a leak. A watch leaves it out, since it never stands still.
	Goroutines int `json:"goroutines,omitempty"`
}

// A Server is one enabled entry.
type Server struct {
	supervisor.Status
	// ToolCount is how many of its tools clients see.
	ToolCount int      `json:"tool_count"`
	Warnings  []string `json:"warnings,omitempty"`
}

func servers(g *gateway.Gateway, view *gateway.View) []Server {
	list := make([]Server, len(view.Servers))
	for i, server := range view.Servers {
		list[i] = Server{Status: server.Status(), Warnings: g.Warnings(server.Name)}
	}
	for _, tool := range view.Tools {
		if tool.Hidden == "" {
			list[tool.Source].ToolCount++
		}
	}
	return list
}
