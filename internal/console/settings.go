package console

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/jsonc"
	"mcplug/internal/secret"
)

// hiddenMark starts what the page shows in place of a secret that is written in the file.
const hiddenMark = "[hidden: "

// A settingsView is an entry to edit.
type settingsView struct {
	JSON, Revision string
	Hides          bool
}

func settingsOf(v *visit, name string) (settingsView, error) {
	d, err := config.ReadDraft(v.Config.Path)
	if err != nil {
		return settingsView{}, err
	}
	entry, hidden, err := hideSecrets(d, name)
	if err != nil {
		return settingsView{}, err
	}
	return settingsView{indented(string(entry.JSON())), d.Revision(), len(hidden) > 0}, nil
}

func holdsAny(text string, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(text, s) })
}

// reference matches a value that only names where its secret is kept.
var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w+ )?\$\{(\w+:)?[^-}][^:}]*\}$`) })

var fallback = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[\w:]+:-([^}]*)\}`) })

// secretInFallback reports whether a value holds a credential once its ${NAME:-fallback} are filled in.
func secretInFallback(text string) bool {
	return len(config.Launch{URL: fallback().ReplaceAllString(text, "$1")}.WrittenSecrets()) > 0
}

// hideSecrets returns an entry with a mark in place of each value that holds a secret, and the values by their marks.
func hideSecrets(d *config.Draft, name string) (*jsonc.Node, map[string]jsonc.Node, error) {
	raw, err := d.Raw(name)
	if err != nil {
		return nil, nil, err
	}
	cfg, err := d.Config()
	if err != nil {
		return nil, nil, err
	}
	doc, err := jsonc.Parse(raw)
	if err != nil {
		return nil, nil, err
	}
	secrets, hidden := cfg.Entry(name).Launch.WrittenSecrets(), map[string]jsonc.Node{}
	eachValue(doc.Root, "", func(n *jsonc.Node, path string) {
		named := secret.LooksSecret(n.Key) && n.Text != "" && !reference().MatchString(n.Text)
		if path != "adapter" && (n.Kind == jsonc.Number && named ||
			n.Kind == jsonc.String && (named || holdsAny(n.Text, secrets) || secretInFallback(n.Text))) {
			mark := hiddenMark + path + "]"
			hidden[mark], n.Kind, n.Text = *n, jsonc.String, mark
		}
	})
	return doc.Root, hidden, nil
}

func eachValue(n *jsonc.Node, path string, visit func(n *jsonc.Node, path string)) {
	visit(n, path)
	for i, child := range n.Children {
		if n.Kind == jsonc.Array {
			eachValue(child, fmt.Sprintf("%s.%d", path, i), visit)
		} else {
			eachValue(child, strings.TrimPrefix(path+"."+child.Key, "."), visit)
		}
	}
}

func (c *Console) saveServer(v *visit) (reply, error) {
	name := v.FormValue("name")
	edited, err := jsonc.Parse([]byte(v.FormValue("entry")))
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		return reply{}, fieldError{"entry", fmt.Errorf("line %d, column %d: %s", syntax.Line, syntax.Column, syntax.Message)}
	}
	return reply{Notice: "Saved " + name + "."}, c.edit(v, func(d *config.Draft) error {
		_, hidden, err := hideSecrets(d, name)
		eachValue(edited.Root, "", func(n *jsonc.Node, path string) {
			if value, ok := hidden[n.Text]; ok {
				n.Kind, n.Text = value.Kind, value.Text
			} else if strings.Contains(n.Text, hiddenMark) && err == nil {
				err = fieldError{"entry", fmt.Errorf("`%s`: leave a hidden value just as it is, or replace the whole of it", path)}
			}
		})
		if err != nil {
			return err
		}
		return d.Replace(name, edited.Root.JSON())
	})
}

// A keyringValue is a ${keyring:NAME} of an entry. Its value never goes to the page.
type keyringValue struct {
	Name   string
	Stored bool
}

var keyringVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{keyring:([^}]+)\}`) })

func (c *Console) keyringValues(entry *config.Entry) (values []keyringValue) {
	found := keyringVariable().FindAllStringSubmatch(fmt.Sprint(entry.Launch), -1)
	if found == nil {
		return nil
	}
	items, _ := c.vault.List() // storing one says what is wrong
	for _, match := range found {
		value := keyringValue{match[1], slices.ContainsFunc(items, func(item secret.Item) bool { return item.Name == match[1] })}
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

func (c *Console) storeSecret(v *visit) (reply, error) {
	place, err := c.vault.Set(v.FormValue("secret"), v.text("value"))
	if err != nil {
		return reply{}, err
	}
	_ = v.tell(func(g control.Client) error { return g.Restart(v.Context(), v.FormValue("name")) }) // it may be off
	done := reply{Notice: "Stored " + v.FormValue("secret") + "."}
	if place == secret.File {
		done.Notes = []string{c.vault.FileNotice()}
	}
	return done, nil
}
