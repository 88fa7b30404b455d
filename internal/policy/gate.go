// Package policy decides whether a tool call runs: by the owner's rules, then
// by the server's own verdict, and last by asking the owner.
package policy

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync"

	"mcplug/internal/config"
	"mcplug/internal/glob"
)

// A Call is a tool call on its way to a server. The gate keeps none of it but
// the strings, Policy and Launch.
type Call struct {
	// Server is the entry's name, and Tool the upstream's own name for the tool.
	Server, Tool string
	// Arguments is the JSON object that the upstream will get.
	Arguments    []byte
	ReadOnlyHint bool
	// Policy points into the loaded config: a new pointer means a reload. Nil is no policy.
	Policy *config.Policy
	// Launch says which server the name stands for, since an approval is for that one.
	Launch *config.Launch
	// Judge is nil for an ordinary server.
	Judge Judge
	// Ceiling is set if the endpoint is read-only.
	Ceiling bool
	// Client is how the caller names itself; it is only shown.
	Client string
}

// An Action is what to do with a call.
type Action uint8

// The actions. The zero Action runs nothing.
const (
	Refuse Action = iota
	Run
	Ask
)

// The values of [Decision.Verdict].
const (
	VerdictAllowed   = "allowed"          // by a rule
	VerdictDenied    = "denied"           // by a rule
	VerdictReadOnly  = "read-only"        // by the endpoint's ceiling
	VerdictRefused   = "refused"          // by the server's own verdict, with asking off
	VerdictInvalid   = "invalid"          // arguments that are ambiguous, unusable or too large
	VerdictAsking    = "asking"           // pass the decision to [Gate.Ask]
	VerdictOnce      = "approved"         // by the owner
	VerdictSession   = "approved-session" // by the owner, until plug quits
	VerdictAlways    = "approved-always"  // by the owner, with a new rule
	VerdictDeclined  = "declined"         // by the owner
	VerdictTimeout   = "unanswered"
	VerdictUnasked   = "unasked" // nobody to ask, or too much to ask
	VerdictWithdrawn = "withdrawn"
)

// A Decision is the gate's word on a call.
type Decision struct {
	Action Action
	// Lifted says that a rule or an answer overrode the server's refusal. An
	// adapter gets it as its approval.
	Lifted bool
	// Verdict and Rule are for the activity log. Both are empty for a call that
	// nothing stood in the way of.
	Verdict, Rule string
	// Reason tells the agent why a call does not run.
	Reason string

	request *request // set if Action is Ask
}

// Options are what a gate needs from the program around it.
type Options struct {
	// Remember appends rules to a server's allow list in the config file. If it
	// is nil, "always allow" is not on offer.
	Remember func(server string, rules ...glob.Pattern) error
	// Dialog is nil where there is no desktop.
	Dialog Dialog
	// Attended, if not nil, reports whether an approver is about who may not be watching this gate yet.
	Attended func() bool
	// Logger may be nil.
	Logger *slog.Logger
}

// A Gate decides calls and holds those that wait for their owner. It is safe
// for concurrent use.
type Gate struct {
	opts Options
	// screen is held by the one question that the dialog is showing.
	screen chan struct{}

	mu       sync.Mutex
	waiting  []*waiter
	watchers map[chan struct{}]struct{}
	grants   map[grantKey]grant
}

// NewGate returns a gate with no approvals.
func NewGate(opts Options) *Gate {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	return &Gate{
		opts:     opts,
		screen:   make(chan struct{}, 1),
		watchers: map[chan struct{}]struct{}{},
		grants:   map[grantKey]grant{},
	}
}

var noPolicy config.Policy

// Decide applies, in order, deny rules, the endpoint's ceiling, allow rules,
// the server's verdict and earlier approvals. It never waits, and reads the
// arguments only if the outcome can depend on them.
func (g *Gate) Decide(c *Call) Decision {
	p := cmp.Or(c.Policy, &noPolicy)
	if c.Judge == nil && len(p.Deny) == 0 && (c.ReadOnlyHint || !p.ReadOnly && !c.Ceiling) {
		return Decision{Action: Run}
	}
	if rule, ok := findFolded(p.Deny, c.Tool); ok {
		return denied(rule)
	}
	r := reading{tool: c.Tool, arguments: c.Arguments}
	if c.Judge != nil {
		return g.decideAdapter(c, p, &r)
	}
	return g.decideOrdinary(c, p, &r)
}

func (g *Gate) decideOrdinary(c *Call, p *config.Policy, r *reading) Decision {
	if rule, ok, err := r.findDeny(p.Deny); err != nil {
		return unreadable(err)
	} else if ok {
		return denied(rule)
	}
	const refusal = "the server does not mark this tool as read-only"
	switch {
	case c.ReadOnlyHint:
		return Decision{Action: Run}
	case c.Ceiling:
		return overCeiling(refusal)
	case !p.ReadOnly:
		return Decision{Action: Run}
	}
	if rule, ok, err := r.findAllow(p.Allow); err != nil {
		return unreadable(err)
	} else if ok {
		return allowed(rule)
	}
	return g.appeal(c, p, r, "the policy is read-only, and "+refusal, nil)
}

func (g *Gate) decideAdapter(c *Call, p *config.Policy, r *reading) Decision {
	// The adapter reads the arguments twice, to judge and to run: they must
	// have only one meaning.
	if err := r.read(); err != nil {
		return unreadable(err)
	}
	subjects, err := c.Judge.Judge(c.Tool, r.arguments)
	if err != nil {
		return Decision{Verdict: VerdictInvalid, Reason: err.Error()}
	}
	if len(subjects) == 0 {
		return Decision{Verdict: VerdictInvalid, Reason: "The call holds nothing to run."}
	}
	if rule, ok, err := r.findDenyAmong(p, subjects); err != nil {
		return unreadable(err)
	} else if ok {
		return denied(rule)
	}

	decision := Decision{Action: Run}
	var refusal string
	var refused []string
	for _, s := range subjects {
		writes := s.Writes || s.Opaque
		if writes && c.Ceiling {
			return overCeiling(cmp.Or(s.Refusal, "this call may change something"))
		}
		if writes && p.ReadOnly {
			s.Refusal = cmp.Or(s.Refusal, "the policy is read-only, and this call may change something")
		}
		if s.Refusal == "" {
			continue
		}
		if rule, ok := findSubject(p.Allow, s.Text, s.Opaque); ok {
			decision = allowed(rule)
		} else {
			refusal, refused = cmp.Or(refusal, s.Refusal), append(refused, s.Text)
		}
	}
	if refused == nil {
		return decision
	}
	// "Always allow" stores the whole call: a yes to `cd /tmp/x && rm -r .` is
	// no yes to `rm -r .`. A wildcard here would bypass the check of each subject.
	if rule, ok := findSubject(p.Allow, r.call.text, true); ok {
		return allowed(rule)
	}
	return g.appeal(c, p, r, refusal, refused)
}

func allowed(rule glob.Pattern) Decision {
	return Decision{Action: Run, Lifted: true, Verdict: VerdictAllowed, Rule: rule.String()}
}

func denied(rule glob.Pattern) Decision {
	reason := fmt.Sprintf("Not run: the owner's deny rule `%s` forbids this call.", rule)
	return Decision{Verdict: VerdictDenied, Rule: rule.String(), Reason: reason}
}

func overCeiling(why string) Decision {
	return refuse(VerdictReadOnly, why, "This endpoint is read-only, which no rule or approval changes.")
}

func unreadable(err error) Decision {
	return refuse(VerdictInvalid, "policy cannot check the arguments: "+err.Error(), "Correct them and call again.")
}

func refuse(verdict, why, next string) Decision {
	return Decision{Verdict: verdict, Reason: "Not run: " + sentence(why) + " " + next}
}
