// Package preset turns what a person types into a config entry: the name of a
// known server, a URL, a database or a command.
package preset

import (
	"slices"

	"mcplug/internal/config"
)

// A Preset is a well-known server.
type Preset struct {
	Name  string      `json:"name"`
	Title string      `json:"title"`
	About string      `json:"about"`
	Docs  string      `json:"docs"`
	Entry config.Spec `json:"entry"`
	// MaxDirs is how many directories may follow the entry's arguments.
	MaxDirs int `json:"maxDirs,omitempty"`
	// Steps are what is left to do once it is added; NAME stands for the entry's name.
	Steps []string `json:"steps,omitempty"`
}

const (
	signIn    = "sign in with `plug login NAME`"
	reference = "https://github.com/modelcontextprotocol/servers/tree/main/src/"
)

// All returns the presets.
func All() []Preset {
	return []Preset{{
		Name: "linear", Title: "Linear", About: "Issues, projects and comments",
		Docs:  "https://linear.app/docs/mcp",
		Entry: config.Spec{URL: "https://mcp.linear.app/mcp"},
		Steps: []string{signIn},
	}, {
		Name: "sentry", Title: "Sentry", About: "Errors, issues and projects",
		Docs:  "https://docs.sentry.io/ai/mcp/",
		Entry: config.Spec{URL: "https://mcp.sentry.dev/mcp"},
		Steps: []string{signIn},
	}, {
		Name: "slack", Title: "Slack", About: "Search, channels, messages and canvases",
		Docs: "https://docs.slack.dev/ai/slack-mcp-server/",
		Entry: config.Spec{URL: "https://mcp.slack.com/mcp", OAuth: config.OAuth{
			ClientID: "${keyring:slack-client-id}", ClientSecret: "${keyring:slack-client-secret}", CallbackPort: 3118,
		}},
		Steps: []string{
			"Slack needs a pre-registered client: make an internal app at https://api.slack.com/apps, with the redirect URL http://localhost:3118/callback",
			"in the app's settings, turn on Model Context Protocol and add the user token scopes of the tools that you want",
			"store its credentials with `plug secret set slack-client-id` and `plug secret set slack-client-secret`",
			signIn,
		},
	}, {
		Name: "github", Title: "GitHub", About: "Repositories, issues, pull requests and Actions",
		Docs: "https://github.com/github/github-mcp-server",
		Entry: config.Spec{
			URL:     "https://api.githubcopilot.com/mcp/",
			Headers: map[string]string{"Authorization": "Bearer ${keyring:github-token}"},
		},
		Steps: []string{
			"GitHub signs in only pre-registered clients, so make a token at https://github.com/settings/personal-access-tokens",
			"store it with `plug secret set github-token`",
		},
	}, {
		Name: "notion", Title: "Notion", About: "Pages and databases",
		Docs:  "https://developers.notion.com/guides/mcp/overview",
		Entry: config.Spec{URL: "https://mcp.notion.com/mcp"},
		Steps: []string{signIn},
	}, {
		Name: "filesystem", Title: "Filesystem", About: "Read and write files in chosen directories; needs Node",
		Docs:    reference + "filesystem",
		Entry:   config.Spec{Command: "npx", Args: []string{"-y", "@modelcontextprotocol/server-filesystem"}},
		MaxDirs: 100,
	}, {
		Name: "git", Title: "Git", About: "Inspect and change one repository; needs uv",
		Docs:    reference + "git",
		Entry:   config.Spec{Command: "uvx", Args: []string{"mcp-server-git", "--repository"}},
		MaxDirs: 1,
	}, {
		Name: "fetch", Title: "Fetch", About: "Read web pages, those on your own network too; needs uv",
		Docs:  reference + "fetch",
		Entry: config.Spec{Command: "uvx", Args: []string{"mcp-server-fetch"}},
	}}
}

// Names returns the presets' names.
func Names() []string {
	var names []string
	for _, p := range All() {
		names = append(names, p.Name)
	}
	return names
}

// Find returns the preset with that name.
func Find(name string) (Preset, bool) {
	if i := slices.Index(Names(), name); i >= 0 {
		return All()[i], true
	}
	return Preset{}, false
}
