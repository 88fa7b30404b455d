// Package config turns a config file into a validated value, expands its
// variables, and edits it without losing its comments.
package config

import (
	"time"

	"mcplug/internal/glob"
)

// A Config is a validated file with its defaults filled in. It is never
// changed after loading.
type Config struct {
	// Path is absolute. The file does not exist if Embedded is set.
	Path     string
	Embedded bool
	// Revision names the bytes that were read; see [Edit].
	Revision string
	Server   Server
	// Entries are in the file's order. Disabled ones hold only Name, Disabled,
	// Description and whatever else could be read.
	Entries   []*Entry
	Endpoints []*Endpoint
	Warnings  []Problem
}

// A Problem is one thing wrong with a file, and where.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Key     string `json:"key"`
	Message string `json:"message"`
}

// A Transport is a way for clients to reach the gateway.
type Transport string

// The transports.
const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http"
	Ngrok Transport = "http_ngrok"
	Unix  Transport = "unix"
)

// Server is the gateway's own settings.
type Server struct {
	Name, Version string
	Transport     Transport
	Addr, Path    string
	// Socket is empty for the default one in the state directory.
	Socket              string
	NgrokURL, PublicURL string
	Auth                Auth
	MaxToolName         int
	// MaxMessage and MaxStdioResult are in bytes. The second is lower unless
	// the file sets the limit.
	MaxMessage, MaxStdioResult int
	Log                        Log
}

// An AuthMode is how HTTP clients prove who they are.
type AuthMode string

// The auth modes. AuthAuto is the absence of an auth block: open on loopback,
// and bearer with a generated token anywhere else.
const (
	AuthAuto   AuthMode = ""
	AuthNone   AuthMode = "none"
	AuthBearer AuthMode = "bearer"
	AuthOIDC   AuthMode = "oidc"
)

// Auth is the server.auth block.
type Auth struct {
	Mode AuthMode
	// TokenEnv is empty for a generated token.
	TokenEnv                       string
	Issuer, Audience, JWKSURL      string
	AllowedEmails, AllowedSubjects []string
}

// Log is the server.log block.
type Log struct {
	Retention time.Duration
	MaxMB     int
	Bodies    bool
	Disabled  bool
}

// A Protocol is the era in which to speak to a server.
type Protocol string

// The protocol choices.
const (
	Auto   Protocol = "auto"
	Legacy Protocol = "legacy"
	Modern Protocol = "modern"
)

// An Entry is one of mcpServers.
type Entry struct {
	// Name is the entry's key, as written.
	Name, Description string
	// Prefix goes in front of tool and prompt names, with an underscore between;
	// empty means none.
	Prefix             string
	Disabled, Optional bool
	// Launch still holds its variables; see [Config.Resolve].
	Launch Launch
	// Tools filters by the server's own names.
	Tools                     glob.Filter
	StartTimeout, CallTimeout time.Duration
	Lazy, Isolate             bool
	// IdleTimeout is zero for a server that never stops.
	IdleTimeout time.Duration
	// LogArguments and LogResults say which bodies the activity log keeps.
	LogArguments, LogResults bool
	Policy                   Policy
}

// Launch is the part of an entry that decides which server runs and how, so
// that changing any of it takes a restart. Exactly one of Command, URL and
// Adapter is set.
type Launch struct {
	Command      string
	Args         []string
	Env          map[string]string
	EnvFile, Cwd string

	URL     string
	Headers map[string]string
	OAuth   OAuth
	// SSE skips the attempt at streamable HTTP.
	SSE bool

	Adapter, DSN, SSH string

	Protocol Protocol
	// Roots are directories; ClientRoots relays the caller's instead.
	Roots       []string
	ClientRoots bool
}

// OAuth is an entry's pre-registered client. The zero value registers one at sign-in.
type OAuth struct {
	ClientID     string   `json:"clientId,omitempty"`
	ClientSecret string   `json:"clientSecret,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
	CallbackPort int      `json:"callbackPort,omitempty"`
}

// A Resolved is a [Launch] with its variables expanded and its paths absolute.
type Resolved struct {
	Launch
	// Environ is a child's whole environment, as NAME=value.
	Environ []string
	// Secrets are the values that must never be logged or shown.
	Secrets []string
}

// A Mode is how much an adapter may change.
type Mode string

// The adapter modes.
const (
	ReadOnly Mode = "read-only"
	Write    Mode = "write"
	Full     Mode = "full"
)

// Policy is an entry's policy block.
type Policy struct {
	ReadOnly    bool
	Allow, Deny glob.List
	Ask, Pin    bool
	// Mode and MaxRows apply to adapters.
	Mode    Mode
	MaxRows int
}

// An Endpoint is a named part of the gateway.
type Endpoint struct {
	Name string
	// Servers are entry names; nil means all of them.
	Servers []string
	// Tools filters by exposed names, which have their prefixes.
	Tools            glob.Filter
	ReadOnly, Search bool
}
