package policy_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mcplug/internal/config"
	"mcplug/internal/glob"
	"mcplug/internal/policy"
)

// An owner has a gate, and a config into which it saves rules.
type owner struct {
	*policy.Gate
	t       *testing.T
	policy  *config.Policy
	saved   glob.List
	saveErr error
}

func withOwner(t *testing.T, dialog policy.Dialog, test func(*testing.T, *owner)) {
	synctest.Test(t, func(t *testing.T) {
		o := &owner{t: t, policy: &config.Policy{ReadOnly: true, Ask: true}}
		o.Gate = policy.NewGate(policy.Options{Dialog: dialog, Remember: func(_ string, rules ...glob.Pattern) error {
			if o.saveErr == nil {
				o.saved = append(o.saved, rules...)
			}
			return o.saveErr
		}})
		test(t, o)
	})
}

func (o *owner) reload() { o.policy = &config.Policy{ReadOnly: true, Ask: true, Allow: o.saved} }

func (o *owner) start(ctx context.Context, c *policy.Call) <-chan policy.Decision {
	d := o.Decide(c)
	clear(c.Arguments) // they were only borrowed
	done := make(chan policy.Decision, 1)
	go func() { done <- o.Ask(ctx, d) }()
	synctest.Wait()
	return done
}

func (o *owner) answer(c *policy.Call, answer policy.Answer) policy.Decision {
	o.t.Helper()
	o.Watch(o.t.Context())
	done := o.start(o.t.Context(), c)
	if err := o.Answer(o.Waiting()[0].ID, answer); err != nil {
		o.t.Fatal(err)
	}
	return <-done
}

func TestOnceAndDeny(t *testing.T) {
	withOwner(t, nil, func(t *testing.T, o *owner) {
		check(t, o.answer(call(o.policy, `w {}`), policy.Once), "approved")
		check(t, o.answer(call(o.policy, `w {}`), policy.Deny), "declined")
		check(t, o.Decide(call(o.policy, `w {}`)), "asking")
	})
}

func TestApprovalDoesNotFollowANameToAnotherServer(t *testing.T) {
	withOwner(t, nil, func(t *testing.T, o *owner) {
		on := func(url string) *policy.Call {
			c := call(o.policy, `w {}`)
			c.Launch = &config.Launch{URL: url}
			return c
		}
		check(t, o.answer(on("https://staging"), policy.Session), "approved-session")
		check(t, o.Decide(on("https://staging")), "approved-session")
		check(t, o.Decide(on("https://production")), "asking")
	})
}

func TestApprovalsAreNarrow(t *testing.T) {
	const approved = `w {"glob":"*?\\","n":9007199254740993,"v":"${X}"}`
	adapted := func(p *config.Policy, text string) *policy.Call {
		c := call(p, text)
		c.Judge = shell{}
		return c
	}
	for _, c := range []struct {
		make     func(*config.Policy, string) *policy.Call
		approved string
		others   []string
	}{
		{call, approved, []string{
			`w {}`, "x" + approved[1:], strings.Replace(approved, "*", "a", 1), strings.Replace(approved, "?", "a", 1),
			strings.Replace(approved, "93", "92", 1), strings.Replace(approved, "X", "x", 1),
		}},
		{adapted, `run {"command":"cd /tmp/x && rm *"}`, []string{
			`run {"command":"rm *"}`, `run {"command":"cd / && rm *"}`, `run {"command":"cd /tmp/x; rm *"}`,
			`run {"command":"cd /tmp/x && rm y"}`, `run {"command":"cd /tmp/x && rm *","dir":"/"}`, `other {"command":"cd /tmp/x && rm *"}`,
		}},
	} {
		for _, answer := range []policy.Answer{policy.Session, policy.Always} {
			withOwner(t, nil, func(t *testing.T, o *owner) {
				verdict := "approved-" + string(answer)
				check(t, o.answer(c.make(o.policy, c.approved), answer), verdict)
				for range 2 { // before the config reloads, and after
					check(t, o.Decide(c.make(o.policy, strings.Replace(c.approved, "{", "{ ", 1))), verdict)
					for _, other := range c.others {
						check(t, o.Decide(c.make(o.policy, other)), "asking")
					}
					capped := c.make(o.policy, c.approved)
					capped.Ceiling = true
					check(t, o.Decide(capped), "read-only")
					if o.reload(); answer == policy.Always {
						verdict = "allowed"
					}
				}
				o.saved = nil
				o.reload()
				elsewhere := c.make(o.policy, c.approved)
				if answer == policy.Session {
					elsewhere.Server = "another"
				}
				check(t, o.Decide(elsewhere), "asking")
				check(t, o.Decide(c.make(&config.Policy{ReadOnly: true, Ask: true, Deny: rules("*")}, c.approved)), "denied")
			})
		}
	}
}

func TestAlwaysSurvivesTheConfigFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.json")
	if err := os.WriteFile(path, []byte(`{"mcpServers": {"s": {"command": "x", "policy": {"readOnly": true}}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("X", "expanded")
	g := policy.NewGate(policy.Options{
		Remember: func(server string, rules ...glob.Pattern) error { return config.AppendAllow(path, server, rules...) },
		Dialog:   func(context.Context, policy.Question) (policy.Answer, error) { return policy.Always, nil },
	})
	decide := func(text string) policy.Decision {
		cfg, err := config.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		return g.Decide(call(&cfg.Entry("s").Policy, text))
	}
	const approved = `w {"a":"* ${X} $${X} C:\\d \"q\" \n\u2028 // é"}`
	check(t, g.Ask(t.Context(), decide(approved)), "approved-always")
	check(t, decide(approved), "allowed")
	check(t, decide(strings.Replace(approved, "*", "x", 1)), "asking")
	check(t, decide(strings.Replace(approved, "${X}", "expanded", 1)), "asking")
}

func TestWholeToolReleasesItsOtherCalls(t *testing.T) {
	withOwner(t, nil, func(t *testing.T, o *owner) {
		o.Watch(t.Context())
		first, second := o.start(t.Context(), call(o.policy, `w {"a":1}`)), o.start(t.Context(), call(o.policy, `w {"a":2}`))
		other := o.start(t.Context(), command(o.policy, "rm x"))
		questions := o.Waiting()
		if err := o.Answer(questions[2].ID, policy.AlwaysTool); err == nil || questions[2].WholeTool {
			t.Error("an adapter's whole tool was on offer")
		}
		if err := o.Answer(questions[0].ID, policy.AlwaysTool); err != nil || fmt.Sprint(o.saved) != "[w]" {
			t.Fatal(err, o.saved)
		}
		check(t, <-first, "approved-always")
		check(t, <-second, "approved-always")
		check(t, <-other, "unanswered")
	})
}

func TestUnsavedRuleRunsOnce(t *testing.T) {
	withOwner(t, nil, func(t *testing.T, o *owner) {
		o.Watch(t.Context())
		o.saveErr = errors.New("read-only file system")
		done := o.start(t.Context(), call(o.policy, `w {}`))
		if err := o.Answer(o.Waiting()[0].ID, policy.Always); !errors.Is(err, o.saveErr) {
			t.Errorf("got %v", err)
		}
		check(t, <-done, "approved")
		check(t, o.Decide(call(o.policy, `w {}`)), "asking")
	})
}

func TestLateAnswersRunNothing(t *testing.T) {
	for _, verdict := range []string{"withdrawn", "unanswered"} {
		withOwner(t, nil, func(t *testing.T, o *owner) {
			changed := o.Watch(t.Context())
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			done := o.start(ctx, call(o.policy, `w {}`))
			<-changed
			q := o.Waiting()[0]
			if verdict == "withdrawn" {
				cancel()
			} else {
				time.Sleep(policy.Patience - time.Millisecond)
				if len(o.Waiting()) != 1 || time.Until(q.Deadline) != time.Millisecond {
					t.Error("the question did not wait for its deadline")
				}
			}
			check(t, <-done, verdict)
			<-changed
			if err := o.Answer(q.ID, policy.Always); !errors.Is(err, policy.ErrNotWaiting) || o.saved != nil || len(o.Waiting()) > 0 {
				t.Errorf("a late answer gave %v and saved %v", err, o.saved)
			}
		})
	}
}

func TestFirstAnswerWins(t *testing.T) {
	withOwner(t, nil, func(t *testing.T, o *owner) {
		o.Watch(t.Context())
		done := o.start(t.Context(), call(o.policy, `w {}`))
		id := o.Waiting()[0].ID
		won := make(chan string, 20)
		var wg sync.WaitGroup
		for range 10 {
			for answer, verdict := range map[policy.Answer]string{policy.Once: "approved", policy.Deny: "declined"} {
				wg.Go(func() {
					if o.Answer(id, answer) == nil {
						won <- verdict
					}
				})
			}
		}
		wg.Wait()
		if len(won) != 1 {
			t.Fatalf("%d answers won", len(won))
		}
		check(t, <-done, <-won)
	})
}

func TestNobodyToAsk(t *testing.T) {
	broken := func(context.Context, policy.Question) (policy.Answer, error) { return "", errors.New("no screen") }
	for _, dialog := range []policy.Dialog{nil, broken} {
		withOwner(t, dialog, func(t *testing.T, o *owner) {
			ctx, leave := context.WithCancel(t.Context())
			changed := o.Watch(ctx)
			leave()
			<-changed
			start := time.Now()
			check(t, <-o.start(t.Context(), call(o.policy, `w {}`)), "unasked")
			if waited := time.Since(start); waited > 0 {
				t.Errorf("waited %v", waited)
			}
			check(t, o.answer(call(o.policy, `w {}`), policy.Once), "approved")
		})
	}
}

func TestDialogsTakeTurnsAndQuestionsAreBounded(t *testing.T) {
	var open atomic.Int32
	var clicks chan policy.Answer
	dialog := func(ctx context.Context, _ policy.Question) (policy.Answer, error) {
		defer open.Add(-1)
		if open.Add(1) > 1 {
			t.Error("two dialogs are open")
		}
		select {
		case answer := <-clicks:
			return answer, nil
		case <-ctx.Done():
			return policy.Once, nil // a click that came too late
		}
	}
	withOwner(t, dialog, func(t *testing.T, o *owner) {
		clicks = make(chan policy.Answer)
		var calls []<-chan policy.Decision
		for range 65 {
			calls = append(calls, o.start(t.Context(), call(o.policy, `w {}`)))
		}
		check(t, <-calls[64], "unasked")
		check(t, o.Decide(call(nil, `w {}`)), "")
		clicks <- policy.Once
		check(t, <-calls[0], "approved")
		if err := o.Answer(o.Waiting()[0].ID, policy.Deny); err != nil {
			t.Fatal(err)
		}
		check(t, <-calls[1], "declined")
		clicks <- "" // left for another way of answering
		for _, done := range calls[2:64] {
			check(t, <-done, "unanswered")
		}
	})
}

func TestQuestion(t *testing.T) {
	withOwner(t, nil, func(t *testing.T, o *owner) {
		o.Watch(t.Context())
		c := command(o.policy, "ls; rm a\nReason: b\u202e")
		c.Client = "x\nServer: other"
		first := o.start(t.Context(), c)
		long := `w {"a":"` + strings.Repeat("x", 9000) + `"}`
		second := o.start(t.Context(), call(o.policy, long))
		q := o.Waiting()
		const want = `Server: s
Client: x\nServer: other
Tool: run
Reason: not known to only read

Needs approval:
| rm a
| Reason: b\u202e

The exact call:
run {"command":"ls; rm a\nReason: b\u202e"}`
		if got := q[0].Describe(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
		if q[1].Text != long || slices.Contains(q[1].Answers, policy.Always) || !q[1].WholeTool || q[0].ID == q[1].ID {
			t.Errorf("got %.100v", q[1])
		}
		<-first
		<-second
	})
}
