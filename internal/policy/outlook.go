package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcplug/internal/config"
	"mcplug/internal/glob"
)

// A Prospect is what a policy does with a tool's calls.
type Prospect string

// The prospects.
const (
	Runs    Prospect = "runs"
	Asks    Prospect = "asks"
	Refused Prospect = "refused"
	Depends Prospect = "depends" // on the arguments
)

// Outlook says what would become of a call to a tool, before any approval.
func Outlook(p *config.Policy, tool string, readOnlyHint, adapter bool) Prospect {
	p = cmp.Or(p, &noPolicy)
	if _, ok := findFolded(p.Deny, tool); ok {
		return Refused
	}
	if adapter {
		// Even a tool marked read-only takes statements, which may be refused.
		return Depends
	}
	deny := denyByArguments(nil, p.Deny, tool)
	if slices.ContainsFunc(deny, func(rule glob.Pattern) bool { return takesAll(rule.Folded(), glob.Fold(tool)) }) {
		return Refused
	}
	allow := allowByArguments(nil, p.Allow, tool)
	_, named := p.Allow.Find(tool)
	runs := readOnlyHint || !p.ReadOnly || named ||
		slices.ContainsFunc(allow, func(rule glob.Pattern) bool { return takesAll(rule, tool) })
	switch {
	case !runs && len(allow) == 0 && !p.Ask:
		return Refused
	case len(deny) > 0, !runs && len(allow) > 0:
		return Depends
	case runs:
		return Runs
	}
	return Asks
}

// takesAll reports whether a rule such as `tool *` matches whatever the
// arguments: the shortest, and some that only a star can match.
func takesAll(rule glob.Pattern, tool string) bool {
	return rule.Match(tool+" {}") && rule.Match(tool+" {\x00}")
}

// Warnings describes the rules that can match none of a server's tools, given
// by their own names. An adapter's rules are about statements and get none.
func Warnings(p *config.Policy, tools []string, adapter bool) []string {
	if p == nil || adapter {
		return nil
	}
	var warnings []string
	check := func(list string, rules glob.List, applies func(rule glob.List, tool string) bool) {
		for i, rule := range rules {
			if advice := respell(rule); advice != "" {
				warnings = append(warnings, fmt.Sprintf("policy.%s rule %q is not in canonical JSON; %s", list, rule, advice))
				continue
			}
			if slices.ContainsFunc(tools, func(tool string) bool { return applies(rules[i:i+1], tool) }) {
				continue
			}
			advice := "check it against `plug ls`"
			word, _, _ := strings.Cut(rule.String(), " ")
			if slices.ContainsFunc(tools, func(tool string) bool { return strings.HasSuffix(word, "_"+tool) }) {
				advice = "write the tool's name without the server's prefix"
			} else if slices.Contains(tools, word) {
				advice = "after the name and a space, it must cover the whole JSON object of arguments"
			}
			warnings = append(warnings, fmt.Sprintf("policy.%s rule %q matches no tool; %s", list, rule, advice))
		}
	}
	check("deny", p.Deny, func(rule glob.List, tool string) bool {
		_, ok := findFolded(rule, tool)
		return ok || denyByArguments(nil, rule, tool) != nil
	})
	check("allow", p.Allow, func(rule glob.List, tool string) bool {
		return rule[0].Match(tool) || allowByArguments(nil, rule, tool) != nil
	})
	return warnings
}

// respell says how to mend a rule that spells JSON as no canonical call does.
func respell(rule glob.Pattern) string {
	text := rule.String()
	if tool, arguments, ok := strings.Cut(text, " "); ok && !strings.Contains(text, `\`) {
		if call, err := canonicalize(tool, []byte(arguments), false); err == nil && call.text != text {
			return "write " + call.text
		}
	}
	if text = strings.ReplaceAll(text, `\"`, ""); strings.Contains(text, `": `) && !strings.Contains(text, `:": `) {
		return "put no space after a key's colon"
	}
	return ""
}
