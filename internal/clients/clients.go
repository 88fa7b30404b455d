// Package clients reads and edits the config files of MCP clients: it takes
// their servers into plug's config, and points them at plug.
package clients

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"mcplug/internal/config"
)

// maxFileMiB bounds a client's file. Claude Code keeps history in its own.
const maxFileMiB = 128

// The clients' names.
const (
	claudeDesktop = "claude-desktop"
	claudeCode    = "claude-code"
	cursor        = "cursor"
	vscode        = "vscode"
	codex         = "codex"
	opencode      = "opencode"
	windsurf      = "windsurf"
	gemini        = "gemini"
	zed           = "zed"
	bouncer       = "bouncer"
)

// A Client is a program that keeps its own list of MCP servers.
type Client struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// ImportOnly is set for a gateway, which plug replaces rather than joins.
	ImportOnly bool `json:"importOnly,omitempty"`

	// key holds the servers, and projectFile is the client's file within a project.
	key, projectFile string
	// terminal is set if the client passes a shell's environment to its servers.
	terminal bool
}

// All returns the clients.
func All() []Client {
	return []Client{
		{Name: claudeDesktop, Title: "Claude Desktop", key: "mcpServers"},
		{Name: claudeCode, Title: "Claude Code", key: "mcpServers", projectFile: ".mcp.json", terminal: true},
		{Name: cursor, Title: "Cursor", key: "mcpServers", projectFile: ".cursor/mcp.json"},
		{Name: vscode, Title: "VS Code", key: "servers", projectFile: ".vscode/mcp.json"},
		{Name: codex, Title: "Codex", key: "mcp_servers", projectFile: ".codex/config.toml"},
		{Name: opencode, Title: "opencode", key: "mcp", projectFile: "opencode.json", terminal: true},
		{Name: windsurf, Title: "Windsurf", key: "mcpServers"},
		{Name: gemini, Title: "Gemini CLI", key: "mcpServers", projectFile: ".gemini/settings.json"},
		{Name: zed, Title: "Zed", key: "context_servers", projectFile: ".zed/settings.json"},
		{Name: bouncer, Title: "MCP Bouncer", key: "mcp_servers", ImportOnly: true},
	}
}

// Names returns the clients' names.
func Names() []string {
	var names []string
	for _, c := range All() {
		names = append(names, c.Name)
	}
	return names
}

// Find returns the client with that name.
func Find(name string) (Client, error) {
	for _, c := range All() {
		if c.Name == name {
			return c, nil
		}
	}
	return Client{}, fmt.Errorf("no client is named %q%s", name,
		cmp.Or(config.Suggest(name, Names()), "; choose from "+strings.Join(Names(), ", ")))
}

// File returns the path of the client's file, which need not exist: the
// user's own, or else the one in the given project directory.
func (c Client) File(project string) (string, error) {
	path, err := c.userFile()
	if project != "" {
		if c.projectFile == "" {
			return "", fmt.Errorf("%s has no config for each project; leave out -project", c.Title)
		}
		path, err = filepath.Abs(filepath.Join(project, c.projectFile))
	}
	if c.Name == opencode && exists(path+"c") {
		path += "c"
	}
	return path, err
}

func (c Client) userFile() (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	settings, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	dotConfig := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	var path []string
	switch c.Name {
	case claudeDesktop:
		path = []string{settings, "Claude", "claude_desktop_config.json"}
		if local := os.Getenv("LOCALAPPDATA"); runtime.GOOS == "windows" && local != "" {
			// The MSIX build sees its own copy of the roaming directory.
			if dirs, _ := filepath.Glob(filepath.Join(local, "Packages", "Claude_*", "LocalCache", "Roaming", "Claude")); len(dirs) > 0 {
				path = []string{dirs[0], "claude_desktop_config.json"}
			}
		}
	case claudeCode:
		path = []string{cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"}
	case cursor:
		path = []string{home, ".cursor", "mcp.json"}
	case vscode:
		path = []string{settings, "Code", "User", "mcp.json"}
	case codex:
		path = []string{cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml"}
	case opencode:
		path = []string{dotConfig, "opencode", "opencode.json"}
	case windsurf:
		path = []string{home, ".codeium", "windsurf", "mcp_config.json"}
	case gemini:
		path = []string{home, ".gemini", "settings.json"}
	case zed:
		if runtime.GOOS == "darwin" {
			settings = filepath.Join(home, ".config")
		}
		path = []string{settings, "zed", "settings.json"}
	case bouncer:
		path = []string{settings, "app.mcp.bouncer", "settings.json"}
	}
	return filepath.Abs(filepath.Join(path...))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
