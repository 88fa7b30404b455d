package metrics

import (
	"bytes"
	"fmt"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"
)

// ContentType is that of a [Page].
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// A Kind is a metric's type.
type Kind string

// The kinds.
const (
	Counter   Kind = "counter"
	Gauge     Kind = "gauge"
	Histogram Kind = "histogram"
)

// A Page is the answer to one scrape. Prometheus' own library is not used, since
// its initialisers would slow every start of plug.
type Page struct {
	bytes.Buffer
	family string
}

// Family begins a metric, to whose name it adds the prefix mcplug_.
func (p *Page) Family(name string, kind Kind, help string) { p.begin("mcplug_"+name, kind, help) }

func (p *Page) begin(name string, kind Kind, help string) {
	p.family = name
	fmt.Fprintf(p, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", name, help, kind)
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Sample adds a value to the last family. labels are names and values in turn.
func (p *Page) Sample(suffix string, value float64, labels ...string) {
	p.WriteString(p.family + suffix)
	for i, separator := 0, '{'; i < len(labels); i, separator = i+2, ',' {
		fmt.Fprintf(p, `%c%s="%s"`, separator, labels[i], escapes.Replace(strings.ToValidUTF8(labels[i+1], "\uFFFD")))
	}
	if len(labels) > 0 {
		p.WriteByte('}')
	}
	p.WriteString(" " + strconv.FormatFloat(value, 'f', -1, 64) + "\n")
}

// Runtime adds the process's goroutines and memory, under the names that Go programs use.
func (p *Page) Runtime() {
	p.begin("go_goroutines", Gauge, "Goroutines that exist.")
	p.Sample("", float64(runtime.NumGoroutine()))
	for _, m := range [][3]string{
		{"/gc/heap/live:bytes", "go_gc_heap_live_bytes", "Heap that the last collection found in use."},
		{"/memory/classes/total:bytes", "go_memstats_sys_bytes", "Memory mapped by the Go runtime."},
		{"/memory/classes/heap/released:bytes", "go_memstats_heap_released_bytes", "Mapped memory that was given back to the system."},
	} {
		sample := []metrics.Sample{{Name: m[0]}}
		metrics.Read(sample)
		p.begin(m[1], Gauge, m[2])
		p.Sample("", float64(sample[0].Value.Uint64()))
	}
}
