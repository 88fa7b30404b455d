package wire

import (
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The newest revision of each era.
const (
	Modern       = "2026-07-28"
	LatestLegacy = "2025-11-25"
)

// Revisions are those that the gateway speaks, newest first.
var Revisions = []string{Modern, LatestLegacy, "2025-06-18", "2025-03-26", "2024-11-05"}

// IsLegacy reports whether revision is a known one with a handshake.
func IsLegacy(revision string) bool { return slices.Contains(Revisions[1:], revision) }

// The _meta members of the modern era.
const (
	MetaRevision     = mcp.MetaKeyProtocolVersion
	MetaClient       = mcp.MetaKeyClientInfo
	MetaServer       = mcp.MetaKeyServerInfo
	MetaCapabilities = mcp.MetaKeyClientCapabilities
	MetaLogLevel     = mcp.MetaKeyLogLevel //nolint:staticcheck // deprecated, but clients still send it
	MetaSubscription = mcp.MetaKeySubscriptionID
)

// The methods that more than one package names.
const (
	Initialize   = "initialize"
	Initialized  = "notifications/initialized"
	Discover     = "server/discover"
	Ping         = "ping"
	CallTool     = "tools/call"
	GetPrompt    = "prompts/get"
	ReadResource = "resources/read"
	Complete     = "completion/complete"
	SetLevel     = "logging/setLevel"
	Subscribe    = "resources/subscribe"
	Unsubscribe  = "resources/unsubscribe"
	Listen       = "subscriptions/listen"
	Acknowledged = "notifications/subscriptions/acknowledged"
	Updated      = "notifications/resources/updated"
	Cancelled    = "notifications/cancelled"
	Progress     = "notifications/progress"
	Log          = "notifications/message"
	ListRoots    = "roots/list"
	RootsChanged = "notifications/roots/list_changed"
	Sample       = "sampling/createMessage"
	Elicit       = "elicitation/create"
)

// Implementation is how a client or a server names itself.
func Implementation(name, version string) []byte {
	return With("name", Quote(name)).Set("version", Quote(version)).Bytes()
}

// A Kind is one of the things that a server lists.
type Kind int

// The kinds, and how many there are.
const (
	Tools Kind = iota
	Prompts
	Resources
	Templates
	Kinds
)

// A List says how the protocol spells one kind.
type List struct {
	// Method lists the kind, in a result's Member; Key names each item.
	Method, Member, Key string
	// Capability declares it, Changed announces a change, and Filter asks for that.
	Capability, Changed, Filter string
}

// Lists describes each [Kind].
var Lists = [Kinds]List{
	Tools:     {"tools/list", "tools", "name", "tools", "notifications/tools/list_changed", "toolsListChanged"},
	Prompts:   {"prompts/list", "prompts", "name", "prompts", "notifications/prompts/list_changed", "promptsListChanged"},
	Resources: {"resources/list", "resources", "uri", "resources", "notifications/resources/list_changed", "resourcesListChanged"},
	Templates: {"resources/templates/list", "resourceTemplates", "uriTemplate", "resources", "notifications/resources/list_changed", "resourcesListChanged"},
}

// A Level is a log level's rank, from 1 for debug. Zero is no level.
type Level int32

var levels = []string{"", "debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// ParseLevel returns the level of that name, or zero.
func ParseLevel(name string) Level { return Level(max(slices.Index(levels, name), 0)) }

func (l Level) String() string { return levels[l] }
