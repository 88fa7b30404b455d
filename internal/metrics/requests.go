// Package metrics counts requests, and writes Prometheus' text format.
package metrics

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"mcplug/internal/wire"
)

// maxSeries bounds the pairs of server and method, since reloads can bring new
// servers for ever. Past it, a new pair counts under the server "other".
const maxSeries = 1024

const other = "other"

// bounds are the histogram's: from a call that is all gateway to one that waits for a human.
var bounds = [...]time.Duration{
	250 * time.Microsecond, time.Millisecond, 5 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond,
	250 * time.Millisecond, time.Second, 2500 * time.Millisecond, 10 * time.Second, time.Minute, 10 * time.Minute,
}

// methods are those with a label of their own, since a client can send any.
var methods = []string{
	wire.CallTool, wire.ReadResource, wire.GetPrompt, wire.Complete, wire.Initialize, wire.Discover, wire.Ping,
	wire.SetLevel, wire.Subscribe, wire.Unsubscribe, wire.Listen,
	"tools/list", "prompts/list", "resources/list", "resources/templates/list",
}

// Requests counts answered requests. The zero value is ready, and safe for concurrent use.
type Requests struct {
	// all is replaced, under adding, and never changed.
	all    atomic.Pointer[map[pair]*series]
	adding sync.Mutex
}

type pair struct{ server, method string }

type series struct {
	buckets        [len(bounds) + 1]atomic.Int64
	micros, errors atomic.Int64
}

// Observe counts a request. server is empty if the gateway answered it alone.
func (r *Requests) Observe(server, method string, took time.Duration, failed bool) {
	key := pair{server, other}
	if i := slices.Index(methods, method); i >= 0 {
		key.method = methods[i] // which holds on to no message
	}
	s := r.snapshot()[key]
	if s == nil {
		s = r.add(key)
	}
	bucket, _ := slices.BinarySearch(bounds[:], took)
	s.buckets[bucket].Add(1)
	if s.micros.Add(took.Microseconds()); failed {
		s.errors.Add(1)
	}
}

func (r *Requests) snapshot() map[pair]*series {
	if all := r.all.Load(); all != nil {
		return *all
	}
	return nil
}

func (r *Requests) add(key pair) *series {
	r.adding.Lock()
	defer r.adding.Unlock()
	all := r.snapshot()
	if all[key] == nil && len(all) >= maxSeries {
		key.server = other
	}
	if all[key] != nil {
		return all[key]
	}
	next := map[pair]*series{key: new(series)}
	maps.Copy(next, all)
	r.all.Store(&next)
	return next[key]
}

// Report adds the counts and the histogram to a page.
func (r *Requests) Report(p *Page) {
	all := r.snapshot()
	keys := slices.SortedFunc(maps.Keys(all), func(a, b pair) int {
		return cmp.Or(cmp.Compare(a.server, b.server), cmp.Compare(a.method, b.method))
	})
	p.Family("request_errors_total", Counter, "Requests that ended in an error, a tool error, a refusal or a cancellation.")
	for _, key := range keys {
		p.Sample("", float64(all[key].errors.Load()), "server", key.server, "method", key.method)
	}
	counts := make([]float64, len(keys))
	p.Family("request_duration_seconds", Histogram, "Time from a request's arrival to its answer.")
	for k, key := range keys {
		s := all[key]
		for i := range s.buckets {
			bound := "+Inf"
			if i < len(bounds) {
				bound = strconv.FormatFloat(bounds[i].Seconds(), 'f', -1, 64)
			}
			counts[k] += float64(s.buckets[i].Load())
			p.Sample("_bucket", counts[k], "server", key.server, "method", key.method, "le", bound)
		}
		p.Sample("_sum", float64(s.micros.Load())/1e6, "server", key.server, "method", key.method)
		p.Sample("_count", counts[k], "server", key.server, "method", key.method)
	}
	p.Family("requests_total", Counter, "Requests that have ended.")
	for k, key := range keys {
		p.Sample("", counts[k], "server", key.server, "method", key.method)
	}
}
