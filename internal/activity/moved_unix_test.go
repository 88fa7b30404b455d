//go:build unix

package activity

import (
	"os"
	"testing"
)

func TestDeletedFileIsMadeAgain(t *testing.T) {
	opts := testOptions(t)
	w := idleWriter(t, opts)
	row := w.log.Begin(Event{Tool: "slow"})
	must(0, w.flush())
	must(0, os.Remove(opts.Path))
	w.log.Begin(Event{Tool: "quick"}).End(Outcome{})
	row.End(Outcome{OK: true})
	must(0, w.flush())
	if rows := list(openReader(t, opts), Filter{}); len(rows) != 2 || rows[0].Tool != "slow" || rows[0].Status != OK || rows[1].Status != Failed {
		t.Errorf("got %+v", rows)
	}
}
