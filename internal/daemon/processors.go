package daemon

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
)

// calmCalls is how many calls in a row must be serial before the process narrows.
// Each change stops the world for a moment, so this also bounds how often that happens.
const calmCalls = 32

// A pacer runs the process on one processor while small calls cross HTTP one at
// a time. net/http passes each between goroutines, and with a processor idle
// each pass wakes a thread that has nothing to do, which is a third of the call.
// The first call of any other kind brings the processors back.
type pacer struct {
	calm   atomic.Int64
	mu     sync.Mutex
	narrow bool
}

// newPacer returns what the gateway tells of each call, or nil if the owner has chosen a number of processors.
func newPacer() func(serial bool) {
	if os.Getenv("GOMAXPROCS") != "" {
		return nil
	}
	return new(pacer).observe
}

func (p *pacer) observe(serial bool) {
	if serial && p.calm.Add(1) != calmCalls || !serial && p.calm.Swap(0) < calmCalls {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch narrow := p.calm.Load() >= calmCalls; {
	case narrow == p.narrow:
	case narrow:
		p.narrow = true
		runtime.GOMAXPROCS(1)
	default:
		p.narrow = false
		runtime.SetDefaultGOMAXPROCS()
	}
}
