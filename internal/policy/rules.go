package policy

import (
	"errors"
	"strings"

	"mcplug/internal/config"
	"mcplug/internal/glob"
)

const (
	// maxWork bounds the matching of one call, in bytes of text times rules.
	maxWork = 1 << 30
	// matchWork is what trying a rule costs, in bytes, however short the text.
	matchWork = 32
	// slowWeight is the cost of a rule that may have to be retried at every
	// character. Telling which rules those are pays only past weighedText bytes.
	slowWeight, weighedText = 8, 1 << 10
)

var errTooMuchWork = errors.New("they are too large to match against this many rules")

// A reading is one call's arguments, canonicalized at most once.
type reading struct {
	tool      string
	arguments []byte
	call      canonical
	work      int64
}

func (r *reading) read() (err error) {
	if len(r.arguments) == 0 {
		r.arguments = []byte("{}")
	}
	if r.call.text == "" {
		r.call, err = canonicalize(r.tool, r.arguments, false)
	}
	return err
}

// spend accounts for matching some texts against some rules, before it is done.
func (r *reading) spend(rules glob.List, texts, bytes int) error {
	weight := len(rules)
	if bytes > weighedText {
		weight = 0
		for _, rule := range rules {
			switch _, searched, _ := strings.Cut(rule.String(), "*"); {
			case !rule.Wild() || searched == "": // it reads no more than its own length
			case strings.ContainsAny(searched, `?\`):
				weight += slowWeight
			default:
				weight++
			}
		}
	}
	if r.work += int64(len(rules))*int64(texts)*matchWork + int64(weight)*int64(bytes); r.work > maxWork {
		return errTooMuchWork
	}
	return nil
}

// findFolded returns the first rule that matches text, letter case aside.
func findFolded(rules glob.List, text string) (glob.Pattern, bool) {
	if len(rules) > 0 {
		text = glob.Fold(text)
	}
	for _, rule := range rules {
		if rule.Folded().Match(text) {
			return rule, true
		}
	}
	return glob.Pattern{}, false
}

// findSubject returns the first allow rule that matches text.
func findSubject(rules glob.List, text string, literalOnly bool) (glob.Pattern, bool) {
	for _, rule := range rules {
		if (!literalOnly || !rule.Wild()) && rule.Match(text) {
			return rule, true
		}
	}
	return glob.Pattern{}, false
}

// readsArguments reports whether a rule could match a call that starts with
// opening, which is a tool's name, a space and a brace.
func readsArguments(rule glob.Pattern, opening string) bool {
	text := rule.String()
	return rule.Extends(opening) && strings.IndexByte("*?}", text[len(text)-1]) >= 0
}

// denyByArguments appends to found the deny rules that read this tool's arguments.
func denyByArguments(found, rules glob.List, tool string) glob.List {
	opening := glob.Fold(tool + " {")
	for _, rule := range rules {
		if readsArguments(rule.Folded(), opening) {
			found = append(found, rule)
		}
	}
	return found
}

// allowByArguments is [denyByArguments] for allow rules, which must also show
// that they mean to: `*list*` is about names, and an agent must not be able to
// satisfy it by passing "list" to some other tool.
func allowByArguments(found, rules glob.List, tool string) glob.List {
	opening := tool + " {"
	for _, rule := range rules {
		if readsArguments(rule, opening) && (strings.Contains(rule.String(), `"`) || names(rule, tool)) {
			found = append(found, rule)
		}
	}
	return found
}

// names reports whether a rule starts with the tool's name, or with a word that matches it.
func names(rule glob.Pattern, tool string) bool {
	if strings.HasPrefix(rule.String(), tool) {
		return true
	}
	word, _, _ := strings.Cut(rule.String(), " ")
	head, err := glob.Parse(word)
	return err == nil && head.Match(tool)
}

// findAllow looks for an allow rule for an ordinary tool.
func (r *reading) findAllow(rules glob.List) (rule glob.Pattern, ok bool, err error) {
	if rule, ok = rules.Find(r.tool); ok {
		return rule, true, nil
	}
	if rules = allowByArguments(make(glob.List, 0, 128), rules, r.tool); len(rules) == 0 {
		return rule, false, nil
	}
	if err = r.read(); err == nil {
		err = r.spend(rules, 1, len(r.call.text))
	}
	if err == nil {
		rule, ok = rules.Find(r.call.text)
	}
	return rule, ok, err
}

// findDeny looks for a deny rule that matches the arguments as any server might read them.
func (r *reading) findDeny(rules glob.List) (rule glob.Pattern, ok bool, err error) {
	if rules = denyByArguments(make(glob.List, 0, 128), rules, r.tool); len(rules) == 0 {
		return rule, false, nil
	}
	if err = r.read(); err != nil {
		return rule, false, err
	}
	if rule, ok, err = r.findDenyIn(rules, r.call); ok || err != nil || !r.call.inexact {
		return rule, ok, err
	}
	// JavaScript takes 1.00000000000000000001 for 1.
	rounded, err := canonicalize(r.tool, r.arguments, true)
	if err != nil {
		return rule, false, err
	}
	return r.findDenyIn(rules, rounded)
}

// findDenyIn tries the call, and then each argument as if it were the only
// one, so that adding an argument does not get around a rule.
func (r *reading) findDenyIn(rules glob.List, call canonical) (rule glob.Pattern, ok bool, err error) {
	if err = r.spend(rules, 1+len(call.members), 2*len(call.text)); err != nil {
		return rule, false, err
	}
	if rule, ok = findFolded(rules, call.text); ok || len(call.members) < 2 {
		return rule, ok, nil
	}
	// A rule that leaves the braces to its stars has had its chance.
	braced := make(glob.List, 0, 128)
	for _, rule := range rules {
		if text := rule.String(); strings.Contains(text, "{") || strings.Contains(text, "}") || strings.Contains(text, "?") {
			braced = append(braced, rule)
		}
	}
	for i := 0; i < len(call.members) && len(braced) > 0; i++ {
		m := call.members[i]
		if rule, ok = findFolded(braced, r.tool+" {"+call.text[m.start:m.end]+"}"); ok {
			break
		}
	}
	return rule, ok, nil
}

// findDenyAmong looks for a deny rule for an adapter's call. It also accounts
// for the allow rules, which come next.
func (r *reading) findDenyAmong(p *config.Policy, subjects []Subject) (rule glob.Pattern, ok bool, err error) {
	for _, s := range subjects {
		if s.Refusal != "" || s.Writes || s.Opaque {
			if err = r.spend(p.Allow, 1, len(s.Text)); err != nil {
				return rule, false, err
			}
		}
		for _, text := range append([]string{s.Text}, s.Aliases...) {
			if err = r.spend(p.Deny, 1, len(text)); err != nil {
				return rule, false, err
			}
			if rule, ok = findFolded(p.Deny, text); ok {
				return rule, true, nil
			}
		}
	}
	// A rule in the form that "always allow" writes means the same in either list.
	var whole glob.List
	opening := glob.Fold(r.tool + " ")
	for _, rule := range p.Deny {
		if strings.HasPrefix(rule.Folded().String(), opening) {
			whole = append(whole, rule)
		}
	}
	return r.findDeny(whole)
}
