package policy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"mcplug/internal/config"
	"mcplug/internal/glob"
	"mcplug/internal/policy"
)

func rules(texts ...string) (list glob.List) {
	for _, text := range texts {
		rule, err := glob.Parse(text)
		if err != nil {
			panic(err)
		}
		list = append(list, rule)
	}
	return list
}

// call reads "tool {arguments}".
func call(p *config.Policy, text string) *policy.Call {
	tool, arguments, _ := strings.Cut(text, " ")
	return &policy.Call{Server: "s", Client: "test", Tool: tool, Arguments: []byte(arguments), Policy: p}
}

// shell is a judge for which ls and cd only read, and backticks cannot be taken apart.
type shell struct{}

func (shell) Judge(_ string, arguments []byte) (subjects []policy.Subject, _ error) {
	var args struct{ Command, Dir string }
	if err := json.Unmarshal(arguments, &args); err != nil {
		return nil, errors.New("command must be text")
	}
	for part := range strings.FieldsFuncSeq(args.Command, func(r rune) bool { return strings.ContainsRune(";&|", r) }) {
		part = strings.TrimSpace(part)
		s := policy.Subject{Text: part, Aliases: []string{strings.TrimPrefix(part, "/* c */ ")}, Opaque: strings.Contains(part, "`")}
		if args.Dir != "" {
			s.Text += " in " + args.Dir
		}
		if s.Opaque || !strings.HasPrefix(part, "ls") && !strings.HasPrefix(part, "cd") {
			s.Writes, s.Refusal = true, "not known to only read"
		}
		subjects = append(subjects, s)
	}
	return subjects, nil
}

func command(p *config.Policy, text string) *policy.Call {
	c := call(p, fmt.Sprintf(`run {"command":%q}`, text))
	c.Judge = shell{}
	return c
}

func check(t *testing.T, d policy.Decision, verdict string) {
	t.Helper()
	action, lifted := policy.Refuse, verdict == policy.VerdictAllowed || strings.HasPrefix(verdict, policy.VerdictOnce)
	if verdict == "" || lifted {
		action = policy.Run
	} else if verdict == policy.VerdictAsking {
		action = policy.Ask
	}
	if d.Verdict != verdict || d.Action != action || d.Lifted != lifted || (d.Reason == "") != (action == policy.Run) {
		t.Errorf("got %+.200v, want verdict %q", d, verdict)
	}
}

func TestOrdinaryTools(t *testing.T) {
	deny := func(r ...string) config.Policy { return config.Policy{Deny: rules(r...)} }
	allow := func(r ...string) config.Policy { return config.Policy{ReadOnly: true, Allow: rules(r...)} }
	etc := deny(`write {"path":"/etc/*"}`)
	for _, c := range []struct {
		name          string
		policy        config.Policy
		hint, ceiling bool
		call, verdict string
	}{
		{name: "no policy", call: `write {"a":1,"a":2}`},
		{name: "read-only admits a hint", policy: allow(), hint: true, call: `read {}`},
		{name: "no hint is a write", policy: allow(), call: `write {}`, verdict: "refused"},
		{name: "a write asks", policy: config.Policy{ReadOnly: true, Ask: true}, call: `write`, verdict: "asking"},
		{name: "deny beats a hint", policy: deny("re*"), hint: true, call: `read {}`, verdict: "denied"},
		{name: "deny beats allow", policy: config.Policy{ReadOnly: true, Allow: rules("*"), Deny: rules("write")}, call: `write {}`, verdict: "denied"},
		{name: "allow by name", policy: allow("wr?te"), call: `write {"a":1}`, verdict: "allowed"},
		{name: "allow by arguments", policy: allow(`write {"a":1,"b":"x*"}`), call: `write { "b":"\u0078y", "a":1.0 }`, verdict: "allowed"},
		{name: "allow minds case", policy: allow(`write {"a":"x"}`), call: `write {"a":"X"}`, verdict: "refused"},
		{name: "allow covers every argument", policy: allow(`write {"a":1}`), call: `write {"a":1,"force":true}`, verdict: "refused"},
		{name: "allow keeps digits", policy: allow(`write {"id":9007199254740992}`), call: `write {"id":9007199254740993}`, verdict: "refused"},
		{name: "an argument cannot pose as a name", policy: allow("*list*", "*list *"), call: `delete {"x":"list "}`, verdict: "refused"},
		{name: "allow with a name and a star", policy: allow("write*tmp*"), call: `write {"x":"tmp"}`, verdict: "allowed"},
		{name: "ceiling beats allow", policy: allow("*"), ceiling: true, call: `write {}`, verdict: "read-only"},
		{name: "ceiling never asks", policy: config.Policy{Ask: true}, ceiling: true, call: `write {}`, verdict: "read-only"},
		{name: "ceiling admits a hint", ceiling: true, hint: true, call: `read {}`},
		{name: "other arguments", policy: etc, call: `write {"path":"/tmp/x"}`},
		{name: "escapes", policy: etc, call: `write {"p\u0061th":"\/\u0065tc\/x"}`, verdict: "denied"},
		{name: "case", policy: etc, call: `write {"PATH":"/ETC/x"}`, verdict: "denied"},
		{name: "Kelvin and long s", policy: deny(`write {"keys":1}`), call: `write {"\u212aey\u017f":1}`, verdict: "denied"},
		{name: "case does not reorder", policy: deny(`write {"a":1,"b":2}`), call: `write {"B":2,"a":1}`, verdict: "denied"},
		{name: "added arguments", policy: etc, call: `write {"z":0,"path":"/etc/x","a":0}`, verdict: "denied"},
		{name: "number spelling", policy: deny(`kill {"pid":1}`), call: `kill {"pid":0.10e+1}`, verdict: "denied"},
		{name: "number rounding", policy: deny(`kill {"pid":1}`), call: `kill {"pid":0.99999999999999999999}`, verdict: "denied"},
		{name: "underflow", policy: deny(`kill {"pid":0}`), call: `kill {"pid":-1e-999}`, verdict: "denied"},
		{name: "large integer", policy: deny(`kill {"id":9007199254740993}`), call: `kill {"id":9007199254740993}`, verdict: "denied"},
		{name: "repeated key", policy: etc, call: `write {"path":"/tmp/x","path":"/x"}`, verdict: "invalid"},
		{name: "colliding key", policy: etc, call: `write {"o":[{"path":1,"Path":2}]}`, verdict: "invalid"},
		{name: "NUL in a key", policy: etc, call: `write {"path\u0000":"/etc/x"}`, verdict: "invalid"},
		{name: "lone surrogate", policy: etc, call: `write {"path":"/\ud800etc/x"}`, verdict: "invalid"},
		{name: "bad UTF-8", policy: etc, call: "write {\"path\":\"/\xffetc/x\"}", verdict: "invalid"},
		{name: "not an object", policy: etc, call: `write ["/etc/x"]`, verdict: "invalid"},
		{name: "ambiguous calls are not asked about", policy: config.Policy{ReadOnly: true, Ask: true}, call: `write {"a":1,"A":2}`, verdict: "invalid"},
		{name: "unread arguments pass", policy: deny(`write *x*`, "*_delete"), call: `read {"a":1,"A":2}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := call(&c.policy, c.call)
			in.ReadOnlyHint, in.Ceiling = c.hint, c.ceiling
			check(t, policy.NewGate(policy.Options{}).Decide(in), c.verdict)
		})
	}
}

func TestAdapters(t *testing.T) {
	g := policy.NewGate(policy.Options{})
	p := &config.Policy{
		Allow: rules("git pull*", "ls*", "rm y", "echo `date`", "run", "run *"),
		Deny:  rules("rm *", "DROP *", `run {"command":"ls a; ls b"}`),
	}
	for text, verdict := range map[string]string{
		"ls":                   "", // not lifted, though a rule matches: the adapter keeps its guard
		"git pull -r; ls":      "allowed",
		"git pull; touch x":    "refused",
		"cd x && rm y":         "denied",
		"/* c */ drop table t": "denied",
		"/* c */ git pull":     "refused", // an alias never allows
		"git pull `reboot`":    "refused",
		"echo `date`":          "allowed",
		"ls a; ls b":           "denied",
		"":                     "invalid",
	} {
		t.Run(text, func(t *testing.T) { check(t, g.Decide(command(p, text)), verdict) })
	}
	check(t, g.Decide(command(&config.Policy{Deny: rules("run")}, "ls")), "denied")
	check(t, g.Decide(command(nil, "touch x")), "refused")

	c := command(p, "git pull")
	c.Ceiling, c.ReadOnlyHint = true, true
	check(t, g.Decide(c), "read-only")
	for arguments, verdict := range map[string]string{
		`{"command":"ls"}`: "", `{"command":1}`: "invalid", `{"command":"rm x","Command":"ls"}`: "invalid",
	} {
		c.Arguments = []byte(arguments)
		check(t, g.Decide(c), verdict)
	}
}

func TestLimits(t *testing.T) {
	g := policy.NewGate(policy.Options{})
	text := func(n int) string { return `t {"a":"` + strings.Repeat("a", n) + `z"}` }
	one := &config.Policy{Deny: rules("*aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaz*")}
	check(t, g.Decide(call(one, text(20<<20))), "denied")

	many, slow, anchored := &config.Policy{}, &config.Policy{}, &config.Policy{}
	for i := range 100 {
		many.Deny = append(many.Deny, rules(fmt.Sprintf("*b%d*", i))...)
		slow.Deny = append(slow.Deny, rules(fmt.Sprintf("*a?%d*", i))...)
		anchored.Deny = append(anchored.Deny, rules(fmt.Sprintf(`t {"a":"%d*`, i))...)
	}
	check(t, g.Decide(call(many, text(1<<20))), "")
	check(t, g.Decide(call(anchored, text(6<<20))), "")
	var keys strings.Builder
	for i := range 1 << 18 {
		fmt.Fprintf(&keys, `"%d":0,`, i)
	}
	for want, c := range map[string]*policy.Call{
		"over 32 MiB":     call(one, text(32<<20)),
		"this many rules": call(many, text(6<<20)),
		"too large":       call(slow, text(1<<20)),
		"over 128 deep":   call(one, `t {"a":`+strings.Repeat("[", 128)+"1"+strings.Repeat("]", 128)+"}"),
		"262144 keys":     call(one, `t {`+keys.String()+`"z":0}`),
		"out of range":    call(one, `t {"a":1e99999999999999999999}`),
		"over 1 MiB":      call(&config.Policy{ReadOnly: true, Ask: true}, text(1<<20)),
	} {
		if d := g.Decide(c); d.Action != policy.Refuse || !strings.Contains(d.Reason, want) {
			t.Errorf("got %+.200v, want a refusal with %q", d, want)
		}
	}
}

func TestNoPolicyIsFree(t *testing.T) {
	g := policy.NewGate(policy.Options{})
	for _, p := range []*config.Policy{nil, {Ask: true}, {Deny: rules("delete_*")}} {
		c := call(p, `write not even JSON`)
		if n := testing.AllocsPerRun(100, func() { g.Decide(c) }); n != 0 {
			t.Errorf("policy %v: %v allocations", p, n)
		}
		check(t, g.Decide(c), "")
	}
}

func TestOutlook(t *testing.T) {
	p := &config.Policy{
		ReadOnly: true, Ask: true,
		Allow: rules("named", "any *", `some {"a":1}`, "*list*"),
		Deny:  rules("Gone", "all *", `read_some *secret*`),
	}
	for tool, want := range map[string]policy.Prospect{
		"read": policy.Runs, "named": policy.Runs, "any": policy.Runs, "write": policy.Asks,
		"gone": policy.Refused, "all": policy.Refused, "some": policy.Depends, "read_some": policy.Depends,
	} {
		if got := policy.Outlook(p, tool, strings.HasPrefix(tool, "read"), false); got != want {
			t.Errorf("%s: got %s, want %s", tool, got, want)
		}
	}
	got := fmt.Sprint([]policy.Prospect{
		policy.Outlook(nil, "write", false, false), policy.Outlook(&config.Policy{ReadOnly: true}, "write", false, false),
		policy.Outlook(p, "query", true, true), policy.Outlook(p, "gone", true, true),
	})
	if want := "[runs refused depends refused]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWarnings(t *testing.T) {
	tools := []string{"read", "write"}
	for rule, want := range map[string]string{
		"write": "", "WRITE": "", "*secret*": "", `write {"a":"*","b":1}`: "", `write *"a":"x\\": y*`: "",
		`write {"a":"x: \\"y\\""}`: "",
		"delete*":                  "plug ls",
		"*_delete":                 "plug ls",
		"fs_write":                 "prefix",
		"write /etc/*":             "whole JSON object",
		`write {"a": "*`:           "no space",
		`write {"b":1.0,"a":"*"}`:  `write {"a":"*","b":1}`,
	} {
		got := strings.Join(policy.Warnings(&config.Policy{Deny: rules(rule)}, tools, false), "\n")
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", rule, got, want)
		}
	}
	p := &config.Policy{Allow: rules("*list*", "read")}
	if got := policy.Warnings(p, tools, false); len(got) != 1 || !strings.Contains(got[0], "policy.allow") {
		t.Errorf("got %q, want one warning about policy.allow", got)
	}
	if got := policy.Warnings(p, tools, true); got != nil {
		t.Errorf("got %q for an adapter", got)
	}
}

func BenchmarkDecide(b *testing.B) {
	hundred := func(format string) (list glob.List) {
		for i := range 100 {
			list = append(list, rules(fmt.Sprintf(format, i))...)
		}
		return list
	}
	const write = `write_file {"path":"/home/me/project/notes.txt","content":"Hello, world"}`
	byArguments := hundred(`write_file {"path":"/srv/%d/*"}`)
	for _, c := range []struct {
		name string
		call *policy.Call
	}{
		{"no policy", call(nil, write)},
		{"100 deny names", call(&config.Policy{Deny: hundred("tool_%d*")}, write)},
		{"100 deny arguments", call(&config.Policy{Deny: byArguments}, write)},
		{"100 deny anywhere", call(&config.Policy{Deny: hundred("*secret%d*")}, write)},
		{"100 allow arguments", call(&config.Policy{ReadOnly: true, Allow: append(byArguments[1:], rules("write_file *")...)}, write)},
		{"100 adapter", command(&config.Policy{Deny: hundred("rm %d*")[:50], Allow: append(hundred("git %d*")[:49], rules("git *")...)}, "git pull")},
		{"worst plain", call(&config.Policy{Deny: hundred("*aaaaaaaa%d*")}, `t {"a":"`+strings.Repeat("a", 5<<20)+`"}`)},
		{"worst retried", call(&config.Policy{Deny: hundred("*a?%d*")}, `t {"a":"`+strings.Repeat("a", 5<<17)+`"}`)},
		{"1 MiB", call(&config.Policy{Deny: rules("*secret*")}, `t {"z":1,"a":"`+strings.Repeat(`Some text.\n`, 1<<20/12)+`"}`)},
	} {
		b.Run(c.name, func(b *testing.B) {
			g := policy.NewGate(policy.Options{})
			b.ReportAllocs()
			for b.Loop() {
				if d := g.Decide(c.call); d.Action != policy.Run {
					b.Fatal(d.Reason)
				}
			}
		})
	}
}
