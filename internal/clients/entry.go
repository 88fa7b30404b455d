package clients

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcplug/internal/jsonc"
	"mcplug/internal/secret"
	"mcplug/internal/state"
	"mcplug/internal/textfile"
)

// A Target is the plug that a client is to start.
type Target struct {
	// Executable and Config are absolute. In a client's entry that was written
	// by hand they may not be, and an empty Config is the default one.
	Executable string `json:"executable"`
	Config     string `json:"config"`
	Endpoint   string `json:"endpoint,omitempty"`
	// Shared joins the one shared gateway through `plug bridge`.
	Shared bool              `json:"shared"`
	Env    map[string]string `json:"env,omitempty"`

	// variables are those that its servers need, which Codex passes on only by name.
	variables []string
}

// NewTarget returns this executable, running the config at that absolute path.
func NewTarget(configPath string) (Target, error) {
	self, err := os.Executable()
	if err != nil {
		return Target{}, fmt.Errorf("find plug's own path: %w", err)
	}
	// A package manager's link on PATH outlives the version that it points to.
	if linked, err := exec.LookPath("plug"); err == nil && sameFile(linked, self) {
		self = linked
	}
	t := Target{Executable: self, Config: configPath}
	// A client passes few variables on, and without these plug would not find its state.
	for _, name := range []string{state.DirEnv, "XDG_STATE_HOME", secret.KeyringEnv} {
		value := os.Getenv(name)
		if value != "" && name == state.DirEnv {
			value, _ = filepath.Abs(value)
		}
		if value != "" {
			set(&t.Env, name, value)
		}
	}
	return t, nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// EntryName is the name of plug's entry in a client's file.
func EntryName(endpoint string) string {
	if endpoint == "" {
		return "plug"
	}
	return "plug-" + notInToolName().ReplaceAllString(endpoint, "_")
}

func (t Target) args() []string {
	args := []string{"-transport", "stdio"}
	if t.Shared {
		args = []string{"bridge"}
	}
	if t.Endpoint != "" {
		args = append(args, "-endpoint", t.Endpoint)
	}
	return append(args, "-config", t.Config)
}

func isPlug(command string) bool {
	name := strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:])
	self, _ := os.Executable()
	return name == "plug" || name == "plug.exe" || filepath.IsAbs(command) && sameFile(command, self)
}

// A clientEntry has every key that plug writes for any client.
type clientEntry struct {
	Type string `json:"type,omitempty"`
	// Command is a string, or for opencode a list with the arguments.
	Command     json.RawMessage   `json:"command,omitempty"`
	Args        []string          `json:"args,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
	EnvVars     []string          `json:"env_vars,omitempty"`
	// Codex otherwise gives up after ten seconds.
	StartupSeconds int `json:"startup_timeout_sec,omitempty"`

	URL         string            `json:"url,omitempty"`
	ServerURL   string            `json:"serverUrl,omitempty"`
	HTTPURL     string            `json:"httpUrl,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
	HTTPHeaders map[string]string `json:"http_headers,omitempty"`
}

func (c Client) stdioEntry(t Target) json.RawMessage {
	e := clientEntry{Command: jsonc.Quote(t.Executable), Args: t.args(), Env: t.Env}
	switch c.Name {
	case claudeCode, vscode:
		e.Type = "stdio"
	case codex:
		e.StartupSeconds, e.EnvVars = 60, t.variables
	case opencode:
		e = clientEntry{Type: "local", Environment: t.Env}
		e.Command, _ = json.Marshal(slices.Insert(t.args(), 0, t.Executable))
	}
	data, _ := json.Marshal(e) // strings, lists and maps of them always encode
	return data
}

// Snippet returns a whole file for the client that starts plug over stdio.
func (c Client) Snippet(t Target) (string, error) {
	return c.snippet(EntryName(t.Endpoint), c.stdioEntry(t))
}

// ErrStdioOnly reports a client whose file cannot hold a URL.
var ErrStdioOnly = errors.New("takes only commands in its file; use the stdio form, or add the URL as a connector in its settings")

// URLSnippet returns a whole file for the client that reaches plug at a URL,
// with a bearer token unless that is empty.
func (c Client) URLSnippet(endpoint, url, token string) (string, error) {
	e := clientEntry{URL: url}
	if token != "" {
		e.Headers = map[string]string{"Authorization": "Bearer " + token}
	}
	switch c.Name {
	case claudeDesktop:
		return "", fmt.Errorf("%s %w", c.Title, ErrStdioOnly)
	case claudeCode, vscode:
		e.Type = "http"
	case opencode:
		e.Type = "remote"
	case codex:
		e.Headers, e.HTTPHeaders = nil, e.Headers
	case windsurf:
		e.URL, e.ServerURL = "", url
	case gemini:
		e.URL, e.HTTPURL = "", url
	}
	data, _ := json.Marshal(e)
	return c.snippet(EntryName(endpoint), data)
}

func (c Client) snippet(name string, entry json.RawMessage) (string, error) {
	if err := c.installable(); err != nil {
		return "", err
	}
	doc, err := c.parse(c.Title, nil)
	if err == nil {
		err = doc.put(name, entry)
	}
	if err != nil {
		return "", err
	}
	return string(doc.bytes()), nil
}

func (c Client) installable() error {
	if c.ImportOnly {
		return fmt.Errorf("%s is a gateway and not a client; run `plug import %s` to take over its servers", c.Title, c.Name)
	}
	return nil
}

// An Installed is an entry of a client's that starts plug.
type Installed struct {
	Entry string `json:"entry"`
	Target
}

// A Status is how one client stands with plug.
type Status struct {
	Client
	File   string `json:"file"`
	Exists bool   `json:"exists"`
	// Servers names the client's other entries.
	Servers   []string    `json:"servers,omitempty"`
	Installed []Installed `json:"installed,omitempty"`
	// Error is why the file could not be read.
	Error string `json:"error,omitempty"`
}

// Survey reads each client's own file.
func Survey() []Status {
	var all []Status
	for _, c := range All() {
		s := Status{Client: c}
		if err := s.read(); err != nil {
			s.Error = err.Error()
		}
		all = append(all, s)
	}
	return all
}

func (s *Status) read() (err error) {
	if s.File, err = s.Client.File(""); err != nil {
		return err
	}
	file, err := textfile.Take(s.File, maxFileMiB)
	if err != nil {
		return err
	}
	s.Exists = file.Exists
	doc, err := s.parse(s.File, file.Data)
	if err != nil {
		return err
	}
	s.Installed = installed(doc)
	for _, server := range (&reader{client: s.Client}).servers(doc.servers()) {
		if !isPlug(server.Entry.Command) {
			s.Servers = append(s.Servers, server.Name)
		}
	}
	return nil
}

func installed(doc document) []Installed {
	var found []Installed
	for _, s := range (&reader{client: Client{key: "mcpServers"}}).servers(doc.servers()) {
		if e := s.Entry; isPlug(e.Command) {
			found = append(found, Installed{s.Name, Target{
				Executable: e.Command, Config: flagValue(e.Args, "config"), Endpoint: flagValue(e.Args, "endpoint"),
				Shared: slices.Contains(e.Args, "bridge"), Env: e.Env,
			}})
		}
	}
	return found
}

func flagValue(args []string, flag string) string {
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if name != "-"+flag && name != "--"+flag {
			continue
		}
		if !joined && i+1 < len(args) {
			return args[i+1]
		}
		return value
	}
	return ""
}
