package console

import (
	"errors"
	"fmt"
	"strconv"

	"mcplug/internal/config"
	"mcplug/internal/glob"
	"mcplug/internal/jsonc"
)

// A ruleList is a server's "allow" or "deny".
type ruleList struct {
	Server, Key string
	Rules       glob.List
}

func (v *visit) ruleList() (string, error) {
	list := v.FormValue("list")
	if list != "allow" && list != "deny" {
		return "", fmt.Errorf("there is no list named %q", list)
	}
	return list, nil
}

func parsePattern(field, text string) (glob.Pattern, error) {
	pattern, err := glob.Parse(text)
	if err != nil {
		err = fieldError{field, err}
	}
	return pattern, err
}

func (c *Console) addRule(v *visit) (reply, error) {
	list, err := v.ruleList()
	if err != nil {
		return reply{}, err
	}
	rule, err := parsePattern("rule", v.text("rule"))
	if err != nil {
		return reply{}, err
	}
	return reply{}, c.edit(v, func(d *config.Draft) error { return d.AddRules(v.FormValue("name"), list, rule) })
}

func (c *Console) removeRule(v *visit) (reply, error) {
	list, err := v.ruleList()
	if err != nil {
		return reply{}, err
	}
	return reply{}, c.edit(v, func(d *config.Draft) error { return d.RemoveRule(v.FormValue("name"), list, v.FormValue("rule")) })
}

// savePolicy writes only the keys that the form changes.
func (c *Console) savePolicy(v *visit) (reply, error) {
	entry, err := v.entry()
	if err != nil {
		return reply{}, err
	}
	type change struct{ key, was, now string }
	flag := func(key string, was bool) change {
		return change{key, strconv.FormatBool(was), strconv.FormatBool(v.on(key))}
	}
	p := entry.Policy
	changes := []change{flag("ask", p.Ask)}
	if entry.Launch.Adapter == "" {
		changes = append(changes, flag("readOnly", p.ReadOnly), flag("pin", p.Pin))
	} else {
		changes = append(changes, change{"mode", string(jsonc.Quote(string(p.Mode))), string(jsonc.Quote(v.FormValue("mode")))})
	}
	return reply{Notice: "Saved the policy."}, c.edit(v, func(d *config.Draft) (err error) {
		for _, c := range changes {
			if c.now != c.was {
				err = errors.Join(err, d.Set(entry.Name, []byte(c.now), "policy", c.key))
			}
		}
		return err
	})
}
