package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcplug/internal/glob"
	"mcplug/internal/jsonc"
)

// ErrNoSuchName reports a server or endpoint that the file does not have.
var ErrNoSuchName = errors.New("is not in the config")

func entryPath(name string, keys ...string) []string {
	return append([]string{"mcpServers", name}, keys...)
}

// find returns the member of a top-level block, or says what the block does hold.
func (d *Draft) find(block, what, name string) (*jsonc.Node, error) {
	if n := d.doc.Root.Get(block, name); n != nil {
		return n, nil
	}
	var names []string
	for _, n := range d.doc.Root.Get(block).Members() {
		names = append(names, n.Key)
	}
	return nil, fmt.Errorf("the %s %q %w%s", what, name, ErrNoSuchName,
		cmp.Or(Suggest(name, names), fmt.Sprintf("; %s has %q", d.file.Path, names)))
}

func (d *Draft) entry(name string) (*jsonc.Node, error) { return d.find("mcpServers", "server", name) }

// Raw returns an entry as standard JSON, with its variables unexpanded. It
// holds whatever secrets are written out in the file.
func (d *Draft) Raw(name string) (json.RawMessage, error) {
	n, err := d.entry(name)
	if err != nil {
		return nil, err
	}
	return n.JSON(), nil
}

// Add appends a new entry.
func (d *Draft) Add(name string, entry json.RawMessage) error {
	if d.doc.Root.Get(entryPath(name)...) != nil {
		return fmt.Errorf("a server is already named %q; choose another name, or run `plug rm` on it first", name)
	}
	return d.put(entryPath(name), entry)
}

// Replace makes an entry equal to the one given. What stays the same keeps its comments.
func (d *Draft) Replace(name string, entry json.RawMessage) error { return d.Set(name, entry) }

// Set gives one key of an entry a JSON value, as in Set(name, value, "policy", "deny").
func (d *Draft) Set(name string, value json.RawMessage, keys ...string) error {
	if _, err := d.entry(name); err != nil {
		return err
	}
	return d.put(entryPath(name, keys...), value)
}

// put refuses a repeated key, which merging would drop before validation saw it.
func (d *Draft) put(path []string, value json.RawMessage) error {
	parsed, err := jsonc.Parse(value)
	if err != nil {
		return fmt.Errorf("the value for %s is not JSON: %s", strings.Join(path, "."), err.Error())
	}
	if key, found := repeatedKey(parsed.Root); found {
		return fmt.Errorf("the value for %s gives %q twice; merge the two or remove one", strings.Join(path, "."), key)
	}
	return d.doc.Set(path, value)
}

func repeatedKey(n *jsonc.Node) (key string, found bool) {
	for _, m := range n.Members() {
		if n.Get(m.Key) != m && !isComment(m) {
			return m.Key, true
		}
		if key, found := repeatedKey(m); found {
			return key, true
		}
	}
	return "", false
}

// Remove takes an entry out of the file and of each endpoint. An endpoint
// that had no other server keeps an empty list, since no list means all.
func (d *Draft) Remove(name string) error {
	if _, err := d.entry(name); err != nil {
		return err
	}
	for _, endpoint := range d.doc.Root.Get("endpoints").Members() {
		if err := d.doc.Remove([]string{"endpoints", endpoint.Key, "servers"}, isText(name)); err != nil {
			return err
		}
	}
	return d.doc.Delete(entryPath(name)...)
}

func isText(text string) func(*jsonc.Node) bool {
	return func(n *jsonc.Node) bool { return n.Kind == jsonc.String && n.Text == text }
}

// SetEnabled switches an entry on or off.
func (d *Draft) SetEnabled(name string, on bool) error {
	n, err := d.entry(name)
	switch {
	case err != nil:
		return err
	case on:
		return d.doc.Remove(entryPath(name), disables)
	case slices.ContainsFunc(n.Members(), disables):
		return nil
	}
	return d.doc.Set(entryPath(name, "disabled"), []byte("true"))
}

// ToolPattern returns the pattern of a tool filter that matches just that name.
func ToolPattern(tool string) string {
	return strings.ReplaceAll(glob.Literal(tool).String(), "${", `$\{`)
}

// SetTool switches one tool, by the server's own name for it, on or off. It
// changes no other tool, and so fails to switch on one that a wildcard hides.
func (d *Draft) SetTool(name, tool string, on bool) error {
	n, err := d.entry(name)
	if err != nil {
		return err
	}
	pattern := ToolPattern(tool)
	listed := n.Get("includeTools").Is(jsonc.Array)
	drop := []string{"includeTools"}
	if on {
		drop = []string{"excludeTools", "disabledTools"}
	}
	for _, key := range drop {
		if err := d.dropPattern(name, key, pattern); err != nil {
			return err
		}
	}
	n, _ = d.entry(name)
	p := parser{doc: d.doc, config: &Config{}}
	filter := p.entry(value{Node: n}).Tools
	hiding, hidden := filter.Exclude.Find(tool)
	key := "excludeTools"
	switch {
	case filter.Admits(tool) == on:
		return nil
	case on && hidden:
		return fmt.Errorf("the pattern %q hides %q and other tools; change it in the entry's excludeTools", hiding, tool)
	case on:
		key = "includeTools"
	case listed:
		key = "disabledTools" // excludeTools cannot go with includeTools
	}
	return d.doc.Append(entryPath(name, key), jsonc.Quote(pattern))
}

func (d *Draft) dropPattern(name, key, pattern string) error {
	path := entryPath(name, key)
	list := d.doc.Root.Get(path...)
	if !list.Is(jsonc.Array) || !slices.ContainsFunc(list.Children, isText(pattern)) {
		return nil
	}
	if err := d.doc.Remove(path, isText(pattern)); err != nil {
		return err
	}
	if key != "includeTools" && string(d.doc.Source(d.doc.Root.Get(path...))) == "[]" {
		return d.doc.Delete(path...)
	}
	return nil
}

// Allow appends to an entry's policy.allow those rules that it lacks.
func (d *Draft) Allow(name string, rules ...glob.Pattern) error {
	return d.AddRules(name, "allow", rules...)
}

// RemoveRule takes a rule, as it is written, out of an entry's "allow" or "deny" list.
func (d *Draft) RemoveRule(name, list, rule string) error {
	if _, err := d.entry(name); err != nil {
		return err
	}
	return d.doc.Remove(entryPath(name, "policy", list), isText(rule))
}

// AddRules appends to an entry's "allow" or "deny" list those rules that it lacks.
func (d *Draft) AddRules(name, list string, rules ...glob.Pattern) error {
	if _, err := d.entry(name); err != nil {
		return err
	}
	path := entryPath(name, "policy", list)
	for _, rule := range rules {
		if held := d.doc.Root.Get(path...); held != nil && slices.ContainsFunc(held.Children, isText(rule.String())) {
			continue
		}
		if err := d.doc.Append(path, jsonc.Quote(rule.String())); err != nil {
			return err
		}
	}
	return nil
}

// AppendAllow is [Draft.Allow] on the file at path.
func AppendAllow(path, server string, rules ...glob.Pattern) error {
	return Edit(path, "", func(d *Draft) error { return d.Allow(server, rules...) })
}

// RawEndpoint returns a member of endpoints as standard JSON.
func (d *Draft) RawEndpoint(name string) (json.RawMessage, error) {
	n, err := d.find("endpoints", "endpoint", name)
	if err != nil {
		return nil, err
	}
	return n.JSON(), nil
}

// SetEndpoint adds or replaces a member of endpoints.
func (d *Draft) SetEndpoint(name string, endpoint json.RawMessage) error {
	return d.put([]string{"endpoints", name}, endpoint)
}

// RemoveEndpoint takes out a member of endpoints.
func (d *Draft) RemoveEndpoint(name string) error {
	if _, err := d.RawEndpoint(name); err != nil {
		return err
	}
	return d.doc.Delete("endpoints", name)
}
