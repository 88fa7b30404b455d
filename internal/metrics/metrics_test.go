package metrics

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

func report(r *Requests) string {
	var p Page
	r.Report(&p)
	return p.String()
}

func TestReport(t *testing.T) {
	var r Requests
	r.Observe("a", "tools/call", time.Millisecond, false)
	r.Observe("a", "tools/call", time.Millisecond+time.Microsecond, true)
	r.Observe("a", "tools/call", time.Hour, false)
	r.Observe("q\"\\\n\xff", "made/up", 0, true)
	text := report(&r)
	for _, want := range []string{
		`mcplug_requests_total{server="a",method="tools/call"} 3`,
		`mcplug_request_errors_total{server="a",method="tools/call"} 1`,
		`mcplug_request_duration_seconds_bucket{server="a",method="tools/call",le="0.00025"} 0`,
		`mcplug_request_duration_seconds_bucket{server="a",method="tools/call",le="0.001"} 1`,
		`mcplug_request_duration_seconds_bucket{server="a",method="tools/call",le="600"} 2`,
		`mcplug_request_duration_seconds_bucket{server="a",method="tools/call",le="+Inf"} 3`,
		`mcplug_request_duration_seconds_sum{server="a",method="tools/call"} 3600.002001`,
		`mcplug_requests_total{server="q\"\\\n` + "\uFFFD" + `",method="other"} 1`,
	} {
		if !strings.Contains(text, "\n"+want+"\n") {
			t.Errorf("no line %s in:\n%s", want, text)
		}
	}
}

func TestLabelsAreBoundedAndNothingIsLost(t *testing.T) {
	var r Requests
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for i := range maxSeries + 100 {
				r.Observe(fmt.Sprint("server", i), fmt.Sprint("method", i), 0, false)
			}
		})
	}
	callers.Wait()
	text := report(&r)
	if got := strings.Count(text, "\nmcplug_requests_total{"); got != maxSeries+1 {
		t.Errorf("%d series", got)
	}
	if !strings.Contains(text, `mcplug_requests_total{server="other",method="other"} 400`) {
		t.Error("the requests past the limit are not all counted")
	}
}

func BenchmarkObserve(b *testing.B) {
	var r Requests
	for b.Loop() {
		r.Observe("github", "tools/call", 40*time.Millisecond, false)
	}
}
