package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gofrs/flock"

	"mcplug/internal/policy"
	"mcplug/internal/state"
)

// approversLock is held, shared, by each approver. The lock ends with its process.
const approversLock = "approvers.lock"

func attend(store *state.Store) (leave func(), err error) {
	lock := flock.New(store.Path(approversLock))
	if err := lock.RLock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Attended reports whether an approver is watching the gateways of a config.
func Attended(store *state.Store) bool {
	// Gateways take turns, or one would take the other's try for an approver.
	turn := flock.New(store.Path("approvers-try.lock"))
	if turn.Lock() != nil {
		return false
	}
	defer turn.Close()
	lock := flock.New(store.Path(approversLock))
	defer lock.Close()
	free, err := lock.TryLock()
	return !free && err == nil
}

// An Approval is a call that waits in one of a config's gateways.
type Approval struct {
	policy.Question
	PID    int `json:"pid"`
	client Client
}

// Waiting returns the calls that wait in these gateways, the oldest first.
func Waiting(gateways []Running) []Approval {
	all := []Approval{}
	for _, g := range gateways {
		for _, q := range g.Approvals {
			all = append(all, Approval{q, g.PID, g.Client})
		}
	}
	slices.SortStableFunc(all, func(a, b Approval) int { return a.Deadline.Compare(b.Deadline) })
	return all
}

// Answer settles the call, or returns [policy.ErrNotWaiting].
func (a Approval) Answer(ctx context.Context, answer policy.Answer) error {
	err := a.client.Answer(ctx, a.ID, answer)
	if errors.Is(err, ErrNotThere) {
		return policy.ErrNotWaiting
	}
	return err
}
