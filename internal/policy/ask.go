package policy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Patience is how long a question waits for its answer.
const Patience = 60 * time.Second

const (
	maxWaiting = 64
	// maxQuestion is the longest call that is put to the owner, and maxRule the
	// longest that "always allow" writes into the config.
	maxQuestion = 1 << 20
	maxRule     = 8 << 10
	maxClient   = 100
	idLength    = 10 // 50 random bits
)

// ErrNotWaiting is the error for an answer to a question that this gate does not hold.
var ErrNotWaiting = errors.New("no such call is waiting: it was answered or withdrawn, or its time ran out")

// A waiter is a request that has been put to the owner. Whoever removes it
// from the gate's list, and nobody else, sends its decision.
type waiter struct {
	*request
	// ctx ends when the call does, or its time runs out.
	ctx     context.Context
	decided chan Decision
}

// Ask puts a decision whose action is [Ask] to the owner, and waits for the
// first answer, for [Patience] or until ctx ends. The result is to run or to
// refuse. Any other decision is returned as it is.
func (g *Gate) Ask(ctx context.Context, d Decision) Decision {
	if d.request == nil {
		return d
	}
	var dialog sync.WaitGroup
	defer dialog.Wait()
	wait, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()

	req := *d.request
	req.question.ID = strings.ToLower(rand.Text()[:idLength])
	req.question.Deadline, _ = wait.Deadline()
	w := &waiter{&req, wait, make(chan Decision, 1)}
	if g.enqueue(w) && g.opts.Dialog != nil {
		dialog.Go(func() { g.show(w) })
	}
	select {
	case d = <-w.decided:
	case <-wait.Done():
		g.end(w, refuse(VerdictTimeout, req.question.Reason, "The owner was asked and did not answer in time."))
		d = <-w.decided
	}
	if ctx.Err() != nil {
		return refuse(VerdictWithdrawn, req.question.Reason, "The call ended while it waited for the owner.")
	}
	return d
}

// enqueue adds a waiter to the list, or else decides it at once.
func (g *Gate) enqueue(w *waiter) bool {
	expected := g.opts.Dialog != nil || g.attended()
	g.mu.Lock()
	defer g.mu.Unlock()
	switch decision, ok := g.granted(w.request); {
	case ok:
		w.decided <- decision
	case !expected && len(g.watchers) == 0:
		w.decided <- nobodyToAsk(w)
	case len(g.waiting) >= maxWaiting:
		w.decided <- refuse(VerdictUnasked, w.question.Reason, fmt.Sprintf("%d calls already wait for the owner; try again later.", maxWaiting))
	default:
		g.waiting = append(g.waiting, w)
		g.signal()
		return true
	}
	return false
}

func (g *Gate) attended() bool { return g.opts.Attended != nil && g.opts.Attended() }

func nobodyToAsk(w *waiter) Decision {
	return refuse(VerdictUnasked, w.question.Reason,
		"Nobody is there to approve it; the owner can keep `plug approvals` or `plug ui` open, or add an allow rule.")
}

// show gives a question its turn in the dialog.
func (g *Gate) show(w *waiter) {
	select {
	case g.screen <- struct{}{}:
		defer func() { <-g.screen }()
	case <-w.ctx.Done():
		return
	}
	answer, err := g.opts.Dialog(w.ctx, w.question)
	switch {
	case w.ctx.Err() != nil:
	case err != nil:
		g.opts.Logger.Warn("cannot show the approval dialog; use `plug approvals`", "error", err)
		if g.attended() {
			return
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		if len(g.watchers) == 0 && g.remove(w) {
			w.decided <- nobodyToAsk(w)
		}
	case answer != "":
		if err := g.Answer(w.question.ID, answer); err != nil {
			g.opts.Logger.Warn("answer from the approval dialog", "server", w.question.Server, "error", err)
		}
	}
}

func (g *Gate) end(w *waiter, d Decision) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.remove(w) {
		w.decided <- d
	}
}

// remove reports whether w was still waiting. g.mu must be held.
func (g *Gate) remove(w *waiter) bool {
	i := slices.Index(g.waiting, w)
	if i >= 0 {
		g.waiting = slices.Delete(g.waiting, i, i+1)
		g.signal()
	}
	return i >= 0
}

func (g *Gate) signal() {
	for changed := range g.watchers {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}

// Answer settles a waiting question. The first answer wins; a later one gets
// [ErrNotWaiting] and changes nothing.
func (g *Gate) Answer(id string, answer Answer) error {
	w, err := g.claim(id, answer)
	if err != nil {
		return err
	}
	decision, err := g.apply(w.request, answer)
	w.decided <- decision
	return err
}

func (g *Gate) claim(id string, answer Answer) (*waiter, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, w := range g.waiting {
		if w.question.ID != id || w.ctx.Err() != nil {
			continue
		}
		if !slices.Contains(w.question.Answers, answer) {
			return nil, fmt.Errorf("%q is not an answer to this question; choose from %q", answer, w.question.Answers)
		}
		g.remove(w)
		return w, nil
	}
	return nil, ErrNotWaiting
}

// Waiting returns the open questions, oldest first.
func (g *Gate) Waiting() []Question {
	g.mu.Lock()
	defer g.mu.Unlock()
	questions := make([]Question, len(g.waiting))
	for i, w := range g.waiting {
		questions[i] = w.question
	}
	return questions
}

// Watch returns a channel that receives after [Gate.Waiting] changes, and is
// closed when ctx ends. Until then the watcher counts as somebody to ask.
func (g *Gate) Watch(ctx context.Context) <-chan struct{} {
	changed := make(chan struct{}, 1)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.watchers[changed] = struct{}{}
	context.AfterFunc(ctx, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.watchers, changed)
		close(changed)
	})
	return changed
}
