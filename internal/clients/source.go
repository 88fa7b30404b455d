package clients

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcplug/internal/config"
	"mcplug/internal/jsonc"
	"mcplug/internal/textfile"
)

// A Source is the servers of one client or file, in plug's terms.
type Source struct {
	// From is the file's path, or what stands for it.
	From    string
	Client  Client
	Servers []*Server
	// Notes are about the source as a whole.
	Notes []string
}

// A Server is one of a client's entries.
type Server struct {
	Name  string
	Entry config.Spec
	// Skip is why it cannot be imported, and Notes are what is not carried over.
	Skip  string
	Notes []string

	// own are the keys that only plug knows, in an entry that was written for it.
	own []*jsonc.Node
}

// A reader translates the entries of one file.
type reader struct {
	client Client
	// dir holds the file. project is empty for a user's own file.
	dir, project string
	root         *jsonc.Node
}

// ReadClient reads the user's servers, or else those of the given project directory.
func ReadClient(c Client, project string) (*Source, error) {
	path, err := c.File(project)
	if err != nil {
		return nil, err
	}
	r := reader{client: c, dir: filepath.Dir(path)}
	if project != "" {
		r.project, _ = filepath.Abs(project)
	}
	data, err := textfile.Read(path, maxFileMiB)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return nil, err
	}
	source, err := r.read(path, data)
	if err != nil {
		return nil, err
	}
	if c.Name == claudeCode {
		if err := r.claudeProjects(source); err != nil {
			return nil, err
		}
	}
	if missing && len(source.Servers) == 0 {
		return nil, fmt.Errorf("%s has no config at %s; if it is elsewhere, run `plug import FILE`", c.Title, path)
	}
	// A project's file may come from anyone, so it is read only when asked for.
	if here, err := c.File("."); project == "" && err == nil && here != path && exists(here) {
		source.Notes = append(source.Notes, "this directory has "+c.projectFile+" too; add -project to import that")
	}
	return source, nil
}

// ReadFile reads a file of any client, which it knows by the file's name or shape.
func ReadFile(path string) (*Source, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	data, err := textfile.Read(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	r := reader{client: byShape(textfile.Decode(data)), dir: filepath.Dir(path)}
	for _, c := range All() {
		own, _ := c.File("")
		inProject := c.projectFile != "" && strings.HasSuffix(filepath.ToSlash(strings.TrimSuffix(path, "c")), "/"+c.projectFile)
		if path == own || c.Name == claudeDesktop && filepath.Base(path) == filepath.Base(own) {
			r.client = c
		} else if inProject {
			r.client, r.project = c, filepath.Dir(path)
			if strings.Contains(c.projectFile, "/") {
				r.project = filepath.Dir(r.project)
			}
		}
	}
	if filepath.Ext(path) == ".toml" {
		r.client, _ = Find(codex)
	}
	return r.read(path, data)
}

// ReadText reads a pasted config, or just its `"name": {...}` members.
// Relative paths start at the working directory.
func ReadText(data []byte) (*Source, error) {
	text := bytes.TrimSpace(textfile.Decode(data))
	if bytes.HasPrefix(text, []byte("```")) {
		_, text, _ = bytes.Cut(text, []byte("\n"))
		text = bytes.TrimSpace(bytes.TrimSuffix(text, []byte("```")))
	}
	if bytes.HasPrefix(text, []byte(`"`)) {
		text = slices.Concat([]byte("{"), text, []byte("\n}"))
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return (&reader{client: byShape(text), dir: dir}).read("the input", text)
}

// byShape guesses the client from the keys. With no sign of one, the text is
// taken to be in plug's own format, which is most clients' too.
func byShape(text []byte) Client {
	named := func(name string) Client { c, _ := Find(name); return c }
	doc, err := jsonc.Parse(text)
	if err != nil {
		if bytes.Contains(text, []byte("["+tomlServers)) {
			return named(codex)
		}
		return Client{}
	}
	uses := func(servers *jsonc.Node, key string) bool {
		return slices.ContainsFunc(servers.Members(), func(n *jsonc.Node) bool { return n.Get(key) != nil })
	}
	switch root := doc.Root; {
	case uses(root.Get("mcpServers"), "httpUrl"):
		return named(gemini)
	case root.Get("mcpServers") != nil:
		return Client{key: "mcpServers"}
	case root.Get("mcp_servers").Is(jsonc.Array):
		return named(bouncer)
	case root.Get("context_servers") != nil:
		return named(zed)
	case root.Get("servers") != nil, slices.ContainsFunc(root.Get("mcp", "servers").Members(), func(n *jsonc.Node) bool {
		return n.Get("command").Is(jsonc.String)
	}):
		return named(vscode)
	case root.Get("mcp") != nil && !isEntry(root.Get("mcp")):
		return named(opencode)
	}
	return Client{}
}

func (r *reader) read(from string, data []byte) (*Source, error) {
	doc, err := r.client.parse(from, data)
	if err != nil {
		return nil, err
	}
	r.root = doc.root()
	if r.client.key == "" && isEntry(r.root) {
		return nil, fmt.Errorf(`%s is one server with no name; write it as {"NAME": {...}}`, from)
	}
	source := &Source{From: from, Client: r.client, Servers: r.servers(doc.servers())}
	if r.client.Name == "" && r.root.Get("endpoints") != nil {
		source.Notes = append(source.Notes, `"endpoints" is not carried over`)
	}
	return source, r.restrict(source.Servers)
}

func (r *reader) servers(list *jsonc.Node) []*Server {
	if list == nil {
		return nil
	}
	var servers []*Server
	for i, n := range list.Children {
		name := n.Key
		if list.Kind == jsonc.Array {
			if name = n.Get("name").Scalar(); name == "" {
				name = fmt.Sprint("server", i+1)
			}
		}
		switch {
		case n.Kind != jsonc.Object, r.client.key == "" && !isEntry(n):
		case list.Kind == jsonc.Object && list.Get(name) != n:
			servers = append(servers, &Server{Name: name, Skip: "a later entry has the same name, and is the one in use"})
		default:
			servers = append(servers, r.translate(name, n))
		}
	}
	return servers
}

// claudeProjects handles the servers that Claude Code keeps for each project in the user's file.
func (r *reader) claudeProjects(source *Source) error {
	if r.project == "" {
		for _, project := range r.root.Get("projects").Members() {
			if !project.Get("mcpServers").Empty() {
				source.Notes = append(source.Notes, project.Key+" has servers of its own; run `plug import claude-code -project` there")
			}
		}
		return nil
	}
	project, err := r.claudeProject()
	if err != nil {
		return err
	}
	local := r.servers(project.Get("mcpServers"))
	source.Servers = append(slices.DeleteFunc(source.Servers, func(s *Server) bool {
		return project.Get("mcpServers", s.Name) != nil // the private entry wins
	}), local...)
	return r.restrict(local)
}

// claudeProject returns what the user's file says about the project.
func (r *reader) claudeProject() (*jsonc.Node, error) {
	path, err := r.client.File("")
	if err != nil || r.project == "" {
		return nil, err
	}
	user, err := readSettings(path)
	return user.Get("projects", filepath.ToSlash(r.project)), err
}

// readSettings reads a file that may restrict servers, and so must parse if it is there.
func readSettings(path string) (*jsonc.Node, error) {
	file, err := textfile.Take(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	doc, err := Client{}.parse(path, file.Data)
	if err != nil {
		return nil, err
	}
	return doc.root(), nil
}
