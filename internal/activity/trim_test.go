package activity

import (
	"bytes"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
)

// fill writes rows of mixed sizes that repeat a word, half of them updated after their insert.
func fill(w *writer, rows int, word string, age time.Duration) {
	random := rand.New(rand.NewPCG(1, 2))
	body := func() []byte { return []byte(strings.Repeat(word, 1+random.IntN(1<<random.IntN(11)))) }
	for range rows / 100 {
		var begun [100]*Row
		for i := range begun {
			begun[i] = w.log.Begin(Event{Server: "s", Request: body()})
			begun[i].start = begun[i].start.Add(-age)
		}
		for i, row := range begun {
			if i == 50 {
				must(0, w.flush())
			}
			row.End(Outcome{OK: true, Response: body()})
		}
		must(0, w.flush())
	}
}

func TestRetentionIsEachConfigsOwn(t *testing.T) {
	brief := testOptions(t)
	long := brief
	brief.Retention, long.Config = time.Hour, "/long.json"
	a, b := idleWriter(t, brief), idleWriter(t, long)
	for range 3 {
		fill(a, 1000, "EXPIRED", 3*time.Hour)
		fill(b, 100, "other", 3*time.Hour)
	}
	fill(a, 100, "recent", time.Minute)
	a.finish()
	before := len(onDisk(brief))

	must(0, b.tidy())
	r := openReader(t, brief)
	if own, others := len(list(r, Filter{Config: brief.Config})), len(list(r, Filter{Config: long.Config})); own != 100 || others != 300 {
		t.Errorf("%d and %d rows are left", own, others)
	}
	if data := onDisk(brief); bytes.Contains(data, []byte("EXPIRED")) || len(data) > before/3 {
		t.Errorf("%d bytes of %d are left, with %d expired words", len(data), before, bytes.Count(data, []byte("EXPIRED")))
	}
	if stats := must(r.Servers(Period{Config: brief.Config})); stats[0].Calls != 100 {
		t.Errorf("got %+v", stats)
	}
}

func TestIdleLogExpiresItsRows(t *testing.T) {
	opts := testOptions(t)
	opts.Retention = 500 * time.Millisecond
	r := openReader(t, opts)
	openLog(t, opts).Begin(Event{}).End(Outcome{})
	eventually(t, "the row comes and goes", func() bool { return count(r.db, `totals WHERE last_id = 1`) == 1 && count(r.db, "rpc_events") == 0 })
}

func TestSizeCapKeepsTheNewest(t *testing.T) {
	opts := testOptions(t)
	opts.MaxMB = 50
	roomy := idleWriter(t, opts)
	fill(roomy, 3000, "padding", 0)
	roomy.finish()

	opts.MaxMB = 2
	w := idleWriter(t, opts)
	for range 30 {
		fill(w, 100, "padding", 0)
		must(0, w.tidy())
		if size := must(os.Stat(opts.Path)).Size(); size > 2<<20 {
			t.Fatalf("the file has %d bytes", size)
		}
	}
	rows := list(openReader(t, opts), Filter{Server: "s"})
	if n := int64(len(rows)); n < 300 || rows[0].ID != 6000 || rows[n-1].ID != 6001-n {
		t.Errorf("%d rows, from %d to %d", n, rows[n-1].ID, rows[0].ID)
	}
}

func TestPurgeLeavesNothingBehind(t *testing.T) {
	opts := testOptions(t)
	other := opts
	other.Config = "/b.json"
	a, b, r := idleWriter(t, opts), idleWriter(t, other), openReader(t, opts)
	for range 3 {
		fill(a, 1000, "FIRST", 0)
		fill(b, 100, "SECOND", 0)
	}
	if n := must(r.Purge(opts.Config)); n != 3000 || bytes.Contains(onDisk(opts), []byte("FIRST")) || count(r.db, "rpc_events") != 300 {
		t.Errorf("purged %d", n)
	}
	if n := must(r.Purge("")); n != 300 || bytes.Contains(onDisk(opts), []byte("SECOND")) || len(onDisk(opts)) > 100<<10 {
		t.Errorf("purged %d, leaving %d bytes", n, len(onDisk(opts)))
	}
	if n := count(r.db, "marks") + count(r.db, "spans") + count(r.db, "rollups"); n != 0 {
		t.Errorf("%d index rows are left", n)
	}
	fill(a, 100, "later", 0)
	if rows := list(r, Filter{}); len(rows) != 100 || rows[0].ID != 3400 {
		t.Errorf("%d rows after the purge", len(rows))
	}
}
