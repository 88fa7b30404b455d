package blackbox

import (
	"fmt"
	"os"
	"testing"
)

func TestAbandonedSessionsCostNothing(t *testing.T) {
	t.Parallel()
	// Eager collection keeps garbage from passing for a leak.
	g := plainHTTP.start(t, setup{env: []string{"GOGC=25"}})
	residentAfter := func(sessions int) (mib int) {
		for range sessions {
			equal(t, "status", send(t, "POST", g.home.URL, initialize, nil), 200)
		}
		statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", g.plug.Pid))
		var size, pages int
		if _, err := fmt.Sscan(string(statm), &size, &pages); err != nil {
			t.Fatal(err)
		}
		return pages * os.Getpagesize() >> 20
	}
	// The bound is a share, because the race detector multiplies every size.
	if before, after := residentAfter(1000), residentAfter(2000); after > before*5/4 {
		t.Errorf("2,000 more sessions took plug from %d MiB to %d", before, after)
	}
	equal(t, "children", len(g.srv.Processes()), 1)
	echo(t, g.Client, "a_echo", "")
}
