package clients

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"mcplug/internal/jsonc"
	"mcplug/internal/textfile"
)

// A document is a client's file, as JSON or TOML. Its edits keep every other byte.
type document interface {
	// root is the whole file, and servers the part of it that lists them.
	root() *jsonc.Node
	servers() *jsonc.Node
	// put adds an entry, or makes an existing one equal to the one given.
	put(name string, entry json.RawMessage) error
	// cut removes an entry and returns the text that restore takes.
	cut(name string) (source string, err error)
	restore(name, source string) error
	bytes() []byte
}

func (c Client) parse(name string, data []byte) (doc document, err error) {
	if text := textfile.Decode(data); c.Name == codex {
		doc, err = parseTOML(text)
	} else {
		doc, err = parseJSON(c, text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return doc, nil
}

type jsonDocument struct {
	doc  *jsonc.Doc
	path []string
}

func parseJSON(c Client, text []byte) (*jsonDocument, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	doc, err := jsonc.Parse(text)
	if err != nil {
		return nil, err
	}
	d := &jsonDocument{doc, []string{c.key}}
	// opencode 2 and VS Code's settings.json nest them, unless that is a server's name.
	if nested := doc.Root.Get("mcp", "servers"); (c.Name == opencode || c.Name == vscode) && nested.Is(jsonc.Object) && !isEntry(nested) {
		d.path = []string{"mcp", "servers"}
	} else if c.key == "" {
		d.path = nil
	}
	return d, nil
}

// isEntry tells one server's settings from a map of servers.
func isEntry(n *jsonc.Node) bool {
	return n.Get("command").Is(jsonc.Array) || n.Get("command", "path").Is(jsonc.String) ||
		slices.ContainsFunc([]string{"command", "url", "serverUrl", "httpUrl", "adapter"}, func(key string) bool { return n.Get(key).Is(jsonc.String) })
}

func (d *jsonDocument) root() *jsonc.Node    { return d.doc.Root }
func (d *jsonDocument) servers() *jsonc.Node { return d.doc.Root.Get(d.path...) }
func (d *jsonDocument) bytes() []byte        { return d.doc.Bytes() }

func (d *jsonDocument) put(name string, entry json.RawMessage) error {
	return d.doc.Set(append(slices.Clone(d.path), name), entry)
}

func (d *jsonDocument) cut(name string) (string, error) {
	source := string(d.doc.Source(d.servers().Get(name)))
	return source, d.doc.Delete(append(slices.Clone(d.path), name)...)
}

func (d *jsonDocument) restore(name, source string) error {
	return d.doc.Restore(d.path, name, []byte(source))
}

// texts returns the scalars in a list, and nil if the value is not a list.
func texts(n *jsonc.Node) []string {
	if !n.Is(jsonc.Array) {
		return nil
	}
	list := []string{}
	for _, element := range n.Children {
		list = append(list, element.Scalar())
	}
	return list
}
