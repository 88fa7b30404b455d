//go:build unix

package activity

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcplug/internal/secret"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func reportCPU(b *testing.B, start time.Duration) {
	b.ReportMetric(float64(cpuTime()-start)/1e3/float64(b.N), "cpu-µs/op")
}

var (
	benchRequest  = []byte(`{"name":"s0_echo","arguments":{"text":"9f3a61c07be2d845"}}`)
	benchResponse = []byte(`{"content":[{"type":"text","text":"9f3a61c07be2d845"}]}`)
)

func benchOptions(b *testing.B) Options {
	opts := testOptions(b)
	opts.Config, opts.Redactor = "/home/ann/.config/mcplug/mcplug.cfg.json", new(secret.Redactor)
	for i := range 5 {
		opts.Redactor.Add(fmt.Sprintf("ghp_%036d", i))
	}
	return opts
}

// BenchmarkRow is all that a call costs, from Begin to the disk, in batches as 15,000 calls a second make them.
func BenchmarkRow(b *testing.B) {
	for _, c := range []struct {
		name         string
		tools, maxMB int
		response     []byte
	}{
		{"one tool", 1, 0, benchResponse},
		{"forty tools", 40, 0, benchResponse},
		{"file full", 1, 10, benchResponse},
		{"large result", 1, 0, []byte(`{"text":"` + strings.Repeat(`{\"id\":12345,\"name\":\"Ann Example\"},\n`, 20_000))},
	} {
		b.Run(c.name, func(b *testing.B) {
			opts := benchOptions(b)
			opts.MaxMB = c.maxMB
			w := idleWriter(b, opts)
			var events [160]Event
			for i := range events {
				events[i] = Event{strings.Repeat(fmt.Sprintf("%02d", i%32), 80), "tools/call", "s0", fmt.Sprint("s0_echo", i%c.tools), "gauge", "", "", "http", 7, benchRequest}
			}
			start := cpuTime()
			for i := 1; b.Loop(); i++ {
				w.log.Begin(events[i%len(events)]).End(Outcome{OK: true, Response: c.response})
				if i%1500 == 0 {
					must(0, w.flush())
					must(0, w.tidy())
				}
			}
			must(0, w.flush())
			reportCPU(b, start)
		})
	}
}

func BenchmarkCallPath(b *testing.B) {
	l := newLog(benchOptions(b))
	start := cpuTime()
	for i := 1; b.Loop(); i++ {
		l.Begin(Event{Method: "tools/call", Request: benchRequest}).End(Outcome{OK: true, Response: benchResponse})
		if i%1500 == 0 {
			_, bytes := l.take()
			l.release(bytes)
		}
	}
	reportCPU(b, start)
}

// BenchmarkMillionRows reads thirty days of ten servers, 200 tools and four clients.
func BenchmarkMillionRows(b *testing.B) {
	const rows, period = 1_000_000, 30 * 24 * time.Hour
	opts, now := benchOptions(b), time.Now()
	w := idleWriter(b, opts)
	for i := range rows {
		e := Event{Method: "tools/call", Server: fmt.Sprint("s", i%10), Tool: fmt.Sprint("t", i%200), Client: fmt.Sprint("c", i%4), Request: benchRequest}
		if i%100_000 == 0 {
			e.Server, e.Tool, e.Client = "rare", "rare", "rare"
		}
		row := w.log.Begin(e)
		row.start = now.Add(period/rows*time.Duration(i) - period)
		if i != 5 {
			row.End(Outcome{OK: i%97 != 0, Response: benchResponse})
		}
		if i%5000 == 4999 {
			must(0, w.flush())
		}
	}
	// Each is timed as a command meets it, with the opening of the file.
	run := func(name string, want int, read func(*Reader) int) {
		b.Run(name, func(b *testing.B) {
			start := cpuTime()
			for b.Loop() {
				r := must(OpenReader(opts.Path))
				if got := read(r); got != want {
					b.Fatalf("got %d, want %d", got, want)
				}
				r.Close()
			}
			reportCPU(b, start)
		})
	}
	for _, c := range []struct {
		name string
		want int
		f    Filter
	}{
		{"newest", 50, Filter{}},
		{"config", 50, Filter{Config: opts.Config}},
		{"server", 50, Filter{Server: "s3"}},
		{"rare server", 10, Filter{Server: "rare"}},
		{"tool", 50, Filter{Tool: "t7"}},
		{"rare client", 10, Filter{Client: "rare"}},
		{"errors", 50, Filter{Status: Failed}},
		{"running", 1, Filter{Status: Running}},
		{"old hour", 50, Filter{Since: now.Add(-600 * time.Hour), Until: now.Add(-599 * time.Hour)}},
		{"errors of a tool", 50, Filter{Status: Failed, Tool: "t7", Config: opts.Config}},
		{"common but never together", 0, Filter{Server: "s1", Client: "c2", Status: OK, Config: opts.Config}},
		{"absent text", 0, Filter{Text: "needle"}},
	} {
		run(c.name, c.want, func(r *Reader) int { return len(must(r.List(c.f, Cursor{})).Records) })
	}
	for name, since := range map[string]time.Duration{"day": 24 * time.Hour, "month": period} {
		run("summary of a "+name, 10, func(r *Reader) int {
			p := Period{Since: now.Add(-since)}
			_, _, err := r.Histogram(p, 60)
			must(0, err)
			return min(len(must(r.Servers(p))), 10)
		})
	}
}
