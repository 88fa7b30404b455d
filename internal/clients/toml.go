package clients

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"mcplug/internal/jsonc"
)

const tomlServers = "mcp_servers"

// A tomlDocument is Codex's file. It is edited by whole lines, and parsed
// again after each edit.
type tomlDocument struct {
	text   []byte
	values *jsonc.Node
}

func parseTOML(text []byte) (*tomlDocument, error) {
	var file struct {
		Servers map[string]map[string]any `toml:"mcp_servers" json:"mcp_servers"`
	}
	if err := toml.Unmarshal(text, &file); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := syntax.Position()
			return nil, &jsonc.SyntaxError{Line: line, Column: column, Message: strings.TrimPrefix(err.Error(), "toml: ")}
		}
		return nil, err
	}
	data, err := json.Marshal(file)
	if err != nil {
		return nil, err
	}
	doc, err := jsonc.Parse(data)
	if err != nil {
		return nil, err
	}
	return &tomlDocument{text, doc.Root}, nil
}

func (d *tomlDocument) root() *jsonc.Node    { return d.values }
func (d *tomlDocument) servers() *jsonc.Node { return d.values.Get(tomlServers) }
func (d *tomlDocument) bytes() []byte        { return d.text }

func (d *tomlDocument) reparse(text []byte) error {
	next, err := parseTOML(text)
	if err != nil {
		return fmt.Errorf("its servers are not [%s.NAME] tables, so plug cannot edit it; change it by hand", tomlServers)
	}
	*d = *next
	return nil
}

func (d *tomlDocument) put(name string, entry json.RawMessage) error {
	doc, err := jsonc.Parse(entry)
	if err != nil {
		return err
	}
	if old := d.servers().Get(name); old != nil {
		if bytes.Equal(old.JSON(), doc.Root.JSON()) {
			return nil
		}
		if _, err := d.cut(name); err != nil {
			return err
		}
	}
	return d.restore(name, d.table(name, doc.Root))
}

func (d *tomlDocument) restore(_, source string) error {
	text := slices.Clone(d.text)
	for blank := []byte("\n" + d.newline()); len(text) > 0 && !bytes.HasSuffix(text, blank); {
		text = append(text, d.newline()...)
	}
	return d.reparse(append(text, source...))
}

func (d *tomlDocument) newline() string {
	if bytes.Contains(d.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func (d *tomlDocument) cut(name string) (string, error) {
	entry := d.servers().Get(name)
	var kept, source []byte
	var underHeader, loose bool
	var comments []byte
	from := 0
	for _, s := range d.statements() {
		if len(s.key) < 2 || s.key[0] != tomlServers || s.key[1] != name {
			underHeader = false
			continue
		}
		if between := d.text[from:s.start]; underHeader {
			source = append(source, between...) // its own comments and blank lines
		} else if kept = append(kept, between...); bytes.HasSuffix(kept, []byte("\n"+d.newline())) {
			kept = kept[:len(kept)-len(d.newline())]
		}
		underHeader = underHeader || s.header
		loose = loose || !underHeader
		if s.comment != "" {
			comments = append(comments, s.comment+d.newline()...)
		}
		source, from = append(source, d.text[s.start:s.end]...), s.end
	}
	if loose {
		// Dotted keys and inline tables mean something else under another header.
		source = slices.Concat(comments, []byte(d.table(name, entry)))
	}
	if err := d.reparse(append(kept, d.text[from:]...)); err != nil {
		return "", err
	}
	if d.servers().Get(name) != nil {
		return "", fmt.Errorf("%q is inside an inline table, so plug cannot edit it; change it by hand", name)
	}
	return string(source), nil
}

// A statement is the whole lines of one table header or key and value.
type statement struct {
	// key is whole, from the top of the file.
	key        []string
	header     bool
	comment    string
	start, end int
}

func (d *tomlDocument) statements() []statement {
	p := unstable.Parser{KeepComments: true}
	p.Reset(d.text)
	var all []statement
	var table []string
	for p.NextExpression() {
		e := p.Expression()
		s := statement{header: e.Kind == unstable.Table || e.Kind == unstable.ArrayTable}
		if comment := e.Next(); comment != nil {
			s.comment = strings.TrimSpace(string(comment.Data))
		}
		offset := e.Raw.Offset
		if e.Kind != unstable.Comment {
			for parts := e.Key(); parts.Next(); {
				s.key, offset = append(s.key, string(parts.Node().Data)), parts.Node().Raw.Offset
			}
			if s.header {
				table = s.key
			} else {
				s.key = slices.Concat(table, s.key)
			}
		}
		s.start = bytes.LastIndexByte(d.text[:offset], '\n') + 1
		all = append(all, s)
	}
	next := len(d.text)
	for i := len(all) - 1; i >= 0; i-- {
		end := len(bytes.TrimRight(d.text[:next], " \t\r\n"))
		if rest := bytes.IndexByte(d.text[end:next], '\n'); rest >= 0 {
			next = end + rest + 1
		}
		all[i].end, next = next, all[i].start
	}
	return slices.DeleteFunc(all, func(s statement) bool { return s.key == nil })
}

func (d *tomlDocument) table(name string, entry *jsonc.Node) string {
	lines := []string{"[" + tomlServers + "." + tomlKey(name) + "]"}
	for _, m := range entry.Members() {
		lines = append(lines, tomlKey(m.Key)+" = "+tomlValue(m))
	}
	return strings.Join(lines, d.newline()) + d.newline()
}

func tomlKey(key string) string {
	if key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == "" {
		return key
	}
	return string(jsonc.Quote(key))
}

// tomlValue relies on JSON's scalars being TOML's too.
func tomlValue(n *jsonc.Node) string {
	var parts []string
	for _, child := range n.Children {
		if n.Kind == jsonc.Object {
			parts = append(parts, tomlKey(child.Key)+" = "+tomlValue(child))
		} else {
			parts = append(parts, tomlValue(child))
		}
	}
	switch n.Kind {
	case jsonc.Object:
		return "{ " + strings.Join(parts, ", ") + " }"
	case jsonc.Array:
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return string(n.JSON())
}
