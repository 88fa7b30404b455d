package socket

import (
	"sync"
	"time"
)

// Users counts who is connected to a socket. The zero value has never had any.
type Users struct {
	mu      sync.Mutex
	count   int
	changed time.Time
}

// Add changes the count, and returns it.
func (u *Users) Add(change int) int {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.count, u.changed = u.count+change, time.Now()
	return u.count
}

// Idle returns how long there has been nobody.
func (u *Users) Idle() time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.count > 0 {
		return 0
	}
	return time.Since(u.changed)
}
