package control

import (
	"fmt"

	"github.com/gofrs/flock"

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
