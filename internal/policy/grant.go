package policy

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"

	"mcplug/internal/config"
	"mcplug/internal/glob"
)

// A request is a refused call that its owner may still allow.
type request struct {
	question Question
	policy   *config.Policy
	launch   *config.Launch
	key      grantKey
}

// A grantKey names what an approval covers: one call, or with a zero call, the whole tool.
type grantKey struct {
	server, tool string
	call         [sha256.Size]byte
}

func (k grantKey) wholeTool() grantKey { return grantKey{server: k.server, tool: k.tool} }

// A grant is an answer that outlasts its call.
type grant struct {
	decision Decision
	launch   *config.Launch
	// until is nil if the grant lasts as long as the process. Otherwise it stands
	// in for a rule just written, only until a reload replaces this policy, so
	// that taking the rule out of the config ends it.
	until *config.Policy
}

// appeal decides a call that its server's verdict refuses and no rule allows.
func (g *Gate) appeal(c *Call, p *config.Policy, r *reading, refusal string, subjects []string) Decision {
	if !p.Ask {
		return refuse(VerdictRefused, refusal, "Only the owner can allow it, with a rule in the server's policy.")
	}
	if err := r.read(); err != nil {
		return unreadable(err)
	}
	text := r.call.text
	req := &request{policy: p, launch: c.Launch, key: grantKey{c.Server, c.Tool, sha256.Sum256([]byte(text))}}
	g.mu.Lock()
	decision, ok := g.granted(req)
	g.mu.Unlock()
	if ok {
		return decision
	}
	if len(text) > maxQuestion {
		return refuse(VerdictUnasked, refusal, fmt.Sprintf("A call over %d MiB is too long to put to the owner, who can allow it with a rule.", maxQuestion>>20))
	}

	size := 0
	for _, subject := range subjects {
		size += len(subject)
	}
	if size > maxQuestion { // each may repeat the parameters; the text has them all
		subjects = nil
	}
	q := Question{Server: c.Server, Client: c.Client, Tool: c.Tool, Reason: refusal, Text: text, Subjects: subjects}
	if len(q.Client) > maxClient { // a label of the client's own choosing, which must not crowd out the call
		q.Client = fmt.Sprintf("%.*s…", maxClient, q.Client)
	}
	q.Answers = []Answer{Deny, Once, Session}
	if g.opts.Remember != nil && len(text) <= maxRule {
		q.Answers = append(q.Answers, Always)
	}
	if q.WholeTool = g.opts.Remember != nil && c.Judge == nil; q.WholeTool {
		q.Answers = append(q.Answers, AlwaysTool)
	}
	req.question = q
	decision = refuse(VerdictAsking, refusal, "It needs the owner's approval.")
	decision.Action, decision.request = Ask, req
	return decision
}

// granted looks for an earlier answer that covers a request. g.mu must be held.
func (g *Gate) granted(req *request) (Decision, bool) {
	for _, key := range []grantKey{req.key, req.key.wholeTool()} {
		if grant, ok := g.grants[key]; ok && (grant.until == nil || grant.until == req.policy) && reflect.DeepEqual(grant.launch, req.launch) {
			return grant.decision, true
		}
	}
	return Decision{}, false
}

// apply carries out an answer. If the rule cannot be saved, it returns an error
// along with a decision that allows the call once, as the owner meant it to run.
func (g *Gate) apply(req *request, answer Answer) (Decision, error) {
	once := Decision{Action: Run, Lifted: true, Verdict: VerdictOnce}
	key, text, lasting := req.key, req.question.Text, grant{decision: once, launch: req.launch}
	switch answer {
	case Once:
		return once, nil
	case Session:
		lasting.decision.Verdict = VerdictSession
	case AlwaysTool:
		key, text = key.wholeTool(), key.tool
		fallthrough
	case Always:
		rule := glob.Literal(text)
		if err := g.opts.Remember(key.server, rule); err != nil {
			return once, fmt.Errorf("the call runs this once, but its rule was not saved: %w", err)
		}
		lasting.decision.Verdict, lasting.decision.Rule, lasting.until = VerdictAlways, rule.String(), req.policy
	default:
		return refuse(VerdictDeclined, req.question.Reason, "The owner declined it; do not try it another way."), nil
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	g.grants[key] = lasting
	for _, w := range slices.Clone(g.waiting) {
		if decision, ok := g.granted(w.request); ok && g.remove(w) {
			w.decided <- decision
		}
	}
	return lasting.decision, nil
}
