package activity

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// The marks and spans must find just what reading every row finds.
func TestListAgreesWithAScan(t *testing.T) {
	opts, random, base := testOptions(t), rand.New(rand.NewPCG(1, 2)), time.Now().Add(-3*time.Hour).Truncate(time.Second)
	other := opts
	other.Config = "/b.json"
	writers := []*writer{idleWriter(t, opts), idleWriter(t, other)}
	names := []string{"", "a", "b", "rare", "absent"}
	name := func() string {
		if random.IntN(700) == 0 {
			return "rare"
		}
		return names[random.IntN(3)]
	}
	var late []*Row
	for i := range 6000 {
		w := writers[random.IntN(2)]
		row := w.log.Begin(Event{Server: name(), Tool: name(), Client: name(), Request: fmt.Appendf(nil, `{"n":"%d"}`, i)})
		row.start = base.Add(time.Duration(i-random.IntN(900)) * time.Second)
		if random.IntN(20) > 0 {
			row.End(Outcome{OK: random.IntN(9) > 0})
		} else {
			late = append(late, row)
		}
		if random.IntN(40) == 0 {
			must(0, w.flush())
		}
	}
	for i, row := range late[50:] {
		row.End(Outcome{OK: i%2 == 0})
	}
	must(0, writers[0].flush())
	writers[1].finish()
	r := openReader(t, opts)
	must(r.db.Exec(`DELETE FROM rpc_events WHERE id BETWEEN 1000 AND 1200`)) // as a user may
	all := must(r.records(true, `true ORDER BY id DESC`))
	if len(all) != 6000-201 {
		t.Fatalf("%d rows", len(all))
	}

	rapid.Check(t, func(t *rapid.T) {
		pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "value") }
		moment := func() time.Time {
			if s := rapid.IntRange(-6000, 6000).Draw(t, "second"); s > 0 {
				return base.Add(time.Duration(6000-s) * time.Second)
			}
			return time.Time{}
		}
		f := Filter{
			Config: pick("", "/a.json", "/b.json"), Server: pick(names[:4]...), Tool: pick(names...), Client: pick(names[:3]...),
			Status: Status(pick("", "ok", "error", "running", "interrupted")), Since: moment(), Until: moment(), Text: pick("", "", "77"),
		}
		var want, got []int64
		is := func(wanted, value string) bool { return wanted == "" || wanted == value }
		for _, rec := range all {
			if is(f.Config, rec.Config) && is(f.Server, rec.Server) && is(f.Tool, rec.Tool) && is(f.Client, rec.Client) && !f.rejects(rec) &&
				!rec.Time.Before(f.Since) && (f.Until.IsZero() || rec.Time.Before(f.Until)) && strings.Contains(rec.Request, f.Text) {
				want = append(want, rec.ID)
			}
		}
		c := Cursor{Limit: rapid.IntRange(40, 2000).Draw(t, "limit"), Budget: time.Duration(rapid.IntRange(0, 1).Draw(t, "budget"))}
		for more := true; more; more = c.Before != 0 {
			page := must(r.List(f, c))
			for _, rec := range page.Records {
				got = append(got, rec.ID)
			}
			c.Before = page.Next
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %d rows, want %d", len(got), len(want))
		}
	})
	if got := must(r.Values(FieldTool)); !slices.Equal(got, names[1:4]) {
		t.Errorf("tools are %q", got)
	}
}

func TestTextIsLookedForAsTyped(t *testing.T) {
	opts := testOptions(t)
	l := openLog(t, opts)
	for _, body := range []string{`{"q":"100% o'Done!"}`, `{"q":"say \"hi\" in C:\\dir"}`, `{"q":"a_b"}`, `{"q":"axb"}`} {
		l.Begin(Event{Request: []byte(body)}).End(Outcome{})
	}
	l.Close()
	r := openReader(t, opts)
	for text, want := range map[string]int64{"%": 1, "O'done!": 1, `say "hi"`: 2, `C:\dir`: 2, "a_b": 3, `"q":"ax`: 4} {
		if got := list(r, Filter{Text: text}); len(got) != 1 || got[0].ID != want {
			t.Errorf("%s found %+v", text, got)
		}
	}
}

func TestSummaries(t *testing.T) {
	opts, hour := testOptions(t), time.Now().Add(-2*time.Hour).Truncate(time.Hour)
	w := idleWriter(t, opts)
	for i := range 100 {
		row := w.log.Begin(Event{Server: "a"})
		row.End(Outcome{OK: i%10 != 0})
		row.start, row.duration = hour.Add(time.Duration(i/50)*30*time.Minute), time.Duration(i+1)*time.Millisecond
		must(0, w.flush())
	}
	w.log.Begin(Event{Method: "tools/list"}).End(Outcome{OK: true})
	must(0, w.flush())
	r := openReader(t, opts)

	for _, since := range []time.Time{hour, {}} {
		if got, want := must(r.Servers(Period{Since: since})), []ServerStats{{"a", 100, 10, 50.5, 50, 95, 100}}; !slices.Equal(got, want) {
			t.Errorf("got %+v", got)
		}
	}
	bars, width, err := r.Histogram(Period{Server: "a", Since: hour, Until: hour.Add(time.Hour - time.Second)}, 4)
	if err != nil || width != 15*time.Minute || len(bars) != 4 || bars[1].Calls != 0 || bars[2] != (Bar{time.UnixMilli(hour.Add(2 * width).UnixMilli()), 50, 5}) {
		t.Errorf("got %+v, %v, %v", bars, width, err)
	}
	if got := must(r.Servers(Period{Config: "/b.json"})); len(got) != 0 {
		t.Errorf("got %+v", got)
	}
	if got := (&tally{calls: 1, maxMS: 1e6, byClass: [16]int64{15: 1}}).percentile(1); math.Abs(got-1e6) > 1 {
		t.Errorf("got %v", got)
	}
}

func TestParseTime(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"90m": "03-10 09:30", "7d": "03-03 11:00", "2026-01-31": "01-30 23:00", "2026-01-31 14:00": "01-31 13:00",
		"2026-01-31 14:00:09": "01-31 13:00", "2026-01-31T14:00:00Z": "01-31 14:00",
	} {
		if got := must(ParseTime(text, now)).UTC().Format("01-02 15:04"); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}
