package daemon

import (
	"runtime"
	"testing"
)

func TestPacerNarrowsAfterSerialCallsAndWidensAtOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	runtime.SetDefaultGOMAXPROCS()
	all, p := runtime.GOMAXPROCS(0), new(pacer)
	for i, step := range []struct {
		serial      bool
		calls, want int
	}{{true, calmCalls - 1, all}, {false, 1, all}, {true, calmCalls - 1, all}, {true, 1, 1}, {true, 100, 1}, {false, 1, all}, {true, 1, all}} {
		for range step.calls {
			p.observe(step.serial)
		}
		if got := runtime.GOMAXPROCS(0); got != step.want {
			t.Errorf("step %d: %d processors, want %d", i, got, step.want)
		}
	}
}
